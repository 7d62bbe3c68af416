// SPDX-License-Identifier: GPL-2.0-only
/* The list of checks, and those of software and privilege. */
#include <elf.h>
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#include "model/kernel_names.h"
#include "record/bpf_status.h"
#include "record/child.h"
#include "record/doctor.h"
#include "record/kernel.h"
#include "record/system.h"
#include "record/tracers.h"

#define DEVICE_PATH "/dev/" TMK_DEVICE_NAME
#define HOOK_PATH "/sys/module/tidemark/parameters/hook"
#define PARANOID_PATH "/proc/sys/kernel/perf_event_paranoid"
#define LOCKDOWN_PATH "/sys/kernel/security/lockdown"
#define SIG_ENFORCE_PATH "/sys/module/module/parameters/sig_enforce"

void tmk_finding_set(struct tmk_finding *finding, enum tmk_health health,
		     const char *remedy, const char *fmt, ...)
{
	va_list args;

	finding->health = health;
	finding->remedy = remedy;
	va_start(args, fmt);
	g_vsnprintf(finding->text, sizeof(finding->text), fmt, args);
	va_end(args);
}

/* Zero, or why @path cannot be opened. Modes alone do not tell. */
static int try_open(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

static void check_perf(struct tmk_finding *finding)
{
	static const char *const argv[] = { "perf", "--version", NULL };
	g_autofree char *version = tmk_child_output((char **)argv);

	if (version && g_str_has_prefix(version, "perf version"))
		tmk_finding_ok(finding, "%s", g_strchomp(version));
	else
		tmk_finding_set(
			finding, TMK_HEALTH_FAIL,
			"install perf (Debian's linux-perf), or give record --perf PATH",
			version ? "perf does not run" : "perf is not in PATH");
}

static void check_device(struct tmk_finding *finding, u32 abi_version)
{
	g_autofree char *hook = tmk_system_read(HOOK_PATH, NULL);
	int refusal = try_open(DEVICE_PATH, O_RDWR);

	if (refusal == ENOENT)
		tmk_finding_set(finding, TMK_HEALTH_WARN,
				"run on the host, with devtmpfs on /dev",
				"loaded, but " DEVICE_PATH " is missing");
	else if (refusal)
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"run as root, outside any container and without lockdown=confidentiality",
			"cannot open " DEVICE_PATH ": %s", g_strerror(refusal));
	else if (hook && strcmp(hook, "auto") != 0 &&
		 strcmp(hook, "ftrace") != 0)
		tmk_finding_set(finding, TMK_HEALTH_WARN,
				"load the module without its hook parameter",
				"hook=%s makes more samples ambiguous", hook);
	else
		tmk_finding_ok(finding, "loaded, ABI version %u", abi_version);
}

static void check_module(struct tmk_finding *finding)
{
	struct tmk_module_info info;
	struct tmk_error err;
	int ret = tmk_module_get_info(&info, &err);

	if (ret == -ENODEV)
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"modprobe tidemark; if it is not installed, make module and insmod build/module/tidemark.ko",
			"not loaded, so less trace near a switch will be exact");
	else if (ret)
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"rmmod tidemark, and load the module of this version, " TMK_VERSION,
			"%s", err.message);
	else if (info.hook != TMK_HOOK_NONE)
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"wait for it, or stop the process that has " DEVICE_PATH
			" open",
			"another recording is running");
	else
		check_device(finding, info.abi_version);
}

static void check_bpf(struct tmk_finding *finding)
{
	struct tmk_error err;

	if (tmk_bpf_try(&err))
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"for triggers, and for wake-ups without the module, run as root on the host, on Linux 5.10 or later with BTF",
			"%s", err.message);
	else
		tmk_finding_ok(finding, "the kernel takes the programs");
}

static void check_permissions(struct tmk_finding *finding)
{
	int cpus = tmk_system_try_perf(false), own;

	/* An event of a task would patch the scheduler for the next second. */
	own = cpus ? tmk_system_try_perf(true) : 0;
	if (!cpus)
		tmk_finding_ok(finding, "may trace whole CPUs");
	else if (!own)
		tmk_finding_set(finding, TMK_HEALTH_WARN,
				"run as root or with CAP_PERFMON, on the host",
				"may record its own processes only");
	else if (geteuid() && (s64)tmk_system_number(PARANOID_PATH, NULL) > 2)
		tmk_finding_set(
			finding, TMK_HEALTH_FAIL,
			"run as root, or set kernel.perf_event_paranoid to 2",
			"kernel.perf_event_paranoid is above 2, where Debian's and Ubuntu's kernels refuse even CAP_PERFMON");
	else
		tmk_finding_set(
			finding, TMK_HEALTH_FAIL,
			own == -EACCES || own == -EPERM ?
				"run as root or with CAP_PERFMON, on the host" :
				"use a kernel with CONFIG_PERF_EVENTS",
			"perf_event_open: %s", g_strerror(-own));
}

