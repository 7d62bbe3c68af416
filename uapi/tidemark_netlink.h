/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The generic netlink family. It answers questions and changes nothing.
 *
 * Requests carry no attributes (EINVAL). A dump without NLM_F_DUMP, or the
 * reverse, fails with EOPNOTSUPP. "Privileged" means CAP_PERFMON in the initial
 * user and pid namespaces; others get EPERM. Replies may gain attributes.
 */
#ifndef _UAPI_TIDEMARK_NETLINK_H
#define _UAPI_TIDEMARK_NETLINK_H

#define TMK_GENL_NAME "tidemark"
#define TMK_GENL_VERSION 1

enum tmk_cmd {
	TMK_CMD_GET_INFO = 1, /* one message of TMK_A_INFO_* */
	TMK_CMD_GET_CPUS = 2, /* privileged dump: TMK_A_CPU_* per CPU */
	TMK_CMD_GET_TASKS = 3, /* privileged dump: TMK_A_TASK_* per task */
	TMK_CMD_GET_TEXT = 4, /* privileged dump: TMK_A_TEXT_* per range */
};

enum tmk_info_attr {
	TMK_A_INFO_PAD = 1,
	TMK_A_INFO_ABI_VERSION, /* u32: TMK_ABI_VERSION */
	TMK_A_INFO_CPUS, /* u32: every CPU's number is below this */
	TMK_A_INFO_HOOK, /* u32: enum tmk_hook */
	TMK_A_INFO_COUNTER_HZ, /* u64 */
	TMK_A_INFO_COUNTER_STEP, /* u64: it advances by this much at a time */
	/* These u64s are for the privileged, and absent where there is none. */
	TMK_A_INFO_PROBE_ADDRESS, /* the function that takes the first stamp */
	TMK_A_INFO_HOOK_ADDRESS, /* the function that takes the second */
	TMK_A_INFO_HOOK_CALLER, /* where that function first returned to */
	TMK_A_INFO_CURRENT_ADDRESS, /* x86-64: address of per-CPU current_task */

	TMK_A_INFO_ENTRY_ALIAS, /* arm64 with KPTI: where its trampoline is mapped */

	/* For anyone. */
	TMK_A_INFO_START_FLAGS, /* u32: the TMK_START_* that the module knows */
	__TMK_A_INFO_MAX,
	TMK_A_INFO_MAX = __TMK_A_INFO_MAX - 1
};

/*
 * One row for each possible CPU. The counts are those of the running recording,
 * or else of the last one.
 */
enum tmk_cpu_attr {
	TMK_A_CPU_PAD = 1,
	TMK_A_CPU_ID, /* u32 */
	TMK_A_CPU_SWITCHES, /* u64: struct tmk_record_switch written */
	TMK_A_CPU_OTHERS, /* u64: other records written, but for PAD and LOST */
	TMK_A_CPU_LOST_SWITCHES, /* u64 */
	TMK_A_CPU_LOST_OTHERS, /* u64 */

	TMK_A_CPU_NO_RING, /* flag: when it last came online, there was no memory for a ring */
	__TMK_A_CPU_MAX,
	TMK_A_CPU_MAX = __TMK_A_CPU_MAX - 1
};

/*
 * Tasks come in the order of their tids, without the idle tasks. The dump is no
 * snapshot: take it during a recording, whose records tell what changed.
 */
enum tmk_task_attr {
	TMK_A_TASK_RECORD = 1, /* struct tmk_record_task: TMK_RECORD_EXISTING */

	__TMK_A_TASK_MAX,
	TMK_A_TASK_MAX = __TMK_A_TASK_MAX - 1
};

/*
 * Executable memory where modules and JIT code lie, in the order of addresses.
 * The dump is no snapshot. It ends with EAGAIN if a page table cannot be held.
 */
enum tmk_text_attr {
	TMK_A_TEXT_PAD = 1,
	TMK_A_TEXT_START, /* u64 */
	TMK_A_TEXT_END, /* u64 */
	__TMK_A_TEXT_MAX,
	TMK_A_TEXT_MAX = __TMK_A_TEXT_MAX - 1
};

#endif /* _UAPI_TIDEMARK_NETLINK_H */
