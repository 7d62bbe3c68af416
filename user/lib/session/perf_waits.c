// SPDX-License-Identifier: GPL-2.0-only
#include "session/perf_waits.h"

#include "capture/perf_chain.h"
#include "capture/perf_reader.h"
#include "capture/perf_tracepoint.h"
#include "session/decode.h"

struct reader {
	const struct tmk_query *query;
	struct tmk_period period;
	struct tmk_waits *waits;
	struct tmk_set *earlier; /* struct departure */
	struct tmk_namer *namer;
	GPtrArray *chains;
	GArray *ips;
	u64 number; /* of the sample */
};

/* A thread's last one before the period. */
struct departure {
	const struct tmk_task *task;
	u64 time;
};

typedef void (*switch_fn)(struct reader *r, const struct tmk_task *task,
			  const struct tmk_perf_record *record,
			  const struct tmk_perf_sample *sample);

/* Every switch passes through some of these, so they tell nothing of a wait. */
static const char *const scheduler[] = {
	"perf_trace_sched_switch*",
	"do_perf_trace_sched_switch*",
	"__traceiter_sched_switch",
	"trace_sched_switch*",
	"__schedule",
	"__sched_text_start",
	"schedule",
	"preempt_schedule*",
};

/* What the kernel puts before the name of a system call. */
static const char *const syscall_prefixes[] = {
	"__x64_sys_", "__ia32_sys_", "__arm64_sys_", "__se_sys_", "__do_sys_",
};

