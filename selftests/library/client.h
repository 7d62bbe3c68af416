/* SPDX-License-Identifier: GPL-2.0-only */
/* What the library's tests share. It sees the library through its header alone. */
#ifndef LIBRARY_CLIENT_H
#define LIBRARY_CLIENT_H

#include <tidemark.h>

#include "selftests/cli/test.h"

#define OPTIONS(...)                                                  \
	(&(struct tidemark_options){ sizeof(struct tidemark_options), \
				     __VA_ARGS__ })
#define REQUEST(...)                                                  \
	(&(struct tidemark_request){ sizeof(struct tidemark_request), \
				     __VA_ARGS__ })

/* Links the lab's captures "demo" and "demo-flight" into the test's directory. */
void link_demos(void);
/* Saves "capture": five samples around a switch, and 17 lost switches on CPU 1. */
void save_lossy_capture(struct capture *c);

/* These abort on a failure, since nothing is left to test then. */
struct tidemark_capture *open_ok(const char *path,
				 const struct tidemark_options *options);
struct tidemark_table *query_ok(struct tidemark_capture *capture,
				const struct tidemark_request *request);

/* Returns the status of the last read. @text may be NULL. */
int read_to_end(struct tidemark_table *table, GString *text);
/* The rows as CSV, then the notes and the summary. Any thread may call it. */
char *transcript(struct tidemark_capture *capture,
		 const struct tidemark_request *request);

#endif /* LIBRARY_CLIENT_H */
