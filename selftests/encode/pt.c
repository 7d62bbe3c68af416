// SPDX-License-Identifier: GPL-2.0-only
#include "selftests/encode/pt.h"

/* In little-endian order. */
enum opcode {
	CYC = 0x03,
	TSC = 0x19,
	MTC = 0x59,
	MODE = 0x99,
	CBR = 0x0302,
	PSBEND = 0x2302,
	PIP = 0x4302,
	TMA = 0x7302,
	PSB = 0x8202,
	PTW_WITH_IP = 0x9202,
	LONG_TNT = 0xa302,
	OVF = 0xf302,
};

#define PSB_REPEATS 8
#define TNT_MAX 6
#define IP_BYTES_SHIFT 5
#define MODE_TSX 0x20

static void flush_branches(struct pt_stream *stream)
{
	if (stream->nr_branches)
		put_int(stream->out,
			(1U << stream->nr_branches | stream->branches) << 1, 1);
	stream->branches = 0;
	stream->nr_branches = 0;
}

static void begin(struct pt_stream *stream, unsigned int opcode)
{
	flush_branches(stream);
	put_int(stream->out, opcode, opcode > UINT8_MAX ? 2 : 1);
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

void pt_put_branches(struct pt_stream *stream, uint64_t bits,
		     unsigned int count)
{
	if (count <= TNT_MAX) {
		begin(stream, (1U << count | bits) << 1);
		return;
	}
	begin(stream, LONG_TNT);
	put_int(stream->out, 1ULL << count | bits, 6);
}

void pt_put_ip_words(struct pt_stream *stream, enum pt_ip_packet type,
		     uint64_t ip, unsigned int words)
{
	begin(stream, type | words << IP_BYTES_SHIFT);
	put_int(stream->out, ip, 2 * words);
	stream->last_ip = ip;
}

void pt_put_ip(struct pt_stream *stream, enum pt_ip_packet type, uint64_t ip)
{
	uint64_t changed = ip ^ stream->last_ip;

	pt_put_ip_words(stream, type, ip,
			1 + !!(changed >> 16) + !!(changed >> 32));
}

void pt_put_disable(struct pt_stream *stream)
{
	begin(stream, PT_TIP_PGD);
}

void pt_put_mode(struct pt_stream *stream, unsigned int bits)
{
	begin(stream, MODE);
	put_int(stream->out, bits == 32 ? 2 : 1, 1);
}

void pt_put_transaction(struct pt_stream *stream, bool inside, bool aborted)
{
	begin(stream, MODE);
	put_int(stream->out, MODE_TSX | aborted << 1 | inside, 1);
}

void pt_put_overflow(struct pt_stream *stream)
{
	begin(stream, OVF);
}

void pt_put_ptwrite(struct pt_stream *stream)
{
	begin(stream, PTW_WITH_IP);
	put32(stream->out, 0);
}

void pt_put_pip(struct pt_stream *stream, uint64_t cr3, bool in_guest)
{
	begin(stream, PIP);
	put_int(stream->out, cr3 >> 5 << 1 | in_guest, 6);
}

void pt_put_tsc(struct pt_stream *stream, uint64_t tsc)
{
	begin(stream, TSC);
	put_int(stream->out, tsc, 7);
}

void pt_put_tma(struct pt_stream *stream, uint16_t crystal, uint16_t fast)
{
	begin(stream, TMA);
	put_int(stream->out, crystal, 3);
	put16(stream->out, fast);
}

void pt_put_cbr(struct pt_stream *stream, uint8_t ratio)
{
	begin(stream, CBR);
	put16(stream->out, ratio);
}

void pt_put_mtc(struct pt_stream *stream, uint8_t count)
{
	begin(stream, MTC);
	put_int(stream->out, count, 1);
}

/* Five bits and then seven at a time, each over a bit that says "more". */
void pt_put_cyc(struct pt_stream *stream, uint64_t cycles)
{
	begin(stream, (cycles & 0x1f) << 3 | !!(cycles >> 5) << 2 | CYC);
	for (cycles >>= 5; cycles; cycles >>= 7)
		put_int(stream->out, cycles << 1 | !!(cycles >> 7), 1);
}
