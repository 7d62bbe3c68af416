/* SPDX-License-Identifier: GPL-2.0-only */
/* An x86-64 program and kernel with real code, and PT traces of them. */
#ifndef CLI_PT_PROGRAM_H
#define CLI_PT_PROGRAM_H

#include "capture.h"

/* main() calls work() in a loop, and then makes a system call. */
#define LAP 8
#define MAIN_AFTER_CALL 7
#define MAIN_SYSCALL 9

/* Instructions from that system call to the store to current_task, and after. */
#define SWITCH_OUT 6
#define SWITCH_IN 3

/* vfs_read() begins with an instruction that the kernel patches. */
#define LONG_NOP "\x0f\x1f\x44\x00\x00"
#define FIVE_NOPS "\x90\x90\x90\x90\x90"

#define DECODE_OPTIONS " capture --symfs . "

uint64_t program_address(const char *function);

/* Saves the program and the kernel, and maps the program for ann, bob and cyd. */
void program_load(struct capture *c, const struct unit *unit);
/* Overwrites code in a file that was saved, @offset bytes into its text. */
void program_patch(const char *path, uint64_t offset, const char *code,
		   size_t size);

/* From main() to main(). */
void program_laps(struct capture *c, unsigned int laps);
/* The same, with the last lap ending before the system call. */
void program_turn(struct capture *c, unsigned int laps);
/* From that system call to main() of the next task. */
void program_switch(struct capture *c);

#endif /* CLI_PT_PROGRAM_H */
