// SPDX-License-Identifier: GPL-2.0-only
#include "why/stacks.h"

#include "format/frames.h"
#include "util/text.h"

static const char *const syscall_prefixes[] = { "__x64_sys_", "__arm64_sys_",
						"__do_sys_", NULL };
static const char *const faults[] = { "page_fault", "do_mem_abort",
				      "handle_mm_fault", NULL };
static const char *const locks[] = { "mutex_lock",	"lll_lock_wait",
				     "mutex_timedlock", "mutex_clocklock",
				     "rwlock_",		"Mutex::lock",
				     "RwLock::",	"rwsem_down",
				     "locks_lock",	NULL };
static const char *const system_files[] = {
	"/libc.so",   "/libc-",	 "/libm.so",  "/libpthread", "/ld-",
	"/libstdc++", "/libc++", "/libgcc_s", "[vdso]",	     NULL
};
/* A program that is linked statically has these in its own file. */
static const char *const system_prefixes[] = { "__",	    "_IO_",
					       "pthread_",  "futex_",
					       "lll_",	    "clock_nanosleep",
					       "nanosleep", "usleep",
					       "std::",	    "core::",
					       "runtime.",  NULL };

/* What follows one of @prefixes in @name, or NULL. */
static const char *after_any(const char *name, const char *const *prefixes)
{
	for (; name && *prefixes; prefixes++)
		if (g_str_has_prefix(name, *prefixes))
			return name + strlen(*prefixes);
	return NULL;
}

void tmk_why_stacks_init(struct tmk_why_stacks *stacks, GStringChunk *strings)
{
	pthread_mutex_init(&stacks->lock, NULL);
	stacks->by_text = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	stacks->strings = strings;
}

void tmk_why_stacks_deinit(struct tmk_why_stacks *stacks)
{
	g_hash_table_unref(stacks->by_text);
}

void tmk_stack_finder_init(struct tmk_stack_finder *finder,
			   struct tmk_why_stacks *stacks,
			   struct tmk_namer *namer)
{
	*finder = (struct tmk_stack_finder){
		.stacks = stacks,
		.namer = namer,
		.callers = tmk_array_new(struct tmk_caller),
		.known = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
					       (GDestroyNotify)g_bytes_unref,
					       NULL),
	};
}

void tmk_stack_finder_deinit(struct tmk_stack_finder *finder)
{
	g_array_unref(finder->callers);
	g_hash_table_unref(finder->known);
}

/* Otherwise a storm of faults would be spread over so many rows that none stood out. */
static void trim(GArray *callers, enum tmk_stack_use use)
{
	struct tmk_caller *all = (void *)callers->data;
	size_t kernel = 0, kept = 0;

	while (kernel < callers->len && all[kernel].mode == TMK_MODE_KERNEL)
		kernel++;
	if (use == TMK_STACK_OF_CPU_WAIT) {
		g_array_remove_range(callers, 0, kernel);
		if (callers->len)
			all->place.source = NULL;
	} else if (use == TMK_STACK_OF_RUN && kernel && kernel < callers->len &&
		   all[kernel].place.location.dso) {
		for (size_t i = 0; i < kernel; i++)
			if (after_any(all[i].place.location.symbol,
				      syscall_prefixes) ||
			    tmk_contains_any(all[i].place.location.symbol,
					     faults))
				kept = i;
		all[kernel - 1] = all[kept];
		all[kernel - 1].place.source = NULL;
		g_array_remove_range(callers, 0, kernel - 1);
	}
}

static bool is_own_code(struct tmk_location location, const char *syscall)
{
	return location.symbol && location.dso &&
	       !tmk_contains_any(location.dso, system_files) &&
	       !after_any(location.symbol, system_prefixes) &&
	       g_strcmp0(location.symbol, syscall) != 0;
}

static void read_frames(struct tmk_why_stack *stack, const GArray *callers,
			GStringChunk *strings)
{
	const struct tmk_caller *frame, *leaf = (const void *)callers->data;
	g_autofree char *name = NULL;

	tmk_array_for_each(frame, callers) {
		struct tmk_location location = frame->place.location;

		stack->takes_lock |= tmk_contains_any(location.symbol, locks);
		if (frame->mode == TMK_MODE_KERNEL) {
			stack->syscall =
				after_any(location.symbol, syscall_prefixes) ?:
					stack->syscall;
			stack->is_fault |=
				tmk_contains_any(location.symbol, faults);
		} else if (leaf->mode == TMK_MODE_KERNEL && location.dso) {
			leaf = frame;
		}
		if (!stack->symbol && frame->mode == TMK_MODE_USER &&
		    is_own_code(location, stack->syscall))
			stack->symbol = location.symbol;
	}
	name = tmk_frame_name(leaf->place.location);
	stack->leaf = g_string_chunk_insert_const(
		strings, leaf->place.location.symbol ?: name);
	stack->symbol = g_string_chunk_insert_const(
		strings, stack->symbol ?: stack->leaf);
	if (stack->syscall)
		stack->syscall =
			g_string_chunk_insert_const(strings, stack->syscall);
}

static struct tmk_why_stack *intern(struct tmk_why_stacks *stacks,
				    const GArray *callers)
{
	g_autoptr(GString) frames = g_string_new(NULL);
	struct tmk_why_stack *stack;
	char *text;

	for (size_t i = callers->len; i--;)
		tmk_put_frame(frames,
			      &g_array_index(callers, struct tmk_caller, i));
	pthread_mutex_lock(&stacks->lock);
	text = g_string_chunk_insert_const(stacks->strings, frames->str + 1);
	stack = g_hash_table_lookup(stacks->by_text, text);
	if (!stack) {
		stack = g_new0(struct tmk_why_stack, 1);
		stack->text = text;
		read_frames(stack, callers, stacks->strings);
		g_hash_table_insert(stacks->by_text, text, stack);
	}
	pthread_mutex_unlock(&stacks->lock);
	return stack;
}

const struct tmk_why_stack *tmk_find_stack(struct tmk_stack_finder *finder,
					   enum tmk_stack_use use)
{
	GArray *callers = finder->callers;
	g_autoptr(GBytes) key = NULL;
	struct tmk_why_stack *stack;
	struct tmk_caller *frame;

	trim(callers, use);
	if (!callers->len)
		return NULL;
	tmk_array_for_each(frame, callers)
		tmk_keep_address_if_inlined(&frame->place);
	key = g_bytes_new(callers->data, callers->len * sizeof(*frame));
	stack = g_hash_table_lookup(finder->known, key);
	if (!stack) {
		stack = intern(finder->stacks, callers);
		g_hash_table_insert(finder->known, g_steal_pointer(&key),
				    stack);
	}
	return stack;
}

const struct tmk_why_stack *tmk_find_site(struct tmk_stack_finder *finder,
					  const struct tmk_task *task,
					  const struct tmk_departure_site *site,
					  enum tmk_stack_use use)
{
	struct tmk_owner owner = tmk_task_owner(task, site->time);

	finder->callers->len = 0;
	if (site->wait && site->wait->stack)
		tmk_list_ips(finder->namer, owner, site->time,
			     site->wait->stack, finder->callers);
	else if (site->address)
		tmk_list_address(finder->namer, owner, site->time,
				 site->address, finder->callers);
	return tmk_find_stack(finder, use);
}
