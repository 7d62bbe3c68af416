// SPDX-License-Identifier: GPL-2.0-only
#include "decode/pt_reader.h"

#include "decode/flow.h"
#include "decode/pt_common.h"

#define PSB_SIZE 16
/* One packet makes no more steps than this. */
#define STEPS_PER_PACKET 4
/*
 * No count of cycles should be shared between two chunks, so one takes over from
 * the other at a count, if that comes within these bytes.
 */
#define CYCLE_WINDOW 2048

/* A chunk best ends at an address, where the next can begin a row even without code. */
static bool ends_window(const struct tmk_pt_reader *reader,
			const struct tmk_pt_step *step)
{
	if (step->kind >= TMK_PT_OVERFLOW)
		return true;
	return reader->saw_cycles &&
	       (step->kind != TMK_PT_BITS ||
		step->offset - reader->window_start >= CYCLE_WINDOW / 2);
}

static void add_step(struct tmk_pt_reader *reader, enum tmk_pt_step_kind kind)
{
	struct tmk_pt_step *step = &reader->steps[reader->count++];

	*step = reader->next;
	step->kind = kind;
	reader->next.is_abort = false;
	reader->changed_cr3 &= kind == TMK_PT_END;
	if (kind > TMK_PT_LAST_TIMED)
		return;
	reader->next.cycles = 0;
	if (kind != TMK_PT_CUT)
		reader->fup_is_claimed = kind == TMK_PT_OVERFLOW;
	if (reader->in_window && ends_window(reader, step)) {
		reader->in_window = false;
		step->begins_chunk = reader->window_start == TMK_FLOW_LEAD;
		step->ends_chunk = !step->begins_chunk;
		reader->window_start = SIZE_MAX;
	}
	reader->saw_cycles = false;
}

static void add_end(struct tmk_pt_reader *reader)
{
	add_step(reader, TMK_PT_END);
	reader->done = true;
}

/* A bad packet may have swallowed the start of a PSB, so look from further back. */
static void add_damage(struct tmk_pt_reader *reader, enum pt_error_code error)
{
	reader->next.value = error;
	add_step(reader, TMK_PT_DAMAGE);
	reader->in_psb = false;
	reader->time.aligned = false;
	tmk_pt_packets_sync(&reader->packets, reader->last_psb + PSB_SIZE);
}

static void read_psb(struct tmk_pt_reader *reader)
{
	size_t offset = reader->next.offset;

	reader->last_psb = offset;
	reader->in_psb = true;
	reader->psb_time = reader->time;
	reader->psb_has_stamp = false;
	reader->next.bits = 0;
	reader->next.in_guest = false;
	if (offset ? offset == reader->chunk->size : reader->chunk->continues) {
		reader->in_window = false;
		reader->window_start = offset + TMK_FLOW_LEAD;
	}
}

/* Only now is it known whether the stamp was a guest's. */
static void read_psbend(struct tmk_pt_reader *reader)
{
	if (!reader->next.in_guest) {
		reader->time = reader->psb_time;
		reader->has_stamp = reader->psb_has_stamp;
	}
	reader->in_psb = false;
	reader->fup_is_claimed = false;
	reader->owes_sync = true;
	add_step(reader, TMK_PT_BEFORE_SYNC);
}

/* A guest has its own TSC, but the crystal that MTC packets tell is the host's. */
static void read_timing(struct tmk_pt_reader *reader,
			const struct pt_packet *packet)
{
	if (reader->in_psb)
		reader->psb_has_stamp |=
			tmk_pt_time_update(&reader->psb_time, packet);
	else if (!reader->next.in_guest || packet->type == ppt_mtc)
		reader->has_stamp = tmk_pt_time_update(&reader->time, packet);
}

/* Of the mode packets only an abort is a branch. Any other may have a FUP of its own. */
static void read_mode(struct tmk_pt_reader *reader,
		      const struct pt_packet_mode *mode)
{
	if (mode->leaf == pt_mol_exec)
		reader->next.mode = mode->bits.exec.csl ? TMK_PT_MODE_64 :
							  mode->bits.exec.csd;
	reader->next.is_abort = mode->leaf == pt_mol_tsx && mode->bits.tsx.abrt;
	reader->fup_is_claimed = mode->leaf == pt_mol_exec ||
				 !mode->bits.tsx.abrt;
}

static void take_address(struct tmk_pt_reader *reader,
			 const struct pt_packet *packet)
{
	reader->next.value = packet->payload.ip.ip;
	reader->next.bits = packet->payload.ip.ipc == pt_ipc_suppressed ? 0 :
									  64;
}

static void read_fup(struct tmk_pt_reader *reader,
		     const struct pt_packet *packet)
{
	take_address(reader, packet);
	if (!reader->in_psb && reader->next.bits)
		add_step(reader,
			 reader->fup_is_claimed ? TMK_PT_PLACE : TMK_PT_SOURCE);
	reader->fup_is_claimed = false;
}

static void read_branch(struct tmk_pt_reader *reader,
			const struct pt_packet *packet,
			enum tmk_pt_step_kind kind)
{
	const struct pt_packet_tnt *tnt = &packet->payload.tnt;

	if (reader->in_psb) {
		add_damage(reader, pte_bad_context);
	} else if (kind != TMK_PT_BITS) {
		take_address(reader, packet);
		add_step(reader, kind);
	} else if (tnt->bit_size) {
		reader->next.value = tnt->payload << (64 - tnt->bit_size);
		reader->next.bits = tnt->bit_size;
		add_step(reader, kind);
	}
}

