// SPDX-License-Identifier: GPL-2.0-only
#include "why/journal.h"

#include "analysis/stretches.h"
#include "util/text.h"
#include "why/packing.h"

/* 10 MiB. A flight recorder's window seldom has more. */
#define ENTRIES_IN_MEMORY (1 << 18)

struct handler {
	const char *name;
	u32 number;
	u8 source; /* what it handles, by its name */
	bool is_device;
};

static void classify(struct handler *handler)
{
	static const char *const timers[] = { "timer", "TIMER", NULL };
	static const char *const disks[] = { "BLOCK softirq",
					     "IRQ_POLL softirq",
					     "-req",
					     "nvme",
					     "ahci",
					     "ata_",
					     "mmc",
					     "megasas",
					     "mpt3sas",
					     "blkif",
					     NULL };
	static const char *const between_cpus[] = { "IPI", "reschedule",
						    "call_function", "irq_work",
						    NULL };

	if (tmk_contains_any(handler->name, timers))
		handler->source = TMK_WAKE_TIMER;
	else if (tmk_contains_any(handler->name, disks))
		handler->source = TMK_WAKE_DISK;
	else if (!strcmp(handler->name, "NET_RX softirq"))
		handler->source = TMK_WAKE_NETWORK;
	else
		handler->is_device =
			*handler->name &&
			!tmk_contains_any(handler->name, between_cpus);
}

static const struct handler *handler_of(struct tmk_journal *journal,
					const char *name)
{
	struct handler *handler = tmk_set_get(journal->handlers, &name);

	if (!handler->number) {
		handler->number = journal->names->len;
		g_ptr_array_add(journal->names, (char *)name);
		classify(handler);
	}
	return handler;
}

/*
 * NET_RX handles the packets of a device, and also those that a thread has just sent
 * over loopback. Only a device's packets come with its interrupt.
 */
static enum tmk_wake_source find_sender(struct tmk_journal *journal,
					const struct tmk_stretch *sleep)
{
	const struct tmk_task *under = sleep->interrupted;

	if (sleep->earlier_irq)
		return handler_of(journal, sleep->earlier_irq)->is_device ?
			       TMK_WAKE_NETWORK :
			       TMK_WAKE_UNKNOWN;
	return under && under->ids.tid && !under->is_kthread ?
		       TMK_WAKE_OWN_SEND :
		       TMK_WAKE_UNKNOWN;
}

static void spill(struct tmk_journal *journal)
{
	GArray *entries = journal->entries;
	size_t size;

	if (!journal->scratch) {
		journal->packed =
			g_malloc_n(ENTRIES_IN_MEMORY, TMK_PACKED_ENTRY_SIZE);
		journal->scratch = tmk_file_create_scratch(
			"the threads' history", journal->err);
	}
	size = tmk_pack_entries((const void *)entries->data, entries->len,
				journal->packed);
	journal->status = journal->scratch ?
				  tmk_file_append(journal->scratch,
						  journal->packed, size,
						  journal->err) :
				  -EIO;
	g_array_append_val(journal->pages, journal->spilled);
	journal->spilled += size;
	entries->len = 0;
}

static void read_last_page(struct tmk_journal *journal)
{
	u64 offset = g_array_index(journal->pages, u64, --journal->pages->len);

	journal->status =
		tmk_file_read(journal->scratch, offset, journal->packed,
			      journal->spilled - offset, journal->err);
	journal->spilled = offset;
	if (journal->status)
		return;
	journal->entries->len = ENTRIES_IN_MEMORY;
	tmk_unpack_entries(journal->packed, ENTRIES_IN_MEMORY,
			   (void *)journal->entries->data);
}

/* Only what precedes a loss of records is told late. It is left out, and so unknown. */
static struct tmk_journal_entry *add(struct tmk_journal *journal,
				     enum tmk_entry_kind kind, u64 begin,
				     u64 end, int cpu)
{
	struct tmk_journal_entry *entry;

	if (begin == end || end <= journal->period.from ||
	    begin >= journal->period.until || end < journal->last_end ||
	    journal->status)
		return NULL;
	if (journal->entries->len == ENTRIES_IN_MEMORY)
		spill(journal);
	journal->last_end = end;
	entry = &g_array_index(journal->entries, struct tmk_journal_entry,
			       journal->entries->len++);
	*entry = (struct tmk_journal_entry){
		.begin = begin, .end = end, .cpu = (int16_t)cpu, .kind = kind
	};
	return entry;
}

