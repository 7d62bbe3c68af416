// SPDX-License-Identifier: GPL-2.0-only
/* The notes on what the rows of a decode lack. */
#include <elf.h>

#include "session/decode.h"

static const char *const missing_code[] = {
	[TMK_MODE_USER] =
		"some user code is not in a file that was found, is AArch32, or may be of several programs, so rows there are traced addresses with no instructions",
	[TMK_MODE_KERNEL] =
		"kernel code is missing or changed at an unknown time, so rows there are traced addresses (record with tidemark or perf --kcore, or try --vmlinux)",
	[TMK_MODE_GUEST] =
		"the code of virtual machines is not known, so rows there are traced addresses with no instructions",
	[TMK_MODE_FIRMWARE] =
		"the code of firmware is not known, so rows there are traced addresses with no instructions",
};

static void explain_rule(const struct tmk_query *query, struct tmk_notes *notes)
{
	const struct tmk_hook_info *hook = &query->sideband->hook;
	enum tmk_rule_grain grain = query->evidence.rule.grain;

	if (grain == TMK_RULE_OFF)
		tmk_note(
			notes,
			"without kernel symbols the address rule is off, and kernel code near a switch is ambiguous (try --kallsyms or --vmlinux)");
	else if (grain == TMK_RULE_FUNCTIONS)
		tmk_note(
			notes,
			"without the kernel's text the address rule works on whole functions");
	if (hook->present && !hook->has_end_stamp) {
		if (!query->sideband->has_switch_records)
			tmk_note(
				notes,
				"the markers have one stamp each, so kernel code after a switch is ambiguous (record with --switch-events)");
	} else if (hook->present && !hook->is_ftrace) {
		tmk_note(
			notes,
			"the module could not use ftrace, so its brackets are wider");
	} else if (hook->present && query->sideband->machine == EM_AARCH64 &&
		   grain != TMK_RULE_OFF && !tmk_rule_trusts_tracers(hook)) {
		tmk_note(
			notes,
			"ftrace or kprobes may have had other users, whose code cannot be placed around a switch");
	}
}

static void explain(const struct tmk_query *query, struct tmk_notes *notes)
{
	const struct tmk_capture *capture = query->capture;
	const struct tmk_sideband *sideband = &capture->sideband;

	if (!query->plan->len && !capture->streams->len)
		tmk_note(notes, "the capture holds no trace and no samples%s",
			 capture->perf ? "" : "; add raw buffers with --aux");
	if (capture->streams->len &&
	    (sideband->hook.present || sideband->has_switch_records))
		explain_rule(query, notes);
	else if (capture->streams->len && query->tally.rows[TMK_UNKNOWN])
		tmk_note(
			notes,
			"there are no markers or switch records to name owners");
	for (size_t mode = 0; mode < ARRAY_SIZE(missing_code); mode++)
		if (query->tally.lacked_code & BIT(mode))
			tmk_note(notes, "%s", missing_code[mode]);

	if (query->tally.contested)
		tmk_note_damage(
			notes,
			"the evidence contradicts itself in %" PRIu64
			" rows, which are ambiguous: context packets contradict the markers, or the idle task would have run user code",
			query->tally.contested);
	if (query->tally.resyncs)
		tmk_note_damage(
			notes,
			"the trace's switches and times disagreed %" PRIu64
			" times; owners were found afresh each time",
			query->tally.resyncs);
	if (query->tally.mistimed)
		tmk_note_damage(
			notes,
			"the stamps of %" PRIu64
			" rows lie outside the time in which the kernel says they were written, and are not used; a guest's counter offset can cause that",
			query->tally.mistimed);
}

int tmk_decode_explain(struct tmk_query *query, struct tmk_error *err)
{
	tmk_notes_expect_threads(query->notes, false);
	explain(query, query->notes);
	return tmk_query_explain_filter(query, err);
}
