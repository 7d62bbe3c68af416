// SPDX-License-Identifier: GPL-2.0-only
#include "why/running.h"

#include "analysis/inlined.h"

/* Earlier running parts get no names. */
#define MAX_SPANS 500000
/* A sample stands for the time up to so many of its usual distances away. */
#define REACH 3
#define LEAST_REACH_NS 50000

/* A trace tells more, but may cover less than the timer does. */
enum source {
	TRACE,
	TIMER,
	SOURCES
};

struct runner {
	struct tmk_runner public;
	enum source chosen;
	u64 named_ns;
	u64 given_ns; /* to stacks so far, and the weight of those */
	u64 given_weight;
	const struct tmk_why_stack *commonest;
	u64 alike_weight; /* of the stacks with its function */
};

/* A timer's sample is taken inside its interrupt, so a span includes hard interrupts. */
struct span {
	u64 begin;
	u64 end;
	u64 latest_end; /* of this and the earlier ones: usual calls can overlap */
	u64 offset; /* how much of its runner's spans comes after it */
	struct runner *runner;
};

/* With no stack, it is of all the runner's samples. With a span, it is of that alone. */
struct tally {
	struct runner *runner;
	const struct span *span;
	const struct tmk_why_stack *stack;
	u64 source;
	u64 weight;
	u64 samples;
	u64 with_misses;
	u64 l1_misses;
	u64 llc_misses;
	struct tmk_period offsets; /* of the samples, plus one */
	u64 period_ns;
};

struct tmk_running {
	bool by_span;
	struct tmk_set *runners;
	GHashTable *spans; /* a GArray by task */
	size_t span_count;
	struct tmk_set *tallies;
	GHashTable *commonest; /* a tally by span */
	struct tmk_why_stacks *stacks;
	GHashTable *visits;
	const struct tmk_tasks *tasks;
	bool has_irqs;
};

/* One thread's share of the decode. */
struct part {
	const struct tmk_running *running;
	struct tmk_stack_finder finder;
	struct tmk_stacks *flow; /* made at the first block of a CPU */
	struct tmk_set *tallies;
};

struct tmk_running *tmk_running_create(bool by_span)
{
	struct tmk_running *running = g_new0(struct tmk_running, 1);

	running->by_span = by_span;
	running->runners = tmk_set_new(struct runner, public.ns);
	running->spans = g_hash_table_new_full(NULL, NULL, NULL,
					       (GDestroyNotify)g_array_unref);
	running->tallies = tmk_set_new(struct tally, weight);
	running->commonest = g_hash_table_new(NULL, NULL);
	return running;
}

void tmk_running_destroy(struct tmk_running *running)
{
	struct runner *runner;

	tmk_set_for_each(runner, running->runners)
		tmk_hop_put(runner->public.longest.hop);
	tmk_set_destroy(running->runners);
	g_hash_table_unref(running->spans);
	tmk_set_destroy(running->tallies);
	g_hash_table_unref(running->commonest);
	g_clear_pointer(&running->visits, g_hash_table_unref);
	g_free(running);
}

static void add_span(struct tmk_running *running, struct runner *runner,
		     const struct tmk_task *task, const struct tmk_part *part)
{
	struct span span = { part->begin, part->end, 0, runner->public.span_ns,
			     runner };
	struct span *last;
	GArray *spans;

	runner->public.span_ns += part->end - part->begin;
	if (running->span_count == MAX_SPANS)
		return;
	spans = g_hash_table_lookup(running->spans, task);
	last = spans ? tmk_array_last(spans, struct span) : NULL;
	if (last && last->runner == runner && last->begin == part->end) {
		last->begin = part->begin;
		return;
	}
	running->span_count++;
	if (!spans) {
		spans = tmk_array_new(struct span);
		g_hash_table_insert(running->spans, (void *)task, spans);
	}
	g_array_append_val(spans, span);
}

static struct runner *runner_of(struct tmk_running *running,
				const struct tmk_task *role,
				enum tmk_runner_kind kind)
{
	return tmk_set_get(running->runners,
			   &(struct tmk_runner){ .role = role, .kind = kind });
}

