// SPDX-License-Identifier: GPL-2.0-only
/*
 * A gzipped pprof profile. Two protobuf messages in a row are one, so each
 * entry is written as a profile of its own as soon as it is known.
 */
#include <errno.h>
#include <zlib.h>

#include "analysis/tree.h"
#include "export/export.h"
#include "session/wall_clock.h"
#include "pprof.pb-c.h"
#include "util/text.h"

#define GZIP_WINDOW (16 + MAX_WBITS)
#define GZIP_MEMORY 8
#define LABELS 4

struct numbered_place {
	struct tmk_place place;
	u64 id;
	struct mapping *program; /* its mapping, if that is a program's */
};

/* Names are numbers of strings. */
struct mapping {
	s64 filename;
	s64 build_id;
	u64 id;
	u64 weight; /* of the stacks that it is the program of */
	bool lacks_functions;
	bool lacks_lines;
};

struct function {
	s64 name;
	s64 filename;
	s64 start_line;
	u64 id;
};

struct writer {
	GString *bytes;
	GHashTable *build_ids; /* by path */
	GHashTable *strings;
	struct tmk_set *places;
	struct tmk_set *mappings;
	struct tmk_set *functions;
	enum tmk_weight weights[TMK_WEIGHTS];
	size_t weight_count;
	enum tmk_weight measure; /* the one that stands for time */
};

static void put_profile(struct writer *w,
			const struct Tmk__Pprof__Profile *profile)
{
	size_t start = w->bytes->len;

	g_string_set_size(
		w->bytes,
		start + tmk__pprof__profile__get_packed_size(profile));
	tmk__pprof__profile__pack(profile, (u8 *)w->bytes->str + start);
}

#define PUT(w, field, entry)                         \
	do {                                         \
		struct Tmk__Pprof__Profile profile = \
			TMK__PPROF__PROFILE__INIT;   \
		typeof(entry) only = entry;          \
                                                     \
		profile.n_##field = 1;               \
		profile.field = &only;               \
		put_profile(w, &profile);            \
	} while (0)

static s64 string_of(struct writer *w, const char *text)
{
	g_autofree char *safe = NULL;
	void *number;

	text = text ?: "";
	if (g_hash_table_lookup_extended(w->strings, text, NULL, &number))
		return GPOINTER_TO_UINT(number);
	number = GUINT_TO_POINTER(g_hash_table_size(w->strings));
	g_hash_table_insert(w->strings, g_strdup(text), number);
	safe = tmk_text_for_terminal(text);
	PUT(w, string_table, (char *)safe);
	return GPOINTER_TO_UINT(number);
}

static struct mapping *mapping_of(struct writer *w,
				  const struct tmk_place *place)
{
	const char *path = place->location.dso ?: "";
	s64 filename = string_of(w, path);
	s64 build_id = string_of(
		w, place->program ? place->program->build_id :
				    g_hash_table_lookup(w->build_ids, path));
	struct mapping *mapping =
		tmk_set_get(w->mappings, (s64[]){ filename, build_id });

	mapping->id = mapping->id ?: w->mappings->count;
	mapping->lacks_functions |= !place->location.symbol;
	mapping->lacks_lines |= !place->source;
	return mapping;
}

/* pprof looks for more names only in a file that has none of the flags. */
static void put_mapping(struct writer *w, const struct mapping *known)
{
	struct Tmk__Pprof__Mapping mapping = TMK__PPROF__MAPPING__INIT;

	mapping.id = known->id;
	mapping.filename = known->filename;
	mapping.build_id = known->build_id;
	mapping.memory_limit = UINT64_MAX;
	mapping.has_functions = !known->lacks_functions;
	mapping.has_filenames = mapping.has_functions && !known->lacks_lines;
	mapping.has_line_numbers = mapping.has_filenames;
	mapping.has_inline_frames = mapping.has_filenames;
	PUT(w, mapping, &mapping);
}

/* The first must be the main program. Of several, that is the one that ran most. */
static void put_mappings(struct writer *w)
{
	const struct mapping *mapping, *first = NULL;

	tmk_set_for_each(mapping, w->mappings)
		if (!first || mapping->weight > first->weight)
			first = mapping;
	if (first)
		put_mapping(w, first);
	tmk_set_for_each(mapping, w->mappings)
		if (mapping != first)
			put_mapping(w, mapping);
}

