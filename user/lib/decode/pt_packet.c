// SPDX-License-Identifier: GPL-2.0-only
#include "decode/pt_packet.h"

#include "decode/pt_config.h"

/* Packets that some or all versions of libipt lack, by their first bytes. */
#define ESCAPE 0x02
#define EXTENDED(second) (ESCAPE << 8 | (second))
#define OPCODE_CFE EXTENDED(0x13)
#define OPCODE_EVD EXTENDED(0x53)
#define OPCODE_BBP EXTENDED(0x63)
#define OPCODE_BEP EXTENDED(0x33)
#define OPCODE_BEP_IP EXTENDED(0xb3)
#define OPCODE_TRIG 0xd9

#define OPCODE_MTC 0x59
#define MTC_SIZE 2
#define OPCODE_TMA EXTENDED(0x73)
#define OPCODE_OVF EXTENDED(0xf3)
#define TMA_SIZE 7
#define IS_LONG_CYC(header) (((header)&0x7) == 0x7)
#define TRIG_HAS_COUNT BIT(6)
#define HAS_IP BIT(7)
#define BBP_SHORT_ITEMS BIT(7)
#define IS_ITEM(header) (((header)&0x7) == 0x4)

static unsigned int opcode_at(const u8 *bytes, size_t size)
{
	return size > 1 && *bytes == ESCAPE ? EXTENDED(bytes[1]) : *bytes;
}

static int size_of(const u8 *bytes, size_t size)
{
	switch (opcode_at(bytes, size)) {
	case OPCODE_BEP:
	case OPCODE_BEP_IP:
		return 2;
	case OPCODE_BBP:
		return 3;
	case OPCODE_TRIG:
		return size > 1 && bytes[1] & TRIG_HAS_COUNT ? 5 : 3;
	case OPCODE_CFE:
		return 4;
	case OPCODE_EVD:
		return 11;
	default:
		return -pte_bad_opc;
	}
}

static int skip_unknown(struct pt_packet_unknown *unknown,
			const struct pt_config *config, const u8 *bytes,
			void *context)
{
	int size = size_of(bytes, config->end - bytes);

	return size > config->end - bytes ? -pte_eos : size;
}

void tmk_pt_packets_init(struct tmk_pt_packets *packets, const u8 *data,
			 size_t size)
{
	struct pt_config config = {
		.size = sizeof(config),
		.begin = (u8 *)data,
		.end = (u8 *)data + size,
		.decode.callback = skip_unknown,
	};

	*packets = (struct tmk_pt_packets){
		.decoder = pt_pkt_alloc_decoder(&config),
		.data = data,
		.size = size,
	};
}

void tmk_pt_packets_deinit(struct tmk_pt_packets *packets)
{
	pt_pkt_free_decoder(packets->decoder);
}

size_t tmk_pt_find_sync(const u8 *data, size_t size)
{
	struct tmk_pt_packets packets;
	u64 offset = size;

	tmk_pt_packets_init(&packets, data, size);
	if (pt_pkt_sync_forward(packets.decoder) >= 0)
		pt_pkt_get_sync_offset(packets.decoder, &offset);
	tmk_pt_packets_deinit(&packets);
	return offset;
}

void tmk_pt_packets_sync(struct tmk_pt_packets *packets, size_t offset)
{
	offset = MIN(offset, packets->size);
	packets->offset = offset + tmk_pt_find_sync(packets->data + offset,
						    packets->size - offset);
	packets->item_size = 0;
}

static u64 replace_bits(u64 last_ip, u64 ip, unsigned int bits)
{
	u64 mask = BIT(bits) - 1;

	return (last_ip & ~mask) | (ip & mask);
}

static u64 expand(u64 last_ip, const struct pt_packet_ip *packet)
{
	switch (packet->ipc) {
	case pt_ipc_update_16:
		return replace_bits(last_ip, packet->ip, 16);
	case pt_ipc_update_32:
		return replace_bits(last_ip, packet->ip, 32);
	case pt_ipc_update_48:
		return replace_bits(last_ip, packet->ip, 48);
	case pt_ipc_sext_48:
		return (s64)(packet->ip << 16) >> 16;
	case pt_ipc_full:
		return packet->ip;
	default:
		return last_ip;
	}
}

