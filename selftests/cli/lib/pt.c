// SPDX-License-Identifier: GPL-2.0-only
#include "pt.h"

#include <elf.h>
#include <intel-pt.h>

#include "perf_file.h"

#define AUXTRACE_INTEL_PT 1
#define CONFIG_TSC (1 << 10)
#define CONFIG_NORETCOMP (1 << 11)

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

void pt_sync(struct capture *c, uint64_t time)
{
	encode(c, (struct pt_packet){ .type = ppt_psb });
	pt_time(c, time);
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
