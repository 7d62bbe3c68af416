/* SPDX-License-Identifier: GPL-2.0-only */
/* A recording on /dev/tidemark, and the reading side of its rings. */
#ifndef TMK_RECORD_DEVICE_H
#define TMK_RECORD_DEVICE_H

#include "util/error.h"

struct tmk_device;

/* Starts the recording. Every CPU's number is below @cpus. */
int tmk_device_create(u32 cpus, u64 ring_size, u32 flags,
		      struct tmk_device **device, struct tmk_error *err);
void tmk_device_destroy(struct tmk_device *device);

/* Readable when a ring is filling up. */
int tmk_device_fd(const struct tmk_device *device);

/* The TMK_START_* that are in force. */
u32 tmk_device_flags(const struct tmk_device *device);

/* If other tracers have changed since the last vouching, the number to vouch with; else -1. */
int tmk_device_find_doubt(struct tmk_device *device);
void tmk_device_vouch(struct tmk_device *device, int changes);

typedef int (*tmk_records_fn)(void *to, u32 cpu, const void *records,
			      size_t size, struct tmk_error *err);

/* Hands what is in the rings to @take, in whole records. */
int tmk_device_drain(struct tmk_device *device, tmk_records_fn take, void *to,
		     struct tmk_error *err);

/* Leaves the last records in the rings. */
int tmk_device_stop(struct tmk_device *device, struct tmk_error *err);

#endif /* TMK_RECORD_DEVICE_H */
