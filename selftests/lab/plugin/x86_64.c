// SPDX-License-Identifier: GPL-2.0-only
/* An x86-64 CPU that runs Linux. */
#include <string.h>

#include "plugin/machine.h"

/* Linux maps its interrupt table here, in every address space. */
#define IDT_ADDRESS 0xfffffe0000000000
#define NR_VECTORS 256
#define NR_EXCEPTIONS 32
#define VECTOR_NMI 2
/* The exceptions that push an error code after the return address. */
#define ERROR_CODE_VECTORS 0x60227d00U

struct gate {
	uint16_t low;
	uint16_t segment;
	uint16_t flags;
	uint16_t middle;
	uint32_t high;
	uint32_t reserved;
};

/* By their first bytes, in little-endian order. */
static const struct {
	uint32_t mask;
	uint32_t value;
	enum log_site_kind kind;
} encodings[] = {
	{ 0x0000ff, 0x0000f4, SITE_WAIT }, /* hlt */
	{ 0x00ffff, 0x00310f, SITE_COUNTER }, /* rdtsc */
	{ 0xffffff, 0xf9010f, SITE_COUNTER }, /* rdtscp */
	{ 0xfff8ff, 0x894865, SITE_OWNER }, /* a per-CPU store of 64 bits */
	{ 0x38ffff, 0x18220f, SITE_OWNER }, /* mov to CR3 */
	{ 0x38fffff0, 0x18220f40, SITE_OWNER }, /* the same from r8 to r15 */
};

static struct qemu_register *rax, *rdx, *rdi, *rsi, *rsp, *rip, *cs, *cr3;
static struct qemu_register *gs_base, *other_gs_base;
static uint64_t current_offset;
static GHashTable *vectors; /* by the address of the handler */

static uint32_t opcode(const struct log_site *site)
{
	uint32_t word;

	memcpy(&word, site->bytes, sizeof(word));
	return word;
}

enum mark machine_mark(const struct log_site *site)
{
	if (opcode(site) == LOG_X86_START)
		return MARK_START;
	return opcode(site) == LOG_X86_STOP ? MARK_STOP : MARK_NONE;
}

/* Branches are left to the PT unit, which has finer classes for them. */
enum log_site_kind machine_classify(const struct log_site *site)
{
	for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++)
		if ((opcode(site) & encodings[i].mask) == encodings[i].value)
			return encodings[i].kind;
	return SITE_OTHER;
}

static void read_vectors(void)
{
	struct gate gates[NR_VECTORS];

	guest_memory(IDT_ADDRESS, gates, sizeof(gates));
	vectors = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; i < NR_VECTORS; i++) {
		uint64_t handler = (uint64_t)gates[i].high << 32 |
				   (uint64_t)gates[i].middle << 16 |
				   gates[i].low;

		g_hash_table_insert(vectors, GSIZE_TO_POINTER(handler),
				    GSIZE_TO_POINTER(i));
	}
}

void machine_init(void)
{
	rax = guest_find_register("rax");
	rdx = guest_find_register("rdx");
	rdi = guest_find_register("rdi");
	rsi = guest_find_register("rsi");
	rsp = guest_find_register("rsp");
	rip = guest_find_register("rip");
	cs = guest_find_register("cs");
	cr3 = guest_find_register("cr3");
	gs_base = guest_find_register("gs_base");
	other_gs_base = guest_find_register("k_gs_base");

	current_offset = guest_register(rsi);
	if (!current_offset)
		g_error("the guest did not say where current_task is");
	if (!vectors)
		read_vectors();
}

uint64_t machine_argument(void)
{
	return guest_register(rdi);
}

uint64_t machine_pc(void)
{
	return guest_register(rip);
}

uint32_t machine_level(void)
{
	return !(guest_register(cs) & 3);
}

/* The guest has less than 4 GB. */
uint32_t machine_context(void)
{
	return guest_register(cr3);
}

uint64_t machine_counter_offset(void)
{
	return 0;
}

/* The base of the per-CPU data, on whichever side of swapgs it is now. */
uint64_t machine_identity(void)
{
	uint64_t base = guest_register(gs_base);

	return base >> 63 ? base : guest_register(other_gs_base);
}

/* With page table isolation, the user's tables do not map it. */
uint64_t machine_current(void)
{
	uint64_t task;

	if (!guest_try_memory(machine_identity() + current_offset, &task,
			      sizeof(task)))
		return 0;
	return task;
}

uint64_t machine_counter(const struct log_site *site)
{
	return guest_register(rdx) << 32 | (uint32_t)guest_register(rax);
}

bool machine_exception(uint64_t pc, struct log_exception *exception)
{
	uint64_t frame;
	uint32_t vector;
	void *value;

	if (!g_hash_table_lookup_extended(vectors, GSIZE_TO_POINTER(pc), NULL,
					  &value))
		return false;
	vector = GPOINTER_TO_SIZE(value);
	frame = guest_register(rsp);
	if (vector < NR_EXCEPTIONS && ERROR_CODE_VECTORS >> vector & 1)
		frame += sizeof(uint64_t);

	guest_memory(frame, &exception->return_address, sizeof(uint64_t));
	exception->vector = vector;
	exception->synchronous = vector < NR_EXCEPTIONS && vector != VECTOR_NMI;
	return true;
}
