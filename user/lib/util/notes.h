/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user should hear about a decode that went on. Thread safe. */
#ifndef TMK_UTIL_NOTES_H
#define TMK_UTIL_NOTES_H

#include "util/error.h"

struct tmk_notes;

struct tmk_notes *tmk_notes_create(void);
/* Starts as a copy of @parent, and fails if that fails later. */
struct tmk_notes *tmk_notes_fork(struct tmk_notes *parent);
void tmk_notes_destroy(struct tmk_notes *notes);

/* While threads are expected, what they add is sorted, so that chance has no say. */
void tmk_notes_expect_threads(struct tmk_notes *notes, bool expected);

/* A limit on what could be said. The same sentence is kept once. */
void tmk_note(struct tmk_notes *notes, const char *fmt, ...) __printf(2, 3);

/* The same where it is called often. @flag is a bool that is set atomically. */
#define tmk_note_once(notes, flag, ...)                                 \
	do {                                                            \
		if (!__atomic_exchange_n(flag, true, __ATOMIC_RELAXED)) \
			tmk_note(notes, __VA_ARGS__);                   \
	} while (0)
/* A part of the input that could not be read. */
void tmk_note_damage(struct tmk_notes *notes, const char *fmt, ...)
	__printf(2, 3);

/* A limit that applies to so many things. @what is a plural. */
void tmk_note_count(struct tmk_notes *notes, const char *what, u64 count);
/* Data that never reached the capture. @what is a plural. */
void tmk_note_loss(struct tmk_notes *notes, int cpu, const char *what,
		   u64 count);

/*
 * The system failed, as when descriptors run out, where no error can be
 * returned. The command then fails with the first such message.
 */
void tmk_note_failure(struct tmk_notes *notes, const char *fmt, ...)
	__printf(2, 3);

/* For a file that is optional: only a lack of memory or descriptors is fatal. */
void tmk_note_if_exhausted(struct tmk_notes *notes,
			   const struct tmk_error *err);
/* The same, and any other cause is noted as damage. */
void tmk_note_unreadable(struct tmk_notes *notes, const struct tmk_error *err);
/* Fails with the first such message, if there is one. */
int tmk_notes_check(struct tmk_notes *notes, struct tmk_error *err);

bool tmk_notes_have_loss(const struct tmk_notes *notes);

/* An array of struct tidemark_note, losses last. It owns their texts. */
GArray *tmk_notes_list(const struct tmk_notes *notes);

#endif /* TMK_UTIL_NOTES_H */
