/* SPDX-License-Identifier: GPL-2.0-only */
/* What /proc and the dynamic linker tell of the processes that are to be probed. */
#ifndef TMK_FLIGHT_PROCESS_H
#define TMK_FLIGHT_PROCESS_H

#include "flight/program.h"
#include "record/processes.h"

/* Code that a process has mapped from a file. */
struct tmk_mapped_file {
	u64 start;
	u64 end;
	u64 offset;
	char path[64]; /* leads to the file even if it was replaced, or is in a container */
};

/* The struct tmk_mapped_file of a thread. */
GArray *tmk_process_mapped_files(u32 tid);

/* Appends the path of a process's program, and then those of all its code. */
void tmk_process_list_files(u32 pid, GPtrArray *paths);

/* Appends the paths of the libraries that @program would be started with. */
void tmk_process_list_libraries(const struct tmk_program *program,
				GPtrArray *paths);

#endif /* TMK_FLIGHT_PROCESS_H */
