/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_RECORDING_H
#define TMK_RECORDING_H

#include <linux/fs.h>

#include "switch.h"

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

#endif /* TMK_RECORDING_H */
