/* SPDX-License-Identifier: GPL-2.0-only */
/* Version 1 of the marker file. Its numbers are spelled out here to pin them. */
#ifndef CLI_MARKERS_H
#define CLI_MARKERS_H

#include "capture.h"

#define MARK_INTERRUPTED 1

void mark_existing(struct capture *c, const struct task *task);
void mark_start(struct capture *c, uint64_t time, const struct task *task);
void mark_stop(struct capture *c, uint64_t time, const struct task *task);
void mark_rename(struct capture *c, uint64_t time, const struct task *task);
void mark_exit(struct capture *c, uint64_t time, const struct task *task);
void mark_switch(struct capture *c, uint64_t begin, uint64_t end,
		 const struct task *prev, const struct task *next);
void mark_switch_flagged(struct capture *c, uint64_t begin, uint64_t end,
			 const struct task *prev, const struct task *next,
			 uint32_t flags);
void mark_lost(struct capture *c, uint64_t begin, uint64_t end,
	       uint64_t switches);

void markers_save(const struct capture *c, const char *path);

#endif /* CLI_MARKERS_H */
