/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording on /dev/tidemark, and the reading side of its rings. */
#ifndef TMK_RECORD_DEVICE_H
#define TMK_RECORD_DEVICE_H

#include "util/error.h"

struct tmk_device;

/* Starts the recording. Every CPU's number is below @cpus. */
int tmk_device_create(u32 cpus, u64 ring_size, struct tmk_device **device,
		      struct tmk_error *err);
void tmk_device_destroy(struct tmk_device *device);

/* Readable when a ring is filling up. */
int tmk_device_fd(const struct tmk_device *device);

/* Moves what is in the rings to the marker file @fd. */
int tmk_device_drain(struct tmk_device *device, int fd, struct tmk_error *err);

/* Leaves the last records in the rings. */
int tmk_device_stop(struct tmk_device *device, struct tmk_error *err);

#endif /* TMK_RECORD_DEVICE_H */
