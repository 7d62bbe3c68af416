/* SPDX-License-Identifier: GPL-2.0-only */
/* The emulated Intel Processor Trace unit. */
#ifndef LAB_PT_H
#define LAB_PT_H

#include "tools/unit.h"

/* The core's 1 GHz, in units of the bus clock. */
#define PT_CORE_RATIO 10

enum pt_ip_packet {
	PT_TIP_PGD = 0x01,
	PT_TIP = 0x0d,
	PT_TIP_PGE = 0x11,
	PT_FUP = 0x1d,
};

/* The packet stream, and what its compression remembers. */
struct pt_stream {
	GByteArray *out;
	uint8_t branches; /* not yet written; bit 0 is the latest */
	unsigned int nr_branches;
	uint64_t last_ip;
};

/* pt_packets.c */
void pt_put_psb(struct pt_stream *stream);
void pt_put_psbend(struct pt_stream *stream);
void pt_put_branch(struct pt_stream *stream, bool taken);
void pt_put_ip(struct pt_stream *stream, enum pt_ip_packet type, uint64_t ip);
/* TIP.PGD with its address suppressed. */
void pt_put_disable(struct pt_stream *stream);
void pt_put_mode(struct pt_stream *stream);
void pt_put_pip(struct pt_stream *stream, uint64_t cr3);
/* TSC, TMA and CBR. */
void pt_put_time(struct pt_stream *stream, uint64_t tsc);
void pt_put_mtc(struct pt_stream *stream, uint8_t count);
void pt_put_cyc(struct pt_stream *stream, uint64_t cycles);

/* pt_driver.c */
char *pt_configure(struct aux *aux, const struct unit_settings *settings);

#endif /* LAB_PT_H */
