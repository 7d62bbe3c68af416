// SPDX-License-Identifier: GPL-2.0-only
/* Chooses the events and features of the perf.data that inject writes. */
#include <elf.h>
#include <unistd.h>

#include "capture/perf_writer.h"
#include "inject/inject.h"
#include "util/file.h"

#define STRING_ALIGN 64

static const char *const kind_names[TMK_KINDS] = {
	"l1d-miss",	 "l1d-access",	 "llc-miss", "llc-access",
	"tlb-miss",	 "tlb-access",	 "branch",   "branch-miss",
	"remote-access", "instructions", "memory",   "instructions",
	"branches",	 "addresses",	 "dummy",
};

struct event {
	GByteArray *attr;
	GArray *ids;
	const char *name;
};

struct writer {
	const struct tmk_inject *inject;
	const struct tmk_perf_file *original; /* may be NULL */
	const GString *build_ids;
	GArray *events;
	u32 attr_size;
};

static void clear_event(void *data)
{
	struct event *event = data;

	g_byte_array_unref(event->attr);
	g_array_unref(event->ids);
}

static void resize(GByteArray *attr, size_t size)
{
	while (attr->len < size)
		g_byte_array_append(attr, &(u8){ 0 }, 1);
	g_byte_array_set_size(attr, size);
}

static void add_original(struct writer *w,
			 const struct tmk_original_event *original)
{
	struct event event = { g_bytes_unref_to_array(
				       g_bytes_ref(original->attr)),
			       g_array_ref(original->ids), original->name };
	struct perf_event_attr *attr;

	resize(event.attr, MAX(event.attr->len, sizeof(*attr)));
	attr = (struct perf_event_attr *)event.attr->data;
	if (!w->inject->is_copy) {
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
		attr->sample_id_all = 1;
	}
	/* perf script prints a field only if all events have it, even the trace's. */
	for (int kind = 0; original->is_trace && kind < TMK_KINDS; kind++)
		if (w->inject->kinds & BIT(kind))
			attr->sample_type |=
				tmk_inject_sample_type(w->inject, kind) &
				~TMK_TRAILER_TYPE;
	g_array_append_val(w->events, event);
}

