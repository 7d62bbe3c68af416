// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "tools/splice.h"

/* Records that perf makes itself. */
enum {
	RECORD_FIRST_USER_TYPE = 64,
	RECORD_EVENT_UPDATE = 78,
};

#define AFTER_TIME                                                  \
	(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_IDENTIFIER)
/* The word of FORK and EXIT that holds a time of their own. */
#define TASK_TIME_WORD 3

struct splicer {
	struct perf_file *file;
	const struct aux *aux;
	const struct clock *clock;
	uint32_t tid;
	uint64_t zero; /* perf's time when the counter was 0 */
	bool has_zero;
	GByteArray *out;
	GArray *index; /* the offset and size of each AUXTRACE */
	guint next_event;
	uint64_t counter; /* at the latest of them */
	uint64_t head[LOG_MAX_CPUS]; /* bytes that AUX records have announced */
	uint64_t tail[LOG_MAX_CPUS]; /* bytes that are in the file */
};

static uint64_t pair(uint32_t first, uint32_t second)
{
	return (uint64_t)second << 32 | first;
}

static uint64_t perf_time(const struct splicer *splicer, uint64_t guest_time)
{
	if (!splicer->has_zero)
		errx(1, "the guest's perf.data has no TIME_CONV record");
	return splicer->zero + clock_ns(splicer->clock, guest_time);
}

static void put_record(struct splicer *splicer, uint32_t type, const void *body,
		       size_t size)
{
	struct perf_event_header header = { type, 0, sizeof(header) + size };

	APPEND(splicer->out, header);
	g_byte_array_append(splicer->out, body, size);
}

static void append_trailer(const struct splicer *splicer,
			   const struct aux_event *event, GByteArray *body)
{
	const struct perf_file_event *unit = splicer->file->events;
	uint64_t id = g_array_index(unit->ids, uint64_t, event->cpu);
	const uint64_t fields[][2] = {
		{ PERF_SAMPLE_TID, pair(event->pid, event->tid) },
		{ PERF_SAMPLE_TIME, perf_time(splicer, event->time) },
		{ PERF_SAMPLE_ID, id },
		{ PERF_SAMPLE_STREAM_ID, id },
		{ PERF_SAMPLE_CPU, event->cpu },
		{ PERF_SAMPLE_IDENTIFIER, id },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		if (unit->attr->sample_type & fields[i][0])
			APPEND(body, fields[i][1]);
}

static void put_event(struct splicer *splicer, const struct aux_event *event)
{
	g_autoptr(GByteArray) body = g_byte_array_new();
	uint64_t span[] = { event->offset, event->size, splicer->aux->flags };
	uint64_t task = pair(event->pid, event->tid);

	g_assert(event->cpu < splicer->file->events[0].ids->len);
	splicer->counter = clock_counter(splicer->clock, event->time);
	if (event->type == PERF_RECORD_AUX) {
		APPEND(body, span);
		splicer->head[event->cpu] = event->offset + event->size;
	} else {
		APPEND(body, task);
	}
	append_trailer(splicer, event, body);
	put_record(splicer, event->type, body->data, body->len);
}

static void put_events_before(struct splicer *splicer, uint64_t guest_time)
{
	const struct aux_event *events = (void *)splicer->aux->events->data;

	while (splicer->next_event < splicer->aux->events->len &&
	       events[splicer->next_event].time < guest_time)
		put_event(splicer, &events[splicer->next_event++]);
}

static void put_trace(struct splicer *splicer, unsigned int cpu)
{
	uint64_t tail = splicer->tail[cpu], size = splicer->head[cpu] - tail;
	uint64_t padding = -size % 8;
	uint64_t body[] = { size + padding, tail, splicer->counter,
			    pair(cpu, splicer->tid), cpu };
	uint64_t entry[] = {
		perf_file_data_offset(splicer->file) + splicer->out->len,
		sizeof(struct perf_event_header) + sizeof(body),
	};

	if (!size)
		return;
	g_array_append_val(splicer->index, entry);
	put_record(splicer, RECORD_AUXTRACE, body, sizeof(body));
	g_byte_array_append(splicer->out, splicer->aux->bytes[cpu]->data + tail,
			    size);
	put_zeros(splicer->out, padding);
	splicer->tail[cpu] += size;
}

/* perf copies trace when it wakes, long after the hardware wrote it. */
static void put_traces(struct splicer *splicer)
{
	for (unsigned int cpu = 0; cpu < LOG_MAX_CPUS; cpu++)
		put_trace(splicer, cpu);
}

static void put_conversion(struct splicer *splicer, uint64_t *body, size_t size)
{
	g_autoptr(GByteArray) info = g_byte_array_new();
	struct conversion conversion = {};
	size_t known = MIN(size, sizeof(conversion));

	memcpy(&conversion, body, known);
	clock_convert(splicer->clock, &conversion);
	memcpy(body, &conversion, known);
	put_record(splicer, RECORD_TIME_CONV, body, size);
	splicer->zero = conversion.zero;
	splicer->has_zero = true;

	splicer->aux->describe(info, splicer->file, &conversion);
	put_record(splicer, RECORD_AUXTRACE_INFO, info->data, info->len);
}

/* Events whose trailers differ all end them with their id. */
static uint64_t sample_type(const struct perf_file *file, uint64_t last_word)
{
	const struct perf_file_event *event = file->events;

	if (!(event->attr->sample_type & PERF_SAMPLE_IDENTIFIER))
		return event->attr->sample_type;
	for (; event < file->events + file->nr_events; event++)
		for (guint i = 0; i < event->ids->len; i++)
			if (g_array_index(event->ids, uint64_t, i) == last_word)
				return event->attr->sample_type;
	return file->events[0].attr->sample_type;
}

/* What perf synthesized has time 0, and keeps it. */
static void restamp(struct splicer *splicer, uint64_t *time)
{
	uint64_t guest_time = *time - splicer->zero;

	if (!*time)
		return;
	put_events_before(splicer, guest_time);
	*time = perf_time(splicer, guest_time);
}

static void restamp_record(struct splicer *splicer,
			   struct perf_event_header *header)
{
	uint64_t *words = (uint64_t *)header;
	uint64_t *last = words + header->size / sizeof(*words) - 1;
	uint64_t type = sample_type(splicer->file, *last);

	if (type & PERF_SAMPLE_TIME)
		restamp(splicer,
			last - __builtin_popcountll(type & AFTER_TIME));
	if (header->type == PERF_RECORD_FORK ||
	    header->type == PERF_RECORD_EXIT)
		restamp(splicer, &words[TASK_TIME_WORD]);
}

static void copy_record(struct splicer *splicer,
			struct perf_event_header *header)
{
	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		errx(1, "the timer that stands in for the trace unit fired");
	case RECORD_EVENT_UPDATE: /* the timer's unit and scale */
		return;
	case RECORD_TIME_CONV:
		put_conversion(splicer, (uint64_t *)(header + 1),
			       header->size - sizeof(*header));
		return;
	case RECORD_FINISHED_ROUND:
		put_traces(splicer);
		break;
	default:
		if (header->type < RECORD_FIRST_USER_TYPE)
			restamp_record(splicer, header);
	}
	g_byte_array_append(splicer->out, (uint8_t *)header, header->size);
}

