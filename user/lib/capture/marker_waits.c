// SPDX-License-Identifier: GPL-2.0-only
#include "capture/marker_waits.h"

#include "capture/layout.h"

/* A stack of the present block. It is copied only if a record in the period has it. */
struct stack {
	struct tmk_cursor ips;
	bool is_cut;
	const struct tmk_ips *copy;
};

struct reader {
	const struct tmk_sideband *sideband;
	const struct tmk_tasks *tasks;
	struct tmk_period period;
	struct tmk_waits *waits;
	GArray *stacks;
};

/* An @end of 0 stays 0. */
static struct tmk_period convert(const struct reader *reader, u64 begin,
				 u64 end)
{
	const struct tmk_clock *clock = &reader->sideband->clock;

	return (struct tmk_period){ tmk_clock_time(clock, begin),
				    end ? tmk_clock_time(clock, end) : 0 };
}

static bool is_wanted(const struct reader *reader, struct tmk_period period)
{
	return period.from <= reader->period.until &&
	       (!period.until || period.until >= reader->period.from);
}

static bool is_whole(struct tmk_period period)
{
	return period.until && period.from <= period.until;
}

static const char *take_name(const struct reader *reader, struct tmk_cursor c)
{
	g_autofree char *text = g_strndup((const char *)c.pos, c.left);

	return c.left && *text ?
		       tmk_names_intern(reader->sideband->names, text) :
		       NULL;
}

static const struct tmk_ips *find_stack(const struct reader *reader, u32 number)
{
	struct stack *stack;

	if (!number)
		return NULL;
	stack = &g_array_index(reader->stacks, struct stack, number - 1);
	if (!stack->copy)
		stack->copy = tmk_waits_stack(reader->waits,
					      (const u64 *)stack->ips.pos,
					      stack->ips.left / sizeof(u64),
					      stack->is_cut);
	return stack->copy;
}

/* This and the next three return false if the record is damaged. */
static bool read_wait(const struct reader *reader, struct tmk_cursor bytes)
{
	struct tmk_wait_record record;
	struct tmk_wait wait = {};

	tmk_copy_padded(bytes, &record, sizeof(record));
	wait.period = convert(reader, record.begin, record.end);
	if (bytes.left < sizeof(record) || record.stack > reader->stacks->len ||
	    (record.end && !is_whole(wait.period)))
		return false;
	if (!is_wanted(reader, wait.period))
		return true;
	wait.task = tmk_tasks_find(reader->tasks,
				   (struct tmk_ids){ record.pid, record.tid },
				   wait.period.until ?: wait.period.from);
	if (!wait.task)
		return true;
	wait.stack = find_stack(reader, record.stack);
	wait.syscall = take_name(reader, tmk_cursor(record.syscall,
						    sizeof(record.syscall)));
	wait.argument = record.argument;
	/* A later recorder may know more kinds. */
	if (record.object <= TMK_OBJECT_DESCRIPTOR)
		wait.object = record.object;
	if (record.wake_source <= TMK_WAKE_OWN_SEND)
		wait.wake_source = record.wake_source;
	wait.is_iowait = record.header.flags & TMK_WAIT_IOWAIT;
	wait.has_priority = record.header.flags & TMK_WAIT_HAS_PRIORITY;
	wait.priority = record.priority;
	tmk_waits_add(reader->waits, &wait);
	return true;
}

static bool read_sample(const struct reader *reader, struct tmk_cursor bytes)
{
	struct tmk_sample_record record;
	struct tmk_stack_sample sample;

	tmk_copy_padded(bytes, &record, sizeof(record));
	if (bytes.left < sizeof(record) || !record.stack ||
	    record.stack > reader->stacks->len)
		return false;
	sample.time = tmk_clock_time(&reader->sideband->clock, record.stamp);
	if (sample.time < reader->period.from ||
	    sample.time > reader->period.until)
		return true;
	sample.task = tmk_tasks_find(reader->tasks,
				     (struct tmk_ids){ record.pid, record.tid },
				     sample.time);
	if (!sample.task)
		return true;
	sample.stack = find_stack(reader, record.stack);
	sample.period_ns = record.period_ns;
	g_array_append_val(reader->waits->samples, sample);
	return true;
}

