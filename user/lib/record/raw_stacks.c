// SPDX-License-Identifier: GPL-2.0-only
#include "record/raw_stacks.h"

#include <linux/perf_event.h>

#include "record/syscalls.h"
#include "record/system.h"
#include "symbols/unwinder.h"

/* perf's registers on x86-64, without the flags and segments, as words of pt_regs. */
#define X86_MASK 0xff01ff
static const u8 x86_words[] = { 10, 5, 11, 12, 13, 14, 4, 19, 16,
				9,  8, 7,  6,  3,  2,  1, 0 };

struct walk {
	struct tmk_live_maps *maps;
	const struct tmk_raw_header *header;
};

static bool is_x86(void)
{
	return tmk_system_machine() == EM_X86_64;
}

static void add(GArray *ips, u64 ip)
{
	g_array_append_val(ips, ip);
}

static bool is_in_scheduler(const struct tmk_stack_reader *reader, u64 ip)
{
	return ip > reader->scheduler_start && ip <= reader->scheduler_end;
}

/* As for /proc/PID/wchan, the scheduler includes such functions as mutex_lock. */
static u32 skip_scheduler(const struct tmk_stack_reader *reader,
			  const struct tmk_raw_stacks *raw)
{
	u32 at = 0;

	while (reader->has_scheduler_frames && at < raw->kernel_frames &&
	       !is_in_scheduler(reader, raw->kernel[at]))
		at++;
	while (at < raw->kernel_frames &&
	       is_in_scheduler(reader, raw->kernel[at]))
		at++;
	return at;
}

static void add_kernel(const struct tmk_stack_reader *reader,
		       const struct tmk_raw_stacks *raw, GArray *ips)
{
	bool is_wait = raw->header.type == TMK_RAW_WAIT;
	u32 first = is_wait ? skip_scheduler(reader, raw) : 0;

	if (first == raw->kernel_frames)
		return;
	add(ips, PERF_CONTEXT_KERNEL);
	/* A chain's first address is taken as it is, so it must lie in the call. */
	add(ips, raw->kernel[first] - is_wait);
	g_array_append_vals(ips, raw->kernel + first + 1,
			    raw->kernel_frames - first - 1);
}

static const struct tmk_live_map *find_map(const struct walk *walk, u64 ip)
{
	return tmk_live_maps_find(walk->maps, walk->header->pid,
				  walk->header->end, ip);
}

static const struct tmk_frame_rule *find_rule(void *data, u64 ip)
{
	const struct walk *walk = data;
	const struct tmk_live_map *map = find_map(walk, ip);

	return map ? tmk_live_files_rule(&walk->maps->files, walk->header->pid,
					 map, ip) :
		     NULL;
}

static bool unwind(struct walk *walk, const struct tmk_raw_stacks *raw,
		   GArray *ips)
{
	u64 registers[ARRAY_SIZE(x86_words)];
	struct tmk_stack_copy copy = {
		.abi = PERF_SAMPLE_REGS_ABI_64,
		.mask = BIT(TMK_ARM64_PC + 1) - 1,
		.registers = tmk_cursor(raw->registers, sizeof(raw->registers)),
		.bytes = tmk_cursor(raw + 1, raw->header.size - sizeof(*raw)),
	};

	if (raw->header.flags & TMK_RAW_32_BIT)
		copy.abi = PERF_SAMPLE_REGS_ABI_32;
	if (is_x86()) {
		for (size_t i = 0; i < ARRAY_SIZE(x86_words); i++)
			registers[i] = raw->registers[x86_words[i]];
		copy.mask = X86_MASK;
		copy.registers = tmk_cursor(registers, sizeof(registers));
	}
	return tmk_unwind_copy(&copy, (int)tmk_system_machine(), find_rule,
			       walk, ips);
}

static bool add_user(const struct tmk_stack_reader *reader,
		     const struct tmk_raw_stacks *raw, GArray *ips)
{
	struct walk walk = { reader->maps, &raw->header };
	u32 first = ips->len + 1;
	bool is_whole;

	add(ips, PERF_CONTEXT_USER);
	is_whole = unwind(&walk, raw, ips);
	/* A word that points to no code is no address, and may be a secret. */
	if (!is_whole && ips->len > first &&
	    !find_map(&walk, *tmk_array_last(ips, u64)))
		ips->len--;
	if (ips->len == first)
		ips->len--;
	/* The unwinder's addresses lie in the calls. */
	for (u32 i = first + 1; i < ips->len; i++)
		g_array_index(ips, u64, i)++;
	return is_whole;
}

bool tmk_raw_stacks_read(const struct tmk_stack_reader *reader,
			 const struct tmk_raw_stacks *raw, GArray *ips)
{
	bool is_whole = raw->kernel_frames < TMK_MAX_KERNEL_FRAMES;

	add_kernel(reader, raw, ips);
	if (!(raw->header.flags & TMK_RAW_HAS_REGISTERS))
		return is_whole;
	return raw->header.flags & TMK_RAW_FOLLOWED &&
	       add_user(reader, raw, ips) && is_whole;
}

/* After an interrupt or a fault, the kernel leaves -1 in place of the number. */
const char *tmk_raw_stacks_syscall(const struct tmk_raw_stacks *raw,
				   u64 *first_argument)
{
	if (!(raw->header.flags & TMK_RAW_HAS_REGISTERS) ||
	    raw->header.flags & TMK_RAW_32_BIT)
		return NULL;
	*first_argument =
		raw->registers[is_x86() ? TMK_X86_DI : TMK_ARM64_ORIG_X0];
	return tmk_syscall_name(raw->registers[is_x86() ? TMK_X86_ORIG_AX :
							  TMK_ARM64_SYSCALLNO]);
}
