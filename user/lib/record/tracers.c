// SPDX-License-Identifier: GPL-2.0-only
#include "record/tracers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

#define HOOKED "finish_task_switch"

/* A function with one of these in its name may run between a switch and our hook. */
static const char *const on_path[] = {
	"switch",
	"schedule",
	"ret_from_fork",
	"ftrace",
	"hash_contains_ip",
	"rcu_is_watching",
	"preempt_count",
	"smp_processor_id",
	"preemption_disabled",
	"preempt_check",
	"tmk_",
	NULL,
};

/* No part of a switch calls into these parts of the kernel. */
static const char *const elsewhere[] = {
	"bpf_lsm_", "security_", "__arm64_sys_", "__x64_sys_", "__ia32_sys_",
	"do_sys_",  "vfs_",	 "tcp_",	 "udp_",       "inet_",
	"inet6_",   "ip_",	 "ip6_",	 "nf_",	       "sock_",
	"blk_",	    "ext4_",	 "xfs_",	 "btrfs_",     "nfs_",
	NULL,
};

/* A mount that is attached nowhere ends with its descriptor. */
static FILE *open_in(const char *type, const char *usual, const char *name)
{
	g_autofree char *path = g_build_filename(usual, name, NULL);
	FILE *file = fopen(path, "re");
	int context, root = -1, fd;

	if (file || errno != ENOENT)
		return file;
	context = fsopen(type, FSOPEN_CLOEXEC);
	if (context < 0)
		return NULL;
	if (!fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = fsmount(context, FSMOUNT_CLOEXEC, 0);
	close(context);
	if (root < 0)
		return NULL;
	fd = openat(root, name, O_RDONLY | O_CLOEXEC);
	close(root);
	return fd < 0 ? NULL : fdopen(fd, "r");
}

/* Lockdown never ends, and the kernel logs each refusal. */
static FILE *open_in_debugfs(const char *name)
{
	static atomic_bool is_locked_down;
	FILE *file;

	if (is_locked_down)
		return NULL;
	file = open_in("debugfs", "/sys/kernel/debug", name);
	is_locked_down = !file && errno == EPERM;
	return file;
}

static enum tmk_tracers classify(const char *function)
{
	for (const char *const *prefix = elsewhere; *prefix; prefix++)
		if (g_str_has_prefix(function, *prefix))
			return TMK_TRACERS_ELSEWHERE;
	for (const char *const *part = on_path; *part; part++)
		if (strstr(function, *part))
			return TMK_TRACERS_ON_PATH;
	return TMK_TRACERS_MAYBE_BEFORE;
}

/* "FUNCTION (USERS) ...". Lines that go on from another begin with a blank. */
static enum tmk_tracers classify_ftrace(char **words, unsigned int own,
					const char **function)
{
	*function = words[0];
	if (!words[0] || !*words[0] || !words[1])
		return TMK_TRACERS_ELSEWHERE;
	if (g_str_has_prefix(words[0], HOOKED) &&
	    strtoul(words[1] + 1, NULL, 10) == own)
		return TMK_TRACERS_ELSEWHERE;
	return classify(words[0]);
}

/* "ADDRESS  TYPE  FUNCTION+OFFSET ...". No kprobe runs ftrace's code on arm64. */
static enum tmk_tracers classify_kprobe(char **words, unsigned int own,
					const char **function)
{
	if (g_strv_length(words) < 5)
		return TMK_TRACERS_ON_PATH;
	*function = words[4];
	if (g_str_has_prefix(words[4], "__register_ftrace_function") ||
	    g_str_has_prefix(words[4], "__ftrace_hash_rec_update"))
		return TMK_TRACERS_ELSEWHERE;
	return classify(words[4]) == TMK_TRACERS_ON_PATH ?
		       TMK_TRACERS_ON_PATH :
		       TMK_TRACERS_ELSEWHERE;
}

/* Raises @found to the worst of the lines of @file, and closes it. */
static void read_list(FILE *file,
		      enum tmk_tracers (*classify_line)(char **, unsigned int,
							const char **),
		      unsigned int own, enum tmk_tracers *found, char **name)
{
	g_autofree char *line = NULL;
	size_t size = 0;

	while (file && *found != TMK_TRACERS_ON_PATH &&
	       getline(&line, &size, file) > 0) {
		g_auto(GStrv) words = g_strsplit_set(line, " \t", 0);
		const char *function = NULL;
		enum tmk_tracers kind = classify_line(words, own, &function);

		if (kind > *found && name) {
			g_free(*name);
			*name = g_strdup(function);
		}
		*found = MAX(*found, kind);
	}
	if (!file || ferror(file))
		*found = TMK_TRACERS_ON_PATH;
	if (file)
		fclose(file);
}

/* While they are disarmed, the module's watch sees no change. */
static bool kprobes_are_armed(void)
{
	FILE *file = open_in_debugfs("kprobes/enabled");
	bool armed = file && fgetc(file) == '1';

	if (file)
		fclose(file);
	return armed;
}

enum tmk_tracers tmk_tracers_find(unsigned int own, bool with_kprobes,
				  char **name)
{
	enum tmk_tracers found = TMK_TRACERS_ELSEWHERE;

	read_list(open_in("tracefs", "/sys/kernel/tracing",
			  "enabled_functions"),
		  classify_ftrace, own, &found, name);
	if (!with_kprobes)
		return found;
	read_list(open_in_debugfs("kprobes/list"), classify_kprobe, own, &found,
		  name);
	return kprobes_are_armed() ? found : TMK_TRACERS_ON_PATH;
}
