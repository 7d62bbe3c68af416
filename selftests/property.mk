# SPDX-License-Identifier: GPL-2.0-only
# Seeded tests of attribution, against a random machine and a naive model.

PROPERTY_OBJS := $(patsubst %.c,$(O)/%.o,$(wildcard selftests/property/*.c))

$(O)/property-tests: $(PROPERTY_OBJS) $(O)/libtidemark.a
	@echo "  LINK    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TMK_LIBS)

.PHONY: check-property
check-property: $(O)/property-tests
	@$<

-include $(PROPERTY_OBJS:.o=.d)
