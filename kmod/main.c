// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "internal.h"

static int __init tmk_init(void)
{
	int err;

	tmk_counter_init();
	err = tmk_netlink_init();
	if (err)
		return err;
	err = tmk_chardev_init();
	if (err)
		tmk_netlink_exit();
	return err;
}
module_init(tmk_init);

static void __exit tmk_exit(void)
{
	tmk_chardev_exit();
	tmk_netlink_exit();
}
module_exit(tmk_exit);

MODULE_DESCRIPTION("Context switch markers for hardware traces");
MODULE_LICENSE("GPL");
