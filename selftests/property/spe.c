// SPDX-License-Identifier: GPL-2.0-only
/* A remembered layout must read a record just as parsing its packets does. */
#include "decode/source.h"
#include "property.h"

#define RECORDS 20000
#define SHAPES 160

/* Headers of the optional packets; 0 is padding, and 0x8e is unknown. */
static const u8 optional[] = { 0x00, 0x00, 0x48, 0x49, 0x4a, 0x42, 0x52,
			       0x62, 0x43, 0x53, 0x64, 0x65, 0x98, 0x99,
			       0x9a, 0xb1, 0xb2, 0xb3, 0xb4, 0x8e };

static int collect(void *events, struct tmk_row *rows, size_t count)
{
	for (size_t i = 0; i < count; i++)
		g_array_append_vals(events, rows[i].event, 1);
	return 0;
}

static void put_packet(GByteArray *trace, GRand *payloads, u8 header)
{
	g_byte_array_append(trace, &header, 1);
	for (int i = header > 1 ? 1 << (header >> 4 & 3) : 0; i; i--)
		g_byte_array_append(trace, &(u8){ g_rand_int(payloads) }, 1);
}

static void put_record(GByteArray *trace, GRand *payloads)
{
	g_autoptr(GRand) shape =
		g_rand_new_with_seed(g_rand_int_range(payloads, 0, SHAPES));

	put_packet(trace, payloads, 0xb0);
	for (int i = g_rand_int_range(shape, 0, 16); i; i--)
		put_packet(
			trace, payloads,
			optional[g_rand_int_range(shape, 0, sizeof(optional))]);
	put_packet(trace, payloads,
		   g_rand_int_range(shape, 0, 4) ? 0x71 : 0x01);
}

static void decode(struct tmk_owner_cursor *cursor, struct tmk_chunk chunk,
		   const u8 *data, size_t size)
{
	chunk.data = data;
	chunk.size = size;
	g_clear_pointer(&cursor->cache[TMK_SOURCE_SPE], g_free);
	tmk_spe_source.decode(&chunk, cursor);
	tmk_owner_cursor_flush(cursor);
}

static void assert_same(const struct tmk_event *a, const struct tmk_event *b)
{
	g_assert_cmpuint(a->has, ==, b->has);
	g_assert_cmpuint(a->ip, ==, b->ip);
	g_assert_cmpuint(a->counter, ==, b->counter);
	g_assert_cmpuint(a->context, ==, b->context);
	g_assert_cmpuint(a->op.operation, ==, b->op.operation);
	g_assert_cmpuint(a->op.events, ==, b->op.events);
	g_assert_cmpuint(a->op.data_source, ==, b->op.data_source);
	g_assert_cmpmem(a->op.latency, sizeof(a->op.latency), b->op.latency,
			sizeof(b->op.latency));
	g_assert_cmpmem(a->op.address, sizeof(a->op.address), b->op.address,
			sizeof(b->op.address));
}

void test_spe_layouts(void)
{
	g_autoptr(GArray) events = tmk_array_new(struct tmk_event);
	g_autoptr(GArray) ends = tmk_array_new(unsigned int);
	g_autoptr(GByteArray) trace = g_byte_array_new();
	g_autoptr(GRand) payloads = g_rand_new_with_seed(1);
	struct tmk_owner_cursor cursor;
	struct tmk_unit unit = {};
	struct tmk_stream *stream = tmk_stream_create(&unit, 0);
	struct tmk_chunk chunk = { .stream = stream, .min_core_khz = 1 };
	static const u8 slack[TMK_CHUNK_SLACK];
	unsigned int start = 0, *end;

	tmk_owner_cursor_init(&cursor, NULL, NULL, collect, events);
	for (int i = 0; i < RECORDS; i++) {
		put_record(trace, payloads);
		g_array_append_val(ends, trace->len);
	}
	g_byte_array_append(trace, slack, TMK_CHUNK_SLACK);

	/* A chunk of one record has no layout to remember. */
	decode(&cursor, chunk, trace->data, trace->len - TMK_CHUNK_SLACK);
	tmk_array_for_each(end, ends) {
		decode(&cursor, chunk, trace->data + start, *end - start);
		start = *end;
	}
	g_assert_cmpuint(events->len, ==, 2 * RECORDS);
	for (int i = 0; i < RECORDS; i++)
		assert_same(&g_array_index(events, struct tmk_event, i),
			    &g_array_index(events, struct tmk_event,
					   RECORDS + i));
	tmk_owner_cursor_deinit(&cursor);
	tmk_stream_destroy(stream);
}
