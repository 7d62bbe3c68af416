/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_SWITCH_H
#define TMK_SWITCH_H

#include "uapi/tidemark.h"

struct tmk_switch_info {
	enum tmk_hook hook;
	unsigned long probe_address;
	unsigned long hook_address;
	unsigned long hook_caller;
};

/* The caller serialises these. */
int tmk_switch_attach(void);
void tmk_switch_detach(void);
void tmk_switch_get_info(struct tmk_switch_info *info);

/* While in doubt, every marker has TMK_SWITCH_DETOUR. */
void tmk_switch_doubt(bool doubt);

#endif /* TMK_SWITCH_H */
