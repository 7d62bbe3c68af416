// SPDX-License-Identifier: GPL-2.0-only
/*
 * libtraceevent trusts its input, so it gets only lines that are well formed, and
 * no print fmt, which is C that it would evaluate. It never sees a sample either:
 * its printing checks few bounds, and keeps state that threads cannot share.
 */
#include "capture/perf_formats.h"

#include "util/text.h"

#define MAGIC "\027\010Dtracing"
#define PRINT_FMT "\nprint fmt: "
#define MAX_FORMAT_SIZE (1 << 20)
#define MAX_LINE 512

/* To GLib, \w is more than ASCII. */
#define ALNUM "A-Za-z0-9_"
#define WORD "[A-Za-z_][" ALNUM "]*+"
#define HEAD "\\Aname: [" ALNUM "-]{1,256}\nID: ([0-9]{1,5})\nformat:\n"
#define PLAIN "(" WORD "[ *]++)++" WORD "(\\[[" ALNUM " ()+*/<-]*+\\])?"
#define DYNAMIC "__(data|rel)_loc( " WORD ")++\\[\\] " WORD
#define FIELD                                   \
	"\\A\tfield: ?(" PLAIN "|" DYNAMIC ");" \
	"\toffset:[0-9]{1,5};\tsize:[0-9]{1,5};(\tsigned:[01];)?\\z"

struct tmk_formats {
	struct tep_handle *tep;
	GHashTable *by_id;
};

struct parser {
	struct tmk_formats *formats;
	GRegex *head;
	GRegex *field;
	bool is_partial;
};

static void destroy_format(void *data)
{
	struct tmk_format_of_event *format = data;

	g_free(format->print);
	g_free(format);
}

/* An empty line ends the common fields, and another the tracepoint's own. */
static void copy_fields(struct parser *parser, const char *text, GString *to)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
	bool is_common = true;

	for (char **line = lines; *line; line++) {
		if (strlen(*line) < MAX_LINE &&
		    g_regex_match(parser->field, *line, 0, NULL))
			g_string_append_printf(to, "%s\n", *line);
		else if (**line)
			parser->is_partial = true;
		else if (is_common)
			g_string_append_c(to, '\n');
		is_common &= !!**line;
	}
	if (is_common)
		g_string_append_c(to, '\n');
	g_string_append(to, PRINT_FMT "\"\"\n");
}

static struct tep_event *parse_event(struct tep_handle *tep, const char *system,
				     const GString *text)
{
	/* libtraceevent is not thread safe: before 1.8 its parser's state is global. */
	static GMutex lock;
	struct tep_event *event = NULL;
	enum tep_errno ret;

	g_mutex_lock(&lock);
	/* It would print warnings, and has no setting for one handle. */
	tep_set_loglevel(TEP_LOG_NONE);
	ret = tep_parse_format(tep, &event, text->str, text->len, system);
	g_mutex_unlock(&lock);
	return ret ? NULL : event;
}

static bool add_format(struct parser *parser, const char *system, char *text)
{
	struct tmk_formats *formats = parser->formats;
	char *print = strstr(text, PRINT_FMT);
	struct tmk_format_of_event format;
	g_autoptr(GMatchInfo) head = NULL;
	g_autoptr(GString) sound = NULL;
	int id_at, end;

	if (!print || !g_regex_match(parser->head, text, 0, &head))
		return false;
	g_match_info_fetch_pos(head, 1, &id_at, NULL);
	g_match_info_fetch_pos(head, 0, NULL, &end);
	if (text + end > print ||
	    tmk_formats_find(formats, strtoul(text + id_at, NULL, 0)))
		return false;
	*print = '\0';
	sound = g_string_new_len(text, end);
	copy_fields(parser, text + end, sound);
	format.event = parse_event(formats->tep, system, sound);
	if (!format.event)
		return false;
	format.print = g_strdup(print + strlen(PRINT_FMT));
	g_hash_table_insert(formats->by_id, GINT_TO_POINTER(format.event->id),
			    g_memdup2(&format, sizeof(format)));
	return true;
}

static const char *take_text(struct tmk_cursor *c)
{
	size_t length = c->left ? strnlen((const char *)c->pos, c->left) : 0;
	struct tmk_cursor text = tmk_take(c, length + 1);

	return c->overrun ? "" : (const char *)text.pos;
}

static void read_system(struct parser *parser, const char *system,
			struct tmk_cursor *c)
{
	for (u32 count = tmk_take_u32(c); count && !c->overrun; count--) {
		struct tmk_cursor bytes = tmk_take(c, tmk_take_u64(c));
		g_autofree char *text = NULL;

		if (bytes.left && bytes.left <= MAX_FORMAT_SIZE)
			text = g_strndup((const char *)bytes.pos, bytes.left);
		if (!text || !add_format(parser, system, text))
			parser->is_partial = true;
	}
}

