/* SPDX-License-Identifier: GPL-2.0-only */
/* Questions to the module. */
#ifndef TMK_RECORD_NETLINK_H
#define TMK_RECORD_NETLINK_H

#include "record/rings.h"

/* The addresses are zero without privilege, or while nobody records. */
struct tmk_module_info {
	u32 abi_version;
	u32 cpus;
	u32 start_flags;
	enum tmk_hook hook;
	u64 counter_hz;
	u64 counter_step;
	u64 probe_address;
	u64 hook_address;
	u64 hook_caller;
	u64 current_address;
	u64 entry_alias;
};

/* Fails unless the module is loaded and has our ABI. */
int tmk_module_get_info(struct tmk_module_info *info, struct tmk_error *err);

/* These append struct tmk_ring_counts and struct tmk_record_task. */
int tmk_module_get_cpus(GArray *cpus, struct tmk_error *err);
int tmk_module_get_tasks(GArray *tasks, struct tmk_error *err);

struct tmk_text_range {
	u64 start;
	u64 end;
};

/* Appends the executable ranges outside the kernel proper, and perhaps that too. */
int tmk_module_get_text(GArray *ranges, struct tmk_error *err);

const char *tmk_module_hook_name(enum tmk_hook hook);

/* Explains a refusal by the module, and returns -EPERM. */
int tmk_module_fail_permission(struct tmk_error *err);

#endif /* TMK_RECORD_NETLINK_H */