static void check_kernel_code(struct tmk_finding *finding)
{
	g_autofree char *kallsyms = tmk_system_read("/proc/kallsyms", NULL);
	int kcore = try_open("/proc/kcore", O_RDONLY);

	if (!kallsyms || !tmk_kernel_address_of(kallsyms, "_stext"))
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"run as root, with kernel.kptr_restrict below 2",
			"/proc/kallsyms gives no addresses, so samples near a switch will be ambiguous");
	else if (kcore)
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			kcore == ENOENT ?
				"use a kernel with CONFIG_PROC_KCORE, or decode with --vmlinux" :
				"run as root, or decode with --vmlinux",
			"cannot open /proc/kcore (%s), so the address rule will work on whole functions",
			g_strerror(kcore));
	else
		tmk_finding_ok(finding, "symbols and text are readable");
}

/* The rows of tmk_kernel_names of which the text @kallsyms has a function. */
static GHashTable *find_known_rows(char *kallsyms)
{
	GHashTable *rows = g_hash_table_new(NULL, NULL);
	struct tmk_kernel_index index;

	tmk_kernel_index_init(&index);
	for (char *line; (line = strsep(&kallsyms, "\n"));) {
		const char *name = strrchr(line, ' ');

		if (name)
			g_hash_table_add(rows, (void *)tmk_kernel_index_find(
						       &index, name + 1));
	}
	tmk_kernel_index_deinit(&index);
	return rows;
}

/* Missing functions with the same loss share one sentence. */
static char *describe_missing(GHashTable *found)
{
	GString *text = g_string_new(NULL);
	const struct tmk_kernel_name *row;
	const char *loss = NULL;

	for (row = tmk_kernel_names; row->patterns; row++) {
		if (!row->loss || g_hash_table_contains(found, row) ||
		    (row->machine && row->machine != (int)tmk_system_machine()))
			continue;
		if (loss && strcmp(loss, row->loss) != 0)
			g_string_append_printf(text, "so %s; ", loss);
		g_string_append_printf(text, "no %s, ", *row->patterns);
		loss = row->loss;
	}
	if (loss)
		g_string_append_printf(text, "so %s", loss);
	return g_string_free(text, !loss);
}

/* kallsyms has the names even where it hides the addresses. */
static void check_functions(struct tmk_finding *finding)
{
	g_autofree char *kallsyms = tmk_system_read("/proc/kallsyms", NULL);
	g_autoptr(GHashTable) found = find_known_rows(kallsyms);
	g_autofree char *missing = describe_missing(found);

	if (!kallsyms)
		tmk_finding_set(finding, TMK_HEALTH_WARN,
				"use a kernel with CONFIG_KALLSYMS",
				"not checked: /proc/kallsyms cannot be read");
	else if (missing)
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"use a kernel built without LTO, which inlines functions, or a newer tidemark",
			"%s", missing);
	else
		tmk_finding_ok(finding,
			       "the kernel has all that decoding needs");
}

static void check_tracers(struct tmk_finding *finding)
{
	g_autofree char *name = NULL;

	if (tmk_system_machine() != EM_AARCH64)
		tmk_finding_ok(finding, "other tracers matter only on arm64");
	else if (tmk_tracers_find(0, true, &name) != TMK_TRACERS_ON_PATH)
		tmk_finding_ok(finding, "none on the path of a switch");
	else if (name)
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"stop that tracer while you record",
			"%s is traced, so more samples near a switch will be ambiguous",
			name);
	else
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"run as root, with tracefs, debugfs and kprobes enabled",
			"ftrace's users and the kprobes cannot be listed, so more samples near a switch will be ambiguous");
}

static void check_lockdown(struct tmk_finding *finding)
{
	g_autofree char *levels = tmk_system_read(LOCKDOWN_PATH, NULL);
	g_autofree char *enforced = tmk_system_read(SIG_ENFORCE_PATH, NULL);
	bool signed_only = (levels && strstr(levels, "[integrity]")) ||
			   !g_strcmp0(enforced, "Y");

	if (levels && strstr(levels, "[confidentiality]"))
		tmk_finding_set(finding, TMK_HEALTH_FAIL,
				"boot with lockdown=integrity",
				"confidentiality forbids tracing the kernel");
	else if (signed_only && access("/sys/module/tidemark", F_OK))
		tmk_finding_set(
			finding, TMK_HEALTH_WARN,
			"sign the module and enroll the key: see tidemark-installing(7)",
			"only signed modules load");
	else if (signed_only)
		tmk_finding_ok(finding, "only signed modules load");
	else
		tmk_finding_ok(finding, "%s",
			       levels ? "none" : "none that securityfs shows");
}

GArray *tmk_doctor_examine(void)
{
	static const struct {
		const char *topic;
		void (*run)(struct tmk_finding *finding);
	} checks[] = {
		{ "perf", check_perf },
		{ "module", check_module },
		{ "BPF", check_bpf },
		{ "permissions", check_permissions },
		{ "lockdown", check_lockdown },
		{ "kernel code", check_kernel_code },
		{ "functions", check_functions },
		{ "tracers", check_tracers },
		{ "trace unit", tmk_doctor_check_unit },
		{ "clock", tmk_doctor_check_clock },
		{ "CONTEXTIDR", tmk_doctor_check_contextidr },
	};
	GArray *findings = tmk_array_new(struct tmk_finding);

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct tmk_finding finding = { .topic = checks[i].topic };

		checks[i].run(&finding);
		g_array_append_val(findings, finding);
	}
	return findings;
}
