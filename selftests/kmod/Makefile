# SPDX-License-Identifier: GPL-2.0-only
# Run through ../Makefile, which sets KSELFTEST and OUTPUT.

PKG_CONFIG ?= pkg-config

CFLAGS += -O2 -g -Wall -Wextra -Wno-unused-parameter -I../.. \
	-isystem $(KSELFTEST) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libnl-genl-3.0))
LDLIBS += -pthread $(shell $(PKG_CONFIG) --libs libnl-genl-3.0)

TEST_GEN_PROGS := device_test netlink_test ring_test switch_test task_test
TEST_GEN_PROGS_EXTENDED := type_ctrl_c
LOCAL_HDRS := support.h $(wildcard ../../uapi/*.h)

include $(KSELFTEST)/lib.mk

$(TEST_GEN_PROGS): support.c
