// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compares the answers of tidemark, and of perf, with the truth. The status is
 * 3 if tidemark misses a threshold, and 1 if the rows cannot be compared.
 */
#include <inttypes.h>
#include <stdio.h>

#include "tools/rows.h"

#define EXIT_MISSED 3

struct tally {
	size_t samples;
	size_t wrong;
	size_t wrong_exact;
	size_t no_pid; /* the tid is given without its process */
	size_t answers[NR_CONFIDENCES];
};

static char *perf_path;
static int min_samples = 1, min_switches = 1;
static double max_wrong = 100, min_exact;
static gboolean list;

static const GOptionEntry options[] = {
	{ "perf", 0, 0, G_OPTION_ARG_FILENAME, &perf_path,
	  "Also score this output of perf script", "FILE" },
	{ "min-samples", 0, 0, G_OPTION_ARG_INT, &min_samples,
	  "Least size of the run", "N" },
	{ "min-switches", 0, 0, G_OPTION_ARG_INT, &min_switches,
	  "Least switches in the run", "N" },
	{ "max-wrong", 0, 0, G_OPTION_ARG_DOUBLE, &max_wrong,
	  "Most wrong answers in all; no exact one may be", "PERCENT" },
	{ "min-exact", 0, 0, G_OPTION_ARG_DOUBLE, &min_exact,
	  "Least exact answers that include the pid", "PERCENT" },
	{ "list", 0, 0, G_OPTION_ARG_NONE, &list,
	  "List wrong and doubtful answers by symbol", NULL },
	{}
};

static void check_samples(const struct rows *truth, const struct rows *answers,
			  int cpu)
{
	if (answers->cpus[cpu].rows->len != truth->cpus[cpu].rows->len)
		errx(1, "%s has %u rows of CPU %d, and the truth %u",
		     answers->name, answers->cpus[cpu].rows->len, cpu,
		     truth->cpus[cpu].rows->len);

	for (guint i = 0; i < truth->cpus[cpu].rows->len; i++)
		if (row_at(answers, cpu, i)->ip != row_at(truth, cpu, i)->ip)
			errx(1, "%s:%zu: the address should be %#" PRIx64,
			     answers->name, row_at(answers, cpu, i)->line,
			     row_at(truth, cpu, i)->ip);
}

static bool is_wrong(const struct row *truth, const struct row *answer)
{
	return answer->confidence != UNKNOWN &&
	       (answer->tid != truth->tid ||
		(answer->pid != truth->pid && answer->pid != NO_ID));
}

/* NULL for an answer that is exact, whole and right. */
static const char *complaint(const struct row *truth, const struct row *answer)
{
	if (answer->confidence == UNKNOWN)
		return "unknown";
	if (!is_wrong(truth, answer)) {
		if (answer->confidence == AMBIGUOUS)
			return "ambiguous, right";
		return answer->pid == NO_ID ? "exact, no pid" : NULL;
	}
	if (answer->confidence == EXACT)
		return "WRONG EXACT";
	if (answer->other_tid == truth->tid)
		return "ambiguous, wrong";
	return "ambiguous, both wrong";
}

struct example {
	size_t count;
	const struct row *truth;
	const struct row *answer;
};

static void note(GTree *examples, const struct row *truth,
		 const struct row *answer)
{
	g_autofree char *key = NULL;
	const char *what = complaint(truth, answer);
	struct example *example;

	if (!what)
		return;
	key = g_strdup_printf("%-21s %-36s", what, answer->symbol);
	example = g_tree_lookup(examples, key);
	if (!example) {
		example = g_new(struct example, 1);
		*example = (struct example){ 0, truth, answer };
		g_tree_insert(examples, g_steal_pointer(&key), example);
	}
	example->count++;
}

static gboolean print_example(void *key, void *value, void *unused)
{
	const struct example *example = value;

	printf("%s %6zu  line %zu is %" PRId64 "/%" PRId64 "\n", (char *)key,
	       example->count, example->answer->line, example->truth->pid,
	       example->truth->tid);
	return false;
}

