// SPDX-License-Identifier: GPL-2.0-only
/* Intel Processor Trace, packet by packet: the addresses that it names. */
#include "source/pt_time.h"
#include "source/source.h"

struct decoder {
	const struct tmk_chunk *chunk;
	struct tmk_batch *batch;
	struct tmk_span_cursor span;
	struct tmk_pt_time time;
	size_t unbounded; /* the first event that no stamp has followed yet */
	size_t offset;
	u64 last_ip;
	bool in_psb;
	bool in_guest;
	enum tmk_link link;
};

static size_t pt_find_sync(const u8 *data, size_t size)
{
	struct pt_config config = {
		.size = sizeof(config),
		.begin = (u8 *)data,
		.end = (u8 *)data + size,
	};
	struct pt_packet_decoder *packets = pt_pkt_alloc_decoder(&config);
	u64 offset = size;

	if (packets && pt_pkt_sync_forward(packets) >= 0)
		pt_pkt_get_sync_offset(packets, &offset);
	pt_pkt_free_decoder(packets);
	return offset;
}

static bool update_ip(struct decoder *d, const struct pt_packet_ip *packet)
{
	switch (packet->ipc) {
	case pt_ipc_update_16:
		d->last_ip = (d->last_ip & ~(BIT(16) - 1)) | (u16)packet->ip;
		return true;
	case pt_ipc_update_32:
		d->last_ip = (d->last_ip & ~(BIT(32) - 1)) | (u32)packet->ip;
		return true;
	case pt_ipc_update_48:
		d->last_ip = (d->last_ip & ~(BIT(48) - 1)) |
			     (packet->ip & (BIT(48) - 1));
		return true;
	case pt_ipc_sext_48:
		d->last_ip = (s64)(packet->ip << 16) >> 16;
		return true;
	case pt_ipc_full:
		d->last_ip = packet->ip;
		return true;
	default:
		return false;
	}
}

static int flush(struct decoder *d)
{
	d->unbounded = 0;
	return d->batch->flush(d->batch);
}

static int add_address(struct decoder *d, u32 flags)
{
	const struct tmk_clock *clock = d->chunk->clock;
	struct tmk_event *event = &d->batch->events[d->batch->count++];
	bool user = !(d->last_ip >> 63);

	*event = (struct tmk_event){
		.has = TMK_HAS_IP | flags,
		.source = TMK_SOURCE_PT,
		.cpu = d->chunk->stream->cpu,
		.mode = d->in_guest ? TMK_MODE_GUEST :
			user	    ? TMK_MODE_USER :
				      TMK_MODE_KERNEL,
		.ip = d->last_ip,
		.latest = TMK_TIME_MAX,
	};
	/* Entering the kernel leaves an address, so only there can a switch hide. */
	event->link = d->link;
	d->link = event->mode == TMK_MODE_KERNEL ? TMK_LINK_LATER :
						   TMK_LINK_SAME;
	if (d->time.known) {
		event->has |= TMK_HAS_COUNTER;
		event->counter = d->time.tsc;
	}
	if (d->time.known && clock) {
		event->has |= TMK_HAS_BOUNDS |
			      (clock->is_perf ? TMK_HAS_TIME : 0);
		event->time = tmk_clock_time(clock, d->time.tsc);
		event->earliest = event->time;
	}
	tmk_span_bound(&d->span, d->offset, event);
	return d->batch->count == TMK_BATCH_LIMIT ? flush(d) : 0;
}

static int add_stamp(struct decoder *d)
{
	struct tmk_batch *batch = d->batch;
	u64 time;

	if (!d->chunk->clock)
		return 0;
	time = tmk_clock_time(d->chunk->clock, d->time.tsc);
	for (; d->unbounded < batch->count; d->unbounded++) {
		struct tmk_event *event = &batch->events[d->unbounded];

		event->latest = MIN(event->latest, MAX(time, event->earliest));
	}
	return batch->count >= TMK_BATCH_SIZE && d->link != TMK_LINK_SAME ?
		       flush(d) :
		       0;
}

static int read_packet(struct decoder *d, const struct pt_packet *packet)
{
	const struct pt_packet_ip *ip = &packet->payload.ip;
	bool starts;

	switch (packet->type) {
	case ppt_psb:
		d->in_psb = true;
		d->last_ip = 0;
		return 0;
	case ppt_psbend:
		d->in_psb = false;
		return 0;
	case ppt_pip:
		d->in_guest = packet->payload.pip.nr;
		return 0;
	case ppt_ovf:
		tmk_note_loss(d->chunk->notes, d->chunk->stream->cpu,
			      "PT overflows", 1);
		d->in_psb = false;
		d->link = TMK_LINK_LATER;
		return 0;
	case ppt_tip_pgd:
		update_ip(d, ip);
		d->link = TMK_LINK_LATER;
		return 0;
	case ppt_tip_pge:
		d->link = TMK_LINK_LATER;
		starts = update_ip(d, ip);
		return starts ? add_address(d, TMK_IS_TRACE_START) : 0;
	case ppt_tip:
	case ppt_fup:
		return update_ip(d, ip) && !d->in_psb ? add_address(d, 0) : 0;
	default:
		return 0;
	}
}

static int read_packets(struct decoder *d, struct pt_packet_decoder *packets)
{
	const struct tmk_chunk *chunk = d->chunk;
	struct pt_packet packet;
	int ret = 0, status;
	u64 offset = 0;

	while (!ret) {
		pt_pkt_get_offset(packets, &offset);
		d->offset = offset;
		status = pt_pkt_next(packets, &packet, sizeof(packet));
		if (status < 0) {
			if (offset < chunk->size)
				tmk_chunk_damage(chunk, offset,
						 pt_errstr(pt_errcode(status)));
			return 0;
		}
		if (tmk_pt_time_update(&d->time, &packet)) {
			ret = add_stamp(d);
			if (offset >= chunk->size)
				break;
		}
		if (!ret && offset < chunk->size)
			ret = read_packet(d, &packet);
	}
	return ret ?: 1;
}

static int pt_decode(const struct tmk_chunk *chunk, struct tmk_batch *batch)
{
	struct pt_config config = {
		.size = sizeof(config),
		.begin = (u8 *)chunk->data,
		.end = (u8 *)chunk->data + chunk->size + chunk->overlap,
	};
	struct pt_packet_decoder *packets = pt_pkt_alloc_decoder(&config);
	struct decoder d = {
		.chunk = chunk,
		.batch = batch,
		.span = tmk_span_cursor(chunk),
	};
	bool synced = false;
	int ret = 0;

	while (!ret && pt_pkt_sync_forward(packets) >= 0) {
		tmk_pt_time_init(&d.time, chunk->stream->unit);
		d.link = synced ? TMK_LINK_LATER : TMK_LINK_NONE;
		synced = true;
		ret = read_packets(&d, packets);
	}
	if (!synced)
		tmk_chunk_damage(chunk, 0, "no PT sync point (PSB) follows");
	pt_pkt_free_decoder(packets);
	return MIN(ret, 0);
}

const struct tmk_source_ops tmk_pt_source = {
	.chunk_size = 64 << 10,
	.overlap = 256,
	.configure = tmk_pt_time_configure,
	.find_sync = pt_find_sync,
	.decode = pt_decode,
};
