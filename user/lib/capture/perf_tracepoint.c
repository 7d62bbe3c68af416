// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_tracepoint.h"

#include "capture/marker_record.h"

/* Of common_flags. */
#define IN_HARDIRQ 0x08
#define IN_SOFTIRQ 0x10
#define IN_NMI 0x40

#define MAX_IRQ_NAME 64
/* An entry of __print_flags(), such as { 0x0002, "D" }. */
#define STATE "\\{ *+(0x[[:xdigit:]]++|\\d++) *+, *+\"(\\w)\" *+\\}"

/* clang-format off */
static const struct known {
	const char *system;
	const char *pattern;
	const char *fields[TMK_TP_FIELDS - TMK_TP_TID];
} known[] = {
	[TMK_TP_SWITCH] = { "sched", "sched_switch",
			    { "next_pid", "next_comm", "prev_state", "prev_comm" } },
	[TMK_TP_RUNTIME] = { "sched", "sched_stat_runtime", { "pid", "comm", "runtime" } },
	[TMK_TP_WAKING] = { "sched", "sched_waking", { "pid", "comm" } },
	[TMK_TP_WAKEUP] = { "sched", "sched_wakeup", { "pid", "comm", "target_cpu" } },
	[TMK_TP_WAKEUP_NEW] = { "sched", "sched_wakeup_new", { "pid", "comm" } },
	[TMK_TP_IRQ_ENTRY] = { "irq", "irq_handler_entry", { NULL, "name" } },
	[TMK_TP_IRQ_EXIT] = { "irq", "irq_handler_exit", {} },
	[TMK_TP_SOFTIRQ_ENTRY] = { "irq", "softirq_entry", { NULL, NULL, "vec" } },
	[TMK_TP_SOFTIRQ_EXIT] = { "irq", "softirq_exit", {} },
	[TMK_TP_VECTOR_ENTRY] = { "irq_vectors", "*_entry", {} },
	[TMK_TP_VECTOR_EXIT] = { "irq_vectors", "*_exit", {} },
};

/* clang-format on */

static bool find_fields(struct tmk_tracepoint *tp, struct tep_event *event)
{
	const char *names[TMK_TP_FIELDS] = { "common_flags", "common_pid" };

	memcpy(names + TMK_TP_TID, known[tp->role].fields,
	       sizeof(known->fields));
	for (int i = 0; i < TMK_TP_FIELDS; i++) {
		bool is_text = i == TMK_TP_NAME || i == TMK_TP_PREV_NAME;
		const struct tep_format_field *field;

		if (!names[i])
			continue;
		field = tep_find_any_field(event, names[i]);
		if (!field || !field->size ||
		    (!is_text && (field->size > (int)sizeof(u64) ||
				  field->flags & TEP_FIELD_IS_DYNAMIC)))
			return false;
		tp->fields[i] = field;
	}
	return true;
}

static void add_state(struct tmk_tracepoint *tp, char letter, u64 bits)
{
	/* K, W and N only qualify a state, in kernels before 4.14. */
	if (!strchr("KWN", letter))
		tp->states.blocked |= bits;
	if (letter == 'D')
		tp->states.uninterruptible |= bits;
	if (letter == 'N')
		tp->states.no_load |= bits;
	if (strchr("XZx", letter))
		tp->states.dead |= bits;
}

static void find_states(struct tmk_tracepoint *tp, const char *print)
{
	g_autoptr(GRegex) regex = g_regex_new(STATE, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int bits, letter;

	g_regex_match(regex, print, 0, &match);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_match_info_fetch_pos(match, 1, &bits, NULL);
		g_match_info_fetch_pos(match, 2, &letter, NULL);
		add_state(tp, print[letter], strtoull(print + bits, NULL, 0));
	}
}

static const char *vector_name(struct tmk_names *names, const char *tracepoint)
{
	g_autofree char *name =
		g_strndup(tracepoint, strrchr(tracepoint, '_') - tracepoint);

	return tmk_names_intern(names, name);
}

struct tmk_tracepoint *
tmk_tracepoint_create(const struct tmk_format_of_event *format,
		      struct tmk_names *names)
{
	struct tep_event *event = format->event;
	struct tmk_tracepoint tp = { .names = names };

