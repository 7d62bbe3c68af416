/* SPDX-License-Identifier: GPL-2.0-only */
/* The records of interrupts and softirqs. */
#ifndef TMK_RECORD_MARKERS_IRQS_BPF_H
#define TMK_RECORD_MARKERS_IRQS_BPF_H

#include "record/markers_rings.bpf.h"

static __always_inline int write_irq(struct tmk_record_irq irq)
{
	struct tmk_record_irq *record;
	struct writer w;

	if (!find_live_writer(&w))
		return 0;
	record = reserve(&w, sizeof(*record), false, true);
	if (!record)
		return 0;
	*record = irq;
	record->header.size = sizeof(*record);
	record->stamp = bpf_ktime_get_ns();
	submit(&w, record, sizeof(*record));
	return 0;
}

SEC("tp_btf/irq_handler_exit")
int BPF_PROG(tmk_irq_exit, int number)
{
	return write_irq((struct tmk_record_irq){
		.header.type = TMK_RECORD_IRQ_EXIT, .number = number });
}

SEC("tp_btf/irq_handler_entry")
int BPF_PROG(tmk_irq_entry, int number, struct irqaction *action)
{
	struct tmk_record_irq irq = { .header.type = TMK_RECORD_IRQ_ENTRY,
				      .number = number };

	bpf_probe_read_kernel_str(irq.name, sizeof(irq.name),
				  BPF_CORE_READ(action, name));
	return write_irq(irq);
}

SEC("tp_btf/softirq_exit")
int BPF_PROG(tmk_irq_soft_exit, unsigned int number)
{
	return write_irq((struct tmk_record_irq){
		.header = { TMK_RECORD_IRQ_EXIT, .flags = TMK_IRQ_SOFT },
		.number = number });
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(tmk_irq_soft_entry, unsigned int number)
{
	return write_irq((struct tmk_record_irq){
		.header = { TMK_RECORD_IRQ_ENTRY, .flags = TMK_IRQ_SOFT },
		.number = number });
}

#define VECTOR_PROGRAMS(vector)                              \
	SEC("tp_btf/" #vector "_exit")                       \
	int BPF_PROG(tmk_irq_##vector##_exit, int number)    \
	{                                                    \
		return write_irq((struct tmk_record_irq){    \
			.header.type = TMK_RECORD_IRQ_EXIT,  \
			.number = number });                 \
	}                                                    \
	SEC("tp_btf/" #vector "_entry")                      \
	int BPF_PROG(tmk_irq_##vector##_entry, int number)   \
	{                                                    \
		return write_irq((struct tmk_record_irq){    \
			.header.type = TMK_RECORD_IRQ_ENTRY, \
			.number = number,                    \
			.name = #vector });                  \
	}

/* x86 interrupts that have tracepoints of their own, if the kernel has them at all. */
VECTOR_PROGRAMS(local_timer)
VECTOR_PROGRAMS(reschedule)
VECTOR_PROGRAMS(call_function)
VECTOR_PROGRAMS(call_function_single)
VECTOR_PROGRAMS(irq_work)
VECTOR_PROGRAMS(x86_platform_ipi)
VECTOR_PROGRAMS(spurious_apic)
VECTOR_PROGRAMS(error_apic)
VECTOR_PROGRAMS(thermal_apic)
VECTOR_PROGRAMS(threshold_apic)
VECTOR_PROGRAMS(deferred_error_apic)

#endif
