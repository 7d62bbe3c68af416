/* SPDX-License-Identifier: GPL-2.0-only */
/* The packets of Intel PT. */
#ifndef TMK_ENCODE_PT_H
#define TMK_ENCODE_PT_H

#include <stdbool.h>

#include "selftests/encode/bytes.h"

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

void pt_put_psb(struct pt_stream *stream);
void pt_put_psbend(struct pt_stream *stream);
void pt_put_branch(struct pt_stream *stream, bool taken);
void pt_put_ip(struct pt_stream *stream, enum pt_ip_packet type, uint64_t ip);
/* TIP.PGD with its address suppressed. */
void pt_put_disable(struct pt_stream *stream);
/* With so many of the address's low 16-bit words; three are sign-extended. */
void pt_put_ip_words(struct pt_stream *stream, enum pt_ip_packet type,
		     uint64_t ip, unsigned int words);
void pt_put_mode(struct pt_stream *stream, unsigned int bits);
void pt_put_transaction(struct pt_stream *stream, bool inside, bool aborted);
void pt_put_overflow(struct pt_stream *stream);
/* A PTW packet that a FUP must follow. */
void pt_put_ptwrite(struct pt_stream *stream);
/* One TNT packet of up to 47 branches; bit 0 is the latest. */
void pt_put_branches(struct pt_stream *stream, uint64_t bits,
		     unsigned int count);
void pt_put_pip(struct pt_stream *stream, uint64_t cr3, bool in_guest);
void pt_put_tsc(struct pt_stream *stream, uint64_t tsc);
void pt_put_tma(struct pt_stream *stream, uint16_t crystal, uint16_t fast);
void pt_put_cbr(struct pt_stream *stream, uint8_t ratio);
void pt_put_mtc(struct pt_stream *stream, uint8_t count);
void pt_put_cyc(struct pt_stream *stream, uint64_t cycles);

#endif
