# SPDX-License-Identifier: GPL-2.0-only
# Run through ../Makefile, which sets KSELFTEST and OUTPUT.

PKG_CONFIG ?= pkg-config

CFLAGS += -O2 -g -Wall -Wextra -Wno-unused-parameter -I../.. \
	-isystem $(KSELFTEST) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libnl-genl-3.0))
LDLIBS += -pthread $(shell $(PKG_CONFIG) --libs libnl-genl-3.0)

TEST_GEN_PROGS := activity_test device_test memcg_test netlink_test \
	request_test ring_test stress_test switch_test task_test
# These are slow, or need more than the loaded module: see docs/kernels.md.
EXTRA_TESTS := count_test fault_test nmi_test reload_test tables_test \
	text_test
TEST_GEN_PROGS_EXTENDED := $(EXTRA_TESTS) shift_markers slow_server type_ctrl_c
TEST_GEN_PROGS_EXTENDED += timed_threads waiter
LOCAL_HDRS := $(wildcard *.h ../../uapi/*.h)
SUPPORT := $(patsubst %,$(OUTPUT)/%.o,query ranges storm support tally)
EXTRA_CLEAN := $(SUPPORT)

include $(KSELFTEST)/lib.mk

$(OUTPUT)/%.o: %.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(COMPILE.c) $< -o $@

$(TEST_GEN_PROGS) $(EXTRA_TESTS:%=$(OUTPUT)/%): $(SUPPORT)
