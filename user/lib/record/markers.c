// SPDX-License-Identifier: GPL-2.0-only
#include "record/markers.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "capture/marker_writer.h"
#include "record/cgroups.h"
#include "record/info.h"

#define FLUSH_MS 1000

/* Reading the machine's state can take long, so it does not hold up the rings. */
enum {
	RINGS,
	MACHINE,
	THREADS
};

struct tmk_live_markers {
	struct tmk_rings *rings;
	struct tmk_cgroups *cgroups;
	struct tmk_live_waits *waits; /* may be NULL */
	struct tmk_kernel_copy *kernel; /* set atomically, once it is read */
	struct tmk_markers_user user;
	int fd;
	int quit; /* an eventfd that ends the threads */
	struct tmk_info info;

	struct thread {
		struct tmk_live_markers *markers;
		GThread *thread;
		GMutex busy;
		int ret;
		struct tmk_error err;
	} threads[THREADS];
};

static int write_tasks(struct tmk_live_markers *markers, struct tmk_error *err)
{
	g_autoptr(GArray) tasks = tmk_array_new(struct tmk_record_task);
	const u32 size = sizeof(struct tmk_record_task);
	int ret = markers->rings->ops->get_tasks(markers->rings, tasks, err);

	if (!ret && markers->user.take)
		return markers->user.take(markers->user.data, 0, tasks->data,
					  (size_t)tasks->len * size, err);

	return ret   ?:
		       tmk_markers_write_block(markers->fd, TMK_BLOCK_TASKS, 0,
					       tasks->data, tasks->len * size,
					       err);
}

static int write_records(void *fd, u32 cpu, const void *records, size_t size,
			 struct tmk_error *err)
{
	return tmk_markers_write_block(*(int *)fd, TMK_BLOCK_RECORDS, cpu,
				       records, size, err);
}

static int drain(struct tmk_live_markers *markers, struct tmk_error *err)
{
	int ret = tmk_cgroups_update(markers->cgroups, markers->fd, err);
	struct tmk_rings *rings = markers->rings;

	if (ret)
		return ret;
	if (markers->user.take)
		return rings->ops->drain(rings, markers->user.take,
					 markers->user.data, err);
	return rings->ops->drain(rings, write_records, &markers->fd, err);
}

static int look_at_machine(struct tmk_live_markers *markers, bool thorough,
			   struct tmk_error *err)
{
	struct tmk_kernel_copy *kernel = g_atomic_pointer_get(&markers->kernel);
	/* A flight recorder keeps this file in memory, and needs the clock seldom. */
	int ret = tmk_info_save_changes(&markers->info,
					thorough || !markers->user.take,
					markers->fd, err);

	return ret || !kernel ? ret :
				tmk_kernel_save_changes(kernel, thorough,
							markers->fd, err);
}

static void *run_thread(void *data)
{
	struct thread *self = data;
	struct tmk_live_markers *markers = self->markers;
	bool drains = self == &markers->threads[RINGS];
	struct pollfd fds[] = {
		{ .fd = markers->quit, .events = POLLIN },
		{ .fd = markers->rings->fd,
		  .events = drains ? POLLIN : POLLPRI },
		{ .fd = drains ? tmk_cgroups_fd(markers->cgroups) : -1,
		  .events = POLLIN },
	};

	while (!self->ret && !fds[0].revents) {
		g_mutex_lock(&self->busy);
		self->ret = drains ?
				    drain(markers, &self->err) :
				    look_at_machine(markers, false, &self->err);
		g_mutex_unlock(&self->busy);
		if (!self->ret && poll(fds, ARRAY_SIZE(fds), FLUSH_MS) < 0 &&
		    errno != EINTR)
			self->ret = tmk_fail_errno(&self->err,
						   "cannot wait for markers");
	}
	if (self->ret)
		markers->user.failed(markers->user.data, &self->err);
	return NULL;
}

static int start_threads(struct tmk_live_markers *markers,
			 struct tmk_error *err)
{
	static const char *const names[THREADS] = { "tidemark-rings",
						    "tidemark-watch" };
	g_autoptr(GError) error = NULL;

	markers->quit = eventfd(0, EFD_CLOEXEC);
	if (markers->quit < 0)
		return tmk_fail_errno(err, "cannot create an eventfd");
	for (int i = 0; i < THREADS && !error; i++) {
		markers->threads[i].markers = markers;
		markers->threads[i].thread = g_thread_try_new(
			names[i], run_thread, &markers->threads[i], &error);
	}
	return error ? tmk_fail(err, EAGAIN, "%s", error->message) : 0;
}