static bool read_throttle(const struct reader *reader, struct tmk_cursor bytes)
{
	struct tmk_throttle_record record;
	struct tmk_throttle throttle;

	tmk_copy_padded(tmk_take(&bytes, sizeof(record)), &record,
			sizeof(record));
	throttle.period = convert(reader, record.begin, record.end);
	if (bytes.overrun || !is_whole(throttle.period))
		return false;
	if (!is_wanted(reader, throttle.period))
		return true;
	throttle.task = tmk_tasks_find(
		reader->tasks, (struct tmk_ids){ record.pid, record.tid },
		throttle.period.until);
	throttle.cgroup = take_name(reader, bytes);
	if (throttle.task)
		tmk_waits_add_throttle(reader->waits, &throttle);
	return true;
}

static bool read_steal(const struct reader *reader, struct tmk_cursor bytes)
{
	struct tmk_steal_record record;
	struct tmk_steal steal;

	tmk_copy_padded(bytes, &record, sizeof(record));
	steal.period = convert(reader, record.begin, record.end);
	steal.cpu = (int)record.cpu;
	if (bytes.left < sizeof(record) || !is_whole(steal.period) ||
	    record.cpu >= TMK_MAX_CPUS)
		return false;
	if (is_wanted(reader, steal.period))
		g_array_append_val(reader->waits->steals, steal);
	return true;
}

static bool read_record(const struct reader *reader, struct tmk_cursor *c)
{
	struct tmk_wait_header header;
	struct tmk_cursor bytes;
	struct stack stack;

	tmk_copy_padded(*c, &header, sizeof(header));
	bytes = tmk_take(c, header.size);
	if (bytes.left < sizeof(header) || header.size % sizeof(u64))
		return false;
	switch (header.type) {
	case TMK_WAITS_STACK:
		tmk_take(&bytes, sizeof(header));
		stack = (struct stack){ bytes, header.flags & TMK_STACK_CUT,
					NULL };
		g_array_append_val(reader->stacks, stack);
		return true;
	case TMK_WAITS_WAIT:
		return read_wait(reader, bytes);
	case TMK_WAITS_SAMPLE:
		return read_sample(reader, bytes);
	case TMK_WAITS_THROTTLE:
		return read_throttle(reader, bytes);
	case TMK_WAITS_STOLEN:
		return read_steal(reader, bytes);
	default:
		return true;
	}
}

static int read_block(const struct reader *reader, const struct tmk_file *file,
		      const struct tmk_wait_block *block,
		      struct tmk_notes *notes, struct tmk_error *err)
{
	g_autofree void *data =
		tmk_file_load(file, block->offset, block->size, err);
	struct tmk_cursor c = tmk_cursor(data, block->size);

	if (!data)
		return -EIO;
	g_array_set_size(reader->stacks, 0);
	while (c.left) {
		if (read_record(reader, &c))
			continue;
		tmk_note_damage(notes,
				"%s: the waits at byte %" PRIu64
				" are damaged; some are left out",
				file->name, block->offset);
		/* A throttle may be among them, so its absence shows nothing. */
		if (block->is_of_throttles)
			reader->waits->least_ns = 0;
		break;
	}
	return 0;
}

int tmk_marker_read_waits(const struct tmk_capture *capture,
			  const struct tmk_tasks *tasks,
			  struct tmk_period period, bool only_throttles,
			  struct tmk_waits *waits, struct tmk_notes *notes,
			  struct tmk_error *err)
{
	const struct tmk_sideband *sideband = &capture->sideband;
	g_autoptr(GArray) stacks = tmk_array_new(struct stack);
	struct reader reader = { sideband, tasks, period, waits, stacks };
	const struct tmk_wait_block *block;

	if (!sideband->hook.has_waits)
		return 0;
	waits->least_ns = sideband->hook.least_wait_ns;
	waits->has_steal = sideband->hook.has_steal;
	tmk_array_for_each(block, sideband->wait_blocks) {
		if ((only_throttles && !block->is_of_throttles) ||
		    !is_wanted(&reader,
			       convert(&reader, block->begin, block->end)))
			continue;
		if (read_block(&reader, capture->markers, block, notes, err))
			return -EIO;
	}
	return 0;
}

int tmk_marker_read_wait_block(const struct tmk_capture *capture,
			       const struct tmk_tasks *tasks,
			       const struct tmk_wait_block *block,
			       struct tmk_waits *waits, struct tmk_notes *notes,
			       struct tmk_error *err)
{
	g_autoptr(GArray) stacks = tmk_array_new(struct stack);
	struct reader reader = {
		&capture->sideband, tasks, { 0, UINT64_MAX }, waits, stacks
	};

	return read_block(&reader, capture->markers, block, notes, err);
}
