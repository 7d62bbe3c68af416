/* SPDX-License-Identifier: GPL-2.0-only */
/* What a capture keeps of the running kernel. A failure leaves no file. */
#ifndef TMK_RECORD_KERNEL_H
#define TMK_RECORD_KERNEL_H

#include <libelf.h>

#include "record/netlink.h"
#include "record/recorder.h"
#include "util/file.h"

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
	bool has_module;
	GArray *ranges; /* see tmk_kernel_list_ranges() */
	GArray *segments; /* in the order of addresses; NULL without the text */
	u64 stamp; /* from just before it was read */
};

struct tmk_kcore {
	struct tmk_file file;
	Elf *elf;
};

/* Returns NULL if kcore does not have @range. Unmapped pages read as zeros. */
u8 *tmk_kcore_load(const struct tmk_kcore *kcore, struct tmk_text_range range);
/* The little-endian number of @size bytes there, or 0 if it cannot be read. */
u64 tmk_kcore_number(const struct tmk_kcore *kcore, u64 address, size_t size);

/*
 * Appends what tidemark's module finds to be executable. Without that, it appends
 * where modules lie, which serves only to notice a change. This is quick.
 */
void tmk_kernel_list_ranges(const struct tmk_kernel_copy *copy, GArray *ranges);

/* Without the module, these find the code outside the kernel proper. */
GArray *tmk_kernel_find_named_code(const char *kallsyms,
				   const struct tmk_kcore *kcore);
GArray *tmk_kernel_find_thunks(const GArray *segments,
			       const struct tmk_kcore *kcore);
u64 tmk_kernel_find_entry_alias(const char *kallsyms,
				const struct tmk_kcore *kcore);

/* Zero if the kernel proper has no such symbol. */
u64 tmk_kernel_address_of(const char *kallsyms, const char *name);
/* The lines of modules and BPF programs. Free them with g_strfreev(). */
char **tmk_kernel_outside_lines(const char *kallsyms);
/* Adds the names of the code that KPTI maps at @alias. */
void tmk_kernel_add_entry_alias(struct tmk_kernel_copy *copy, u64 alias);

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
 * that up to date. Unless @thorough, it looks only if its ranges have changed.
 */
int tmk_kernel_save_changes(struct tmk_kernel_copy *copy, bool thorough, int fd,
			    struct tmk_error *err);

/* These two do all that @options ask for, and warn of what cannot be had. */
void tmk_kernel_read(struct tmk_kernel_copy *copy,
		     const struct tmk_record_options *options);
void tmk_kernel_save(const struct tmk_kernel_copy *copy,
		     const struct tmk_record_options *options, int dir);

#endif
