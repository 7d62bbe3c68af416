// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_losses.h"

/* PERF_FORMAT_LOST, which older headers lack. */
#define FORMAT_LOST BIT(4)

void tmk_perf_losses_init(struct tmk_perf_losses *losses,
			  struct tmk_perf_file *perf)
{
	*losses = (struct tmk_perf_losses){
		.perf = perf,
		.by_cpu = g_array_new(false, true, sizeof(u64)),
		.by_tid = g_hash_table_new(NULL, NULL),
	};
}

void tmk_perf_losses_deinit(struct tmk_perf_losses *losses)
{
	g_array_unref(losses->by_cpu);
	g_hash_table_unref(losses->by_tid);
}

static bool records_mappings(const struct tmk_perf_event *event)
{
	return event->attr.mmap || event->attr.mmap2 || event->attr.mmap_data ||
	       event->attr.comm;
}

static u64 latest_of(const struct tmk_perf_losses *losses,
		     const struct tmk_perf_sample *sample)
{
	if (sample->cpu == TMK_NO_CPU)
		return GPOINTER_TO_SIZE(g_hash_table_lookup(
			losses->by_tid, GUINT_TO_POINTER(sample->ids.tid)));
	return (u32)sample->cpu < losses->by_cpu->len ?
		       g_array_index(losses->by_cpu, u64, sample->cpu) :
		       0;
}

static void set_latest(struct tmk_perf_losses *losses,
		       const struct tmk_perf_sample *sample)
{
	if (sample->cpu == TMK_NO_CPU) {
		g_hash_table_insert(losses->by_tid,
				    GUINT_TO_POINTER(sample->ids.tid),
				    GSIZE_TO_POINTER(sample->time));
		return;
	}
	if ((u32)sample->cpu >= losses->by_cpu->len)
		g_array_set_size(losses->by_cpu, sample->cpu + 1);
	g_array_index(losses->by_cpu, u64, sample->cpu) = sample->time;
}

/* The ring was full from its last record up to the LOST record. */
static void add_loss(struct tmk_perf_losses *losses,
		     const struct tmk_perf_sample *trailer)
{
	u64 latest = latest_of(losses, trailer);
	struct tmk_lost_maps lost = {
		.period = { latest <= trailer->time ? latest + 1 : 0,
			    trailer->time ?: TMK_TIME_MAX },
		.cpu = trailer->cpu,
		.pid = TMK_NO_ID,
	};

	g_array_append_val(losses->perf->sideband->lost_maps, lost);
}

void tmk_perf_losses_see(struct tmk_perf_losses *losses, u32 type,
			 const struct tmk_perf_sample *sample)
{
	const struct tmk_perf_event *event = sample->event;

	/* An event that overwrites has a ring of its own. */
	if (event && event->attr.write_backward && !records_mappings(event))
		return;
	if (type == PERF_RECORD_LOST)
		add_loss(losses, sample);
	/* perf writes its counts at the end, with no time. */
	if (type == PERF_RECORD_LOST_SAMPLES && !sample->time) {
		losses->has_counts = true;
		losses->counts_mappings |= !event || records_mappings(event);
	}
	if (sample->time)
		set_latest(losses, sample);
}

void tmk_perf_losses_finish(struct tmk_perf_losses *losses)
{
	const struct tmk_perf_file *perf = losses->perf;

	if (!losses->has_counts || losses->counts_mappings || perf->cut_short)
		return;
	for (unsigned int i = 0; i < perf->events->len; i++) {
		const struct tmk_perf_event *event = perf->events->pdata[i];

		if (records_mappings(event) &&
		    !(event->attr.read_format & FORMAT_LOST))
			return;
	}
	g_array_set_size(perf->sideband->lost_maps, 0);
}
