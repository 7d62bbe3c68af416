// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes what the module writes, from the same tracepoints, except that a switch
 * gets only its first stamp. Each subject has a file, and together they make one
 * object, whose programs are attached in this order.
 *
 * The same programs record waits, as a second one on a tracepoint would cost more than
 * its work. Beside the module, they do only that.
 */
#include "record/markers_tasks.bpf.h"
#include "record/markers_cpus.bpf.h"
#include "record/markers_switches.bpf.h"
#include "record/markers_irqs.bpf.h"

char LICENSE[] SEC("license") = "GPL";
