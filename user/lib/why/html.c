// SPDX-License-Identifier: GPL-2.0-only
#include "why/html.h"

#include "why/html_draw.h"

#define MAX_ROWS 30
/* Rows that are less than one part in so many of the call are summed. */
#define LEAST_SHOWN 1000
#define MAX_NOTES 20
#define MAX_SENTENCE 1000
#define MAX_STACK 3000

static u64 duration_of(const struct tmk_why *why)
{
	return why->period.until - why->period.from;
}

static void put_head(const struct tmk_why *why, GString *to)
{
	g_string_append(
		to,
		"<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'/>\n");
	g_string_append(
		to,
		"<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\"/>\n");
	g_string_append(
		to,
		"<meta name='viewport' content='width=device-width'/>\n<title>Why ");
	tmk_html_thread(to, tmk_task_owner(why->task, why->period.until));
	g_string_append(to, " took ");
	tmk_html_duration(to, duration_of(why));
	g_string_append(to, "</title>\n");
	tmk_html_style(to);
	g_string_append(to, "</head>\n<body>\n");
}

static void put_figure(GString *to, const char *name, const char *class, u64 ns)
{
	g_string_append_printf(to, "<div><dt>%s</dt><dd class='%s'>", name,
			       class);
	tmk_html_duration(to, ns);
	g_string_append(to, "</dd></div>\n");
}

static void put_verdict(const struct tmk_why *why, GString *to)
{
	g_string_append(to, "<p>tidemark why");
	if (why->trigger) {
		g_string_append(to, " · <code>");
		tmk_html_text(to, why->trigger, TMK_HTML_STORY);
		g_string_append(to, "</code>");
	}
	g_string_append(to, "</p>\n<h1>");
	tmk_html_text(to, why->sentence, MAX_SENTENCE);
	g_string_append(to, "</h1>\n<dl>\n");
	put_figure(to, "This call", "slow", duration_of(why));
	if (why->usual_calls)
		put_figure(to, "A usual call", "", why->usual);
	if (why->limit)
		put_figure(to, "Limit", "", why->limit);
	g_string_append(to, "<div><dt>Thread</dt><dd>");
	tmk_html_thread(to, tmk_task_owner(why->task, why->period.until));
	g_string_append_printf(
		to,
		"</dd></div>\n<div><dt>Began, on perf's clock</dt><dd>%llu.%06llu</dd></div>\n</dl>\n",
		why->period.from / NSEC_PER_SEC,
		why->period.from % NSEC_PER_SEC / 1000);
}

static void put_path(const struct tmk_why *why, GString *to)
{
	g_string_append(
		to,
		"<h2>The critical path</h2>\n<p>At each moment, the thread that the call was waiting for. Point at a part for its story and stack.</p>\n<figure>\n");
	tmk_html_path(why, to);
	g_string_append(to, "</figure>\n");
}

static void put_calls(const struct tmk_why *why, GString *to)
{
	g_string_append(to, "<h2>Among the other calls</h2>\n<p>");
	tmk_html_count(to, why->calls->len, "timed call");
	g_string_append(to,
			" by duration, on a logarithmic axis.</p>\n<figure>\n");
	tmk_html_calls(why, to);
	g_string_append(to, "</figure>\n");
}

/* The first three cells of a row. */
static void put_times(const struct tmk_why *why, GString *to, u64 duration,
		      u64 usual)
{
	g_string_append(to, "<tr><td>");
	tmk_html_percent(to, duration, duration_of(why));
	g_string_append(to, "</td><td>");
	tmk_html_duration(to, duration);
	g_string_append(to, "</td><td>");
	if (why->usual_calls)
		tmk_html_duration(to, usual);
	else
		g_string_append(to, "–");
	g_string_append(to, "</td>");
}

static void put_fact(GString *facts, const char *name, const char *text)
{
	if (!text)
		return;
	g_string_append_printf(facts, "%s%s ", facts->len ? " · " : "", name);
	tmk_html_text(facts, text, TMK_HTML_STORY);
}

static void put_facts(const struct tmk_why_row *row, GString *facts)
{
	g_autofree char *misses =
		g_strdup_printf("%" PRIu64 " of L1 and %" PRIu64
				" of the last level, in %" PRIu64 " samples",
				row->l1_misses, row->llc_misses, row->samples);

	put_fact(facts, "system call", row->syscall);
	put_fact(facts, "cgroup", row->cgroup);
	put_fact(facts, "cache misses:", row->has_misses ? misses : NULL);
}

