// SPDX-License-Identifier: GPL-2.0-only
#include "capture.h"

#include "kernel.h"
#include "markers.h"
#include "perf_file.h"
#include "spe.h"

const struct task ann = { 100, 101, "ann" };
const struct task bob = { 200, 201, "bob" };
const struct task cyd = { 300, 301, "cyd" };
const struct task idle = { 0, 0, "swapper" };

void capture_init(struct capture *c)
{
	*c = (struct capture){
		.unit = &spe_unit,
		.clock = { .ns_per_tick = 1,
			   .counter_at_zero = 7000000,
			   .mask = (1ULL << 56) - 1 },
		.records = g_byte_array_new(),
		.events = g_array_new(FALSE, FALSE, sizeof(struct event)),
		.task_table = g_byte_array_new(),
		.waits = g_byte_array_new(),
		.throttles = g_byte_array_new(),
		.owners = g_ptr_array_new(),
	};
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		c->cpus[cpu].trace = g_byte_array_new();
		c->cpus[cpu].markers = g_byte_array_new();
	}
	for (int bit = 0; bit < PERF_FEATURES; bit++)
		c->features[bit] = g_byte_array_new();
}

void capture_deinit(struct capture *c)
{
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		g_byte_array_unref(c->cpus[cpu].trace);
		g_byte_array_unref(c->cpus[cpu].markers);
	}
	for (int bit = 0; bit < PERF_FEATURES; bit++)
		g_byte_array_unref(c->features[bit]);
	g_byte_array_unref(c->records);
	g_array_unref(c->events);
	g_byte_array_unref(c->task_table);
	g_byte_array_unref(c->waits);
	g_byte_array_unref(c->throttles);
	g_ptr_array_unref(c->owners);
}

uint64_t capture_counter(const struct capture *c, uint64_t time)
{
	const struct clock *clock = &c->clock;

	return (clock->counter_at_zero + time / clock->ns_per_tick) &
	       clock->mask;
}

GByteArray *capture_trace(struct capture *c)
{
	return c->cpus[c->cpu].trace;
}

static bool has_markers(const struct capture *c)
{
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (c->cpus[cpu].markers->len)
			return true;
	return false;
}

void capture_save(struct capture *c)
{
	perf_save_file(c, "capture/perf.data");
	kernel_save_kallsyms("capture/kallsyms", 0);
	if (has_markers(c))
		markers_save(c, "capture/markers");
}
