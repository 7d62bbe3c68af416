// SPDX-License-Identifier: GPL-2.0-only
#include "record/bpf_status.h"

#include <bpf/bpf.h>
#include <unistd.h>

#include "record/bpf_programs.h"

int tmk_bpf_try(struct tmk_error *err)
{
	struct tmk_bpf_programs programs;
	int ret = tmk_bpf_check(err);

	if (ret)
		return ret;
	ret = tmk_bpf_programs_init(&programs, getpagesize(),
				    TMK_START_WAKEUPS | TMK_START_IRQS, err);
	tmk_bpf_programs_deinit(&programs);
	return ret;
}

/*
 * A map outlives its recording for a moment, but then no CPU has is_wanted set. One
 * that serves only the waits beside the module has counted no records.
 */
static void add_recording(GPtrArray *recordings, int map)
{
	g_autoptr(GArray) counts = tmk_array_new(struct tmk_ring_counts);
	struct bpf_map_info info = {};
	u32 size = sizeof(info);
	bool is_running = false;
	struct tmk_bpf_cpu cpu;

	if (bpf_obj_get_info_by_fd(map, &info, &size) ||
	    strcmp(info.name, TMK_BPF_CPUS_MAP) != 0 ||
	    info.key_size != sizeof(u32) || info.value_size != sizeof(cpu) ||
	    info.type != BPF_MAP_TYPE_ARRAY)
		return;
	for (u32 i = 0; !bpf_map_lookup_elem(map, &i, &cpu); i++) {
		struct tmk_ring_counts row = tmk_bpf_counts_of(i, &cpu);

		is_running |= cpu.is_wanted && (cpu.others || cpu.lost_others);
		g_array_append_val(counts, row);
	}
	if (is_running)
		g_ptr_array_add(recordings, g_steal_pointer(&counts));
}

GPtrArray *tmk_bpf_find_recordings(void)
{
	g_autoptr(GPtrArray) recordings = tmk_ptr_array_new(g_array_unref);
	u32 id = 0;
	int ret;

	while (!(ret = bpf_map_get_next_id(id, &id))) {
		int map = bpf_map_get_fd_by_id(id);

		if (map < 0)
			continue;
		add_recording(recordings, map);
		close(map);
	}
	return ret == -EPERM ? NULL : g_steal_pointer(&recordings);
}
