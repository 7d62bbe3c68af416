// SPDX-License-Identifier: GPL-2.0-only
#include "flight/recent_trace.h"

#include <linux/perf_event.h>

#include "capture/perf_aux.h"
#include "decode/source.h"

/* Each buffer keeps this many times its largest snapshot, but at least LEAST_KEPT. */
#define SNAPSHOTS_KEPT 4
#define LEAST_KEPT (1 << 20)

/* A buffer's size is a power of two, and at least this. */
#define LEAST_BUFFER 4096
#define ALIGNMENT 8
/* Fewer equal bytes than this may be chance. */
#define MIN_OVERLAP 16
/* PT's stamps have only 56 bits. */
#define STAMP_MASK (BIT(56) - 1)

struct auxtrace {
	struct perf_event_header header;
	u64 size;
	u64 offset;
	u64 reference;
	u32 index;
	u32 tid;
	s32 cpu;
	u32 reserved;
};

/* What was new in one snapshot. */
struct piece {
	struct auxtrace record;
	u64 arrival;
	bool follows_gap;
	u8 bytes[];
};

struct span {
	u64 arrival;
	u64 end;
};

struct buffer {
	GQueue pieces;
	size_t kept;
	size_t largest;
	/* The last snapshot ended at this offset, or in the zeros before it. */
	u64 head;
	size_t zeros;
};

struct pause {
	u64 begin;
	u64 end;
};

struct tmk_recent_trace {
	enum tmk_source_id source;
	GTree *buffers; /* by perf's index */
	GHashTable *spans; /* a GArray for each CPU */
	GArray *pauses;
};

