// SPDX-License-Identifier: GPL-2.0-only
/* /dev/tidemark; uapi/tidemark.h has the contract. */
#include <linux/capability.h>
#include <linux/log2.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "internal.h"
#include "ring.h"

static int tmk_open(struct inode *inode, struct file *file)
{
	if (!perfmon_capable() || !tmk_recording_visible())
		return -EPERM;
	return nonseekable_open(inode, file);
}

static int tmk_release(struct inode *inode, struct file *file)
{
	tmk_recording_release(file);
	return 0;
}

static int tmk_ioctl_start(struct file *file, struct tmk_start __user *arg)
{
	struct tmk_start start;
	u32 size;
	int err;

	if (get_user(size, &arg->size))
		return -EFAULT;
	if (size < offsetofend(struct tmk_start, ring_size) || size > PAGE_SIZE)
		return -EINVAL;
	err = copy_struct_from_user(&start, sizeof(start), arg, size);
	if (err)
		return err;
	if (start.flags & ~TMK_START_FLAGS ||
	    !(start.flags & TMK_START_GROUP_MOVES) ||
	    !is_power_of_2(start.ring_size) || start.ring_size < PAGE_SIZE ||
	    start.ring_size > TMK_RING_SIZE_MAX)
		return -EINVAL;
	return tmk_recording_start(file, start.ring_size, start.flags);
}

static long tmk_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	switch (cmd) {
	case TMK_IOC_START:
		return tmk_ioctl_start(file, (void __user *)arg);
	case TMK_IOC_STOP:
	case TMK_IOC_CHANGES:
		return arg ? -EINVAL : tmk_recording_control(file, cmd, 0);
	case TMK_IOC_VOUCH:
		return tmk_recording_control(file, cmd, arg);
	default:
		return -ENOTTY;
	}
}

static int tmk_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (!tmk_recording_owned_by(file))
		return -EINVAL;
	return tmk_rings_mmap(vma);
}

static __poll_t tmk_poll(struct file *file, poll_table *wait)
{
	__poll_t events = 0;

	/* Also before the start, since epoll passes @wait only once. */
	tmk_rings_poll_wait(file, wait);
	if (!tmk_recording_owned_by(file))
		return EPOLLERR;
	if (tmk_watch_has_news())
		events |= EPOLLPRI;
	if (tmk_rings_are_filling())
		events |= EPOLLIN | EPOLLRDNORM;
	if (!tmk_recording_running())
		events |= EPOLLHUP;
	return events;
}

static const struct file_operations tmk_fops = {
	.owner = THIS_MODULE,
	.open = tmk_open,
	.release = tmk_release,
	.unlocked_ioctl = tmk_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = tmk_mmap,
	.poll = tmk_poll,
};

static struct miscdevice tmk_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = TMK_DEVICE_NAME,
	.fops = &tmk_fops,
	.mode = 0600,
};

int __init tmk_chardev_init(void)
{
	return misc_register(&tmk_device);
}

void tmk_chardev_exit(void)
{
	misc_deregister(&tmk_device);
}
