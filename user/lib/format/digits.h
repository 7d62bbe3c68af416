/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Numbers as text, eight digits at a time: printf() would take most of a
 * decode's time. Each returns the end of the number, and may write over
 * TMK_DIGITS_ROOM bytes.
 */
#ifndef TMK_FORMAT_DIGITS_H
#define TMK_FORMAT_DIGITS_H

#include <endian.h>

#include "util/types.h"

#define TMK_DIGITS_ROOM 24

#define TMK_EIGHT_DIGITS 100000000

/* Each byte is a digit's distance from '0', the first in the lowest. */
static inline u64 tmk_spread_decimal(u32 number)
{
	u64 fours = number / 10000 | (u64)(number % 10000) << 32;
	u64 hundreds = fours * 10486 >> 20 & 0x0000007f0000007fULL;
	u64 pairs = hundreds | (fours - 100 * hundreds) << 16;
	u64 tens = pairs * 103 >> 10 & 0x000f000f000f000fULL;

	return tens | (pairs - 10 * tens) << 8;
}

static inline u64 tmk_spread_hex(u32 number)
{
	u64 fours = number >> 16 | (u64)(number & 0xffff) << 32;
	u64 pairs = (fours >> 8 | fours << 16) & 0x00ff00ff00ff00ffULL;
	u64 digits = (pairs >> 4 | pairs << 8) & TMK_BYTES(0xf);
	u64 letters = (digits + TMK_BYTES(6)) >> 4 & TMK_BYTES(1);

	return digits + ('a' - '9' - 1) * letters;
}

/* Drops leading zeros, down to @least digits. */
static inline char *tmk_put_digits(char *to, u64 digits, unsigned int least)
{
	unsigned int zeros = __builtin_ctzll(digits | BIT(64 - 8 * least)) / 8;
	u64 text = htole64((digits + TMK_BYTES('0')) >> 8 * zeros);

	memcpy(to, &text, sizeof(text));
	return to + sizeof(text) - zeros;
}

static inline char *tmk_put_long_decimal(char *to, u64 number)
{
	u64 high = number / TMK_EIGHT_DIGITS, top = high / TMK_EIGHT_DIGITS;

	if (top)
		to = tmk_put_digits(to, tmk_spread_decimal(top), 1);
	to = tmk_put_digits(to, tmk_spread_decimal(high % TMK_EIGHT_DIGITS),
			    top ? 8 : 1);
	return tmk_put_digits(to, tmk_spread_decimal(number % TMK_EIGHT_DIGITS),
			      8);
}

static __always_inline char *tmk_put_decimal(char *to, u64 number)
{
	if (number < 10) {
		*to = (char)('0' + number);
		return to + 1;
	}
	if (number < TMK_EIGHT_DIGITS)
		return tmk_put_digits(to, tmk_spread_decimal(number), 1);
	return tmk_put_long_decimal(to, number);
}

/* Kernel and user addresses come in no order, so this does not branch. */
static inline char *tmk_put_hex(char *to, u64 number)
{
	u32 high = number >> 32;

	to = tmk_put_digits(to, tmk_spread_hex(high), 1) - !high;
	return tmk_put_digits(to, tmk_spread_hex(number), 1 + 7 * !!high);
}

#endif /* TMK_FORMAT_DIGITS_H */
