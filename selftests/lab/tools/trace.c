// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "tools/anchors.h"
#include "tools/symbols.h"

struct loader {
	struct trace *trace;
	struct input input;
	GArray *anchors;
	GArray *insns[LOG_MAX_CPUS];
	uint32_t states[LOG_MAX_CPUS];
	uint32_t cpu;
	uint64_t position;
};

static struct insn *latest(const struct loader *loader)
{
	GArray *insns = loader->insns[loader->cpu];

	if (!insns->len)
		errx(1, "%s describes an instruction that it lacks",
		     loader->input.name);
	return &g_array_index(insns, struct insn, insns->len - 1);
}

static void add_anchor(struct loader *loader, uint64_t time)
{
	struct anchor anchor = { latest(loader)->time, time };

	g_array_append_val(loader->anchors, anchor);
}

static void load_insn(struct loader *loader, uint32_t site)
{
	struct insn insn = {
		.time = loader->position++,
		.site = site,
		.state = loader->states[loader->cpu],
	};

	g_assert(site < loader->trace->sites->len);
	g_array_append_val(loader->insns[loader->cpu], insn);
	if (site_of(loader->trace, &insn)->kind == SITE_WAIT)
		add_anchor(loader, ANCHOR_WAIT);
}

static void load_site(struct loader *loader)
{
	struct log_site site;

	INPUT_READ(&loader->input, site);
	g_array_append_val(loader->trace->sites, site);
}

static void load_state(struct loader *loader)
{
	GArray *states = loader->trace->states;
	struct state state = {};

	INPUT_READ(&loader->input, state.log);
	if (loader->insns[loader->cpu]->len) {
		const struct state *was =
			state_of(loader->trace, latest(loader));

		state.slice = was->slice + (was->log.tid != state.log.tid);
	}
	loader->states[loader->cpu] = states->len;
	g_array_append_val(states, state);
}

static void load_exception(struct loader *loader)
{
	struct exception exception = {
		.insn = loader->insns[loader->cpu]->len - 1,
	};

	INPUT_READ(&loader->input, exception.log);
	if (exception.log.synchronous)
		latest(loader)->flags |= INSN_EXCEPTION;
	g_array_append_val(loader->trace->cpus[loader->cpu].exceptions,
			   exception);
}

static void load_entry(struct loader *loader, enum log_tag tag, uint32_t value)
{
	uint64_t time;

	switch (tag) {
	case LOG_INSN:
		load_insn(loader, value);
		break;
	case LOG_SITE:
		load_site(loader);
		break;
	case LOG_STATE:
		load_state(loader);
		break;
	case LOG_CPU:
		g_assert(value < LOG_MAX_CPUS);
		loader->cpu = value;
		loader->trace->nr_cpus = MAX(loader->trace->nr_cpus, value + 1);
		break;
	case LOG_COUNTER:
		INPUT_READ(&loader->input, time);
		add_anchor(loader, time);
		break;
	case LOG_DATA:
		INPUT_READ(&loader->input, latest(loader)->data);
		latest(loader)->flags |= value ? INSN_STORE : INSN_LOAD;
		break;
	case LOG_EXCEPTION:
		load_exception(loader);
		break;
	default:
		errx(1, "%s is not an instruction log", loader->input.name);
	}
}

void trace_load(struct trace *trace, const char *path)
{
	struct loader loader = { .trace = trace, .input = input_open(path) };
	uint32_t word;

	*trace = (struct trace){
		.sites = g_array_new(false, false, sizeof(struct log_site)),
		.states = g_array_new(false, false, sizeof(struct state)),
	};
	loader.anchors = g_array_new(false, false, sizeof(struct anchor));
	for (int i = 0; i < LOG_MAX_CPUS; i++) {
		loader.insns[i] =
			g_array_new(false, false, sizeof(struct insn));
		trace->cpus[i].exceptions =
			g_array_new(false, false, sizeof(struct exception));
	}

	for (INPUT_READ(&loader.input, word); word != LOG_END;
	     INPUT_READ(&loader.input, word))
		load_entry(&loader, word % (1U << LOG_TAG_BITS),
			   word >> LOG_TAG_BITS);
	trace->marker = state_of(trace, latest(&loader))->log;

	for (int i = 0; i < LOG_MAX_CPUS; i++) {
		trace->cpus[i].count = loader.insns[i]->len;
		trace->cpus[i].insns =
			(void *)g_array_free(loader.insns[i], false);
	}
	anchors_apply(loader.anchors, trace);
	g_array_unref(loader.anchors);
}

/* Returns the function that alone may take a CPU from @was to @now, if any. */
typedef const char *(*maker_fn)(const struct log_state *was,
				const struct log_state *now);

static const char *x86_maker(const struct log_state *was,
			     const struct log_state *now)
{
	return now->tid == was->tid ? NULL : "__switch_to";
}

static const char *arm64_maker(const struct log_state *was,
			       const struct log_state *now)
{
	if (now->tid == was->tid && now->context == was->context)
		return NULL;
	if (was->context == was->tid && now->tid == was->tid)
		return "__switch_to";
	if (now->context == was->context && now->tid == now->context)
		return "cpu_switch_to";
	return "no function";
}

/* Debian 11's kernel never writes CONTEXTIDR. */
static const char *arm64_plain_maker(const struct log_state *was,
				     const struct log_state *now)
{
	return now->tid == was->tid ? NULL : "cpu_switch_to";
}

static maker_fn pick_maker(const struct trace *trace, const GArray *symbols)
{
	if (!symbols_find(symbols, "cpu_switch_to"))
		return x86_maker;
	for (size_t i = 0; i < trace->states->len; i++)
		if (g_array_index(trace->states, struct state, i).log.context)
			return arm64_maker;
	return arm64_plain_maker;
}

/* An exec outside the leader changes the tid, and leaves CONTEXTIDR as it is. */
static bool is_exchange(const struct log_state *was,
			const struct log_state *now, const char *function)
{
	return now->pid == was->pid && now->context == was->context &&
	       !strcmp(function, "exchange_tids");
}

static void check_cpu(const struct trace *trace, unsigned int number,
		      const GArray *symbols, maker_fn maker_of)
{
	const struct trace_cpu *cpu = &trace->cpus[number];
	uint32_t former_tid = 0; /* of current, if that has changed */

	for (size_t i = 1; i < cpu->count; i++) {
		const struct insn *last = &cpu->insns[i - 1];
		struct log_state was = state_of(trace, last)->log;
		struct log_state now = state_of(trace, last + 1)->log;
		const char *maker, *function;

		if (now.tid == was.tid && now.context == was.context)
			continue;
		function = symbols_name(symbols, site_of(trace, last)->pc);
		if (is_exchange(&was, &now, function)) {
			former_tid = was.tid;
			continue;
		}
		if (former_tid) {
			bool stays = now.tid == was.tid;

			was.tid = former_tid;
			now.tid = stays ? former_tid : now.tid;
			former_tid = stays ? former_tid : 0;
		}
		maker = maker_of(&was, &now);
		if (maker && strcmp(function, maker) != 0)
			errx(1,
			     "the truths disagree on CPU %u in %s: tid %u to %u, context %u to %u",
			     number, function, was.tid, now.tid, was.context,
			     now.context);
	}
}

void trace_check(const struct trace *trace, const GArray *symbols)
{
	maker_fn maker_of = pick_maker(trace, symbols);

	for (unsigned int i = 0; i < trace->nr_cpus; i++)
		check_cpu(trace, i, symbols, maker_of);
}
