// SPDX-License-Identifier: GPL-2.0-only
#include "record/wait_blocks.h"

#include <linux/magic.h>
#include <sys/stat.h>

#include "model/waits.h"
#include "record/raw_throttles.h"
#include "record/samplers.h"
#include "record/syscalls.h"
#include "util/bytes.h"

static const u8 wake_sources[] = {
	[TMK_RAW_UNKNOWN] = TMK_WAKE_UNKNOWN,
	[TMK_RAW_TIMER] = TMK_WAKE_TIMER,
	[TMK_RAW_DISK] = TMK_WAKE_DISK,
	[TMK_RAW_NETWORK] = TMK_WAKE_NETWORK,
	[TMK_RAW_OWN_SEND] = TMK_WAKE_OWN_SEND,
};

void tmk_wait_blocks_init(struct tmk_wait_blocks *blocks,
			  const struct tmk_stack_reader *reader,
			  struct tmk_timebase *timebase)
{
	*blocks = (struct tmk_wait_blocks){
		.waits.records = g_string_new(NULL),
		.throttles.records = g_string_new(NULL),
		.reader = reader,
		.timebase = timebase,
		.stacks = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						(GDestroyNotify)g_bytes_unref,
						NULL),
		.ips = tmk_array_new(u64),
		.mappings = g_string_new(NULL),
		.edition = 1,
	};
}

void tmk_wait_blocks_deinit(struct tmk_wait_blocks *blocks)
{
	g_string_free(blocks->waits.records, TRUE);
	g_string_free(blocks->throttles.records, TRUE);
	g_hash_table_unref(blocks->stacks);
	g_array_unref(blocks->ips);
	g_string_free(blocks->mappings, TRUE);
}

/* Also widens the block's period to hold it. */
static u64 stamp_in(struct tmk_wait_blocks *blocks,
		    struct tmk_wait_draft *draft, u64 ns)
{
	u64 stamp = tmk_wait_blocks_stamp(blocks, ns);

	draft->head.begin = draft->head.end ? MIN(draft->head.begin, stamp) :
					      stamp;
	draft->head.end = MAX(draft->head.end, stamp);
	return stamp;
}

static void add_mapping(struct tmk_wait_blocks *blocks, u32 pid,
			const struct tmk_live_map *map)
{
	static const struct tmk_live_file anonymous = { .id.path = "//anon" };
	const struct tmk_live_file *file = map->file ?: &anonymous;
	size_t length = strlen(file->id.path), padding = 8 - length % 8;
	struct tmk_block_mapping block = {
		.stamp = tmk_wait_blocks_stamp(blocks, map->from),
		.start = map->start,
		.size = map->end - map->start,
		.offset = map->offset,
		.inode = file->id.inode,
		.generation = file->id.generation,
		.pid = pid,
	};
	struct tmk_block_header header = { .type = TMK_BLOCK_MAPPING,
					   .size = sizeof(block) + length +
						   padding };

	if (file->elf && file->elf->build_id)
		g_strlcpy(block.build_id, file->elf->build_id,
			  sizeof(block.build_id));
	tmk_put(blocks->mappings, &header, sizeof(header));
	tmk_put(blocks->mappings, &block, sizeof(block));
	tmk_put(blocks->mappings, file->id.path, length);
	tmk_put_zeros(blocks->mappings, padding);
}

static void add_mappings(struct tmk_wait_blocks *blocks,
			 const struct tmk_raw_header *raw)
{
	const u64 *ip;

	tmk_array_for_each(ip, blocks->ips) {
		struct tmk_live_map *map = tmk_live_maps_find(
			blocks->reader->maps, raw->pid, raw->end, *ip);

		if (!map || map->saved_in == blocks->edition)
			continue;
		map->saved_in = blocks->edition;
		add_mapping(blocks, raw->pid, map);
	}
}

