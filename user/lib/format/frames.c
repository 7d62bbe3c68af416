// SPDX-License-Identifier: GPL-2.0-only
#include "format/frames.h"

#include "analysis/inlined.h"
#include "util/set.h"

#define CHUNK_SIZE (64 << 10)

struct label {
	struct tmk_caller frame;
	const char *text;
};

struct tmk_stack_texts {
	struct tmk_namer *namer;
	GHashTable *visits;
	struct tmk_stacks *stacks; /* made at the first block of a stream */
	GArray *callers;
	struct tmk_set *labels;
	GStringChunk *label_texts;
	GStringChunk *texts;
	GString *text;
};

void tmk_put_frame_name(GString *to, const char *name)
{
	for (; *name; name++)
		if (*name == ';')
			g_string_append(to, "\\x3b");
		else
			g_string_append_c(to, *name);
}

static void put_function(GString *to, struct tmk_location location,
			 const char *suffix)
{
	g_autofree char *name = tmk_frame_name(location);
	g_autoptr(GString) text = g_string_new(name);
	const char *word = strrchr(name, ' ');

	/* A number at the end would be read as a second count. */
	if (word && !word[1 + strspn(word + 1, "0123456789.")])
		g_string_replace(text, " ", "\\x20", 0);
	g_string_append_c(to, ';');
	tmk_put_frame_name(to, text->str);
	g_string_append(to, suffix);
}

void tmk_put_frame(GString *to, const struct tmk_caller *frame)
{
	const struct tmk_source_line *source = frame->place.source;

	put_function(to, frame->place.location,
		     frame->mode == TMK_MODE_KERNEL ? "_[k]" : "");
	for (size_t i = source ? source->count - 1 : 0; i--;)
		put_function(to,
			     (struct tmk_location){
				     .symbol = source->frames[i].function },
			     "_[i]");
}

struct tmk_stack_texts *tmk_stack_texts_create(struct tmk_namer *namer,
					       GHashTable *visits)
{
	struct tmk_stack_texts *texts = g_new(struct tmk_stack_texts, 1);

	*texts = (struct tmk_stack_texts){
		.namer = namer,
		.visits = visits,
		.callers = tmk_array_new(struct tmk_caller),
		.labels = tmk_set_new(struct label, text),
		.label_texts = g_string_chunk_new(CHUNK_SIZE),
		.texts = g_string_chunk_new(CHUNK_SIZE),
		.text = g_string_new(NULL),
	};
	return texts;
}

void tmk_stack_texts_destroy(struct tmk_stack_texts *texts)
{
	g_clear_pointer(&texts->stacks, tmk_stacks_destroy);
	g_array_unref(texts->callers);
	tmk_set_destroy(texts->labels);
	g_string_chunk_free(texts->label_texts);
	g_string_chunk_free(texts->texts);
	g_string_free(texts->text, TRUE);
	g_free(texts);
}

static void add_frame(struct tmk_stack_texts *texts, struct tmk_caller frame)
{
	struct label *label;

	tmk_keep_address_if_inlined(&frame.place);
	label = tmk_set_get(texts->labels, &frame);
	if (!label->text) {
		g_autoptr(GString) text = g_string_new(NULL);

		tmk_put_frame(text, &frame);
		label->text =
			g_string_chunk_insert(texts->label_texts, text->str);
	}
	g_string_append(texts->text, label->text);
}

const char *tmk_stack_text(struct tmk_stack_texts *texts,
			   const struct tmk_row *row)
{
	bool follows;

	g_string_truncate(texts->text, 0);
	if (!tmk_event_is_flow(row->event)) {
		tmk_list_callers(texts->namer, row, texts->callers);
	} else if (row->event->has & TMK_HAS_IP) {
		texts->stacks = texts->stacks ?:
						tmk_stacks_create(texts->visits);
		tmk_list_frames(texts->namer, row,
				tmk_stacks_step(texts->stacks, row, &follows),
				texts->callers);
	} else {
		return NULL;
	}
	for (size_t i = texts->callers->len; i--;)
		add_frame(texts,
			  g_array_index(texts->callers, struct tmk_caller, i));
	return texts->text->len ?
		       g_string_chunk_insert_const(texts->texts,
						   texts->text->str + 1) :
		       NULL;
}

void tmk_stack_texts_begin(struct tmk_stack_texts *texts,
			   const struct tmk_rows *rows)
{
	g_string_chunk_clear(texts->texts);
	tmk_stacks_follow(&texts->stacks, rows);
}
