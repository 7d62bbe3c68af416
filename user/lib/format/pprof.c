// SPDX-License-Identifier: GPL-2.0-only
/*
 * A gzipped pprof profile. Two protobuf messages in a row are one, so each
 * entry is written as a profile of its own as soon as it is known.
 */
#include <errno.h>
#include <zlib.h>

#include "format/profile.h"
#include "pprof.pb-c.h"
#include "util/text.h"

#define GZIP_WINDOW (16 + MAX_WBITS)
#define GZIP_MEMORY 8
#define LABELS 4

struct numbered_place {
	struct tmk_place place;
	u64 id;
};

/* A mapping or a function, by the numbers of its two names. */
struct numbered_pair {
	s64 names[2];
	u64 id;
};

struct writer {
	GString *bytes;
	GHashTable *strings;
	struct tmk_set *places;
	struct tmk_set *mappings;
	struct tmk_set *functions;
	enum tmk_weight weights[TMK_WEIGHTS];
	size_t weight_count;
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

static u64 mapping_of(struct writer *w, const struct tmk_place *place)
{
	struct Tmk__Pprof__Mapping mapping = TMK__PPROF__MAPPING__INIT;
	struct numbered_pair *known;

	mapping.filename = string_of(w, place->location.dso);
	mapping.build_id =
		string_of(w, place->program ? place->program->build_id : NULL);
	known = tmk_set_get(w->mappings,
			    (s64[]){ mapping.filename, mapping.build_id });
	if (known->id)
		return known->id;
	known->id = w->mappings->count;
	mapping.id = known->id;
	mapping.memory_limit = UINT64_MAX;
	mapping.has_functions = true;
	PUT(w, mapping, &mapping);
	return known->id;
}

static u64 function_of(struct writer *w, const char *name, const char *file)
{
	struct Tmk__Pprof__Function function = TMK__PPROF__FUNCTION__INIT;
	struct numbered_pair *known;

	function.name = string_of(w, name);
	function.filename = string_of(w, file);
	known = tmk_set_get(w->functions,
			    (s64[]){ function.name, function.filename });
	if (known->id)
		return known->id;
	known->id = w->functions->count;
	function.id = known->id;
	PUT(w, function, &function);
	return known->id;
}

static void put_location(struct writer *w, const struct tmk_place *place,
			 u64 id)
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
		lines[i].function_id = function_of(
			w, frames[i].function ?: name, frames[i].file);
		lines[i].line = frames[i].line;
		list[i] = &lines[i];
	}
	location.id = id;
	location.mapping_id = mapping_of(w, place);
	location.address = place->address;
	location.n_line = count;
	location.line = list;
	PUT(w, location, &location);
}

static u64 location_of(struct writer *w, const struct tmk_place *place)
{
	struct numbered_place *known = tmk_set_get(w->places, place);

	if (!known->id) {
		known->id = w->places->count;
		put_location(w, place, known->id);
	}
	return known->id;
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
	u64 values[TMK_WEIGHTS];

	for (; sample.n_value < w->weight_count; sample.n_value++)
		values[sample.n_value] =
			node->weights[w->weights[sample.n_value]];
	for (; node->parent; node = node->parent)
		locations[sample.n_location_id++] =
			location_of(w, &node->frame.place);
	if (!sample.n_location_id)
		locations[sample.n_location_id++] =
			location_of(w, &(struct tmk_place){});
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

/* pprof shows the last unless it is told otherwise. */
static void put_types(struct writer *w, const struct tmk_tree *tree,
		      const char *event)
{
	const char *const names[] = { "cycles", "instructions", event,
				      "samples" };

	for (int weight = TMK_WEIGHTS; weight--;) {
		struct Tmk__Pprof__ValueType type =
			TMK__PPROF__VALUE_TYPE__INIT;

		if (weight == TMK_ROWS ? tree->totals[TMK_INSTRUCTIONS] :
					 !tree->totals[weight])
			continue;
		type.type = string_of(w, names[weight]);
		type.unit = string_of(
			w, weight == TMK_PERIODS && strstr(event, "-clock") ?
				   "nanoseconds" :
				   "count");
		PUT(w, sample_type, &type);
		w->weights[w->weight_count++] = weight;
	}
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
		       const struct tmk_recording *recording, GString *bytes,
		       struct tmk_error *err)
{
	g_autoptr(GHashTable) strings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) nodes = tmk_tree_list(tree);
	g_autoptr(GString) plain = g_string_new(NULL);
	struct writer w = {
		.bytes = plain,
		.strings = strings,
		.places = tmk_set_new(struct numbered_place, id),
		.mappings = tmk_set_new(struct numbered_pair, id),
		.functions = tmk_set_new(struct numbered_pair, id),
	};

	string_of(&w, "");
	put_types(&w, tree,
		  recording->events->len ? recording->events->pdata[0] : "");
	for (unsigned int i = 0; i < nodes->len; i++)
		put_sample(&w, nodes->pdata[i]);
	tmk_set_destroy(w.places);
	tmk_set_destroy(w.mappings);
	tmk_set_destroy(w.functions);
	return gzip(plain, bytes, err);
}

struct tmk_output *tmk_pprof_create(void)
{
	return tmk_profile_create(write_pprof, true);
}
