# SPDX-License-Identifier: GPL-2.0-only
# Static checks. Each lint-* target also runs alone, and takes C_FILES=LIST.

LINT := $(O)/lint
LINTS := format tidy checkpatch shell python layers warnings module
# Only what is compiled anew shows its warnings.
WERROR_BUILD ?= $(LINT)/user
LINT_GUESTS ?= arm64-6.12 x86_64-6.12

C_FILES = $(sort $(shell find kmod selftests uapi user -name '*.[ch]'))
SHELL_FILES = $(shell grep -rlIE '^(.!/bin/(ba)?sh|. shellcheck shell=)' \
	.ci selftests user)

PYTHON_FILES = $(shell find selftests user -name '*.py' -o -name '*.pyi') \
	$(shell grep -rlIx '.!/usr/bin/env python3' selftests)

KERNEL_C := kmod/% selftests/kmod/helpers/% selftests/lab/guest/offsets.c
ARM64_C := selftests/lab/guest/support.c
NEEDS_LIBIPT := user/lib/decode/pt% user/lib/arch/x86.c selftests/fuzz/pt.c
TIDY_FILES = $(filter-out $(KERNEL_C) $(ARM64_C) $(BPF_SRCS) \
	$(if $(filter -lipt,$(TMK_LIBS)),,$(NEEDS_LIBIPT)), \
	$(filter %.c,$(C_FILES)))

# For each function. The default is 30 times as much, and takes many minutes.
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=7500

KSELFTEST_TREE = $(shell selftests/guest/fetch kselftest)

.PHONY: lint $(LINTS:%=lint-%)
lint:
	@selftests/install-packages lint
	@$(MAKE) $(SUBMAKE_FLAGS) $(PARALLEL) -k -Otarget $(LINTS:%=lint-%)

lint-format:
	@echo "  FORMAT"
	@clang-format --dry-run -Werror $(C_FILES)

# Without carets, clang does not count the warnings that it hides.
lint-tidy:
	@echo "  TIDY"
	@printf '%s\n' $(TIDY_FILES) | xargs -r -P$(shell nproc) -I{} \
		clang-tidy --quiet {} -- $(TMK_CFLAGS) -fno-caret-diagnostics \
		$(ANALYZER_BUDGET) -Iselftests/cli -Iselftests/lab $(PYTHON_CFLAGS) \
		-isystem $(KSELFTEST_TREE)/tools/testing/selftests
	@clang-tidy --quiet $(BPF_SRCS) -- $(BPF_CFLAGS) -fno-caret-diagnostics \
		$(ANALYZER_BUDGET)
	@clang-tidy --quiet $(ARM64_C) -- -D_GNU_SOURCE -fno-caret-diagnostics \
		-Iselftests/lab --target=aarch64-linux-gnu \
		--sysroot=$$(selftests/guest/fetch sysroot arm64)

# Unless told of a type, checkpatch takes "GArray *a" for a product.
TYPEDEFS := 'G[A-Z][a-z]\w+' 'Elf\w*' 'GElf_\w+' 'Dwarf\w*' 'ZSTD_[CD]\w+' FILE DIR gboolean \
	PyObject PyThreadState Py_ssize_t \
	'g_auto(?:ptr)?\(\w+\)\x20' 'g_autofree\x20(?:const\x20|struct\x20)*\w+'
CHECKPATCH = $(KSELFTEST_TREE)/scripts/checkpatch.pl \
	--typedefsfile $(LINT)/typedefs --file

lint-checkpatch:
	@echo "  CHECKPATCH"
	@mkdir -p $(LINT)
	@printf '%s\n' $(TYPEDEFS) >$(LINT)/typedefs
	@printf '%s\n' $(C_FILES) | \
		xargs -r -P$(shell nproc) -n16 $(CHECKPATCH)

lint-shell:
	@echo "  SHELLCHECK"
	@shellcheck --external-sources $(SHELL_FILES)

lint-python:
	@echo "  FLAKE8"
	@flake8 $(PYTHON_FILES)
	@echo "  MYPY"
	@cd user/python && mypy --no-error-summary --cache-dir $(abspath $(LINT))/mypy .

lint-layers: lint-warnings
	@echo "  LAYERS"
	@selftests/check-layers $(WERROR_BUILD)
	@selftests/check-forgery $(CC) $(TMK_CFLAGS)

lint-warnings:
	@echo "  WERROR"
	@$(MAKE) $(SUBMAKE_FLAGS) O=$(WERROR_BUILD) CFLAGS='$(CFLAGS) -Werror' \
		bench-programs test-programs >/dev/null

lint-module: $(LINT_GUESTS:%=lint-module-%)

# sparse succeeds whatever it finds, so any output is a failure.
lint-module-%:
	@echo "  SPARSE  $*"
	@$(RM) -r $(LINT)/$*
	@mkdir -p $(LINT)/$*
	@cp -rs $(addprefix $(CURDIR)/,Kbuild kmod uapi) $(LINT)/$*
	@selftests/guest/fetch kernel $(subst -, ,$*) >/dev/null
	@selftests/guest/build $(subst -, ,$*) kbuild W=1 C=1 \
		M=$(abspath $(LINT)/$*) modules >$(LINT)/$*/log 2>&1 || \
		echo "the build failed" >>$(LINT)/$*/log
	@! grep . $(LINT)/$*/log
