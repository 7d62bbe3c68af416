// SPDX-License-Identifier: GPL-2.0-only
#include "why/sentence.h"

#include "util/set.h"

/* As a person would say it: 126 ms, or 1.1 ms. */
static void put_rounded(GString *to, u64 ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	g_string_append_printf(to, "%.*f %s", unit && value < 9.95, value,
			       units[unit]);
}

/* The rows that have one cause, and threads of one name, as those of a pool have. */
struct finding {
	const char *comm;
	u32 cause;
	u32 is_caller;
	u64 ns;
	const struct tmk_why_row *largest;
	/* These two are of the rows that are like the largest. */
	u64 alike_ns;
	u64 threads; /* on the path, or with TMK_WHY_CPU_WAIT those that had the CPU */
};

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return tmk_compare(b->ns, a->ns);
}

static bool is_alike(const struct tmk_why_row *row,
		     const struct tmk_why_row *largest)
{
	if (row->cause == TMK_WHY_CPU_WAIT)
		return !g_strcmp0(tmk_owner_comm(&row->other),
				  tmk_owner_comm(&largest->other));
	if (row->cause == TMK_WHY_THROTTLED)
		return row->cgroup == largest->cgroup;
	if (row->cause == TMK_WHY_INTERRUPT)
		return row->stack == largest->stack;
	/* Of a short wait, only the innermost function is known. */
	return row->symbol == largest->symbol ||
	       (row->cause != TMK_WHY_RUNNING && row->stack && largest->stack &&
		(strstr(row->stack, largest->stack) ||
		 strstr(largest->stack, row->stack)));
}

static void add_row(struct finding *f, struct tmk_set *threads,
		    const struct tmk_why_row *row)
{
	size_t known = threads->count;

	f->largest = f->largest ?: row;
	f->ns += row->duration;
	if (!is_alike(row, f->largest))
		return;
	f->alike_ns += row->duration;
	/* A thread that had a mere moment is not worth a mention. */
	if (row->duration >= f->largest->duration / 10)
		tmk_set_get(threads, (u64[]){ (uintptr_t)f,
					      row->cause == TMK_WHY_CPU_WAIT ?
						      row->other.tid :
						      row->owner.tid });
	f->threads += threads->count - known;
}

static GArray *list_findings(const struct tmk_why *why)
{
	struct tmk_set *threads =
		tmk_set_create(2 * sizeof(u64), 2 * sizeof(u64));
	struct tmk_set *all = tmk_set_new(struct finding, ns);
	GArray *findings = tmk_array_new(struct finding);
	const struct tmk_why_row *row;
	struct finding *f;

	tmk_array_for_each(row, why->rows) {
		struct finding key = {
			.comm = g_string_chunk_insert_const(
				why->strings,
				tmk_owner_comm(&row->owner) ?: ""),
			.cause = row->cause,
			.is_caller = !row->depth,
		};

		add_row(tmk_set_get(all, &key), threads, row);
	}
	tmk_set_destroy(threads);
	tmk_set_for_each(f, all)
		g_array_append_vals(findings, f, 1);
	tmk_set_destroy(all);
	g_array_sort(findings, compare_findings);
	return findings;
}

static unsigned int percent_of(u64 part, u64 whole)
{
	return ((__uint128_t)part * 100 + whole / 2) / whole;
}

static void put_finding(GString *to, const struct finding *f, u64 whole)
{
	g_string_append(to, f->largest->story);
	if (f->threads > 1)
		g_string_append_printf(
			to, ", like %" PRIu64 " more thread%s of that name",
			f->threads - 1, f->threads > 2 ? "s" : "");
	if (percent_of(f->ns - f->alike_ns, f->ns) >= 10)
		g_string_append_printf(to, " (%u%%), among others",
				       percent_of(f->alike_ns, whole));
	g_string_append_c(to, '.');
}

const char *tmk_why_sentence(const struct tmk_why *why)
{
	g_autoptr(GArray) findings = list_findings(why);
	const struct finding *f = (const void *)findings->data;
	u64 whole = why->period.until - why->period.from;
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%u%% of ", percent_of(f->ns, whole));
	put_rounded(text, whole);
	g_string_append(text, ": ");
	put_finding(text, f, whole);
	if (findings->len > 1 && percent_of(f[1].ns, whole) >= 20) {
		g_string_append_printf(
			text, " Another %u%%: ", percent_of(f[1].ns, whole));
		put_finding(text, &f[1], whole);
	}
	if (why->usual_calls) {
		g_string_append(text, " A usual call takes ");
		put_rounded(text, why->usual);
		g_string_append_c(text, '.');
	}
	return g_string_chunk_insert(why->strings, text->str);
}
