// SPDX-License-Identifier: GPL-2.0-only
/* Numbers are spelled as printf() spells them. */
#include "format/digits.h"

#include "property.h"

#define NUMBERS 200000

static void check(u64 number)
{
	char ours[TMK_DIGITS_ROOM], theirs[TMK_DIGITS_ROOM];

	*tmk_put_decimal(ours, number) = '\0';
	g_snprintf(theirs, sizeof(theirs), "%" PRIu64, number);
	g_assert_cmpstr(ours, ==, theirs);
	*tmk_put_hex(ours, number) = '\0';
	g_snprintf(theirs, sizeof(theirs), "%" PRIx64, number);
	g_assert_cmpstr(ours, ==, theirs);
}

void test_digits(void)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);
	u64 power = 1;

	for (int i = 0; i < 64; i++, power *= 10) {
		check(power - 1);
		check(power);
		check(BIT(i));
		check(UINT64_MAX >> i);
	}
	for (int i = 0; i < NUMBERS; i++) {
		u64 high = g_rand_int(dice);

		check(i);
		check((high << 32 | g_rand_int(dice)) >> i % 64);
	}
}
