// SPDX-License-Identifier: GPL-2.0-only
#include "api/handles.h"
#include "session/wall_clock.h"

#define KNOWN_FLAGS (TIDEMARK_DEBUGINFOD | TIDEMARK_PERF_CLOCK)
#define MAX_STRUCT_SIZE 4096

const char *tidemark_version(void)
{
	return TMK_VERSION;
}

int tmk_copy_sized(void *to, size_t size, const void *from, const char *what,
		   struct tmk_error *err)
{
	size_t given = from ? *(const size_t *)from : sizeof(given);

	memset(to, 0, size);
	if (given < sizeof(given) || given > MAX_STRUCT_SIZE || given % 4)
		return tmk_fail(err, TMK_EUSAGE, "set the size of the %s",
				what);
	for (size_t i = size; i < given; i++)
		if (((const u8 *)from)[i])
			return tmk_fail(err, TMK_EUSAGE,
					"libtidemark " TMK_VERSION
					" does not know a member of the %s",
					what);
	if (from)
		memcpy(to, from, MIN(size, given));
	return 0;
}

int tidemark_open(const char *path, const struct tidemark_options *given,
		  struct tidemark_capture **out)
{
	struct tidemark_capture *capture = g_new0(struct tidemark_capture, 1);
	struct tmk_error *err = &capture->result.err;
	struct tidemark_options options;
	int ret = tmk_copy_sized(&options, sizeof(options), given, "options",
				 err);

	capture->references = 1;
	capture->notes = tmk_notes_create();
	if (!ret && options.flags & ~KNOWN_FLAGS)
		ret = tmk_fail(err, TMK_EUSAGE,
			       "the options have unknown flags");
	ret = ret   ?:
		      tmk_session_open(&capture->session, path, &options,
				       capture->notes, err);
	/* The code that goes with the message tells the cause best. */
	ret = ret && err->code ? -err->code : ret;
	capture->result.status = tmk_notes_check(capture->notes, err) ?: ret;
	capture->result.notes = tmk_notes_list(capture->notes);
	*out = capture;
	return capture->result.status;
}

void tidemark_close(struct tidemark_capture *capture)
{
	if (!capture || --capture->references)
		return;
	if (capture->session.capture)
		tmk_session_close(&capture->session);
	tmk_notes_destroy(capture->notes);
	g_array_unref(capture->result.notes);
	g_free(capture);
}

const char *tidemark_capture_error(const struct tidemark_capture *capture)
{
	return tmk_result_error(&capture->result);
}

const struct tidemark_note *
tidemark_capture_note(const struct tidemark_capture *capture, size_t index)
{
	return tmk_result_note(&capture->result, index);
}

const char *tidemark_capture_host(const struct tidemark_capture *capture)
{
	return capture->result.status ? NULL :
					capture->session.capture->sideband.host;
}

int64_t tidemark_capture_wall_time(const struct tidemark_capture *capture)
{
	const struct tmk_sideband *sideband;
	u64 time;

	if (capture->result.status)
		return 0;
	sideband = &capture->session.capture->sideband;
	time = sideband->trigger.text ? sideband->trigger.period.until :
					tmk_recorded_period(sideband).from;
	return time ? (s64)tmk_wall_time_at(&capture->session, time) : 0;
}
