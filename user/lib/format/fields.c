// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/sharing.h"
#include "format/fields.h"
#include "format/words.h"

static const char *const modes[] = {
	[TMK_MODE_USER] = "user",
	[TMK_MODE_KERNEL] = "kernel",
	[TMK_MODE_GUEST] = "guest",
	[TMK_MODE_FIRMWARE] = "firmware",
};

static const char *const confidences[] = {
	[TMK_UNKNOWN] = "unknown",
	[TMK_AMBIGUOUS] = "ambiguous",
	[TMK_EXACT] = "exact",
};

static const char *const evidences[] = {
	[TMK_BY_NOTHING] = "none",
	[TMK_BY_SAMPLE] = "sample",
	[TMK_BY_BUFFER] = "buffer",
	[TMK_BY_CONTEXT] = "context",
	[TMK_BY_MARKERS] = "markers",
	[TMK_BY_MARKERS_ADDRESS] = "markers+address",
	[TMK_BY_MARKERS_FLOW] = "markers+flow",
	[TMK_BY_RECORDS] = "switch-records",
	[TMK_BY_RECORDS_ADDRESS] = "switch-records+address",
	[TMK_BY_RECORDS_FLOW] = "switch-records+flow",
};

static const char *const handlers[] = {
	[TMK_HANDLER_TASK] = "task",
	[TMK_HANDLER_IRQ] = "irq",
	[TMK_HANDLER_SOFTIRQ] = "softirq",
	[TMK_HANDLER_NMI] = "nmi",
};

static const char *operation_name(const struct tmk_event *e)
{
	if (!(e->has & TMK_HAS_OPERATION))
		return NULL;
	switch (TMK_OPERATION_CLASS(e->op.operation)) {
	case TMK_CLASS_MEMORY:
		return e->op.operation & TMK_OPERATION_STORE ? "store" : "load";
	case TMK_CLASS_BRANCH:
		return "branch";
	default:
		return "other";
	}
}

static bool has(const struct tmk_event *e, u32 flag)
{
	return e->has & flag;
}

#define FIELD(name, cell)                                             \
	static struct tmk_cell get_##name(const struct tmk_row *row)  \
	{                                                             \
		const struct tmk_event *e G_GNUC_UNUSED = row->event; \
                                                                      \
		return cell;                                          \
	}
#define NUMBER(name, flag, value) \
	FIELD(name, tmk_cell_if(has(e, flag), TMK_CELL_NUMBER, value))
#define HEX(name, flag, value) \
	FIELD(name, tmk_cell_if(has(e, flag), TMK_CELL_HEX, value))
#define ADDRESS(name, index) \
	HEX(name, TMK_HAS_ADDRESS(index), e->op.address[index])
#define LATENCY(name, index) \
	NUMBER(name, TMK_HAS_LATENCY(index), e->op.latency[index])
#define IDENTITY(member) \
	(row->who.owner.identity ? row->who.owner.identity->member : 0)

FIELD(source, tmk_cell_text(tmk_source_names[e->source]))
FIELD(cpu, tmk_cell_id(e->cpu))
NUMBER(time_ns, TMK_HAS_TIME, e->time)
FIELD(pid, tmk_cell_id(row->who.owner.pid))
FIELD(tid, tmk_cell_id(row->who.owner.tid))
FIELD(comm, tmk_cell_text(IDENTITY(comm)))
HEX(ip, TMK_HAS_IP, e->ip)
FIELD(symbol, tmk_cell_text(row->location.symbol))
FIELD(confidence, tmk_cell_text(confidences[row->who.confidence]))
FIELD(evidence, tmk_cell_text(evidences[row->who.evidence]))
FIELD(other_tid, tmk_cell_id(row->who.other_tid))
FIELD(dso, tmk_cell_text(row->location.dso))
FIELD(mode, tmk_cell_text(modes[e->mode]))
FIELD(ns_pid, tmk_cell_id(IDENTITY(ns_pid) ?: TMK_NO_ID))
FIELD(ns_tid, tmk_cell_id(IDENTITY(ns_tid) ?: TMK_NO_ID))
FIELD(cgroup, tmk_cell_text(tmk_row_cgroup(row)))
NUMBER(instructions, TMK_HAS_INSTRUCTIONS, e->block.instructions)
NUMBER(cycles, TMK_HAS_CYCLES, e->block.cycles)
FIELD(event,
      tmk_cell_text(e->source == TMK_SOURCE_SAMPLE ? e->sample.name : NULL))
NUMBER(period, TMK_HAS_PERIOD, e->period)
NUMBER(counter, TMK_HAS_COUNTER, e->counter)
NUMBER(context, TMK_HAS_CONTEXT, e->context)
FIELD(el, tmk_cell_if(e->source == TMK_SOURCE_SPE, TMK_CELL_NUMBER, e->level))
FIELD(operation, tmk_cell_text(operation_name(e)))
HEX(operation_bits, TMK_HAS_OPERATION, e->op.operation)
HEX(events, TMK_HAS_EVENTS, e->op.events)
LATENCY(total_latency, TMK_LATENCY_TOTAL)
LATENCY(issue_latency, TMK_LATENCY_ISSUE)
LATENCY(translation_latency, TMK_LATENCY_TRANSLATION)
ADDRESS(data_address, TMK_ADDRESS_DATA)
ADDRESS(physical_address, TMK_ADDRESS_PHYSICAL)
HEX(data_source, TMK_HAS_DATA_SOURCE, e->op.data_source)
ADDRESS(branch_target, TMK_ADDRESS_TARGET)
ADDRESS(previous_target, TMK_ADDRESS_PREVIOUS_TARGET)
FIELD(last_ip, tmk_cell_if(has(e, TMK_HAS_IP) && has(e, TMK_HAS_INSTRUCTIONS),
			   TMK_CELL_HEX, e->block.last_ip))
