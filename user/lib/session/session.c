// SPDX-License-Identifier: GPL-2.0-only
#include "session/session.h"

#include "session/lost_maps.h"
#include "session/raw.h"

#define MAX_JOBS 1024
#define MAX_CORE_MHZ 100000

static int parse_ignored(const char *list, u32 *bits, struct tmk_error *err)
{
	/* In the order of the TMK_IGNORE_* bits. */
	static const char all[] =
		"markers|context|switch-records|address-rule|kernel-text";
	g_auto(GStrv) kinds = g_strsplit(all, "|", 0);
	g_auto(GStrv) names = g_strsplit(list ?: "", ",", 0);

	for (char **name = names; *name; name++) {
		size_t i = 0;

		while (kinds[i] && strcmp(kinds[i], *name) != 0)
			i++;
		if (!kinds[i])
			return tmk_fail(err, TMK_EUSAGE,
					"--ignore takes %s, not '%s'", all,
					*name);
		*bits |= BIT(i);
	}
	return 0;
}

static int take_options(struct tmk_session *session, struct tmk_error *err)
{
	struct tidemark_options *options = &session->options;
	const char **kept[] = { &session->path, &options->kallsyms,
				&options->vmlinux, &options->symfs,
				&options->build_id_cache };

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (*kept[i])
			*kept[i] = tmk_names_intern(
				session->capture->sideband.names, *kept[i]);
	if (!session->path && !(options->aux && *options->aux))
		return tmk_fail(err, TMK_EUSAGE,
				"name a capture, or raw buffers");
	if (options->jobs < 0 || options->jobs > MAX_JOBS)
		return tmk_fail(err, TMK_EUSAGE, "-j takes 1 to %d", MAX_JOBS);
	if (options->min_core_mhz < 0 || options->min_core_mhz > MAX_CORE_MHZ)
		return tmk_fail(err, TMK_EUSAGE, "--min-core-mhz takes 1 to %d",
				MAX_CORE_MHZ);
	session->threads = options->jobs ?: (int)g_get_num_processors();
	return parse_ignored(options->ignore, &session->ignore, err);
}

static int compare_streams(const void *left, const void *right)
{
	const struct tmk_stream *a = *(void *const *)left;
	const struct tmk_stream *b = *(void *const *)right;

	return tmk_compare(a->cpu, b->cpu);
}

static int read_capture(struct tmk_session *session, struct tmk_error *err)
{
	struct tmk_capture *capture = session->capture;
	int ret = 0;

	if (session->path)
		ret = tmk_capture_read(capture, session->path,
				       !(session->ignore & TMK_IGNORE_MARKERS),
				       err);
	ret = ret ?: tmk_raw_add(capture, &session->options, err);
	if (ret)
		return ret;
	if (session->options.flags & TIDEMARK_PERF_CLOCK)
		tmk_capture_keep_perf_clock(capture);
	tmk_capture_finish(capture);
	g_ptr_array_sort(capture->streams, compare_streams);
	if (session->ignore & TMK_IGNORE_SWITCH_RECORDS)
		capture->sideband.has_switch_records = false;
	return tmk_notes_check(capture->notes, err);
}

int tmk_session_open(struct tmk_session *session, const char *path,
		     const struct tidemark_options *options,
		     struct tmk_notes *notes, struct tmk_error *err)
{
	int ret;

	*session = (struct tmk_session){ .path = path,
					 .options = *options,
					 .capture = tmk_capture_create(notes) };
	ret = take_options(session, err) ?: read_capture(session, err);
	if (ret)
		return ret;

	tmk_notes_expect_threads(notes, true);
	tmk_evidence_init(&session->evidence, &session->capture->sideband,
			  session->threads, notes);
	tmk_notes_expect_threads(notes, false);
	tmk_narrow_lost_maps(session);
	return tmk_notes_check(notes, err);
}

void tmk_session_close(struct tmk_session *session)
{
	tmk_evidence_deinit(&session->evidence);
	tmk_capture_destroy(session->capture);
}
