// SPDX-License-Identifier: GPL-2.0-only
#include "flight/save.h"

#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "capture/marker_writer.h"
#include "record/directory.h"
#include "record/system.h"
#include "record/wall_log.h"

/* The markers of each CPU may always take this many times its ring. */
#define RINGS_KEPT 2

/* A trigger may wait this long for its turn, and a task run on this long after its exit. */
#define SLACK_NS (3 * NSEC_PER_SEC)

/* A switch that has begun has written its marker by then. */
#define SETTLE_US 1000

u64 tmk_saver_counts(const struct tmk_saver *saver, u64 ns)
{
	return (__uint128_t)ns * saver->counter_hz / NSEC_PER_SEC;
}

static int take_records(void *data, u32 cpu, const void *records, size_t size,
			struct tmk_error *err)
{
	tmk_recent_markers_add(((struct tmk_saver *)data)->recent, cpu, records,
			       size);
	return 0;
}

static void on_markers_failed(void *data, const struct tmk_error *err)
{
	((struct tmk_saver *)data)->options->warn("%s", err->message);
}

static int write_markers(void *data, struct tmk_error *err)
{
	struct tmk_saver *saver = data;
	off_t at = 0, size = lseek(saver->prelude, 0, SEEK_CUR);
	u64 from = saver->trigger.from;
	int ret;

	while (at < size)
		if (sendfile(saver->fd, saver->prelude, &at, size - at) <= 0)
			return tmk_fail_errno(err, "cannot write the markers");
	ret = tmk_recent_markers_write(saver->recent, &from, saver->until,
				       saver->pids, saver->fd, err);
	saver->trigger.from = from;
	return ret;
}

static int close_file(int fd, int ret, struct tmk_error *err)
{
	return close(fd) && !ret ?
		       tmk_fail_errno(err, "cannot write the capture") :
		       ret;
}

/* The trigger's text also tells of a window that is not whole, as perf.data may be absent. */
static char *describe_trigger(const struct tmk_saver *saver, const char *reason)
{
	u64 missing = tmk_minus(saver->trigger.from, saver->wanted.from);

	if (!missing)
		return g_strdup(reason);
	return g_strdup_printf("%s (the first %" PRIu64 " ms are missing)",
			       reason, tmk_window_ms(&saver->wanted, missing));
}

static int save_waits(struct tmk_saver *saver, struct tmk_error *err)
{
	struct tmk_live_waits *waits = tmk_live_markers_waits(saver->markers);
	struct tmk_wait_window window = { saver->trigger.from, saver->until,
					  saver->pids };

	return waits ? tmk_live_waits_write(waits, &window, saver->fd, err) : 0;
}

static int save_markers(struct tmk_saver *saver, int dir, const char *reason,
			struct tmk_error *err)
{
	g_autofree char *text = NULL;
	int ret;

	saver->fd = tmk_directory_create_file(dir, TMK_FILE_MARKERS, err);
	if (saver->fd < 0)
		return saver->fd;
	ret = tmk_live_markers_pause(saver->markers, true, write_markers, err);
	ret = ret ?: save_waits(saver, err);
	if (!ret && saver->probes)
		ret = tmk_probes_write(saver->probes, saver->trigger.from,
				       saver->until, saver->fd, err);
	text = describe_trigger(saver, reason);
	ret = ret   ?:
		      tmk_markers_write_parts(saver->fd, TMK_BLOCK_TRIGGER,
					      &saver->trigger,
					      sizeof(saver->trigger), text,
					      strlen(text), err);
	ret = ret   ?:
		      tmk_markers_write_block(saver->fd, TMK_BLOCK_END, 0, NULL,
					      0, err);
	return close_file(saver->fd, ret, err);
}

static int save_perf(struct tmk_saver *saver, int dir, struct tmk_error *err)
{
	struct tmk_window window = { saver->trigger.from, saver->trigger.end,
				     saver->counter_hz };
	g_autoptr(GString) rest = g_string_new(NULL);
	int fd = tmk_directory_create_file(dir, TMK_FILE_PERF, err);

	if (fd < 0)
		return fd;
	tmk_put_gap(rest, &saver->wanted, TMK_NO_CPU, 0, window.from,
		    "where the window was not kept");
	tmk_live_perf_put_gap(&saver->perf, &window, rest);
	return close_file(fd,
			  tmk_recent_perf_write(saver->perf.recent, &window,
						saver->pids, rest, fd, err),
			  err);
}

static int save_files(struct tmk_saver *saver, int dir, const char *reason,
		      struct tmk_error *err)
{
	int ret = save_markers(saver, dir, reason, err);

	if (ret)
		return ret;
	tmk_wall_log_save(saver->options, dir);
	tmk_kernel_save(&saver->kernel, saver->options, dir);
	if (!tmk_recent_perf_has_events(saver->perf.recent))
		return 0;
	ret = save_perf(saver, dir, err);
	if (!ret)
		saver->options->finish(dir);
	return ret;
}

/* The first capture has the name that was asked for, and the next ones a number after it. */
static char *name_capture(const struct tmk_saver *saver)
{
	g_autofree char *name = g_strdup(saver->options->directory);

	for (size_t end = strlen(name); end > 1 && name[end - 1] == '/'; end--)
		name[end - 1] = '\0';
	return saver->captures > 1 ?
		       g_strdup_printf("%s.%u", name, saver->captures) :
		       g_steal_pointer(&name);
}

bool tmk_saver_is_done(const struct tmk_saver *saver)
{
	return saver->status || saver->captures == saver->flight->max_captures;
}

