// SPDX-License-Identifier: GPL-2.0-only
#include "etm.h"

#include <elf.h>

#include "elf_file.h"
#include "perf_file.h"
#include "perf_records.h"
#include "selftests/encode/etm.h"

#define AUXTRACE_CS_ETM 3
#define INFO_VERSION 2
#define MAGIC_ETM3 0x3030303030303030
#define MAGIC_ETE 0x5050505050505050

static struct etm_setup setup;

static void put_cpu(GByteArray *to, unsigned int cpu)
{
	const uint64_t registers[] = {
		setup.configr,
		0x10 + 2 * cpu, /* perf's guess at the trace ID */
		0x28018ea1, /* TRCIDR0, 1, 2 and 8 */
		0x4100fff0,
		0x1088,
		setup.max_speculation,
		0xcc, /* TRCAUTHSTATUS */
		0x47705a13, /* TRCDEVARCH */
		!setup.foreign_stamps,
	};
	size_t count = setup.is_etm3 ? 4 : G_N_ELEMENTS(registers);

	put64(to, setup.is_etm3 ? MAGIC_ETM3 : MAGIC_ETE);
	put64(to, cpu);
	put64(to, count);
	for (size_t i = 0; i < count; i++)
		put64(to, registers[i]);
}

static void put_info(const struct capture *c, GByteArray *to)
{
	unsigned int cpus = setup.cpus ?: MAX_CPUS;

	put64(to, AUXTRACE_CS_ETM);
	put64(to, INFO_VERSION);
	put32(to, cpus);
	put32(to, UNIT_PMU_TYPE);
	put64(to, setup.snapshots);
	for (unsigned int i = 0; i < cpus; i++)
		put_cpu(to, i * (setup.cpu_step ?: 1));
}

void etm_use(struct capture *c, const struct etm_setup *wanted)
{
	static const struct unit unit = {
		.arch = "aarch64",
		.machine = EM_AARCH64,
		.put_info = put_info,
	};

	setup = *wanted;
	c->unit = &unit;
	perf_comm(c, &ann);
	perf_comm(c, &bob);
}

void etm_add_program(struct capture *c, const struct task *task,
		     const uint32_t *code, size_t count)
{
	g_autofree char *path = g_strconcat("root/", task->comm, NULL);
	g_autofree char *id = g_strdup_printf("%20s", task->comm);
	const char *const functions[] = { "main", NULL };
	g_autoptr(GByteArray) file = NULL;
	char *contents;
	size_t size;

	elf_save(path, 0, functions, id);
	if (!g_file_get_contents(path, &contents, &size, NULL))
		g_error("cannot read %s", path);
	file = g_byte_array_new_take((uint8_t *)contents, size);
	for (size_t i = 0; i < count; i++)
		set_int(file, ELF_TEXT + 4 * i, code[i], 4);
	save_array(path, file);
	perf_mmap(c, task, ETM_TEXT - ELF_TEXT, ELF_TEXT + FUNCTION_SIZE,
		  strchr(path, '/'));
}

/* Each call writes whole packets, which depend on none before. */
#define STREAM(c) (&(struct etm_stream){ .out = capture_trace(c) })

void etm_sync(struct capture *c)
{
	etm_put_sync(STREAM(c));
}

void etm_start(struct capture *c, const struct task *task, uint64_t ip)
{
	etm_sync(c);
	etm_put_trace_on(STREAM(c));
	etm_context(c, 0, task);
	etm_address(c, ip);
}

void etm_context(struct capture *c, unsigned int el, const struct task *task)
{
	struct etm_context context = {
		.level = el,
		.has_id = task && setup.configr & ETM_CONTEXT_ID,
		.has_vmid = task && setup.configr & ETM_VMID,
		.vmid = task ? task->tid : 0,
	};

	/* A kernel at EL2 leaves CONTEXTIDR_EL1 to its guests. */
	context.id = context.has_vmid ? 7 : context.vmid;
	etm_put_context(STREAM(c), &context);
}

void etm_address(struct capture *c, uint64_t ip)
{
	etm_put_long_address(STREAM(c), ip);
}

void etm_atoms(struct capture *c, const char *atoms)
{
	struct etm_stream *stream = STREAM(c);

	for (; *atoms; atoms++) {
		etm_put_atom(stream, *atoms == 'E');
		etm_flush_atoms(stream);
	}
}

void etm_exception(struct capture *c, uint64_t return_ip)
{
	struct etm_stream *stream = STREAM(c);

	/* Nothing is like this address, so all of it is written. */
	stream->addresses[0] = ~return_ip;
	etm_put_exception(stream, ETM_IRQ, return_ip);
}

void etm_time(struct capture *c, uint64_t time)
{
	etm_put_plain_stamp(STREAM(c), capture_counter(c, time));
}

void etm_time_and_cycles(struct capture *c, uint64_t time, uint8_t cycles)
{
	etm_put_stamp(STREAM(c), capture_counter(c, time), cycles);
}

void etm_cycles(struct capture *c, uint8_t cycles)
{
	etm_put_long_cycles(STREAM(c), cycles);
}
