// SPDX-License-Identifier: GPL-2.0-only
#include "markers.h"

#include "kernel.h"

#define COMM_SIZE 16
#define HOOK_FTRACE 1
#define HOOK_TRACEPOINT 3
#define INFO_FTRACE_ALONE 1

enum {
	RECORD_SWITCH = 1,
	RECORD_LOST = 2,
	RECORD_START = 3,
	RECORD_STOP = 4,
	RECORD_EXISTING = 5,
	RECORD_FORK = 6,
	RECORD_RENAME = 8,
	RECORD_EXIT = 9,
	RECORD_WAKEUP = 11,
	RECORD_IRQ_ENTRY = 12,
	RECORD_IRQ_EXIT = 13,
	RECORD_SLEEP = 14,
};

enum {
	BLOCK_INFO = 1,
	BLOCK_RECORDS = 3,
	BLOCK_TASKS = 4,
	BLOCK_END = 5,
	BLOCK_TRIGGER = 10,
	BLOCK_CALLS = 11,
	BLOCK_WAITS = 12,
	BLOCK_THROTTLES = 13,
};

enum {
	WAITS_STACK = 1,
	WAITS_WAIT = 2,
	WAITS_SAMPLE = 3,
	WAITS_THROTTLE = 4,
	WAITS_STOLEN = 5,
};

static void put_header(GByteArray *to, uint16_t type, uint16_t size,
		       uint32_t flags)
{
	put16(to, type);
	put16(to, size);
	put32(to, flags);
}

static void put_ids(GByteArray *to, const struct task *task)
{
	put32(to, task->pid);
	put32(to, task->tid);
}

static void put_task(GByteArray *to, uint16_t type, uint64_t stamp,
		     const struct task *task)
{
	char comm[COMM_SIZE] = {};

	g_strlcpy(comm, task->comm, sizeof(comm));
	put_header(to, type, 64, 0);
	put64(to, stamp);
	put_ids(to, task);
	put_zeros(to, 8); /* the task that it came from */
	put_ids(to, task); /* in its own namespace */
	put64(to, 0); /* cgroup */
	put(to, comm, sizeof(comm));
}

static GByteArray *ring(struct capture *c)
{
	return c->cpus[c->cpu].markers;
}

void mark_existing(struct capture *c, const struct task *task)
{
	put_task(c->task_table, RECORD_EXISTING, capture_counter(c, 0), task);
}

void mark_start(struct capture *c, uint64_t time, const struct task *task)
{
	put_task(ring(c), RECORD_START, capture_counter(c, time), task);
}

void mark_stop(struct capture *c, uint64_t time, const struct task *task)
{
	put_task(ring(c), RECORD_STOP, capture_counter(c, time), task);
}

void mark_rename(struct capture *c, uint64_t time, const struct task *task)
{
	put_task(ring(c), RECORD_RENAME, capture_counter(c, time), task);
}

void mark_fork(struct capture *c, uint64_t time, const struct task *task)
{
	put_task(ring(c), RECORD_FORK, capture_counter(c, time), task);
}

void mark_exit(struct capture *c, uint64_t time, const struct task *task)
{
	put_task(ring(c), RECORD_EXIT, capture_counter(c, time), task);
}

void mark_switch_flagged(struct capture *c, uint64_t begin, uint64_t end,
			 const struct task *prev, const struct task *next,
			 uint32_t flags)
{
	put_header(ring(c), RECORD_SWITCH, 40, flags);
	put64(ring(c), capture_counter(c, begin));
	put64(ring(c), capture_counter(c, end));
	put_ids(ring(c), prev);
	put_ids(ring(c), next);
}

void mark_switch(struct capture *c, uint64_t begin, uint64_t end,
		 const struct task *prev, const struct task *next)
{
	mark_switch_flagged(c, begin, end, prev, next, 0);
}

