// SPDX-License-Identifier: GPL-2.0-only
#include "decode/etm_replay.h"

#include "decode/etm_host.h"
#include "decode/etm_shortcut.h"

/* The unit may insert a timestamp a little after the place where it was requested. */
#define STAMP_SLACK_NS 250

struct replay {
	struct tmk_etm_path path;
	const struct tmk_cpu_stream *cpu_stream;
	const struct tmk_etm_element *end;
	struct tmk_stamps stamps;
	/* No exception or gap lies between this element and the next stamp. */
	const struct tmk_etm_element *clear;
	struct tmk_etm_host host;
	u8 level;
	u64 vmid;
	bool in_exception; /* nothing has run since one was taken */
	bool awaits_handler; /* nor has an address come */
	u64 guest_entry; /* the branch that has been seen to enter a guest */
	u64 uncounted;
	u32 idle_cycles; /* the kind of those counted now, if no code has them */
};

static bool is_id(const struct replay *r, const struct tmk_etm_element *element)
{
	return element < r->end && (element->kind == TMK_ETM_CONTEXT_ID ||
				    element->kind == TMK_ETM_VMID);
}

/* The VMID that holds from @context on, if @vmid held before. */
static u64 vmid_after(const struct replay *r,
		      const struct tmk_etm_element *context, u64 vmid)
{
	while (is_id(r, ++context))
		if (context->kind == TMK_ETM_VMID)
			vmid = context->value;
	return vmid;
}

/* A kernel at EL1 is a guest's under a host at EL2, or if it has a VMID. */
static bool is_guest_kernel(const struct replay *r, u8 level, u64 vmid)
{
	return level == 1 && (r->host.level == 2 || vmid);
}

/*
 * Another task may run after an exception or a gap. A stamp that comes before
 * the handler has shown anything is still the interrupted task's.
 */
static void pass_detour(struct replay *r, const struct tmk_etm_element *element,
			const struct tmk_etm_element **handler)
{
	switch (element->kind) {
	case TMK_ETM_ATOMS ... TMK_ETM_SOURCE:
		r->clear = MAX(r->clear, *handler);
		if (element->kind == TMK_ETM_EXCEPTION)
			*handler = element + 1;
		break;
	case TMK_ETM_COUNT:
	case TMK_ETM_UNSEEN:
	case TMK_ETM_TRACE_ON:
		r->clear = element + 1;
		break;
	default:
		break;
	}
}

/* The next stamp after @from, unless trace is lost first. A guest's may be offset. */
static void look_ahead(struct replay *r, const struct tmk_etm_element *from)
{
	const struct tmk_etm_element *handler = from;
	struct tmk_stamps *stamps = &r->stamps;
	bool in_guest = r->path.flow.in_guest;
	u64 vmid = r->vmid;

	stamps->has_after = false;
	for (r->clear = from; from < r->end && !tmk_etm_is_loss(from); from++) {
		pass_detour(r, from, &handler);
		if (from->kind == TMK_ETM_CONTEXT) {
			vmid = vmid_after(r, from, vmid);
			if (from->count)
				in_guest =
					is_guest_kernel(r, from->count, vmid);
		}
		if (from->kind == TMK_ETM_STAMP && from->value && !in_guest) {
			stamps->has_after = true;
			stamps->after = from->value;
			break;
		}
	}
	tmk_flow_time(&r->path.flow, stamps, 0);
}

static bool runs_to_stamp(const struct replay *r,
			  const struct tmk_etm_element *from)
{
	return r->stamps.has_after && from >= r->clear;
}

/* Zero stands for a time that the unit does not know. */
static void take_stamp(struct replay *r, const struct tmk_etm_element *element)
{
	if (r->path.flow.in_guest || !element->value)
		return;
	r->stamps.has_before = true;
	r->stamps.before = element->value;
	look_ahead(r, element + 1);
	if (r->path.place != TMK_ETM_NOWHERE)
		tmk_flow_anchor(&r->path.flow, &r->stamps);
}

/* Code at EL0 is a guest's if it follows a guest's kernel, or the host's branch into guests. */
static bool enters_guest(struct replay *r, u8 level)
{
	const struct tmk_flow *flow = &r->path.flow;
	u64 branch = r->path.last_branch;

	if (level == 1 && r->level == 2 && r->host.level == 2)
		r->guest_entry = branch;
	if (level)
		return is_guest_kernel(r, level, r->vmid);
	if (r->host.level == 1 && r->vmid)
		return true;
	if (r->level != 2)
		return flow->in_guest;
	if (r->host.level == 1)
		return r->host.has_kernel_addresses;
	return (branch && branch == r->guest_entry) ||
	       !g_strcmp0(flow->code.location.symbol, "__guest_enter");
}

