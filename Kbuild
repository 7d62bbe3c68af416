# SPDX-License-Identifier: GPL-2.0-only
obj-m := tidemark.o
tidemark-y := $(addprefix kmod/,main.o activity.o chardev.o counter.o \
	netlink.o recording.o ring.o switch.o task.o text.o tracepoint.o \
	watch.o)

ccflags-y := -I$(src) -I$(obj)

# The decoder knows each switch hook as one function: no .cold parts.
CFLAGS_kmod/switch.o := $(call cc-option,-fno-reorder-blocks-and-partition)

# compat.h needs to know which of the probes in features.c compile.
clean-files := features.h
$(addprefix $(obj)/,$(tidemark-y)): $(obj)/features.h
$(obj)/features.h: $(src)/kmod/features.c $(objtree)/include/generated/autoconf.h
	$(Q)for name in $$(sed -n 's/.*defined(PROBE_\(.*\))/\1/p' $<); do \
		! $(CC) $(c_flags) -DPROBE_$$name -fsyntax-only \
			-Werror=incompatible-pointer-types $< 2>/dev/null || \
			echo "#define TMK_HAS_$$name"; \
	done >$@
	$(Q)! grep -qw ftrace_free_filter $(objtree)/Module.symvers || \
		echo "#define TMK_HAS_FREE_FILTER" >>$@
