// SPDX-License-Identifier: GPL-2.0-only
/* However kallsyms was saved, each address is in the function before it. */
#include "symbols/kallsyms.h"

#include "property.h"

#define SYMBOLS 20000

#define TEXT 0xffff800080000000ULL

struct line {
	u64 start;
	bool is_code;
};

/* Runs of functions and of variables, which may share a function's address. */
static GArray *invent_lines(GRand *dice)
{
	GArray *lines = tmk_array_new(struct line);
	struct line line = { .start = TEXT };

	for (int i = 0; i < SYMBOLS; i++) {
		bool changes = !g_rand_int_range(dice, 0, 4);

		line.is_code ^= changes;
		if (!changes || line.is_code || g_rand_boolean(dice))
			line.start += g_rand_int_range(dice, 1, 1 << 20);
		g_array_append_val(lines, line);
	}
	return lines;
}

static int read_text(const GString *text, GArray *symbols, GPtrArray *texts,
		     struct tmk_error *err)
{
	struct tmk_file *file = tmk_file_create_scratch("kallsyms", err);
	int ret;

	g_assert_cmpint(tmk_file_append(file, text->str, text->len, err), ==,
			0);
	ret = tmk_kallsyms_read(file, symbols, texts, err);
	tmk_file_close(file);
	return ret;
}

static void check_lookups(const GArray *lines, const GArray *symbols)
{
	const struct line *all = (const struct line *)lines->data;

	for (size_t i = 1; i + 1 < lines->len; i++) {
		const struct tmk_symbol *found =
			tmk_symtab_at(symbols, all[i + 1].start - 1);
		bool is_alias = all[i].start == all[i - 1].start;
		g_autofree char *name = g_strdup_printf("s%zu", i - is_alias);

		if (all[i].start != all[i + 1].start)
			g_assert_cmpstr(found ? found->name : NULL, ==,
					all[i - is_alias].is_code ? name :
								    NULL);
	}
}

static void check_file(const GArray *lines, size_t stride, const char *ending,
		       bool capitals)
{
	g_autoptr(GArray) symbols = tmk_array_new(struct tmk_symbol);
	g_autoptr(GPtrArray) texts = tmk_ptr_array_new(g_free);
	g_autoptr(GString) text = g_string_new(NULL);
	struct tmk_error err;

	for (size_t i = 0; i < SYMBOLS; i++) {
		size_t index = i * stride % SYMBOLS;
		struct line line = g_array_index(lines, struct line, index);

		g_string_append_printf(text, capitals ? "%" PRIX64 : "%" PRIx64,
				       line.start);
		g_string_append_printf(text, " %c s%zu%s",
				       line.is_code ? 't' : 'd', index, ending);
	}
	g_assert_cmpint(read_text(text, symbols, texts, &err), ==, 0);
	tmk_symtab_finish(symbols);
	check_lookups(lines, symbols);

	g_string_append(text, "nonsense");
	g_assert_cmpint(read_text(text, symbols, texts, &err), <, 0);
	g_assert_nonnull(strstr(err.message, "line 20001 "));
}

void test_kallsyms_lookups(void)
{
	static const char *const endings[] = { "\n", "\r\n", "\r" };
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);

	for (size_t i = 0; i < 2 * ARRAY_SIZE(endings); i++) {
		g_autoptr(GArray) lines = invent_lines(dice);

		check_file(lines, i % 2 ? 7919 : 1, endings[i / 2], i == 2);
	}
}

/* The reader takes eight digits at once. */
void test_kallsyms_digits(void)
{
	g_autoptr(GArray) symbols = tmk_array_new(struct tmk_symbol);
	g_autoptr(GPtrArray) texts = tmk_ptr_array_new(g_free);
	struct tmk_error err;

	for (int i = 0; i < 256 * 15; i++) {
		g_autoptr(GString) text = g_string_new("f123456789abcdef t f");
		char c = (char)(i % 256);
		int ret;

		text->str[1 + i / 256] = c;
		ret = read_text(text, symbols, texts, &err);
		if (g_ascii_isxdigit(c))
			g_assert_cmpuint(
				g_array_index(symbols, struct tmk_symbol, 0)
					.start,
				==, g_ascii_strtoull(text->str, NULL, 16));
		if (c != ' ' && c != '\t')
			g_assert_cmpint(!ret, ==, g_ascii_isxdigit(c));
	}
}
