/* SPDX-License-Identifier: GPL-2.0-only */
/* Copies into a capture what its decode reads from elsewhere on the machine. */
#ifndef TMK_SESSION_PACK_H
#define TMK_SESSION_PACK_H

#include "session/query.h"

struct tmk_pack_result {
	unsigned int files;
	u64 bytes;
};

/* Fails unless @path is a directory that can be written. */
int tmk_pack_check(const char *path, struct tmk_error *err);

/*
 * What is not found gets a note, as in any decode, and is no failure.
 * Unless @is_all, it is for record: it leaves out debug files, and makes copies that
 * a later recording may delete.
 */
int tmk_pack(struct tmk_query *query, bool is_all,
	     struct tmk_pack_result *result, struct tmk_error *err);

#endif /* TMK_SESSION_PACK_H */
