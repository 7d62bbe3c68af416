// SPDX-License-Identifier: GPL-2.0-only
#include "flight/uprobe_events.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/system.h"

#define SYSTEM "tidemark"
#define EVENT_NAME "p%d_%u" /* the recorder's pid, and the group */

/* The kernel may take a while to close the perf events of a killed recorder. */
#define REMOVAL_TRIES 6000
#define REMOVAL_PAUSE_US 20000

/* For a recorder that was killed together with its cleaner. */
static void remove_orphans(const struct tmk_uprobe_events *events)
{
	g_autofree char *path = g_strdup_printf(
		"/proc/self/fd/%d/events/" SYSTEM, events->tracefs);
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		pid_t pid = *name == 'p' ? (pid_t)strtol(name + 1, NULL, 10) :
					   0;

		if (pid > 0 &&
		    (pid == getpid() || (kill(pid, 0) && errno == ESRCH)))
			dprintf(events->definitions, "-:" SYSTEM "/%s\n", name);
	}
}

static void remove_all(const struct tmk_uprobe_events *events, int fd)
{
	int tries = REMOVAL_TRIES;

	for (size_t i = 0; i < TMK_MAX_GROUPS; i++)
		while (write(fd, events->removals[i],
			     strlen(events->removals[i])) < 0 &&
		       errno == EBUSY && tries-- > 0)
			usleep(REMOVAL_PAUSE_US);
}

/*
 * The cleaner removes the definitions if the recorder dies. It keeps none of the
 * recorder's files open, and is not in its process group.
 */
static G_NORETURN void run_cleaner(const struct tmk_uprobe_events *events,
				   int lifeline)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "uprobe-cleaner");
	dup2(lifeline, STDIN_FILENO);
	dup2(events->definitions, STDOUT_FILENO);
	closefrom(STDERR_FILENO);
	if (read(STDIN_FILENO, &byte, 1) <= 0)
		remove_all(events, STDOUT_FILENO);
	_exit(0);
}

static int start_cleaner(struct tmk_uprobe_events *events,
			 struct tmk_error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return tmk_fail_errno(err, "cannot make a pipe");
	events->lifeline = ends[1];
	events->cleaner = fork();
	if (!events->cleaner)
		run_cleaner(events, ends[0]);
	close(ends[0]);
	return events->cleaner < 0 ? tmk_fail_errno(err, "cannot fork") : 0;
}

static int compare_places(const struct tmk_site *a, const struct tmk_site *b)
{
	return tmk_compare(a->program->fd, b->program->fd) ?:
		       tmk_compare(a->address, b->address);
}

static int compare_sites(const void *left, const void *right)
{
	const struct tmk_site *a = left, *b = right;

	return compare_places(a, b) ?: tmk_compare(a->trigger, b->trigger);
}

/* One site for each place and trigger. The kernel allows a place one semaphore. */
static void merge(GArray *sites)
{
	struct tmk_site *all = (void *)sites->data;
	size_t kept = 0;

	g_array_sort(sites, compare_sites);
	for (size_t i = 0; i < sites->len; i++) {
		for (size_t j = kept; j-- && !compare_places(&all[j], &all[i]);)
			all[j].semaphore = all[i].semaphore =
				all[i].semaphore ?: all[j].semaphore;
		if (kept && !compare_sites(&all[kept - 1], &all[i]))
			all[kept - 1].roles |= all[i].roles;
		else
			all[kept++] = all[i];
	}
	g_array_set_size(sites, kept);
}

/* Returns the first group whose slot for this address is free, or has the same contents. */
static unsigned int take_slot(struct tmk_bpf_site *table,
			      const struct tmk_site *site)
{
	struct tmk_bpf_site wanted = { site->roles, site->trigger };
	unsigned int group;

	for (group = 0; group < TMK_MAX_GROUPS; group++) {
		struct tmk_bpf_site *slot =
			&table[group * TMK_GROUP_SIZE +
			       site->address % TMK_GROUP_SIZE];

		if (!slot->roles || !memcmp(slot, &wanted, sizeof(wanted))) {
			*slot = wanted;
			break;
		}
	}
	return group;
}

static int define(struct tmk_uprobe_events *events, const struct tmk_site *site,
		  unsigned int group, struct tmk_error *err)
{
	const struct tmk_program *program = site->program;
	g_autoptr(GString) line = g_string_new(NULL);

	if (group == TMK_MAX_GROUPS)
		return tmk_fail(err, E2BIG,
				"the triggers need too many probes in %s",
				program->path);
	events->count = MAX(events->count, group + 1);
	g_string_printf(line,
			"p:" SYSTEM "/" EVENT_NAME
			" /proc/self/fd/%d:%#" PRIx64,
			getpid(), group, program->fd,
			tmk_program_offset_of(program, site->address));
	if (site->semaphore)
		g_string_append_printf(line, "(%#" PRIx64 ")",
				       tmk_program_offset_of(program,
							     site->semaphore));
	if (write(events->definitions, line->str, line->len) < 0)
		return tmk_fail_errno(err,
				      "cannot put a uprobe at %#" PRIx64
				      " in %s",
				      site->address, program->path);
	return 0;
}

static int define_all(struct tmk_uprobe_events *events, GArray *sites,
		      struct tmk_error *err)
{
	g_autofree char *directory =
		g_strdup_printf("/proc/self/fd/%d", events->tracefs);
	const struct tmk_site *site;
	int ret = 0;

	merge(sites);
	tmk_array_for_each(site, sites)
		ret = ret   ?:
			      define(events, site,
				     take_slot(events->table, site), err);
	for (unsigned int i = 0; !ret && i < events->count; i++) {
		g_autofree char *name = g_strdup_printf(
			"events/" SYSTEM "/" EVENT_NAME "/id", getpid(), i);

		events->ids[i] = tmk_system_number(directory, name);
	}
	return ret;
}

int tmk_uprobe_events_init(struct tmk_uprobe_events *events, GArray *sites,
			   struct tmk_error *err)
{
	*events = (struct tmk_uprobe_events){
		.table = g_new0(struct tmk_bpf_site,
				(size_t)TMK_MAX_GROUPS * TMK_GROUP_SIZE),
		/* An empty mount point has no "events". */
		.tracefs = tmk_system_open_in("tracefs", "/sys/kernel/tracing",
					      "events/..", O_PATH),
		.definitions = -1,
		.lifeline = -1,
	};
	if (events->tracefs < 0)
		return tmk_fail_errno(err, "--trigger needs root, for tracefs");
	events->definitions = openat(events->tracefs, "uprobe_events",
				     O_WRONLY | O_APPEND | O_CLOEXEC);
	if (events->definitions < 0)
		return tmk_fail_errno(
			err,
			"--trigger needs root and CONFIG_UPROBE_EVENTS, to open uprobe_events");
	for (unsigned int i = 0; i < TMK_MAX_GROUPS; i++)
		snprintf(events->removals[i], sizeof(events->removals[i]),
			 "-:" SYSTEM "/" EVENT_NAME, getpid(), i);
	remove_orphans(events);
	return start_cleaner(events, err) ?: define_all(events, sites, err);
}

void tmk_uprobe_events_deinit(struct tmk_uprobe_events *events)
{
	if (events->cleaner > 0) {
		remove_all(events, events->definitions);
		kill(events->cleaner, SIGKILL);
		waitpid(events->cleaner, NULL, 0);
	}
	close(events->lifeline);
	close(events->definitions);
	close(events->tracefs);
	g_free(events->table);
}
