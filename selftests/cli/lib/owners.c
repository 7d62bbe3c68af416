// SPDX-License-Identifier: GPL-2.0-only
#include "owners.h"

#include "kernel.h"
#include "run.h"
#include "spe.h"

/* Interned, so that tests have nothing to free. */
static const char *keep(char *text)
{
	g_autofree char *owned = text;

	return g_intern_string(owned);
}

const char *exactly(const struct task *task)
{
	return keep(g_strdup_printf("%u,%u,exact,", task->pid, task->tid));
}

const char *either(const struct task *a, const struct task *b)
{
	return keep(g_strdup_printf("%u,%u,ambiguous,%u|%u,%u,ambiguous,%u",
				    a->pid, a->tid, b->tid, b->pid, b->tid,
				    a->tid));
}

const char *nobody(void)
{
	return ",,unknown,";
}

const char *never_wrong(const struct task *owner, const struct task *other)
{
	return keep(
		g_strconcat(exactly(owner), "|", either(owner, other), NULL));
}

void next_row(struct capture *c, const char *owner)
{
	g_ptr_array_add(c->owners, (char *)owner);
}

void sample(struct capture *c, uint64_t time, const char *function,
	    const char *owner)
{
	spe(c, .time = time, .pc = function ? kernel_pc(function) : USER_PC);
	next_row(c, owner);
}

void expect_owners_from(const struct capture *c, const char *arguments)
{
	run_ok("tidemark script --format csv -F pid,tid,confidence,other_tid %s",
	       arguments);
	expect_row_list((const char *const *)c->owners->pdata, c->owners->len);
}

void expect_owners(struct capture *c)
{
	capture_save(c);
	expect_owners_from(c, "capture");
}
