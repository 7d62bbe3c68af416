// SPDX-License-Identifier: GPL-2.0-only
/* Registers and memory of the guest, which like the host is little-endian. */
#include <string.h>

#include "plugin/machine.h"

static GByteArray *scratch(void)
{
	static GByteArray *bytes;

	if (!bytes)
		bytes = g_byte_array_new();
	return g_byte_array_set_size(bytes, 0);
}

struct qemu_register *guest_try_register(const char *name)
{
	g_autoptr(GArray) all = qemu_plugin_get_registers();
	const struct qemu_register_name *reg = (void *)all->data;

	for (guint i = 0; i < all->len; i++)
		if (!strcmp(reg[i].name, name))
			return reg[i].handle;
	return NULL;
}

struct qemu_register *guest_find_register(const char *name)
{
	struct qemu_register *handle = guest_try_register(name);

	/* QEMU's handle for its first register is 0. */
	if (!handle && strcmp(name, "x0") != 0 && strcmp(name, "rax") != 0)
		g_error("the emulated CPU has no register %s", name);
	return handle;
}

uint64_t guest_register(struct qemu_register *handle)
{
	GByteArray *bytes = scratch();
	uint64_t value = 0;

	if (qemu_plugin_read_register(handle, bytes) <= 0)
		g_error("cannot read a register");
	memcpy(&value, bytes->data, MIN(bytes->len, sizeof(value)));
	return value;
}

bool guest_try_memory(uint64_t address, void *bytes, size_t size)
{
	GByteArray *read = scratch();

	if (!qemu_plugin_read_memory_vaddr(address, read, size))
		return false;
	memcpy(bytes, read->data, size);
	return true;
}

void guest_memory(uint64_t address, void *bytes, size_t size)
{
	if (!guest_try_memory(address, bytes, size))
		g_error("cannot read the guest's address %#lx", address);
}

uint32_t guest_u32(uint64_t address)
{
	uint32_t value;

	guest_memory(address, &value, sizeof(value));
	return value;
}
