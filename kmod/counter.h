/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_COUNTER_H
#define TMK_COUNTER_H

#include <linux/types.h>

void tmk_counter_init(void);
u64 tmk_counter_step(void);

#endif /* TMK_COUNTER_H */
