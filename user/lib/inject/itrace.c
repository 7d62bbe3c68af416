// SPDX-License-Identifier: GPL-2.0-only
#include "inject/itrace.h"
#include "model/event.h"

#define DEFAULT_LETTERS "ifmtaMg128l16"
#define USUAL_CHAIN 16
#define USUAL_BRANCHES 64
#define MAX_PERIOD BIT(40)

#define PAIR(first) (BIT(first) | BIT((first) + 1))
#define SPE_BRANCHES PAIR(TMK_KIND_BRANCH)

static const struct {
	char letter;
	u32 kinds;
	u32 branch_types;
} letters_known[] = {
	{ 'i',
	  BIT(TMK_KIND_OPERATIONS) | BIT(TMK_KIND_INSTRUCTIONS) |
		  BIT(TMK_KIND_ADDRESSES),
	  0 },
	{ 'b', SPE_BRANCHES | BIT(TMK_KIND_BRANCHES), UINT32_MAX },
	{ 'c', BIT(TMK_KIND_BRANCHES),
	  BIT(TMK_BRANCH_CALL) | BIT(TMK_BRANCH_SYSCALL) |
		  BIT(TMK_BRANCH_NONE) },
	{ 'r', BIT(TMK_KIND_BRANCHES),
	  BIT(TMK_BRANCH_RETURN) | BIT(TMK_BRANCH_RESUME) },
	{ 'f', PAIR(TMK_KIND_L1D_MISS), 0 },
	{ 'm', PAIR(TMK_KIND_LLC_MISS), 0 },
	{ 't', PAIR(TMK_KIND_TLB_MISS), 0 },
	{ 'a', BIT(TMK_KIND_REMOTE_ACCESS), 0 },
	{ 'M', BIT(TMK_KIND_MEMORY), 0 },
	{ 'e', 0, 0 }, /* errors, which are always told */
	{ 'g', 0, 0 },
	{ 'l', 0, 0 },
};

/* As in perf, a number with no unit is of nanoseconds. */
static int parse_period(struct tmk_itrace *itrace, const char **at,
			struct tmk_error *err)
{
	static const struct {
		const char *name;
		u64 ns;
	} units[] = { { "i", 0 },
		      { "ms", 1000000 },
		      { "us", 1000 },
		      { "ns", 1 },
		      { "", 1 } };
	u64 number;
	size_t i = 0;

	if (!g_ascii_isdigit(**at))
		return 0;
	number = g_ascii_strtoull(*at, (char **)at, 10);
	if (**at == 't')
		return tmk_fail(
			err, TMK_EUSAGE,
			"--itrace takes a period in i, ms, us or ns, and not in ticks");
	if (number > MAX_PERIOD)
		return tmk_fail(err, TMK_EUSAGE,
				"--itrace takes a period of at most %llu",
				MAX_PERIOD);
	while (!g_str_has_prefix(*at, units[i].name))
		i++;
	*at += strlen(units[i].name);
	itrace->period_is_time = number && units[i].ns;
	itrace->period = MAX(1, number * MAX(1, units[i].ns));
	return 0;
}

static int parse_depth(u32 *depth, u64 usual, u64 most, const char **at,
		       struct tmk_error *err)
{
	u64 number = g_ascii_isdigit(**at) ?
			     g_ascii_strtoull(*at, (char **)at, 10) :
			     usual;

	if (!number || number > most)
		return tmk_fail(err, TMK_EUSAGE,
				"in --itrace, g and l take a size from 1 to %d",
				(int)most);
	*depth = number;
	return 0;
}

static int parse_letter(struct tmk_itrace *itrace, const char **at,
			struct tmk_error *err)
{
	char letter = *(*at)++;
	size_t i = 0;

	while (i < ARRAY_SIZE(letters_known) &&
	       letters_known[i].letter != letter)
		i++;
	if (i == ARRAY_SIZE(letters_known))
		return letter == ',' ?
			       0 :
			       tmk_fail(
				       err, TMK_EUSAGE,
				       "--itrace takes the letters i, b, c, r, g, l, f, m, t, a, M and e, and not '%c'",
				       letter);
	itrace->kinds |= letters_known[i].kinds;
	itrace->branch_types |= letters_known[i].branch_types;
	if (letter == 'g')
		return parse_depth(&itrace->chain, USUAL_CHAIN, TMK_MAX_CHAIN,
				   at, err);
	if (letter == 'l')
		return parse_depth(&itrace->branches, USUAL_BRANCHES,
				   TMK_MAX_BRANCHES, at, err);
	return letter == 'i' ? parse_period(itrace, at, err) : 0;
}

int tmk_itrace_parse(struct tmk_itrace *itrace, const char *letters,
		     struct tmk_error *err)
{
	const char *at = letters ?: DEFAULT_LETTERS;
	int ret = 0;

	*itrace = (struct tmk_itrace){ .kinds = letters ? 0 : SPE_BRANCHES };
	while (!ret && *at)
		ret = parse_letter(itrace, &at, err);
	/* Chains and branch stacks need samples to be in. */
	if (!itrace->kinds)
		itrace->kinds = letters_known[0].kinds;
	return ret;
}
