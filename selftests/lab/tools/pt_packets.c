// SPDX-License-Identifier: GPL-2.0-only
/* The packets of Intel PT, for 64-bit code. */
#include "tools/pt.h"

/* In little-endian order. */
enum opcode {
	CYC = 0x03,
	TSC = 0x19,
	MTC = 0x59,
	MODE_64_BIT = 0x0199,
	CBR = 0x0302,
	PSBEND = 0x2302,
	PIP = 0x4302,
	TMA = 0x7302,
	PSB = 0x8202,
};

#define PSB_REPEATS 8
#define TNT_MAX 6
#define IP_BYTES_SHIFT 5

static void put(struct pt_stream *stream, uint64_t value, size_t size)
{
	g_byte_array_append(stream->out, (const uint8_t *)&value, size);
}

static void flush_branches(struct pt_stream *stream)
{
	if (stream->nr_branches)
		put(stream, (1U << stream->nr_branches | stream->branches) << 1,
		    1);
	stream->branches = 0;
	stream->nr_branches = 0;
}

static void begin(struct pt_stream *stream, unsigned int opcode)
{
	flush_branches(stream);
	put(stream, opcode, opcode > UINT8_MAX ? 2 : 1);
}

void pt_put_branch(struct pt_stream *stream, bool taken)
{
	stream->branches = stream->branches << 1 | taken;
	if (++stream->nr_branches == TNT_MAX)
		flush_branches(stream);
}

void pt_put_psb(struct pt_stream *stream)
{
	for (int i = 0; i < PSB_REPEATS; i++)
		begin(stream, PSB);
	stream->last_ip = 0;
}

void pt_put_psbend(struct pt_stream *stream)
{
	begin(stream, PSBEND);
}

/* One, two or three words of 16 bits; three are sign-extended. */
void pt_put_ip(struct pt_stream *stream, enum pt_ip_packet type, uint64_t ip)
{
	uint64_t changed = ip ^ stream->last_ip;
	unsigned int words = 1 + !!(changed >> 16) + !!(changed >> 32);

	begin(stream, type | words << IP_BYTES_SHIFT);
	put(stream, ip, 2 * words);
	stream->last_ip = ip;
}

void pt_put_disable(struct pt_stream *stream)
{
	begin(stream, PT_TIP_PGD);
}

void pt_put_mode(struct pt_stream *stream)
{
	begin(stream, MODE_64_BIT);
}

void pt_put_pip(struct pt_stream *stream, uint64_t cr3)
{
	begin(stream, PIP);
	put(stream, cr3 >> 5 << 1, 6);
}

void pt_put_time(struct pt_stream *stream, uint64_t tsc)
{
	begin(stream, TSC);
	put(stream, tsc, 7);
	begin(stream, TMA);
	put(stream, (uint16_t)(tsc / CRYSTAL_RATIO), 3);
	put(stream, tsc % CRYSTAL_RATIO, 2);
	begin(stream, CBR);
	put(stream, PT_CORE_RATIO, 2);
}

void pt_put_mtc(struct pt_stream *stream, uint8_t count)
{
	begin(stream, MTC);
	put(stream, count, 1);
}

/* Five bits and then seven at a time, each over a bit that says "more". */
void pt_put_cyc(struct pt_stream *stream, uint64_t cycles)
{
	begin(stream, (cycles & 0x1f) << 3 | !!(cycles >> 5) << 2 | CYC);
	for (cycles >>= 5; cycles; cycles >>= 7)
		put(stream, cycles << 1 | !!(cycles >> 7), 1);
}
