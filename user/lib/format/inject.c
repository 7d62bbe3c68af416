// SPDX-License-Identifier: GPL-2.0-only
/*
 * One SAMPLE record for each event. For PT and ETM there is one for each run
 * in a function, with the branches that were taken since the sample before.
 */
#include <unistd.h>

#include "format/inject.h"

#include "analysis/stack.h"
#include "arch/spe_memory.h"

#define MAX_BRANCHES 64
#define BRANCH_TYPE_SHIFT 20
#define HEAD_WORDS 8
#define TAIL_WORDS 3
#define SAMPLE_SIZE ((HEAD_WORDS + TAIL_WORDS) * sizeof(u64))

struct inject {
	struct tmk_output output;
	struct tmk_inject_kinds kinds;
	struct tmk_inject_users users;
	u64 offset; /* of the first sample */
	struct tmk_spe_cores cores;
};

struct branch {
	u64 from;
	u64 to;
	u64 flags;
};

struct part {
	const struct inject *inject;
	bool *used;
	struct tmk_inject_users users;
	const struct tmk_identity *recent_user;
	struct tmk_period *recent_period;
	s32 last_cpu;
	const char *recent_name;
	u64 recent_id;

	struct tmk_kept_row last; /* the block before, if @follows */
	bool follows;
	struct tmk_kept_row run; /* open while it has instructions */
	size_t branch_count;
	struct branch branches[MAX_BRANCHES];
};

static void name_kinds(struct tmk_inject_kinds *kinds, const GPtrArray *events)
{
	size_t own = events->len;

	/* TMK_INJECT_SAMPLES itself is for events that have no name. */
	kinds->count = TMK_INJECT_SAMPLES + 1 + own;
	kinds->used = g_new0(bool, kinds->count);
	kinds->names = g_new0(const char *, kinds->count);
	kinds->names[TMK_INJECT_SPE] = "spe";
	kinds->names[TMK_INJECT_INSTRUCTIONS] = "instructions";
	kinds->names[TMK_INJECT_ADDRESSES] = "addresses";
	for (size_t i = 0; i < own; i++)
		kinds->names[TMK_INJECT_SAMPLES + 1 + i] = events->pdata[i];
}

static void inject_begin(struct tmk_output *output, GString *bytes)
{
	const GPtrArray *streams = output->recording.streams;
	struct inject *inject = (struct inject *)output;
	const struct tmk_unit *unit = NULL;

	for (unsigned int i = 0; i < streams->len; i++) {
		const struct tmk_stream *stream = streams->pdata[i];

		/* A branch may lead from one chunk to the next. */
		if (stream->unit->source != TMK_SOURCE_SPE)
			output->wants |= TMK_WANTS_BLOCKS | TMK_WANTS_ORDER |
					 TMK_WANTS_LOCATIONS;
		if (stream->unit->source == TMK_SOURCE_SPE &&
		    stream->unit->info->len)
			unit = stream->unit;
	}
	name_kinds(&inject->kinds, output->recording.events);
	if (unit)
		tmk_spe_cores_init(&inject->cores, unit);

	/* The sideband comes first, but depends on the rows. */
	inject->offset = TMK_INJECT_HEADER_SIZE +
			 tmk_inject_sideband_size(&output->recording);
	lseek(output->fd, (off_t)inject->offset, SEEK_SET);
}