static int compare_indexes(const void *a, const void *b, void *unused)
{
	return tmk_compare(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

static void destroy_buffer(void *data)
{
	struct buffer *buffer = data;

	g_queue_clear_full(&buffer->pieces, g_free);
	g_free(buffer);
}

struct tmk_recent_trace *tmk_recent_trace_create(enum tmk_source_id source)
{
	struct tmk_recent_trace *trace = g_new(struct tmk_recent_trace, 1);

	*trace = (struct tmk_recent_trace){
		.source = source,
		.buffers = g_tree_new_full(compare_indexes, NULL, NULL,
					   destroy_buffer),
		.spans = g_hash_table_new_full(NULL, NULL, NULL,
					       (GDestroyNotify)g_array_unref),
		.pauses = tmk_array_new(struct pause),
	};
	return trace;
}

void tmk_recent_trace_destroy(struct tmk_recent_trace *trace)
{
	g_tree_unref(trace->buffers);
	g_hash_table_unref(trace->spans);
	g_array_unref(trace->pauses);
	g_free(trace);
}

/*
 * Whether the kept trace, without its last @padding bytes, ends with @bytes. They
 * are compared only back to the last gap.
 */
static bool repeats(const struct buffer *buffer, size_t padding,
		    const u8 *bytes, size_t size)
{
	size_t left = size;

	for (const GList *link = buffer->pieces.tail; link && left;
	     link = link->prev, padding = 0) {
		const struct piece *piece = link->data;
		size_t end = tmk_minus(piece->record.size, padding);
		size_t part = MIN(end, left);

		left -= part;
		if (memcmp(piece->bytes + end - part, bytes + left, part) != 0)
			return false;
		if (piece->follows_gap)
			break;
	}
	return size - left >= MIN_OVERLAP;
}

static u64 least_buffer_size(u64 snapshot_size)
{
	return BIT(g_bit_storage(MAX(snapshot_size, LEAST_BUFFER) - 1));
}

/*
 * How many bytes at the start of a snapshot are not new, or -1 after a gap. The
 * offsets of SPE and PT begin again with each lap of the buffer, so they only
 * propose an overlap, which the bytes must confirm.
 */
static s64 find_overlap(const struct buffer *buffer, size_t padding,
			bool offsets_wrap, u64 offset, struct tmk_cursor bytes)
{
	u64 lap = least_buffer_size(bytes.left), head = buffer->head - padding;
	u64 overlap = head - offset;

	if (offsets_wrap) {
		overlap &= lap - 1;
		if (!overlap && bytes.left == lap)
			overlap = lap;
	}
	if (!overlap)
		return offset <= head ? 0 : -1;
	return overlap <= bytes.left &&
			       repeats(buffer, padding, bytes.pos, overlap) ?
		       (s64)overlap :
		       -1;
}

/* Only the next snapshot shows how much of the last one was padding. */
static s64 join(struct buffer *buffer, bool offsets_wrap, u64 offset,
		struct tmk_cursor bytes)
{
	struct piece *last = g_queue_peek_tail(&buffer->pieces);

	for (size_t padding = 0; padding <= buffer->zeros; padding++) {
		s64 overlap = find_overlap(buffer, padding, offsets_wrap,
					   offset, bytes);

		if (overlap < 0)
			continue;
		if (last) {
			padding = MIN(padding, last->record.size);
			last->record.size -= padding;
			buffer->kept -= padding;
		}
		return overlap;
	}
	return -1;
}

static void drop_piece(struct buffer *buffer)
{
	g_autofree struct piece *piece = g_queue_pop_head(&buffer->pieces);

	buffer->kept -= sizeof(*piece) + piece->record.size;
}

static void keep(struct buffer *buffer, struct piece *piece)
{
	size_t most = MAX(SNAPSHOTS_KEPT * buffer->largest, LEAST_KEPT);

	g_queue_push_tail(&buffer->pieces, piece);
	for (buffer->kept += sizeof(*piece) + piece->record.size;
	     buffer->kept > most;) {
		drop_piece(buffer);
		piece = g_queue_peek_head(&buffer->pieces);
		piece->follows_gap = true;
	}
}

static struct buffer *get_buffer(struct tmk_recent_trace *trace, u32 index)
{
	struct buffer *buffer =
		g_tree_lookup(trace->buffers, GUINT_TO_POINTER(index));

	if (!buffer) {
		buffer = g_new0(struct buffer, 1);
		g_tree_insert(trace->buffers, GUINT_TO_POINTER(index), buffer);
	}
	return buffer;
}

static void note_snapshot(struct buffer *buffer, u64 offset,
			  struct tmk_cursor bytes)
{
	buffer->largest = MAX(buffer->largest, bytes.left);
	buffer->head = offset + bytes.left;
	buffer->zeros = 0;
	while (buffer->zeros < MIN(bytes.left, ALIGNMENT - 1) &&
	       !bytes.pos[bytes.left - buffer->zeros - 1])
		buffer->zeros++;
}

void tmk_recent_trace_add(struct tmk_recent_trace *trace,
			  struct tmk_cursor bytes, u64 now)
{
	bool offsets_wrap = trace->source != TMK_SOURCE_ETM;
	struct auxtrace record;
	struct buffer *buffer;
	struct piece *piece;
	s64 overlap;

	tmk_copy_padded(bytes, &record, sizeof(record));
	tmk_take(&bytes, record.header.size);
	buffer = get_buffer(trace, record.index);
	overlap = join(buffer, offsets_wrap, record.offset, bytes);
	note_snapshot(buffer, record.offset, bytes);
	if (overlap > 0) {
		record.offset += overlap;
		if (offsets_wrap)
			record.offset &= least_buffer_size(bytes.left) - 1;
		tmk_take(&bytes, overlap);
	}
	if (!bytes.left)
		return;
	record.header.size = sizeof(record);
	record.size = bytes.left;
	piece = g_malloc(sizeof(*piece) + bytes.left);
	*piece = (struct piece){ record, now, overlap < 0 };
	memcpy(piece->bytes, bytes.pos, bytes.left);
	keep(buffer, piece);
}

/* ETM's stamps need not be the counter, so only its AUX records date its trace. */
void tmk_recent_trace_add_span(struct tmk_recent_trace *trace, u32 cpu, u64 end,
			       u64 now)
{
	GArray *spans;
	struct span *last;

	if (trace->source != TMK_SOURCE_ETM)
		return;
	spans = g_hash_table_lookup(trace->spans, GUINT_TO_POINTER(cpu));
	if (!spans) {
		spans = tmk_array_new(struct span);
		g_hash_table_insert(trace->spans, GUINT_TO_POINTER(cpu), spans);
	}
	last = tmk_array_last(spans, struct span);
	if (last && last->arrival == now)
		last->end = end;
	else
		g_array_append_vals(spans, &(struct span){ now, end }, 1);
}

void tmk_recent_trace_add_pause(struct tmk_recent_trace *trace, u64 begin,
				u64 end)
{
	g_array_append_vals(trace->pauses, &(struct pause){ begin, end }, 1);
}

static gboolean forget_pieces(void *index, void *value, void *horizon)
{
	struct buffer *buffer = value;
	const struct piece *piece;

	while ((piece = g_queue_peek_head(&buffer->pieces)) &&
	       piece->arrival < *(u64 *)horizon)
		drop_piece(buffer);
	return FALSE;
}

/* The last of the old ones stays, to tell where the newer trace begins. */
static void forget_spans(void *cpu, void *value, void *horizon)
{
	GArray *spans = value;
	size_t old = tmk_array_count_upto(spans, struct span, arrival,
					  tmk_minus(*(u64 *)horizon, 1));

	g_array_remove_range(spans, 0, tmk_minus(old, 1));
}

void tmk_recent_trace_forget(struct tmk_recent_trace *trace, u64 horizon)
{
	g_tree_foreach(trace->buffers, forget_pieces, &horizon);
	g_hash_table_foreach(trace->spans, forget_spans, &horizon);
	g_array_remove_range(trace->pauses, 0,
			     tmk_array_count_upto(trace->pauses, struct pause,
						  end, horizon));
}

void tmk_put_gap(GString *to, const struct tmk_window *window, int cpu,
		 u64 begin, u64 end, const char *cause)
{
	u64 length =
		tmk_minus(MIN(end, window->until), MAX(begin, window->from));
	struct tmk_perf_gap record = {
		.header = { TMK_PERF_AUXTRACE_ERROR, 0, sizeof(record) },
		.type = TMK_GAP_TYPE,
		.code = TMK_GAP_CODE,
		.cpu = cpu,
		.pid = TMK_NO_ID,
		.tid = TMK_NO_ID,
		.format = 1,
	};

	if (!length)
		return;
	g_snprintf(record.text, sizeof(record.text),
		   "gap of up to %" PRIu64 " ms %s",
		   tmk_window_ms(window, length), cause);
	tmk_put(to, &record, sizeof(record));
}

struct excerpt {
	const struct tmk_recent_trace *trace;
	const struct tmk_window *window;
	GString *to;
};

/* The offset up to which the trace of @cpu is known to be older than the window. */
static u64 old_until(const struct excerpt *e, u32 cpu)
{
	const GArray *spans =
		g_hash_table_lookup(e->trace->spans, GUINT_TO_POINTER(cpu));
	size_t old =
		spans ? tmk_array_count_upto(spans, struct span, arrival,
					     tmk_minus(e->window->from, 1)) :
			0;

	return old ? g_array_index(spans, struct span, old - 1).end : 0;
}

/* After a gap, the first bytes are the end of a record or a packet. */
static size_t find_start(const struct excerpt *e, const struct piece *piece)
{
	const struct tmk_source_ops *source = tmk_source(e->trace->source);

	return source && piece->follows_gap ?
		       source->find_sync(piece->bytes, piece->record.size) :
		       0;
}

/* The latest time at which the trace just before @piece can have been written. */
static u64 latest_start(const struct excerpt *e, const struct piece *piece)
{
	const struct tmk_source_ops *source = tmk_source(e->trace->source);
	const GArray *spans = g_hash_table_lookup(
		e->trace->spans, GUINT_TO_POINTER((u32)piece->record.cpu));
	size_t size = piece->record.size, at;
	u64 stamp, age;

	if (spans) {
		at = tmk_array_count_upto(spans, struct span, end,
					  tmk_minus(piece->record.offset, 1));
		if (at < spans->len)
			return g_array_index(spans, struct span, at).arrival;
	}
	if (!source || !source->first_stamp)
		return piece->arrival;
	at = find_start(e, piece);
	if (at >= size ||
	    !source->first_stamp(piece->bytes + at, size - at, &stamp))
		return piece->arrival;
	age = (piece->arrival - stamp) & STAMP_MASK;
	return age < piece->arrival ? piece->arrival - age : piece->arrival;
}

static void put_piece(const struct excerpt *e, const struct piece *piece)
{
	struct auxtrace record = piece->record;
	u64 skip = MAX(find_start(e, piece),
		       tmk_minus(old_until(e, record.cpu), record.offset));
	u64 size = tmk_minus(record.size, skip), padding = -size % ALIGNMENT;

	if (!size)
		return;
	record.offset += skip;
	record.size = size + padding;
	tmk_put(e->to, &record, sizeof(record));
	tmk_put(e->to, piece->bytes + skip, size);
	tmk_put_zeros(e->to, padding);
}

static gboolean put_buffer(void *index, void *value, void *data)
{
	const struct buffer *buffer = value;
	const struct excerpt *e = data;
	u64 before = 0;

	for (const GList *link = buffer->pieces.head; link; link = link->next) {
		const struct piece *piece = link->data;

		if (piece->follows_gap)
			tmk_put_gap(e->to, e->window, piece->record.cpu, before,
				    latest_start(e, piece),
				    "where the trace was overwritten");
		if (piece->arrival >= e->window->from)
			put_piece(e, piece);
		before = piece->arrival;
	}
	return FALSE;
}

void tmk_recent_trace_put(const struct tmk_recent_trace *trace,
			  const struct tmk_window *window, GString *to)
{
	struct excerpt e = { trace, window, to };
	const struct pause *pause;

	tmk_array_for_each(pause, trace->pauses)
		tmk_put_gap(to, window, TMK_NO_CPU, pause->begin, pause->end,
			    "while the trace was stopped");
	g_tree_foreach(trace->buffers, put_buffer, &e);
}
