# SPDX-License-Identifier: GPL-2.0-only
obj-m := tidemark.o
tidemark-y := $(addprefix kmod/,main.o chardev.o counter.o netlink.o \
	recording.o ring.o switch.o task.o tracepoint.o)

ccflags-y := -I$(src)

# The decoder knows each switch hook as one function: no .cold parts.
CFLAGS_kmod/switch.o := $(call cc-option,-fno-reorder-blocks-and-partition)
