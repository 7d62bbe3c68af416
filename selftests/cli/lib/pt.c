// SPDX-License-Identifier: GPL-2.0-only
#include "pt.h"

#include <elf.h>

#include "perf_file.h"
#include "selftests/encode/pt.h"

#define AUXTRACE_INTEL_PT 1
#define CONFIG_CYC (1 << 1)
#define CONFIG_MTC (1 << 9)
#define CONFIG_TSC (1 << 10)
#define CONFIG_NORETCOMP (1 << 11)
#define CONFIG_MTC_PERIOD (0xf << 14)

static void put_info(const struct capture *c, GByteArray *to)
{
	put64(to, AUXTRACE_INTEL_PT);
	put64(to, UNIT_PMU_TYPE);
	put64(to, 0); /* time_shift */
	put64(to, c->clock.ns_per_tick);
	put64(to, -(c->clock.counter_at_zero * c->clock.ns_per_tick));
	put64(to, 1); /* cap_user_time_zero */
	put64(to, CONFIG_TSC);
	put64(to, CONFIG_NORETCOMP);
	put64(to, 3); /* CPU-wide switch records */
	put64(to, 0); /* no snapshot */
	put64(to, 1); /* a buffer for each CPU */
}

const struct unit pt_unit = {
	.arch = "x86_64",
	.machine = EM_X86_64,
	.config = CONFIG_TSC,
	.put_info = put_info,
};

static void put_cycles_info(const struct capture *c, GByteArray *to)
{
	put_info(c, to);
	put64(to, CONFIG_MTC);
	put64(to, CONFIG_MTC_PERIOD);
	put64(to, PT_CRYSTAL_NS);
	put64(to, c->clock.ns_per_tick);
	put64(to, CONFIG_CYC);
}

const struct unit pt_cycles_unit = {
	.arch = "x86_64",
	.machine = EM_X86_64,
	.config = CONFIG_TSC | CONFIG_MTC | CONFIG_CYC,
	.put_info = put_cycles_info,
};

/* Each call writes whole packets, with addresses that depend on none before. */
#define STREAM(c) (&(struct pt_stream){ .out = capture_trace(c) })
#define WHOLE 3

void pt_time(struct capture *c, uint64_t time)
{
	pt_put_tsc(STREAM(c), capture_counter(c, time));
}

static void begin_sync(struct capture *c, uint64_t time)
{
	pt_put_psb(STREAM(c));
	pt_time(c, time);
	if (c->unit->config & CONFIG_MTC)
		pt_put_tma(STREAM(c), time / PT_CRYSTAL_NS,
			   time % PT_CRYSTAL_NS / c->clock.ns_per_tick);
}

void pt_sync(struct capture *c, uint64_t time)
{
	begin_sync(c, time);
	pt_put_psbend(STREAM(c));
}

void pt_enable(struct capture *c, uint64_t ip)
{
	pt_put_ip_words(STREAM(c), PT_TIP_PGE, ip, WHOLE);
}

void pt_branch(struct capture *c, uint64_t ip)
{
	pt_put_ip_words(STREAM(c), PT_TIP, ip, WHOLE);
}

void pt_branch_near(struct capture *c, uint64_t ip)
{
	pt_put_ip_words(STREAM(c), PT_TIP, ip, 1);
}

void pt_at(struct capture *c, uint64_t ip)
{
	pt_put_ip_words(STREAM(c), PT_FUP, ip, WHOLE);
}

void pt_disable_at(struct capture *c, uint64_t ip)
{
	pt_put_ip_words(STREAM(c), PT_TIP_PGD, ip, WHOLE);
}

void pt_disable(struct capture *c)
{
	pt_put_disable(STREAM(c));
}

void pt_overflow(struct capture *c, uint64_t time, uint64_t ip)
{
	pt_put_overflow(STREAM(c));
	pt_time(c, time);
	pt_at(c, ip);
}

static void end_sync(struct capture *c, uint64_t ip)
{
	pt_word_size(c, 64);
	pt_at(c, ip);
	pt_put_psbend(STREAM(c));
}

void pt_sync_at(struct capture *c, uint64_t time, uint64_t ip)
{
	begin_sync(c, time);
	end_sync(c, ip);
}

void pt_sync_in_guest(struct capture *c, uint64_t time, uint64_t ip)
{
	begin_sync(c, time);
	pt_guest(c, true);
	end_sync(c, ip);
}

void pt_bits(struct capture *c, const char *bits)
{
	pt_put_branches(STREAM(c), g_ascii_strtoull(bits, NULL, 2),
			strlen(bits));
}

void pt_cycles(struct capture *c, uint64_t cycles)
{
	pt_put_cyc(STREAM(c), cycles);
}

void pt_tick(struct capture *c, uint64_t time)
{
	pt_put_mtc(STREAM(c), time / PT_CRYSTAL_NS);
}

void pt_guest(struct capture *c, bool inside)
{
	pt_put_pip(STREAM(c), 0, inside);
}

void pt_word_size(struct capture *c, unsigned int bits)
{
	pt_put_mode(STREAM(c), bits);
}

void pt_transaction(struct capture *c, bool inside, bool aborted)
{
	pt_put_transaction(STREAM(c), inside, aborted);
}

void pt_ptwrite(struct capture *c, uint64_t ip)
{
	pt_put_ptwrite(STREAM(c));
	pt_at(c, ip);
}
