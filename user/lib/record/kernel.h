/* SPDX-License-Identifier: GPL-2.0-only */
/* What a capture keeps of the running kernel. A failure leaves no file. */
#ifndef TMK_RECORD_KERNEL_H
#define TMK_RECORD_KERNEL_H

#include "record/netlink.h"
#include "record/recorder.h"

/* Code as it was read. */
struct tmk_text_segment {
	u64 address;
	u64 size;
	u8 *bytes;
};

/* The kernel as it was last seen, so that later changes can be told. */
struct tmk_kernel_copy {
	char *kallsyms;
	struct tmk_text_range proper; /* the kernel's own text */
	/* With KPTI: the code that is mapped twice. */
	struct tmk_text_range entry;
	u64 entry_alias;
	GArray *ranges; /* what the module found to be executable */
	GArray *segments; /* in the order of addresses; NULL without the text */
	u64 stamp; /* from just before it was read */
};

/* Reads /proc/kallsyms, and adds the names of the code at the entry alias. */
int tmk_kernel_read_symbols(struct tmk_kernel_copy *copy,
			    struct tmk_error *err);
/* Then this reads the code from /proc/kcore, as it is patched right now. */
int tmk_kernel_read_text(struct tmk_kernel_copy *copy, struct tmk_error *err);
void tmk_kernel_copy_deinit(struct tmk_kernel_copy *copy);

int tmk_kernel_save_text(const struct tmk_kernel_copy *copy, int dir,
			 struct tmk_error *err);

/*
 * Appends to the marker file @fd what has changed since @copy was read, and brings
 * that up to date. Unless @thorough, it looks only if memory became executable.
 */
int tmk_kernel_save_changes(struct tmk_kernel_copy *copy, bool thorough, int fd,
			    struct tmk_error *err);

/* These two do all that @options ask for, and warn of what cannot be had. */
void tmk_kernel_read(struct tmk_kernel_copy *copy,
		     const struct tmk_record_options *options);
void tmk_kernel_save(const struct tmk_kernel_copy *copy,
		     const struct tmk_record_options *options, int dir);

#endif