void tmk_running_add(struct tmk_running *running, const struct tmk_task *role,
		     bool is_usual, const struct tmk_part *part)
{
	u64 ns = part->end - part->begin;
	struct tmk_runner *runner;

	if (part->other && part->other->ids.tid && !is_usual &&
	    ns >= LEAST_REACH_NS)
		add_span(running,
			 runner_of(running, part->other, TMK_RUNNER_IN_THE_WAY),
			 part->other, part);
	if (part->cause != TMK_WHY_RUNNING &&
	    (part->cause != TMK_WHY_INTERRUPT ||
	     g_str_has_suffix(part->name, "softirq")))
		return;
	runner = &runner_of(running, role,
			    is_usual ? TMK_RUNNER_OF_USUAL_CALLS :
				       TMK_RUNNER_OF_CALL)
			  ->public;
	add_span(running, (struct runner *)runner, part->hop->task, part);
	if (part->cause != TMK_WHY_RUNNING)
		return;
	runner->ns += ns;
	runner->first = part->begin;
	if (ns > runner->longest.end - runner->longest.begin) {
		tmk_hop_get(part->hop);
		tmk_hop_put(runner->longest.hop);
		runner->longest = *part;
	}
}

static void index_spans(void *task, void *spans, void *unused)
{
	struct span *span;
	u64 latest = 0;

	tmk_array_sort(spans);
	tmk_array_for_each(span, (GArray *)spans)
		span->latest_end = latest = MAX(latest, span->end);
}

/* The next span of @spans that holds @time, going back from @after. That is NULL at first. */
static const struct span *next_span(const GArray *spans,
				    const struct span *after, u64 time)
{
	const struct span *first = spans ? (const void *)spans->data : NULL;

	if (!spans)
		return NULL;
	after = after ?:
			first + tmk_array_count_upto(spans, struct span, begin,
						     time);
	while (after > first && (--after)->latest_end > time)
		if (after->end > time)
			return after;
	return NULL;
}

static void add_tally(struct tmk_set *tallies, const struct tally *more)
{
	struct tally *sum = tmk_set_get(tallies, more);

	sum->weight += more->weight;
	sum->samples += more->samples;
	sum->with_misses += more->with_misses;
	sum->l1_misses += more->l1_misses;
	sum->llc_misses += more->llc_misses;
	sum->period_ns = MAX(sum->period_ns, more->period_ns);
	tmk_period_add(&sum->offsets, more->offsets.from);
	tmk_period_add(&sum->offsets, more->offsets.until);
}

/* @sample has its stack, its source and its figures. */
static void count(const struct tmk_running *running, struct tmk_set *tallies,
		  const GArray *spans, u64 time, const struct tally *sample)
{
	for (const struct span *span = NULL;
	     sample->stack && (span = next_span(spans, span, time));) {
		u64 offset = span->offset + span->end - time;
		struct tally one = *sample;

		one.runner = span->runner;
		one.offsets = (struct tmk_period){ offset, offset };
		add_tally(tallies, &one);
		one.span = span;
		if (running->by_span &&
		    span->runner->public.kind == TMK_RUNNER_OF_CALL)
			add_tally(tallies, &one);
		one.span = NULL;
		one.stack = NULL;
		add_tally(tallies, &one);
	}
}

static struct tally weigh(const struct tmk_event *e)
{
	struct tally sample = { .source = e->source == TMK_SOURCE_SAMPLE ?
						  TIMER :
						  TRACE,
				.weight = tmk_event_weight(e),
				.samples = 1 };

	if (e->has & TMK_HAS_CYCLES)
		sample.weight = e->flow.cycles;
	if (e->source == TMK_SOURCE_SAMPLE && strstr(e->sample.name, "-clock"))
		sample.period_ns = sample.weight;
	if (e->source == TMK_SOURCE_SPE && e->has & TMK_HAS_EVENTS) {
		sample.with_misses = 1;
		sample.l1_misses = !!(e->op.events & TMK_EVENT_L1_REFILL);
		sample.llc_misses = !!(e->op.events & TMK_EVENT_LLC_MISS);
	}
	return sample;
}