/* A slow call is in the capture whole, if the records of its start are still there. */
static void choose_window(struct tmk_saver *saver)
{
	struct tmk_block_trigger *trigger = &saver->trigger;
	u64 length = tmk_saver_counts(saver, saver->flight->window_ns);
	u64 from = MIN(tmk_minus(trigger->end, length), trigger->begin);

	saver->wanted = (struct tmk_window){ MAX(from, saver->began),
					     trigger->end, saver->counter_hz };
	from = MIN(from, tmk_minus(trigger->begin, length / 10));
	trigger->from = MAX(from, MAX(saver->began, saver->horizon));
}

void tmk_saver_save(struct tmk_saver *saver, struct tmk_block_trigger trigger,
		    const char *reason)
{
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
	g_autofree char *name = NULL;
	int dir;

	if (tmk_saver_is_done(saver))
		return;
	tmk_live_perf_snapshot(&saver->perf, trigger.end, saver->ended);
	saver->until = tmk_system_counter();
	g_usleep(SETTLE_US);

	saver->captures++;
	saver->pids = pids;
	saver->trigger = trigger;
	choose_window(saver);
	name = name_capture(saver);
	dir = tmk_directory_create(name, &saver->err);
	saver->status =
		dir < 0 ?
			dir :
			close_file(dir,
				   save_files(saver, dir, reason, &saver->err),
				   &saver->err);
	if (saver->status)
		saver->options->warn("%s: no more captures are saved",
				     saver->err.message);
	else
		saver->options->warn("wrote %s at the trigger %s", name,
				     reason);
	/* A command is left to finish its work. */
	if (tmk_saver_is_done(saver) && !saver->options->command)
		tmk_child_ask_to_stop();
}

void tmk_saver_save_now(struct tmk_saver *saver, const char *reason)
{
	u64 now = tmk_system_counter();

	tmk_saver_save(saver,
		       (struct tmk_block_trigger){ .begin = now, .end = now },
		       reason);
}

static int forget_markers(void *data, struct tmk_error *err)
{
	struct tmk_saver *saver = data;

	tmk_recent_markers_forget(
		saver->recent,
		tmk_minus(saver->horizon,
			  tmk_saver_counts(saver, NSEC_PER_SEC)));
	return 0;
}

void tmk_saver_tidy(struct tmk_saver *saver, u64 now)
{
	struct tmk_live_waits *waits = tmk_live_markers_waits(saver->markers);

	saver->horizon = tmk_minus(
		now,
		tmk_saver_counts(saver, saver->flight->window_ns + SLACK_NS));
	if (!saver->status)
		saver->status = tmk_live_markers_pause(
			saver->markers, false, forget_markers, &saver->err);
	if (waits)
		tmk_live_waits_forget(waits, saver->horizon);
	tmk_recent_perf_forget(saver->perf.recent, saver->horizon,
			       tmk_saver_counts(saver, SLACK_NS), now);
	if (saver->perf.argv)
		tmk_live_perf_nudge(&saver->perf);
}

/* A directory that cannot be made is reported at the start, and not at the trigger. */
static int check_directory(const struct tmk_saver *saver, struct tmk_error *err)
{
	g_autofree char *name = name_capture(saver);
	g_autofree char *parent = g_path_get_dirname(name);

	if (access(parent, W_OK))
		return tmk_fail_errno(err, "cannot create %s", name);
	return 0;
}

int tmk_saver_init(struct tmk_saver *saver,
		   const struct tmk_record_options *options,
		   const struct tmk_flight_options *flight,
		   struct tmk_error *err)
{
	int ret;

	*saver = (struct tmk_saver){
		.options = options,
		.flight = flight,
		.began = tmk_system_counter(),
		.recent = tmk_recent_markers_create(RINGS_KEPT *
						    options->ring_size),
		.prelude = memfd_create("markers", MFD_CLOEXEC),
		.ended = eventfd(0, EFD_CLOEXEC),
	};
	ret = tmk_live_perf_init(&saver->perf, options, err);
	if (!ret && (saver->prelude < 0 || saver->ended < 0))
		return tmk_fail_errno(err, "cannot set up the flight recorder");
	return ret ?: check_directory(saver, err);
}

void tmk_saver_deinit(struct tmk_saver *saver)
{
	tmk_live_perf_deinit(&saver->perf);
	tmk_recent_markers_destroy(saver->recent);
	close(saver->prelude);
	close(saver->ended);
}

/* Each capture has the kernel's code as it was at the start, and the changes since. */
int tmk_saver_start(struct tmk_saver *saver, struct tmk_rings *rings,
		    struct tmk_error *err)
{
	struct tmk_kernel_copy *followed = &saver->followed;
	int ret = tmk_live_markers_start(
		saver->options, rings, saver->prelude,
		(struct tmk_markers_user){ on_markers_failed, take_records,
					   saver },
		&saver->markers, err);

	if (ret)
		return ret;
	saver->counter_hz = rings->info.counter_hz;
	tmk_kernel_read(&saver->kernel, saver->options);
	if (saver->kernel.kallsyms) {
		*followed = saver->kernel;
		followed->kallsyms = g_strdup(followed->kallsyms);
		g_array_ref(followed->ranges);
		if (followed->segments)
			g_array_ref(followed->segments);
	}
	tmk_live_markers_follow(saver->markers, followed);
	return 0;
}

int tmk_saver_finish(struct tmk_saver *saver, struct tmk_error *err)
{
	int ret;

	tmk_live_markers_follow(saver->markers, NULL);
	ret = tmk_live_markers_finish(saver->markers, err);
	tmk_kernel_copy_deinit(&saver->followed);
	tmk_kernel_copy_deinit(&saver->kernel);
	return ret;
}
