# SPDX-License-Identifier: GPL-2.0-only
# Seeded tests of attribution, against a random machine and a naive model.

PROPERTY_TEST := $(O)/selftests/property/property-test
PROPERTY_OBJS := $(patsubst %.c,$(O)/%.o,$(wildcard selftests/property/*.c))

$(PROPERTY_TEST): $(PROPERTY_OBJS) $(O)/libtidemark.a
	@echo "  LINK    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=tmk_marker_read_events \
		-o $@ $^ $(TMK_LIBS)

.PHONY: property-tests check-property
property-tests: $(PROPERTY_TEST)

check-property: $(PROPERTY_TEST)
	@$<

-include $(PROPERTY_OBJS:.o=.d)
