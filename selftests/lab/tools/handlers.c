// SPDX-License-Identifier: GPL-2.0-only
/*
 * An interrupt lasts from the exception that the emulator took to the instruction
 * that returns from it, or until it turns to the scheduler or to the work that is
 * due before user space. A softirq lasts while the loop over its handlers runs.
 */
#include "handlers.h"

#include "symbols.h"
#include "x86.h"

#define MAX_NESTING 64
#define X86_NMI 2

const char *const handler_names[HANDLERS] = { "task", "irq", "softirq", "nmi" };

enum role {
	ORDINARY,
	BEGINS_SOFTIRQS,
	ENDS_INTERRUPT,
	IRQ_STUB
};

struct nesting {
	struct {
		enum handler handler;
		bool is_exception;
		int depth; /* of calls since it began */
	} levels[MAX_NESTING];
	int top;
};

static uint32_t word_of(const struct log_site *site)
{
	uint32_t word;

	memcpy(&word, site->bytes, sizeof(word));
	return word;
}

int call_depth_change(const struct log_site *site, bool is_arm64)
{
	uint32_t word = word_of(site);
	enum x86_class class = is_arm64 ? X86_OTHER : x86_classify(site);

	if (!is_arm64)
		return (class == X86_CALL || class == X86_INDIRECT_CALL) -
		       (class == X86_RETURN);
	return ((word & 0xfc000000) == 0x94000000 ||
		(word & 0xfffffc1f) == 0xd63f0000) -
	       ((word & 0xfffffc1f) == 0xd65f0000);
}

static bool returns_from_exception(const struct log_site *site, bool is_arm64)
{
	return is_arm64 ? word_of(site) == 0xd69f03e0 :
			  (uint16_t)word_of(site) == 0xcf48;
}

static uint8_t *find_roles(const struct trace *trace, const GArray *symbols)
{
	static const char *const enders[] = { "schedule",
					      "preempt_schedule_irq",
					      "do_notify_resume",
					      "irqentry_exit_to_user_mode",
					      "exit_to_user_mode_loop",
					      NULL };
	const struct symbol *loop =
		symbols_find(symbols, "handle_softirqs") ?:
			symbols_find(symbols, "__do_softirq");
	uint8_t *roles = g_new0(uint8_t, trace->sites->len);

	for (guint i = 0; i < trace->sites->len; i++) {
		uint64_t pc =
			g_array_index(trace->sites, struct log_site, i).pc;

		if (loop && pc == loop->address)
			roles[i] = BEGINS_SOFTIRQS;
		else if (pc >> 63 &&
			 g_strv_contains(enders, symbols_name(symbols, pc)))
			roles[i] = ENDS_INTERRUPT;
		else if (pc >> 63 && g_str_has_prefix(symbols_name(symbols, pc),
						      "asm_sysvec_"))
			roles[i] = IRQ_STUB;
	}
	return roles;
}

static void push(struct nesting *n, enum handler kind, bool is_exception)
{
	g_assert(++n->top < MAX_NESTING);
	n->levels[n->top].handler = kind;
	n->levels[n->top].is_exception = is_exception;
	n->levels[n->top].depth = 0;
}

static void follow_cpu(const struct trace *trace, const struct trace_cpu *cpu,
		       const uint8_t *roles, bool is_arm64)
{
	const struct exception *next = (void *)cpu->exceptions->data,
			       *end = next + cpu->exceptions->len;
	struct nesting n = {};

	for (size_t i = 0; i < cpu->count; i++) {
		struct insn *insn = &cpu->insns[i];
		const struct log_site *site = site_of(trace, insn);

		if (roles[insn->site] == ENDS_INTERRUPT ||
		    !state_of(trace, insn)->log.level)
			n.top = 0;
		/* A log may begin just after the exception that woke a CPU. */
		if (!i && roles[insn->site] == IRQ_STUB)
			push(&n, HANDLER_IRQ, true);
		if (roles[insn->site] == BEGINS_SOFTIRQS)
			push(&n, HANDLER_SOFTIRQ, false);
		insn->handler = n.levels[n.top].handler;

		n.levels[n.top].depth += call_depth_change(site, is_arm64);
		if (n.top && (n.levels[n.top].is_exception ?
				      returns_from_exception(site, is_arm64) :
				      n.levels[n.top].depth < 0))
			n.top--;
		for (; next < end && next->insn == i; next++)
			push(&n,
			     next->log.synchronous ? n.levels[n.top].handler :
			     !is_arm64 && next->log.vector == X86_NMI ?
						     HANDLER_NMI :
						     HANDLER_IRQ,
			     true);
	}
}

void handlers_find(struct trace *trace, const GArray *symbols)
{
	g_autofree uint8_t *roles = find_roles(trace, symbols);

	for (unsigned int cpu = 0; cpu < trace->nr_cpus; cpu++)
		follow_cpu(trace, &trace->cpus[cpu], roles,
			   symbols_find(symbols, "cpu_switch_to"));
}
