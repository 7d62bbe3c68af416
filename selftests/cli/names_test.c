// SPDX-License-Identifier: GPL-2.0-only
/* Where the names of code come from, and which files may give them. */
#include <elf.h>
#include <sys/stat.h>

#include "test.h"

#define BASE 0x400000
#define BUILD_ID "the id of a program."
#define JIT_CODE 0x7f0000000000
#define NAMES SCRIPT "capture -F symbol "

static uint64_t last_number(void)
{
	return g_ascii_strtoull(last.out, NULL, 16);
}

/* Samples the program "app" at the address that the last command printed. */
static void sample_app(struct capture *c)
{
	perf_mmap(c, &ann, BASE, 0x10000, "/app");
	perf_sample(c, 1000, &ann, last_number());
	capture_save(c);
}

static bool compile(const char *compiler, const char *options)
{
	static const char source[] =
		"long labs(long);\n"
		"static int hidden(int n) { return labs(n); }\n"
		"int main(int n, char **v) { return hidden(n); }\n";

	if (!require_program(compiler))
		return false;
	save_data("app.c", source, strlen(source));
	run_ok("%s -fno-builtin -no-pie %s app.c -o app", compiler, options);
	return true;
}

static void expect_stub(struct capture *c, const char *machine,
			const char *options)
{
	g_autofree char *compiler =
		g_strconcat(machine, "-linux-gnu-gcc", NULL);

	if (!compile(compiler, options))
		return;
	run_ok("%s-linux-gnu-objdump -d app | grep '<labs@plt>:'", machine);
	sample_app(c);
	run_ok(NAMES "--symfs .");
	expect_rows("labs@plt");
}

TEST(names, plt_stub_on_x86)
{
	expect_stub(c, "x86_64", "-fcf-protection=none");
}

TEST(names, plt_stub_with_indirect_branch_tracking)
{
	expect_stub(c, "x86_64", "-s -fcf-protection=full -Wl,-z,ibtplt");
}

TEST(names, plt_stub_on_arm64)
{
	/* The cross compiler comes without a C library. */
	expect_stub(c, "aarch64",
		    "-s -nostdlib -shared -Wl,-Ttext-segment=0x400000");
}

static bool strip_app(struct capture *c, const char *options)
{
	if (!compile("gcc", options))
		return false;
	run_ok("nm app | grep hidden && objcopy --only-keep-debug app debug && strip app");
	sample_app(c);
	run_ok(NAMES "--symfs .");
	expect_rows("");
	expect_message("/app is stripped");
	return true;
}

TEST(names, debug_file_by_path_or_inside_the_program)
{
	if (!require_program("xz") || !strip_app(c, "-Wl,--build-id"))
		return;
	run_ok("mkdir -p usr/lib/debug && cp debug usr/lib/debug/app.debug && " NAMES
	       "--symfs .");
	expect_rows("hidden");
	run_ok("rm -r usr && xz debug && objcopy --add-section .gnu_debugdata=debug.xz app && " NAMES
	       "--symfs .");
	expect_rows("hidden");
}

TEST(names, debug_link_without_a_build_id_needs_its_checksum)
{
	if (!strip_app(c, "-Wl,--build-id=none"))
		return;
	run_ok("objcopy --add-gnu-debuglink=debug app && " NAMES "--symfs .");
	expect_rows("hidden");
	run_ok("echo >>debug && " NAMES "--symfs .");
	expect_rows("");
}

TEST(names, overloads_keep_their_parameters)
{
	elf_save("app", BASE,
		 LIST("_Z1fi", "_Z1fd", "_ZN1AC1Ev", "_ZN1AC2Ev", NULL),
		 BUILD_ID);
	perf_mmap(c, &ann, BASE, 0x2000, "/app");
	for (int i = 0; i < 4; i++)
		perf_sample(c, 1000, &ann, BASE + ELF_TEXT + i * FUNCTION_SIZE);
	capture_save(c);
	run_ok(NAMES "--symfs .");
	expect_rows("f(int)", "f(double)", "A::A", "A::A");
}

/* perf inject --jit writes such files. */
TEST(names, build_id_in_a_section_only)
{
	g_autofree Elf64_Ehdr *file = NULL;
	Elf64_Phdr *segments;
	size_t size;

	if (!compile(
		    "gcc",
		    "-Wl,--build-id=0x746865206964206f6620612070726f6772616d2e"))
		return;
	g_file_get_contents("app", (char **)&file, &size, NULL);
	segments = (void *)((char *)file + file->e_phoff);
	for (int i = 0; i < file->e_phnum; i++)
		if (segments[i].p_type == PT_NOTE)
			segments[i].p_type = PT_NULL;
	save_data("app", file, size);
	perf_add_build_id(c, "/app", BUILD_ID);
	run_ok("nm app | grep hidden");
	sample_app(c);
	run_ok(NAMES "--symfs .");
	expect_rows("hidden");
}

