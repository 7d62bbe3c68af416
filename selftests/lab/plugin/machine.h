/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the emulated CPU that is running. One file per architecture. */
#ifndef LAB_MACHINE_H
#define LAB_MACHINE_H

#include "log.h"
#include "plugin/qemu.h"

/* Offsets in the guest kernel's struct task_struct. */
struct task_layout {
	uint64_t pid;
	uint64_t tgid;
	uint64_t cpu;
};

enum mark {
	MARK_NONE,
	MARK_START,
	MARK_STOP,
};

/* guest.c: these stop QEMU rather than let a wrong value into the truth. */
struct qemu_register *guest_find_register(const char *name);
/* NULL if the CPU has none. */
struct qemu_register *guest_try_register(const char *name);
uint64_t guest_register(struct qemu_register *handle);
void guest_memory(uint64_t address, void *bytes, size_t size);
uint32_t guest_u32(uint64_t address);
/* For memory that may be unmapped. */
bool guest_try_memory(uint64_t address, void *bytes, size_t size);

/* At translation. */
enum mark machine_mark(const struct log_site *site);
enum log_site_kind machine_classify(const struct log_site *site);

/* At execution, after machine_init(). */
void machine_init(void);
uint64_t machine_argument(void);
/* Valid at the start of a block. */
uint64_t machine_pc(void);
uint32_t machine_level(void);
uint32_t machine_context(void);
uint64_t machine_counter_offset(void);
/* A value that differs between CPUs. */
uint64_t machine_identity(void);
/* The address of current, or 0 while the CPU does not show it. */
uint64_t machine_current(void);
/* What @site, which has just run, read from the counter. */
uint64_t machine_counter(const struct log_site *site);
/* Whether the block at @pc is entered by an exception. */
bool machine_exception(uint64_t pc, struct log_exception *exception);

#endif /* LAB_MACHINE_H */