/* Returns its number, or 0 if it has no frames. */
static u32 add_stack(struct tmk_wait_blocks *blocks,
		     const struct tmk_raw_stacks *raw)
{
	struct tmk_wait_header header = { .type = TMK_WAITS_STACK };
	GArray *ips = g_array_set_size(blocks->ips, 0);
	g_autoptr(GBytes) record = NULL;
	u32 number;

	if (!tmk_raw_stacks_read(blocks->reader, raw, ips))
		header.flags = TMK_STACK_CUT;
	if (!ips->len)
		return 0;
	if (blocks->reader->saves_mappings)
		add_mappings(blocks, &raw->header);
	header.size = sizeof(header) + ips->len * sizeof(u64);
	g_array_prepend_vals(ips, &header, 1);
	record = g_bytes_new(ips->data, header.size);
	number = GPOINTER_TO_UINT(g_hash_table_lookup(blocks->stacks, record));
	if (number)
		return number;
	number = g_hash_table_size(blocks->stacks) + 1;
	g_hash_table_insert(blocks->stacks, g_steal_pointer(&record),
			    GUINT_TO_POINTER(number));
	tmk_put(blocks->waits.records, ips->data, header.size);
	return number;
}

static enum tmk_object kind_of_file(const struct tmk_raw_stacks *raw)
{
	/* New kernels give such descriptors as epoll's the mode of a regular file. */
	if (raw->file_magic == ANON_INODE_FS_MAGIC)
		return TMK_OBJECT_DESCRIPTOR;
	switch (raw->file_mode & S_IFMT) {
	case S_IFIFO:
		return TMK_OBJECT_PIPE;
	case S_IFSOCK:
		return TMK_OBJECT_SOCKET;
	case S_IFREG:
	case S_IFDIR:
	case S_IFBLK:
		return TMK_OBJECT_FILE;
	default:
		return raw->file_magic ? TMK_OBJECT_DESCRIPTOR :
					 TMK_OBJECT_NONE;
	}
}

/* No other argument is kept, as it may be a secret. */
static void describe_call(const struct tmk_raw_stacks *raw,
			  struct tmk_wait_record *record)
{
	u64 argument;
	const char *name = tmk_raw_stacks_syscall(raw, &argument);

	if (!name)
		return;
	g_strlcpy(record->syscall, name, sizeof(record->syscall));
	switch (tmk_syscall_takes(name)) {
	case TMK_TAKES_FUTEX:
		record->object = TMK_OBJECT_FUTEX;
		record->argument = argument;
		break;
	case TMK_TAKES_DESCRIPTOR:
		record->object = kind_of_file(raw);
		record->argument = record->object ? (u32)argument : 0;
		break;
	default:
		break;
	}
}

static void add_wait(struct tmk_wait_blocks *blocks,
		     const struct tmk_raw_stacks *raw)
{
	struct tmk_wait_record record = {
		.header = { TMK_WAITS_WAIT, sizeof(record),
			    TMK_WAIT_HAS_PRIORITY },
		.pid = raw->header.pid,
		.tid = raw->header.tid,
		.stack = add_stack(blocks, raw),
		.priority = raw->priority,
		.wake_source = wake_sources[raw->wake_source],
	};

	record.begin = stamp_in(blocks, &blocks->waits, raw->header.begin);
	record.end = stamp_in(blocks, &blocks->waits, raw->header.end);
	if (raw->header.flags & TMK_RAW_IOWAIT)
		record.header.flags |= TMK_WAIT_IOWAIT;
	describe_call(raw, &record);
	tmk_put(blocks->waits.records, &record, sizeof(record));
}

static void add_sample(struct tmk_wait_blocks *blocks,
		       const struct tmk_raw_stacks *raw)
{
	struct tmk_sample_record record = {
		.header = { TMK_WAITS_SAMPLE, sizeof(record), 0 },
		.stamp = stamp_in(blocks, &blocks->waits, raw->header.end),
		.pid = raw->header.pid,
		.tid = raw->header.tid,
		.stack = add_stack(blocks, raw),
		.period_ns = TMK_SAMPLE_PERIOD_NS,
	};

	if (record.stack)
		tmk_put(blocks->waits.records, &record, sizeof(record));
}

