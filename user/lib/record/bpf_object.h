/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens and loads the BPF objects that are embedded in the command. */
#ifndef TMK_RECORD_BPF_OBJECT_H
#define TMK_RECORD_BPF_OBJECT_H

#include <bpf/libbpf.h>

#include "util/error.h"

/* The Makefile makes tmk_NAME_image of each NAME.bpf.c. */
struct tmk_bpf_image {
	u64 size;
	u8 bytes[];
};

extern const struct tmk_bpf_image tmk_markers_image;

/* Fails, with the remedy, unless this process can trace the kernel with BPF. */
int tmk_bpf_check(struct tmk_error *err);

/*
 * @config becomes the object's section .rodata.config, unless @size is 0. Returns
 * NULL on failure. Free the result with bpf_object__close().
 */
struct bpf_object *tmk_bpf_open(const struct tmk_bpf_image *image,
				const void *config, size_t size,
				struct tmk_error *err);
int tmk_bpf_load(struct bpf_object *object, struct tmk_error *err);

/* As bpf_map_create(), but for a ring buffer, and whatever RLIMIT_MEMLOCK is. */
int tmk_bpf_create_ring(u32 size);

#endif
