// SPDX-License-Identifier: GPL-2.0-only
/* Merging the unsorted end of an array gives what a stable sort of it all does. */
#include "property.h"
#include "util/types.h"

#define ARRAYS 2000
#define LONGEST 40

struct element {
	u64 key;
	u64 place;
};

void test_sort(void)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);

	for (int i = 0; i < ARRAYS; i++) {
		g_autoptr(GArray) ours = tmk_array_new(struct element);
		g_autoptr(GArray) theirs = NULL;
		u32 sorted = g_rand_int_range(dice, 0, LONGEST);
		u32 count = sorted + g_rand_int_range(dice, 1, LONGEST);

		for (u32 at = 0; at < count; at++) {
			u64 key = at < sorted ? at / 2 :
						(u32)g_rand_int_range(dice, 0,
								      LONGEST);

			g_array_append_vals(ours, &(struct element){ key, at },
					    1);
		}
		theirs = g_array_copy(ours);
		tmk_array_sort(ours);
		g_array_sort(theirs, tmk_compare_u64);
		g_assert_true(!memcmp(ours->data, theirs->data,
				      count * sizeof(struct element)));
	}
}