static bool read_systems(struct parser *parser, struct tmk_cursor c)
{
	struct tmk_cursor magic = tmk_take(&c, strlen(MAGIC));

	if (c.overrun || memcmp(magic.pos, MAGIC, magic.left) != 0)
		return false;
	take_text(&c); /* the version */
	tmk_take(&c, 6); /* byte order, and the sizes of a long and a page */
	for (int i = 0; i < 2; i++) {
		take_text(&c); /* header_page and header_event */
		tmk_take(&c, tmk_take_u64(&c));
	}
	read_system(parser, "ftrace", &c);
	for (u32 count = tmk_take_u32(&c); count && !c.overrun; count--)
		read_system(parser, take_text(&c), &c);
	return !c.overrun;
}

struct tmk_formats *tmk_formats_parse(struct tmk_cursor tracing_data,
				      const char *name, struct tmk_notes *notes)
{
	g_autoptr(GRegex) head = g_regex_new(HEAD, G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) field = g_regex_new(FIELD, G_REGEX_RAW, 0, NULL);
	struct tmk_formats *formats = g_new(struct tmk_formats, 1);
	struct parser parser = { formats, head, field, false };

	formats->tep = tep_alloc();
	formats->by_id =
		g_hash_table_new_full(NULL, NULL, NULL, destroy_format);
	if (!formats->tep)
		tmk_note_failure(notes, "%s: out of memory", name);
	else if (!read_systems(&parser, tracing_data))
		tmk_note_damage(notes, "%s: its tracing data is damaged", name);
	else if (parser.is_partial)
		tmk_note(
			notes,
			"%s: the formats of some tracepoints cannot be read in full",
			name);
	return formats;
}

void tmk_formats_destroy(struct tmk_formats *formats)
{
	g_hash_table_unref(formats->by_id);
	tep_free(formats->tep);
	g_free(formats);
}

const struct tmk_format_of_event *
tmk_formats_find(const struct tmk_formats *formats, u64 id)
{
	return g_hash_table_lookup(formats->by_id, GSIZE_TO_POINTER(id));
}

struct tmk_cursor tmk_field_bytes(const struct tep_format_field *field,
				  struct tmk_cursor raw)
{
	struct tmk_cursor rest = raw, bytes;
	u32 place;

	tmk_take(&rest, field->offset);
	/* An array of no size takes the rest of the sample. */
	bytes = tmk_take(&rest, (size_t)field->size ?: rest.left);
	if (rest.overrun)
		return rest;
	if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
		return bytes;
	place = tmk_take_u32(&bytes);
	if (!(field->flags & TEP_FIELD_IS_RELATIVE))
		rest = raw;
	tmk_take(&rest, place & UINT16_MAX);
	bytes = tmk_take(&rest, place >> 16);
	return rest.overrun ? rest : bytes;
}

static void put_number(GString *to, const struct tep_format_field *field,
		       struct tmk_cursor bytes)
{
	unsigned int unused = (64 - 8 * bytes.left) % 64;
	u64 value = tmk_take_uint(&bytes, bytes.left);

	if (field->flags & TEP_FIELD_IS_POINTER)
		g_string_append_printf(to, "0x%" PRIx64, value);
	else if (field->flags & TEP_FIELD_IS_SIGNED)
		g_string_append_printf(to, "%" PRId64,
				       (s64)(value << unused) >> unused);
	else
		g_string_append_printf(to, "%" PRIu64, value);
}

static void put_value(GString *to, const struct tep_format_field *field,
		      struct tmk_cursor bytes)
{
	bool is_array = field->flags &
			(TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC);
	g_autofree char *hex = NULL;

	/* libtraceevent takes an array of u8 for a string too. */
	if (field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char") &&
	    !strstr(field->type, "unsigned")) {
		g_string_append_printf(to, "%.*s", (int)bytes.left, bytes.pos);
	} else if (!is_array && bytes.left <= sizeof(u64)) {
		put_number(to, field, bytes);
	} else {
		hex = tmk_hex(bytes.pos, bytes.left);
		g_string_append(to, hex);
	}
}

char *tmk_fields_text(const struct tep_event *event, struct tmk_cursor raw)
{
	GString *text = g_string_new(NULL);

	for (const struct tep_format_field *field = event->format.fields; field;
	     field = field->next) {
		struct tmk_cursor bytes = tmk_field_bytes(field, raw);

		if (text->len)
			g_string_append_c(text, ' ');
		g_string_append(text, field->name);
		g_string_append_c(text, '=');
		if (bytes.left)
			put_value(text, field, bytes);
	}
	return g_string_free(text, FALSE);
}
