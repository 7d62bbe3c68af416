/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts the triggers' uprobes into the recorded processes, and collects the calls. */
#ifndef TMK_FLIGHT_PROBES_H
#define TMK_FLIGHT_PROBES_H

#include "capture/layout.h"
#include "flight/target.h"
#include "record/bpf_object.h"

/* A call that set off a trigger. */
struct tmk_call {
	const char *spec;
	struct tmk_block_trigger trigger;
};

extern const struct tmk_bpf_image tmk_calls_image;

struct tmk_probes;

/* Both arguments must outlive the result. */
struct tmk_probes *tmk_probes_create(struct tmk_targets *targets,
				     const struct tmk_record_options *options,
				     struct tmk_error *err);
void tmk_probes_destroy(struct tmk_probes *probes);

/* Whether only the command is recorded. Then give its pid, just before its exec. */
bool tmk_probes_need_command(const struct tmk_record_options *options);
int tmk_probes_add_command(struct tmk_probes *probes, u32 pid,
			   struct tmk_error *err);

/* Readable when there are calls to take. */
int tmk_probes_fd(const struct tmk_probes *probes);

/* The struct tmk_call since the last time. */
GArray *tmk_probes_take(struct tmk_probes *probes);

/* Appends to the marker file @fd the calls that ended between two stamps. */
int tmk_probes_write(struct tmk_probes *probes, u64 from, u64 until, int fd,
		     struct tmk_error *err);

/* No capture will need the calls that ended before this stamp. */
void tmk_probes_forget(struct tmk_probes *probes, u64 before);

#endif
