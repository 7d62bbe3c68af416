/* SPDX-License-Identifier: GPL-2.0-only */
/* libipt's packet decoder, taught to step over packets newer than itself. */
#ifndef TMK_DECODE_PT_PACKET_H
#define TMK_DECODE_PT_PACKET_H

#include <intel-pt.h>

#include "util/types.h"

struct tmk_pt_packets {
	struct pt_packet_decoder *decoder;
	const u8 *data;
	size_t size;
	size_t offset; /* of the next packet */
	u64 last_ip;
	u32 errata;
	u8 item_size; /* inside a block of PEBS items; otherwise 0 */
};

/* The offset of the first PSB; @size if there is none. */
size_t tmk_pt_find_sync(const u8 *data, size_t size);
bool tmk_pt_first_stamp(const u8 *data, size_t size, u64 *stamp);

void tmk_pt_packets_init(struct tmk_pt_packets *packets, const u8 *data,
			 size_t size);
void tmk_pt_packets_deinit(struct tmk_pt_packets *packets);

/* Moves to the first PSB from @offset on, or else to the end. */
void tmk_pt_packets_sync(struct tmk_pt_packets *packets, size_t offset);

/* Addresses come out whole. Returns 0 or a negated enum pt_error_code. */
int tmk_pt_packets_next(struct tmk_pt_packets *packets,
			struct pt_packet *packet);

bool tmk_pt_packet_ends_pebs(const struct tmk_pt_packets *packets,
			     const struct pt_packet *packet);
/* Whether the next FUP only says where @packet, just read, came about. */
bool tmk_pt_packet_claims_fup(const struct tmk_pt_packets *packets,
			      const struct pt_packet *packet);

#endif /* TMK_DECODE_PT_PACKET_H */
