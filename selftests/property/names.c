// SPDX-License-Identifier: GPL-2.0-only
/* Equal names have one address. Under ASan, many of them leak nothing. */
#include "property.h"
#include "util/names.h"
#include "util/types.h"

#define NAMES 5000

void test_names(void)
{
	g_autofree const char **first = g_new0(const char *, NAMES);
	struct tmk_names *names = tmk_names_create();

	for (int i = 0; i < 2 * NAMES; i++) {
		g_autofree char *name = g_strdup_printf("f%d", i % NAMES);
		const char *kept = tmk_names_intern(names, name);

		g_assert_cmpstr(kept, ==, name);
		if (i < NAMES)
			first[i] = kept;
		else
			g_assert_true(kept == first[i - NAMES]);
	}
	tmk_names_destroy(names);
}