static void add_throttle(struct tmk_wait_blocks *blocks,
			 const struct tmk_raw_header *raw, const char *cgroup,
			 struct tmk_period period)
{
	size_t length = strlen(cgroup), padding = 8 - length % 8;
	struct tmk_wait_draft *draft = &blocks->throttles;
	struct tmk_throttle_record record = {
		.header = { TMK_WAITS_THROTTLE,
			    sizeof(record) + length + padding, 0 },
		.pid = raw->pid,
		.tid = raw->tid,
	};

	if (raw->tid == blocks->throttled_tid)
		period.from = MAX(period.from, blocks->throttled_until);
	if (period.from >= period.until)
		return;
	blocks->throttled_tid = raw->tid;
	blocks->throttled_until = period.until;
	record.begin = stamp_in(blocks, draft, period.from);
	record.end = stamp_in(blocks, draft, period.until);
	tmk_put(draft->records, &record, sizeof(record));
	tmk_put(draft->records, cgroup, length);
	tmk_put_zeros(draft->records, padding);
}

static void add_throttles(struct tmk_wait_blocks *blocks,
			  const struct tmk_raw_throttle *raw)
{
	g_autofree char *cgroup = tmk_raw_throttle_cgroup(raw);
	struct tmk_period periods[TMK_EPISODES];
	size_t count = tmk_raw_throttle_periods(raw, periods);

	for (size_t i = 0; i < count; i++)
		add_throttle(blocks, &raw->header, cgroup, periods[i]);
}

static void add_steal(struct tmk_wait_blocks *blocks,
		      const struct tmk_raw_header *raw)
{
	struct tmk_steal_record record = {
		.header = { TMK_WAITS_STOLEN, sizeof(record), 0 },
		.cpu = raw->tid,
	};

	record.begin = stamp_in(blocks, &blocks->throttles, raw->begin);
	record.end = stamp_in(blocks, &blocks->throttles, raw->end);
	tmk_put(blocks->throttles.records, &record, sizeof(record));
}

void tmk_wait_blocks_add(struct tmk_wait_blocks *blocks,
			 const struct tmk_raw_header *raw)
{
	if (raw->type == TMK_RAW_WAIT)
		add_wait(blocks, (const void *)raw);
	else if (raw->type == TMK_RAW_SAMPLE)
		add_sample(blocks, (const void *)raw);
	else if (raw->type == TMK_RAW_THROTTLE)
		add_throttles(blocks, (const void *)raw);
	else
		add_steal(blocks, raw);
}

static void put_block(struct tmk_wait_draft *draft, enum tmk_block_type type,
		      u32 flags, GString *file)
{
	struct tmk_block_header header = {
		.type = type,
		.size = sizeof(draft->head) + draft->records->len,
	};

	draft->head.size = sizeof(draft->head);
	draft->head.flags = flags;
	draft->head.least_ns = TMK_LEAST_WAIT_NS;
	tmk_put(file, &header, sizeof(header));
	tmk_put(file, &draft->head, sizeof(draft->head));
	tmk_put(file, draft->records->str, draft->records->len);
	draft->head = (struct tmk_block_waits){};
	g_string_truncate(draft->records, 0);
}

/* The throttles come first, so that a file that is cut short has none of their waits. */
void tmk_wait_blocks_flush(struct tmk_wait_blocks *blocks, u32 flags, u64 lost,
			   GString *file)
{
	tmk_put(file, blocks->mappings->str, blocks->mappings->len);
	g_string_truncate(blocks->mappings, 0);
	if (blocks->throttles.records->len)
		put_block(&blocks->throttles, TMK_BLOCK_THROTTLES, flags, file);
	blocks->waits.head.lost = lost;
	put_block(&blocks->waits, TMK_BLOCK_WAITS, flags, file);
	g_hash_table_remove_all(blocks->stacks);
}