NUMBER(doubtful_cycles, TMK_HAS_CYCLES, e->block.doubtful_cycles)

FIELD(srcline, tmk_cell_text(row->line))
FIELD(event_names,
      tmk_cell_text(has(e, TMK_HAS_EVENTS) ? tmk_event_names(e->op.events) :
					     NULL))
FIELD(level, tmk_cell_text(tmk_event_is_class(e, TMK_CLASS_MEMORY) ?
				   tmk_level_name(row->memory) :
				   NULL))
FIELD(data, tmk_cell_text(row->data))
FIELD(trace,
      tmk_cell_text(e->source == TMK_SOURCE_SAMPLE ? e->sample.fields : NULL))
/* Only script has the wall clock, and fills this in. */
FIELD(wall_time, tmk_cell_text(NULL))
/* Likewise, since it depends on the rows before. */
FIELD(stack, tmk_cell_text(NULL))
FIELD(handler, tmk_cell_text(handlers[row->handler]))
HEX(cacheline, TMK_HAS_ADDRESS(TMK_ADDRESS_DATA),
    e->op.address[TMK_ADDRESS_DATA] & -(u64)TMK_CACHE_LINE)
HEX(page, TMK_HAS_ADDRESS(TMK_ADDRESS_DATA),
    e->op.address[TMK_ADDRESS_DATA] & -(u64)TMK_PAGE)

/* clang-format off */
#define COLUMN(name, wants) { #name, get_##name, wants, 0, 0 }
#define ON_REQUEST(name, kind, wants) { #name, get_##name, wants, true, TMK_CELL_##kind }
#define KEY(name, kind, wants) { #name, get_##name, wants, 0, TMK_CELL_##kind }
/* clang-format on */

const struct tmk_field tmk_fields[] = {
	COLUMN(source, 0),
	KEY(cpu, NUMBER, 0),
	COLUMN(time_ns, 0),
	COLUMN(pid, 0),
	COLUMN(tid, 0),
	KEY(comm, TEXT, 0),
	KEY(ip, HEX, 0),
	KEY(symbol, TEXT, TMK_WANTS_LOCATIONS),
	COLUMN(confidence, 0),
	COLUMN(evidence, 0),
	COLUMN(other_tid, 0),
	KEY(dso, TEXT, TMK_WANTS_LOCATIONS),
	KEY(mode, TEXT, 0),
	COLUMN(ns_pid, 0),
	COLUMN(ns_tid, 0),
	KEY(cgroup, TEXT, 0),
	COLUMN(instructions, 0),
	COLUMN(cycles, 0),
	COLUMN(event, 0),
	COLUMN(period, 0),
	COLUMN(counter, 0),
	COLUMN(context, 0),
	COLUMN(el, 0),
	KEY(operation, TEXT, TMK_WANTS_DETAILS),
	COLUMN(operation_bits, TMK_WANTS_DETAILS),
	COLUMN(events, 0),
	COLUMN(total_latency, 0),
	COLUMN(issue_latency, 0),
	COLUMN(translation_latency, 0),
	COLUMN(data_address, TMK_WANTS_DETAILS),
	COLUMN(physical_address, TMK_WANTS_DETAILS),
	COLUMN(data_source, TMK_WANTS_DETAILS),
	COLUMN(branch_target, TMK_WANTS_DETAILS),
	COLUMN(previous_target, TMK_WANTS_DETAILS),
	COLUMN(last_ip, 0),
	COLUMN(doubtful_cycles, 0),
	ON_REQUEST(srcline, TEXT, TMK_WANTS_LINES | TMK_WANTS_VMLINUX),
	COLUMN(event_names, 0),
	KEY(level, TEXT, TMK_WANTS_DETAILS | TMK_WANTS_MEMORY),
	KEY(handler, TEXT, TMK_WANTS_HANDLERS),
	ON_REQUEST(data, TEXT,
		   TMK_WANTS_DETAILS | TMK_WANTS_DATA | TMK_WANTS_VMLINUX),
	ON_REQUEST(cacheline, HEX, TMK_WANTS_DETAILS),
	ON_REQUEST(page, HEX, TMK_WANTS_DETAILS),
	ON_REQUEST(trace, TEXT, TMK_WANTS_CHAINS | TMK_WANTS_FIELDS),
	ON_REQUEST(wall_time, DATE, 0),
	ON_REQUEST(stack, TEXT,
		   TMK_WANTS_STREAMS | TMK_WANTS_LOCATIONS | TMK_WANTS_CALLS |
			   TMK_WANTS_CHAINS),
	{},
};

const struct tmk_field *tmk_field_named(const char *name)
{
	for (const struct tmk_field *field = tmk_fields; field->name; field++)
		if (!strcmp(name, field->name))
			return field;
	return NULL;
}
