/* SPDX-License-Identifier: GPL-2.0-only */
/* ETE packets, added to the current CPU's trace. */
#ifndef CLI_ETM_H
#define CLI_ETM_H

#include "capture.h"

#define ETM_UNFORMATTED 0x100 /* a flag of AUX records */

/* Bits of TRCCONFIGR. */
#define ETM_CYCLES 0x10
#define ETM_CONTEXT_ID 0x40
#define ETM_VMID 0x8080
#define ETM_STAMPS 0x800
#define ETM_RETURN_STACK 0x1000
#define ETM_Q_ELEMENTS 0x2000

#define A64_NOP 0xd503201f
#define A64_RET 0xd65f03c0
/* Distances are in instructions. */
#define A64_B(distance) (0x14000000 | ((distance)&0x3ffffff))
#define A64_BL(distance) (0x94000000 | ((distance)&0x3ffffff))
#define A64_B_NE(distance) (0x54000001 | ((distance)&0x7ffff) << 5)

#define ETM_TEXT 0x401000

struct etm_setup {
	uint32_t configr;
	uint32_t max_speculation;
	bool foreign_stamps;
	bool snapshots;
	bool is_etm3;
	unsigned int cpus; /* MAX_CPUS if 0 */
	unsigned int cpu_step; /* between their numbers; 1 if 0 */
};

void etm_use(struct capture *c, const struct etm_setup *setup);
#define etm(c, ...) etm_use(c, &(struct etm_setup){ __VA_ARGS__ })

/* Maps @code at ETM_TEXT for @task. The file goes under "root". */
void etm_add_program(struct capture *c, const struct task *task,
		     const uint32_t *code, size_t count);
#define WORDS(...) ((const uint32_t[]){ __VA_ARGS__ })
#define etm_program(c, task, ...)                    \
	etm_add_program(c, task, WORDS(__VA_ARGS__), \
			G_N_ELEMENTS(WORDS(__VA_ARGS__)))

#define BYTES(...) ((const uint8_t[]){ __VA_ARGS__ })
#define etm_bytes(c, ...) \
	put(capture_trace(c), BYTES(__VA_ARGS__), sizeof(BYTES(__VA_ARGS__)))

/* A-sync and Trace Info. */
void etm_sync(struct capture *c);
/* The same, then Trace On at @ip in user code of @task. */
void etm_start(struct capture *c, const struct task *task, uint64_t ip);
/* @task may be NULL. Its tid goes wherever the setup says. */
void etm_context(struct capture *c, unsigned int el, const struct task *task);
void etm_address(struct capture *c, uint64_t ip);
/* One letter for each branch: E if it was taken, N if not. */
void etm_atoms(struct capture *c, const char *atoms);
void etm_exception(struct capture *c, uint64_t return_ip);
void etm_time(struct capture *c, uint64_t time);
void etm_time_and_cycles(struct capture *c, uint64_t time, uint8_t cycles);
void etm_cycles(struct capture *c, uint8_t cycles);

#endif /* CLI_ETM_H */
