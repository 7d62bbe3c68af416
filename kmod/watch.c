// SPDX-License-Identifier: GPL-2.0-only
/*
 * Another tracer can put its own code between a switch and our hook, and the
 * hook cannot see that. Nor does the kernel tell a module about other tracers.
 * So kprobes here notice when one is about to change, and markers are flagged
 * from then until the reader has looked at the new state.
 */
#include <linux/irq_work.h>
#include <linux/kprobes.h>

#include "ring.h"
#include "internal.h"

/*
 * Each of these runs before the change takes effect, and under ftrace's or the
 * kprobes' lock. The compiler may have added a suffix to a name.
 */
static const char *const tmk_watched[] = {
	"__register_ftrace_function", "__ftrace_hash_rec_update",
	"stop_machine_cpuslocked", /* which arms and disarms a kprobe */
};

static struct kprobe tmk_watches[ARRAY_SIZE(tmk_watched)];
static char tmk_watch_names[ARRAY_SIZE(tmk_watched)][48];
static unsigned int tmk_watch_count;

static DEFINE_RAW_SPINLOCK(tmk_watch_lock);
static int tmk_changes;
static int tmk_changes_told;
static struct irq_work tmk_watch_wakeup;

static void tmk_watch_wake(struct irq_work *work)
{
	tmk_rings_wake();
}

static int tmk_watch_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&tmk_watch_lock, flags);
	WRITE_ONCE(tmk_changes, (tmk_changes + 1U) & INT_MAX);
	tmk_switch_doubt(true);
	raw_spin_unlock_irqrestore(&tmk_watch_lock, flags);
	/* A hook that runs after the other tracer's code has to see the doubt. */
	smp_mb();
	irq_work_queue(&tmk_watch_wakeup);
	return 0;
}

static int tmk_watch_function(unsigned int index)
{
	/* A partial copy comes first, since callers may have the rest inlined. */
	static const char *const suffixes[] = { ".part.0", "", ".isra.0" };
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(suffixes); i++) {
		snprintf(tmk_watch_names[index], sizeof(tmk_watch_names[index]),
			 "%s%s", tmk_watched[index], suffixes[i]);
		tmk_watches[index] = (struct kprobe){
			.symbol_name = tmk_watch_names[index],
			.pre_handler = tmk_watch_hit,
		};
		err = register_kprobe(&tmk_watches[index]);
		if (!err || err == -ENOMEM)
			return err;
	}
	return -EOPNOTSUPP;
}

int tmk_watch_attach(void)
{
	int err;

	/* Elsewhere the decoder does not rely on knowing all code before the hook. */
	if (!IS_ENABLED(CONFIG_ARM64))
		return -EOPNOTSUPP;
	init_irq_work(&tmk_watch_wakeup, tmk_watch_wake);
	tmk_changes_told = -1;
	tmk_switch_doubt(true);
	for (; tmk_watch_count < ARRAY_SIZE(tmk_watched); tmk_watch_count++) {
		err = tmk_watch_function(tmk_watch_count);
		if (err) {
			tmk_watch_detach();
			return err;
		}
	}
	return 0;
}

void tmk_watch_detach(void)
{
	if (!tmk_watch_count)
		return;
	while (tmk_watch_count) {
		WRITE_ONCE(tmk_watch_count, tmk_watch_count - 1);
		unregister_kprobe(&tmk_watches[tmk_watch_count]);
	}
	irq_work_sync(&tmk_watch_wakeup);
}

bool tmk_watch_has_news(void)
{
	return READ_ONCE(tmk_watch_count) &&
	       READ_ONCE(tmk_changes) != READ_ONCE(tmk_changes_told);
}

int tmk_watch_changes(void)
{
	if (!tmk_watch_count)
		return -EINVAL;
	WRITE_ONCE(tmk_changes_told, READ_ONCE(tmk_changes));
	/* This only takes the kprobes' lock. The reader's check takes ftrace's. */
	enable_kprobe(tmk_watches);
	return tmk_changes_told;
}

int tmk_watch_vouch(unsigned long changes)
{
	int err = -ESTALE;

	if (!tmk_watch_count)
		return -EINVAL;
	/* A switch that has been through a probe that is now gone ends first. */
	synchronize_rcu();
	raw_spin_lock_irq(&tmk_watch_lock);
	if (changes == tmk_changes) {
		tmk_switch_doubt(false);
		err = 0;
	}
	raw_spin_unlock_irq(&tmk_watch_lock);
	return err;
}
