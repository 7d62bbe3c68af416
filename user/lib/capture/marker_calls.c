// SPDX-License-Identifier: GPL-2.0-only
#include "capture/marker_calls.h"

#include "capture/layout.h"
#include "util/text.h"

void tmk_marker_add_calls(struct tmk_sideband *sideband, struct tmk_cursor body,
			  struct tmk_notes *notes)
{
	const struct tmk_clock *clock = &sideband->clock;
	struct tmk_call_record record;
	struct tmk_block_calls block;
	struct tmk_timed_call call;

	tmk_copy_padded(tmk_take(&body, sizeof(block)), &block, sizeof(block));
	call.trigger =
		tmk_intern(tmk_take(&body, block.text_size), sideband->strings);
	if (body.overrun || block.record_size < sizeof(record)) {
		tmk_note_damage(notes, "a block of timed calls is damaged");
		return;
	}
	tmk_note_loss(notes, TMK_NO_CPU, "calls that a trigger could not time",
		      block.lost);
	while (body.left >= block.record_size) {
		tmk_copy_padded(tmk_take(&body, block.record_size), &record,
				sizeof(record));
		call.period.from = tmk_clock_time(clock, record.begin);
		call.period.until = tmk_clock_time(clock, record.end);
		call.ids = (struct tmk_ids){ record.pid, record.tid };
		g_array_append_val(sideband->calls, call);
	}
}
