/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_INTERNAL_H
#define TMK_INTERNAL_H

#include <linux/fs.h>
#include <linux/sched.h>
#include <linux/types.h>

#include "uapi/tidemark.h"

/* switch.c */
struct tmk_switch_info {
	enum tmk_hook hook;
	unsigned long probe_address;
	unsigned long hook_address;
	unsigned long hook_caller;
};

/* The caller serialises these. */
int tmk_switch_attach(void);
void tmk_switch_detach(void);
void tmk_switch_get_info(struct tmk_switch_info *info);

/* While in doubt, every marker has TMK_SWITCH_DETOUR. */
void tmk_switch_doubt(bool doubt);

/* recording.c */
int tmk_recording_start(const struct file *file, size_t ring_size, u32 flags);
/* Any ioctl but TMK_IOC_START. */
int tmk_recording_control(const struct file *file, unsigned int cmd,
			  unsigned long arg);
void tmk_recording_release(const struct file *file);

/* Once true, this stays so, and the rings stay, for as long as @file does. */
bool tmk_recording_owned_by(const struct file *file);
bool tmk_recording_running(void);
int tmk_recording_get_info(struct tmk_switch_info *info);

/* What current needs, beside CAP_PERFMON, to learn about other tasks. */
bool tmk_recording_visible(void);

/* task.c */
int tmk_task_attach(void);
void tmk_task_detach(void);

/* Describes @task as it is now. Preemption must be off. */
void tmk_task_describe(struct task_struct *task, enum tmk_record_type type,
		       struct tmk_record_task *record);

/* Writes a record about @task to this CPU's ring. */
void tmk_task_write(struct task_struct *task, enum tmk_record_type type);

/* activity.c */
/* @flags are TMK_START_*. */
int tmk_activity_attach(u32 flags);
void tmk_activity_detach(u32 flags);

/* watch.c */
int tmk_watch_attach(void);
void tmk_watch_detach(void);

/* The caller serialises these two with those above. */
int tmk_watch_changes(void);
int tmk_watch_vouch(unsigned long changes);

/* Whether there was a change that tmk_watch_changes() has not told. */
bool tmk_watch_has_news(void);

/* tracepoint.c */
struct tmk_probe {
	const char *tracepoint;
	void *function;
	const char *data; /* with this, the tracepoint may be missing */
};

int tmk_probe_attach(const struct tmk_probe *probe);
/* The probe may still run until tracepoint_synchronize_unregister(). */
void tmk_probe_detach(const struct tmk_probe *probe);

/* All or none of a list, which ends with an empty entry. None runs afterwards. */
int tmk_probes_attach(const struct tmk_probe *probes);
void tmk_probes_detach(const struct tmk_probe *probes);

/* counter.c */
void tmk_counter_init(void);
u64 tmk_counter_step(void);

/* text.c */
/* Finds the first executable memory from @start on: 1, 0 for none, or an error. */
int tmk_text_next(unsigned long *start, unsigned long *end);

/* chardev.c */
int tmk_chardev_init(void);
void tmk_chardev_exit(void);

/* netlink.c */
int tmk_netlink_init(void);
void tmk_netlink_exit(void);

#endif