/* A context applies to the address before it, unless another comes with it. */
static void take_context(struct replay *r,
			 const struct tmk_etm_element *element)
{
	const struct tmk_etm_element *next = element + 1;
	struct tmk_flow *flow = &r->path.flow;
	bool in_guest, in_firmware;

	while (is_id(r, next))
		next++;
	if (next < r->end && next->kind == TMK_ETM_ADDRESS)
		tmk_etm_path_flush(&r->path);
	tmk_flow_end_sums(flow);
	r->vmid = vmid_after(r, element, r->vmid);
	in_firmware =
		element->count > r->host.level ||
		(element->value & TMK_ETM_IS_SECURE && !r->host.is_secure);
	in_guest = !in_firmware && enters_guest(r, element->count);
	if (in_guest != flow->in_guest || in_firmware != flow->in_firmware)
		flow->code = (struct tmk_code){};
	flow->in_guest = in_guest;
	flow->in_firmware = in_firmware;
	flow->next.level = element->count;
	r->level = element->count;
	r->path.is_on = true;
	r->path.is_a32 = !(element->value & TMK_ETM_IS_A64);
	/* As where a chunk begins: only the next stamp can tell whose code runs. */
	if (!r->stamps.has_before)
		tmk_flow_runs_to_stamp(flow, runs_to_stamp(r, element));
}

static void take_loss(struct replay *r, const struct tmk_etm_element *element)
{
	struct tmk_flow *flow = &r->path.flow;

	tmk_etm_path_flush(&r->path);
	tmk_etm_path_break(&r->path);
	tmk_flow_context(flow, TMK_NO_ID);
	r->path.depth = 0;
	r->in_exception = false;
	r->awaits_handler = false;

	r->idle_cycles = TMK_IS_UNPLACED;
	/* The last stamp before damage may itself be damaged. */
	r->stamps.has_before &= element->kind != TMK_ETM_DAMAGE;
	look_ahead(r, element + 1);
	if (flow->muted)
		return;
	if (element->kind == TMK_ETM_OVERFLOW)
		tmk_note_loss(flow->chunk->notes, r->cpu_stream->cpu->cpu,
			      "overflows of the trace unit", 1);
	if (element->kind == TMK_ETM_DAMAGE)
		tmk_cpu_stream_damage(
			r->cpu_stream, flow->chunk, element->index,
			"damaged ETM trace is left out up to the next sync point");
}

static void take_trace_on(struct replay *r,
			  const struct tmk_etm_element *element)
{
	const struct tmk_unit *unit = r->path.flow.chunk->stream->unit;

	tmk_etm_path_flush(&r->path);
	tmk_etm_path_break(&r->path);
	if (r->in_exception && unit->user_only && !unit->may_pause)
		tmk_flow_skip_kernel(&r->path.flow);
	r->path.is_on = true;
	tmk_flow_runs_to_stamp(&r->path.flow, runs_to_stamp(r, element + 1));
	r->idle_cycles = r->idle_cycles ?: TMK_IS_UNTRACED;
}

static void take_cycles(struct replay *r, u64 cycles)
{
	if (r->idle_cycles)
		tmk_flow_other_cycles(&r->path.flow, r->idle_cycles, cycles);
	else
		tmk_flow_cycles(&r->path.flow, cycles);
}

static bool take_atoms(struct tmk_etm_path *path, u64 atoms, unsigned int count)
{
	while (count && path->place != TMK_ETM_NOWHERE) {
		unsigned int taken = 0;

		if (tmk_flow_has_shortcuts(&path->flow) &&
		    path->place >= TMK_ETM_TOLD && !path->is_a32)
			taken = tmk_etm_take_shortcut(path, atoms, count);
		if (!taken && !tmk_etm_path_atom(path, atoms & 1))
			return false;
		atoms >>= MAX(taken, 1);
		count -= MAX(taken, 1);
	}
	return true;
}

static void take_execution(struct replay *r,
			   const struct tmk_etm_element *element)
{
	struct tmk_etm_path *path = &r->path;
	bool fits = true;

	if (path->place != TMK_ETM_NOWHERE)
		r->idle_cycles = 0;
	r->in_exception = element->kind == TMK_ETM_EXCEPTION;
	if (element->kind == TMK_ETM_ATOMS && r->awaits_handler)
		fits = false;
	else if (element->kind == TMK_ETM_ATOMS)
		fits = take_atoms(path, element->value, element->count);
	else if (element->kind == TMK_ETM_SOURCE)
		fits = tmk_etm_path_source(path, element->value);
	else if (element->kind == TMK_ETM_COUNT)
		tmk_etm_path_count(path, element->value);
	else
		fits = tmk_etm_path_exception(path, element->value);
	r->awaits_handler = r->in_exception;
	if (fits)
		return;
	r->idle_cycles = TMK_IS_UNPLACED;
	if (!path->flow.muted)
		tmk_cpu_stream_damage(
			r->cpu_stream, path->flow.chunk, element->index,
			"ETM trace that does not fit the code is left out up to the next address");
}

