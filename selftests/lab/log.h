/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The instruction log: what the plugin saw, in the order of execution.
 *
 * An entry is a word in the host's byte order, with a tag in its low bits and
 * a value in the rest. Some are followed by a payload. Nothing is aligned.
 */
#ifndef LAB_LOG_H
#define LAB_LOG_H

#include <stdint.h>

#define LOG_TAG_BITS 4
#define LOG_MAX_CPUS 8

enum log_tag {
	LOG_SITE, /* struct log_site; sites are numbered from 0 */
	LOG_CPU, /* value: the CPU that the following entries are about */
	LOG_STATE, /* struct log_state, from its next instruction on */
	LOG_INSN, /* value: the site that it executes */
	/* These are about the CPU's latest instruction. */
	LOG_COUNTER, /* uint64_t: the counter value that it read */
	LOG_DATA, /* uint64_t: its first data address; value: 1 for a store */
	LOG_EXCEPTION, /* struct log_exception, taken at or after it */
	LOG_END, /* the log is whole */
};

enum log_site_kind {
	SITE_OTHER,
	SITE_BRANCH,
	SITE_CONDITIONAL,
	SITE_INDIRECT,
	SITE_WAIT, /* halts the CPU until an interrupt */
	SITE_COUNTER, /* reads the counter */
	SITE_OWNER, /* may change current or the context register */
};

struct log_site {
	uint64_t pc;
	uint8_t kind;
	uint8_t size;
	uint8_t bytes[22];
};

/* A virtual machine runs, or the part of KVM that lies above the kernel. */
#define LOG_NOT_THE_HOST 2

struct log_state {
	uint32_t pid;
	uint32_t tid;
	uint32_t context; /* CONTEXTIDR, or CR3 */
	uint32_t level; /* 0 in user space, 1 in the kernel, or LOG_NOT_THE_HOST */
	uint64_t counter_offset; /* what a read of the counter subtracts */
};

struct log_exception {
	uint64_t return_address;
	uint32_t vector;
	uint32_t synchronous;
};

/*
 * The guest starts a log with this no-op and the address of a name of
 * LOG_NAME_SIZE bytes in its first argument register, and ends it likewise.
 * On x86-64 the second holds the per-CPU address of current_task.
 */
#define LOG_NAME_SIZE 32
#define LOG_ARM64_START 0xaa1b035f /* orr xzr, x26, x27 */
#define LOG_ARM64_STOP 0xaa1c035f /* orr xzr, x26, x28 */
#define LOG_X86_START 0x7a421f0f /* nopl 0x7a(%rdx) */
#define LOG_X86_STOP 0x7b421f0f /* nopl 0x7b(%rdx) */

#endif /* LAB_LOG_H */
