# SPDX-License-Identifier: GPL-2.0-only
# The module's kselftests, and the tests of record and status, in guests.

KMOD_GUESTS ?= arm64-6.12:usual,record,unit,tables \
	x86_64-6.12:usual,record,mishap,flight \
	x86_64-6.1:usual,counters,bpf_machine arm64-6.1:usual,bpf

# The longest first. docs/kernels.md has the table.
KERNELS ?= x86_64-debug:reload x86_64-debug:usual,fault \
	arm64-6.12:usual,record,count,counters,reload,tables,bpf_machine,trigger,lockdown \
	arm64-6.12:unit,flight,snapshot,perfs,unit,flight,snapshot \
	x86_64-6.12:unit,flight,snapshot,endurance,perfs,unit \
	x86_64-6.12:usual,record,count,counters,mishap,bpf_machine,trigger,lockdown \
	x86_64-6.12-rt:usual,record,count,lockdown x86_64-clang:usual \
	x86_64-7.2:usual,record,bpf_machine,trigger,lockdown \
	arm64-7.2:usual,record,tables,bpf,bpf_machine,locked_trigger \
	x86_64-6.1:usual,record,bpf_machine,trigger,lockdown \
	arm64-6.1:usual,record,bpf_machine,trigger,lockdown \
	x86_64-5.10:usual,record,bpf,bpf_machine,locked_trigger \
	arm64-5.10:usual,record,bpf,bpf_machine,locked_trigger \
	arm64-6.12:perf_clocks,unwind arm64-6.12:waits x86_64-6.12:waits \
	x86_64-6.1:waits arm64-6.1:waits \
	x86_64-5.10:waits arm64-5.10:waits x86_64-7.2:waits arm64-7.2:waits \
	arm64-6.12-16k:usual arm64-64k:usual,nmi,record,bpf,bpf_machine

MACHINES ?= arm64-6.1-tracers arm64-6.12-tracers arm64-6.12-kpti \
	arm64-6.12-vhe arm64-6.12-nvhe arm64-6.12.16k-short arm64-7.2-short \
	arm64-5.10-short x86_64-6.12-its x86_64-7.2-short x86_64-5.10-short \
	x86_64-clang-short arm64-6.12-bpfslewed x86_64-6.12-bpfslewed \
	arm64-6.12-bpfkpti x86_64-6.12-bpfits

.PHONY: downloads guests check-kmod check-kernels
# What "make check" fetches, in the order of need.
downloads:
	@for what in kselftest 'sysroot arm64' 'sysroot x86_64' qemu perf \
		'kernel arm64 6.12' 'kernel x86_64 6.12' 'kernel arm64 6.1' \
		'kernel x86_64 6.1'; do selftests/guest/fetch $$what || exit; done

guests:
	@TMK_BUILD=$(O) selftests/kmod/check --build-only $(KMOD_GUESTS)

check-kmod:
	@TMK_BUILD=$(O) TMK_ONE_THREAD=1 selftests/kmod/check $(KMOD_FLAGS) $(KMOD_GUESTS)

check-kernels:
	@selftests/install-packages kernels
	$(if $(KERNELS),@TMK_BUILD=$(O) selftests/kmod/check $(KERNELS))
	$(if $(MACHINES),@$(MAKE) $(SUBMAKE_FLAGS) check-lab LAB_GUESTS="$(MACHINES)")
