// SPDX-License-Identifier: GPL-2.0-only
#include "model/spaces.h"

#include "model/map_index.h"
#include "model/map_losses.h"

/* A process with more mappings than this, such as a JIT, gets an index. */
#define MAX_SEARCHED 128

/* One process from a fork or exec to the next. */
struct space {
	u64 born;
	/* A lost record of an ancestor may have replaced any mapping older than this. */
	u64 inherited_since;
	u32 pid;
	u32 first; /* its own mappings, in order of time */
	u32 count;
	/* It began with the first @inherited mappings of @parent, and all that @parent inherited. */
	u32 parent;
	u32 inherited;
	u32 index : 30; /* in @indexes, from 1; or 0 */
	u32 is_after_gaps : 1; /* it stems from an exec after perf's last loss */
	u32 is_whole : 1; /* it stems from an exec, or perf read it in /proc */
};

struct tmk_spaces {
	const struct tmk_mapping **maps; /* by space, and then by time */
	GArray *all; /* in order of birth; the first is empty and stands for none */
	GArray *by_pid; /* sorted: pid << 32 | the number of its space */
	GPtrArray *indexes;
	GHashTable *kthreads; /* by pid */
	GHashTable *losses;
	struct tmk_period gaps;
	bool traces_tasks;
};

static struct space *space_at(const struct tmk_spaces *spaces, u32 number)
{
	return &g_array_index(spaces->all, struct space, number);
}

static u32 latest_of(GHashTable *latest, u32 pid)
{
	return GPOINTER_TO_UINT(
		g_hash_table_lookup(latest, GUINT_TO_POINTER(pid)));
}

/* What @space has at @time can be trusted only if it was mapped from this moment on. */
static u64 sure_since(const struct tmk_spaces *spaces,
		      const struct space *space, u64 time)
{
	u64 since = tmk_map_losses_last(spaces->losses, space->pid, time);

	return since > space->born ? since : space->inherited_since;
}

static u32 begin_space(struct tmk_spaces *spaces, GHashTable *latest, u32 pid,
		       u64 time, u32 parent)
{
	const struct space *from = space_at(spaces, parent);
	/* Skipping a parent that has nothing of its own keeps chains short. */
	struct space space = {
		.born = time,
		.inherited_since = parent ? sure_since(spaces, from, time) : 0,
		.pid = pid,
		.parent = from->count ? parent : from->parent,
		.inherited = from->count ?: from->inherited,
		.is_after_gaps = from->is_after_gaps,
		.is_whole = from->is_whole,
	};
	u32 number = spaces->all->len;

	g_array_append_val(spaces->all, space);
	g_array_append_vals(spaces->by_pid, &(u64){ (u64)pid << 32 | number },
			    1);
	g_hash_table_insert(latest, GUINT_TO_POINTER(pid),
			    GUINT_TO_POINTER(number));
	return number;
}

static void add_task_event(struct tmk_spaces *spaces, GHashTable *latest,
			   const struct tmk_task_event *event)
{
	const struct tmk_task_news *news = event->news;
	struct tmk_ids ids = event->ids;

	if (news->is_kthread)
		g_hash_table_add(spaces->kthreads, GUINT_TO_POINTER(ids.pid));
	if (news->origin != TMK_FROM_PERF)
		return;
	if (news->kind == TMK_TASK_EXEC) {
		u32 fresh =
			begin_space(spaces, latest, ids.pid, event->time, 0);

		space_at(spaces, fresh)->is_whole = true;
		space_at(spaces, fresh)->is_after_gaps = event->time >
							 spaces->gaps.until;
	} else if (news->kind == TMK_TASK_FORK && ids.pid == ids.tid) {
		begin_space(spaces, latest, ids.pid, event->time,
			    latest_of(latest, news->parent.pid));
	}
}

/* Makes the spaces, and returns the number of the one that each of @maps is in. */
static u32 *assign_maps(struct tmk_spaces *spaces,
			const struct tmk_sideband *sideband, const GArray *maps)
{
	const struct tmk_task_event *tasks = (void *)sideband->tasks->data;
	g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
	const struct tmk_mapping *map = (void *)maps->data;
	u32 *numbers = g_new(u32, maps->len);
	size_t next = 0;

	for (size_t i = 0; i < maps->len; i++, map++) {
		while (next < sideband->tasks->len &&
		       tasks[next].time <= map->time)
			add_task_event(spaces, latest, &tasks[next++]);
		numbers[i] =
			latest_of(latest, map->pid) ?:
				begin_space(spaces, latest, map->pid, 0, 0);
		space_at(spaces, numbers[i])->count++;
		space_at(spaces, numbers[i])->is_whole |= !map->time;
	}
	while (next < sideband->tasks->len)
		add_task_event(spaces, latest, &tasks[next++]);
	return numbers;
}