static void add_row(struct part *part, const struct tmk_row *row,
		    const struct tmk_stack *flow)
{
	const struct tmk_running *running = part->running;
	u32 lifetime = tmk_owner_lifetime(&row->who.owner);
	const struct tmk_event *e = row->event;
	u64 time = e->has & TMK_HAS_TIME ?
			   CLAMP(e->time, e->earliest, e->latest) :
			   e->earliest;
	const GArray *spans;
	struct tally sample;

	if (!lifetime || tmk_row_confidence(row) != TMK_EXACT ||
	    !(e->has & TMK_HAS_BOUNDS) ||
	    (running->has_irqs && row->handler > TMK_HANDLER_TASK))
		return;
	spans = g_hash_table_lookup(running->spans,
				    running->tasks->all->pdata[lifetime - 1]);
	if (!next_span(spans, NULL, time))
		return;
	if (flow)
		tmk_list_frames(part->finder.namer, row, flow,
				part->finder.callers);
	else
		tmk_list_callers(part->finder.namer, row, part->finder.callers);
	sample = weigh(e);
	sample.stack = tmk_find_stack(&part->finder, TMK_STACK_OF_RUN);
	count(running, part->tallies, spans, time, &sample);
}

static void *start(void *running, struct tmk_namer *namer)
{
	struct part *part = g_new0(struct part, 1);

	part->running = running;
	part->tallies = tmk_set_new(struct tally, weight);
	tmk_stack_finder_init(&part->finder, part->running->stacks, namer);
	return part;
}

static void add(void *data, const struct tmk_rows *rows)
{
	struct part *part = data;
	bool follows;

	tmk_stacks_follow(&part->flow, rows);
	tmk_for_each_row(row, rows) {
		if (!(row->event->has & TMK_HAS_IP))
			continue;
		if (!tmk_event_is_flow(row->event)) {
			add_row(part, row, NULL);
			continue;
		}
		part->flow = part->flow ?:
				     tmk_stacks_create(part->running->visits);
		add_row(part, row, tmk_stacks_step(part->flow, row, &follows));
	}
}

static void finish(void *running, void *data)
{
	struct part *part = data;
	const struct tally *tally;

	tmk_set_for_each(tally, part->tallies)
		add_tally(((struct tmk_running *)running)->tallies, tally);
	tmk_set_destroy(part->tallies);
	tmk_stack_finder_deinit(&part->finder);
	g_clear_pointer(&part->flow, tmk_stacks_destroy);
	g_free(part);
}

static void count_stack_samples(struct tmk_running *running,
				const struct tmk_waits *waits,
				struct tmk_stack_finder *finder)
{
	const struct tmk_stack_sample *each;

	tmk_array_for_each(each, waits->samples) {
		const GArray *spans =
			g_hash_table_lookup(running->spans, each->task);
		struct tally sample = { .source = TIMER,
					.weight = each->period_ns,
					.samples = 1,
					.period_ns = each->period_ns };

		if (!each->stack || !next_span(spans, NULL, each->time))
			continue;
		tmk_list_ips(finder->namer,
			     tmk_task_owner(each->task, each->time), each->time,
			     each->stack, finder->callers);
		sample.stack = tmk_find_stack(finder, TMK_STACK_OF_RUN);
		count(running, running->tallies, spans, each->time, &sample);
	}
}

struct tmk_needs tmk_running_needs(const struct tmk_query *query)
{
	bool has_flow = tmk_streams_have_flow(query->capture->streams);

	return (struct tmk_needs){
		.parts = TMK_ROW_CHAIN | (has_flow ? TMK_ROW_LOCATION : 0) |
			 (query->reach.has_irqs ? TMK_ROW_HANDLER : 0),
		.grain = TMK_GRAIN_CALL,
		.order = has_flow ? TMK_ORDER_BY_CPU : TMK_ORDER_ANY,
	};
}

int tmk_running_measure(struct tmk_running *running, struct tmk_query *query,
			const struct tmk_waits *waits,
			struct tmk_stack_finder *finder, struct tmk_error *err)
{
	struct tmk_pass pass = { .needs = tmk_running_needs(query),
				 .data = running,
				 .start = start,
				 .add = add,
				 .finish = finish };

	running->stacks = finder->stacks;
	running->tasks = query->tasks;
	running->has_irqs = query->reach.has_irqs;
	g_hash_table_foreach(running->spans, index_spans, NULL);
	count_stack_samples(running, waits, finder);
	/* The recorder's own samples have callers without frame pointers, and perf's do not. */
	if (!query->events->len ||
	    (waits->samples->len && !query->capture->streams->len))
		return 0;
	running->visits = tmk_visits_create(query);
	return tmk_decode(query, &pass, err);
}

/* A trace may begin long after the call does. The time that is far from all samples gets no name. */
static u64 covered_ns(const struct tmk_running *running, struct runner *runner,
		      enum source source)
{
	const struct tally *all = tmk_set_find(
		running->tallies,
		&(struct tally){ .runner = runner, .source = source });
	const struct tmk_runner *r = &runner->public;
	u64 reach, covered;

