// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes the SPE capture of one host of a fleet, into the directory "capture".
 *
 *	make-host HOST PERIOD FUNCTION:OPERATIONS:MISSES...
 */
#include <stdio.h>
#include <stdlib.h>

#include "../cli/test.h"

#define FEATURE_HOSTNAME 3
#define BASE 0x400000
#define MAX_FUNCTIONS 8
#define RETIRED 0x2
#define LLC_MISS 0x200
#define BUILD_ID "the fleet's server.."

static uint64_t add_samples(struct capture *c, uint64_t time, uint64_t pc,
			    uint64_t samples, uint64_t misses)
{
	for (uint64_t i = 0; i < samples; i++, time += 100) {
		spe_packet(c, SPE_PC, spe_address(pc, 0));
		spe_packet(c, SPE_TOTAL_LATENCY, 1);
		spe_packet(c, SPE_EVENTS,
			   RETIRED | (i < misses ? LLC_MISS : 0));
		spe_packet(c, SPE_TIMESTAMP, capture_counter(c, time));
	}
	return time;
}

int main(int argc, char **argv)
{
	g_autofree char *program = g_canonicalize_filename("server", NULL);
	const char *functions[MAX_FUNCTIONS + 1] = {};
	uint64_t period, time = 2000;
	struct capture c;

	g_assert_true(argc > 3 && argc - 3 <= MAX_FUNCTIONS);
	period = strtoull(argv[2], NULL, 10);
	capture_init(&c);
	c.trace_attr.sample_period = period;
	perf_set_feature(&c, FEATURE_HOSTNAME, argv[1]);
	perf_add_build_id(&c, program, BUILD_ID);
	perf_comm(&c, &ann);
	perf_mmap(&c, &ann, BASE, ELF_TEXT + MAX_FUNCTIONS * FUNCTION_SIZE,
		  program);
	mark_start(&c, 1000, &ann);
	for (int i = 0; i < argc - 3; i++) {
		char *rest = argv[3 + i];
		uint64_t operations;

		functions[i] = strsep(&rest, ":");
		operations = strtoull(strsep(&rest, ":"), NULL, 10);
		time = add_samples(&c, time,
				   BASE + ELF_TEXT + i * FUNCTION_SIZE,
				   operations / period,
				   strtoull(rest, NULL, 10) / period);
	}
	mark_stop(&c, time + 1000, &ann);
	elf_save(program, BASE, functions, BUILD_ID);
	capture_save(&c);
	capture_deinit(&c);
	return 0;
}