TEST(names, latest_line_of_a_jit_map_wins)
{
	static const char map[] =
		"7f0000000000 100 zebra\n7f0000000000 10 apple\n7f0000000040 10 inner\n";

	for (int offset = 8; offset < 0x80; offset += 0x20)
		perf_sample(c, 1000, &ann, JIT_CODE + offset);
	capture_save(c);
	save_data("capture/perf-100.map", map, strlen(map));
	run_ok(NAMES);
	expect_rows("apple", "zebra", "inner", "zebra");
	expect_message("more than once");
}

TEST(names, text_moved_to_anonymous_memory_has_a_note)
{
	elf_save("app", BASE, LIST("main", NULL), BUILD_ID);
	perf_mmap(c, &ann, BASE, 0x2000, "/app");
	perf_mmap(c, &ann, BASE, 0x2000, "//anon");
	perf_sample(c, 1000, &ann, USER_PC);
	capture_save(c);
	run_ok(NAMES "--symfs .");
	expect_rows("");
	expect_message("moved to huge pages");
}

TEST(names, kernel_code_that_only_records_announce)
{
	const uint64_t address = 0xffffffffc0de0000;

	perf_ksymbol(c, 1000, address, 0, "bpf_prog_one");
	perf_ksymbol(c, 3000, address, PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER,
		     "bpf_prog_one");
	perf_ksymbol(c, 5000, address, 0, "bpf_prog_two");
	for (int time = 2000; time <= 6000; time += 2000)
		perf_sample(c, time, &ann, address + 8);
	capture_save(c);
	run_ok(NAMES);
	expect_rows("bpf_prog_one", "", "bpf_prog_two");
}

TEST(names, kernel_that_still_runs)
{
	uint64_t text;

	run("grep ' _text$' /proc/kallsyms");
	text = last_number();
	if (!text) {
		g_test_skip("/proc/kallsyms shows no addresses");
		return;
	}
	run_ok("printf %%s $(uname -r)");
	perf_set_feature(c, FEATURE_OSRELEASE, last.out);
	perf_set_feature(c, FEATURE_HOSTNAME, g_get_host_name());
	perf_mmap_kernel(c, text, UINT64_MAX - text);
	run_ok("grep ' vfs_read$' /proc/kallsyms");
	perf_sample(c, 1000, &ann, last_number());
	perf_save_file(c, "perf.data");
	run_ok(SCRIPT "perf.data -F symbol");
	expect_rows("vfs_read");
}

/* The program lies at its recorded path. @shift falsifies its inode. */
static void record_by_inode(struct capture *c, int shift, bool has_inode)
{
	g_autofree char *path = g_canonicalize_filename("app", NULL);
	struct stat st = {};

	elf_save(path, BASE, LIST("main", NULL), BUILD_ID);
	stat(path, &st);
	perf_mmap_inode(c, &ann, BASE, 0x2000, path,
			has_inode ? st.st_ino + shift : 0);
	perf_sample(c, 1000, &ann, USER_PC);
	capture_save(c);
	run_ok(NAMES);
}

TEST(names, file_is_used_until_it_changes)
{
	record_by_inode(c, 0, true);
	expect_rows("main");
	expect_no_message("unchecked");
	run_ok("touch -d '1 hour' app && " NAMES);
	expect_rows("");
	expect_message("not the file that ran, as it has changed since");
	run_ok(NAMES "--symfs /");
	expect_rows("main");
}

TEST(names, file_with_another_inode_is_not_used)
{
	record_by_inode(c, 1, true);
	expect_rows("");
	expect_message("another inode");
}

TEST(names, file_of_another_host_is_not_used)
{
	perf_set_feature(c, FEATURE_HOSTNAME, "some other machine");
	record_by_inode(c, 0, false);
	expect_rows("");
	expect_message("another host");
}

TEST(names, file_that_cannot_be_checked_has_a_note)
{
	record_by_inode(c, 0, false);
	expect_rows("main");
	expect_message("used unchecked");
}

TEST(names, packed_file_outlives_the_original)
{
	record_by_inode(c, 0, true);
	run_ok("tidemark pack capture && rm app && " NAMES);
	expect_rows("main");
	/* Older captures name the copy by its path alone. */
	run_ok("cd capture/binaries && f=$(ls) && mv $f ${f%%-*}");
	run_ok(NAMES);
	expect_rows("main");
}
