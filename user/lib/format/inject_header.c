// SPDX-License-Identifier: GPL-2.0-only
/* What surrounds the records of a perf.data: events, features and the header. */
#include <elf.h>
#include <unistd.h>

#include "format/inject.h"

/* Each version of perf refuses a size above its own. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER7
#define SECTION_SIZE 16
#define FEATURE_WORDS 4
#define STRING_ALIGN 64
#define MOVE_SIZE (1 << 20)

/* inject.c writes the fields in this order. */
#define SAMPLE_TYPE                                                  \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
	 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |     \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT_STRUCT |            \
	 PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR)

struct writer {
	const struct tmk_recording *recording;
	const struct tmk_inject_kinds *kinds;
	const GString *build_ids;
	GArray *ids; /* u64: those of the events that have samples */
};

static void put_section(GString *to, u64 offset, u64 size)
{
	tmk_put_u64(to, offset);
	tmk_put_u64(to, size);
}

static void put_string(GString *to, const char *text)
{
	size_t length = strlen(text);
	size_t padding = STRING_ALIGN - length % STRING_ALIGN;

	tmk_put_u32(to, length + padding);
	tmk_put(to, text, length);
	tmk_put_zeros(to, padding);
}

static void put_attr(GString *to, u64 id)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = ATTR_SIZE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = 1,
		.sample_type = SAMPLE_TYPE,
		.sample_id_all = 1,
	};

	if (id == TMK_INJECT_INSTRUCTIONS) {
		attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY |
					  PERF_SAMPLE_BRANCH_TYPE_SAVE;
	}
	tmk_put(to, &attr, ATTR_SIZE);
}

static void put_event_names(const struct writer *w, GString *to)
{
	const u64 *id;

	tmk_put_u32(to, w->ids->len);
	tmk_put_u32(to, ATTR_SIZE);
	tmk_array_for_each(id, w->ids) {
		put_attr(to, *id);
		tmk_put_u32(to, 1);
		put_string(to, w->kinds->names[*id] ?: "samples");
		tmk_put_u64(to, *id);
	}
}

static GBytes *recorded(const struct writer *w, int feature)
{
	return w->recording->features ? w->recording->features[feature] : NULL;
}

/* perf c2c needs CPUs and nodes, so a capture that names none gets one node. */
static void make_feature(const struct writer *w, int feature, GString *to)
{
	int machine = w->recording->sideband->machine;
	g_autofree char *cpus = NULL;

	switch (feature) {
	case TMK_FEATURE_BUILD_ID:
		tmk_put(to, w->build_ids->str, w->build_ids->len);
		break;
	case TMK_FEATURE_ARCH:
		if (machine)
			put_string(to,
				   machine == EM_X86_64 ? "x86_64" : "aarch64");
		break;
	case TMK_FEATURE_NRCPUS:
		tmk_put_u32(to, w->kinds->last_cpu + 1);
		tmk_put_u32(to, w->kinds->last_cpu + 1);
		break;
	case TMK_FEATURE_EVENT_DESC:
		put_event_names(w, to);
		break;
	case TMK_FEATURE_NUMA_TOPOLOGY:
		cpus = g_strdup_printf("0-%d", w->kinds->last_cpu);
		tmk_put_u32(to, 1);
		tmk_put_u32(to, 0); /* its number */
		tmk_put_zeros(to, 2 * sizeof(u64)); /* total and free memory */
		put_string(to, cpus);
		break;
	default:
		break;
	}
}

/* The table of features lies at @offset. Returns a bit for each. */
static u64 put_features(const struct writer *w, u64 offset, GString *to)
{
	g_autoptr(GString) bodies = g_string_new(NULL);
	size_t starts[TMK_FEATURES + 1] = {};
	u64 present = 0;

	for (int i = 0; i < TMK_FEATURES; i++) {
		GBytes *body = recorded(w, i);

		if (body)
			tmk_put(bodies, g_bytes_get_data(body, NULL),
				g_bytes_get_size(body));
		else
			make_feature(w, i, bodies);
		starts[i + 1] = bodies->len;
		if (starts[i + 1] > starts[i]) {
			present |= BIT(i);
			offset += SECTION_SIZE;
		}
	}
	for (int i = 0; i < TMK_FEATURES; i++)
		if (present & BIT(i))
			put_section(to, offset + starts[i],
				    starts[i + 1] - starts[i]);
	tmk_put(to, bodies->str, bodies->len);
	return present;
}