/* It opens to show the rest of the row, if there is any. */
static void put_story(const struct tmk_why_row *row, GString *to)
{
	g_autoptr(GString) facts = g_string_new(NULL);
	const char *story = row->story ?: tmk_why_causes[row->cause];

	put_facts(row, facts);
	if (!facts->len && !row->stack) {
		tmk_html_text(to, story, TMK_HTML_STORY);
		return;
	}
	g_string_append(to, "<details><summary>");
	tmk_html_text(to, story, TMK_HTML_STORY);
	g_string_append_printf(to, "</summary><small>%s</small>", facts->str);
	if (row->stack) {
		g_string_append(to, "<pre>");
		tmk_html_stack(to, row->stack, MAX_STACK);
		g_string_append(to, "</pre>");
	}
	g_string_append(to, "</details>");
}

static void put_row(const struct tmk_why *why, const struct tmk_why_row *row,
		    GString *to)
{
	const char *cause = tmk_why_causes[row->cause];

	put_times(why, to, row->duration, row->usual);
	g_string_append(to, "<td>");
	tmk_html_thread(to, row->owner);
	g_string_append_printf(
		to,
		"</td><td><svg width='14' height='14'><rect class='%s' width='14' height='14' rx='2'/></svg>%s</td><td>",
		cause, cause);
	put_story(row, to);
	g_string_append(to, "</td></tr>\n");
}

/* So that the table adds up to the call. */
static void put_other_rows(const struct tmk_why *why, size_t shown, GString *to)
{
	const struct tmk_why_row *rows = (void *)why->rows->data;
	u64 duration = 0, usual = 0;

	for (size_t i = shown; i < why->rows->len; i++) {
		duration += rows[i].duration;
		usual += rows[i].usual;
	}
	put_times(why, to, duration, usual);
	g_string_append(to, "<td colspan='3'>");
	tmk_html_count(to, why->rows->len - shown, "smaller row");
	g_string_append(to, "</td></tr>\n");
}

static void put_rows(const struct tmk_why *why, GString *to)
{
	const struct tmk_why_row *rows = (void *)why->rows->data;
	u64 least = duration_of(why) / LEAST_SHOWN;
	size_t shown = 0;

	while (shown < MIN(why->rows->len, MAX_ROWS) &&
	       (!shown || rows[shown].duration >= least))
		put_row(why, &rows[shown++], to);
	if (shown < why->rows->len)
		put_other_rows(why, shown, to);
}

static void put_table(const struct tmk_why *why, GString *to)
{
	g_string_append(
		to,
		"<h2>Where the time went</h2>\n<p>A row for each thread, cause and stack. ");
	if (why->usual_calls) {
		g_string_append(to, "The usual time is the mean of ");
		tmk_html_count(to, why->usual_calls, "call");
		g_string_append(to, " below the limit.");
	} else {
		g_string_append(to, "No usual call is known.");
	}
	g_string_append(
		to,
		"</p>\n<figure><table>\n<tr><th>Share</th><th>This call</th><th>Usual</th><th>Thread</th><th>Cause</th><th>Story</th></tr>\n");
	put_rows(why, to);
	g_string_append(to, "</table></figure>\n");
}

/* Whoever reads the ticket has not seen what the command printed. Losses come last. */
static void put_notes(const struct tmk_query *query, GString *to)
{
	g_autoptr(GArray) notes = tmk_notes_list(query->notes);
	size_t skipped = tmk_minus(notes->len, MAX_NOTES);

	if (!notes->len)
		return;
	g_string_append(to, "<h2>Limits of this capture</h2>\n<ul>\n");
	for (size_t i = skipped; i < notes->len; i++) {
		g_string_append(to, "<li>");
		tmk_html_text(
			to, g_array_index(notes, struct tidemark_note, i).text,
			TMK_HTML_STORY);
		g_string_append(to, "</li>\n");
	}
	if (skipped)
		g_string_append_printf(to, "<li>and %zu more</li>\n", skipped);
	g_string_append(to, "</ul>\n");
}

void tmk_why_html(const struct tmk_why *why, const struct tmk_query *query,
		  GString *to)
{
	put_head(why, to);
	put_verdict(why, to);
	put_path(why, to);
	if (why->calls->len)
		put_calls(why, to);
	put_table(why, to);
	put_notes(query, to);
	g_string_append(to, "</body>\n</html>\n");
}