/* Where the file is missing, and in a stack of PT or ETM, only its name can tell. */
static bool is_in_program(const struct tmk_place *place)
{
	const char *path = place->location.dso, *name;

	if (place->program)
		return place->program->is_executable;
	if (!path || *path != '/' || g_str_has_prefix(path, "//"))
		return false;
	name = strrchr(path, '/');
	return !strstr(name, ".so.") && !g_str_has_suffix(name, ".so") &&
	       !strstr(name, ".ko") && !g_str_has_suffix(name, ".map");
}

static u64 function_of(struct writer *w, const char *name,
		       const struct tmk_source_frame *frame)
{
	struct Tmk__Pprof__Function function = TMK__PPROF__FUNCTION__INIT;
	struct function *known;

	function.name = string_of(w, frame->function ?: name);
	function.filename = string_of(w, frame->file);
	function.start_line = frame->start_line;
	known = tmk_set_get(w->functions,
			    (s64[]){ function.name, function.filename,
				     function.start_line });
	if (known->id)
		return known->id;
	known->id = w->functions->count;
	function.id = known->id;
	PUT(w, function, &function);
	return known->id;
}

static void put_location(struct writer *w, const struct tmk_place *place,
			 u64 id, const struct mapping *mapping)
{
	static const struct tmk_source_frame no_source;
	const struct tmk_source_frame *frames =
		place->source ? place->source->frames : &no_source;
	size_t count = place->source ? place->source->count : 1;
	struct Tmk__Pprof__Location location = TMK__PPROF__LOCATION__INIT;
	g_autofree struct Tmk__Pprof__Line *lines =
		g_new(struct Tmk__Pprof__Line, count);
	g_autofree struct Tmk__Pprof__Line **list =
		g_new(struct Tmk__Pprof__Line *, count);
	g_autofree char *name = tmk_frame_name(place->location);

	for (size_t i = 0; i < count; i++) {
		tmk__pprof__line__init(&lines[i]);
		lines[i].function_id = function_of(w, name, &frames[i]);
		lines[i].line = frames[i].line;
		list[i] = &lines[i];
	}
	location.id = id;
	location.mapping_id = mapping->id;
	location.address = place->address;
	location.n_line = count;
	location.line = list;
	PUT(w, location, &location);
}

static const struct numbered_place *location_of(struct writer *w,
						const struct tmk_place *place)
{
	struct numbered_place *known = tmk_set_get(w->places, place);
	struct mapping *mapping;

	if (known->id)
		return known;
	mapping = mapping_of(w, place);
	known->id = w->places->count;
	known->program = is_in_program(place) ? mapping : NULL;
	put_location(w, place, known->id, mapping);
	return known;
}

static void add_label(struct writer *w, struct Tmk__Pprof__Sample *sample,
		      const char *key, const char *text)
{
	struct Tmk__Pprof__Label *label = sample->label[sample->n_label];

	if (!text || !*text)
		return;
	tmk__pprof__label__init(label);
	label->key = string_of(w, key);
	label->str = string_of(w, text);
	sample->n_label++;
}

/* As text: pprof takes a number for a quantity, and drops one that is 0. */
static void add_id(struct writer *w, struct Tmk__Pprof__Sample *sample,
		   const char *key, u32 id)
{
	g_autofree char *text = id == TMK_NO_ID ? NULL :
						  g_strdup_printf("%u", id);

	add_label(w, sample, key, text);
}

static void put_sample(struct writer *w, const struct tmk_node *node)
{
	struct Tmk__Pprof__Label labels[LABELS], *list[LABELS];
	struct Tmk__Pprof__Sample sample = TMK__PPROF__SAMPLE__INIT;
	g_autofree u64 *locations = g_new(u64, node->depth + 1);
	u64 values[TMK_WEIGHTS], weight = node->weights[w->measure];
	struct mapping *program = NULL;

	for (; sample.n_value < w->weight_count; sample.n_value++)
		values[sample.n_value] =
			node->weights[w->weights[sample.n_value]];
	for (; node->parent; node = node->parent) {
		const struct numbered_place *place =
			location_of(w, &node->frame.place);

		locations[sample.n_location_id++] = place->id;
		program = program ?: place->program;
	}
	if (program)
		program->weight += weight;
	if (!sample.n_location_id)
		locations[sample.n_location_id++] =
			location_of(w, &(struct tmk_place){})->id;
	for (size_t i = 0; i < LABELS; i++)
		list[i] = &labels[i];
	sample.value = values;
	sample.location_id = locations;
	sample.label = list;
	add_id(w, &sample, "pid", node->ids.pid);
	add_id(w, &sample, "tid", node->ids.tid);
	add_label(w, &sample, "comm", node->comm);
	add_label(w, &sample, "cgroup", node->cgroup);
	PUT(w, sample, &sample);
}