/* Returns the first error that ended one. */
static int stop_threads(struct tmk_live_markers *markers, struct tmk_error *err)
{
	int ret = 0;

	eventfd_write(markers->quit, 1);
	for (int i = THREADS; i--;) {
		struct thread *thread = &markers->threads[i];

		g_clear_pointer(&thread->thread, g_thread_join);
		if (thread->ret) {
			ret = thread->ret;
			*err = thread->err;
		}
	}
	return ret;
}

static void destroy(struct tmk_live_markers *markers)
{
	if (markers->quit >= 0)
		close(markers->quit);
	g_clear_pointer(&markers->waits, tmk_live_waits_destroy);
	tmk_info_deinit(&markers->info);
	tmk_cgroups_destroy(markers->cgroups);
	g_free(markers);
}

int tmk_live_markers_start(const struct tmk_record_options *options,
			   struct tmk_rings *rings, int fd,
			   struct tmk_markers_user user,
			   struct tmk_live_markers **markers,
			   struct tmk_error *err)
{
	struct tmk_live_markers *new = g_new(struct tmk_live_markers, 1);
	int ret;

	*new = (struct tmk_live_markers){
		.rings = rings,
		.cgroups = tmk_cgroups_create(),
		.user = user,
		.fd = fd,
		.quit = -1,
	};
	tmk_info_init(&new->info, rings, options->uses_raw_clock, user.take);
	ret = tmk_info_begin_file(&new->info, fd, err);
	ret = ret ?: write_tasks(new, err);
	ret = ret ?: tmk_cgroups_update(new->cgroups, fd, err);
	ret = ret ?: start_threads(new, err);
	if (!ret && rings->flags & TMK_START_WAKEUPS)
		new->waits = tmk_live_waits_start(options, rings,
						  user.take ? -1 : fd);
	if (!ret) {
		*markers = new;
		return 0;
	}
	stop_threads(new, err);
	destroy(new);
	return ret;
}

void tmk_live_markers_follow(struct tmk_live_markers *markers,
			     struct tmk_kernel_copy *kernel)
{
	if (markers->waits && kernel)
		tmk_live_waits_see_kernel(markers->waits, kernel->kallsyms);
	g_atomic_pointer_set(&markers->kernel, kernel);
}

struct tmk_live_waits *tmk_live_markers_waits(struct tmk_live_markers *markers)
{
	return markers->waits;
}

int tmk_live_markers_pause(struct tmk_live_markers *markers, bool thorough,
			   int (*fn)(void *data, struct tmk_error *err),
			   struct tmk_error *err)
{
	int ret = 0;

	if (thorough) {
		g_mutex_lock(&markers->threads[MACHINE].busy);
		ret = look_at_machine(markers, true, err);
	}
	g_mutex_lock(&markers->threads[RINGS].busy);
	ret = ret ?: drain(markers, err);
	/* The stamps that were just converted may have raised their error. */
	if (!ret && thorough)
		ret = tmk_info_save_changes(&markers->info, true, markers->fd,
					    err);
	ret = ret ?: fn(markers->user.data, err);
	g_mutex_unlock(&markers->threads[RINGS].busy);
	if (thorough)
		g_mutex_unlock(&markers->threads[MACHINE].busy);
	return ret;
}

static int note_missing_rings(struct tmk_live_markers *markers,
			      struct tmk_error *err)
{
	g_autoptr(GArray) cpus = tmk_array_new(struct tmk_ring_counts);
	int ret = markers->rings->ops->get_counts(markers->rings, cpus, err);
	const struct tmk_ring_counts *cpu;

	tmk_array_for_each(cpu, cpus)
		if (!ret && cpu->has_no_ring)
			ret = tmk_markers_write_block(markers->fd,
						      TMK_BLOCK_NO_RING,
						      cpu->cpu, NULL, 0, err);
	return ret;
}

/* The code is compared while the hooks, which patch it, are still on. */
int tmk_live_markers_finish(struct tmk_live_markers *markers,
			    struct tmk_error *err)
{
	int ret = stop_threads(markers, err);

	ret = ret ?: drain(markers, err);
	ret = ret ?: look_at_machine(markers, true, err);
	if (!ret && markers->waits)
		ret = tmk_live_waits_stop(markers->waits, err);
	ret = ret ?: markers->rings->ops->stop(markers->rings, err);
	ret = ret ?: drain(markers, err);
	ret = ret ?: note_missing_rings(markers, err);
	ret = ret   ?:
		      tmk_info_save_changes(&markers->info, true, markers->fd,
					    err);
	ret = ret   ?:
		      tmk_markers_write_block(markers->fd, TMK_BLOCK_END, 0,
					      NULL, 0, err);
	destroy(markers);
	return ret;
}
