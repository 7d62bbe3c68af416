/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_CHARDEV_H
#define TMK_CHARDEV_H

int tmk_chardev_init(void);
void tmk_chardev_exit(void);

#endif /* TMK_CHARDEV_H */
