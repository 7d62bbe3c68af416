/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of QEMU's plugin interface in use: Debian ships no header for it. */
#ifndef LAB_QEMU_H
#define LAB_QEMU_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define QEMU_API_VERSION 4
#define QEMU_NO_REGS 0
#define QEMU_READS_REGS 1
#define QEMU_LOADS_AND_STORES 3

struct qemu_tb;
struct qemu_insn;
struct qemu_register;

struct qemu_register_name {
	struct qemu_register *handle;
	const char *name;
	const char *feature;
};

typedef void (*qemu_reset_fn)(uint64_t id);
typedef void (*qemu_translate_fn)(uint64_t id, struct qemu_tb *tb);
typedef void (*qemu_execute_fn)(unsigned int vcpu, void *data);
typedef void (*qemu_access_fn)(unsigned int vcpu, uint32_t info,
			       uint64_t address, void *data);

void qemu_plugin_reset(uint64_t id, qemu_reset_fn done);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, qemu_translate_fn fn);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_insn *insn,
					    qemu_execute_fn fn, int regs,
					    void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_insn *insn, qemu_access_fn fn,
				      int regs, int accesses, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_tb *tb);
struct qemu_insn *qemu_plugin_tb_get_insn(const struct qemu_tb *tb, size_t i);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_insn *insn);
size_t qemu_plugin_insn_data(const struct qemu_insn *insn, void *bytes,
			     size_t size);
bool qemu_plugin_mem_is_store(uint32_t info);

GArray *qemu_plugin_get_registers(void);
int qemu_plugin_read_register(struct qemu_register *handle, GByteArray *bytes);
bool qemu_plugin_read_memory_vaddr(uint64_t address, GByteArray *bytes,
				   size_t size);

/* What a plugin provides. */
extern const int qemu_plugin_version;
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

#endif /* LAB_QEMU_H */
