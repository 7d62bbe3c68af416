// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "tools/perf_file.h"

static struct input section_of(struct input file, struct perf_section section)
{
	input_take(&file, section.offset);
	return input_take(&file, section.size);
}

static GByteArray *append(GByteArray *out, struct input input)
{
	return g_byte_array_append(out, input.at, input.left);
}

static void read_event(struct perf_file *file, struct input whole,
		       struct input *attrs)
{
	struct perf_file_event *event = &file->events[file->nr_events++];
	struct perf_section ids;

	g_assert(file->nr_events <= PERF_MAX_EVENTS);
	event->attr = g_malloc0(MAX(file->attr_size, sizeof(*event->attr)));
	input_read(attrs, event->attr, file->attr_size);
	INPUT_READ(attrs, ids);
	event->ids = g_array_new(false, false, sizeof(uint64_t));
	g_array_append_vals(event->ids, section_of(whole, ids).at,
			    ids.size / sizeof(uint64_t));
}

void perf_file_read(struct perf_file *file, const char *path)
{
	struct input whole = input_open(path), rest = whole, attrs;
	struct perf_section section;
	struct perf_header header;

	INPUT_READ(&rest, header);
	if (memcmp(header.magic, PERF_MAGIC, sizeof(header.magic)) != 0 ||
	    !header.data.size || !header.attrs.size)
		errx(1, "%s is not a finished perf.data", path);

	*file = (struct perf_file){
		.attr_size = header.entry_size - sizeof(section),
		.data = append(g_byte_array_new(),
			       section_of(whole, header.data)),
	};
	attrs = section_of(whole, header.attrs);
	while (attrs.left)
		read_event(file, whole, &attrs);

	rest = whole;
	input_take(&rest, header.data.offset + header.data.size);
	for (int bit = 0; bit < PERF_MAX_FEATURES; bit++) {
		if (!(header.features[bit / 8] >> bit % 8 & 1))
			continue;
		INPUT_READ(&rest, section);
		file->features[bit] =
			append(g_byte_array_new(), section_of(whole, section));
	}
}

static struct input feature_input(const struct perf_file *file,
				  enum perf_feature bit)
{
	const GByteArray *feature = file->features[bit];

	if (!feature)
		errx(1, "the guest's perf.data lacks feature %d", bit);
	return (struct input){ "a feature", feature->data, feature->len };
}

static void skip_string(struct input *input)
{
	uint32_t size;

	INPUT_READ(input, size);
	input_take(input, size);
}

static uint32_t add_pmu(struct perf_file *file, const char *name)
{
	struct input input = feature_input(file, FEATURE_PMU_MAPPINGS);
	GByteArray *feature = file->features[FEATURE_PMU_MAPPINGS];
	uint32_t count, type, unused = PERF_TYPE_MAX;

	INPUT_READ(&input, count);
	for (uint32_t i = 0; i < count; i++) {
		INPUT_READ(&input, type);
		skip_string(&input);
		unused = MAX(unused, type + 1);
	}

	count++;
	memcpy(feature->data, &count, sizeof(count));
	APPEND(feature, unused);
	perf_put_text(feature, name);
	return unused;
}

/* The feature repeats each event's attr before its name. */
static void describe_first_event(struct perf_file *file, const char *name)
{
	struct input input = feature_input(file, FEATURE_EVENT_DESC);
	GByteArray *out = g_byte_array_new();

	append(out, input_take(&input, 2 * sizeof(uint32_t)));
	input_take(&input, file->attr_size);
	put(out, file->events[0].attr, file->attr_size);
	append(out, input_take(&input, sizeof(uint32_t)));
	skip_string(&input);
	perf_put_text(out, name);
	append(out, input);

	g_byte_array_unref(file->features[FEATURE_EVENT_DESC]);
	file->features[FEATURE_EVENT_DESC] = out;
}

void perf_file_adopt(struct perf_file *file, const char *pmu, const char *event)
{
	file->events[0].attr->type = add_pmu(file, pmu);
	describe_first_event(file, event);
}