/* How many bytes that an erratum has spoilt lie at @bytes. */
static size_t spoilt_size(u32 errata, const u8 *bytes, size_t size)
{
	if (errata & TMK_PT_SKD007 && IS_LONG_CYC(*bytes) && size > 2 &&
	    opcode_at(bytes + 1, size - 1) == OPCODE_OVF)
		return 1;
	/* The spoilt packet differs from a real one only in having reserved bits set. */
	if (errata & TMK_PT_SKZ84 && opcode_at(bytes, size) == OPCODE_TMA &&
	    size > TMA_SIZE && (bytes[4] || bytes[6] > 1))
		return TMA_SIZE + 1;
	return 0;
}

static int skip(struct tmk_pt_packets *packets, size_t size,
		struct pt_packet *packet)
{
	if (packets->size - packets->offset < size)
		return -pte_eos;
	*packet = (struct pt_packet){ .type = ppt_pad };
	packets->offset += size;
	return 0;
}

static void track_items(struct tmk_pt_packets *packets, const u8 *bytes,
			size_t size)
{
	unsigned int opcode = opcode_at(bytes, size);

	if (opcode == OPCODE_BBP)
		packets->item_size = 1 + (bytes[2] & BBP_SHORT_ITEMS ? 4 : 8);
	else if (opcode == OPCODE_BEP || opcode == OPCODE_BEP_IP)
		packets->item_size = 0;
}

int tmk_pt_packets_next(struct tmk_pt_packets *packets,
			struct pt_packet *packet)
{
	const u8 *bytes = packets->data + packets->offset;
	int size;

	if (packets->offset >= packets->size)
		return -pte_eos;
	/* It comes so often that libipt would be a tenth of the work. */
	if (*bytes == OPCODE_MTC &&
	    packets->offset + MTC_SIZE <= packets->size) {
		packet->type = ppt_mtc;
		packet->payload.mtc.ctc = bytes[1];
		packets->offset += MTC_SIZE;
		return 0;
	}
	/* Outside its block, a PEBS item would be misread as a TNT packet. */
	if (packets->item_size && IS_ITEM(*bytes))
		return skip(packets, packets->item_size, packet);
	size = (int)spoilt_size(packets->errata, bytes,
				packets->size - packets->offset);
	if (size)
		return skip(packets, size, packet);
	pt_pkt_sync_set(packets->decoder, packets->offset);
	size = pt_pkt_next(packets->decoder, packet, sizeof(*packet));
	if (size < 0)
		return size;
	packets->offset += size;

	switch (packet->type) {
	case ppt_psb:
	case ppt_ovf:
		packets->last_ip = 0;
		packets->item_size = 0;
		break;
	case ppt_fup:
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
		packets->last_ip =
			expand(packets->last_ip, &packet->payload.ip);
		packet->payload.ip.ip = packets->last_ip;
		break;
	case ppt_unknown:
		track_items(packets, bytes, size);
		break;
	default:
		break;
	}
	return 0;
}

bool tmk_pt_packet_ends_pebs(const struct tmk_pt_packets *packets,
			     const struct pt_packet *packet)
{
	unsigned int opcode = opcode_at(
		packets->data + packets->offset - packet->size, packet->size);

	return opcode == OPCODE_BEP || opcode == OPCODE_BEP_IP;
}

bool tmk_pt_packet_claims_fup(const struct tmk_pt_packets *packets,
			      const struct pt_packet *packet)
{
	const u8 *bytes = packets->data + packets->offset - packet->size;

	if (packet->type == ppt_ptw)
		return packet->payload.ptw.ip;
	if (packet->type == ppt_exstop)
		return packet->payload.exstop.ip;
	if (packet->size < 2)
		return false;
	switch (opcode_at(bytes, packet->size)) {
	case OPCODE_CFE:
		return bytes[2] & HAS_IP;
	case OPCODE_TRIG:
		return bytes[1] & HAS_IP;
	case OPCODE_BEP_IP:
		return true;
	default:
		return false;
	}
}

/* A guest's stamp has an offset, so it is not returned. */
bool tmk_pt_first_stamp(const u8 *data, size_t size, u64 *stamp)
{
	struct pt_packet packet = {};
	struct tmk_pt_packets packets;
	bool found = false;

	tmk_pt_packets_init(&packets, data, size);
	pt_pkt_sync_forward(packets.decoder);
	while (pt_pkt_next(packets.decoder, &packet, sizeof(packet)) >= 0 &&
	       packet.type != ppt_psbend &&
	       !(packet.type == ppt_pip && packet.payload.pip.nr)) {
		if (packet.type == ppt_tsc) {
			*stamp = packet.payload.tsc.tsc;
			found = true;
		}
	}
	tmk_pt_packets_deinit(&packets);
	return found && packet.type == ppt_psbend;
}
