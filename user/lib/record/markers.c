// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "capture/marker_writer.h"
#include "record/cgroups.h"
#include "record/markers.h"
#include "record/netlink.h"
#include "record/system.h"

#define FLUSH_MS 1000

struct tmk_live_markers {
	struct tmk_device *device;
	struct tmk_cgroups *cgroups;
	tmk_markers_failed_fn failed;
	const void *data;
	int fd;
	int tracefs;
	int quit; /* an eventfd that ends the thread */
	struct tmk_block_info info;
	GThread *thread;
	int ret;
	struct tmk_error err; /* of the thread, if @ret */
};

static int write_info(struct tmk_live_markers *markers, struct tmk_error *err)
{
	return tmk_markers_write_block(markers->fd, TMK_BLOCK_INFO, 0,
				       &markers->info, sizeof(markers->info),
				       err);
}

static int write_first_info(struct tmk_live_markers *markers,
			    struct tmk_error *err)
{
	struct tmk_module_info module;
	int ret = tmk_module_get_info(&module, err);

	if (ret)
		return ret;
	markers->info = (struct tmk_block_info){
		.machine = tmk_system_machine(),
		.hook = module.hook,
		.min_core_khz = tmk_system_min_core_khz(),
		.counter_hz = module.counter_hz,
		.counter_step = module.counter_step,
		.probe_address = module.probe_address,
		.hook_address = module.hook_address,
		.hook_caller = module.hook_caller,
		.current_address = module.current_address,
	};
	if (module.hook == TMK_HOOK_FTRACE &&
	    tmk_system_ftrace_alone(markers->tracefs))
		markers->info.flags |= TMK_INFO_FTRACE_ALONE;
	return write_info(markers, err);
}

static int write_clock(struct tmk_live_markers *markers, struct tmk_error *err)
{
	struct tmk_block_clock clock;

	if (!tmk_system_perf_clock(&clock))
		return 0;
	return tmk_markers_write_block(markers->fd, TMK_BLOCK_CLOCK, 0, &clock,
				       sizeof(clock), err);
}

static int write_tasks(struct tmk_live_markers *markers, struct tmk_error *err)
{
	g_autoptr(GArray) tasks =
		g_array_new(false, false, sizeof(struct tmk_record_task));
	const u32 size = sizeof(struct tmk_record_task);
	int ret = tmk_module_get_tasks(tasks, err);

	return ret   ?:
		       tmk_markers_write_block(markers->fd, TMK_BLOCK_TASKS, 0,
					       tasks->data, tasks->len * size,
					       err);
}

/* Another ftrace user changes the code that runs inside the brackets. */
static int watch_ftrace(struct tmk_live_markers *markers, struct tmk_error *err)
{
	if (!(markers->info.flags & TMK_INFO_FTRACE_ALONE) ||
	    tmk_system_ftrace_alone(markers->tracefs))
		return 0;
	markers->info.flags &= ~TMK_INFO_FTRACE_ALONE;
	return write_info(markers, err);
}

static int drain(struct tmk_live_markers *markers, struct tmk_error *err)
{
	int ret = tmk_cgroups_update(markers->cgroups, markers->fd, err);

	return ret ?: tmk_device_drain(markers->device, markers->fd, err);
}

static int drain_until_quit(struct tmk_live_markers *markers,
			    struct tmk_error *err)
{
	struct pollfd fds[] = {
		{ .fd = markers->quit, .events = POLLIN },
		{ .fd = tmk_device_fd(markers->device), .events = POLLIN },
		{ .fd = tmk_cgroups_fd(markers->cgroups), .events = POLLIN },
	};
	s64 looked = g_get_monotonic_time();
	int ret;

	while (!fds[0].revents) {
		ret = drain(markers, err);
		if (!ret && g_get_monotonic_time() - looked >= G_USEC_PER_SEC) {
			looked = g_get_monotonic_time();
			ret = watch_ftrace(markers, err);
		}
		if (ret)
			return ret;
		if (poll(fds, ARRAY_SIZE(fds), FLUSH_MS) < 0 && errno != EINTR)
			return tmk_fail_errno(err, "cannot wait for markers");
	}
	return 0;
}

static void *drain_thread(void *data)
{
	struct tmk_live_markers *markers = data;

	markers->ret = drain_until_quit(markers, &markers->err);
	if (markers->ret)
		markers->failed(markers->data, &markers->err);
	return NULL;
}

static int start_thread(struct tmk_live_markers *markers, struct tmk_error *err)
{
	g_autoptr(GError) error = NULL;

	markers->quit = eventfd(0, EFD_CLOEXEC);
	if (markers->quit < 0)
		return tmk_fail_errno(err, "cannot create an eventfd");
	markers->thread = g_thread_try_new("tidemark-rings", drain_thread,
					   markers, &error);
	if (!markers->thread)
		return tmk_fail(err, EAGAIN, "%s", error->message);
	return 0;
}

static void destroy(struct tmk_live_markers *markers)
{
	if (markers->quit >= 0)
		close(markers->quit);
	if (markers->tracefs >= 0)
		close(markers->tracefs);
	tmk_cgroups_destroy(markers->cgroups);
	g_free(markers);
}

int tmk_live_markers_start(struct tmk_device *device, int fd,
			   tmk_markers_failed_fn failed, const void *data,
			   struct tmk_live_markers **markers,
			   struct tmk_error *err)
{
	struct tmk_live_markers *new = g_new0(struct tmk_live_markers, 1);
	int ret;

	new->device = device;
	new->cgroups = tmk_cgroups_create();
	new->failed = failed;
	new->data = data;
	new->fd = fd;
	new->quit = -1;
	new->tracefs = tmk_system_open_tracefs();

	ret = tmk_markers_write_header(fd, err);
	ret = ret ?: write_first_info(new, err);
	ret = ret ?: write_clock(new, err);
	ret = ret ?: write_tasks(new, err);
	ret = ret ?: tmk_cgroups_update(new->cgroups, fd, err);
	ret = ret ?: start_thread(new, err);
	if (ret)
		destroy(new);
	else
		*markers = new;
	return ret;
}

static int write_rest(struct tmk_live_markers *markers, struct tmk_error *err)
{
	int ret = watch_ftrace(markers, err);

	ret = ret ?: tmk_device_stop(markers->device, err);
	ret = ret ?: drain(markers, err);
	ret = ret ?: write_info(markers, err);
	return ret   ?:
		       tmk_markers_write_block(markers->fd, TMK_BLOCK_END, 0,
					       NULL, 0, err);
}

int tmk_live_markers_finish(struct tmk_live_markers *markers,
			    struct tmk_error *err)
{
	int ret;

	eventfd_write(markers->quit, 1);
	g_thread_join(markers->thread);
	ret = markers->ret;
	if (ret)
		*err = markers->err;
	else
		ret = write_rest(markers, err);
	destroy(markers);
	return ret;
}