/* @to lies at @base. Returns the offset of the attributes. */
static u64 put_events(const struct writer *w, u64 base, GString *to)
{
	u64 ids = base + to->len, attrs;
	const u64 *id;

	tmk_array_for_each(id, w->ids)
		tmk_put_u64(to, *id);
	attrs = base + to->len;
	tmk_array_for_each(id, w->ids) {
		put_attr(to, *id);
		put_section(to, ids, sizeof(*id));
		ids += sizeof(*id);
	}
	return attrs;
}

static GArray *used_ids(const struct tmk_inject_kinds *kinds)
{
	GArray *ids = tmk_array_new(u64);

	for (u64 id = 0; id < kinds->count; id++)
		if (kinds->used[id])
			g_array_append_val(ids, id);
	/* perf refuses a file with no event. */
	if (!ids->len)
		g_array_append_vals(ids, &(u64){ TMK_INJECT_SAMPLES }, 1);
	return ids;
}

static bool write_at(int fd, u64 offset, const void *data, size_t size)
{
	return lseek(fd, (off_t)offset, SEEK_SET) >= 0 &&
	       !tmk_write_all(fd, data, size);
}

/* Moves the bytes from @begin to @end further into the file. */
static bool move_up(int fd, u64 begin, u64 end, u64 distance)
{
	g_autofree void *buffer = g_malloc(MOVE_SIZE);

	while (distance && end > begin) {
		size_t size = MIN(MOVE_SIZE, end - begin);

		end -= size;
		if (pread(fd, buffer, size, (off_t)end) != (ssize_t)size ||
		    !write_at(fd, end + distance, buffer, size))
			return false;
	}
	return true;
}

static void put_header(const struct writer *w, u64 begin, u64 end,
		       GString *header, GString *tail)
{
	u64 features = put_features(w, end, tail);
	u64 attrs = put_events(w, end, tail);

	tmk_put_u64(header, TMK_INJECT_HEADER_SIZE);
	tmk_put_u64(header, ATTR_SIZE + SECTION_SIZE);
	put_section(header, attrs, end + tail->len - attrs);
	put_section(header, begin, end - begin);
	put_section(header, 0, 0);
	tmk_put_u64(header, features);
	tmk_put_zeros(header, (FEATURE_WORDS - 1) * sizeof(u64));
}

int tmk_inject_finish(const struct tmk_recording *recording,
		      const struct tmk_inject_kinds *kinds,
		      const struct tmk_inject_users *users, int fd, u64 offset,
		      GString *tail, struct tmk_error *err)
{
	g_autoptr(GString) header = g_string_new(TMK_PERF_MAGIC);
	g_autoptr(GString) sideband = g_string_new(NULL);
	g_autoptr(GString) build_ids = g_string_new(NULL);
	g_autoptr(GArray) ids = used_ids(kinds);
	struct writer w = { recording, kinds, build_ids, ids };

	u64 end = lseek(fd, 0, SEEK_CUR), lacking, begin;

	tmk_inject_sideband(recording, users, sideband, build_ids);
	/* perf takes a file with no records for one that was interrupted. */
	if (!sideband->len)
		tmk_put_u64(sideband, tmk_record_header(TMK_PERF_FINISHED_ROUND,
							0, sizeof(u64)));
	lacking = tmk_minus(TMK_INJECT_HEADER_SIZE + sideband->len, offset);
	begin = offset + lacking - sideband->len;
	put_header(&w, begin, end + lacking, header, tail);
	if (!move_up(fd, offset, end, lacking) ||
	    !write_at(fd, begin, sideband->str, sideband->len) ||
	    !write_at(fd, 0, header->str, header->len) ||
	    lseek(fd, (off_t)(end + lacking), SEEK_SET) < 0)
		return tmk_fail_errno(err, "writing the output");
	return 0;
}
