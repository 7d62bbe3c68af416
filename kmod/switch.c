// SPDX-License-Identifier: GPL-2.0-only
/*
 * A marker brackets a context switch. The probe on sched_switch runs as the old
 * task and takes the first stamp. The hook at the entry of finish_task_switch()
 * runs as the new task, takes the second and writes the record. Interrupts are
 * off and the runqueue is locked from one to the other.
 *
 * The decoder gives an address in the probe to the old task, and one in the
 * hook to the new. So neither calls anything before its stamp, and they share
 * no code.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/moduleparam.h>
#include <linux/sched.h>
#include <trace/events/sched.h>

#include "arch.h"
#include "compat.h"
#include "ring.h"
#include "internal.h"

#define TMK_HOOK_TRIES 10

static enum tmk_hook tmk_hook_attached;
static unsigned long tmk_hook_caller;
/* The same, or 0 while other tracers are in doubt: the hook then flags every marker. */
static unsigned long tmk_trusted_caller __read_mostly;

static __always_inline u32 tmk_switch_reason(struct task_struct *prev,
					     bool preempt, unsigned int state)
{
	/* A signal can keep a task runnable that was about to sleep. */
	if (unlikely(preempt) || unlikely(!tmk_task_state(prev)))
		return 0;
	if (likely(state & TASK_INTERRUPTIBLE))
		return TMK_SWITCH_PREV_SLEEPS;
	if (state & TASK_DEAD)
		return TMK_SWITCH_PREV_DEAD;
	/* An idle kernel thread is uninterruptible too, but adds no load. */
	if ((state & TASK_IDLE) == TASK_UNINTERRUPTIBLE ||
	    state & (TASK_RTLOCK_WAIT | TASK_FROZEN))
		return TMK_SWITCH_PREV_UNINTERRUPTIBLE;
	return TMK_SWITCH_PREV_SLEEPS;
}

static __always_inline void tmk_switch_depart(struct tmk_ring *ring,
					      struct task_struct *prev,
					      bool preempt,
					      unsigned int prev_state)
{
	u32 pid = prev->tgid, tid = prev->pid;

	ring->departure.pid = pid;
	ring->departure.tid = tid;
	ring->departure.header.flags =
		tmk_switch_reason(prev, preempt, prev_state);
}

/* All loads come first: for all the compiler knows, @record overlaps them. */
static __always_inline void tmk_switch_fill(struct tmk_ring *ring,
					    struct task_struct *next, u64 begin,
					    u64 end)
{
	u32 prev_pid = ring->departure.pid, prev_tid = ring->departure.tid;
	struct tmk_record_header header = ring->departure.header;
	u32 next_pid = next->tgid, next_tid = next->pid;
	struct tmk_ring_control *control = ring->control;
	u64 head = ring->head;
	struct tmk_record_switch *record = (void *)(ring->lap + head);

	record->header = header;
	record->begin = begin;
	record->end = end;
	record->prev_pid = prev_pid;
	record->prev_tid = prev_tid;
	record->next_pid = next_pid;
	record->next_tid = next_tid;
	ring->written.switches++;
	tmk_ring_publish(ring, control, head + sizeof(*record));
}

static __always_inline void tmk_switch_write(struct tmk_ring *ring,
					     struct task_struct *next,
					     u64 begin, u64 end)
{
	const u64 size = sizeof(struct tmk_record_switch);

	if (likely(tmk_ring_has_room(ring, size))) {
		tmk_switch_fill(ring, next, begin, end);
		return;
	}
	if (tmk_ring_make_room(ring, size, TMK_RING_SPARE))
		tmk_switch_fill(ring, next, begin, end);
	else
		tmk_ring_lose(ring, TMK_LOST_FULL, true, begin, end);
	tmk_ring_kick(ring);
}

/*
 * Only while attaching, when no ring takes records yet. Short of memory,
 * ftrace_set_filter() can report success and leave the filter empty. The hook
 * then runs in every function, first as the old task, and that must not count.
 */
static __always_inline void tmk_hook_note_caller(struct tmk_ring *ring,
						 unsigned long caller)
{
	if (!READ_ONCE(tmk_hook_caller) && current->pid != ring->departure.tid)
		WRITE_ONCE(tmk_hook_caller, caller);
}

static __always_inline void tmk_switch_arrive(u64 end, unsigned long caller)
{
	struct tmk_ring *ring = raw_cpu_ptr(&tmk_rings);
	u64 begin = ring->departure.begin;

	/* The probe is not attached yet, or this CPU is not marked online. */
	if (unlikely(!begin))
		return;
	ring->departure.begin = 0;

	if (tmk_arch_has_nmis() &&
	    unlikely(tmk_arch_nmi_count() != ring->departure.nmi_count))
		ring->departure.header.flags |= TMK_SWITCH_INTERRUPTED;
	if (unlikely(caller != READ_ONCE(tmk_trusted_caller))) {
		tmk_hook_note_caller(ring, caller);
		ring->departure.header.flags |= TMK_SWITCH_DETOUR;
	}
	tmk_switch_write(ring, current, begin, end);
}

