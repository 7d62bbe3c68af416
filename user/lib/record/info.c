// SPDX-License-Identifier: GPL-2.0-only
#include "record/info.h"

#include "capture/marker_writer.h"
#include "record/netlink.h"
#include "record/system.h"
#include "record/tracers.h"

/* While the module doubts the other tracers, each marker says so itself. */
static bool is_ftrace_alone(struct tmk_block_info *info,
			    struct tmk_device *device)
{
	unsigned int own = info->hook == TMK_HOOK_FTRACE;
	enum tmk_tracers tracers;
	int changes;

	if (!(info->flags & TMK_INFO_WATCHED))
		return tmk_tracers_find(own, false, NULL) ==
		       TMK_TRACERS_ELSEWHERE;
	changes = tmk_device_find_doubt(device);
	if (changes < 0)
		return true;
	tracers = tmk_tracers_find(own, true, NULL);
	if (tracers != TMK_TRACERS_ON_PATH)
		tmk_device_vouch(device, changes);
	return tracers != TMK_TRACERS_MAYBE_BEFORE;
}

bool tmk_info_update(struct tmk_block_info *info, struct tmk_device *device)
{
	struct tmk_block_info before = *info;

	if (!is_ftrace_alone(info, device))
		info->flags &= ~TMK_INFO_FTRACE_ALONE;
	info->min_core_khz = MIN(info->min_core_khz, tmk_system_min_core_khz());
	return memcmp(info, &before, sizeof(before)) != 0;
}

int tmk_info_init(struct tmk_block_info *info, struct tmk_device *device,
		  struct tmk_error *err)
{
	u32 flags = tmk_device_flags(device);
	struct tmk_module_info module;
	int ret = tmk_module_get_info(&module, err);

	if (ret)
		return ret;
	*info = (struct tmk_block_info){
		.machine = tmk_system_machine(),
		.hook = module.hook,
		.flags = TMK_INFO_STATES,
		.min_core_khz = UINT32_MAX,
		.counter_hz = module.counter_hz,
		.counter_step = module.counter_step,
		.probe_address = module.probe_address,
		.hook_address = module.hook_address,
		.hook_caller = module.hook_caller,
		.current_address = module.current_address,
	};
	info->flags |= module.hook == TMK_HOOK_FTRACE ? TMK_INFO_FTRACE_ALONE :
							0;
	info->flags |= flags & TMK_START_WATCH ? TMK_INFO_WATCHED : 0;
	info->flags |= flags & TMK_START_WAKEUPS ? TMK_INFO_WAKEUPS : 0;
	info->flags |= flags & TMK_START_IRQS ? TMK_INFO_IRQS : 0;
	tmk_info_update(info, device);
	return 0;
}

int tmk_info_write(const struct tmk_block_info *info, int fd,
		   struct tmk_error *err)
{
	return tmk_markers_write_block(fd, TMK_BLOCK_INFO, 0, info,
				       sizeof(*info), err);
}

int tmk_info_begin_file(const struct tmk_block_info *info, int fd,
			struct tmk_error *err)
{
	int ret = tmk_markers_write_header(fd, err) ?:
			  tmk_info_write(info, fd, err);
	struct tmk_block_clock clock;

	if (ret || !tmk_system_perf_clock(&clock))
		return ret;
	return tmk_markers_write_block(fd, TMK_BLOCK_CLOCK, 0, &clock,
				       sizeof(clock), err);
}
