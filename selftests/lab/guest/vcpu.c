// SPDX-License-Identifier: GPL-2.0-only
/* A virtual machine of three instructions. Its thread is switched with the vCPU loaded. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support.h"

#ifdef __aarch64__

#define MEMORY_SIZE 65536

static int rounds_left;

static int call(int fd, unsigned long request, const void *argument)
{
	int ret = ioctl(fd, request, argument);

	if (ret < 0)
		err(1, "KVM's ioctl %#lx", request);
	return ret;
}

static int create_vcpu(void)
{
	static const uint32_t code[] = { 0xd503201f, 0xd503207f,
					 0x17fffffe }; /* nop, wfi, b */
	void *memory = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int vm = call(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, NULL), vcpu;
	struct kvm_vcpu_init init;

	memcpy(memory, code, sizeof(code));
	call(vm, KVM_SET_USER_MEMORY_REGION,
	     &(struct kvm_userspace_memory_region){
		     .memory_size = MEMORY_SIZE,
		     .userspace_addr = (uintptr_t)memory });
	vcpu = call(vm, KVM_CREATE_VCPU, NULL);
	call(vm, KVM_ARM_PREFERRED_TARGET, &init);
	call(vcpu, KVM_ARM_VCPU_INIT, &init);
	return vcpu;
}

static void on_kick(int number)
{
}

static void *run_guest(void *unused)
{
	int vcpu = create_vcpu();

	do {
		if (!ioctl(vcpu, KVM_RUN, NULL) || errno != EINTR)
			errx(1, "the guest did not sleep");
	} while (__atomic_sub_fetch(&rounds_left, 1, __ATOMIC_RELAXED));
	return NULL;
}

void run_vcpu(int rounds)
{
	pthread_t thread;

	rounds_left = rounds;
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_kick }, NULL);
	pthread_create(&thread, NULL, run_guest, NULL);
	usleep(20000);
	while (__atomic_load_n(&rounds_left, __ATOMIC_RELAXED)) {
		pthread_kill(thread, SIGUSR1);
		usleep(100);
	}
	pthread_join(thread, NULL);
}

#endif
