// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/stack.h"
#include "export/perfetto_packet.h"
#include "util/file.h"
#include "util/text.h"

#include <perfetto.pb-c.h>

#define BOOT_CLOCK 6
#define PERF_CLOCK 10
#define SEQUENCE_ID 1
#define SEQUENCE_BEGINS 1
#define SEQUENCE_USES_NAMES 2
#define IN_HARD_IRQ 0x08
/* That of nice 0. Perfetto takes a missing priority for 0, which is real-time. */
#define ORDINARY_PRIORITY 120
#define WRITE_SIZE (1 << 20)

#define SET(message, field, value) \
	((message).has_##field = true, (message).field = (value))

static void flush(struct tmk_perfetto_writer *writer)
{
	if (!writer->status)
		writer->status =
			tmk_write_text(writer->fd, writer->bytes, writer->err);
	g_string_truncate(writer->bytes, 0);
}

static void put_packet(struct tmk_perfetto_writer *writer,
		       struct Tmk__Pb__Packet *packet)
{
	struct Tmk__Pb__Trace trace = TMK__PB__TRACE__INIT;
	size_t start = writer->bytes->len;

	SET(*packet, trusted_packet_sequence_id, SEQUENCE_ID);
	SET(*packet, sequence_flags,
	    writer->begun ? SEQUENCE_USES_NAMES : SEQUENCE_BEGINS);
	writer->begun = true;
	if (packet->has_timestamp && writer->is_perf_clock)
		SET(*packet, timestamp_clock_id, PERF_CLOCK);
	trace.n_packet = 1;
	trace.packet = &packet;
	g_string_set_size(writer->bytes,
			  start + tmk__pb__trace__get_packed_size(&trace));
	tmk__pb__trace__pack(&trace, (u8 *)writer->bytes->str + start);
	if (writer->err && writer->bytes->len >= WRITE_SIZE)
		flush(writer);
}

u64 tmk_perfetto_name(struct tmk_perfetto_writer *writer, const char *name)
{
	struct Tmk__Pb__Packet packet = TMK__PB__PACKET__INIT;
	struct Tmk__Pb__Interned interned = TMK__PB__INTERNED__INIT;
	struct Tmk__Pb__Name entry = TMK__PB__NAME__INIT, *entries = &entry;

	SET(entry, iid, ++writer->names);
	entry.name = (char *)name;
	interned.n_event_names = 1;
	interned.event_names = &entries;
	packet.interned_data = &interned;
	put_packet(writer, &packet);
	return entry.iid;
}

static void put_track(struct tmk_perfetto_writer *writer, u64 uuid,
		      struct Tmk__Pb__Track *track, u64 time)
{
	struct Tmk__Pb__Packet packet = TMK__PB__PACKET__INIT;

	SET(*track, uuid, uuid);
	packet.track_descriptor = track;
	if (time)
		SET(packet, timestamp, time);
	put_packet(writer, &packet);
}

void tmk_perfetto_track(struct tmk_perfetto_writer *writer, u64 uuid,
			u64 parent, const char *name)
{
	struct Tmk__Pb__Track track = TMK__PB__TRACK__INIT;

	if (parent)
		SET(track, parent_uuid, parent);
	track.name = (char *)name;
	put_track(writer, uuid, &track, 0);
}

void tmk_perfetto_process(struct tmk_perfetto_writer *writer, u64 uuid, u32 pid,
			  const char *name, u64 time)
{
	struct Tmk__Pb__Process process = TMK__PB__PROCESS__INIT;
	struct Tmk__Pb__Track track = TMK__PB__TRACK__INIT;

	SET(process, pid, (s32)pid);
	process.process_name = (char *)name;
	track.process = &process;
	put_track(writer, uuid, &track, time);
}

void tmk_perfetto_thread(struct tmk_perfetto_writer *writer, u64 uuid,
			 struct tmk_ids ids, const char *name, u64 time)
{
	struct Tmk__Pb__Thread thread = TMK__PB__THREAD__INIT;
	struct Tmk__Pb__Track track = TMK__PB__TRACK__INIT;

	SET(thread, pid, (s32)ids.pid);
	SET(thread, tid, ids.tid);
	thread.thread_name = (char *)name;
	track.thread = &thread;
	put_track(writer, uuid, &track, time);
}

static void free_frame(struct Tmk__Pb__Frame *frame)
{
	g_free(frame->function_name);
	g_free(frame->source_file);
	g_free(frame);
}

static void add_frame(GPtrArray *frames, struct tmk_location location,
		      struct tmk_source_frame source)
{
	struct Tmk__Pb__Frame *frame = g_new(struct Tmk__Pb__Frame, 1);

	tmk__pb__frame__init(frame);
	location.symbol = source.function ?: location.symbol;
	frame->function_name = tmk_frame_name(location);
	if (source.file) {
		frame->source_file = tmk_text_for_terminal(source.file);
		SET(*frame, line_number, source.line);
	}
	g_ptr_array_add(frames, frame);
}

/* NULL if the event's name says it all. */
static GPtrArray *list_frames(const GArray *callers)
{
	const struct tmk_caller *all =
		callers ? (const struct tmk_caller *)callers->data : NULL;
	GPtrArray *frames;

	if (!callers || !callers->len ||
	    (callers->len == 1 && !all->place.source))
		return NULL;
	frames = tmk_ptr_array_new(free_frame);
	for (size_t i = callers->len; i--;) {
		const struct tmk_source_line *source = all[i].place.source;

		for (size_t j = source ? source->count : 1; j--;)
			add_frame(frames, all[i].place.location,
				  source ? source->frames[j] :
					   (struct tmk_source_frame){});
	}
	return frames;
}

void tmk_perfetto_event(struct tmk_perfetto_writer *writer,
			const struct tmk_perfetto_event *event)
{
	struct Tmk__Pb__Annotation annotations[TMK_PERFETTO_ARGUMENTS];
	struct Tmk__Pb__Annotation *list[TMK_PERFETTO_ARGUMENTS];
	struct Tmk__Pb__Packet packet = TMK__PB__PACKET__INIT;
	struct Tmk__Pb__Event message = TMK__PB__EVENT__INIT;
	struct Tmk__Pb__Callstack stack = TMK__PB__CALLSTACK__INIT;
	g_autoptr(GPtrArray) frames = list_frames(event->callers);

	for (int i = 0; i < TMK_PERFETTO_ARGUMENTS; i++) {
		if (!event->arguments[i].name)
			continue;
		tmk__pb__annotation__init(&annotations[i]);
		annotations[i].name = (char *)event->arguments[i].name;
		annotations[i].string_value = (char *)event->arguments[i].text;
		if (!event->arguments[i].text)
			SET(annotations[i], uint_value,
			    event->arguments[i].value);
		list[message.n_debug_annotations++] = &annotations[i];
	}
	message.debug_annotations = list;
	if (frames) {
		stack.n_frames = frames->len;
		stack.frames = (struct Tmk__Pb__Frame **)frames->pdata;
		message.callstack = &stack;
	}
	message.n_categories = !!event->category;
	message.categories = (char **)&event->category;
	message.n_flow_ids = !!event->flow;
	message.flow_ids = (u64 *)&event->flow;
	message.n_terminating_flow_ids = !!event->flow_end;
	message.terminating_flow_ids = (u64 *)&event->flow_end;
	SET(message, type, event->type);
	SET(message, track_uuid, event->track);
	if (event->name)
		SET(message, name_iid, event->name);
	SET(packet, timestamp, event->time);
	packet.track_event = &message;
	put_packet(writer, &packet);
}

/* Perfetto reads the time of a wake-up on the boot clock, so that is made the same. */
void tmk_perfetto_use_perf_clock(struct tmk_perfetto_writer *writer)
{
	struct Tmk__Pb__Clock perf = TMK__PB__CLOCK__INIT, boot;
	struct Tmk__Pb__Clock *list[] = { &perf, &boot };
	struct Tmk__Pb__Clocks clocks = TMK__PB__CLOCKS__INIT;
	struct Tmk__Pb__Packet packet = TMK__PB__PACKET__INIT;

	SET(perf, clock_id, PERF_CLOCK);
	SET(perf, timestamp, 0);
	boot = perf;
	boot.clock_id = BOOT_CLOCK;
	SET(clocks, primary_trace_clock, PERF_CLOCK);
	clocks.n_clocks = ARRAY_SIZE(list);
	clocks.clocks = list;
	packet.clock_snapshot = &clocks;
	put_packet(writer, &packet);
	writer->is_perf_clock = true;
}

void tmk_perfetto_state(struct tmk_perfetto_writer *writer, u64 time, int cpu,
			struct tmk_owner owner, enum tmk_perfetto_state state)
{
	struct Tmk__Pb__TaskState message = TMK__PB__TASK_STATE__INIT;
	struct Tmk__Pb__Packet packet = TMK__PB__PACKET__INIT;
	g_autofree char *comm =
		tmk_text_for_terminal(tmk_owner_comm(&owner) ?: "");

	SET(message, cpu, MAX(cpu, 0));
	SET(message, tid, owner.tid);
	SET(message, state, state);
	SET(message, prio, ORDINARY_PRIORITY);
	message.comm = comm;
	SET(packet, timestamp, time);
	packet.generic_kernel_task_state_event = &message;
	put_packet(writer, &packet);
}

void tmk_perfetto_waking(struct tmk_perfetto_writer *writer,
			 const struct tmk_stretch *sleep, int cpu)
{
	struct Tmk__Pb__KernelEvent event = TMK__PB__KERNEL_EVENT__INIT;
	struct Tmk__Pb__KernelEvents events = TMK__PB__KERNEL_EVENTS__INIT;
	struct Tmk__Pb__Waking waking = TMK__PB__WAKING__INIT;
	struct Tmk__Pb__Packet packet = TMK__PB__PACKET__INIT;
	struct Tmk__Pb__KernelEvent *list = &event;
	g_autofree char *comm =
		tmk_text_for_terminal(tmk_owner_comm(&sleep->owner) ?: "");

	waking.comm = comm;
	SET(waking, pid, (s32)sleep->owner.tid);
	SET(waking, prio, ORDINARY_PRIORITY);
	SET(waking, target_cpu, MAX(cpu, 0));
	SET(event, timestamp, sleep->end);
	SET(event, pid, sleep->irq ? 0 : sleep->waker->ids.tid);
	SET(event, common_flags, sleep->irq ? IN_HARD_IRQ : 0);
	event.sched_waking = &waking;
	SET(events, cpu, sleep->waker_cpu);
	events.n_event = 1;
	events.event = &list;
	packet.ftrace_events = &events;
	put_packet(writer, &packet);
}
