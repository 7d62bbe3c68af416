// SPDX-License-Identifier: GPL-2.0-only
#include "image/spaces.h"

/* One process from a fork or exec to the next. */
struct space {
	u64 born;
	GArray *mappings;
	const struct space *parent; /* whose mappings it began with */
	struct space *earlier; /* under the same pid */
};

struct tmk_spaces {
	GHashTable *latest; /* by pid */
	GPtrArray *all;
};

static void destroy_space(struct space *space)
{
	g_array_unref(space->mappings);
	g_free(space);
}

static struct space *latest(const struct tmk_spaces *spaces, u32 pid)
{
	return g_hash_table_lookup(spaces->latest, GUINT_TO_POINTER(pid));
}

static struct space *begin_space(struct tmk_spaces *spaces, u32 pid, u64 time,
				 const struct space *parent)
{
	struct space *space = g_new(struct space, 1);

	*space = (struct space){
		.born = time,
		.mappings = tmk_array_new(struct tmk_mapping),
		.parent = parent,
		.earlier = latest(spaces, pid),
	};
	g_ptr_array_add(spaces->all, space);
	g_hash_table_insert(spaces->latest, GUINT_TO_POINTER(pid), space);
	return space;
}

static void add_task_event(struct tmk_spaces *spaces,
			   const struct tmk_task_event *event)
{
	struct tmk_ids ids = event->ids;

	if (event->origin != TMK_FROM_PERF)
		return;
	if (event->kind == TMK_TASK_EXEC)
		begin_space(spaces, ids.pid, event->time, NULL);
	else if (event->kind == TMK_TASK_FORK && ids.pid == ids.tid)
		begin_space(spaces, ids.pid, event->time,
			    latest(spaces, event->parent.pid));
}

/*
 * A JIT maps its pages anew all the time. As in a Fenwick tree, the @count-th
 * mapping knows the bounds of so many, and a search can step over them at once.
 */
static size_t covered(size_t count)
{
	return count & -count;
}

static void set_bounds(struct tmk_mapping *all, size_t count)
{
	struct tmk_mapping *last = &all[count - 1];

	last->lowest = last->start;
	last->highest = tmk_plus(last->start, last->size);
	for (size_t i = count - 1; i > count - covered(count);
	     i -= covered(i)) {
		last->lowest = MIN(last->lowest, all[i - 1].lowest);
		last->highest = MAX(last->highest, all[i - 1].highest);
	}
}

static void add_map_event(struct tmk_spaces *spaces,
			  const struct tmk_map_event *event,
			  struct tmk_dso *dso)
{
	struct space *space = latest(spaces, event->pid) ?:
				      begin_space(spaces, event->pid, 0, NULL);
	struct tmk_mapping mapping = {
		.time = event->time,
		.start = event->start,
		.size = event->size,
		.offset = event->offset,
		.dso = dso,
	};

	g_array_append_val(space->mappings, mapping);
	set_bounds((struct tmk_mapping *)space->mappings->data,
		   space->mappings->len);
}

struct tmk_spaces *tmk_spaces_create(const struct tmk_sideband *sideband,
				     struct tmk_dsos *dsos)
{
	const struct tmk_task_event *tasks = (void *)sideband->tasks->data;
	struct tmk_spaces *spaces = g_new(struct tmk_spaces, 1);
	const struct tmk_map_event *map;
	size_t next = 0;

	spaces->latest = g_hash_table_new(NULL, NULL);
	spaces->all = tmk_ptr_array_new(destroy_space);
	tmk_array_for_each(map, sideband->maps) {
		while (next < sideband->tasks->len &&
		       tasks[next].time <= map->time)
			add_task_event(spaces, &tasks[next++]);
		add_map_event(spaces, map, tmk_dsos_get(dsos, map));
	}
	while (next < sideband->tasks->len)
		add_task_event(spaces, &tasks[next++]);
	return spaces;
}

void tmk_spaces_destroy(struct tmk_spaces *spaces)
{
	g_hash_table_unref(spaces->latest);
	g_ptr_array_unref(spaces->all);
	g_free(spaces);
}

static size_t count_mapped(const struct space *space, u64 time)
{
	return tmk_array_count_upto(space->mappings, struct tmk_mapping, time,
				    time);
}

/* If not, @code is narrowed to keep clear of the range. */
static bool holds(u64 start, u64 end, u64 address, struct tmk_code *code)
{
	if (address < start)
		code->end = MIN(code->end, start);
	else if (address >= end)
		code->start = MAX(code->start, end);
	return address >= start && address < end;
}

/* A later mapping replaces what it overlaps. */
static const struct tmk_mapping *search(const struct space *space, u64 time,
					u64 address, struct tmk_code *code)
{
	const struct tmk_mapping *all = (void *)space->mappings->data;

	for (size_t count = count_mapped(space, time); count;) {
		const struct tmk_mapping *last = &all[count - 1];
		u64 end = tmk_plus(last->start, last->size);

		if (!holds(last->lowest, last->highest, address, code)) {
			count -= covered(count);
		} else if (!holds(last->start, end, address, code)) {
			count--;
		} else {
			code->start = MAX(code->start, last->start);
			code->end = MIN(code->end, end);
			return last;
		}
	}
	return NULL;
}

const struct tmk_mapping *tmk_spaces_find(const struct tmk_spaces *spaces,
					  u32 pid, u64 time, u64 address,
					  struct tmk_code *code)
{
	const struct space *space = latest(spaces, pid);
	const struct tmk_mapping *all, *found = NULL;
	size_t count;

	/* No stretch reaches from user space into the kernel. */
	*code = (struct tmk_code){
		.start = address & BIT(63),
		.end = address >> 63 ? UINT64_MAX : BIT(63),
		.until = TMK_TIME_MAX,
	};
	for (; space && space->born > time; space = space->earlier)
		code->until = space->born - 1;
	if (!space)
		return NULL;

	all = (void *)space->mappings->data;
	count = count_mapped(space, time);
	code->from = count ? all[count - 1].time : space->born;
	if (count < space->mappings->len)
		code->until = MIN(code->until, all[count].time - 1);
	for (; space && !found; time = space->born, space = space->parent)
		found = search(space, time, address, code);
	return found;
}

static void list_space(const struct space *space, GArray *mappings)
{
	size_t first = mappings->len;
	u64 born = space->born;

	for (u64 time = TMK_TIME_MAX; space;
	     time = space->born, space = space->parent)
		g_array_insert_vals(mappings, first, space->mappings->data,
				    count_mapped(space, time));
	for (size_t i = first; i < mappings->len; i++) {
		struct tmk_mapping *mapping =
			&g_array_index(mappings, struct tmk_mapping, i);

		mapping->time = MAX(mapping->time, born);
	}
}

void tmk_spaces_list(const struct tmk_spaces *spaces, u32 pid,
		     struct tmk_period period, GHashTable *listed,
		     GArray *mappings)
{
	for (struct space *space = latest(spaces, pid); space;
	     space = space->earlier) {
		if (space->born <= period.until &&
		    g_hash_table_add(listed, space))
			list_space(space, mappings);
		if (space->born <= period.from)
			break;
	}
}