static void read_packet(struct tmk_pt_reader *reader,
			const struct pt_packet *packet)
{
	switch (packet->type) {
	case ppt_pad:
		break;
	case ppt_cyc:
		reader->next.cycles += packet->payload.cyc.value;
		reader->saw_cycles = true;
		break;
	case ppt_tnt_8:
	case ppt_tnt_64:
		read_branch(reader, packet, TMK_PT_BITS);
		break;
	case ppt_tip:
		read_branch(reader, packet, TMK_PT_TARGET);
		break;
	case ppt_tip_pge:
		read_branch(reader, packet, TMK_PT_ENABLE);
		break;
	case ppt_tip_pgd:
		read_branch(reader, packet, TMK_PT_DISABLE);
		break;
	case ppt_fup:
		read_fup(reader, packet);
		break;
	case ppt_tsc:
	case ppt_tma:
	case ppt_mtc:
		read_timing(reader, packet);
		break;
	case ppt_psb:
		read_psb(reader);
		break;
	case ppt_psbend:
		if (reader->in_psb)
			read_psbend(reader);
		break;
	case ppt_mode:
		read_mode(reader, &packet->payload.mode);
		break;
	case ppt_pip:
		reader->next.in_guest = packet->payload.pip.nr;
		reader->changed_cr3 |= !reader->in_psb;
		break;
	case ppt_ovf:
		reader->in_psb = false;
		tmk_pt_time_update(&reader->time, packet);
		add_step(reader, TMK_PT_OVERFLOW);
		break;
	case ppt_ptw:
		add_step(reader, TMK_PT_PTWRITE);
		__attribute__((fallthrough));
	default:
		if (tmk_pt_packet_ends_pebs(&reader->packets, packet) &&
		    reader->next.offset < reader->chunk->size)
			reader->pebs_records++;
		reader->fup_is_claimed |=
			tmk_pt_packet_claims_fup(&reader->packets, packet);
	}
}

/* Reads the commonest packets without libipt, where nothing else is going on. */
static void read_common_packets(struct tmk_pt_reader *reader)
{
	struct tmk_pt_packets *packets = &reader->packets;
	size_t at = packets->offset, count;

	if (reader->in_psb || packets->item_size || reader->next.is_abort ||
	    reader->next.in_guest || reader->next.mode != TMK_PT_MODE_64 ||
	    reader->count + STEPS_PER_PACKET >= TMK_PT_MAX_STEPS)
		return;
	count = tmk_pt_read_common(
		packets,
		MIN(reader->window_start,
		    at + TMK_PT_MAX_STEPS - STEPS_PER_PACKET - reader->count),
		&reader->next.cycles, &reader->steps[reader->count]);
	reader->fup_is_claimed &= !count;
	reader->changed_cr3 &= !count;
	reader->count += count;
}

static void read_next(struct tmk_pt_reader *reader)
{
	const struct tmk_chunk *chunk = reader->chunk;
	size_t offset = reader->packets.offset;
	struct pt_packet packet;
	int status;

	reader->next.offset = offset;
	if (!reader->in_window && offset >= reader->window_start) {
		reader->in_window = true;
		reader->saw_cycles = false;
	}
	if (reader->in_window && !reader->in_psb &&
	    offset - reader->window_start >= reader->window_size)
		add_step(reader, TMK_PT_CUT);
	status = tmk_pt_packets_next(&reader->packets, &packet);
	if (status == -pte_eos &&
	    (offset == reader->packets.size || chunk->overlap))
		add_end(reader);
	else if (status)
		add_damage(reader, pt_errcode(status));
	else
		read_packet(reader, &packet);
}

void tmk_pt_read(struct tmk_pt_reader *reader)
{
	reader->count = 0;
	reader->has_stamp = false;
	while (!reader->has_stamp && !reader->done &&
	       reader->count + STEPS_PER_PACKET <= TMK_PT_MAX_STEPS) {
		if (reader->owes_sync)
			add_step(reader, TMK_PT_SYNC);
		reader->owes_sync = false;
		read_common_packets(reader);
		read_next(reader);
	}
	reader->steps[reader->count].pattern = 0;
}

/*
 * Where PSBs are far apart, a chunk may not begin at one. The chunk before then ends
 * at the cut, and does not read on into the overlap.
 */
static size_t readable_size(const struct tmk_chunk *chunk)
{
	if (tmk_pt_find_sync(chunk->data + chunk->size, chunk->overlap))
		return chunk->size;
	return chunk->size + chunk->overlap;
}

bool tmk_pt_reader_init(struct tmk_pt_reader *reader,
			const struct tmk_chunk *chunk,
			struct tmk_pt_step *steps)
{
	const struct tmk_unit *unit = chunk->stream->unit;
	bool is_raw = !tmk_unit_word(unit, TMK_PT_INFO_PMU_TYPE);

	*reader = (struct tmk_pt_reader){
		.chunk = chunk,
		.next.mode = TMK_PT_MODE_64,
		.window_start = SIZE_MAX,
		.steps = steps,
	};
	if (is_raw || unit->config & TMK_PT_CONFIG_CYC)
		reader->window_size = CYCLE_WINDOW;
	tmk_pt_time_init(&reader->time, unit);
	tmk_pt_packets_init(&reader->packets, chunk->data,
			    readable_size(chunk));
	reader->packets.errata = tmk_pt_errata(unit);
	tmk_pt_packets_sync(&reader->packets, 0);
	return reader->packets.offset < chunk->size;
}

void tmk_pt_reader_deinit(struct tmk_pt_reader *reader)
{
	tmk_note_count(reader->chunk->notes,
		       "PEBS records inside the PT trace have no rows",
		       reader->pebs_records);
	tmk_pt_packets_deinit(&reader->packets);
}