static void take(struct replay *r, const struct tmk_etm_element *element)
{
	struct tmk_etm_path *path = &r->path;

	switch (element->kind) {
	case TMK_ETM_ATOMS ... TMK_ETM_COUNT:
		take_execution(r, element);
		break;
	case TMK_ETM_UNSEEN:
		tmk_etm_path_flush(path);
		tmk_etm_path_break(path);
		r->uncounted += element->count && !path->flow.muted;
		break;
	case TMK_ETM_ADDRESS:
		tmk_etm_path_address(path, element->value);
		path->is_a32 |= element->count;
		r->awaits_handler = false;
		break;
	case TMK_ETM_CONTEXT:
		take_context(r, element);
		break;
	case TMK_ETM_CONTEXT_ID:
	case TMK_ETM_VMID:
		if (element->kind == r->host.names_task &&
		    (!path->flow.in_firmware || r->level > r->host.level) &&
		    (element->kind == TMK_ETM_VMID || !path->flow.in_guest))
			tmk_flow_context(&path->flow, element->value);
		break;
	case TMK_ETM_TRACE_ON:
		take_trace_on(r, element);
		break;
	case TMK_ETM_STAMP:
		take_stamp(r, element);
		break;
	case TMK_ETM_CYCLES:
		take_cycles(r, element->value);
		break;
	case TMK_ETM_SYNC:
		tmk_etm_path_flush(path);
		path->is_on = false;
		break;
	case TMK_ETM_GAP ... TMK_ETM_DAMAGE:
		take_loss(r, element);
		break;
	default:
		break;
	}
}

static void take_all(struct replay *r, const struct tmk_etm_element *elements,
		     size_t count, bool muted)
{
	tmk_flow_mute(&r->path.flow, muted);
	for (size_t i = 0; i < count && !r->path.flow.status; i++)
		take(r, &elements[i]);
}

/* Anything but padding before the first sync point is the end of older trace. */
static bool begins_at_start(const struct tmk_chunk *chunk,
			    const struct tmk_cpu_stream *cpu_stream)
{
	return !chunk->before && !chunk->stream->unit->snapshots &&
	       tmk_cpu_stream_is_padding(
		       cpu_stream, 0, g_array_index(cpu_stream->syncs, u64, 0));
}

/*
 * One pair of bounds serves a whole CPU stream, as only snapshots have several spans
 * in a chunk. Those, and a shared sink, may have held the trace for long.
 */
static void bound_by_span(struct tmk_span_cursor *span,
			  const struct tmk_cpu_stream *cpu_stream,
			  bool shares_sink)
{
	tmk_span_seek(span, tmk_cpu_stream_offset(cpu_stream,
						  cpu_stream->bytes->len - 1));
	if (shares_sink || span->chunk->stream->unit->snapshots)
		span->started = 0;
}

int tmk_etm_replay(const struct tmk_chunk *chunk,
		   struct tmk_owner_cursor *cursor,
		   const struct tmk_cpu_stream *cpu_stream,
		   const struct tmk_etm_elements *elements, bool shares_sink)
{
	size_t first = chunk->before ? tmk_etm_handover(elements, 0) : 0;
	size_t last = tmk_etm_handover(elements, cpu_stream->own);
	struct replay r = {
		.cpu_stream = cpu_stream,
		.host = tmk_etm_survey(cpu_stream->cpu, elements),
		.end = elements->all + elements->count,
		.stamps.slack_ns = STAMP_SLACK_NS,
		.idle_cycles = TMK_IS_UNPLACED,
	};
	struct tmk_flow *flow = &r.path.flow;

	tmk_etm_path_init(&r.path, chunk, cursor, cpu_stream->cpu);
	flow->counts_cycles = r.host.counts_cycles;
	bound_by_span(&flow->span, cpu_stream, shares_sink);
	look_ahead(&r, elements->all);
	if (begins_at_start(chunk, cpu_stream))
		r.idle_cycles = TMK_IS_UNTRACED;
	take_all(&r, elements->all, first, true);
	take_all(&r, elements->all + first, last - first, false);
	if (last < elements->count)
		take_all(&r, elements->all + last,
			 tmk_etm_seek(elements, last,
				      elements->all[last].index +
					      TMK_FLOW_LEAD) -
				 last,
			 true);
	else if (first < last)
		tmk_etm_path_flush(&r.path);
	tmk_note_loss(chunk->notes, cpu_stream->cpu->cpu,
		      "stretches that the unit left out and did not count",
		      r.uncounted);
	tmk_note_loss(chunk->notes, cpu_stream->cpu->cpu,
		      "stretches after a return whose call was not seen",
		      r.path.lost_returns);
	return tmk_flow_finish(flow);
}