void mark_lost(struct capture *c, uint64_t begin, uint64_t end,
	       uint64_t switches)
{
	put_header(ring(c), RECORD_LOST, 40, 0);
	put64(ring(c), capture_counter(c, begin));
	put64(ring(c), capture_counter(c, end));
	put64(ring(c), switches);
	put64(ring(c), 0);
}

void mark_wakeup(struct capture *c, uint64_t time, const struct task *waker,
		 const struct task *task)
{
	put_header(ring(c), RECORD_WAKEUP, 32, !waker);
	put64(ring(c), capture_counter(c, time));
	put_ids(ring(c), task);
	put_ids(ring(c), waker ?: &idle);
}

void mark_sleep(struct capture *c, uint64_t time, uint64_t user_ip)
{
	put_header(ring(c), RECORD_SLEEP, 24, 0);
	put64(ring(c), capture_counter(c, time));
	put64(ring(c), user_ip);
}

static void put_irq(struct capture *c, uint16_t type, uint64_t time,
		    const char *name)
{
	char padded[20] = {};

	g_strlcpy(padded, name ?: "", sizeof(padded));
	put_header(ring(c), type, 40, !name);
	put64(ring(c), capture_counter(c, time));
	put32(ring(c), 3);
	put(ring(c), padded, sizeof(padded));
}

void mark_irq_entry(struct capture *c, uint64_t time, const char *name)
{
	put_irq(c, RECORD_IRQ_ENTRY, time, name);
}

void mark_irq_exit(struct capture *c, uint64_t time, const char *name)
{
	put_irq(c, RECORD_IRQ_EXIT, time, name);
}

/* Returns its number. */
static uint32_t put_stack(struct capture *c, const uint64_t *ips, bool is_cut)
{
	size_t count = 0;

	if (!ips)
		return 0;
	while (ips[count])
		count++;
	put_header(c->waits, WAITS_STACK, 8 + 8 * count, is_cut);
	for (size_t i = 0; i < count; i++)
		put64(c->waits, ips[i]);
	return ++c->stacks;
}

void mark_wait(struct capture *c, uint64_t from, uint64_t until,
	       const struct task *task, struct marked_wait wait)
{
	uint32_t stack = put_stack(c, wait.stack, wait.is_cut);
	char name[24] = {};

	g_strlcpy(name, wait.syscall ?: "", sizeof(name));
	put_header(c->waits, WAITS_WAIT, 72,
		   wait.is_iowait | (wait.priority ? 2 : 0));
	put64(c->waits, capture_counter(c, from));
	put64(c->waits, until ? capture_counter(c, until) : 0);
	put_ids(c->waits, task);
	put64(c->waits, wait.argument);
	put32(c->waits, stack);
	put16(c->waits, wait.priority);
	put16(c->waits, wait.object | wait.wake_source << 8);
	put(c->waits, name, sizeof(name));
}

void mark_stack_sample(struct capture *c, uint64_t time,
		       const struct task *task, uint32_t period_ns,
		       const uint64_t *stack)
{
	uint32_t number = put_stack(c, stack, false);

	put_header(c->waits, WAITS_SAMPLE, 32, 0);
	put64(c->waits, capture_counter(c, time));
	put_ids(c->waits, task);
	put32(c->waits, number);
	put32(c->waits, period_ns);
}

void mark_throttle(struct capture *c, uint64_t from, uint64_t until,
		   const struct task *task, const char *cgroup)
{
	size_t length = strlen(cgroup), padding = 8 - length % 8;

	put_header(c->throttles, WAITS_THROTTLE, 32 + length + padding, 0);
	put64(c->throttles, capture_counter(c, from));
	put64(c->throttles, capture_counter(c, until));
	put_ids(c->throttles, task);
	put(c->throttles, cgroup, length);
	put_zeros(c->throttles, padding);
}

void mark_steal(struct capture *c, uint64_t from, uint64_t until)
{
	put_header(c->throttles, WAITS_STOLEN, 32, 0);
	put64(c->throttles, capture_counter(c, from));
	put64(c->throttles, capture_counter(c, until));
	put64(c->throttles, c->cpu);
	c->has_steal = true;
}

