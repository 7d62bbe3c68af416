// SPDX-License-Identifier: GPL-2.0-only
#include "util/notes.h"

#include <pthread.h>
#include <stdarg.h>

#define MAX_SENTENCES 40

struct sentences {
	GPtrArray *kept;
	unsigned int in_order; /* those after these came from threads */
	u64 left_out;
};

struct loss {
	int cpu;
	const char *what;
	u64 count;
};

struct tmk_notes {
	pthread_mutex_t lock;
	struct sentences limits;
	struct sentences damage;
	GTree *counts;
	GTree *losses;
	GStringChunk *strings;
	char *failure;
	struct tmk_notes *parent; /* may be NULL */
	bool from_threads;
};

static int compare_losses(const void *left, const void *right, void *unused)
{
	const struct loss *a = left, *b = right;

	return tmk_compare(a->cpu, b->cpu) ?: strcmp(a->what, b->what);
}

struct tmk_notes *tmk_notes_create(void)
{
	struct tmk_notes *notes = g_new0(struct tmk_notes, 1);

	pthread_mutex_init(&notes->lock, NULL);
	notes->limits.kept = g_ptr_array_new_with_free_func(g_free);
	notes->damage.kept = g_ptr_array_new_with_free_func(g_free);
	notes->counts = g_tree_new_full(compare_losses, NULL, g_free, NULL);
	notes->losses = g_tree_new_full(compare_losses, NULL, g_free, NULL);
	notes->strings = g_string_chunk_new(256);
	return notes;
}

void tmk_notes_destroy(struct tmk_notes *notes)
{
	g_ptr_array_unref(notes->limits.kept);
	g_ptr_array_unref(notes->damage.kept);
	g_tree_unref(notes->counts);
	g_tree_unref(notes->losses);
	g_string_chunk_free(notes->strings);
	g_free(notes->failure);
	g_free(notes);
}

void tmk_notes_expect_threads(struct tmk_notes *notes, bool expected)
{
	notes->from_threads = expected;
	notes->limits.in_order = notes->limits.kept->len;
	notes->damage.in_order = notes->damage.kept->len;
}

static void __printf(3, 0) add(struct tmk_notes *notes, struct sentences *list,
			       const char *fmt, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(fmt, args);
	GPtrArray *kept = list->kept;

	pthread_mutex_lock(&notes->lock);
	if (!g_ptr_array_find_with_equal_func(kept, text, g_str_equal, NULL)) {
		unsigned int place = kept->len;

		while (notes->from_threads && place > list->in_order &&
		       strverscmp(kept->pdata[place - 1], text) > 0)
			place--;
		g_ptr_array_insert(kept, (int)place, g_steal_pointer(&text));
	}
	if (kept->len > MAX_SENTENCES) {
		g_ptr_array_set_size(kept, MAX_SENTENCES);
		list->left_out++;
	}
	pthread_mutex_unlock(&notes->lock);
}

void tmk_note(struct tmk_notes *notes, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	add(notes, &notes->limits, fmt, args);
	va_end(args);
}

void tmk_note_damage(struct tmk_notes *notes, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	add(notes, &notes->damage, fmt, args);
	va_end(args);
}

static void add_count(struct tmk_notes *notes, GTree *tree, int cpu,
		      const char *what, u64 count)
{
	struct loss key = { .cpu = cpu, .what = what }, *loss;

	if (!count)
		return;
	pthread_mutex_lock(&notes->lock);
	loss = g_tree_lookup(tree, &key);
	if (!loss) {
		key.what = g_string_chunk_insert_const(notes->strings, what);
		loss = g_memdup2(&key, sizeof(key));
		g_tree_insert(tree, loss, loss);
	}
	loss->count += count;
	pthread_mutex_unlock(&notes->lock);
}

void tmk_note_count(struct tmk_notes *notes, const char *what, u64 count)
{
	add_count(notes, notes->counts, -1, what, count);
}

void tmk_note_loss(struct tmk_notes *notes, int cpu, const char *what,
		   u64 count)
{
	add_count(notes, notes->losses, cpu, what, count);
}

static void copy_sentences(struct sentences *to, const struct sentences *from)
{
	for (unsigned int i = 0; i < from->kept->len; i++)
		g_ptr_array_add(to->kept, g_strdup(from->kept->pdata[i]));
	to->left_out = from->left_out;
}

