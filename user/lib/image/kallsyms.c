// SPDX-License-Identifier: GPL-2.0-only
#include "image/kallsyms.h"

#include "base/cursor.h"
#include "base/text.h"

#define BLOCK_SIZE (64 << 10)
/* Words are read eight bytes at a time. */
#define BLOCK_SLACK 32

struct parser {
	const struct tmk_file *file;
	GArray *symbols;
	GStringChunk *names;
	const char *module; /* of the last symbol that had one */
	bool has_addresses;

	/* Most of a kernel's symbols are variables, in runs that only take room. */
	bool thins;
	bool in_run;
	bool in_order;
	u64 last_start;
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static u64 eight_bytes(const char *text)
{
	struct tmk_cursor bytes = tmk_cursor(text, sizeof(u64));

	return tmk_take_u64(&bytes);
}

/* Ends the word in place. At the end of the line it is empty. */
static inline char *take_word(char **line)
{
	char *word = *line, *end;
	u64 spaces;

	while (is_blank(*word))
		word++;
	for (end = word;; end += sizeof(u64)) {
		u64 bytes = eight_bytes(end);

		spaces = (bytes - TMK_BYTES(' ' + 1)) & ~bytes &
			 TMK_BYTES(0x80);
		if (spaces)
			break;
	}
	end += __builtin_ctzll(spaces) / 8;
	*line = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

/* Eight digits as the kernel prints them, all at once. */
static inline bool read_digits(const char *text, u32 *value)
{
	u64 bytes = eight_bytes(text);
	u64 digits = (bytes & TMK_BYTES(0xf)) + 9 * (bytes >> 6 & TMK_BYTES(1));
	u64 letters = (digits + TMK_BYTES(6)) >> 4 & TMK_BYTES(1);

	if (digits & TMK_BYTES(0x10) ||
	    digits + TMK_BYTES('0') + ('a' - '9' - 1) * letters != bytes)
		return false;
	digits = (digits << 4 | digits >> 8) & 0x00ff00ff00ff00ffULL;
	digits = (digits << 8 | digits >> 16) & 0x0000ffff0000ffffULL;
	*value = digits << 16 | digits >> 32;
	return true;
}

static bool take_address(char **line, u64 *address)
{
	const char *start = *line, *c = start;
	u64 value = 0;
	u32 high, low;

	if (read_digits(c, &high) && read_digits(c + 8, &low)) {
		value = (u64)high << 32 | low;
		c += 16;
	}
	for (; g_ascii_isxdigit(*c); c++)
		value = value << 4 | ((*c & 0xf) + 9 * (*c >> 6));
	*address = value;
	*line += c - start;
	return c - start <= 16 && is_blank(*c);
}

static bool ends_text(const char *name)
{
	return name[0] == '_' && name[1] == 'e' &&
	       (!strcmp(name, "_etext") || !strcmp(name, "_einittext"));
}

static bool is_landmark(const char *name)
{
	static const char *const landmarks[] = {
		"_text", "_stext",	 "_etext",   "_edata",
		"_end",	 "current_task", "pcpu_hot",
	};

#pragma GCC unroll 8
	for (size_t i = 0; i < ARRAY_SIZE(landmarks); i++)
		if (name[0] == landmarks[i][0] && name[1] == landmarks[i][1] &&
		    !strcmp(name, landmarks[i]))
			return true;
	return false;
}

static bool is_needed(struct parser *p, const struct tmk_symbol *symbol)
{
	bool in_run = p->in_run;

	if (!p->thins || symbol->module)
		return true;
	p->in_order &= symbol->start >= p->last_start;
	/* After an alias of a function, the next symbol still ends that. */
	p->in_run = !symbol->is_code &&
		    (in_run || symbol->start != p->last_start);
	p->last_start = symbol->start;
	return !in_run || symbol->is_code || is_landmark(symbol->name);
}

static bool parse_line(struct parser *p, char *line)
{
	struct tmk_symbol symbol = {};
	char type;

	if (!take_address(&line, &symbol.start))
		return false;
	while (is_blank(*line))
		line++;
	type = *line;
	if (!type || !is_blank(*++line))
		return false;
	symbol.name = take_word(&line);
	if (!*symbol.name)
		return false;
	/* Arm's $x and $d only tell code from data. */
	if (*symbol.name == '$' || type == 'A' || type == 'a')
		return true;

	if (*line) {
		const char *module = take_word(&line);

		if (*module && g_strcmp0(p->module, module) != 0)
			p->module = tmk_intern_name(module);
		symbol.module = *module ? p->module : NULL;
	}
	symbol.is_code = ((type | 0x20) == 't' || (type | 0x20) == 'w') &&
			 !ends_text(symbol.name);
	symbol.is_global = type == 'T';
	p->has_addresses |= !!symbol.start;
	if (is_needed(p, &symbol)) {
		symbol.name = g_string_chunk_insert(p->names, symbol.name);
		g_array_append_val(p->symbols, symbol);
	}
	return true;
}

/* A CR may be half of a line's end, so it is the second choice. */
static size_t whole_lines(const char *block, size_t size)
{
	const char *end = memrchr(block, '\n', size) ?:
				  memrchr(block, '\r', size - 1);

	return end ? (size_t)(end + 1 - block) : size;
}

static int parse_file(struct parser *p, struct tmk_error *err)
{
	g_autofree char *block = g_malloc0(BLOCK_SIZE + BLOCK_SLACK);
	const struct tmk_file *file = p->file;
	unsigned int number = 0;

	g_array_set_size(p->symbols, 0);
	for (u64 offset = 0, size; offset < file->size; offset += size) {
		struct tmk_lines lines;
		char *line;
		int ret;

		size = MIN(BLOCK_SIZE, file->size - offset);
		ret = tmk_file_read(file, offset, block, size, err);
		if (ret)
			return ret;
		if (offset + size < file->size)
			size = whole_lines(block, size);
		block[size] = '\0';
		ret = tmk_lines_init(&lines, block, size, file->name, err);
		if (ret)
			return ret;
		while ((line = tmk_lines_next(&lines)))
			if (!parse_line(p, line))
				return tmk_fail(
					err, EBADMSG,
					"%s: line %u is not \"ADDRESS TYPE NAME\", as in /proc/kallsyms",
					file->name, number + lines.number);
		number += lines.number;
	}
	return 0;
}

int tmk_kallsyms_read(const struct tmk_file *file, GArray *symbols,
		      GStringChunk *names, struct tmk_error *err)
{
	struct parser p = {
		.file = file,
		.symbols = symbols,
		.names = names,
		.thins = true,
		.in_order = true,
	};
	int ret = tmk_file_check_size(file, file->size, err);

	ret = ret ?: parse_file(&p, err);
	/* Out of order, any variable may be the one that ends a function. */
	if (!ret && !p.in_order) {
		p.thins = false;
		ret = parse_file(&p, err);
	}
	if (ret)
		return ret;
	if (!symbols->len)
		return tmk_fail(err, ENODATA, "%s: lists no symbols",
				file->name);
	if (!p.has_addresses)
		return tmk_fail(
			err, EPERM,
			"%s: every address is zero; copy /proc/kallsyms as root, with kernel.kptr_restrict below 2",
			file->name);
	return 0;
}
