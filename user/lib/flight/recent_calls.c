// SPDX-License-Identifier: GPL-2.0-only
#include "flight/recent_calls.h"

/* A million calls are always kept. The oldest of the rest go in one piece. */
#define KEPT 1000000
#define DROPPED 240000
/* Dropped calls are counted in groups, so a window's count may be too high by a group. */
#define GROUP 1000

struct loss {
	u64 stamp;
	u64 count;
};

void tmk_recent_calls_init(struct tmk_recent_calls *recent)
{
	recent->calls = tmk_array_new(struct tmk_call_record);
	recent->losses = tmk_array_new(struct loss);
}

void tmk_recent_calls_deinit(struct tmk_recent_calls *recent)
{
	g_array_unref(recent->calls);
	g_array_unref(recent->losses);
}

void tmk_recent_calls_lose(struct tmk_recent_calls *recent, u64 stamp,
			   u64 count)
{
	struct loss loss = { stamp, count };

	g_array_append_val(recent->losses, loss);
}

void tmk_recent_calls_add(struct tmk_recent_calls *recent,
			  struct tmk_call_record call)
{
	const struct tmk_call_record *calls = (void *)recent->calls->data;

	if (recent->calls->len == KEPT + DROPPED) {
		for (size_t i = GROUP; i <= DROPPED; i += GROUP)
			tmk_recent_calls_lose(recent, calls[i - 1].end, GROUP);
		g_array_remove_range(recent->calls, 0, DROPPED);
	}
	g_array_append_val(recent->calls, call);
}

void tmk_recent_calls_forget(struct tmk_recent_calls *recent, u64 before)
{
	const struct tmk_call_record *calls = (void *)recent->calls->data;
	const struct loss *losses = (void *)recent->losses->data;
	size_t count = 0;

	while (count < recent->calls->len && calls[count].end < before)
		count++;
	g_array_remove_range(recent->calls, 0, count);
	for (count = 0;
	     count < recent->losses->len && losses[count].stamp < before;)
		count++;
	g_array_remove_range(recent->losses, 0, count);
}

GByteArray *tmk_recent_calls_block(const struct tmk_recent_calls *recent,
				   const struct tmk_target *target, u64 from,
				   u64 until)
{
	struct tmk_block_calls head = {
		.limit_ns = target->min_ns,
		.text_size =
			(strlen(target->spec) / sizeof(u64) + 1) * sizeof(u64),
		.record_size = sizeof(struct tmk_call_record),
	};
	g_autofree char *text = g_strndup(target->spec, head.text_size);
	GByteArray *block = g_byte_array_new();
	const struct tmk_call_record *call;
	const struct loss *loss;

	tmk_array_for_each(loss, recent->losses)
		head.lost += loss->stamp >= from ? loss->count : 0;
	g_byte_array_append(block, (u8 *)&head, sizeof(head));
	g_byte_array_append(block, (u8 *)text, head.text_size);
	tmk_array_for_each(call, recent->calls)
		if (call->end >= from && call->end <= until)
			g_byte_array_append(block, (u8 *)call, sizeof(*call));
	return block;
}
