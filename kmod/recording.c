// SPDX-License-Identifier: GPL-2.0-only
/* The one recording: who owns it, and the order in which it starts and stops. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/mutex.h>
#include <linux/pid_namespace.h>
#include <linux/security.h>
#include <linux/smp.h>

#include "internal.h"
#include "ring.h"

/* Protects these, and attaching and detaching. Taken before the hotplug lock. */
static DEFINE_MUTEX(tmk_lock);
static const struct file *tmk_owner;
static bool tmk_running;
static u32 tmk_flags; /* TMK_START_* */
static enum cpuhp_state tmk_hotplug_state;

/* Interrupts are off, so neither of these can run in the midst of a switch. */
static void tmk_cpu_start(void *unused)
{
	tmk_ring_open(this_cpu_ptr(&tmk_rings));
	tmk_task_write(current, TMK_RECORD_START);
}

static void tmk_cpu_stop(void *unused)
{
	tmk_task_write(current, TMK_RECORD_STOP);
	tmk_ring_close(this_cpu_ptr(&tmk_rings));
}

static int tmk_cpu_online(unsigned int cpu)
{
	/* An error would keep the CPU offline, which is not ours to decide. */
	if (tmk_ring_alloc(cpu))
		pr_warn("no memory for a ring: CPU %u has no markers\n", cpu);
	smp_call_function_single(cpu, tmk_cpu_start, NULL, true);
	return 0;
}

static int tmk_cpu_offline(unsigned int cpu)
{
	smp_call_function_single(cpu, tmk_cpu_stop, NULL, true);
	return 0;
}

static int tmk_cpus_start(void)
{
	unsigned int cpu;
	int ret;

	cpus_read_lock();
	for_each_online_cpu(cpu) {
		ret = tmk_ring_alloc(cpu);
		if (ret)
			goto out;
	}
	/* An IPI reaches even a CPU on which the hotplug thread would starve. */
	ret = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN,
						   "tidemark:online",
						   tmk_cpu_online,
						   tmk_cpu_offline);
	if (ret < 0)
		goto out;
	tmk_hotplug_state = ret;
	on_each_cpu(tmk_cpu_start, NULL, true);
	ret = 0;
out:
	cpus_read_unlock();
	return ret;
}

static void tmk_cpus_stop(void)
{
	cpus_read_lock();
	cpuhp_remove_state_nocalls_cpuslocked(tmk_hotplug_state);
	on_each_cpu(tmk_cpu_stop, NULL, true);
	cpus_read_unlock();
}

static int tmk_start(size_t ring_size, u32 flags)
{
	int err;

	tmk_rings_reset(ring_size);
	tmk_flags = flags;
	err = tmk_task_attach();
	if (err)
		goto free_rings;
	/* Its probe on sched_switch has to run before the one that opens a bracket. */
	err = tmk_activity_attach(flags);
	if (err)
		goto detach_tasks;
	err = tmk_switch_attach();
	if (err)
		goto detach_activity;
	err = flags & TMK_START_WATCH ? tmk_watch_attach() : 0;
	if (err)
		goto detach_switch;
	err = tmk_cpus_start();
	if (err)
		goto detach_watch;
	WRITE_ONCE(tmk_running, true);
	return 0;

detach_watch:
	tmk_watch_detach();
detach_switch:
	tmk_switch_detach();
detach_activity:
	tmk_activity_detach(flags);
detach_tasks:
	tmk_task_detach();
free_rings:
	tmk_rings_free();
	return err;
}

static void tmk_stop(void)
{
	tmk_cpus_stop();
	tmk_watch_detach();
	tmk_switch_detach();
	tmk_activity_detach(tmk_flags);
	tmk_task_detach();
	WRITE_ONCE(tmk_running, false);
	tmk_rings_wake();
}

int tmk_recording_start(const struct file *file, size_t ring_size, u32 flags)
{
	int err;

	if (mutex_lock_killable(&tmk_lock))
		return -EINTR;
	if (tmk_owner)
		err = tmk_owner == file ? -EALREADY : -EBUSY;
	else
		err = tmk_start(ring_size, flags);
	if (!err)
		/* Pairs with tmk_recording_owned_by(). */
		smp_store_release(&tmk_owner, file);
	mutex_unlock(&tmk_lock);
	/* A reader may have polled before the start. */
	tmk_rings_wake();
	return err;
}

int tmk_recording_control(const struct file *file, unsigned int cmd,
			  unsigned long arg)
{
	int ret = 0;

	if (mutex_lock_killable(&tmk_lock))
		return -EINTR;
	if (tmk_owner != file || !tmk_running)
		ret = -EINVAL;
	else if (cmd == TMK_IOC_CHANGES)
		ret = tmk_watch_changes();
	else if (cmd == TMK_IOC_VOUCH)
		ret = tmk_watch_vouch(arg);
	else
		tmk_stop();
	mutex_unlock(&tmk_lock);
	return ret;
}

void tmk_recording_release(const struct file *file)
{
	mutex_lock(&tmk_lock);
	if (tmk_owner == file) {
		if (tmk_running)
			tmk_stop();
		tmk_rings_free();
		WRITE_ONCE(tmk_owner, NULL);
	}
	mutex_unlock(&tmk_lock);
}

/* Lockless, because mmap() asks with the mmap lock held. */
bool tmk_recording_owned_by(const struct file *file)
{
	/* Pairs with tmk_recording_start(): the owner sees its rings. */
	return smp_load_acquire(&tmk_owner) == file;
}

bool tmk_recording_running(void)
{
	return READ_ONCE(tmk_running);
}

int tmk_recording_get_info(struct tmk_switch_info *info)
{
	if (mutex_lock_killable(&tmk_lock))
		return -EINTR;
	tmk_switch_get_info(info);
	mutex_unlock(&tmk_lock);
	return 0;
}

bool tmk_recording_visible(void)
{
	return task_active_pid_ns(current) == &init_pid_ns &&
	       !security_locked_down(LOCKDOWN_PERF);
}
