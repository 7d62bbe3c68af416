// SPDX-License-Identifier: GPL-2.0-only
#include "image/kallsyms.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/cursor.h"
#include "base/parallel.h"
#include "base/text.h"

#define BLOCK_SIZE (64 << 10)
/* Eight times the longest name that the kernel allows. */
#define MAX_LINE_SIZE 4096
#define MIN_LINE_SIZE sizeof("0 t f")
#define TEXT_SIZE (MAX_LINE_SIZE + BLOCK_SIZE)
/* Words are read eight bytes at a time. */
#define BLOCK_SLACK 32

/* Any thread parses a block. Its symbols point into its text. */
struct block {
	char text[TEXT_SIZE + BLOCK_SLACK];
	struct tmk_symbol symbols[TEXT_SIZE / MIN_LINE_SIZE + 1];
	size_t count;
	unsigned int lines; /* up to the first that is wrong */
	bool is_wrong;
	int status;
	struct tmk_error err;
};

struct parser {
	const struct tmk_file *file;
	size_t count;
	struct block **parsed; /* each is set atomically */
	struct block *_Atomic spare; /* fresh pages cost more than parsing */

	/* The rest belongs to the thread that collects blocks, in order. */
	pthread_mutex_t collecting;
	size_t collected;
	unsigned int lines;
	atomic_int status;
	struct tmk_error *err;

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

static bool parse_line(struct block *block, char *line)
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

	if (*line)
		symbol.module = take_word(&line);
	symbol.is_code = ((type | 0x20) == 't' || (type | 0x20) == 'w') &&
			 !ends_text(symbol.name);
	symbol.is_global = type == 'T';
	block->symbols[block->count++] = symbol;
	return true;
}

/*
 * Two blocks meet at the last end of a line in the bytes that both read. A CR
 * may be half of one, so it is the second choice.
 */
static char *find_seam(char *shared)
{
	char *end = memrchr(shared, '\n', MAX_LINE_SIZE) ?:
			    memrchr(shared, '\r', MAX_LINE_SIZE - 1);

	return end ? end + 1 : shared;
}

static int parse_block(const struct tmk_file *file, u64 offset,
		       struct block *block)
{
	size_t size = MIN(TEXT_SIZE, file->size - offset);
	char *begin = block->text, *end = begin + size, *line;
	struct tmk_lines lines = {};
	int ret = tmk_file_read(file, offset, begin, size, &block->err);

	if (ret)
		return ret;
	if (offset)
		begin = find_seam(begin);
	if (offset + size < file->size)
		end = find_seam(end - MAX_LINE_SIZE);
	memset(end, 0, BLOCK_SLACK);
	ret = tmk_lines_init(&lines, begin, end - begin, file->name,
			     &block->err);
	while (!ret && !block->is_wrong && (line = tmk_lines_next(&lines)))
		block->is_wrong = !parse_line(block, line);
	block->lines = lines.number;
	return ret;
}

static void keep(struct parser *p, struct tmk_symbol *symbol)
{
	if (symbol->module && !*symbol->module)
		symbol->module = NULL;
	p->has_addresses |= !!symbol->start;
	if (!is_needed(p, symbol))
		return;
	if (symbol->module) {
		if (g_strcmp0(p->module, symbol->module) != 0)
			p->module = tmk_intern_name(symbol->module);
		symbol->module = p->module;
	}
	symbol->name = g_string_chunk_insert(p->names, symbol->name);
	g_array_append_vals(p->symbols, symbol, 1);
}

static int collect_block(struct parser *p, struct block *block)
{
	p->lines += block->lines;
	if (block->is_wrong)
		return tmk_fail(
			p->err, EBADMSG,
			"%s: line %u is not \"ADDRESS TYPE NAME\", as in /proc/kallsyms",
			p->file->name, p->lines);
	if (block->status)
		*p->err = block->err;
	for (size_t i = 0; i < block->count; i++)
		keep(p, &block->symbols[i]);
	return block->status;
}

static void collect(struct parser *p)
{
	for (; p->collected < p->count; p->collected++) {
		struct block *block =
			g_atomic_pointer_get(&p->parsed[p->collected]);

		if (!block)
			break;
		p->status = p->status ?: collect_block(p, block);
		g_free(atomic_exchange(&p->spare, block));
	}
}

static void read_block(void *parser, size_t index)
{
	struct parser *p = parser;
	struct block *block;

	if (p->status)
		return;
	block = atomic_exchange(&p->spare, NULL) ?: g_new(struct block, 1);
	block->count = 0;
	block->lines = 0;
	block->is_wrong = false;
	block->status = parse_block(p->file, index * BLOCK_SIZE, block);
	g_atomic_pointer_set(&p->parsed[index], block);
	if (!pthread_mutex_trylock(&p->collecting)) {
		collect(p);
		pthread_mutex_unlock(&p->collecting);
	}
}

static int parse_file(struct parser *p)
{
	p->count = tmk_minus(p->file->size, MAX_LINE_SIZE + 1) / BLOCK_SIZE + 1;
	p->parsed = g_new0(struct block *, p->count);
	p->collected = 0;
	g_array_set_size(p->symbols, 0);
	tmk_parallel_share(p->count, read_block, p);
	/* What was ready while another thread collected, or follows an error. */
	for (; p->collected < p->count; p->collected++)
		collect(p);
	g_free(atomic_exchange(&p->spare, NULL));
	g_free(p->parsed);
	return p->status;
}

int tmk_kallsyms_read(const struct tmk_file *file, GArray *symbols,
		      GStringChunk *names, struct tmk_error *err)
{
	struct parser p = {
		.file = file,
		.collecting = PTHREAD_MUTEX_INITIALIZER,
		.err = err,
		.symbols = symbols,
		.names = names,
		.thins = true,
		.in_order = true,
	};
	int ret = tmk_file_check_size(file, file->size, err);

	ret = ret ?: parse_file(&p);
	/* Out of order, any variable may be the one that ends a function. */
	if (!ret && !p.in_order) {
		p.thins = false;
		ret = parse_file(&p);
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