static void put_block(GByteArray *to, uint16_t type, uint16_t cpu,
		      const GByteArray *body)
{
	put16(to, type);
	put16(to, cpu);
	put32(to, body->len);
	put_array(to, body);
}

static void put_info(const struct capture *c, GByteArray *to)
{
	g_autoptr(GByteArray) body = g_byte_array_new();

	put32(body, c->unit->machine);
	put32(body, c->stamp_error ? HOOK_TRACEPOINT : HOOK_FTRACE);
	put32(body, INFO_FTRACE_ALONE | c->info_flags);
	put32(body, 0); /* the slowest core is not known */
	put64(body, 1000000000 / c->clock.ns_per_tick);
	put64(body, 1); /* the counter's step */
	put64(body, c->stamp_error ? 0 : kernel_address("tmk_probe"));
	put64(body, c->stamp_error ? 0 : kernel_address("tmk_hook"));
	put64(body, c->stamp_error ? 0 : kernel_pc("ftrace_caller"));
	put64(body, 0); /* current_task */
	if (c->stamp_error)
		put64(body, c->stamp_error / c->clock.ns_per_tick);
	put_block(to, BLOCK_INFO, 0, body);
}

static void put_trigger(const struct capture *c, GByteArray *to)
{
	g_autoptr(GByteArray) body = g_byte_array_new();

	put64(body, capture_counter(c, 1000));
	put64(body, capture_counter(c, 2000));
	put64(body, capture_counter(c, 8000));
	put_ids(body, &ann);
	put_string(body, c->trigger);
	put_block(to, BLOCK_TRIGGER, 0, body);
}

static void put_usual_call(const struct capture *c, GByteArray *to)
{
	g_autoptr(GByteArray) body = g_byte_array_new();
	size_t length = strlen(c->trigger), padding = 8 - length % 8;

	put64(body, 5000);
	put64(body, 0); /* lost */
	put32(body, length + padding);
	put32(body, 24);
	put(body, c->trigger, length);
	put_zeros(body, padding);
	put64(body, capture_counter(c, c->usual_from));
	put64(body, capture_counter(c, c->usual_until));
	put_ids(body, &ann);
	put_block(to, BLOCK_CALLS, 0, body);
}

/* The block claims an hour, which holds the times of any test. */
static void put_waits(const struct capture *c, GByteArray *to, uint16_t type,
		      const GByteArray *records)
{
	g_autoptr(GByteArray) body = g_byte_array_new();

	put32(body, 40);
	put32(body, c->has_steal);
	put64(body, capture_counter(c, 0));
	put64(body, capture_counter(c, 3600000000000));
	put64(body, c->least_wait_ns ?: 1000);
	put64(body, type == BLOCK_WAITS ? c->lost_waits : 0);
	put_array(body, records);
	put_block(to, type, 0, body);
}

void markers_save(const struct capture *c, const char *path)
{
	g_autoptr(GByteArray) file = g_byte_array_new();
	g_autoptr(GByteArray) nothing = g_byte_array_new();

	put(file, "TIDEMARK", 8);
	put32(file, 1);
	put32(file, 16);
	put_info(c, file);
	if (c->task_table->len)
		put_block(file, BLOCK_TASKS, 0, c->task_table);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (c->cpus[cpu].markers->len)
			put_block(file, BLOCK_RECORDS, cpu,
				  c->cpus[cpu].markers);
	if (c->waits->len || c->throttles->len || c->least_wait_ns) {
		put_waits(c, file, BLOCK_WAITS, c->waits);
		put_waits(c, file, BLOCK_THROTTLES, c->throttles);
	}
	if (c->trigger)
		put_trigger(c, file);
	if (c->usual_until)
		put_usual_call(c, file);
	put_block(file, BLOCK_END, 0, nothing);
	save_array(path, file);
}
