/* SPDX-License-Identifier: GPL-2.0-only */
/* Embeds the BPF object FILE as NAME, a struct tmk_bpf_image. */
	.section .rodata
	.balign 8
	.globl NAME
NAME:
	.quad 2f - 1f
1:	.incbin FILE
2:
	.section .note.GNU-stack, "", %progbits