static void copy_counts(struct tmk_notes *notes, GTree *to, GTree *from)
{
	for (GTreeNode *node = g_tree_node_first(from); node;
	     node = g_tree_node_next(node)) {
		const struct loss *loss = g_tree_node_value(node);

		add_count(notes, to, loss->cpu, loss->what, loss->count);
	}
}

struct tmk_notes *tmk_notes_fork(struct tmk_notes *parent)
{
	struct tmk_notes *notes = tmk_notes_create();

	pthread_mutex_lock(&parent->lock);
	copy_sentences(&notes->limits, &parent->limits);
	copy_sentences(&notes->damage, &parent->damage);
	copy_counts(notes, notes->counts, parent->counts);
	copy_counts(notes, notes->losses, parent->losses);
	pthread_mutex_unlock(&parent->lock);
	notes->parent = parent;
	return notes;
}

void tmk_note_failure(struct tmk_notes *notes, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	pthread_mutex_lock(&notes->lock);
	if (!notes->failure)
		notes->failure = g_strdup_vprintf(fmt, args);
	pthread_mutex_unlock(&notes->lock);
	va_end(args);
}

static bool is_exhaustion(const struct tmk_error *err)
{
	return err->code == ENOMEM || err->code == EMFILE ||
	       err->code == ENFILE;
}

void tmk_note_if_exhausted(struct tmk_notes *notes, const struct tmk_error *err)
{
	if (is_exhaustion(err))
		tmk_note_failure(notes, "%s", err->message);
}

void tmk_note_unreadable(struct tmk_notes *notes, const struct tmk_error *err)
{
	if (is_exhaustion(err))
		tmk_note_failure(notes, "%s", err->message);
	else
		tmk_note_damage(notes, "%s", err->message);
}

int tmk_notes_check(struct tmk_notes *notes, struct tmk_error *err)
{
	int ret = notes->parent ? tmk_notes_check(notes->parent, err) : 0;

	pthread_mutex_lock(&notes->lock);
	if (notes->failure)
		ret = tmk_fail(err, EIO, "%s", notes->failure);
	pthread_mutex_unlock(&notes->lock);
	return ret;
}

bool tmk_notes_have_loss(const struct tmk_notes *notes)
{
	return notes->damage.kept->len || g_tree_nnodes(notes->losses);
}

static const char *const titles[] = {
	[TIDEMARK_NOTE] = "note",
	[TIDEMARK_DAMAGE] = "warning",
	[TIDEMARK_LOSS] = "loss",
};

static void list_note(GArray *list, enum tidemark_note_kind kind,
		      const struct loss *loss)
{
	struct tidemark_note note = { kind, loss->cpu, loss->count, NULL };
	GString *text = g_string_new(titles[kind]);

	if (loss->cpu >= 0)
		g_string_append_printf(text, " on CPU %d", loss->cpu);
	g_string_append(text, ": ");
	if (loss->count)
		g_string_append_printf(text, "%" PRIu64 " ", loss->count);
	note.text = g_string_free(g_string_append(text, loss->what), FALSE);
	g_array_append_val(list, note);
}

static void list_kind(GArray *list, const struct sentences *sentences,
		      enum tidemark_note_kind kind, GTree *counts)
{
	g_autofree char *rest =
		g_strdup_printf("and %" PRIu64 " more", sentences->left_out);

	for (unsigned int i = 0; i < sentences->kept->len; i++)
		list_note(list, kind,
			  &(struct loss){ -1, sentences->kept->pdata[i], 0 });
	if (sentences->left_out)
		list_note(list, kind, &(struct loss){ -1, rest, 0 });
	for (GTreeNode *node = g_tree_node_first(counts); node;
	     node = g_tree_node_next(node))
		list_note(list, kind == TIDEMARK_NOTE ? kind : TIDEMARK_LOSS,
			  g_tree_node_value(node));
}

static void clear_note(void *note)
{
	g_free((char *)((struct tidemark_note *)note)->text);
}

GArray *tmk_notes_list(const struct tmk_notes *notes)
{
	GArray *list = tmk_array_new(struct tidemark_note);

	g_array_set_clear_func(list, clear_note);
	list_kind(list, &notes->limits, TIDEMARK_NOTE, notes->counts);
	list_kind(list, &notes->damage, TIDEMARK_DAMAGE, notes->losses);
	return list;
}