static bool has_stacks(const struct tmk_perf_event *event)
{
	return event->tracepoint && event->tracepoint->role == TMK_TP_SWITCH &&
	       !event->is_guest && event->attr.sample_type & PERF_SAMPLE_TIME &&
	       event->attr.sample_type &
		       (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

static bool is_scheduler(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(scheduler); i++)
		if (*name == *scheduler[i] &&
		    g_pattern_match_simple(scheduler[i], name))
			return true;
	return false;
}

static void learn_from_frame(const struct reader *r, const char *name,
			     struct tmk_wait *wait)
{
	wait->is_iowait |= g_str_has_prefix(name, "io_schedule");
	for (size_t i = 0; i < ARRAY_SIZE(syscall_prefixes); i++) {
		size_t length = strlen(syscall_prefixes[i]);

		if (!strncmp(name, syscall_prefixes[i], length) &&
		    !strchr(name, '.'))
			wait->syscall = tmk_names_intern(
				r->query->sideband->names, name + length);
	}
}

static void add_ip(struct reader *r, u64 ip)
{
	g_array_append_val(r->ips, ip);
}

/*
 * Takes the kernel's part off @ips. A reader takes the first address after a mark for
 * no return address, so the first that is kept is moved into its call.
 */
static void add_kernel(struct reader *r, const struct tmk_row *row,
		       struct tmk_cursor *ips, struct tmk_wait *wait)
{
	bool is_return = false;

	for (struct tmk_cursor rest = *ips; rest.left; *ips = rest) {
		u64 ip = tmk_take_u64(&rest);
		const char *name;

		if (ip == PERF_CONTEXT_KERNEL || !ip)
			continue;
		if (ip >= PERF_CONTEXT_MAX)
			break;
		name = tmk_namer_place(r->namer, row, ip - is_return,
				       TMK_MODE_KERNEL, false)
				       .location.symbol ?:
			       "";
		learn_from_frame(r, name, wait);
		if (r->ips->len) {
			add_ip(r, ip);
		} else if (!is_scheduler(name)) {
			add_ip(r, PERF_CONTEXT_KERNEL);
			add_ip(r, ip - is_return);
		}
		is_return = true;
	}
}

static void add_ips(struct reader *r, struct tmk_cursor ips)
{
	while (ips.left)
		add_ip(r, tmk_take_u64(&ips));
}

/* The unwinder gives addresses inside the calls, and a chain has return addresses. */
static bool add_unwound(struct reader *r, const struct tmk_row *row,
			const struct tmk_stack_copy *copy)
{
	bool is_whole;
	const GArray *ips = tmk_namer_unwind(r->namer, row, copy, &is_whole);

	add_ip(r, PERF_CONTEXT_USER);
	for (size_t i = 0; i < ips->len; i++)
		add_ip(r, g_array_index(ips, u64, i) + !!i);
	return is_whole;
}

/* Returns whether no outer frames are known to be missing. */
static bool add_user(struct reader *r, const struct tmk_row *row,
		     const struct tmk_chain *chain, struct tmk_cursor ips)
{
	if (chain->copy.abi &&
	    (chain->copy.bytes.left || !(ips.left || chain->deferred.left)))
		return add_unwound(r, row, &chain->copy);
	add_ips(r, ips);
	if (chain->deferred.left)
		add_ip(r, PERF_CONTEXT_USER);
	add_ips(r, chain->deferred);
	return !chain->ips_are_cut;
}

static void read_stack(struct reader *r, const struct tmk_event *event,
		       struct tmk_wait *wait)
{
	struct tmk_row row = { .event = event,
			       .who.owner = tmk_task_owner(wait->task,
							   event->time) };
	struct tmk_cursor ips = event->sample.chain->ips;
	bool is_whole;

	r->ips->len = 0;
	add_kernel(r, &row, &ips, wait);
	is_whole = add_user(r, &row, event->sample.chain, ips);
	if (r->ips->len)
		wait->stack = tmk_waits_stack(r->waits, (u64 *)r->ips->data,
					      r->ips->len, !is_whole);
}

static void read_priority(const struct tmk_perf_sample *sample,
			  struct tmk_wait *wait)
{
	const struct tep_format_field *field =
		tep_find_field(sample->event->format->event, "prev_prio");
	struct tmk_cursor bytes = field ? tmk_field_bytes(field, sample->raw) :
					  tmk_cursor(NULL, 0);

	wait->has_priority = !bytes.overrun && bytes.left == sizeof(u32);
	if (wait->has_priority)
		wait->priority = (int16_t)tmk_take_u32(&bytes);
}

static void add_wait(struct reader *r, const struct tmk_task *task,
		     const struct tmk_perf_record *record,
		     const struct tmk_perf_sample *sample)
{
	const struct departure *last = tmk_set_find(r->earlier, &task);
	struct tmk_wait wait = { .period.from = sample->time, .task = task };
	struct tmk_event event;

	if (sample->time > r->period.until ||
	    (last && sample->time < last->time))
		return;
	tmk_perf_sample_to_event(record, sample, &event);
	event.sample.number = r->number;
	event.sample.chain = tmk_perf_keep_chain(
		r->query->capture->perf, sample, r->chains, r->query->notes);
	if (event.sample.chain)
		read_stack(r, &event, &wait);
	g_ptr_array_set_size(r->chains, 0);
	read_priority(sample, &wait);
	tmk_waits_add(r->waits, &wait);
}

static void note_departure(struct reader *r, const struct tmk_task *task,
			   const struct tmk_perf_record *record,
			   const struct tmk_perf_sample *sample)
{
	struct departure *last;

	if (sample->time >= r->period.from)
		return;
	last = tmk_set_get(r->earlier, &task);
	last->time = MAX(last->time, sample->time);
}

static void take_sample(struct reader *r, const struct tmk_perf_record *record,
			switch_fn fn)
{
	struct tmk_perf_sample sample;
	const struct tmk_task *task;

	r->number++;
	if (!tmk_perf_parse_sample(r->query->capture->perf, record, &sample) ||
	    !has_stacks(sample.event) || !sample.ids.tid ||
	    sample.ids.tid == TMK_NO_ID)
		return;
	task = tmk_tasks_find(r->query->tasks, sample.ids, sample.time);
	if (task)
		fn(r, task, record, &sample);
}

static int walk_switches(struct reader *r, switch_fn fn, struct tmk_error *err)
{
	const struct tmk_perf_segment *segment;
	struct tmk_perf_reader reader;
	struct tmk_perf_record record;
	int ret;

	tmk_array_for_each(segment, r->query->capture->samples) {
		tmk_perf_reader_init(&reader, segment);
		while ((ret = tmk_perf_reader_next(&reader, &record, err)) > 0)
			if (record.type == PERF_RECORD_SAMPLE)
				take_sample(r, &record, fn);
		tmk_perf_reader_deinit(&reader);
		ret = ret ?: tmk_query_check(r->query, err);
		if (ret)
			return ret;
	}
	return 0;
}

/* Unwinding is slow, so a first walk finds the few earlier samples that matter. */
static int read_waits(struct reader *r, struct tmk_images *images,
		      struct tmk_error *err)
{
	struct tmk_locator *locator = tmk_locator_create(images, false);
	g_autoptr(GPtrArray) chains = tmk_ptr_array_new(g_free);
	g_autoptr(GArray) ips = tmk_array_new(u64);
	int ret;

	r->namer = tmk_namer_create(images, locator);
	r->earlier = tmk_set_new(struct departure, time);
	r->chains = chains;
	r->ips = ips;
	ret = r->period.from ? walk_switches(r, note_departure, err) : 0;
	ret = ret ?: walk_switches(r, add_wait, err);
	tmk_set_destroy(r->earlier);
	tmk_namer_destroy(r->namer);
	tmk_locator_destroy(locator);
	return ret;
}

static bool has_switch_stacks(const struct tmk_capture *capture)
{
	const struct tmk_perf_file *perf = capture->perf;

	if (!perf || capture->sideband.perf_times_unusable)
		return false;
	for (unsigned int i = 0; i < perf->events->len; i++)
		if (has_stacks(perf->events->pdata[i]))
			return true;
	return false;
}

/* The first decode fixes what a query's images hold, so these come from another. */
int tmk_read_perf_waits(const struct tmk_query *query, struct tmk_period period,
			struct tmk_waits *waits, struct tmk_error *err)
{
	struct reader r = { .query = query, .period = period, .waits = waits };
	struct tmk_needs needs = { .parts = TMK_ROW_CHAIN };
	struct tmk_query own;
	int ret;

	if (!has_switch_stacks(query->capture))
		return 0;
	ret = tmk_query_init(&own, query->session, &(struct tidemark_request){},
			     err);
	/* With no event and no check of the clock, no trace is read. */
	own.filter.events = own.events;
	own.trusts_clock = true;
	g_ptr_array_set_size(own.events, 0);
	ret = ret ?: tmk_decode_prepare(&own, &needs, err);
	ret = ret ?: read_waits(&r, &own.images, err);
	ret = ret ?: tmk_query_check(&own, err);
	tmk_query_deinit(&own);
	return ret;
}
