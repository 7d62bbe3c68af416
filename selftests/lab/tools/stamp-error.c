// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compares the stamps of markers from BPF with the moments at which the log shows
 * the clock being read. Fails if one is off by more than the marker file states.
 */
#include <inttypes.h>
#include <stdio.h>

#include "tools/symbols.h"
#include "tools/trace.h"
#include "uapi/tidemark.h"
#include "user/lib/capture/layout.h"

#define MIN_SWITCHES 10

struct stamp {
	uint64_t time;
	uint32_t next_tid;
};

struct markers {
	uint64_t stated_error;
	GArray *stamps[LOG_MAX_CPUS];
};

static GArray *new_stamps(void)
{
	return g_array_new(false, false, sizeof(struct stamp));
}

static void read_records(struct input block, GArray *stamps)
{
	while (block.left) {
		const struct tmk_record_switch *record = (const void *)block.at;

		input_take(&block, record->header.size);
		if (record->header.type == TMK_RECORD_SWITCH)
			g_array_append_vals(stamps,
					    &(struct stamp){ record->begin,
							     record->next_tid },
					    1);
	}
}

static void read_markers(struct markers *markers, const char *path)
{
	struct input input = input_open(path);

	for (int cpu = 0; cpu < LOG_MAX_CPUS; cpu++)
		markers->stamps[cpu] = new_stamps();
	input_take(&input, sizeof(struct tmk_markers_header));
	while (input.left) {
		const struct tmk_block_header *header =
			(const void *)input_take(&input, sizeof(*header)).at;
		struct input block = input_take(&input, header->size);
		const struct tmk_block_info *info = (const void *)block.at;

		if (header->type == TMK_BLOCK_INFO)
			markers->stated_error = info->stamp_error;
		else if (header->type == TMK_BLOCK_RECORDS &&
			 header->cpu < LOG_MAX_CPUS)
			read_records(block, markers->stamps[header->cpu]);
	}
}

/* For each switch, the first read of the clock after its tracepoint. */
static GArray *true_stamps(const struct trace *trace,
			   const struct trace_cpu *cpu, const GArray *symbols)
{
	uint64_t tracepoint =
		symbols_address(symbols, "__bpf_trace_sched_switch");
	uint64_t clock = symbols_address(symbols, "bpf_ktime_get_ns");
	GArray *stamps = new_stamps();
	bool is_switching = false;
	uint64_t time = 0;

	for (const struct insn *insn = cpu->insns;
	     insn < cpu->insns + cpu->count; insn++) {
		const struct state *state = state_of(trace, insn);
		uint64_t pc = site_of(trace, insn)->pc;

		is_switching |= pc == tracepoint;
		if (is_switching && !time && pc == clock)
			time = insn->time;
		if (time && state->slice != state_of(trace, insn - 1)->slice) {
			g_array_append_vals(
				stamps, &(struct stamp){ time, state->log.tid },
				1);
			is_switching = false;
			time = 0;
		}
	}
	return stamps;
}

/* The worst error if the truth begins at @markers, or UINT64_MAX if the tasks differ. */
static uint64_t worst_error(const GArray *truth, const struct stamp *markers)
{
	const struct stamp *all = (const void *)truth->data;
	uint64_t worst = 0;

	for (guint i = 0; i < truth->len; i++) {
		if (all[i].next_tid != markers[i].next_tid)
			return UINT64_MAX;
		worst = MAX(worst, (uint64_t)ABS((int64_t)(all[i].time -
							   markers[i].time)));
	}
	return worst;
}

/* The two are paired by their sequence of tasks, which the workload's new threads make unique. */
static uint64_t compare(const GArray *truth, const GArray *markers)
{
	uint64_t worst = UINT64_MAX;

	for (guint i = 0; i + truth->len <= markers->len; i++)
		worst = MIN(
			worst,
			worst_error(truth,
				    &g_array_index(markers, struct stamp, i)));
	if (worst == UINT64_MAX)
		errx(1, "the markers do not have the switches of the log");
	return worst;
}

int main(int argc, char **argv)
{
	static const GOptionEntry options[] = { {} };
	g_autoptr(GArray) symbols = NULL;
	struct markers markers = {};
	uint64_t worst = 0, count = 0;
	struct trace trace;

	parse_options(argc, &argv, options, "LOG KALLSYMS MARKERS", 3);
	trace_load(&trace, argv[1]);
	symbols = symbols_load(argv[2]);
	trace_check(&trace, symbols);
	read_markers(&markers, argv[3]);
	for (unsigned int cpu = 0; cpu < trace.nr_cpus; cpu++) {
		g_autoptr(GArray)
			truth = true_stamps(&trace, &trace.cpus[cpu], symbols);
		uint64_t error = compare(truth, markers.stamps[cpu]);

		worst = MAX(worst, error);
		count += truth->len;
	}
	if (count < MIN_SWITCHES)
		errx(1, "%s has only %" PRIu64 " switches", argv[1], count);
	printf("%" PRIu64 " stamps are off by at most %" PRIu64
	       " ns; the file states %" PRIu64 "\n",
	       count, worst, markers.stated_error);
	return worst > markers.stated_error;
}
