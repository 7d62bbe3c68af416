// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/child.h"

static sigset_t original_mask;

static void held_signals(sigset_t *set)
{
	struct sigaction hangup;

	sigemptyset(set);
	sigaddset(set, SIGINT);
	sigaddset(set, SIGTERM);
	sigaddset(set, SIGCHLD);
	/* Respect nohup: a blocked signal arrives even if it is ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(set, SIGHUP);
}

void tmk_child_hold_signals(void)
{
	sigset_t set;

	/* If it were ignored, the child's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	held_signals(&set);
	/* A limit on file size, or a closed stderr, then only fails the write. */
	sigaddset(&set, SIGXFSZ);
	sigaddset(&set, SIGPIPE);
	sigprocmask(SIG_BLOCK, &set, &original_mask);
}

int tmk_child_take_signal(bool wait)
{
	const struct timespec now = {};
	sigset_t set;
	int number;

	held_signals(&set);
	sigdelset(&set, SIGCHLD);
	do
		number = sigtimedwait(&set, NULL, wait ? NULL : &now);
	while (number < 0 && errno == EINTR);
	return MAX(number, 0);
}

void tmk_child_ask_to_stop(void)
{
	kill(getpid(), SIGTERM);
}

static void prepare_child(void *tied)
{
	if (*(bool *)tied)
		prctl(PR_SET_PDEATHSIG, SIGINT);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
}

char *tmk_child_output(char **argv)
{
	char *output = NULL;
	bool tied = true;

	g_spawn_sync(NULL, argv, NULL,
		     G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
		     prepare_child, &tied, &output, NULL, NULL, NULL);
	return output;
}

static void pass_on_signal(pid_t pid)
{
	siginfo_t info;
	sigset_t set;

	held_signals(&set);
	if (sigwaitinfo(&set, &info) < 0 || info.si_signo == SIGCHLD)
		return;
	/* The terminal sends Ctrl-C to the child as well. */
	if (info.si_signo != SIGINT || info.si_code != SI_KERNEL)
		kill(pid, info.si_signo);
}

int tmk_child_reap(pid_t pid)
{
	pid_t ended;
	int how;

	while (!(ended = waitpid(pid, &how, WNOHANG)))
		pass_on_signal(pid);
	if (ended < 0)
		return -1;
	return WIFSIGNALED(how) ? 128 + WTERMSIG(how) : WEXITSTATUS(how);
}

int tmk_child_run(char **argv, bool tied, const struct tmk_child_fds *fds,
		  int *status, struct tmk_error *err)
{
	const GSpawnFlags flags =
		G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
		G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
	g_autoptr(GError) error = NULL;
	pid_t pid;

	if (!g_spawn_async_with_pipes_and_fds(
		    NULL, (const char *const *)argv, NULL, flags, prepare_child,
		    &tied, -1, -1, -1, fds ? fds->ours : NULL,
		    fds ? fds->theirs : NULL, fds ? fds->count : 0, &pid, NULL,
		    NULL, NULL, &error))
		return tmk_fail(err, ENOEXEC, "%s", error->message);
	*status = tmk_child_reap(pid);
	if (*status < 0)
		return tmk_fail_errno(err, "cannot wait for %s", argv[0]);
	return 0;
}

static void wait_and_exec(char **argv, const char *comm, int gate)
{
	char byte = 0;

	prctl(PR_SET_NAME, comm);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (write(gate, &byte, 1) != 1 || read(gate, &byte, 1) != 1)
		_exit(EXIT_FAILURE);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
	execvp(argv[0], argv);
	_exit(errno == ENOENT ? 127 : 126);
}

int tmk_child_hold(char **argv, const char *comm, struct tmk_held_child *child,
		   struct tmk_error *err)
{
	int ends[2], ret = 0;
	char byte;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return tmk_fail_errno(err, "cannot start %s", argv[0]);
	pid = fork();
	if (!pid) {
		close(ends[0]);
		wait_and_exec(argv, comm, ends[1]);
	}
	if (pid < 0)
		ret = tmk_fail_errno(err, "cannot start %s", argv[0]);
	close(ends[1]);
	if (ret) {
		close(ends[0]);
		return ret;
	}
	recv(ends[0], &byte, 1, 0);
	*child = (struct tmk_held_child){ pid, ends[0] };
	return 0;
}

void tmk_child_release(struct tmk_held_child *child)
{
	if (child->gate < 0)
		return;
	send(child->gate, "", 1, MSG_NOSIGNAL);
	close(child->gate);
	child->gate = -1;
}

static bool has_ended(pid_t pid)
{
	siginfo_t info = {};

	return pid && (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) ||
		       info.si_pid);
}

void tmk_child_await(pid_t one, pid_t other)
{
	sigset_t set;

	held_signals(&set);
	while (!has_ended(one) && !has_ended(other)) {
		int number = sigwaitinfo(&set, NULL);

		if (number > 0 && number != SIGCHLD)
			return;
	}
}
