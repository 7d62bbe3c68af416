// SPDX-License-Identifier: GPL-2.0-only
#include "perf_file.h"

#include <linux/perf_event.h>
#include <zstd.h>

#define ATTR_SIZE PERF_ATTR_SIZE_VER7
#define USUAL_EVENTS 2
#define TIME_SHIFT 10
#define COMPRESSED_PIECE 40

void perf_add_build_id(struct capture *c, const char *path, const char *id)
{
	g_autoptr(GByteArray) body = g_byte_array_new();

	put32(body, -1);
	put(body, id, 20);
	put_zeros(body, 4);
	put_string(body, path);
	perf_put_record(c->features[FEATURE_BUILD_ID], 0,
			*path == '[' ? PERF_RECORD_MISC_KERNEL :
				       PERF_RECORD_MISC_USER,
			body);
}

static void drain_cpu(struct capture *c, int number)
{
	g_autoptr(GByteArray) body = g_byte_array_new();
	struct cpu *cpu = &c->cpus[number];
	uint64_t offset = cpu->written;

	cpu->written += cpu->trace->len;
	put_padding(cpu->trace, 8);
	put64(body, cpu->trace->len);
	put64(body, offset);
	put64(body, capture_counter(c, 0));
	put32(body, number);
	put32(body, -1);
	put32(body, number);
	put32(body, 0);
	perf_put_record(c->records, RECORD_AUXTRACE, 0, body);
	put_array(c->records, cpu->trace);
	g_byte_array_set_size(cpu->trace, 0);
}

void perf_drain(struct capture *c)
{
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (c->cpus[cpu].trace->len)
			drain_cpu(c, cpu);
}

void perf_compress(struct capture *c)
{
	size_t room = ZSTD_compressBound(c->records->len);
	g_autofree char *packed = g_malloc(room);
	ZSTD_outBuffer out = { packed, room, 0 };
	ZSTD_inBuffer in = { c->records->data, c->records->len, 0 };
	GByteArray *feature = c->features[FEATURE_COMPRESSED];
	ZSTD_CCtx *zstd = ZSTD_createCCtx();

	/* perf flushes its stream, and never ends it. */
	if (ZSTD_compressStream2(zstd, &out, &in, ZSTD_e_flush))
		g_error("cannot compress the records");
	ZSTD_freeCCtx(zstd);

	g_byte_array_set_size(c->records, 0);
	for (size_t at = 0; at < out.pos; at += COMPRESSED_PIECE) {
		g_autoptr(GByteArray) body = g_byte_array_new();

		put(body, packed + at, MIN(COMPRESSED_PIECE, out.pos - at));
		perf_put_record(c->records, RECORD_COMPRESSED, 0, body);
	}
	put32(feature, 0); /* version */
	put32(feature, 1); /* zstd */
	put32(feature, 3); /* level */
	put32(feature, 1); /* ratio */
	put32(feature, 1 << 20); /* buffer length */
}

void perf_set_feature(struct capture *c, int feature, const char *text)
{
	g_byte_array_set_size(c->features[feature], 0);
	perf_put_text(c->features[feature], text);
}

static int count_events(const struct capture *c)
{
	return USUAL_EVENTS + (int)c->events->len;
}

int perf_add_event(struct capture *c, const char *name,
		   struct perf_event_attr attr)
{
	struct event event = { attr, name };

	g_array_append_val(c->events, event);
	return count_events(c) - 1;
}

static struct event event_at(const struct capture *c, int number)
{
	struct event trace = { c->trace_attr, "trace" };
	struct event sideband = {
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = PERF_COUNT_SW_DUMMY,
			  .sample_period = 1,
			  .context_switch = !c->lacks_switch_records },
		.name = "dummy",
	};

	if (number >= USUAL_EVENTS)
		return g_array_index(c->events, struct event,
				     number - USUAL_EVENTS);
	trace.attr.type = UNIT_PMU_TYPE;
	trace.attr.config |= c->unit->config;
	trace.attr.sample_period = trace.attr.sample_period ?: 1;
	return number ? sideband : trace;
}

static struct perf_event_attr attr_of(const struct capture *c, int event)
{
	struct perf_event_attr attr = event_at(c, event).attr;

	attr.size = ATTR_SIZE;
	attr.sample_type |= USUAL_FIELDS;
	attr.sample_id_all = 1;
	attr.use_clockid = c->clock.has_clockid;
	return attr;
}

static void put_attr(const struct capture *c, GByteArray *to, int event)
{
	struct perf_event_attr attr = attr_of(c, event);

	put(to, &attr, ATTR_SIZE);
}

static void put_ids(GByteArray *to, int event)
{
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		put64(to, EVENT_ID(event, cpu));
}

