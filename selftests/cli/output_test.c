// SPDX-License-Identifier: GPL-2.0-only
/* Output formats. */
#include <json.h>

#include "test.h"

static void save_awkward_names(struct capture *c)
{
	static const char *const names[] = {
		"a,b", "say \"hi\"", "two\nlines", "=1+1", "\033[2J", "bad\xff",
	};

	for (uint32_t i = 0; i < G_N_ELEMENTS(names); i++) {
		struct task task = { i + 1, i + 1, names[i] };

		perf_comm(c, &task);
		perf_sample(c, 1000 + i, &task, USER_PC);
	}
	capture_save(c);
}

static void expect_printable(void)
{
	expect(g_utf8_validate(last.out, -1, NULL), "valid UTF-8");
	expect(!strchr(last.out, '\033'), "no escape character");
}

TEST(output, csv_quotes_names_and_disarms_formulas)
{
	save_awkward_names(c);
	run_ok(SCRIPT "capture -F tid,comm --tid 1-4");
	expect_output("tid,comm\n"
		      "1,\"a,b\"\n"
		      "2,\"say \"\"hi\"\"\"\n"
		      "3,\"two\nlines\"\n"
		      "4,'=1+1\n");
	run_ok(SCRIPT "capture -F tid,comm --tid 5,6");
	expect_rows("5,*[2J", "6,bad*");
	expect_printable();
}

TEST(output, jsonl_escapes_names)
{
	save_awkward_names(c);
	run_ok("tidemark script capture --format jsonl -F comm");
	expect_output("{\"comm\":\"a,b\"}\n"
		      "{\"comm\":\"say \\\"hi\\\"\"}\n"
		      "{\"comm\":\"two\\nlines\"}\n"
		      "{\"comm\":\"=1+1\"}\n"
		      "{\"comm\":\"\\u001b[2J\"}\n"
		      "{\"comm\":\"bad\xef\xbf\xbd\"}\n");
}

TEST(output, json_report_parses)
{
	struct json_object *rows, *name;

	save_awkward_names(c);
	run_ok("tidemark report capture --format json");
	expect_printable();
	rows = json_tokener_parse(last.out);
	name = NULL;
	json_pointer_get(rows, "/2/comm", &name);
	expect(!g_strcmp0(json_object_get_string(name), "two\nlines"),
	       "an array whose third row has its name intact");
	json_object_put(rows);
}

TEST(output, text_is_safe_for_a_terminal)
{
	save_awkward_names(c);
	run_ok("tidemark report capture");
	expect_row_count(6);
	expect_printable();
	run_ok("tidemark script capture");
	expect_printable();
	expect(!strstr(last.out, "two\n"), "each row on one line");
}

TEST(output, unknown_ids_are_null_in_jsonl)
{
	spe(c, .time = 1000, .pc = 0x1000);
	capture_save(c);
	run_ok("tidemark script capture --format jsonl -F pid,tid,ip,time_ns");
	expect_output(
		"{\"pid\":null,\"tid\":null,\"ip\":\"0x1000\",\"time_ns\":1000}\n");
}

TEST(output, csv_header_has_the_promised_columns)
{
	spe(c, .time = 1000);
	capture_save(c);
	run_ok(SCRIPT "capture");
	expect(g_str_has_prefix(
		       last.out,
		       "source,cpu,time_ns,pid,tid,comm,ip,symbol,confidence,evidence,other_tid"),
	       "the promised header");
}

TEST(output, full_disk_is_a_failure)
{
	spe(c, .time = 1000);
	capture_save(c);
	run(SCRIPT "capture >/dev/full");
	expect_status(1);
	expect_message("No space left");
}
