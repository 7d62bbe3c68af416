// SPDX-License-Identifier: GPL-2.0-only
#include "util/types.h"

#include <sys/mman.h>

#define HUGE_PAGE (2 << 20)

static size_t count_sorted(const GArray *array, size_t size)
{
	size_t count = MIN(array->len, 1);

	while (count < array->len &&
	       tmk_key_at(array->data, (count - 1) * size) <=
		       tmk_key_at(array->data, count * size))
		count++;
	return count;
}

/* Most arrays are in order already, or all but their end is, as in kallsyms. */
void tmk_array_sort(GArray *array)
{
	size_t size = g_array_get_element_size(array);
	size_t sorted = count_sorted(array, size);
	g_autoptr(GArray) rest = NULL;

	if (sorted < array->len / 2) {
		g_array_sort(array, tmk_compare_u64);
		return;
	}
	if (sorted == array->len)
		return;
	rest = g_array_new(FALSE, FALSE, size);
	g_array_append_vals(rest, array->data + sorted * size,
			    array->len - sorted);
	g_array_sort(rest, tmk_compare_u64);
	for (size_t i = rest->len; i--;) {
		const char *element = rest->data + i * size;
		size_t before = tmk_count_upto(array->data, sorted, size, 0,
					       tmk_key_at(element, 0));
		char *place = array->data + (before + i) * size;

		memmove(place + size, array->data + before * size,
			(sorted - before) * size);
		memcpy(place, element, size);
		sorted = before;
	}
}

/* In a virtual machine, the faults of small pages cost more than filling them. */
void tmk_prefer_huge_pages(void *memory, size_t size)
{
	size_t skip = -(uintptr_t)memory % HUGE_PAGE;

	if (size >= skip + HUGE_PAGE)
		madvise((char *)memory + skip, (size - skip) & -HUGE_PAGE,
			MADV_HUGEPAGE);
}
