// SPDX-License-Identifier: GPL-2.0-only
#include "why/stacks.h"

#include "format/frames.h"
#include "util/text.h"

static const char *const syscall_prefixes[] = { "__x64_sys_", "__arm64_sys_",
						"__do_sys_", NULL };
static const char *const faults[] = { "page_fault", "do_mem_abort",
				      "handle_mm_fault", NULL };
static const char *const locks[] = { "mutex_lock",
				     "lll_lock_wait",
				     "mutex_timedlock",
				     "mutex_clocklock",
				     "rwlock_",
				     "Mutex::lock",
				     "RwLock::",
				     "rwsem_down",
				     "locks_lock",
				     "LockAcquire",
				     NULL };
static const char *const system_files[] = {
	"/libc.so",   "/libc-",	 "/libm.so",  "/libpthread", "/ld-",
	"/libstdc++", "/libc++", "/libgcc_s", "[vdso]",	     NULL
};
/* A program that is linked statically has these in its own file. */
static const char *const system_prefixes[] = { "__",	     "_IO_",
					       "pthread_",   "futex_",
					       "lll_",	     "clock_nanosleep",
					       "nanosleep",  "usleep",
					       "std::",	     "core::",
					       "runtime.",   "_M_",
					       "operator()", NULL };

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

static bool is_same_function(const struct tmk_caller *a,
			     const struct tmk_caller *b)
{
	return a->place.location.symbol &&
	       a->place.location.dso == b->place.location.dso &&
	       !g_strcmp0(a->place.location.symbol, b->place.location.symbol);
}

/* A function that calls itself would otherwise have a row for each depth. */
static void fold_recursion(GArray *callers)
{
	struct tmk_caller *all = (void *)callers->data;
	size_t kept = 0;

	for (size_t i = 0; i < callers->len; i++)
		if (!kept || !is_same_function(&all[i], &all[kept - 1]))
			all[kept++] = all[i];
	callers->len = kept;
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

static bool is_own_name(const char *name, const char *syscall)
{
	return name && !after_any(name, system_prefixes) &&
	       g_strcmp0(name, syscall) != 0;
}

/* The program's function in @frame, or NULL. It may be inlined in a template of the C++ library. */
static const char *own_function(const struct tmk_caller *frame,
				const char *syscall)
{
	const struct tmk_source_line *source = frame->place.source;
	struct tmk_location location = frame->place.location;

	if (frame->mode != TMK_MODE_USER || !location.dso ||
	    tmk_contains_any(location.dso, system_files))
		return NULL;
	if (is_own_name(location.symbol, syscall))
		return location.symbol;
	for (size_t i = source ? source->count - 1 : 0; i--;)
		if (is_own_name(source->frames[i].function, syscall))
			return source->frames[i].function;
	return NULL;
}

static const char *keep(GStringChunk *strings, const char *text)
{
	return text ? g_string_chunk_insert_const(strings, text) : NULL;
}

static void read_kernel_frames(struct tmk_why_stack *stack,
			       const GArray *callers)
{
	const struct tmk_caller *frame;

	tmk_array_for_each(frame, callers) {
		const char *name = frame->place.location.symbol;

		if (frame->mode != TMK_MODE_KERNEL)
			continue;
		stack->syscall = after_any(name, syscall_prefixes) ?:
					 stack->syscall;
		stack->is_fault |= tmk_contains_any(name, faults);
	}
}

static void read_frames(struct tmk_why_stack *stack, const GArray *callers,
			GStringChunk *strings)
{
	const struct tmk_caller *frame, *leaf = (const void *)callers->data;
	const char *own = NULL, *callee = NULL;
	g_autofree char *name = NULL;

	read_kernel_frames(stack, callers);
	tmk_array_for_each(frame, callers) {
		struct tmk_location location = frame->place.location;

		stack->takes_lock |= tmk_contains_any(location.symbol, locks);
		if (frame->mode == TMK_MODE_KERNEL)
			continue;
		if (leaf->mode == TMK_MODE_KERNEL && location.dso)
			leaf = frame;
		own = own ?: own_function(frame, stack->syscall);
		callee = own ? callee : location.symbol ?: callee;
	}
	name = tmk_frame_name(leaf->place.location);
	stack->leaf = keep(strings, leaf->place.location.symbol ?: name);
	stack->is_own = own;
	stack->symbol = keep(strings, own ?: stack->leaf);
	stack->callee = keep(strings, own ? callee : NULL);
	stack->syscall = keep(strings, stack->syscall);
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
	fold_recursion(callers);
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