static int by_name(const void *left, const void *right, void *unused)
{
	return g_strcmp0(left, right);
}

static void list_by_symbol(const struct rows *truth, const struct rows *answers)
{
	g_autoptr(GTree)
		examples = g_tree_new_full(by_name, NULL, g_free, g_free);

	for (int cpu = 0; cpu < LOG_MAX_CPUS; cpu++)
		for (guint i = 0; i < truth->cpus[cpu].rows->len; i++)
			note(examples, row_at(truth, cpu, i),
			     row_at(answers, cpu, i));
	g_tree_foreach(examples, print_example, NULL);
}

static void count(struct tally *tally, const struct row *truth,
		  const struct row *answer)
{
	bool wrong = is_wrong(truth, answer);
	bool exact = answer->confidence == EXACT;

	tally->samples++;
	tally->answers[answer->confidence]++;
	tally->wrong += wrong;
	tally->wrong_exact += wrong && exact;
	tally->no_pid += exact && answer->pid == NO_ID;
}

static size_t count_switches(const struct rows *truth)
{
	size_t switches = 0;

	for (int cpu = 0; cpu < LOG_MAX_CPUS; cpu++) {
		guint len = truth->cpus[cpu].rows->len;

		if (len)
			switches += row_at(truth, cpu, len - 1)->slice -
				    row_at(truth, cpu, 0)->slice;
	}
	return switches;
}

static double percent(const struct tally *tally, size_t part)
{
	return tally->samples ? 100.0 * (double)part / (double)tally->samples :
				0;
}

static struct tally score(const char *name, const struct rows *truth,
			  const struct rows *answers)
{
	struct tally tally = {};

	for (int cpu = 0; cpu < LOG_MAX_CPUS; cpu++) {
		check_samples(truth, answers, cpu);
		for (guint i = 0; i < truth->cpus[cpu].rows->len; i++)
			count(&tally, row_at(truth, cpu, i),
			      row_at(answers, cpu, i));
	}

	printf("%-8s %8zu %8zu %6zu %7.4f%% %11zu %7.3f%% %8.3f%% %7.3f%% %6zu\n",
	       name, tally.samples, count_switches(truth), tally.wrong,
	       percent(&tally, tally.wrong), tally.wrong_exact,
	       percent(&tally, tally.answers[EXACT]),
	       percent(&tally, tally.answers[AMBIGUOUS]),
	       percent(&tally, tally.answers[UNKNOWN]), tally.no_pid);
	return tally;
}

static bool meets_thresholds(const struct tally *tally)
{
	bool met = !tally->wrong_exact;

	if (tally->wrong_exact)
		puts("missed: an exact answer is wrong");
	if (percent(tally, tally->wrong) > max_wrong) {
		printf("missed: more than %g%% are wrong\n", max_wrong);
		met = false;
	}
	if (percent(tally, tally->answers[EXACT] - tally->no_pid) < min_exact) {
		printf("missed: less than %g%% are exact\n", min_exact);
		met = false;
	}
	return met;
}

int main(int argc, char **argv)
{
	struct rows truth, answers, perf;
	struct tally tally;

	parse_options(argc, &argv, options, "TRUTH ANSWERS", 2);
	rows_read_truth(&truth, argv[1]);
	rows_read_tidemark(&answers, argv[2]);

	puts("emulated  samples switches    wrong in all wrong exact    exact ambiguous  unknown no pid");
	tally = score("tidemark", &truth, &answers);
	if (perf_path) {
		rows_read_perf(&perf, perf_path);
		score("perf", &truth, &perf);
	}
	if (list)
		list_by_symbol(&truth, &answers);

	if (tally.samples < (size_t)min_samples ||
	    count_switches(&truth) < (size_t)min_switches)
		errx(1, "the run needs %d samples and %d switches", min_samples,
		     min_switches);
	return meets_thresholds(&tally) ? 0 : EXIT_MISSED;
}
