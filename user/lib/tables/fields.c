// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/sharing.h"
#include "tables/fields.h"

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

static struct tmk_cell unless_zero(u64 number)
{
	return tmk_cell_if(number, number);
}

#define FIELD(name, cell)                                             \
	static struct tmk_cell get_##name(                            \
		const struct tmk_row *row,                            \
		const struct tmk_field_context *context)              \
	{                                                             \
		const struct tmk_event *e G_GNUC_UNUSED = row->event; \
                                                                      \
		return cell;                                          \
	}
#define NUMBER(name, flag, value) FIELD(name, tmk_cell_if(has(e, flag), value))
#define ADDRESS(name, index) \
	NUMBER(name, TMK_HAS_ADDRESS(index), e->op.address[index])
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
NUMBER(ip, TMK_HAS_IP, e->ip)
FIELD(symbol, tmk_cell_text(row->location.symbol))
FIELD(confidence, tmk_cell_text(confidences[tmk_row_confidence(row)]))
FIELD(evidence, tmk_cell_text(evidences[row->who.evidence]))
FIELD(other_tid, tmk_cell_id(row->who.other_tid))
FIELD(dso, tmk_cell_text(row->location.dso))
FIELD(mode, tmk_cell_text(modes[e->mode]))
FIELD(ns_pid, tmk_cell_id(IDENTITY(ns_pid) ?: TMK_NO_ID))
FIELD(ns_tid, tmk_cell_id(IDENTITY(ns_tid) ?: TMK_NO_ID))
FIELD(cgroup, tmk_cell_text(tmk_row_cgroup(row)))
NUMBER(instructions, TMK_HAS_INSTRUCTIONS, e->flow.instructions)
NUMBER(cycles, TMK_HAS_CYCLES, e->flow.cycles)
FIELD(event,
      tmk_cell_text(e->source == TMK_SOURCE_SAMPLE ? e->sample.name : NULL))
NUMBER(period, TMK_HAS_PERIOD, e->period)
NUMBER(counter, TMK_HAS_COUNTER, e->counter)
NUMBER(context, TMK_HAS_CONTEXT, e->context)
FIELD(el, tmk_cell_if(e->source == TMK_SOURCE_SPE, e->level))
FIELD(operation, tmk_cell_text(operation_name(e)))
NUMBER(operation_bits, TMK_HAS_OPERATION, e->op.operation)
NUMBER(events, TMK_HAS_EVENTS, e->op.events)
LATENCY(total_latency, TMK_LATENCY_TOTAL)
LATENCY(issue_latency, TMK_LATENCY_ISSUE)
LATENCY(translation_latency, TMK_LATENCY_TRANSLATION)
ADDRESS(data_address, TMK_ADDRESS_DATA)
ADDRESS(physical_address, TMK_ADDRESS_PHYSICAL)
NUMBER(data_source, TMK_HAS_DATA_SOURCE, e->op.data_source)
ADDRESS(branch_target, TMK_ADDRESS_TARGET)
ADDRESS(previous_target, TMK_ADDRESS_PREVIOUS_TARGET)
FIELD(last_ip, tmk_cell_if(has(e, TMK_HAS_IP) && has(e, TMK_HAS_INSTRUCTIONS),
			   e->flow.last_ip))
NUMBER(doubtful_cycles, TMK_HAS_CYCLES, e->flow.doubtful_cycles)

FIELD(srcline, tmk_cell_text(row->line))
FIELD(event_names, tmk_cell_text(has(e, TMK_HAS_EVENTS) ?
					 tmk_event_names(context->event_names,
							 e->op.events) :
					 NULL))
FIELD(level, tmk_cell_text(tmk_event_is_class(e, TMK_CLASS_MEMORY) ?
				   tmk_level_name(row->memory) :
				   NULL))
FIELD(data, tmk_cell_text(row->data))
FIELD(trace,
      tmk_cell_text(e->source == TMK_SOURCE_SAMPLE ? e->sample.fields : NULL))
FIELD(wall_time, unless_zero(tmk_wall_time(context->wall, e)))
FIELD(stack, tmk_cell_text(tmk_stack_text(context->stacks, row)))
FIELD(host, tmk_cell_text(context->query->sideband->host))
FIELD(capture, tmk_cell_text(context->query->session->path))
FIELD(handler, tmk_cell_text(handlers[row->handler]))
NUMBER(cacheline, TMK_HAS_ADDRESS(TMK_ADDRESS_DATA),
       e->op.address[TMK_ADDRESS_DATA] & -(u64)TMK_CACHE_LINE)