static GHashTable *create_periods(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static struct tmk_period *period_of(struct tmk_inject_users *users,
				    const void *identity)
{
	struct tmk_period *period =
		g_hash_table_lookup(users->periods, identity);

	if (!period) {
		period = g_new0(struct tmk_period, 1);
		period->from = TMK_TIME_MAX;
		g_hash_table_insert(users->periods, (void *)identity, period);
	}
	return period;
}

static void widen(struct tmk_period *period, u64 from, u64 until)
{
	period->from = MIN(period->from, from);
	period->until = MAX(period->until, until);
}

static inline void add_user(struct part *part, const struct tmk_row *row)
{
	const struct tmk_event *e = row->event;
	if (!part->recent_period ||
	    part->recent_user != row->who.owner.identity) {
		part->recent_user = row->who.owner.identity;
		part->recent_period =
			period_of(&part->users, part->recent_user);
	}
	widen(part->recent_period, e->earliest, e->latest);
	part->users.kernel |= e->mode == TMK_MODE_KERNEL;
}

static void *inject_create_part(struct tmk_output *output)
{
	struct part *part = g_new0(struct part, 1);

	part->inject = (struct inject *)output;
	part->used = g_new0(bool, part->inject->kinds.count);
	part->users.periods = create_periods();
	part->recent_id = TMK_INJECT_SAMPLES;
	return part;
}

static inline u8 *store(u8 *at, u64 word)
{
	word = htole64(word);
	memcpy(at, &word, sizeof(word));
	return at + sizeof(word);
}

/* A field that an event lacks may hold anything. */
static inline u64 field(const struct tmk_event *event, u32 flag, u64 value)
{
	return event->has & flag ? value : 0;
}

#define ADDRESS(e, index) \
	field(e, TMK_HAS_ADDRESS(index), (e)->op.address[index])
#define LATENCY(e, index) \
	field(e, TMK_HAS_LATENCY(index), (e)->op.latency[index])

static inline u8 *store_head(struct part *part, u8 *at,
			     const struct tmk_row *row, u64 id, u64 period,
			     size_t size)
{
	const struct tmk_event *e = row->event;
	static const u16 modes[] = {
		[TMK_MODE_USER] = PERF_RECORD_MISC_USER,
		[TMK_MODE_KERNEL] = PERF_RECORD_MISC_KERNEL,
		/* perf would drop a guest's samples, or rename their thread. */
		[TMK_MODE_GUEST] = PERF_RECORD_MISC_HYPERVISOR,
		[TMK_MODE_FIRMWARE] = PERF_RECORD_MISC_HYPERVISOR,
	};

	part->used[id] = true;
	part->last_cpu = MAX(part->last_cpu, e->cpu);
	at = store(at,
		   tmk_record_header(PERF_RECORD_SAMPLE, modes[e->mode], size));
	at = store(at, id);
	at = store(at, field(e, TMK_HAS_IP, e->ip));
	at = store(at, row->who.owner.pid | (u64)row->who.owner.tid << 32);
	at = store(at, e->time);
	at = store(at, ADDRESS(e, TMK_ADDRESS_DATA));
	at = store(at, (u32)e->cpu);
	return store(at, period);
}

static inline void store_tail(const struct part *part, u8 *at,
			      const struct tmk_event *e)
{
	u64 latencies = LATENCY(e, TMK_LATENCY_TOTAL) |
			LATENCY(e, TMK_LATENCY_ISSUE) << 32;

	at = store(at, e->has & TMK_HAS_CYCLES ?
			       MIN(e->block.cycles, UINT32_MAX) :
			       latencies);
	at = store(at, tmk_spe_data_source(&part->inject->cores, e));
	store(at, ADDRESS(e, TMK_ADDRESS_PHYSICAL));
}

static inline u8 *extend(GString *bytes, size_t size)
{
	if (bytes->len + size < bytes->allocated_len)
		bytes->len += size;
	else
		g_string_set_size(bytes, bytes->len + size);
	return (u8 *)bytes->str + bytes->len - size;
}

static inline void put_sample(struct part *part, const struct tmk_row *row,
			      u64 id, u64 period, GString *bytes)
{
	u8 *at = extend(bytes, SAMPLE_SIZE);

	store_tail(part, store_head(part, at, row, id, period, SAMPLE_SIZE),
		   row->event);
}

static void end_run(struct part *part, GString *bytes)
{
	size_t size = SAMPLE_SIZE + sizeof(u64) +
		      part->branch_count * sizeof(struct branch);
	struct tmk_block *run = &part->run.event.block;
	u8 *at;

	if (!run->instructions)
		return;
	at = store_head(part, extend(bytes, size), &part->run.row,
			TMK_INJECT_INSTRUCTIONS, run->instructions, size);
	at = store(at, part->branch_count);
	/* The latest comes first. */
	while (part->branch_count) {
		const struct branch *branch =
			&part->branches[--part->branch_count];

		at = store(at, branch->from);
		at = store(at, branch->to);
		at = store(at, branch->flags);
	}
	store_tail(part, at, &part->run.event);
	run->instructions = 0;
}

static void add_branch(struct part *part, const struct tmk_event *to)
{
	static const u64 types[] = {
		[TMK_BRANCH_CALL] = PERF_BR_CALL,
		[TMK_BRANCH_RETURN] = PERF_BR_RET,
		[TMK_BRANCH_SYSCALL] = PERF_BR_SYSCALL,
		[TMK_BRANCH_RESUME] = PERF_BR_ERET,
	};
	u64 type = to->block.is_handler ? PERF_BR_IRQ :
					  types[part->last.event.block.branch];

	if (to->block.is_handler || part->last.event.block.branch)
		part->branches[part->branch_count++] =
			(struct branch){ part->last.event.block.last_ip, to->ip,
					 type << BRANCH_TYPE_SHIFT };
}

static void add_block(struct part *part, const struct tmk_row *row,
		      GString *bytes)
{
	bool follows = part->follows && tmk_block_follows(&part->last.row, row);
	struct tmk_block *sums = &part->run.event.block;
	const struct tmk_row *run = &part->run.row;

	if (!follows || !tmk_same_function(run->location, row->location) ||
	    part->run.event.mode != row->event->mode ||
	    run->who.owner.identity != row->who.owner.identity ||
	    part->branch_count == MAX_BRANCHES)
		end_run(part, bytes);
	if (follows)
		add_branch(part, row->event);
	if (sums->instructions) {
		sums->instructions += row->event->block.instructions;
		sums->cycles += row->event->block.cycles;
	} else {
		tmk_keep_row(&part->run, row);
	}
	tmk_keep_row(&part->last, row);
	part->follows = true;
}

static u64 id_of_sample(struct part *part, const char *name)
{
	const struct tmk_inject_kinds *kinds = &part->inject->kinds;

	if (name != part->recent_name) {
		part->recent_name = name;
		part->recent_id = kinds->count - 1;
		while (part->recent_id > TMK_INJECT_SAMPLES &&
		       (!name || kinds->names[part->recent_id] != name))
			part->recent_id--;
	}
	return part->recent_id;
}

static void inject_add(void *data, const struct tmk_row *rows, size_t count,
		       GString *bytes)
{
	struct part *part = data;

	for (const struct tmk_row *row = rows; row < rows + count; row++) {
		const struct tmk_event *e = row->event;

		add_user(part, row);
		if (e->source == TMK_SOURCE_SPE) {
			put_sample(part, row, TMK_INJECT_SPE, 1, bytes);
		} else if (e->source == TMK_SOURCE_SAMPLE) {
			put_sample(part, row,
				   id_of_sample(part, e->sample.name),
				   tmk_event_weight(e), bytes);
		} else if (e->has & TMK_HAS_INSTRUCTIONS) {
			add_block(part, row, bytes);
		} else if (!(e->has & TMK_IS_ONLY_CYCLES)) {
			end_run(part, bytes);
			part->follows = false;
			put_sample(part, row, TMK_INJECT_ADDRESSES, 1, bytes);
		}
	}
	end_run(part, bytes);
}

static void inject_gap(void *data)
{
	((struct part *)data)->follows = false;
}

static void inject_finish_part(struct tmk_output *output, void *data)
{
	struct tmk_inject_kinds *kinds = &((struct inject *)output)->kinds;
	struct tmk_inject_users *users = &((struct inject *)output)->users;
	struct part *part = data;
	void *identity, *period;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, part->users.periods);
	while (g_hash_table_iter_next(&iter, &identity, &period))
		widen(period_of(users, identity),
		      ((struct tmk_period *)period)->from,
		      ((struct tmk_period *)period)->until);
	users->kernel |= part->users.kernel;
	g_hash_table_unref(part->users.periods);
	for (size_t id = 0; id < kinds->count; id++)
		kinds->used[id] |= part->used[id];
	kinds->last_cpu = MAX(kinds->last_cpu, part->last_cpu);
	g_free(part->used);
	g_free(part);
}

static int inject_end(struct tmk_output *output, GString *bytes,
		      struct tmk_error *err)
{
	const struct inject *inject = (struct inject *)output;

	return tmk_inject_finish(&output->recording, &inject->kinds,
				 &inject->users, output->fd, inject->offset,
				 bytes, err);
}

static void inject_deinit(struct tmk_output *output)
{
	struct inject *inject = (struct inject *)output;

	g_hash_table_unref(inject->users.periods);
	g_free(inject->kinds.used);
	g_free((void *)inject->kinds.names);
}

static const struct tmk_output_ops inject_ops = {
	.begin = inject_begin,
	.create_part = inject_create_part,
	.add = inject_add,
	.gap = inject_gap,
	.finish_part = inject_finish_part,
	.end = inject_end,
	.deinit = inject_deinit,
};

struct tmk_output *tmk_inject_create(void)
{
	struct inject *inject = g_new0(struct inject, 1);

	inject->output.ops = &inject_ops;
	inject->output.wants = TMK_WANTS_SPACES | TMK_WANTS_DETAILS;
	inject->users.periods = create_periods();
	return &inject->output;
}
