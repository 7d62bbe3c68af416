// SPDX-License-Identifier: GPL-2.0-only
/* The input is the code of a program, and then an ETE trace that may run in it. */
#include "flow.h"

void fuzz_load_program(struct capture *c, const uint8_t *code)
{
	uint32_t words[FUZZ_CODE_SIZE / sizeof(uint32_t) + 5] = {
		A64_NOP, A64_BL(3), A64_B_NE(-2), A64_B(2), A64_RET
	};

	memcpy(words + 5, code, FUZZ_CODE_SIZE);
	etm(c, .configr = ETM_CYCLES | ETM_CONTEXT_ID | ETM_STAMPS |
			  ETM_RETURN_STACK);
	etm_add_program(c, &ann, words, G_N_ELEMENTS(words));
	etm_add_program(c, &bob, words, G_N_ELEMENTS(words));
}

void fuzz_add_seed(struct capture *c)
{
	etm_start(c, &ann, ETM_TEXT);
	etm_time(c, 1000);
	etm_atoms(c, "EEEEEN");
	etm_cycles(c, 20);
	etm_exception(c, ETM_TEXT + 12);
	etm_context(c, 0, &bob);
	etm_address(c, ETM_TEXT + 20);
	etm_time(c, 3000);
	etm_atoms(c, "ENE");
}
