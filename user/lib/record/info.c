// SPDX-License-Identifier: GPL-2.0-only
#include "record/info.h"

#include "capture/marker_writer.h"
#include "record/system.h"

/* A flight recorder keeps this many readings of the clock, at about one a second. */
#define FLIGHT_READINGS 64

static void look_again(struct tmk_info *info)
{
	struct tmk_block_info *block = &info->block;

	info->rings->ops->update_info(info->rings, block);
	block->min_core_khz =
		MIN(block->min_core_khz, tmk_system_min_core_khz());
}

void tmk_info_init(struct tmk_info *info, struct tmk_rings *rings,
		   bool uses_raw_clock, bool is_flight)
{
	struct tmk_block_info *block = &info->block;

	*info = (struct tmk_info){ .rings = rings, .block = rings->info };
	block->machine = tmk_system_machine();
	block->min_core_khz = UINT32_MAX;
	block->flags |= TMK_INFO_STATES;
	block->flags |= rings->flags & TMK_START_WAKEUPS ? TMK_INFO_WAKEUPS : 0;
	block->flags |= rings->flags & TMK_START_IRQS ? TMK_INFO_IRQS : 0;
	look_again(info);
	if (uses_raw_clock)
		tmk_raw_clock_init(&info->raw_clock, block->counter_hz,
				   is_flight ? FLIGHT_READINGS : SIZE_MAX);
}

void tmk_info_deinit(struct tmk_info *info)
{
	tmk_raw_clock_deinit(&info->raw_clock);
}

static int write_info(const struct tmk_info *info, int fd,
		      struct tmk_error *err)
{
	return tmk_markers_write_block(fd, TMK_BLOCK_INFO, 0, &info->block,
				       sizeof(info->block), err);
}

static int write_clock(const struct tmk_info *info, int fd,
		       struct tmk_error *err)
{
	struct tmk_block_clock clock = info->raw_clock.block;

	if (!clock.has_clockid && !tmk_system_perf_clock(&clock))
		return 0;
	return tmk_markers_write_block(fd, TMK_BLOCK_CLOCK, 0, &clock,
				       sizeof(clock), err);
}

int tmk_info_begin_file(const struct tmk_info *info, int fd,
			struct tmk_error *err)
{
	int ret = tmk_markers_write_header(fd, err);

	ret = ret ?: write_info(info, fd, err);
	return ret ?: write_clock(info, fd, err);
}

int tmk_info_save_changes(struct tmk_info *info, bool with_clock, int fd,
			  struct tmk_error *err)
{
	struct tmk_block_info before = info->block;
	int ret = 0;

	look_again(info);
	if (memcmp(&info->block, &before, sizeof(before)) != 0)
		ret = write_info(info, fd, err);
	if (info->raw_clock.readings)
		info->is_clock_unsaved |=
			tmk_raw_clock_update(&info->raw_clock);
	if (ret || !with_clock || !info->is_clock_unsaved)
		return ret;
	info->is_clock_unsaved = false;
	return write_clock(info, fd, err);
}