static notrace void tmk_switch_probe(void *data, bool preempt,
				     struct task_struct *prev,
				     TMK_SWITCH_PROTO(next, prev_state))
{
	struct tmk_ring *ring = raw_cpu_ptr(&tmk_rings);

	if (unlikely(ring->departure.begin))
		tmk_ring_check_hook(ring, tmk_arch_counter());
	tmk_switch_depart(ring, prev, preempt,
			  tmk_prev_state(prev, prev_state));
	if (tmk_arch_has_nmis())
		ring->departure.nmi_count = tmk_arch_nmi_count();
	ring->departure.begin = tmk_arch_counter();
}

/* With no hook to follow, the probe writes the record itself. */
static notrace void tmk_switch_lone_probe(void *data, bool preempt,
					  struct task_struct *prev,
					  TMK_SWITCH_PROTO(next, prev_state))
{
	struct tmk_ring *ring = raw_cpu_ptr(&tmk_rings);
	u64 now = tmk_arch_counter_stable();

	tmk_switch_depart(ring, prev, preempt,
			  tmk_prev_state(prev, prev_state));
	tmk_switch_write(ring, next, now, now);
}

static notrace void tmk_switch_ftrace_hook(unsigned long ip,
					   unsigned long parent_ip,
					   struct ftrace_ops *ops,
					   struct TMK_FTRACE_REGS *regs)
{
	u64 end = tmk_arch_counter();

	tmk_switch_arrive(end, _RET_IP_);
}

static notrace int tmk_switch_kprobe_hook(struct kprobe *kprobe,
					  struct pt_regs *regs)
{
	u64 end = tmk_arch_counter();

	tmk_switch_arrive(end, _RET_IP_);
	return 0;
}
NOKPROBE_SYMBOL(tmk_switch_kprobe_hook);

#ifdef CONFIG_DYNAMIC_FTRACE
static struct ftrace_ops tmk_ftrace_ops;

static int tmk_ftrace_attach(void)
{
	/* Compilers add suffixes to the name. The parser writes to this. */
	char glob[] = "finish_task_switch*";
	int err;

	tmk_ftrace_ops = (struct ftrace_ops){
		.func = tmk_switch_ftrace_hook,
		/* Or kernel.ftrace_enabled=0 would silently stop the hook. */
		.flags = FTRACE_OPS_FL_PERMANENT | FTRACE_OPS_FL_RECURSION_SAFE,
	};
	err = ftrace_set_filter(&tmk_ftrace_ops, glob, strlen(glob), 1);
	if (!err)
		err = register_ftrace_function(&tmk_ftrace_ops);
	if (err)
		ftrace_free_filter(&tmk_ftrace_ops);
	return err;
}

static void tmk_ftrace_detach(void)
{
	unregister_ftrace_function(&tmk_ftrace_ops);
	ftrace_free_filter(&tmk_ftrace_ops);
}
#else
static int tmk_ftrace_attach(void)
{
	return -EOPNOTSUPP;
}

static void tmk_ftrace_detach(void)
{
}
#endif

static struct kprobe tmk_kprobe;

/* Its presence keeps the kprobe from being optimized, which changes the caller. */
static notrace void tmk_kprobe_post(struct kprobe *kprobe, struct pt_regs *regs,
				    unsigned long flags)
{
}
NOKPROBE_SYMBOL(tmk_kprobe_post);

static int tmk_kprobe_attach_at(const char *name, unsigned int offset)
{
	tmk_kprobe = (struct kprobe){
		.symbol_name = name,
		.offset = offset,
		.pre_handler = tmk_switch_kprobe_hook,
		.post_handler = offset ? tmk_kprobe_post : NULL,
	};
	return register_kprobe(&tmk_kprobe);
}

/*
 * Where a kprobe at the entry would go through ftrace, take the instruction
 * after ftrace's. The other kind needs memory to be unregistered, and without
 * that it stays, to crash the kernel once the module is gone.
 */
static int tmk_kprobe_attach_to(const char *name)
{
	int err = tmk_kprobe_attach_at(name, TMK_KPROBE_OFFSET);

	if (err == -EILSEQ && TMK_KPROBE_OFFSET > 0)
		err = tmk_kprobe_attach_at(name, TMK_LANDING_PAD_SIZE +
							 TMK_KPROBE_OFFSET);
	return err;
}

static int tmk_kprobe_attach(void)
{
	static const char *const names[] = {
		"finish_task_switch",
		"finish_task_switch.isra.0",
		"finish_task_switch.constprop.0",
	};
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		err = tmk_kprobe_attach_to(names[i]);
		if (!err || err == -ENOMEM)
			break;
	}
	return err;
}

static void tmk_kprobe_detach(void)
{
	unregister_kprobe(&tmk_kprobe);
}