/* A counting sort, which fills each space from its end. */
static void sort_maps(struct tmk_spaces *spaces, const GArray *maps,
		      const u32 *numbers)
{
	struct space *space;
	u32 end = 0;

	tmk_array_for_each(space, spaces->all) {
		end += space->count;
		space->first = end;
	}
	for (size_t i = maps->len; i--;)
		spaces->maps[--space_at(spaces, numbers[i])->first] =
			&g_array_index(maps, struct tmk_mapping, i);
}

struct tmk_spaces *tmk_spaces_create(const struct tmk_sideband *sideband,
				     const GArray *maps)
{
	struct tmk_spaces *spaces = g_new(struct tmk_spaces, 1);
	g_autofree u32 *numbers = NULL;
	struct space *space;

	*spaces = (struct tmk_spaces){
		.maps = g_new(const struct tmk_mapping *, maps->len),
		.all = g_array_set_size(tmk_array_new(struct space), 1),
		.by_pid = tmk_array_new(u64),
		.indexes = tmk_ptr_array_new(tmk_map_index_destroy),
		.kthreads = g_hash_table_new(NULL, NULL),
		.losses = tmk_map_losses_create(sideband->lost_maps),
		.gaps = sideband->perf_gaps,
		.traces_tasks = sideband->traces_tasks,
	};
	numbers = assign_maps(spaces, sideband, maps);
	sort_maps(spaces, maps, numbers);
	g_array_sort(spaces->by_pid, tmk_compare_u64);

	tmk_array_for_each(space, spaces->all) {
		if (space->count <= MAX_SEARCHED)
			continue;
		g_ptr_array_add(
			spaces->indexes,
			tmk_map_index_create(spaces->maps + space->first,
					     space->count));
		space->index = spaces->indexes->len;
	}
	return spaces;
}

void tmk_spaces_destroy(struct tmk_spaces *spaces)
{
	g_free(spaces->maps);
	g_array_unref(spaces->all);
	g_array_unref(spaces->by_pid);
	g_ptr_array_unref(spaces->indexes);
	g_hash_table_unref(spaces->kthreads);
	g_hash_table_unref(spaces->losses);
	g_free(spaces);
}

/* The space at @place in @by_pid, if there is one and it is of @pid. */
static const struct space *listed_at(const struct tmk_spaces *spaces,
				     size_t place, u32 pid)
{
	const u64 *all = (u64 *)spaces->by_pid->data;

	if (place >= spaces->by_pid->len || all[place] >> 32 != pid)
		return NULL;
	return space_at(spaces, all[place]);
}

