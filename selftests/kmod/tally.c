// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tally.h"

/* Where a ring has got to. */
struct position {
	bool started;
	__u64 stamp;
	__u32 pid;
	__u32 tid;
	bool lost_task; /* switches have been lost since those ids */
};

static void follow_switch(const struct tmk_record_switch *sw,
			  struct position *at, struct tally *tally)
{
	tally->broken += !at->started || sw->begin < at->stamp ||
			 sw->end < sw->begin ||
			 (!at->lost_task &&
			  (sw->prev_pid != at->pid || sw->prev_tid != at->tid));
	tally->switches++;
	tally->mine += sw->next_tid == (__u32)getpid();
	tally->empty += sw->begin == sw->end;
	tally->detours += !!(sw->header.flags & TMK_SWITCH_DETOUR);
	*at = (struct position){ true, sw->end, sw->next_pid, sw->next_tid,
				 false };
}

static void follow(const union record *record, struct position *at,
		   struct tally *tally)
{
	const struct tmk_record_task *task = &record->task;

	switch (record->header.type) {
	case TMK_RECORD_SWITCH:
		follow_switch(&record->sw, at, tally);
		break;
	case TMK_RECORD_START:
		tally->starts++;
		tally->broken += at->started || task->stamp < at->stamp;
		*at = (struct position){ true, task->stamp, task->pid,
					 task->tid, false };
		break;
	case TMK_RECORD_STOP:
		tally->stops++;
		tally->broken += !at->started || task->stamp < at->stamp ||
				 (!at->lost_task && task->tid != at->tid);
		at->started = false;
		at->stamp = task->stamp;
		break;
	case TMK_RECORD_LOST:
		tally->losses++;
		at->lost_task |= record->lost.switches > 0;
		tally->switches += record->lost.switches;
		break;
	default:
		tally->broken += !at->started;
	}
}

struct tally tally_up(const struct recording *recording, __u64 begin)
{
	const union record *record;
	struct tally tally = {};

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		struct position at = { .stamp = begin };

		for_each_record(record, &recording->cpus[cpu])
			follow(record, &at, &tally);
		tally.broken += at.started || at.stamp > read_counter();
	}
	return tally;
}

__u64 kernel_switches(void)
{
	FILE *file = fopen("/proc/stat", "r");
	char *line = NULL;
	__u64 count = 0;
	size_t size;

	if (!file)
		return 0;
	while (getline(&line, &size, file) > 0)
		if (!strncmp(line, "ctxt ", 5))
			count = strtoull(line + 5, NULL, 10);
	free(line);
	fclose(file);
	return count;
}
