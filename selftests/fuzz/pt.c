// SPDX-License-Identifier: GPL-2.0-only
/* The input is the code of a program, and then a PT trace that may run in it. */
#include "../cli/lib/pt_program.h"
#include "flow.h"

void fuzz_load_program(struct capture *c, const uint8_t *code)
{
	program_load(c, &pt_cycles_unit);
	program_patch("program",
		      program_address("atomic") - program_address("main"),
		      (const char *)code, FUZZ_CODE_SIZE);
}

void fuzz_add_seed(struct capture *c)
{
	pt_sync(c, 1000);
	pt_enable(c, program_address("main"));
	program_turn(c, 3);
	pt_cycles(c, 100);
	program_switch(c);
	pt_time(c, 3000);
	for (uint64_t time = 3100; time < 3500; time += PT_CRYSTAL_NS) {
		pt_cycles(c, 20);
		pt_bits(c, "111");
		pt_tick(c, time);
		pt_cycles(c, 50);
		pt_bits(c, "1");
	}
	program_turn(c, 2);
	pt_branch(c, program_address("atomic"));
	pt_bits(c, "1011");
	pt_disable(c);
}
