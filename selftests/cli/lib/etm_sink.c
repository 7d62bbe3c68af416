// SPDX-License-Identifier: GPL-2.0-only
#include "etm_sink.h"

#include <linux/perf_event.h>

#include "perf_file.h"

#define FRAME_SIZE 16
#define FRAMES_IN_A_TURN 7
#define PACKET_IGNORE 0x70
#define RECORD_HW_ID 21
#define RECORD_AUXTRACE 71
#define HW_ID_HAS_SINK (1ULL << 56)

GByteArray *take_trace(struct capture *c)
{
	GByteArray *trace = capture_trace(c);

	c->cpus[c->cpu].trace = g_byte_array_new();
	return trace;
}

static void put_frame(GByteArray *to, const struct sink_input *input,
		      size_t *at, bool with_id)
{
	uint8_t frame[FRAME_SIZE] = { input->id << 1 | 1 };

	for (int i = with_id; i < FRAME_SIZE - 1; i++, (*at)++) {
		frame[i] = *at < input->trace->len ? input->trace->data[*at] :
						     PACKET_IGNORE;
		if (i % 2)
			continue;
		frame[FRAME_SIZE - 1] |= (frame[i] & 1) << i / 2;
		frame[i] &= ~1;
	}
	put(to, frame, sizeof(frame));
}

void sink_format(struct capture *c, const struct sink_input *inputs,
		 size_t count)
{
	g_autofree size_t *at = g_new0(size_t, count);
	size_t before;

	do {
		before = capture_trace(c)->len;
		for (size_t i = 0; i < count; i++)
			for (int n = 0; n < FRAMES_IN_A_TURN &&
					at[i] < inputs[i].trace->len;
			     n++)
				put_frame(capture_trace(c), &inputs[i], &at[i],
					  !n);
	} while (capture_trace(c)->len > before);
	for (size_t i = 0; i < count; i++)
		g_byte_array_unref(inputs[i].trace);
}

void sink_format_as(struct capture *c, uint8_t id)
{
	sink_format(c, &(struct sink_input){ id, take_trace(c) }, 1);
}

void sink_barrier(struct capture *c)
{
	for (int i = 0; i < FRAME_SIZE / 4; i++)
		put32(capture_trace(c), 0x7fffffff);
}

static void add_record(struct capture *c, uint32_t type, unsigned int cpu,
		       uint64_t time, GByteArray *body)
{
	put64(body, 0); /* pid and tid */
	put64(body, time);
	put64(body, cpu);
	put64(body, TRACE_ID(0));
	perf_put_record(c->records, type, 0, body);
}

void sink_connect(struct capture *c, unsigned int cpu, uint8_t id,
		  uint32_t sink)
{
	g_autoptr(GByteArray) body = g_byte_array_new();

	put64(body, HW_ID_HAS_SINK | (uint64_t)sink << 8 | id);
	add_record(c, RECORD_HW_ID, cpu, 0, body);
}

void sink_drain(struct capture *c, unsigned int cpu, uint64_t time,
		uint64_t flags)
{
	g_autoptr(GByteArray) trace = take_trace(c);
	g_autoptr(GByteArray) span = g_byte_array_new();
	g_autoptr(GByteArray) header = g_byte_array_new();

	put64(span, 0);
	put64(span, trace->len);
	put64(span, flags);
	add_record(c, PERF_RECORD_AUX, cpu, time, span);

	put_padding(trace, 8);
	put64(header, trace->len);
	put_zeros(header, 16); /* offset and reference */
	put32(header, cpu);
	put32(header, -1);
	put64(header, cpu);
	perf_put_record(c->records, RECORD_AUXTRACE, 0, header);
	put_array(c->records, trace);
}
