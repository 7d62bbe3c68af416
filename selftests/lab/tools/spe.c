// SPDX-License-Identifier: GPL-2.0-only
/* Picks operations, and decides when each is stamped and finished. */
#include <inttypes.h>

#include "handlers.h"
#include "tools/perf_file.h"
#include "tools/spe.h"

#define AUXTRACE_KIND_SPE 4
#define CONFIG_TS_ENABLE (1ULL << 0)
#define CONFIG_JITTER (1ULL << 16)

#define WATERMARK 65536
/* How far a core runs down a wrong path, in instructions. */
#define SPECULATION 200
/* An operation finishes up to this many instructions after its stamp. */
#define LINGER 8

/* Version 1, the only one that perf 6.1 and 6.12 read. */
static void describe(GByteArray *record, const struct perf_file *file,
		     const struct conversion *conversion)
{
	uint64_t words[] = { AUXTRACE_KIND_SPE, file->events[0].attr->type,
			     true /* per CPU */ };

	APPEND(record, words);
}

void spe_init(struct spe *spe)
{
	spe->random = g_rand_new_with_seed(spe->clock->seed);
	spe->truth =
		g_string_new("cpu,ip,pid,tid,slice,handler,stamp,latency\n");
	spe->aux = (struct aux){
		.pmu = "arm_spe_0",
		.event = "arm_spe_0/ts_enable=1,jitter=1/",
		.config = CONFIG_TS_ENABLE | CONFIG_JITTER,
		.period = spe->settings.period,
		.describe = describe,
	};
	aux_init(&spe->aux);
}

static int up_to(const struct spe *spe, int limit)
{
	return g_rand_int_range(spe->random, 0, limit + 1);
}

static bool happens(const struct spe *spe, double percent)
{
	return g_rand_double(spe->random) * 100 < percent;
}

static uint64_t cycles(const struct spe *spe, const struct insn *insn)
{
	return clock_cycles(spe->clock, insn->time);
}

/* Nothing is in flight once the CPU halts or the driver stops the unit. */
static bool drains(const struct spe *spe, const struct insn *insn,
		   const struct insn *last)
{
	return insn == last || site_of(spe->trace, insn)->kind == SITE_WAIT;
}

static const struct insn *advance(const struct spe *spe,
				  const struct insn *insn,
				  const struct insn *last, int count)
{
	while (count-- && !drains(spe, insn, last))
		insn++;
	return insn;
}

static const struct insn *stamped_at(const struct spe *spe,
				     const struct insn *insn,
				     const struct insn *last)
{
	uint64_t due;

	if (!happens(spe, spe->settings.saturated))
		return advance(spe, insn, last, up_to(spe, spe->settings.late));

	due = cycles(spe, insn) + SPE_SATURATED + up_to(spe, SPE_SATURATED);
	while (cycles(spe, insn) <= due && !drains(spe, insn, last))
		insn++;
	return insn;
}

/* Code that runs shortly before or after, for whichever task. */
static const struct insn *wrong_path(const struct spe *spe, unsigned int number,
				     const struct insn *insn)
{
	const struct trace_cpu *cpu = &spe->trace->cpus[number];
	ptrdiff_t index =
		insn - cpu->insns - SPECULATION + up_to(spe, 2 * SPECULATION);
	const struct insn *other =
		&cpu->insns[CLAMP(index, 0, (ptrdiff_t)cpu->count - 1)];

	/* A core does not speculate into another exception level. */
	if (state_of(spe->trace, other)->log.level !=
	    state_of(spe->trace, insn)->log.level)
		return insn;
	return other;
}

/* Returns the instruction during which the operation finishes. */
static const struct insn *sample(struct spe *spe, unsigned int cpu,
				 const struct insn *insn,
				 const struct insn *last)
{
	const struct insn *stamped = stamped_at(spe, insn, last);
	const struct insn *done =
		advance(spe, stamped, last, up_to(spe, LINGER));
	const struct state *state = state_of(spe->trace, insn);
	struct spe_op op = {
		.site = site_of(spe->trace, insn),
		.state = &state->log,
		.insn = insn,
		.next_pc = site_of(spe->trace, insn + 1)->pc,
		.latency = MIN(cycles(spe, done) - cycles(spe, insn) + 1,
			       SPE_SATURATED),
		.stamp = clock_counter(spe->clock,
				       stamped->time -
					       state_of(spe->trace, stamped)
						       ->log.counter_offset),
	};

	/* The unit profiles only the host. */
	if (state->log.level == LOG_NOT_THE_HOST)
		return done;
	if (happens(spe, spe->settings.wrong_path)) {
		op.site = site_of(spe->trace, wrong_path(spe, cpu, insn));
		op.insn = NULL;
	}
	spe_encode(spe, &op, spe->aux.bytes[cpu]);
	g_string_append_printf(spe->truth, "%u,0x%" PRIx64 ",%u,%u,%u,%s,", cpu,
			       op.site->pc, state->log.pid, state->log.tid,
			       state->slice, handler_names[insn->handler]);
	g_string_append_printf(spe->truth, "%" PRIu64 ",%u\n", op.stamp,
			       (unsigned int)op.latency);
	return done;
}

static ptrdiff_t interval(const struct spe *spe)
{
	return 1 + up_to(spe, 2 * (spe->settings.period - 1));
}

/* Like hardware, the unit follows one operation at a time. */
void spe_sample(struct spe *spe, unsigned int cpu, const struct span *span)
{
	const struct insn *insns = spe->trace->cpus[cpu].insns;
	const GByteArray *bytes = spe->aux.bytes[cpu];
	size_t flushed = bytes->len, last = span->end - 1;

	aux_start(&spe->aux, spe->trace, cpu, span->begin);
	for (size_t i = span->begin + interval(spe); i < last;
	     i += interval(spe)) {
		i = sample(spe, cpu, &insns[i], &insns[last]) - insns;
		if (bytes->len - flushed >= WATERMARK) {
			aux_flush(&spe->aux, spe->trace, cpu, i, flushed);
			flushed = bytes->len;
		}
	}
	aux_flush(&spe->aux, spe->trace, cpu, last, flushed);
}
