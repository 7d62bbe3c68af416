// SPDX-License-Identifier: GPL-2.0-only
#include "property.h"
#include "util/types.h"

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add_attribution_tests();
	add_candidates_tests();
	add_confidence_tests();
	add_flight_tests();
	add_rule_tests();
	g_test_add_func("/spe/layouts", test_spe_layouts);
	g_test_add_func("/kallsyms/lookups", test_kallsyms_lookups);
	g_test_add_func("/kallsyms/digits", test_kallsyms_digits);
	g_test_add_func("/output/digits", test_digits);
	g_test_add_func("/arrays/sort", test_sort);
	g_test_add_func("/spaces/mappings", test_spaces);
	g_test_add_func("/text/names", test_names);
	return g_test_run();
}
