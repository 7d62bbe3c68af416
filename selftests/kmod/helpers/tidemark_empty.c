// SPDX-License-Identifier: GPL-2.0-only
/* Code that can come and go. */
#include <linux/module.h>

static int __init empty_init(void)
{
	return 0;
}
module_init(empty_init);

static void __exit empty_exit(void)
{
}
module_exit(empty_exit);

MODULE_DESCRIPTION("A module that does nothing, for the selftests of tidemark");
MODULE_LICENSE("GPL");
