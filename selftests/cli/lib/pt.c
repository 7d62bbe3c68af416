// SPDX-License-Identifier: GPL-2.0-only
#include "pt.h"

#include <elf.h>
#include <intel-pt.h>

#include "perf_file.h"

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

static void encode(struct capture *c, struct pt_packet packet)
{
	uint8_t bytes[32];
	struct pt_config config = {
		.size = sizeof(config),
		.begin = bytes,
		.end = bytes + sizeof(bytes),
	};
	struct pt_encoder *encoder = pt_alloc_encoder(&config);
	int size = pt_enc_next(encoder, &packet);

	if (size < 0)
		g_error("libipt: %s", pt_errstr(pt_errcode(size)));
	put(capture_trace(c), bytes, size);
	pt_free_encoder(encoder);
}

static void encode_ip(struct capture *c, enum pt_packet_type type,
		      enum pt_ip_compression ipc, uint64_t ip)
{
	struct pt_packet packet = { .type = type, .payload.ip = { ipc, ip } };

	encode(c, packet);
}

void pt_time(struct capture *c, uint64_t time)
{
	struct pt_packet packet = { .type = ppt_tsc };

	packet.payload.tsc.tsc = capture_counter(c, time);
	encode(c, packet);
}

static void begin_sync(struct capture *c, uint64_t time)
{
	struct pt_packet packet = {
		.type = ppt_tma,
		.payload.tma.ctc = time / PT_CRYSTAL_NS,
		.payload.tma.fc = time % PT_CRYSTAL_NS / c->clock.ns_per_tick,
	};

	encode(c, (struct pt_packet){ .type = ppt_psb });
	pt_time(c, time);
	if (c->unit->config & CONFIG_MTC)
		encode(c, packet);
}

void pt_sync(struct capture *c, uint64_t time)
{
	begin_sync(c, time);
	encode(c, (struct pt_packet){ .type = ppt_psbend });
}

void pt_enable(struct capture *c, uint64_t ip)
{
	encode_ip(c, ppt_tip_pge, pt_ipc_sext_48, ip);
}

void pt_disable(struct capture *c)
{
	encode_ip(c, ppt_tip_pgd, pt_ipc_suppressed, 0);
}

void pt_branch(struct capture *c, uint64_t ip)
{
	encode_ip(c, ppt_tip, pt_ipc_sext_48, ip);
}

void pt_branch_near(struct capture *c, uint64_t ip)
{
	encode_ip(c, ppt_tip, pt_ipc_update_16, ip);
}

void pt_overflow(struct capture *c, uint64_t time, uint64_t ip)
{
	encode(c, (struct pt_packet){ .type = ppt_ovf });
	pt_time(c, time);
	encode_ip(c, ppt_fup, pt_ipc_sext_48, ip);
}

static void end_sync(struct capture *c, uint64_t ip)
{
	pt_word_size(c, 64);
	pt_at(c, ip);
	encode(c, (struct pt_packet){ .type = ppt_psbend });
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
	struct pt_packet packet = {
		.type = strlen(bits) > 6 ? ppt_tnt_64 : ppt_tnt_8,
		.payload.tnt = { strlen(bits),
				 g_ascii_strtoull(bits, NULL, 2) },
	};

	encode(c, packet);
}

void pt_at(struct capture *c, uint64_t ip)
{
	encode_ip(c, ppt_fup, pt_ipc_sext_48, ip);
}

void pt_disable_at(struct capture *c, uint64_t ip)
{
	encode_ip(c, ppt_tip_pgd, pt_ipc_sext_48, ip);
}

void pt_cycles(struct capture *c, uint64_t cycles)
{
	struct pt_packet packet = { .type = ppt_cyc };

	packet.payload.cyc.value = cycles;
	encode(c, packet);
}

void pt_tick(struct capture *c, uint64_t time)
{
	struct pt_packet packet = { .type = ppt_mtc };

	packet.payload.mtc.ctc = time / PT_CRYSTAL_NS;
	encode(c, packet);
}

void pt_guest(struct capture *c, bool inside)
{
	struct pt_packet packet = { .type = ppt_pip };

	packet.payload.pip.nr = inside;
	encode(c, packet);
}

void pt_word_size(struct capture *c, unsigned int bits)
{
	struct pt_packet packet = { .type = ppt_mode };

	packet.payload.mode.leaf = pt_mol_exec;
	packet.payload.mode.bits.exec =
		pt_set_exec_mode(bits == 32 ? ptem_32bit : ptem_64bit);
	encode(c, packet);
}

void pt_transaction(struct capture *c, bool inside, bool aborted)
{
	struct pt_packet packet = { .type = ppt_mode };

	packet.payload.mode.leaf = pt_mol_tsx;
	packet.payload.mode.bits.tsx.intx = inside;
	packet.payload.mode.bits.tsx.abrt = aborted;
	encode(c, packet);
}

void pt_ptwrite(struct capture *c, uint64_t ip)
{
	struct pt_packet packet = { .type = ppt_ptw };

	packet.payload.ptw.ip = true;
	encode(c, packet);
	pt_at(c, ip);
}
