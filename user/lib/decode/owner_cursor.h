/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A decoder feeds its events to this cursor, which hands them on as rows.
 *
 * Flow and attribution need each other: a decoder must read a program to make
 * events, and the events tell whose program it is. Events wait here until later
 * ones can tell no more about them. To answer a decoder meanwhile, a copy of the
 * attributor looks ahead over those that wait. Its answers never reach a row.
 */
#ifndef TMK_DECODE_OWNER_CURSOR_H
#define TMK_DECODE_OWNER_CURSOR_H

#include "attrib/attribute.h"
#include "decode/shortcut.h"
#include "symbols/locator.h"

/* So many events stay in the first cache, if nothing after them can matter. */
#define TMK_FLUSH_MIN 64
/* A decoder flushes about this often in any case. */
#define TMK_FLUSH_USUAL 1024
/* And always at this count, even if it would rather wait for a stamp. */
#define TMK_FLUSH_MAX 32768
/* The code of more processes than this is not compared. */
#define TMK_MAX_PIDS 64

/* It may change the rows, which last until it returns. A failure ends the decode. */
typedef int (*tmk_rows_fn)(void *data, struct tmk_row *rows, size_t count);

struct tmk_owner_cursor {
	/* The decoder appends to these, and may complete those that still wait. */
	struct tmk_event *events; /* room for TMK_FLUSH_MAX */
	size_t count;
	size_t due; /* from this count on, ask tmk_owner_cursor_is_ready() */

	/* The decoder keeps these from chunk to chunk. */
	void *cache[TMK_SOURCES];
	struct tmk_sums *sums;
	struct tmk_shortcuts shortcuts; /* valid with @sums */

	tmk_rows_fn take;
	void *data;
	struct tmk_locator *locator;
	struct tmk_code no_code;
	struct tmk_row *rows; /* one for each event */
	struct tmk_attributor attributor; /* it has seen all flushed events */

	struct tmk_attributor ahead; /* a copy, which shares its caches */
	size_t seen; /* how many waiting events @ahead has seen */
	u32 sure_pid; /* its last answer, if that was exact */
	size_t checked; /* no switch lies between that answer and this event */
};

/* With a NULL @locator no code is read, and rows have only their events. */
void tmk_owner_cursor_init(struct tmk_owner_cursor *cursor,
			   const struct tmk_evidence_base *base,
			   struct tmk_locator *locator, tmk_rows_fn take,
			   void *data);
void tmk_owner_cursor_deinit(struct tmk_owner_cursor *cursor);

/* Forgets earlier events. None may be waiting. @buffer_tid is as in struct tmk_stream. */
void tmk_owner_cursor_restart(struct tmk_owner_cursor *cursor, u32 buffer_tid);

/*
 * Lists the processes that may run @next, the likeliest first, and returns how many.
 * If they are too many, or one of them is not known, it lists only TMK_NO_ID.
 */
size_t tmk_owner_cursor_pids(struct tmk_owner_cursor *cursor,
			     const struct tmk_event *next, u32 *pids);

/* The code that @next will run, if all its candidates agree. Valid until the next call. */
const struct tmk_code *tmk_owner_cursor_code(struct tmk_owner_cursor *cursor,
					     const struct tmk_event *next);

/* As tmk_attributor_holds(), for the last event. */
bool tmk_owner_cursor_holds(struct tmk_owner_cursor *cursor, u64 *until);

/* Returns @sums, with room for more functions. It must be all zero. */
struct tmk_sums *tmk_owner_cursor_sums(struct tmk_owner_cursor *cursor,
				       bool by_function);

/* Whether the waiting events need no later ones. If they do, this raises @due. */
bool tmk_owner_cursor_is_ready(struct tmk_owner_cursor *cursor);

/* Attributes the waiting events, and returns what take() says to those not muted. */
int tmk_owner_cursor_flush(struct tmk_owner_cursor *cursor);

#endif /* TMK_DECODE_OWNER_CURSOR_H */