static void put_event_names(const struct capture *c, GByteArray *to)
{
	put32(to, count_events(c));
	put32(to, ATTR_SIZE);
	for (int event = 0; event < count_events(c); event++) {
		put_attr(c, to, event);
		put32(to, MAX_CPUS);
		perf_put_text(to, event_at(c, event).name);
		put_ids(to, event);
	}
}

static void put_time_conv(const struct clock *clock, GByteArray *to)
{
	g_autoptr(GByteArray) body = g_byte_array_new();

	put64(body, TIME_SHIFT);
	put64(body, clock->ns_per_tick << TIME_SHIFT);
	put64(body, -(clock->counter_at_zero * clock->ns_per_tick));
	if (clock->form == TIME_CONV_LONG) {
		put64(body, clock->counter_at_zero);
		put64(body, clock->mask);
		put64(body, 0x0101); /* cap_user_time_zero and _short */
	}
	perf_put_record(to, RECORD_TIME_CONV, 0, body);
}

static void put_prologue(const struct capture *c, GByteArray *to)
{
	g_autoptr(GByteArray) info = g_byte_array_new();

	if (c->clock.form != TIME_CONV_ABSENT)
		put_time_conv(&c->clock, to);
	if (c->lacks_trace)
		return;
	c->unit->put_info(c, info);
	perf_put_record(to, RECORD_AUXTRACE_INFO, 0, info);
}

static void finish(struct capture *c)
{
	perf_drain(c);
	if (c->features[FEATURE_ARCH]->len)
		return;
	perf_set_feature(c, FEATURE_ARCH, c->unit->arch);
	if (c->events->len)
		put_event_names(c, c->features[FEATURE_EVENT_DESC]);
	put32(c->features[FEATURE_NRCPUS], MAX_CPUS);
	put32(c->features[FEATURE_NRCPUS], MAX_CPUS);
}

static void save_with_header(const struct capture *c, const char *path,
			     bool with_records)
{
	struct perf_event_attr attrs[PERF_MAX_EVENTS];
	g_autoptr(GByteArray) data = g_byte_array_new();
	g_autoptr(GByteArray) bytes = NULL;
	struct perf_file file = { .nr_events = count_events(c),
				  .attr_size = ATTR_SIZE,
				  .data = data };

	for (int event = 0; event < count_events(c); event++) {
		GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));

		for (int cpu = 0; cpu < MAX_CPUS; cpu++)
			g_array_append_vals(
				ids, &(uint64_t){ EVENT_ID(event, cpu) }, 1);
		attrs[event] = attr_of(c, event);
		file.events[event] =
			(struct perf_file_event){ &attrs[event], ids };
	}
	for (int bit = 0; bit < PERF_FEATURES; bit++)
		file.features[bit] = c->features[bit]->len ? c->features[bit] :
							     NULL;
	put_prologue(c, data);
	if (with_records)
		put_array(data, c->records);

	bytes = perf_file_pack(&file);
	save_array(path, bytes);
	for (int event = 0; event < count_events(c); event++)
		g_array_unref(file.events[event].ids);
}

void perf_save_file(struct capture *c, const char *path)
{
	finish(c);
	save_with_header(c, path, true);
}

void perf_save_directory(struct capture *c, const char *path)
{
	g_autofree char *header = g_build_filename(path, "data", NULL);
	g_autofree char *first = g_strconcat(header, ".0", NULL);
	g_autofree char *second = g_strconcat(header, ".1", NULL);

	finish(c);
	put64(c->features[FEATURE_DIR_FORMAT], 1);
	save_with_header(c, header, false);
	g_byte_array_set_size(c->features[FEATURE_DIR_FORMAT], 0);
	save_array(first, c->records);
	save_data(second, "", 0);
}

void perf_save_pipe(struct capture *c, const char *path)
{
	g_autoptr(GByteArray) file = g_byte_array_new();

	finish(c);
	put(file, "PERFILE2", 8);
	put64(file, 16);
	for (int event = 0; event < count_events(c); event++) {
		g_autoptr(GByteArray) body = g_byte_array_new();

		put_attr(c, body, event);
		put_ids(body, event);
		perf_put_record(file, RECORD_ATTR, 0, body);
	}
	for (int bit = 0; bit < PERF_FEATURES; bit++) {
		g_autoptr(GByteArray) body = g_byte_array_new();

		put64(body, bit);
		put_array(body, c->features[bit]);
		if (c->features[bit]->len)
			perf_put_record(file, RECORD_FEATURE, 0, body);
	}
	put_prologue(c, file);
	put_array(file, c->records);
	save_array(path, file);
}
