// SPDX-License-Identifier: GPL-2.0-only
/* The parts of a perf.data header that decoding needs. */
#include <elf.h>

#include "capture/perf_tracing.h"
#include "util/text.h"

#define BUILD_ID_SIZE 20
#define MISC_BUILD_ID_SIZE BIT(15)

static const char *take_string(struct tmk_perf_file *perf, struct tmk_cursor *c)
{
	u32 size = tmk_take_u32(c);

	return tmk_intern(tmk_take(c, size), perf->sideband->strings);
}

const char *tmk_perf_intern_build_id(struct tmk_perf_file *perf,
				     struct tmk_cursor bytes)
{
	g_autofree char *hex =
		tmk_hex(bytes.pos, MIN(bytes.left, BUILD_ID_SIZE));
	if (!hex[strspn(hex, "0")])
		return NULL;
	return g_string_chunk_insert_const(perf->sideband->strings, hex);
}

void tmk_perf_add_build_id(struct tmk_perf_file *perf, u16 misc,
			   struct tmk_cursor body)
{
	u16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct tmk_cursor bytes;
	const char *id;
	u8 size;

	tmk_take_u32(&body); /* pid */
	bytes = tmk_take(&body, BUILD_ID_SIZE);
	size = tmk_take_u32(&body);
	if (body.overrun || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	if (misc & MISC_BUILD_ID_SIZE)
		bytes.left = MIN(bytes.left, size);
	id = tmk_perf_intern_build_id(perf, bytes);
	if (id)
		g_hash_table_insert(perf->sideband->build_ids,
				    (char *)tmk_intern(body,
						       perf->sideband->strings),
				    (char *)id);
}

static void add_build_ids(struct tmk_perf_file *perf, struct tmk_cursor c)
{
	while (c.left) {
		u16 misc, size;

		tmk_take_u32(&c);
		misc = tmk_take_u16(&c);
		size = tmk_take_u16(&c);
		if (size < sizeof(struct perf_event_header))
			return;
		size -= sizeof(struct perf_event_header);
		tmk_perf_add_build_id(perf, misc, tmk_take(&c, size));
	}
}

static void add_host(struct tmk_perf_file *perf, struct tmk_cursor c)
{
	perf->sideband->host = take_string(perf, &c);
}

static void add_release(struct tmk_perf_file *perf, struct tmk_cursor c)
{
	perf->sideband->release = take_string(perf, &c);
	/* The flag for a preemption came with Linux 4.17. */
	perf->sideband->records_tell_states |=
		strverscmp(perf->sideband->release, "4.17") >= 0;
}

static void check_cpus(struct tmk_perf_file *perf, struct tmk_cursor c)
{
	tmk_check_cpu(perf->notes, perf->name, tmk_minus(tmk_take_u32(&c), 1));
	perf->online_cpus = tmk_take_u32(&c);
}

static void add_cpuid(struct tmk_perf_file *perf, struct tmk_cursor c)
{
	perf->cpuid = take_string(perf, &c);
}

static void add_arch(struct tmk_perf_file *perf, struct tmk_cursor c)
{
	const char *arch = take_string(perf, &c);

	if (!strcmp(arch, "aarch64") || !strcmp(arch, "arm64"))
		perf->sideband->machine = EM_AARCH64;
	else if (!strcmp(arch, "x86_64"))
		perf->sideband->machine = EM_X86_64;
}

static void add_event_names(struct tmk_perf_file *perf, struct tmk_cursor c)
{
	u32 count = tmk_take_u32(&c);
	u32 attr_size = tmk_take_u32(&c);

	for (u32 i = 0; i < MIN(count, perf->events->len); i++) {
		struct tmk_perf_event *event = perf->events->pdata[i];
		const char *name;
		u32 ids;

		tmk_take(&c, attr_size);
		ids = tmk_take_u32(&c);
		name = take_string(perf, &c);
		tmk_take_array(&c, ids, sizeof(u64));
		if (c.overrun)
			return;
		event->name = name;
	}
}

/* @before precedes @arg. Before a filter, it names the events that get it. */
static bool limits_evidence(const char *arg, const char *before)
{
	if (g_str_has_prefix(arg, "--fil") ||
	    g_str_has_prefix(arg, "--exclude-p"))
		return !strchr(before, ':') || strpbrk(before, "*?[") ||
		       strstr(before, "sched") || strstr(before, "irq");
	return g_str_has_prefix(arg, "-G") ||
	       g_str_has_prefix(arg, "--cgroup") ||
	       g_str_has_prefix(arg, "--control");
}

/* Only the command line tells of a filter, a cgroup or events that were paused. */
static void check_command(struct tmk_perf_file *perf, struct tmk_cursor c)
{
	const char *before = "";

	for (u32 count = tmk_take_u32(&c); count && !c.overrun; count--) {
		const char *arg = take_string(perf, &c);

		if (!strcmp(arg, "--"))
			return;
		perf->may_filter |= limits_evidence(arg, before);
		before = arg;
	}
}

static void (*const readers[])(struct tmk_perf_file *, struct tmk_cursor) = {
	[TMK_FEATURE_TRACING_DATA] = tmk_perf_add_tracing_data,
	[TMK_FEATURE_BUILD_ID] = add_build_ids,
	[TMK_FEATURE_HOSTNAME] = add_host,
	[TMK_FEATURE_OSRELEASE] = add_release,
	[TMK_FEATURE_ARCH] = add_arch,
	[TMK_FEATURE_NRCPUS] = check_cpus,
	[TMK_FEATURE_CPUID] = add_cpuid,
	[TMK_FEATURE_CMDLINE] = check_command,
	[TMK_FEATURE_EVENT_DESC] = add_event_names,
};

bool tmk_perf_wants_feature(u64 feature)
{
	return feature < ARRAY_SIZE(readers) && readers[feature];
}

void tmk_perf_locate_feature(struct tmk_perf_file *perf, u64 feature,
			     struct tmk_log_range range)
{
	g_array_append_vals(perf->features,
			    &(struct tmk_perf_feature){ feature, range }, 1);
	perf->sideband->events++;
}

void tmk_perf_add_feature(struct tmk_perf_file *perf, u64 feature,
			  struct tmk_cursor data)
{
	if (tmk_perf_wants_feature(feature))
		readers[feature](perf, data);
}
