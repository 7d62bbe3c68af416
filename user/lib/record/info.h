/* SPDX-License-Identifier: GPL-2.0-only */
/* What a marker file says about the machine and the module. */
#ifndef TMK_RECORD_INFO_H
#define TMK_RECORD_INFO_H

#include "capture/layout.h"
#include "record/device.h"

/* These also vouch for the other tracers, if the module is waiting for that. */
int tmk_info_init(struct tmk_block_info *info, struct tmk_device *device,
		  struct tmk_error *err);
/* Returns whether @info has changed. It only ever claims less than before. */
bool tmk_info_update(struct tmk_block_info *info, struct tmk_device *device);

int tmk_info_write(const struct tmk_block_info *info, int fd,
		   struct tmk_error *err);
/* The header of the file, @info and the clock. */
int tmk_info_begin_file(const struct tmk_block_info *info, int fd,
			struct tmk_error *err);

#endif