/* The place in @by_pid just after the last space of @pid that began by @time. */
static size_t place_after(const struct tmk_spaces *spaces, u32 pid, u64 time)
{
	size_t low = 0, high = spaces->by_pid->len;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct space *space = space_at(
			spaces, g_array_index(spaces->by_pid, u64, middle));

		if (space->pid < pid ||
		    (space->pid == pid && space->born <= time))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* How many of @count mappings were made by @time. */
static size_t count_mapped(const struct tmk_mapping **maps, size_t count,
			   u64 time)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = (low + count) / 2;

		if (maps[middle]->time <= time)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* Looks among the first @count mappings. A later one replaces what it overlaps. */
static const struct tmk_mapping *search(const struct tmk_spaces *spaces,
					const struct space *space, size_t count,
					u64 address, struct tmk_code *code)
{
	const struct tmk_mapping **maps = spaces->maps + space->first;

	if (space->index) {
		count = tmk_map_index_find(
			spaces->indexes->pdata[space->index - 1], count,
			address, code);
		return count ? maps[count - 1] : NULL;
	}
	while (count--) {
		u64 start = maps[count]->start;
		u64 end = tmk_plus(start, maps[count]->size);

		if (address < start) {
			code->end = MIN(code->end, start);
		} else if (address >= end) {
			code->start = MAX(code->start, end);
		} else {
			code->start = MAX(code->start, start);
			code->end = MIN(code->end, end);
			return maps[count];
		}
	}
	return NULL;
}

/* Tells @code whether a lost record can have replaced @mapping by @time. */
static void check_losses(const struct tmk_spaces *spaces,
			 const struct space *space,
			 const struct tmk_mapping *mapping, u64 time,
			 struct tmk_code *code)
{
	u64 loss;

	if (space->pid == TMK_NO_ID || !g_hash_table_size(spaces->losses))
		return;
	loss = mapping->time < space->inherited_since ?
		       0 :
		       tmk_map_losses_next(spaces->losses, space->pid,
					   MAX(mapping->time, space->born));
	if (loss == TMK_TIME_MAX)
		return;
	code->is_withdrawn = time >= loss;
	if (code->is_withdrawn)
		code->from = MAX(code->from, loss);
	else
		code->until = MIN(code->until, loss - 1);
}

const struct tmk_mapping *tmk_spaces_find_last(const struct tmk_spaces *spaces,
					       u32 pid, u64 time, u64 address,
					       struct tmk_code *code)
{
	size_t place = place_after(spaces, pid, time), count;
	const struct space *space = listed_at(spaces, place - 1, pid);
	const struct space *next = listed_at(spaces, place, pid);
	const struct space *own = space;
	const struct tmk_mapping **maps, *found;

	/* No range reaches from user space into the kernel. */
	*code = (struct tmk_code){
		.start = address & BIT(63),
		.end = address >> 63 ? UINT64_MAX : BIT(63),
		.until = next ? next->born - 1 : TMK_TIME_MAX,
	};
	if (!space || !spaces->maps)
		return NULL;

	maps = spaces->maps + space->first;
	count = count_mapped(maps, space->count, time);
	code->from = count ? maps[count - 1]->time : space->born;
	if (count < space->count)
		code->until = MIN(code->until, maps[count]->time - 1);

	while (!(found = search(spaces, space, count, address, code)) &&
	       space->parent) {
		count = space->inherited;
		space = space_at(spaces, space->parent);
	}
	if (found)
		check_losses(spaces, own, found, time, code);
	return found;
}

const struct tmk_mapping *tmk_spaces_find(const struct tmk_spaces *spaces,
					  u32 pid, u64 time, u64 address,
					  struct tmk_code *code)
{
	const struct tmk_mapping *last =
		tmk_spaces_find_last(spaces, pid, time, address, code);

	return last && !code->is_withdrawn ? last : NULL;
}

bool tmk_spaces_knows_all(const struct tmk_spaces *spaces, u32 pid, u64 time)
{
	const struct space *space =
		listed_at(spaces, place_after(spaces, pid, time) - 1, pid);

	if (!pid ||
	    g_hash_table_contains(spaces->kthreads, GUINT_TO_POINTER(pid)))
		return true;
	if (space && sure_since(spaces, space, time))
		return false;
	if (spaces->gaps.until && time >= spaces->gaps.from)
		return space && space->is_after_gaps;
	/* Where perf follows tasks, it leaves out only those that it does not trace. */
	return (space && space->is_whole) || spaces->traces_tasks;
}

/* Adds the mappings of @space, with those of its ancestors first. */
static void list_space(const struct tmk_spaces *spaces,
		       const struct space *space, GArray *mappings)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	u64 born = space->born;

	for (u32 count = space->count; space != space_at(spaces, 0);
	     count = space->inherited, space = space_at(spaces, space->parent))
		while (count--)
			g_ptr_array_add(
				all,
				(void *)spaces->maps[space->first + count]);
	for (size_t i = all->len; i--;) {
		struct tmk_mapping mapping =
			*(struct tmk_mapping *)all->pdata[i];

		mapping.time = MAX(mapping.time, born);
		g_array_append_val(mappings, mapping);
	}
}

void tmk_spaces_list(const struct tmk_spaces *spaces, u32 pid,
		     struct tmk_period period, GHashTable *listed,
		     GArray *mappings)
{
	size_t place = place_after(spaces, pid, period.until);
	const struct space *space;

	while ((space = listed_at(spaces, --place, pid))) {
		if (g_hash_table_add(listed, (void *)space))
			list_space(spaces, space, mappings);
		if (space->born <= period.from)
			break;
	}
}
