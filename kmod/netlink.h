/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_NETLINK_H
#define TMK_NETLINK_H

int tmk_netlink_init(void);
void tmk_netlink_exit(void);

#endif /* TMK_NETLINK_H */