NUMBER(page, TMK_HAS_ADDRESS(TMK_ADDRESS_DATA),
       e->op.address[TMK_ADDRESS_DATA] & -(u64)TMK_PAGE)

/* clang-format off */
#define COLUMN(name, type, row) { { #name, type }, get_##name, { .parts = (row) }, false }
#define ON_REQUEST(name, type, row) { { #name, type }, get_##name, { .parts = (row) }, true }
/* clang-format on */

const struct tmk_field tmk_fields[] = {
	COLUMN(source, TMK_TEXT, 0),
	COLUMN(cpu, TMK_NUMBER, 0),
	COLUMN(time_ns, TMK_NUMBER, 0),
	COLUMN(pid, TMK_NUMBER, 0),
	COLUMN(tid, TMK_NUMBER, 0),
	COLUMN(comm, TMK_TEXT, 0),
	COLUMN(ip, TMK_HEX, 0),
	COLUMN(symbol, TMK_TEXT, TMK_ROW_LOCATION),
	COLUMN(confidence, TMK_TEXT, 0),
	COLUMN(evidence, TMK_TEXT, 0),
	COLUMN(other_tid, TMK_NUMBER, 0),
	COLUMN(dso, TMK_TEXT, TMK_ROW_LOCATION),
	COLUMN(mode, TMK_TEXT, 0),
	COLUMN(ns_pid, TMK_NUMBER, 0),
	COLUMN(ns_tid, TMK_NUMBER, 0),
	COLUMN(cgroup, TMK_TEXT, 0),
	COLUMN(instructions, TMK_NUMBER, 0),
	COLUMN(cycles, TMK_NUMBER, 0),
	COLUMN(event, TMK_TEXT, 0),
	COLUMN(period, TMK_NUMBER, 0),
	COLUMN(counter, TMK_NUMBER, 0),
	COLUMN(context, TMK_NUMBER, 0),
	COLUMN(el, TMK_NUMBER, 0),
	COLUMN(operation, TMK_TEXT, 0),
	COLUMN(operation_bits, TMK_HEX, 0),
	COLUMN(events, TMK_HEX, 0),
	COLUMN(total_latency, TMK_NUMBER, 0),
	COLUMN(issue_latency, TMK_NUMBER, 0),
	COLUMN(translation_latency, TMK_NUMBER, 0),
	COLUMN(data_address, TMK_HEX, 0),
	COLUMN(physical_address, TMK_HEX, 0),
	COLUMN(data_source, TMK_HEX, 0),
	COLUMN(branch_target, TMK_HEX, 0),
	COLUMN(previous_target, TMK_HEX, 0),
	COLUMN(last_ip, TMK_HEX, 0),
	COLUMN(doubtful_cycles, TMK_NUMBER, 0),
	ON_REQUEST(srcline, TMK_TEXT, TMK_ROW_LINE),
	COLUMN(event_names, TMK_TEXT, 0),
	COLUMN(level, TMK_TEXT, TMK_ROW_MEMORY),
	COLUMN(handler, TMK_TEXT, TMK_ROW_HANDLER),
	ON_REQUEST(data, TMK_TEXT, TMK_ROW_DATA),
	ON_REQUEST(cacheline, TMK_HEX, 0),
	ON_REQUEST(page, TMK_HEX, 0),
	ON_REQUEST(trace, TMK_TEXT, TMK_ROW_CHAIN | TMK_ROW_TRACEPOINT),
	ON_REQUEST(wall_time, TMK_DATE, 0),
	{ { "stack", TMK_TEXT }, get_stack, TMK_NEEDS_STACKS, true },
	{},
};

const struct tmk_field tmk_origin_fields[] = {
	COLUMN(host, TMK_TEXT, 0),
	COLUMN(capture, TMK_TEXT, 0),
	{},
};

const struct tmk_field *tmk_field_named(const char *name)
{
	for (const struct tmk_field *field = tmk_fields; field->get; field++)
		if (!strcmp(name, field->column.name))
			return field;
	return NULL;
}
