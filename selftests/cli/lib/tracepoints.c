// SPDX-License-Identifier: GPL-2.0-only
#include "tracepoints.h"

#include "perf_file.h"
#include "perf_records.h"

#define FIRST_ID 300
#define FIRST_EVENT 2
#define FEATURE_TRACING_DATA 1
#define RECORD_TRACING_DATA 66

#define FIELD(declaration, offset, size, is_signed)                  \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size \
	";\tsigned:" #is_signed ";\n"
/* clang-format off */
#define TASK \
	"\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;\n" \
	"\tfield:pid_t pid;\toffset:24;\tsize:4;\tsigned:1;\n"

static const char common[] =
	FIELD("unsigned short common_type", 0, 2, 0)
	FIELD("unsigned char common_flags", 2, 1, 0)
	FIELD("unsigned char common_preempt_count", 3, 1, 0)
	FIELD("int common_pid", 4, 4, 1);

static const struct {
	const char *system;
	const char *name;
	const char *fields;
} tracepoints[] = {
	{ "sched", "sched_switch",
	  FIELD("char prev_comm[16]", 8, 16, 0) FIELD("pid_t prev_pid", 24, 4, 1)
	  FIELD("long prev_state", 28, 8, 1) FIELD("char next_comm[16]", 36, 16, 0)
	  FIELD("pid_t next_pid", 52, 4, 1) },
	{ "sched", "sched_stat_runtime", TASK FIELD("u64 runtime", 28, 8, 0) },
	{ "sched", "sched_waking", TASK FIELD("int target_cpu", 28, 4, 1) },
	{ "sched", "sched_wakeup", TASK FIELD("int target_cpu", 28, 4, 1) },
	{ "irq", "irq_handler_entry",
	  FIELD("int irq", 8, 4, 1) FIELD("__data_loc char[] name", 12, 4, 0) },
	{ "irq", "irq_handler_exit", FIELD("int irq", 8, 4, 1) },
	{ "irq", "softirq_entry", FIELD("unsigned int vec", 8, 4, 0) },
	{ "irq", "softirq_exit", FIELD("unsigned int vec", 8, 4, 0) },
};

/* clang-format on */

uint32_t tp_tid_offset;

static void put_text(GByteArray *to, const char *text)
{
	put(to, text, strlen(text) + 1);
}

static void put_system(GByteArray *to, int which, const char *states)
{
	g_autofree char *format = g_strdup_printf(
		"name: %s\nID: %d\nformat:\n%s\n%s\nprint fmt: \"%%s\", __print_flags(REC->prev_state, \"|\", %s)\n",
		tracepoints[which].name, FIRST_ID + which, common,
		tracepoints[which].fields, states);

	put_text(to, tracepoints[which].system);
	put32(to, 1);
	put64(to, strlen(format));
	put(to, format, strlen(format));
}

static void put_head(GByteArray *to)
{
	put_text(to, "\027\010Dtracing0.6");
	put16(to, 8 << 8); /* little-endian, with longs of 8 bytes */
	put32(to, 4096);
	put_text(to, "header_page");
	put64(to, 0);
	put_text(to, "header_event");
	put64(to, 0);
	put32(to, 0); /* ftrace's own formats */
}

void tp_record(struct capture *c, unsigned int set, const char *states)
{
	GByteArray *data = c->features[FEATURE_TRACING_DATA];
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_RAW };

	c->lacks_switch_records = true;
	c->lacks_trace = true;
	tp_tid_offset = 0;
	put_head(data);
	put32(data, __builtin_popcount(set));
	for (int which = 0; which < TRACEPOINTS; which++) {
		if (!(set & 1 << which))
			continue;
		attr.config = FIRST_ID + which;
		perf_add_event(c, tracepoints[which].name, attr);
		put_system(data, which, states);
	}
	put_zeros(data, 16); /* no symbols, printk formats or command names */
}

int tp_event(const struct capture *c, enum tracepoint which)
{
	for (unsigned int i = 0; i < c->events->len; i++)
		if (g_array_index(c->events, struct event, i).attr.config ==
		    FIRST_ID + which)
			return FIRST_EVENT + (int)i;
	g_error("%s is not recorded", tracepoints[which].name);
}

struct perf_event_attr *tp_attr(struct capture *c, enum tracepoint which)
{
	return &g_array_index(c->events, struct event,
			      tp_event(c, which) - FIRST_EVENT)
			.attr;
}

void tp_data_to_record(struct capture *c, bool inside)
{
	GByteArray *data = c->features[FEATURE_TRACING_DATA];
	g_autoptr(GByteArray) body = g_byte_array_new();

	put_padding(data, 8);
	put32(body, data->len);
	if (inside)
		put_array(body, data);
	else
		put32(body, 0);
	perf_put_record(c->records, RECORD_TRACING_DATA, 0, body);
	if (!inside)
		put_array(c->records, data);
	g_byte_array_set_size(data, 0);
}

static uint32_t tid_of(const struct task *task)
{
	return task->tid ? task->tid + tp_tid_offset : 0;
}

static GByteArray *begin_raw(enum tracepoint which, uint8_t flags,
			     const struct task *current)
{
	GByteArray *raw = g_byte_array_new();

	put32(raw, 0); /* its size */
	put16(raw, FIRST_ID + which);
	put16(raw, flags);
	put32(raw, tid_of(current));
	return raw;
}

static void put_task(GByteArray *raw, const struct task *task)
{
	put(raw, task->comm, strlen(task->comm));
	put_zeros(raw, 16 - strlen(task->comm));
	put32(raw, tid_of(task));
}

static void end_raw(struct capture *c, enum tracepoint which, uint64_t time,
		    const struct task *current, GByteArray *raw)
{
	put_padding(raw, 8);
	set_int(raw, 0, raw->len - 4, 4);
	perf_sample_of(c, tp_event(c, which), time, current, (void *)raw->data,
		       raw->len / 8);
	g_byte_array_unref(raw);
}

void tp_switch(struct capture *c, uint64_t time, const struct task *prev,
	       uint64_t state, const struct task *next)
{
	GByteArray *raw = begin_raw(TP_SWITCH, 0, prev);

	put_task(raw, prev);
	put64(raw, state);
	put_task(raw, next);
	end_raw(c, TP_SWITCH, time, prev, raw);
}

void tp_about(struct capture *c, enum tracepoint which, uint64_t time,
	      const struct task *current, uint8_t flags,
	      const struct task *task, uint64_t value)
{
	GByteArray *raw = begin_raw(which, flags, current);

	put_task(raw, task);
	put64(raw, value);
	end_raw(c, which, time, current, raw);
}

void tp_irq(struct capture *c, enum tracepoint which, uint64_t time,
	    const struct task *current)
{
	GByteArray *raw = begin_raw(which, 0, current);

	put32(raw, 3);
	put32(raw, sizeof("eth0") << 16 | 16);
	put_text(raw, "eth0");
	end_raw(c, which, time, current, raw);
}