/* From best to worst. */
static const struct tmk_method {
	const char *name;
	void *probe;
	void *hook;
	int (*attach)(void);
	void (*detach)(void);
} tmk_methods[] = {
	[TMK_HOOK_NONE] = { "auto" },
	[TMK_HOOK_FTRACE] = { "ftrace", tmk_switch_probe,
			      tmk_switch_ftrace_hook, tmk_ftrace_attach,
			      tmk_ftrace_detach },
	[TMK_HOOK_KPROBE] = { "kprobe", tmk_switch_probe,
			      tmk_switch_kprobe_hook, tmk_kprobe_attach,
			      tmk_kprobe_detach },
	[TMK_HOOK_TRACEPOINT] = { "tracepoint", tmk_switch_lone_probe },
};

static unsigned int tmk_hook_forced;

static int tmk_hook_param_set(const char *value, const struct kernel_param *kp)
{
	unsigned int hook;

	for (hook = 0; hook < ARRAY_SIZE(tmk_methods); hook++) {
		if (sysfs_streq(value, tmk_methods[hook].name)) {
			WRITE_ONCE(tmk_hook_forced, hook);
			return 0;
		}
	}
	return -EINVAL;
}

static int tmk_hook_param_get(char *buffer, const struct kernel_param *kp)
{
	return scnprintf(buffer, PAGE_SIZE, "%s\n",
			 tmk_methods[READ_ONCE(tmk_hook_forced)].name);
}

static const struct kernel_param_ops tmk_hook_param_ops = {
	.set = tmk_hook_param_set,
	.get = tmk_hook_param_get,
};
module_param_cb(hook, &tmk_hook_param_ops, NULL, 0644);
MODULE_PARM_DESC(hook, "Switch hook: auto, ftrace, kprobe or tracepoint");

/* A kprobe can register and never fire. Sleeping causes a switch to see. */
static bool tmk_hook_fires(void)
{
	unsigned int i;

	for (i = 0; i < TMK_HOOK_TRIES && !READ_ONCE(tmk_hook_caller); i++)
		schedule_timeout_uninterruptible(1);
	return READ_ONCE(tmk_hook_caller);
}

static void tmk_method_detach(const struct tmk_method *method)
{
	tmk_probe_detach(&(struct tmk_probe){ "sched_switch", method->probe });
	if (method->hook)
		method->detach();
	tracepoint_synchronize_unregister();
	tmk_hook_caller = 0;
	tmk_trusted_caller = 0;
}

static int tmk_method_attach(const struct tmk_method *method)
{
	const struct tmk_probe probe = { "sched_switch", method->probe };
	unsigned int cpu;
	int err;

	if (!method->hook)
		return tmk_probe_attach(&probe);
	/* The workarounds are calls, which a bracket must not contain. */
	if (tmk_arch_counter_errata())
		return -EOPNOTSUPP;

	/*
	 * The hook idles until the probe is there, and so never takes for its
	 * caller one of those that ftrace uses while it patches.
	 */
	for_each_possible_cpu(cpu)
		per_cpu_ptr(&tmk_rings, cpu)->departure.begin = 0;
	err = method->attach();
	if (err)
		return err;
	err = tmk_probe_attach(&probe);
	if (err) {
		method->detach();
		return err;
	}
	if (!tmk_hook_fires()) {
		tmk_method_detach(method);
		return -ETIMEDOUT;
	}
	return 0;
}

int tmk_switch_attach(void)
{
	unsigned int forced = READ_ONCE(tmk_hook_forced), hook;
	int err;

	check_trace_callback_type_sched_switch(tmk_switch_probe);
	check_trace_callback_type_sched_switch(tmk_switch_lone_probe);

	for (hook = TMK_HOOK_FTRACE; hook < ARRAY_SIZE(tmk_methods); hook++) {
		if (forced && hook != forced)
			continue;
		err = tmk_method_attach(&tmk_methods[hook]);
		if (!err) {
			tmk_hook_attached = hook;
			tmk_switch_doubt(false);
			return 0;
		}
		/* This may pass, so it is no reason to take a worse hook. */
		if (err == -ENOMEM)
			return err;
		pr_info("cannot use the %s hook: %pe\n", tmk_methods[hook].name,
			ERR_PTR(err));
	}
	return -EOPNOTSUPP;
}

void tmk_switch_detach(void)
{
	tmk_method_detach(&tmk_methods[tmk_hook_attached]);
	tmk_hook_attached = TMK_HOOK_NONE;
}

void tmk_switch_doubt(bool doubt)
{
	WRITE_ONCE(tmk_trusted_caller, doubt ? 0 : READ_ONCE(tmk_hook_caller));
}

void tmk_switch_get_info(struct tmk_switch_info *info)
{
	const struct tmk_method *method = &tmk_methods[tmk_hook_attached];

	info->hook = tmk_hook_attached;
	info->probe_address = (unsigned long)method->probe;
	info->hook_address = (unsigned long)method->hook;
	info->hook_caller = READ_ONCE(tmk_hook_caller);
}
