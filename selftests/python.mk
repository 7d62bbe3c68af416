# SPDX-License-Identifier: GPL-2.0-only
# Tests of the Python package. PYTHON_ARGS=WORD runs those with WORD in their names.

MAKE_HOST := $(O)/selftests/python/make-host
PYTHON_TEST_ENV = TMK_BUILD=$(O) PYTHONPATH=$(abspath $(O))/python PYTHONDONTWRITEBYTECODE=1

$(MAKE_HOST): $(MAKE_HOST).o $(CLI_LIB_OBJS)
	@echo "  LINK    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TMK_LIBS)

.PHONY: python-tests check-python check-readers
python-tests: python $(MAKE_HOST) $(O)/tidemark

check-python: python-tests
	@$(PYTHON_TEST_ENV) $(PYTHON) selftests/python/package_test.py $(PYTHON_ARGS)

check-readers: python-tests
	@bin=$$(selftests/python/readers)/bin && status=0 && \
	for test in readers spark; do \
		$(PYTHON_TEST_ENV) PATH="$$bin:$$PATH" JAVA_HOME="$$bin/../lib/jvm" \
			python selftests/python/$${test}_test.py $(PYTHON_ARGS) || status=1; \
	done && exit $$status

-include $(MAKE_HOST).d