static void copy_records(struct splicer *splicer, const GByteArray *data)
{
	struct input input = { "perf.data", data->data, data->len };

	while (input.left) {
		struct perf_event_header *header =
			(void *)input_take(&input, sizeof(*header)).at;

		input_take(&input, header->size - sizeof(*header));
		copy_record(splicer, header);
	}
	put_events_before(splicer, UINT64_MAX);
	put_traces(splicer);
}

static GByteArray *index_feature(const GArray *index)
{
	GByteArray *feature = g_byte_array_new();
	uint64_t count = index->len;

	APPEND(feature, count);
	return g_byte_array_append(feature, (const uint8_t *)index->data,
				   count * sizeof(uint64_t[2]));
}

static int by_time(const void *left, const void *right)
{
	const struct aux_event *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

void splice_aux(struct perf_file *file, struct aux *aux,
		const struct clock *clock, uint32_t tid)
{
	struct perf_event_attr *attr = file->events[0].attr;
	struct splicer splicer = {
		.file = file,
		.aux = aux,
		.clock = clock,
		.tid = tid,
		.out = g_byte_array_new(),
		.index = g_array_new(false, false, sizeof(uint64_t[2])),
	};

	if (!(attr->sample_type & PERF_SAMPLE_CPU))
		errx(1,
		     "the guest's perf.data does not say which CPU did what");
	attr->config = aux->config;
	attr->sample_period = aux->period;
	attr->exclude_kernel = aux->exclude_kernel;
	attr->exclude_user = aux->exclude_user;
	perf_file_adopt(file, aux->pmu, aux->event);

	g_array_sort(aux->events, by_time);
	copy_records(&splicer, file->data);
	g_byte_array_unref(file->data);
	file->data = splicer.out;
	file->features[FEATURE_AUXTRACE] = index_feature(splicer.index);
	g_array_unref(splicer.index);
}
