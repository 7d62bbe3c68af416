// SPDX-License-Identifier: GPL-2.0-only
#include "capture/marker_record.h"

#include "capture/layout.h"

static size_t least_size(u16 type)
{
	if (type == TMK_RECORD_SWITCH)
		return sizeof(struct tmk_record_switch);
	if (type == TMK_RECORD_LOST)
		return sizeof(struct tmk_record_lost);
	return tmk_record_is_of_task(type) ? sizeof(struct tmk_record_task) :
					     sizeof(struct tmk_record_header);
}

bool tmk_marker_take(struct tmk_cursor *c, struct tmk_marker_record *record)
{
	struct tmk_record_header header;

	tmk_copy_padded(*c, &header, sizeof(header));
	record->type = header.type;
	record->bytes = tmk_take(c, header.size);
	return record->bytes.left >= least_size(header.type);
}

static void read_switch(struct tmk_cursor bytes, struct tmk_sched_event *event)
{
	u32 flags;

	tmk_take(&bytes, offsetof(struct tmk_record_header, flags));
	flags = tmk_take_u32(&bytes);
	event->begin = tmk_take_u64(&bytes);
	event->end = tmk_take_u64(&bytes);
	event->prev = tmk_take_ids(&bytes);
	event->next = tmk_take_ids(&bytes);
	if (flags & (TMK_SWITCH_INTERRUPTED | TMK_SWITCH_DETOUR))
		event->flags = TMK_SCHED_DISTURBED;
	/* These three have the same bits in both. */
	event->flags |= flags & (TMK_SWITCH_PREV_DEAD | TMK_SWITCH_PREV_SLEEPS |
				 TMK_SWITCH_PREV_UNINTERRUPTIBLE);
}

bool tmk_marker_sched_event(const struct tmk_marker_record *record,
			    struct tmk_sched_event *event)
{
	struct tmk_record_lost lost;
	struct tmk_record_task task;

	*event = (struct tmk_sched_event){ .kind = TMK_SCHED_SWITCH };
	switch (record->type) {
	case TMK_RECORD_SWITCH:
		read_switch(record->bytes, event);
		return true;
	case TMK_RECORD_LOST:
		tmk_copy_padded(record->bytes, &lost, sizeof(lost));
		event->kind = TMK_SCHED_LOST;
		event->begin = lost.begin;
		event->end = lost.end;
		if (lost.header.flags == TMK_LOST_HIDDEN)
			event->flags = TMK_SCHED_HIDDEN;
		if (!lost.switches)
			event->flags = TMK_SCHED_KEEPS_SWITCHES;
		return lost.switches;
	case TMK_RECORD_START:
	case TMK_RECORD_STOP:
		tmk_copy_padded(record->bytes, &task, sizeof(task));
		event->kind = record->type == TMK_RECORD_START ?
				      TMK_SCHED_START :
				      TMK_SCHED_STOP;
		event->begin = task.stamp;
		event->end = task.stamp;
		event->prev = (struct tmk_ids){ task.pid, task.tid };
		event->next = event->prev;
		return true;
	default:
		return false;
	}
}

const char *tmk_softirq_name(u64 number)
{
	static const char *const softirqs[] = {
		"HI softirq",	   "TIMER softirq", "NET_TX softirq",
		"NET_RX softirq",  "BLOCK softirq", "IRQ_POLL softirq",
		"TASKLET softirq", "SCHED softirq", "HRTIMER softirq",
		"RCU softirq"
	};

	return number < ARRAY_SIZE(softirqs) ? softirqs[number] : "softirq";
}

static const char *irq_name(struct tmk_names *names, struct tmk_cursor bytes)
{
	struct tmk_record_irq irq;
	char name[sizeof(irq.name) + 1] = {};

	tmk_copy_padded(bytes, &irq, sizeof(irq));
	if (irq.header.flags & TMK_IRQ_SOFT)
		return tmk_softirq_name(irq.number);
	return tmk_names_intern(names,
				memcpy(name, irq.name, sizeof(irq.name)));
}

bool tmk_marker_activity(const struct tmk_marker_record *record,
			 struct tmk_sched_event *event)
{
	union {
		struct tmk_record_wakeup wakeup;
		struct tmk_record_sleep sleep;
		struct tmk_record_irq irq;
	} r;
	u32 flags;

	if (record->type < TMK_RECORD_WAKEUP || record->type > TMK_RECORD_SLEEP)
		return false;
	tmk_copy_padded(record->bytes, &r, sizeof(r));
	flags = r.irq.header.flags;
	*event = (struct tmk_sched_event){ .begin = r.irq.stamp,
					   .end = r.irq.stamp };
	if (record->type == TMK_RECORD_WAKEUP) {
		event->kind = TMK_SCHED_WAKEUP;
		event->prev = (struct tmk_ids){ r.wakeup.waker_pid,
						r.wakeup.waker_tid };
		event->next = (struct tmk_ids){ r.wakeup.pid, r.wakeup.tid };
		event->flags =
			(flags & TMK_WAKEUP_BY_IRQ ? TMK_SCHED_HARD : 0) |
			(flags & TMK_WAKEUP_BY_SOFTIRQ ? TMK_SCHED_SOFT : 0);
	} else if (record->type == TMK_RECORD_SLEEP) {
		event->kind = TMK_SCHED_SLEEP;
		event->address = r.sleep.user_ip;
	} else {
		event->kind = record->type == TMK_RECORD_IRQ_ENTRY ?
				      TMK_SCHED_IRQ_ENTRY :
				      TMK_SCHED_IRQ_EXIT;
		event->flags =
			(flags & TMK_IRQ_SOFT ? TMK_SCHED_SOFT :
						TMK_SCHED_HARD) |
			(flags & TMK_IRQ_AFTER_NMI ? TMK_SCHED_AFTER_NMI : 0);
	}
	return true;
}

bool tmk_marker_activity_or_loss(const struct tmk_marker_record *record,
				 struct tmk_sched_event *event)
{
	if (record->type != TMK_RECORD_LOST)
		return tmk_marker_activity(record, event);
	tmk_marker_sched_event(record, event);
	return true;
}

int tmk_marker_read_events(const struct tmk_switch_log *log,
			   const struct tmk_log_range *range, GArray *events,
			   struct tmk_error *err)
{
	bool is_activity = log->kind == TMK_LOG_MARKER_ACTIVITY;
	const struct tmk_clock *clock = &log->sideband->clock;
	g_autofree void *bytes =
		tmk_file_load(range->file, range->offset, range->size, err);
	struct tmk_cursor c = tmk_cursor(bytes, range->size);
	struct tmk_marker_record record;
	struct tmk_sched_event event;

	if (!bytes)
		return -EIO;
	while (tmk_marker_take(&c, &record)) {
		if (!(is_activity ?
			      tmk_marker_activity_or_loss(&record, &event) :
			      tmk_marker_sched_event(&record, &event)))
			continue;
		if (event.kind == TMK_SCHED_IRQ_ENTRY)
			event.name =
				irq_name(log->sideband->names, record.bytes);
		event.begin = tmk_clock_time(clock, event.begin);
		event.end = tmk_clock_time(clock, event.end);
		g_array_append_val(events, event);
	}
	return 0;
}