static void put_type(struct writer *w, enum tmk_weight weight, const char *name,
		     bool is_time)
{
	struct Tmk__Pprof__ValueType type = TMK__PPROF__VALUE_TYPE__INIT;

	type.type = string_of(w, name);
	type.unit = string_of(w, is_time ? "nanoseconds" : "count");
	PUT(w, sample_type, &type);
	w->weights[w->weight_count++] = weight;
}

/* pprof shows the last unless it is told otherwise. */
static void put_types(struct writer *w, const struct tmk_tree *tree,
		      const char *event)
{
	const char *const names[] = { "cycles", "instructions", event,
				      "samples" };

	if (tree->time_name) {
		put_type(w, TMK_NANOSECONDS, tree->time_name, true);
		return;
	}
	for (int weight = ARRAY_SIZE(names); weight--;)
		if (weight == TMK_ROWS ? !tree->totals[TMK_INSTRUCTIONS] :
					 tree->totals[weight])
			put_type(w, weight, names[weight],
				 weight == TMK_PERIODS &&
					 strstr(event, "-clock"));
}

/* As much of the recording as the filter wants. */
static void put_period(struct writer *w, const struct tmk_query *query)
{
	struct tmk_period rest = tmk_recorded_period(query->sideband),
			  part = rest;
	struct Tmk__Pprof__Profile profile = TMK__PPROF__PROFILE__INIT;

	if (rest.until && tmk_filter_first_period(&query->filter, &part))
		profile.time_nanos =
			(s64)tmk_wall_time_at(query->session, part.from);
	while (rest.from < rest.until &&
	       tmk_filter_first_period(&query->filter, &part)) {
		profile.duration_nanos += (s64)(part.until - part.from);
		rest.from = MAX(part.until, rest.from + 1);
		part = rest;
	}
	put_profile(w, &profile);
}

static int gzip(const GString *plain, GString *to, struct tmk_error *err)
{
	z_stream stream = { .next_in = (u8 *)plain->str,
			    .avail_in = plain->len };
	int status;

	if (plain->len > INT_MAX)
		return tmk_fail(
			err, E2BIG,
			"the profile is over protobuf's limit of 2 GiB: use a filter");
	deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
		     GZIP_MEMORY, Z_DEFAULT_STRATEGY);
	g_string_set_size(to, deflateBound(&stream, plain->len));
	stream.next_out = (u8 *)to->str;
	stream.avail_out = to->len;
	status = deflate(&stream, Z_FINISH);
	g_string_truncate(to, stream.total_out);
	deflateEnd(&stream);
	return status == Z_STREAM_END ? 0 :
					tmk_fail(err, ENOMEM, "out of memory");
}

static int write_pprof(const struct tmk_tree *tree,
		       const struct tmk_query *query, GString *bytes,
		       struct tmk_error *err)
{
	g_autoptr(GHashTable) strings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) nodes = tmk_tree_list(tree);
	g_autoptr(GString) plain = g_string_new(NULL);
	struct writer w = {
		.bytes = plain,
		.build_ids = query->sideband->build_ids,
		.measure = tmk_tree_weight(tree),
		.strings = strings,
		.places = tmk_set_new(struct numbered_place, id),
		.mappings = tmk_set_new(struct mapping, id),
		.functions = tmk_set_new(struct function, id),
	};

	string_of(&w, "");
	put_types(&w, tree, query->events->len ? query->events->pdata[0] : "");
	for (unsigned int i = 0; i < nodes->len; i++)
		put_sample(&w, nodes->pdata[i]);
	put_mappings(&w);
	put_period(&w, query);
	tmk_set_destroy(w.places);
	tmk_set_destroy(w.mappings);
	tmk_set_destroy(w.functions);
	return gzip(plain, bytes, err);
}

int tmk_export_pprof(struct tmk_query *query, enum tmk_profile profile,
		     struct tmk_error *err)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	struct tmk_tree tree = { .by_address = true };
	int ret = tmk_profile_build(&tree, query, profile, err);

	ret = ret ?: write_pprof(&tree, query, bytes, err);
	tmk_tree_deinit(&tree);
	return ret ?: tmk_query_put(query, bytes, err);
}
