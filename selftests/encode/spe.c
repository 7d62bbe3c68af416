// SPDX-License-Identifier: GPL-2.0-only
#include "selftests/encode/spe.h"

void spe_put(GByteArray *to, uint8_t header, uint64_t payload)
{
	put_int(to, header, 1);
	if (header >= 0x40)
		put_int(to, payload, 1 << (header >> 4 & 3));
}

uint64_t spe_address(uint64_t pc, unsigned int el)
{
	return 1ULL << 63 | (uint64_t)el << 61 | (pc & ((1ULL << 56) - 1));
}
