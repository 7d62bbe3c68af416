// SPDX-License-Identifier: GPL-2.0-only
/* An address is in the last mapping that held it, over all the range returned. */
#include "model/spaces.h"

#include "property.h"

#define QUESTIONS 20000
#define ADDRESSES 40000
#define PID 7

/* The mapping's time, or 0. */
static u64 search_all(const GArray *maps, u64 time, u64 address)
{
	const struct tmk_mapping *map;
	u64 found = 0;

	tmk_array_for_each(map, maps)
		if (map->time <= time && address - map->start < map->size)
			found = map->time;
	return found;
}

static void ask(const struct tmk_spaces *spaces, const GArray *maps, u64 time,
		u64 address)
{
	u64 expected = search_all(maps, time, address);
	struct tmk_code code;
	const struct tmk_mapping *found =
		tmk_spaces_find(spaces, PID, time, address, &code);

	g_assert_cmpuint(found ? found->time : 0, ==, expected);
	g_assert_true(code.start <= address && address < code.end);
	g_assert_cmpuint(search_all(maps, time, code.start), ==, expected);
	g_assert_cmpuint(search_all(maps, time, code.end - 1), ==, expected);
}

static void check_space(int count)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);
	struct tmk_mapping map = { .pid = PID };
	const struct tmk_mapped_file file = { .path = "//anon" };
	struct tmk_sideband sideband;
	struct tmk_spaces *spaces;
	u64 cluster = 0;

	tmk_sideband_init(&sideband);
	for (map.time = 1; map.time <= (u64)count; map.time++) {
		if (!g_rand_int_range(dice, 0, 40))
			cluster = g_rand_int_range(dice, 0, ADDRESSES);
		map.start = cluster + g_rand_int_range(dice, 0, 1000);
		map.size = g_rand_int_range(dice, 0, 100);
		tmk_sideband_add_map(&sideband, map, &file);
	}
	spaces = tmk_spaces_create(&sideband, sideband.maps);
	for (int i = 0; i < QUESTIONS; i++)
		ask(spaces, sideband.maps, g_rand_int_range(dice, 0, count),
		    g_rand_int_range(dice, 0, ADDRESSES));
	tmk_spaces_destroy(spaces);
	tmk_sideband_deinit(&sideband);
}

/* Only a process with many mappings has an index. */
void test_spaces(void)
{
	check_space(100);
	check_space(1000);
}
