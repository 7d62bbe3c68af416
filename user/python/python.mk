# SPDX-License-Identifier: GPL-2.0-only
# "make python" lays the package out in $(O)/python, with its own copy of the library.

PYTHON ?= /usr/bin/python3
PYTHON_CFLAGS = -isystem $(shell $(PYTHON) -c \
	'import sysconfig; print(sysconfig.get_path("include"))')
PYTHON_SOURCES := $(wildcard $(addprefix user/python/, \
	pyspark_tidemark.py tidemark/*.py tidemark/*.pyi tidemark/py.typed))
PYTHON_MODULE := $(O)/python/tidemark/_native.abi3.so

.PHONY: python version
python: $(PYTHON_SOURCES:user/%=$(O)/%) $(PYTHON_MODULE) $(O)/python/tidemark/$(SONAME)

version:
	@echo $(VERSION)

$(O)/python/%: user/python/%
	@install -D -m 644 $< $@

$(O)/python/tidemark/$(SONAME): $(O)/$(SONAME)
	@install -D -s $< $@

$(PYTHON_MODULE): $(wildcard user/python/native/*.[ch]) user/include/tidemark.h $(O)/$(SONAME)
	@mkdir -p $(@D)
	@echo "  CC      $@"
	@$(CC) -std=gnu11 -Iuser/include $(PYTHON_CFLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) \
		$(LDFLAGS) -shared -fPIC -fvisibility=hidden -Wl,-rpath,'$$ORIGIN' -o $@ \
		$(filter-out %.h,$^)