static u32 lifetime_of(const struct tmk_task *task)
{
	return task ? tmk_task_index(task) + 1 : 0;
}

static void describe_sleep(struct tmk_journal *journal,
			   const struct tmk_stretch *sleep,
			   struct tmk_journal_entry *entry)
{
	const struct handler *handler =
		sleep->irq ? handler_of(journal, sleep->irq) : NULL;

	entry->address = sleep->address;
	entry->waker = lifetime_of(handler ? sleep->interrupted : sleep->waker);
	if (!handler)
		return;
	entry->name = handler->number;
	entry->wake_source = handler->source == TMK_WAKE_NETWORK ?
				     find_sender(journal, sleep) :
				     handler->source;
}

static enum tmk_entry_kind kind_of_wait(const struct tmk_stretch *wait)
{
	if (wait->state == TMK_PREEMPTED)
		return TMK_ENTRY_PREEMPTED;
	return tmk_is_first_stretch(wait) ? TMK_ENTRY_FIRST_WAIT :
					    TMK_ENTRY_WOKEN;
}

static void add_stretch(void *data, const struct tmk_stretch *s)
{
	struct tmk_journal *journal = data;
	struct tmk_journal_entry *entry = NULL;

	if (s->task == journal->subject) {
		tmk_period_add(&journal->life, MAX(s->begin, 1));
		tmk_period_add(&journal->life, MAX(s->end, 1));
	}
	if (s->state == TMK_RUNNING)
		entry = add(journal,
			    s->misses_irqs ? TMK_ENTRY_BLURRED_RUN :
					     TMK_ENTRY_RUN,
			    s->begin, s->end, s->cpu);
	else if (s->state == TMK_PREEMPTED || s->state == TMK_WOKEN)
		entry = add(journal, kind_of_wait(s), s->begin, s->end,
			    s->queue_cpu);
	else if (s->state == TMK_SLEEPING || s->state == TMK_UNINTERRUPTIBLE ||
		 s->has_slept)
		entry = add(journal, TMK_ENTRY_SLEEP, s->begin, s->end,
			    TMK_NO_CPU);
	if (!entry)
		return;
	entry->task = lifetime_of(s->task);
	if (entry->kind == TMK_ENTRY_SLEEP)
		describe_sleep(journal, s, entry);
}

static void add_interrupt(void *journal, const struct tmk_interrupt *interrupt)
{
	struct tmk_journal_entry *entry =
		interrupt->is_nested ?
			NULL :
			add(journal, TMK_ENTRY_INTERRUPT, interrupt->begin,
			    interrupt->end, interrupt->cpu);

	if (entry)
		entry->name = handler_of(journal, interrupt->name)->number;
}

static void add_idle(void *journal, int cpu, struct tmk_period period)
{
	add(journal, TMK_ENTRY_IDLE, period.from, period.until, cpu);
}

int tmk_journal_init(struct tmk_journal *journal, const struct tmk_query *query,
		     const struct tmk_task *subject, struct tmk_period period,
		     struct tmk_error *err)
{
	*journal = (struct tmk_journal){
		.period = period,
		.subject = subject,
		.entries = g_array_sized_new(FALSE, FALSE,
					     sizeof(struct tmk_journal_entry),
					     ENTRIES_IN_MEMORY),
		.pages = tmk_array_new(u64),
		.names = g_ptr_array_new(),
		.handlers = tmk_set_new(struct handler, number),
		.err = err,
	};
	g_ptr_array_add(journal->names, NULL);
	tmk_query_history(query,
			  &(struct tmk_listener){ .stretch = add_stretch,
						  .interrupt = add_interrupt,
						  .idle = add_idle,
						  .data = journal });
	return journal->status ?: tmk_query_check(query, err);
}

void tmk_journal_deinit(struct tmk_journal *journal)
{
	g_array_unref(journal->entries);
	tmk_file_close(journal->scratch);
	g_array_unref(journal->pages);
	g_free(journal->packed);
	g_ptr_array_unref(journal->names);
	tmk_set_destroy(journal->handlers);
}

const struct tmk_journal_entry *tmk_journal_peek(struct tmk_journal *journal)
{
	if (!journal->entries->len && journal->spilled && !journal->status)
		read_last_page(journal);
	return tmk_array_last(journal->entries, struct tmk_journal_entry);
}
