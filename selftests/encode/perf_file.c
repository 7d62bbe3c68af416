// SPDX-License-Identifier: GPL-2.0-only
#include "selftests/encode/perf_file.h"

#include <string.h>

#define STRING_ALIGN 64

void perf_put_record(GByteArray *to, uint32_t type, uint16_t misc,
		     const GByteArray *body)
{
	put32(to, type);
	put16(to, misc);
	put16(to, 8 + body->len);
	put_array(to, body);
}

void perf_put_text(GByteArray *to, const char *text)
{
	uint32_t size = (strlen(text) / STRING_ALIGN + 1) * STRING_ALIGN;

	put32(to, size);
	put(to, text, strlen(text));
	put_zeros(to, size - strlen(text));
}

uint64_t perf_file_data_offset(const struct perf_file *file)
{
	uint64_t offset = sizeof(struct perf_header);

	for (unsigned int i = 0; i < file->nr_events; i++)
		offset += file->events[i].ids->len * sizeof(uint64_t) +
			  file->attr_size + sizeof(struct perf_section);
	return offset;
}

static struct perf_section pack(GByteArray *out, const void *bytes, size_t size)
{
	struct perf_section section = { out->len, size };

	g_byte_array_append(out, bytes, size);
	return section;
}

static struct perf_section pack_events(const struct perf_file *file,
				       GByteArray *out)
{
	g_autoptr(GByteArray) attrs = g_byte_array_new();

	for (unsigned int i = 0; i < file->nr_events; i++) {
		const GArray *ids = file->events[i].ids;
		struct perf_section section =
			pack(out, ids->data, ids->len * sizeof(uint64_t));

		pack(attrs, file->events[i].attr, file->attr_size);
		put(attrs, &section, sizeof(section));
	}
	return pack(out, attrs->data, attrs->len);
}

static void pack_features(const struct perf_file *file,
			  struct perf_header *header, GByteArray *out)
{
	size_t entry = out->len;

	for (int bit = 0; bit < PERF_MAX_FEATURES; bit++)
		if (file->features[bit])
			put_zeros(out, sizeof(struct perf_section));

	for (int bit = 0; bit < PERF_MAX_FEATURES; bit++) {
		const GByteArray *feature = file->features[bit];
		struct perf_section section;

		if (!feature)
			continue;
		header->features[bit / 8] |= 1 << bit % 8;
		section = pack(out, feature->data, feature->len);
		memcpy(out->data + entry, &section, sizeof(section));
		entry += sizeof(section);
	}
}

GByteArray *perf_file_pack(const struct perf_file *file)
{
	GByteArray *out = g_byte_array_new();
	struct perf_header header = {
		.magic = PERF_MAGIC,
		.size = sizeof(header),
		.entry_size = file->attr_size + sizeof(struct perf_section),
	};

	put_zeros(out, sizeof(header));
	header.attrs = pack_events(file, out);
	header.data = pack(out, file->data->data, file->data->len);
	g_assert(header.data.offset == perf_file_data_offset(file));
	pack_features(file, &header, out);
	memcpy(out->data, &header, sizeof(header));
	return out;
}
