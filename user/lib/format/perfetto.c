// SPDX-License-Identifier: GPL-2.0-only
/*
 * A Perfetto trace. A sample is an instant on its thread's track. Calls are
 * slices on a track for each CPU under that: stamps are too coarse to keep the
 * calls of a thread that migrates properly nested on one.
 */
#include "analysis/stack.h"
#include "format/perfetto_cpus.h"
#include "util/text.h"

enum kind {
	NAME,
	THREAD,
	CALL_TRACK,
	EVENT_TRACK
};

/* The number of something that was described once, by its kind and two words. */
struct entry {
	u64 key[3];
	u64 number;
};

/* A slice that has begun, and what ran in it outside its callees. */
struct call {
	u64 instructions;
	u64 cycles;
};

struct perfetto {
	struct tmk_output output;
	struct tmk_perfetto_writer writer;
	struct tmk_stacks *stacks;
	struct tmk_namer *namer;
	GArray *callers;
	struct tmk_set *entries;
	GHashTable *lifetimes; /* of those threads */

	GArray *calls;
	u64 track; /* of those */
	u64 now; /* on that track */
	u64 until; /* its last block had begun by then */
};

/* Its number is 0 if it is new. */
static struct entry *find_entry(struct perfetto *p, enum kind kind, u64 first,
				u64 second)
{
	return tmk_set_get(p->entries, (u64[]){ kind, first, second });
}

static u64 name_of(struct perfetto *p, struct tmk_location location)
{
	struct entry *entry = find_entry(p, NAME, (uintptr_t)location.symbol,
					 (uintptr_t)location.dso);
	g_autofree char *name = NULL;

	if (!entry->number) {
		name = tmk_frame_name(location);
		entry->number = tmk_perfetto_name(&p->writer, name);
	}
	return entry->number;
}

/* A track has one name, so it gets the last that the task had. */
static u64 describe_thread(struct perfetto *p, const struct tmk_row *row)
{
	struct tmk_ids ids = { row->who.owner.pid, row->who.owner.tid };
	const struct tmk_task *task = tmk_tasks_find(
		p->output.recording.tasks, ids, tmk_event_moment(row->event));
	struct tmk_owner owner = task ? tmk_task_owner(task, TMK_TIME_MAX) :
					row->who.owner;
	g_autofree char *name = NULL;

	/* To Perfetto a thread needs a process, and 0 is not one. */
	if (!ids.pid || ids.pid == TMK_NO_ID || ids.tid == TMK_NO_ID) {
		name = tmk_perfetto_label(owner);
		return tmk_perfetto_track(&p->writer, 0, name);
	}
	if (owner.identity && owner.identity->comm)
		name = tmk_text_for_terminal(owner.identity->comm);
	if (ids.pid == ids.tid)
		tmk_perfetto_process(&p->writer, ids.pid, name);
	return tmk_perfetto_thread(&p->writer, ids, name);
}

static u64 thread_track(struct perfetto *p, const struct tmk_row *row)
{
	struct entry *entry = find_entry(
		p, THREAD, (u64)row->who.owner.pid << 32 | row->who.owner.tid,
		tmk_owner_lifetime(&row->who.owner));

	if (!entry->number) {
		entry->number = describe_thread(p, row);
		g_hash_table_add(p->lifetimes, GSIZE_TO_POINTER(entry->key[2]));
	}
	return entry->number;
}

static u64 call_track(struct perfetto *p, const struct tmk_row *row)
{
	u64 thread = thread_track(p, row);
	struct entry *entry =
		find_entry(p, CALL_TRACK, thread, row->event->cpu);
	g_autofree char *name = NULL;

	if (!entry->number) {
		name = row->event->cpu == TMK_NO_CPU ?
			       g_strdup("calls") :
			       g_strdup_printf("calls on CPU %d",
					       row->event->cpu);
		entry->number = tmk_perfetto_track(&p->writer, thread, name);
	}
	return entry->number;
}

/* With several events, each has a track of its own under the thread's. */
static u64 sample_track(struct perfetto *p, const struct tmk_row *row)
{
	u64 thread = thread_track(p, row);
	g_autofree char *name = NULL;
	struct entry *entry;

	if (p->output.recording.events->len < 2)
		return thread;
	entry = find_entry(p, EVENT_TRACK, thread,
			   (uintptr_t)tmk_event_name(row->event));
	if (!entry->number) {
		name = tmk_text_for_terminal(tmk_event_name(row->event));
		entry->number = tmk_perfetto_track(&p->writer, thread, name);
	}
	return entry->number;
}

static void end_calls(struct perfetto *p, size_t depth)
{
	for (; p->calls->len > depth; p->calls->len--) {
		const struct call *call = tmk_array_last(p->calls, struct call);
		struct tmk_perfetto_event event = {
			.type = TMK_PERFETTO_END,
			.time = p->now,
			.track = p->track,
			.arguments = {
				{ call->instructions ? "instructions" : NULL, call->instructions },
				{ call->cycles ? "cycles" : NULL, call->cycles },
			},
		};

		tmk_perfetto_event(&p->writer, &event);
	}
}

