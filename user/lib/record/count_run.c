// SPDX-License-Identifier: GPL-2.0-only
/*
 * A group is read only at a switch, so a thread that has a CPU to itself must be
 * switched out before perf stops. perf would stop as soon as its command ends, so
 * here the command is our child, and perf stops when it is told to.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "capture/layout.h"
#include "record/child.h"
#include "record/count.h"
#include "record/system.h"

/* A real-time thread may never let go of its CPU. */
#define VISIT_SECONDS 2
#define MASK_SIZE CPU_ALLOC_SIZE(TMK_LISTED_CPUS)

struct tour {
	const char *cpus; /* as for perf's -C, or NULL for all */
	int is_over;
};

static void *run_tour(void *data)
{
	const struct tour *tour = data;
	g_autofree char *all =
		g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
	g_autoptr(GArray) cpus = tmk_system_parse_list(tour->cpus ?: all);
	cpu_set_t mask[TMK_LISTED_CPUS / CPU_SETSIZE];
	const struct sched_param highest = { sched_get_priority_max(
		SCHED_FIFO) };

	pthread_setschedparam(pthread_self(), SCHED_FIFO, &highest);
	for (size_t i = 0; i < cpus->len && !g_atomic_int_get(&tour->is_over);
	     i++) {
		CPU_ZERO_S(MASK_SIZE, mask);
		CPU_SET_S(g_array_index(cpus, u32, i), MASK_SIZE, mask);
		/* It returns on that CPU, or fails if we may not run there. */
		sched_setaffinity(0, MASK_SIZE, mask);
	}
	return NULL;
}

/* Runs a thread on each of @cpus in turn, which makes each of them switch. */
static void switch_on(const char *cpus)
{
	cpu_set_t ours[TMK_LISTED_CPUS / CPU_SETSIZE];
	struct tour tour = { .cpus = cpus };
	struct timespec limit;
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_tour, &tour))
		return;
	clock_gettime(CLOCK_REALTIME, &limit);
	limit.tv_sec += VISIT_SECONDS;
	while (pthread_timedjoin_np(thread, NULL, &limit)) {
		g_atomic_int_set(&tour.is_over, true);
		if (!sched_getaffinity(0, MASK_SIZE, ours))
			pthread_setaffinity_np(thread, MASK_SIZE, ours);
		limit.tv_sec++;
	}
}

/* perf answers from its main loop, and reads its rings again after that. */
static bool perf_answers(int control)
{
	static const char text[] = "ping\n";
	char answer[sizeof("ack\n")];

	return send(control, text, strlen(text), MSG_NOSIGNAL) > 0 &&
	       recv(control, answer, sizeof(answer), MSG_WAITALL) > 0;
}

/* perf must survive Ctrl-C, and stop when this process dies. */
static void prepare_perf(void *unused)
{
	sigset_t mask;

	/* Outside the terminal's process group, its messages could stop it. */
	sigemptyset(&mask);
	sigaddset(&mask, SIGTTOU);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGINT);
}

/* Returns the socket that is perf's input. */
static int spawn_perf(char **argv, pid_t *pid, struct tmk_error *err)
{
	const GSpawnFlags flags = G_SPAWN_SEARCH_PATH |
				  G_SPAWN_DO_NOT_REAP_CHILD |
				  G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
	g_autoptr(GError) error = NULL;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return tmk_fail_errno(err, "cannot talk to perf");
	g_spawn_async_with_fds(NULL, argv, NULL, flags, prepare_perf, NULL, pid,
			       ends[1], -1, -1, &error);
	close(ends[1]);
	if (!error)
		return ends[0];
	close(ends[0]);
	return tmk_fail(err, ENOEXEC, "%s", error->message);
}

static int run_perf(char **argv, const char *cpus,
		    struct tmk_held_child *command, int *status,
		    struct tmk_error *err)
{
	pid_t perf = 0;
	int control = spawn_perf(argv, &perf, err);

	if (control < 0)
		return control;
	if (perf_answers(control)) {
		tmk_child_release(command);
		tmk_child_await(perf, command->pid);
		switch_on(cpus);
		if (perf_answers(control))
			kill(perf, SIGINT);
	}
	*status = tmk_child_reap(perf);
	close(control);
	return 0;
}

int tmk_count_run(char **perf_argv, char **command, const char *cpus,
		  int *status, struct tmk_error *err)
{
	struct tmk_held_child child = { .gate = -1 };
	int ret = command ? tmk_child_hold(command, TMK_WAITING_COMM, &child,
					   err) :
			    0;
	int own;

	ret = ret ?: run_perf(perf_argv, cpus, &child, status, err);
	if (!child.pid)
		return ret;
	/* As perf does with a command that outlives the recording. */
	kill(child.pid, child.gate < 0 ? SIGTERM : SIGKILL);
	own = tmk_child_reap(child.pid);
	if (child.gate < 0)
		*status = own;
	else
		close(child.gate);
	return ret;
}