	while (strcmp(event->system, known[tp.role].system) != 0 ||
	       !g_pattern_match_simple(known[tp.role].pattern, event->name))
		if (++tp.role == ARRAY_SIZE(known))
			return NULL;
	if (!find_fields(&tp, event))
		return NULL;
	if (tp.role == TMK_TP_SWITCH)
		find_states(&tp, format->print);
	if (tp.role >= TMK_TP_VECTOR_ENTRY)
		tp.vector = vector_name(names, event->name);
	return g_memdup2(&tp, sizeof(tp));
}

static u64 number(struct tmk_cursor bytes)
{
	return tmk_take_uint(&bytes, bytes.left);
}

static u16 state_flags(const struct tmk_tracepoint *tp, u64 state)
{
	if (state & tp->states.dead)
		return TMK_SCHED_PREV_DEAD;
	if (state & tp->states.uninterruptible && !(state & tp->states.no_load))
		return TMK_SCHED_PREV_UNINTERRUPTIBLE;
	return state & tp->states.blocked ? TMK_SCHED_PREV_SLEEPS : 0;
}

static u16 context_flags(u64 flags)
{
	if (flags & (IN_HARDIRQ | IN_NMI))
		return TMK_SCHED_HARD;
	return flags & IN_SOFTIRQ ? TMK_SCHED_SOFT : 0;
}

static const char *irq_name(struct tmk_names *names, struct tmk_cursor bytes)
{
	char name[MAX_IRQ_NAME + 1] = {};

	tmk_copy_padded(bytes, name, MAX_IRQ_NAME);
	return tmk_names_intern(names, name);
}

static void read_interrupt(const struct tmk_tracepoint *tp,
			   const struct tmk_cursor *values,
			   struct tmk_sched_event *event)
{
	bool is_soft = tp->role == TMK_TP_SOFTIRQ_ENTRY ||
		       tp->role == TMK_TP_SOFTIRQ_EXIT;

	if (tp->role == TMK_TP_IRQ_ENTRY)
		event->name = irq_name(tp->names, values[TMK_TP_NAME]);
	else if (tp->role == TMK_TP_SOFTIRQ_ENTRY)
		event->name = tmk_softirq_name(number(values[TMK_TP_VALUE]));
	else
		event->name = tp->role == TMK_TP_VECTOR_ENTRY ? tp->vector :
								NULL;
	event->kind = event->name ? TMK_SCHED_IRQ_ENTRY : TMK_SCHED_IRQ_EXIT;
	event->flags = is_soft ? TMK_SCHED_SOFT : TMK_SCHED_HARD;
}

static void read_values(const struct tmk_perf_sample *sample,
			const struct tmk_cursor *values,
			struct tmk_tracepoint_sample *to)
{
	const struct tmk_tracepoint *tp = sample->event->tracepoint;
	struct tmk_sched_event *event = &to->event;
	u64 value = number(values[TMK_TP_VALUE]);

	if (tp->role == TMK_TP_SWITCH) {
		event->kind = TMK_SCHED_SWITCH;
		event->flags = state_flags(tp, value);
	} else if (tp->role == TMK_TP_RUNTIME) {
		event->kind = TMK_SCHED_RAN;
		event->runtime = value;
	} else if (tp->role <= TMK_TP_WAKEUP_NEW) {
		event->kind = TMK_SCHED_WAKEUP;
		event->flags = context_flags(number(values[TMK_TP_FLAGS]));
		to->may_be_queued = tp->role == TMK_TP_WAKEUP &&
				    value == (u64)sample->cpu;
	} else {
		read_interrupt(tp, values, event);
	}
}

bool tmk_tracepoint_read(const struct tmk_perf_sample *sample,
			 struct tmk_tracepoint_sample *to)
{
	const struct tmk_tracepoint *tp = sample->event->tracepoint;
	struct tmk_cursor values[TMK_TP_FIELDS] = {};
	u32 current;

	for (int i = 0; i < TMK_TP_FIELDS; i++) {
		if (tp->fields[i])
			values[i] = tmk_field_bytes(tp->fields[i], sample->raw);
		if (values[i].overrun)
			return false;
	}
	current = number(values[TMK_TP_CURRENT]);
	*to = (struct tmk_tracepoint_sample){
		.event.begin = sample->time,
		.event.end = sample->time,
		/* perf has no tid for a task that was reaped, but the tracepoint has. */
		.event.prev = { sample->ids.pid ?: TMK_NO_ID, current },
		.event.next = { TMK_NO_ID, number(values[TMK_TP_TID]) },
		.current = current,
		.name = values[TMK_TP_NAME],
		.current_name = values[TMK_TP_PREV_NAME],
	};
	read_values(sample, values, to);
	return true;
}
