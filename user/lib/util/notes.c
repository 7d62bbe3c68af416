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
	char *failure;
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
	return notes;
}

void tmk_notes_destroy(struct tmk_notes *notes)
{
	g_ptr_array_unref(notes->limits.kept);
	g_ptr_array_unref(notes->damage.kept);
	g_tree_unref(notes->counts);
	g_tree_unref(notes->losses);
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
	int ret = 0;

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

static void list_sentences(const struct sentences *list, const char *kind,
			   GPtrArray *lines)
{
	for (unsigned int i = 0; i < list->kept->len; i++)
		g_ptr_array_add(lines, g_strconcat(kind, ": ",
						   list->kept->pdata[i], NULL));
	if (list->left_out)
		g_ptr_array_add(lines,
				g_strdup_printf("%s: and %" PRIu64 " more",
						kind, list->left_out));
}

static gboolean list_count(void *key, void *value, void *lines)
{
	const struct loss *count = value;

	g_ptr_array_add(lines, g_strdup_printf("note: %" PRIu64 " %s",
					       count->count, count->what));
	return FALSE;
}

static gboolean list_loss(void *key, void *value, void *lines)
{
	const struct loss *loss = value;
	g_autofree char *where =
		loss->cpu < 0 ? g_strdup("") :
				g_strdup_printf(" on CPU %d", loss->cpu);

	g_ptr_array_add(lines, g_strdup_printf("loss%s: %" PRIu64 " %s", where,
					       loss->count, loss->what));
	return FALSE;
}

GStrv tmk_notes_list(const struct tmk_notes *notes)
{
	GPtrArray *lines = g_ptr_array_new();

	list_sentences(&notes->limits, "note", lines);
	g_tree_foreach(notes->counts, list_count, lines);
	list_sentences(&notes->damage, "warning", lines);
	g_tree_foreach(notes->losses, list_loss, lines);
	g_ptr_array_add(lines, NULL);
	return (GStrv)g_ptr_array_free(lines, FALSE);
}
