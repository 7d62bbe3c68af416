// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QEMU plugin that logs every instruction between two marks in the guest.
 *
 *   -plugin FILE,dir=DIR,pid=OFFSET,tgid=OFFSET,cpu=OFFSET
 *
 * It needs -icount, under which one host thread runs all CPUs in turn.
 */
#include <stdio.h>
#include <string.h>

#include "plugin/machine.h"

struct site {
	struct log_site log;
	uint32_t number;
	struct site *alias; /* the same code at another address */
};

struct cpu {
	uint64_t identity;
	uint64_t task; /* current */
	uint32_t number;
	struct log_state state;
	const struct site *last;
	uint64_t shift; /* of its block, from where that was translated */
	bool has_data;
	bool renumbered; /* something stored to the tid of its task */
};

const int qemu_plugin_version = QEMU_API_VERSION;

static uint64_t plugin_id;
static char *directory;
static struct task_layout layout;

/* All of this starts afresh with each log. */
static struct {
	FILE *file;
	GPtrArray *sites;
	struct cpu cpus[LOG_MAX_CPUS];
	unsigned int nr_cpus;
	struct cpu *running; /* NULL on a CPU whose task is not known yet */
} out;

static void emit(enum log_tag tag, uint32_t value, const void *payload,
		 size_t size)
{
	uint32_t word = value << LOG_TAG_BITS | tag;

	fwrite_unlocked(&word, sizeof(word), 1, out.file);
	if (size)
		fwrite_unlocked(payload, size, 1, out.file);
}

static struct site *add_site(const struct log_site *log, uint64_t pc)
{
	struct site *site = g_new(struct site, 1);

	*site = (struct site){ *log, out.sites->len, NULL };
	site->log.pc = pc;
	g_ptr_array_add(out.sites, site);
	emit(LOG_SITE, 0, &site->log, sizeof(site->log));
	return site;
}

/* QEMU reuses a translation wherever its page is mapped. */
static const struct site *locate(const struct cpu *cpu, struct site *site)
{
	uint64_t pc = site->log.pc + cpu->shift;

	for (; site->log.pc != pc; site = site->alias)
		if (!site->alias)
			site->alias = add_site(&site->log, pc);
	return site;
}

static void read_owner(struct cpu *cpu, struct log_state *state)
{
	uint64_t task = machine_current();

	if (machine_level() != LOG_NOT_THE_HOST)
		state->context = machine_context();
	cpu->renumbered = false;
	if (task) {
		cpu->task = task;
		state->pid = guest_u32(task + layout.tgid);
		state->tid = guest_u32(task + layout.pid);
	}
}

static void set_state(struct cpu *cpu, const struct log_state *state)
{
	if (cpu->last && !memcmp(state, &cpu->state, sizeof(*state)))
		return;
	cpu->state = *state;
	emit(LOG_STATE, 0, state, sizeof(*state));
}

/* The CPU index that QEMU passes to callbacks is unreliable with -icount. */
static struct cpu *find_cpu(void)
{
	uint64_t identity = machine_identity(), task;
	struct cpu *cpu;

	for (cpu = out.cpus; cpu < out.cpus + out.nr_cpus; cpu++)
		if (cpu->identity == identity)
			return cpu;

	task = machine_current();
	if (!task)
		return NULL;
	g_assert(out.nr_cpus < LOG_MAX_CPUS);
	out.nr_cpus++;
	cpu->identity = identity;
	cpu->number = guest_u32(task + layout.cpu);
	read_owner(cpu, &cpu->state);
	return cpu;
}

/* Callbacks come before their instruction, so its result shows at the next. */
static void log_result(struct cpu *cpu, uint64_t next_pc)
{
	const struct log_site *last = &cpu->last->log;
	struct log_state state = cpu->state;
	uint64_t counter;

	if (last->kind == SITE_COUNTER && next_pc == last->pc + last->size) {
		counter = machine_counter(last);
		emit(LOG_COUNTER, 0, &counter, sizeof(counter));
	} else if (last->kind == SITE_OWNER || cpu->renumbered) {
		read_owner(cpu, &state);
		set_state(cpu, &state);
	}
}

/*
 * With -icount, QEMU abandons an I/O instruction and announces it again. It
 * also announces each round of a string instruction.
 */
static bool is_repeat(const struct cpu *cpu, const struct site *site)
{
	return cpu->last && cpu->last->log.pc == site->log.pc;
}

static void on_insn(unsigned int vcpu, void *data)
{
	struct cpu *cpu = out.running;
	const struct site *site = cpu ? locate(cpu, data) : NULL;

	if (!cpu || is_repeat(cpu, site))
		return;
	if (cpu->last)
		log_result(cpu, site->log.pc);
	emit(LOG_INSN, site->number, NULL, 0);
	cpu->last = site;
	cpu->has_data = false;
}

