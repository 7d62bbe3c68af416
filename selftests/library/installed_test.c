// SPDX-License-Identifier: GPL-2.0-only
/* The library as "make install" leaves it, and programs outside the checkout. */
#include "client.h"

#define LIBRARY "usr/lib/libtidemark.so"
#define FLAGS \
	"-Wall -Wextra -pedantic -Werror $(PKG_CONFIG_LIBDIR=usr/lib/pkgconfig pkg-config --cflags --libs tidemark)"
#define RUN "LD_LIBRARY_PATH=usr/lib ./program "

static void put_in_place(void)
{
	link_demos();
	run_ok("make -s -C \"$TMK_TOP\" O=\"$TMK_BUILD\" install-lib install-dev DESTDIR= PREFIX=\"$PWD/usr\"");
}

TEST(installed, it_exports_the_functions_of_the_header)
{
	put_in_place();
	run_ok("cc -E -P usr/include/tidemark.h | grep -o 'tidemark_[a-z_]*(' | tr -d '(' | sort >declared");
	run_ok("nm -D --defined-only " LIBRARY
	       " | awk '$2 != \"A\" { sub(/@.*/, \"\", $3); print $3 }' | sort >exported");
	run_ok("grep -x tidemark_open declared && diff declared exported");
	run_ok("readelf -d " LIBRARY " | grep -F 'soname: [libtidemark.so.0]'");
}

TEST(installed, it_holds_nothing_of_the_recorder)
{
	put_in_place();
	run_ok("nm --defined-only -j " LIBRARY
	       " >held && grep -x tmk_decide held");
	run_ok("(cd \"$TMK_TOP\" && cd \"$TMK_BUILD\"/user/lib && nm -g --defined-only -j record/*.o flight/*.o validate/*.o) | grep ^tmk_ >barred");
	run("grep -Fxf barred held");
	expect_output("");
	run_ok("readelf -d " LIBRARY " >needed && grep libelf needed");
	run("grep -e libbpf -e libnl -e protobuf needed");
	expect_output("");
}

static void expect_report_from(const char *compiler)
{
	put_in_place();
	run_ok("cp \"$TMK_TOP\"/selftests/library/outside/report.c .");
	run_ok("%s -o program report.c " FLAGS, compiler);
	run_ok(RUN "demo >ours && " REPORT "demo | diff - ours");
}

TEST(installed, a_c_program_reads_a_capture)
{
	expect_report_from("cc -std=c99");
}

TEST(installed, a_cxx_program_reads_a_capture)
{
	expect_report_from("c++ -std=c++11 -x c++");
}

TEST(installed, the_example_of_the_manual_runs)
{
	put_in_place();
	run_ok("sed -n '/^```c$/,/^```$/{/^```/!p}' \"$TMK_TOP\"/docs/library.md >example.c");
	run_ok("cc -o program example.c " FLAGS);
	run_ok(RUN "demo >ours");
	run_ok(SCRIPT
	       "demo -F total_latency --exact-only | awk 'NR > 1 { sum += $1 } END { print NR - 1 \" samples, \" sum \" cycles\" }' | diff - ours");
	run(RUN "missing");
	expect_status(1);
	expect_message("missing");
}