static void begin_call(struct perfetto *p, struct tmk_frame *frame)
{
	struct tmk_perfetto_event event = {
		.type = TMK_PERFETTO_BEGIN,
		.time = p->now,
		.track = p->track,
		.name = name_of(p, frame->location),
	};

	tmk_perfetto_event(&p->writer, &event);
	g_array_append_vals(p->calls, &(struct call){}, 1);
	frame->data = p;
}

static void add_block(struct perfetto *p, const struct tmk_row *row)
{
	bool follows;
	const struct tmk_stack *stack =
		tmk_stacks_step(p->stacks, row, &follows);
	size_t kept = MIN(stack->frames->len, p->calls->len);
	struct call *call;

	if (follows) {
		p->now = MAX(p->now, row->event->time);
		while (kept && !tmk_stack_frame(stack, kept - 1)->data)
			kept--;
		end_calls(p, kept);
	} else {
		/* Slices end at a switch or a gap, and begin anew after it. */
		if (row->event->link == TMK_LINK_SWITCH)
			p->now = MAX(p->now, MIN(row->event->time, p->until));
		end_calls(p, 0);
		p->track = call_track(p, row);
		p->now = row->event->time;
	}
	p->until = row->event->latest;
	while (p->calls->len < stack->frames->len)
		begin_call(p, tmk_stack_frame(stack, p->calls->len));
	call = &g_array_index(p->calls, struct call, p->calls->len - 1);
	call->instructions += row->event->has & TMK_HAS_INSTRUCTIONS ?
				      row->event->block.instructions :
				      0;
	call->cycles +=
		row->event->has & TMK_HAS_CYCLES ? row->event->block.cycles : 0;
}

static void add_sample(struct perfetto *p, const struct tmk_row *row)
{
	struct tmk_perfetto_event event = {
		.type = TMK_PERFETTO_INSTANT,
		.time = row->event->time,
		.arguments[0] = { row->event->cpu != TMK_NO_CPU ? "cpu" : NULL,
				  row->event->cpu },
	};

	if (row->event->has & TMK_HAS_LATENCY(TMK_LATENCY_TOTAL)) {
		event.arguments[1].name = "latency";
		event.arguments[1].value =
			row->event->op.latency[TMK_LATENCY_TOTAL];
	} else if (row->event->has & TMK_HAS_PERIOD) {
		event.arguments[1].name = "period";
		event.arguments[1].value = row->event->period;
	}
	event.track = sample_track(p, row);
	event.name = name_of(p, row->location);
	tmk_list_callers(p->namer, row, p->callers);
	event.callers = p->callers;
	tmk_perfetto_event(&p->writer, &event);
}

static void *perfetto_create_part(struct tmk_output *output,
				  struct tmk_namer *namer)
{
	g_autoptr(GHashTable) visits = tmk_visits_create(&output->recording);
	struct perfetto *p = (struct perfetto *)output;

	p->stacks = tmk_stacks_create(visits);
	p->namer = namer;
	return output;
}

static void perfetto_add(void *part, const struct tmk_row *rows, size_t count,
			 GString *bytes)
{
	struct perfetto *p = part;

	p->writer.bytes = bytes;
	for (const struct tmk_row *row = rows; row < rows + count; row++)
		if (!tmk_event_is_flow(row->event))
			add_sample(p, row);
		else if (!(row->event->has & TMK_IS_ONLY_CYCLES))
			add_block(p, row);
}

static void perfetto_gap(void *part)
{
	tmk_stacks_gap(((struct perfetto *)part)->stacks);
}

static void perfetto_finish_part(struct tmk_output *output, void *part)
{
	tmk_stacks_destroy(((struct perfetto *)output)->stacks);
}

static int perfetto_end(struct tmk_output *output, GString *bytes,
			struct tmk_error *err)
{
	struct perfetto *p = (struct perfetto *)output;

	p->writer.bytes = bytes;
	end_calls(p, 0);
	tmk_perfetto_cpus(&p->writer, &output->recording, p->lifetimes);
	return 0;
}

static void perfetto_deinit(struct tmk_output *output)
{
	struct perfetto *p = (struct perfetto *)output;

	tmk_set_destroy(p->entries);
	g_hash_table_unref(p->lifetimes);
	g_array_unref(p->calls);
	g_array_unref(p->callers);
}

static const struct tmk_output_ops perfetto_ops = {

	.create_part = perfetto_create_part,
	.add = perfetto_add,
	.gap = perfetto_gap,
	.finish_part = perfetto_finish_part,
	.end = perfetto_end,
	.deinit = perfetto_deinit,
};

struct tmk_output *tmk_perfetto_create(void)
{
	struct perfetto *p = g_new0(struct perfetto, 1);

	p->output = (struct tmk_output){
		.ops = &perfetto_ops,
		.wants = TMK_WANTS_ORDER | TMK_WANTS_LOCATIONS |
			 TMK_WANTS_BLOCKS | TMK_WANTS_CHAINS,
	};
	p->entries = tmk_set_new(struct entry, number);
	p->lifetimes = g_hash_table_new(NULL, NULL);
	p->calls = tmk_array_new(struct call);
	p->callers = tmk_array_new(struct tmk_caller);
	return &p->output;
}
