/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_WATCH_H
#define TMK_WATCH_H

#include <linux/types.h>

int tmk_watch_attach(void);
void tmk_watch_detach(void);

/* The caller serialises these two with those above. */
int tmk_watch_changes(void);
int tmk_watch_vouch(unsigned long changes);

/* Whether there was a change that tmk_watch_changes() has not told. */
bool tmk_watch_has_news(void);

#endif
