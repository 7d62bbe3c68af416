// SPDX-License-Identifier: GPL-2.0-only
#include "etm.h"

#include <elf.h>

#include "elf_file.h"
#include "perf_file.h"
#include "perf_records.h"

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

void etm_sync(struct capture *c)
{
	put_zeros(capture_trace(c), 11);
	etm_bytes(c, 0x80, 0x01, 0x00);
}

void etm_start(struct capture *c, const struct task *task, uint64_t ip)
{
	etm_sync(c);
	etm_bytes(c, 0x04);
	etm_context(c, 0, task);
	etm_address(c, ip);
}

void etm_context(struct capture *c, unsigned int el, const struct task *task)
{
	bool vmid = task && setup.configr & ETM_VMID;
	bool id = task && setup.configr & ETM_CONTEXT_ID;

	/* AArch64, and not secure. */
	etm_bytes(c, 0x81, id << 7 | vmid << 6 | 0x30 | el);
	if (vmid)
		put32(capture_trace(c), task->tid);
	/* A kernel at EL2 leaves CONTEXTIDR_EL1 to its guests. */
	if (id)
		put32(capture_trace(c), vmid ? 7 : task->tid);
}

void etm_address(struct capture *c, uint64_t ip)
{
	etm_bytes(c, 0x9d, ip >> 2 & 0x7f, ip >> 9 & 0x7f);
	put_int(capture_trace(c), ip >> 16, 6);
}

void etm_atoms(struct capture *c, const char *atoms)
{
	for (; *atoms; atoms++)
		etm_bytes(c, 0xf6 | (*atoms == 'E'));
}

void etm_exception(struct capture *c, uint64_t return_ip)
{
	etm_bytes(c, 0x06, 0x1d); /* an interrupt */
	etm_address(c, return_ip);
}

static void put_stamp(struct capture *c, uint8_t header, uint64_t time)
{
	uint64_t counter = capture_counter(c, time);

	etm_bytes(c, header);
	for (int i = 0; i < 8; i++)
		etm_bytes(c, 0x80 | (counter >> 7 * i & 0x7f));
	etm_bytes(c, counter >> 56);
}

void etm_time(struct capture *c, uint64_t time)
{
	put_stamp(c, 0x02, time);
}

void etm_time_and_cycles(struct capture *c, uint64_t time, uint8_t cycles)
{
	put_stamp(c, 0x03, time);
	etm_bytes(c, cycles & 0x7f);
}

void etm_cycles(struct capture *c, uint8_t cycles)
{
	etm_bytes(c, 0x0e, cycles & 0x7f);
}