/* The CPU and its level change only between translation blocks. */
static void on_block(unsigned int vcpu, void *data)
{
	struct cpu *cpu = out.file ? find_cpu() : NULL;
	const struct site *site = data;
	struct log_exception exception;
	struct log_state state;

	if (cpu && cpu != out.running)
		emit(LOG_CPU, cpu->number, NULL, 0);
	out.running = cpu;
	if (!cpu)
		return;

	state = cpu->state;
	state.level = machine_level();
	state.counter_offset = machine_counter_offset();
	set_state(cpu, &state);
	cpu->shift = state.level ? 0 : machine_pc() - site->log.pc;
	if (cpu->last && machine_exception(site->log.pc, &exception))
		emit(LOG_EXCEPTION, 0, &exception, sizeof(exception));
	on_insn(vcpu, data);
}

/* An exec changes tids without a switch. */
static void watch_tids(uint64_t address)
{
	for (unsigned int i = 0; i < out.nr_cpus; i++)
		if (address == out.cpus[i].task + layout.pid)
			out.cpus[i].renumbered = true;
}

static void on_access(unsigned int vcpu, uint32_t info, uint64_t address,
		      void *data)
{
	struct cpu *cpu = out.running;

	if (!cpu || cpu->last != locate(cpu, data) || cpu->has_data)
		return;
	cpu->has_data = true;
	if (qemu_plugin_mem_is_store(info))
		watch_tids(address);
	emit(LOG_DATA, qemu_plugin_mem_is_store(info), &address,
	     sizeof(address));
}

static void on_reset(uint64_t id);

static void on_start(unsigned int vcpu, void *data)
{
	g_autofree char *path = NULL;
	char name[LOG_NAME_SIZE + 1] = {};

	if (out.file)
		return;
	machine_init();
	guest_memory(machine_argument(), name, LOG_NAME_SIZE);
	g_strcanon(name, G_CSET_a_2_z G_CSET_DIGITS, '-');
	path = g_strdup_printf("%s/%s.log", directory, name);
	out.file = fopen(path, "we");
	if (!out.file)
		g_error("cannot create %s", path);
	qemu_plugin_reset(plugin_id, on_reset);
}

static void on_stop(unsigned int vcpu, void *data)
{
	if (!out.file)
		return;
	emit(LOG_END, 0, NULL, 0);
	if (ferror(out.file) || fclose(out.file))
		g_error("cannot write a log in %s", directory);
	out.file = NULL;
	out.running = NULL;
	qemu_plugin_reset(plugin_id, on_reset);
}

static void watch(struct qemu_insn *insn, qemu_execute_fn fn, void *data)
{
	qemu_plugin_register_vcpu_insn_exec_cb(insn, fn, QEMU_READS_REGS, data);
}

static void instrument(struct qemu_insn *insn, struct log_site *log, bool first)
{
	struct site *site;

	log->kind = machine_classify(log);
	site = add_site(log, qemu_plugin_insn_vaddr(insn));
	watch(insn, first ? on_block : on_insn, site);
	qemu_plugin_register_vcpu_mem_cb(insn, on_access, QEMU_NO_REGS,
					 QEMU_LOADS_AND_STORES, site);
}

static void on_translate(uint64_t id, struct qemu_tb *tb)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct qemu_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		struct log_site site = {};

		site.size = qemu_plugin_insn_data(insn, site.bytes,
						  sizeof(site.bytes));
		if (machine_mark(&site) == MARK_START)
			watch(insn, on_start, NULL);
		else if (machine_mark(&site) == MARK_STOP)
			watch(insn, on_stop, NULL);
		else if (out.file && out.sites)
			instrument(insn, &site, i == 0);
	}
}

/* A reset discards all translations, so only logged code runs slowly. */
static void on_reset(uint64_t id)
{
	FILE *file = out.file;

	if (out.sites)
		g_ptr_array_unref(out.sites);
	memset(&out, 0, sizeof(out));
	out.file = file;
	if (file)
		out.sites = g_ptr_array_new_with_free_func(g_free);
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
}

static const char *setting(int argc, char **argv, const char *prefix)
{
	for (int i = 0; i < argc; i++)
		if (g_str_has_prefix(argv[i], prefix))
			return argv[i] + strlen(prefix);
	g_error("the plugin needs the argument %s", prefix);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	plugin_id = id;
	directory = g_strdup(setting(argc, argv, "dir="));
	layout.pid = strtoul(setting(argc, argv, "pid="), NULL, 0);
	layout.tgid = strtoul(setting(argc, argv, "tgid="), NULL, 0);
	layout.cpu = strtoul(setting(argc, argv, "cpu="), NULL, 0);
	on_reset(id);
	return 0;
}
