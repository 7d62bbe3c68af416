/* SPDX-License-Identifier: GPL-2.0-only */
/* The places in programs that get a uprobe, and how they are found. */
#ifndef TMK_FLIGHT_SITES_H
#define TMK_FLIGHT_SITES_H

#include "flight/calls.bpf.h"
#include "flight/program.h"

struct tmk_site {
	u64 address;
	const struct tmk_program *program;
	u64 semaphore; /* the address of a USDT probe's, or 0 */
	unsigned int roles; /* enum tmk_role */
	unsigned int trigger;
};

static inline void tmk_sites_add(GArray *sites,
				 const struct tmk_program *program, u64 address,
				 unsigned int roles)
{
	struct tmk_site site = { address, program, 0, roles, 0 };

	if (tmk_program_is_go(program, address))
		site.roles |= TMK_ROLE_GO;
	g_array_append_val(sites, site);
}

/* Adds the sites of the USDT probe [PROVIDER:]NAME. Returns false if there is none. */
bool tmk_sites_add_usdt(GArray *sites, const struct tmk_program *program,
			const char *name, unsigned int roles);

/*
 * Adds what it takes to time the calls of @functions, which are of struct
 * tmk_symbol and include the cold parts. If some exit can have no probe, the
 * direct callers' return addresses get one, and are appended to @returns as
 * struct tmk_bpf_return.
 */
int tmk_sites_add_calls(GArray *sites, const struct tmk_program *program,
			const GArray *functions, GArray *returns,
			struct tmk_error *err);

/* Adds the entries alone. */
int tmk_sites_add_entries(GArray *sites, const struct tmk_program *program,
			  const GArray *functions, unsigned int roles,
			  struct tmk_error *err);

/* Adds the places where execution goes on after a longjmp, an exception or a panic. */
void tmk_sites_add_landings(GArray *sites, const struct tmk_program *program);

#endif /* TMK_FLIGHT_SITES_H */
