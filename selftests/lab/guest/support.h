/* SPDX-License-Identifier: GPL-2.0-only */
/* What the guest's workloads share. A failure ends the program. */
#ifndef LAB_GUEST_SUPPORT_H
#define LAB_GUEST_SUPPORT_H

#include <sys/types.h>

void move_to(int cpu);

/* Gives the trace some user code. */
void compute(int steps);

pid_t spawn(void);

/* Waits for a child, which has to succeed. */
void reap(void);

/* On arm64: a KVM guest goes to sleep and is woken, so many times. */
void run_vcpu(int rounds);

/* Calls @run on CPU 0, while the plugin writes @log. */
void run_logged(const char *log, void (*run)(int count), int count);

#endif /* LAB_GUEST_SUPPORT_H */
