/* SPDX-License-Identifier: GPL-2.0-only */
/* If stdout is a terminal, sends it through $PAGER, or else less. */
#ifndef TMK_CLI_PAGER_H
#define TMK_CLI_PAGER_H

void cli_pager_start(void);

/* Gives stdout back once the user has left the pager. */
void cli_pager_wait(void);

#endif
