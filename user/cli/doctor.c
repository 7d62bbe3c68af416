// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"
#include "record/doctor.h"
#include "util/text.h"

static void print_finding(const struct tmk_finding *finding)
{
	static const char *const words[] = {
		[TMK_HEALTH_OK] = "ok",
		[TMK_HEALTH_WARN] = "warn",
		[TMK_HEALTH_FAIL] = "FAIL",
	};
	g_autofree char *text = tmk_text_for_terminal(finding->text);

	printf("%-4s  %-11s  %s\n", words[finding->health], finding->topic,
	       text);
	if (finding->remedy)
		printf("%-4s  %-11s  remedy: %s\n", "", "", finding->remedy);
}

static int examine(void)
{
	g_autoptr(GArray) findings = tmk_doctor_examine();
	const struct tmk_finding *finding;
	int status = EXIT_SUCCESS;

	tmk_array_for_each(finding, findings) {
		print_finding(finding);
		if (finding->health == TMK_HEALTH_FAIL)
			status = EXIT_FAILURE;
	}
	return status;
}

int cmd_doctor(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	int status;

	g_option_context_set_summary(
		context,
		"Check that this machine can record, and give the remedy for each finding.");
	status = cli_parse(context, &argc, &argv);
	if (status)
		return status;
	if (argc > 1)
		return cli_misuse("unexpected operand '%s'", argv[1]);
	return examine();
}
