// SPDX-License-Identifier: GPL-2.0-only
/* An arm64 CPU that runs Linux at EL1, or at EL2 with VHE. */
#include <string.h>

#include "plugin/machine.h"

#define NR_GENERAL 31
#define VECTOR_SIZE 0x80
#define NR_VECTORS 16
#define HCR_VM (1ULL << 0)
#define HCR_TGE (1ULL << 27)
#define HCR_E2H (1ULL << 34)

static const struct {
	uint32_t mask;
	uint32_t value;
	enum log_site_kind kind;
} encodings[] = {
	{ 0x7c000000, 0x14000000, SITE_BRANCH }, /* b, bl */
	{ 0xff000000, 0x54000000, SITE_CONDITIONAL }, /* b.cond */
	{ 0x7c000000, 0x34000000, SITE_CONDITIONAL }, /* cb(n)z, tb(n)z */
	{ 0xfe000000, 0xd6000000, SITE_INDIRECT }, /* br, blr, ret, eret */
	{ 0xffffffff, 0xd503207f, SITE_WAIT }, /* wfi */
	{ 0xffffff60, 0xd53be040, SITE_COUNTER }, /* mrs CNTVCT(SS)_EL0 */
	{ 0xffffffe0, 0xd5184100, SITE_OWNER }, /* msr SP_EL0 */
	{ 0xffffffe0, 0xd518d020, SITE_OWNER }, /* msr CONTEXTIDR_EL1 */
};

static struct qemu_register *general[NR_GENERAL];
static struct qemu_register *cpsr, *sp_el0, *tpidr, *contextidr, *vbar, *elr;
static struct qemu_register *program_counter;
static struct qemu_register *hcr, *cntvoff; /* NULL without EL2 */
static bool has_vhe;

static uint32_t opcode(const struct log_site *site)
{
	uint32_t word;

	memcpy(&word, site->bytes, sizeof(word));
	return word;
}

enum mark machine_mark(const struct log_site *site)
{
	if (opcode(site) == LOG_ARM64_START)
		return MARK_START;
	return opcode(site) == LOG_ARM64_STOP ? MARK_STOP : MARK_NONE;
}

enum log_site_kind machine_classify(const struct log_site *site)
{
	for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++)
		if ((opcode(site) & encodings[i].mask) == encodings[i].value)
			return encodings[i].kind;
	return SITE_OTHER;
}

void machine_init(void)
{
	char name[8];

	for (int i = 0; i < NR_GENERAL; i++) {
		g_snprintf(name, sizeof(name), "x%d", i);
		general[i] = guest_find_register(name);
	}
	program_counter = guest_find_register("pc");
	cpsr = guest_find_register("cpsr");
	sp_el0 = guest_find_register("SP_EL0");
	hcr = guest_try_register("HCR_EL2");
	hcr = hcr && guest_register(hcr) ? hcr : NULL;
	has_vhe = hcr && guest_register(hcr) & HCR_E2H;
	cntvoff = hcr && !has_vhe ? guest_find_register("CNTVOFF_EL2") : NULL;
	tpidr = guest_find_register(hcr ? "TPIDR_EL2" : "TPIDR_EL1");
	contextidr = guest_find_register(has_vhe ? "CONTEXTIDR_EL2" :
						   "CONTEXTIDR_EL1");
	vbar = guest_find_register(has_vhe ? "VBAR_EL2" : "VBAR");
	elr = guest_find_register(has_vhe ? "ELR_EL2" : "ELR_EL1");
}

uint64_t machine_argument(void)
{
	return guest_register(general[0]);
}

uint64_t machine_pc(void)
{
	return guest_register(program_counter);
}

uint32_t machine_level(void)
{
	uint32_t level = (guest_register(cpsr) >> 2) & 3;
	uint64_t control = hcr ? guest_register(hcr) : 0;

	if (has_vhe)
		return level == 2	 ? 1 :
		       control & HCR_TGE ? level :
					   LOG_NOT_THE_HOST;
	return level == 2 || control & HCR_VM ? LOG_NOT_THE_HOST : level;
}

/* Without VHE the host's own reads have it too, while a vCPU is loaded. */
uint64_t machine_counter_offset(void)
{
	return cntvoff ? guest_register(cntvoff) : 0;
}

uint32_t machine_context(void)
{
	return guest_register(contextidr);
}

uint64_t machine_identity(void)
{
	return guest_register(tpidr);
}

/* SP_EL0 is the user's stack pointer from kernel exit to kernel entry. */
uint64_t machine_current(void)
{
	uint64_t task = machine_level() == 1 ? guest_register(sp_el0) : 0;

	return task >> 63 ? task : 0;
}

uint64_t machine_counter(const struct log_site *site)
{
	uint32_t destination = opcode(site) & 31;

	g_assert(destination < NR_GENERAL);
	return guest_register(general[destination]) + machine_counter_offset();
}

bool machine_exception(uint64_t pc, struct log_exception *exception)
{
	uint64_t vector;

	if (pc % VECTOR_SIZE)
		return false;
	vector = (pc - guest_register(vbar)) / VECTOR_SIZE;
	if (vector >= NR_VECTORS)
		return false;

	exception->return_address = guest_register(elr);
	exception->vector = vector;
	exception->synchronous = vector % 4 == 0;
	return true;
}
