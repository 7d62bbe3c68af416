// SPDX-License-Identifier: GPL-2.0-only
/* Black-box tests of the tidemark in PATH. "make check-cli" runs them. */
#include <unistd.h>

#include "test.h"

struct test {
	const char *path;
	void (*function)(struct capture *c);
};

static GSList *tests;

void test_register(const char *path, void (*function)(struct capture *c))
{
	struct test *test = g_new(struct test, 1);

	*test = (struct test){ path, function };
	tests = g_slist_append(tests, test);
}

static void run_test(const void *data)
{
	g_autofree char *directory = g_dir_make_tmp("tidemark-XXXXXX", NULL);
	const struct test *test = data;
	struct capture capture;

	if (!directory || chdir(directory))
		g_error("cannot make a directory for the test");
	/* Keeps the user's build-id cache and perf settings out. */
	g_setenv("HOME", directory, TRUE);
	g_setenv("TEST_DIR", directory, TRUE);

	capture_init(&capture);
	test->function(&capture);
	capture_deinit(&capture);

	if (g_test_failed() && g_getenv("TMK_KEEP"))
		g_test_message("its files are in %s", directory);
	else
		run_ok("rm -r \"$TEST_DIR\"");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_set_nonfatal_assertions();
	g_setenv("LC_ALL", "C.UTF-8", TRUE);
	for (GSList *each = tests; each; each = each->next) {
		const struct test *test = each->data;

		g_test_add_data_func(test->path, test, run_test);
	}
	return g_test_run();
}
