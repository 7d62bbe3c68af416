# SPDX-License-Identifier: GPL-2.0-only
# The lab's host programs; docs/lab.md explains them.

LAB := $(O)/lab
LAB_CFLAGS = -std=gnu11 -D_GNU_SOURCE -fPIC -I. -Iselftests/lab $(WARNINGS) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags glib-2.0))
LAB_LIBS = $(shell $(PKG_CONFIG) --libs glib-2.0)

lab_objs = $(patsubst %,$(LAB)/obj/$(1)/%.o,$(2))
LAB_ENCODERS := $(patsubst %.c,$(O)/%.o,$(wildcard selftests/encode/*.c))
LAB_LOG_READER := $(LAB_ENCODERS) $(call lab_objs,tools,anchors handlers symbols \
	trace util x86)
LAB_CAPTURE_WRITER := $(LAB_LOG_READER) $(call lab_objs,tools,aux clock \
	markers perf_file recording splice)
LAB_PROGRAMS := $(addprefix $(LAB)/,make-flow make-spe switch-cost tally \
	count-truth list-turns stamp-error arm64.so x86_64.so)

$(LAB)/make-flow: $(LAB_CAPTURE_WRITER) $(call lab_objs,tools,make-flow etm \
	etm_driver pt pt_driver unit)
$(LAB)/make-spe: $(LAB_CAPTURE_WRITER) $(call lab_objs,tools,make-spe spe \
	spe_record)
$(LAB)/switch-cost: $(LAB_LOG_READER) $(call lab_objs,tools,switch-cost)
$(LAB)/stamp-error: $(LAB_LOG_READER) $(call lab_objs,tools,stamp-error)
$(LAB)/count-truth: $(LAB_LOG_READER) $(call lab_objs,tools,count-truth)
$(LAB)/list-turns: $(LAB_LOG_READER) $(call lab_objs,tools,list-turns)
$(LAB)/tally: $(call lab_objs,tools,tally rows util)
$(LAB)/arm64.so: $(call lab_objs,plugin,plugin guest arm64)
$(LAB)/x86_64.so: $(call lab_objs,plugin,plugin guest x86_64)

$(LAB_PROGRAMS):
	@echo "  LINK    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $(if $(filter %.so,$@),-shared) -o $@ $^ \
		$(LAB_LIBS)

$(LAB)/obj/%.o: selftests/lab/%.c
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(CC) $(LAB_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: lab check-lab
lab: $(LAB_PROGRAMS)

check-lab: lab $(O)/tidemark
	@TMK_BUILD=$(O) selftests/lab/check $(LAB_GUESTS)

-include $(wildcard $(LAB)/obj/*/*.d)