	if (!all || !all->weight)
		return 0;
	reach = REACH * MAX((all->offsets.until - all->offsets.from) /
				    MAX(all->samples - 1, 1),
			    all->period_ns);
	reach = MAX(reach, LEAST_REACH_NS);
	covered = MIN(tmk_plus(all->offsets.until, reach), r->span_ns) -
		  tmk_minus(all->offsets.from, reach);
	return MIN(covered, r->span_ns);
}

static void choose_source(const struct tmk_running *running,
			  struct runner *runner)
{
	u64 by_trace = covered_ns(running, runner, TRACE);
	u64 by_timer = covered_ns(running, runner, TIMER);

	runner->chosen = 2 * by_trace >= by_timer ? TRACE : TIMER;
	runner->named_ns = (__uint128_t)runner->public.ns *
			   (runner->chosen == TRACE ? by_trace : by_timer) /
			   MAX(runner->public.span_ns, 1);
}

/* The heaviest of @sorted come first. */
static void find_commonest(const GPtrArray *sorted)
{
	for (size_t i = 0; i < sorted->len; i++) {
		const struct tally *tally = sorted->pdata[i];
		struct runner *runner = tally->runner;

		if (tally->span)
			continue;
		runner->commonest = runner->commonest ?: tally->stack;
		if (tally->stack->symbol == runner->commonest->symbol)
			runner->alike_weight += tally->weight;
	}
}

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = *(void *const *)left,
			   *b = *(void *const *)right;

	return tmk_compare(b->weight, a->weight) ?:
		       strcmp(a->stack->text, b->stack->text);
}

/* Rounding is carried from one share to the next, so that none is lost. */
static struct tmk_running_share take_share(const struct tmk_running *running,
					   const struct tally *tally)
{
	struct runner *runner = tally->runner;
	const struct tally *all = tmk_set_find(
		running->tallies,
		&(struct tally){ .runner = runner, .source = tally->source });
	u64 before = runner->given_ns;

	runner->given_weight += tally->weight;
	runner->given_ns = (__uint128_t)runner->named_ns *
			   runner->given_weight / MAX(all->weight, 1);
	return (struct tmk_running_share){
		tally->stack,	    runner->given_ns - before, tally->samples,
		tally->with_misses, tally->l1_misses,	       tally->llc_misses
	};
}

void tmk_running_divide(struct tmk_running *running,
			void (*fn)(void *data, const struct tmk_runner *runner,
				   const struct tmk_running_share *share),
			void *data)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	struct tmk_running_share share;
	struct runner *runner;
	struct tally *tally;

	tmk_set_for_each(runner, running->runners)
		choose_source(running, runner);
	tmk_set_for_each(tally, running->tallies)
		if (tally->stack && tally->source == tally->runner->chosen)
			g_ptr_array_add(sorted, tally);
	g_ptr_array_sort(sorted, compare_tallies);
	find_commonest(sorted);
	for (size_t i = sorted->len; i--;) {
		tally = sorted->pdata[i];
		if (tally->span) {
			g_hash_table_insert(running->commonest,
					    (void *)tally->span, tally);
			continue;
		}
		share = take_share(running, tally);
		if (share.ns)
			fn(data, &tally->runner->public, &share);
	}
	tmk_set_for_each(runner, running->runners)
		if (runner->public.ns > runner->given_ns)
			fn(data, &runner->public,
			   &(struct tmk_running_share){
				   .ns = runner->public.ns -
					 runner->given_ns });
}

const struct tmk_why_stack *
tmk_running_main_stack(const struct tmk_running *running,
		       const struct tmk_task *role, enum tmk_runner_kind kind)
{
	const struct runner *runner = tmk_set_find(
		running->runners,
		&(struct tmk_runner){ .role = role, .kind = kind });

	return runner && 2 * runner->alike_weight > runner->given_weight ?
		       runner->commonest :
		       NULL;
}

const struct tmk_why_stack *
tmk_running_stack_of(const struct tmk_running *running,
		     const struct tmk_part *part)
{
	const GArray *spans =
		g_hash_table_lookup(running->spans, part->hop->task);

	for (const struct span *span = NULL;
	     (span = next_span(spans, span, part->begin));) {
		const struct tally *tally =
			g_hash_table_lookup(running->commonest, span);

		if (tally)
			return tally->stack;
	}
	return NULL;
}