static void add_kind(struct writer *w, enum tmk_kind kind)
{
	const struct event *first =
		w->events->len ? &g_array_index(w->events, struct event, 0) :
				 NULL;
	struct event event = { g_byte_array_new(), tmk_array_new(u64),
			       kind_names[kind] };
	struct perf_event_attr attr = {
		.type = kind == TMK_KIND_SIDEBAND ? PERF_TYPE_SOFTWARE :
						    PERF_TYPE_HARDWARE,
		.config = kind == TMK_KIND_BRANCHES ?
				  PERF_COUNT_HW_BRANCH_INSTRUCTIONS :
			  kind == TMK_KIND_SIDEBAND ?
				  PERF_COUNT_SW_DUMMY :
				  PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = 1,
		.sample_type = tmk_inject_sample_type(w->inject, kind),
		/* perf needs the same read_format in all events. */
		.read_format =
			first ? ((struct perf_event_attr *)first->attr->data)
					->read_format :
				0,
		.sample_id_all = 1,
		.context_switch = kind == TMK_KIND_SIDEBAND &&
				  w->inject->writes_switches,
	};

	if (attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY |
					  PERF_SAMPLE_BRANCH_TYPE_SAVE;
	g_byte_array_append(event.attr, (u8 *)&attr, sizeof(attr));
	g_array_append_vals(event.ids, &(u64){ TMK_KIND_ID(kind) }, 1);
	g_array_append_val(w->events, event);
}

/* All attributes have one size, and each version of perf refuses one above its own. */
static void list_events(struct writer *w)
{
	struct event *event;

	g_array_set_clear_func(w->events, clear_event);
	for (unsigned int i = 0; w->original && i < w->original->events->len;
	     i++)
		add_original(w, w->original->events->pdata[i]);
	for (int kind = 0; kind < TMK_KINDS && !w->inject->is_copy; kind++)
		if (w->inject->kinds & BIT(kind) || kind == TMK_KIND_SIDEBAND)
			add_kind(w, kind);

	w->attr_size = PERF_ATTR_SIZE_VER7;
	tmk_array_for_each(event, w->events)
		for (size_t i = w->attr_size; i < event->attr->len; i++)
			if (event->attr->data[i])
				w->attr_size = MAX(w->attr_size, (i | 7) + 1);
	tmk_array_for_each(event, w->events) {
		resize(event->attr, w->attr_size);
		((struct perf_event_attr *)event->attr->data)->size =
			w->attr_size;
	}
}

static void put_string(GString *to, const char *text)
{
	size_t length = strlen(text);
	size_t padding = STRING_ALIGN - length % STRING_ALIGN;

	tmk_put_u32(to, length + padding);
	tmk_put(to, text, length);
	tmk_put_zeros(to, padding);
}

static void put_event_names(const struct writer *w, GString *to)
{
	const struct event *event;

	tmk_put_u32(to, w->events->len);
	tmk_put_u32(to, w->attr_size);
	tmk_array_for_each(event, w->events) {
		tmk_put(to, event->attr->data, w->attr_size);
		tmk_put_u32(to, event->ids->len);
		put_string(to, event->name);
		tmk_put(to, event->ids->data, event->ids->len * sizeof(u64));
	}
}

/* perf c2c needs CPUs and nodes, so a capture that names none gets one node. */
static void make_feature(const struct writer *w, int feature, GString *to)
{
	int machine = w->inject->query->sideband->machine;
	g_autofree char *cpus = NULL;

	switch (feature) {
	case TMK_FEATURE_BUILD_ID:
		if (w->build_ids)
			tmk_put(to, w->build_ids->str, w->build_ids->len);
		break;
	case TMK_FEATURE_ARCH:
		if (machine)
			put_string(to,
				   machine == EM_X86_64 ? "x86_64" : "aarch64");
		break;
	case TMK_FEATURE_NRCPUS:
		tmk_put_u32(to, w->inject->last_cpu + 1);
		tmk_put_u32(to, w->inject->last_cpu + 1);
		break;
	case TMK_FEATURE_EVENT_DESC:
		put_event_names(w, to);
		break;
	case TMK_FEATURE_NUMA_TOPOLOGY:
		cpus = g_strdup_printf("0-%d", w->inject->last_cpu);
		tmk_put_u32(to, 1);
		tmk_put_u32(to, 0); /* its number */
		tmk_put_zeros(to, 2 * sizeof(u64)); /* total and free memory */
		put_string(to, cpus);
		break;
	default:
		break;
	}
}

static bool is_passed_on(const struct writer *w, int feature)
{
	switch (feature) {
	case TMK_FEATURE_AUXTRACE:
	case TMK_FEATURE_DIR_FORMAT:
	case TMK_FEATURE_COMPRESSED:
		return false;
	case TMK_FEATURE_EVENT_DESC:
		return w->inject->is_copy;
	/* These tell of other tasks. */
	case TMK_FEATURE_BUILD_ID:
	case TMK_FEATURE_CMDLINE:
	case TMK_FEATURE_BPF_PROG_INFO:
	case TMK_FEATURE_BPF_BTF:
		return !w->inject->is_filtered;
	default:
		return true;
	}
}

/* The features of @file point into @bodies. */
static int list_features(const struct writer *w, GString *bodies,
			 struct tmk_perf_writer *file, struct tmk_error *err)
{
	size_t starts[TMK_FEATURES + 1] = {};

	for (int i = 0; i < TMK_FEATURES; i++) {
		int parts = w->original && is_passed_on(w, i) ?
				    tmk_perf_copy_feature(w->original, i,
							  bodies, err) :
				    0;

		if (parts < 0)
			return parts;
		if (bodies->len == starts[i] && !w->inject->is_copy)
			make_feature(w, i, bodies);
		starts[i + 1] = bodies->len;
		/* Some features are only a flag, and have no bytes. */
		if (parts || starts[i + 1] > starts[i])
			file->present |= BIT(i);
	}
	for (int i = 0; i < TMK_FEATURES; i++)
		file->features[i] = tmk_cursor(bodies->str + starts[i],
					       starts[i + 1] - starts[i]);
	return 0;
}

static int put_ends(const struct writer *w, u64 size, GString *head,
		    GString *tail, struct tmk_error *err)
{
	g_autoptr(GArray) events = tmk_array_new(struct tmk_perf_writer_event);
	g_autoptr(GString) bodies = g_string_new(NULL);
	struct tmk_perf_writer file = { .events = events };
	const struct event *event;

	tmk_array_for_each(event, w->events) {
		struct tmk_perf_writer_event bytes = {
			tmk_cursor(event->attr->data, w->attr_size),
			tmk_cursor(event->ids->data,
				   event->ids->len * sizeof(u64)),
		};

		g_array_append_val(events, bytes);
	}
	if (list_features(w, bodies, &file, err))
		return -err->code;
	tmk_perf_writer_put(&file, size, head, tail);
	return 0;
}

int tmk_inject_finish(const struct tmk_inject *inject, const GString *build_ids,
		      GString *tail, struct tmk_error *err)
{
	g_autoptr(GString) header = g_string_new(NULL);
	g_autoptr(GArray) events = tmk_array_new(struct event);
	struct writer w = { inject, inject->query->capture->perf, build_ids,
			    events, 0 };
	u64 size = lseek(inject->fd, 0, SEEK_CUR) - TMK_PERF_HEADER_SIZE;

	/* perf takes a file with no records for one that was interrupted. */
	if (!size)
		tmk_put_u64(tail, tmk_record_header(TMK_PERF_FINISHED_ROUND, 0,
						    sizeof(u64)));
	list_events(&w);
	if (put_ends(&w, size + tail->len, header, tail, err))
		return -err->code;
	if (pwrite(inject->fd, header->str, header->len, 0) !=
	    (ssize_t)header->len)
		return tmk_fail_errno(err, "writing the output");
	return 0;
}
