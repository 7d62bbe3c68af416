/* SPDX-License-Identifier: GPL-2.0-only */
/* What calls.bpf.c and the recorder share. */
#ifndef TMK_FLIGHT_CALLS_BPF_H
#define TMK_FLIGHT_CALLS_BPF_H

#include <linux/types.h>

#define TMK_MAX_TRIGGERS 16

/*
 * Before Linux 5.15 a program cannot ask which probe called it. So the probes
 * are divided into groups, each with a program of its own, in which the offset
 * within a page identifies the probe wherever its file is mapped.
 */
#define TMK_MAX_GROUPS 16
#define TMK_GROUP_SIZE 4096

/* What a probe does. It may have several roles, which are taken in this order. */
enum tmk_role {
	/* Execution goes on here after a longjmp, an exception or a call. */
	TMK_ROLE_LANDING = 1 << 0,
	TMK_ROLE_ANY_HIT = 1 << 1,
	TMK_ROLE_END = 1 << 2,
	TMK_ROLE_START = 1 << 3,
	TMK_ROLE_ENTRY = 1 << 4,
	/* A jump back to the entry, which begins no new call. */
	TMK_ROLE_LOOP = 1 << 5,
	TMK_ROLE_RETURN = 1 << 6,

	/* The rest modify the roles above. This entry's function has exits with no probe. */
	TMK_ROLE_OPEN = 1 << 7,
	/* This return may be that of another function, which ours jumps to. */
	TMK_ROLE_SHARED = 1 << 8,
	TMK_ROLE_GO = 1 << 9,
	/* This landing ends all calls of its goroutine. */
	TMK_ROLE_LAST = 1 << 10,
};

struct tmk_bpf_site {
	__u16 roles;
	__u16 trigger;
};

/*
 * A return address that has a probe. With a @pid of 0 it stands for all
 * processes, and is relative to an entry of @trigger.
 */
struct tmk_bpf_return {
	__u64 address;
	__u32 pid;
	__u32 trigger;
};

struct tmk_bpf_state {
	__u64 min_ns[TMK_MAX_TRIGGERS];
	__u64 lost_calls[TMK_MAX_TRIGGERS];
	__u64 lost_notices;
	__u64 recorder; /* its pid, or 0 until all probes are in place */
};

enum tmk_bpf_kind {
	TMK_BPF_CALL, /* in the ring of notices, one that sets off its trigger */
	TMK_BPF_NEW_TASK,
	TMK_BPF_EXIT,
	TMK_BPF_NEW_RETURN, /* @begin is a return address that has no probe */
};

/* Times are on CLOCK_MONOTONIC. */
struct tmk_bpf_record {
	__u64 begin;
	__u64 end;
	__u32 pid;
	__u32 tid;
	__u32 trigger;
	__u32 kind;
};

#endif /* TMK_FLIGHT_CALLS_BPF_H */
