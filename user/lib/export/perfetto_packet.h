/* SPDX-License-Identifier: GPL-2.0-only */
/* Perfetto's tracks, and the events on them. All text must be UTF-8. */
#ifndef TMK_EXPORT_PERFETTO_PACKET_H
#define TMK_EXPORT_PERFETTO_PACKET_H

#include "analysis/chain.h"
#include "model/history.h"
#include "util/error.h"

#define TMK_PERFETTO_ARGUMENTS 2

enum tmk_perfetto_type {
	TMK_PERFETTO_BEGIN = 1,
	TMK_PERFETTO_END,
	TMK_PERFETTO_INSTANT,
};

enum tmk_perfetto_state {
	TMK_PERFETTO_RUNNABLE = 2,
	TMK_PERFETTO_RUNNING,
	TMK_PERFETTO_SLEEPING,
	TMK_PERFETTO_UNINTERRUPTIBLE,
	TMK_PERFETTO_STOPPED,
	TMK_PERFETTO_DEAD,
	TMK_PERFETTO_DESTROYED,
};

struct tmk_perfetto_event {
	enum tmk_perfetto_type type;
	u64 time;
	u64 track;
	u64 name; /* 0 for none */
	const char *category; /* may be NULL */
	u64 flow; /* the number of an arrow that begins here, or 0 */
	u64 flow_end;
	const GArray *callers; /* as tmk_list_callers() gives them, or NULL */
	struct {
		const char *name; /* NULL for none */
		u64 value;
		const char *text; /* if set, it stands for @value */
	} arguments[TMK_PERFETTO_ARGUMENTS];
};

struct tmk_perfetto_writer {
	GString *bytes;
	/* If @err is set, @bytes are written to @fd as they grow. */
	struct tmk_error *err;
	int fd;
	int status; /* of the first write that failed */

	u64 names;
	bool begun; /* if not, the next packet makes a reader forget all names */
	bool is_perf_clock;
};

/* Returns the number by which events refer to it. */
u64 tmk_perfetto_name(struct tmk_perfetto_writer *writer, const char *name);

/* A track may be described again under its @uuid. @parent may be 0. */
void tmk_perfetto_track(struct tmk_perfetto_writer *writer, u64 uuid,
			u64 parent, const char *name);
/* Perfetto tells apart two that have one id by the times at which they begin. */
void tmk_perfetto_process(struct tmk_perfetto_writer *writer, u64 uuid, u32 pid,
			  const char *name, u64 time);
void tmk_perfetto_thread(struct tmk_perfetto_writer *writer, u64 uuid,
			 struct tmk_ids ids, const char *name, u64 time);

void tmk_perfetto_event(struct tmk_perfetto_writer *writer,
			const struct tmk_perfetto_event *event);

/* Says that all times are on perf's clock. It comes first. */
void tmk_perfetto_use_perf_clock(struct tmk_perfetto_writer *writer);

/* @cpu is the one that the thread gets, or leaves. */
void tmk_perfetto_state(struct tmk_perfetto_writer *writer, u64 time, int cpu,
			struct tmk_owner owner, enum tmk_perfetto_state state);

/* Makes the thread of @sleep runnable, and names its waker. It goes on to @cpu. */
void tmk_perfetto_waking(struct tmk_perfetto_writer *writer,
			 const struct tmk_stretch *sleep, int cpu);

#endif /* TMK_EXPORT_PERFETTO_PACKET_H */
