/* SPDX-License-Identifier: GPL-2.0-only */
/* The classes of x86-64 instructions that PT tells apart. */
#ifndef LAB_X86_H
#define LAB_X86_H

#include "log.h"

enum x86_class {
	X86_OTHER,
	X86_JUMP,
	X86_CALL,
	X86_CONDITIONAL,
	X86_INDIRECT_JUMP, /* far transfers too */
	X86_INDIRECT_CALL,
	X86_RETURN,
	X86_MOV_CR3,
};

enum x86_class x86_classify(const struct log_site *site);

#endif /* LAB_X86_H */
