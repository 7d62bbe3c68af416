// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "selftests/encode/etm.h"

enum header {
	TRACE_INFO = 0x01,
	TIMESTAMP = 0x02,
	TIMESTAMP_WITH_CYCLES = 0x03,
	TRACE_ON = 0x04,
	EXCEPTION = 0x06,
	EXCEPTION_RETURN = 0x07,
	CYCLES_2 = 0x0c,
	CYCLES_1 = 0x0e,
	CYCLES_1_UNKNOWN = 0x0f,
	CYCLES_3 = 0x10,
	CONTEXT = 0x81,
	ADDRESS_64_WITH_CONTEXT = 0x85,
	ADDRESS_MATCH = 0x90,
	ADDRESS_SHORT = 0x95,
	ADDRESS_32 = 0x9a,
	ADDRESS_64 = 0x9d,
	ATOM_6 = 0xc0,
	ATOM_2 = 0xd8,
	ATOM_1 = 0xf6,
	ATOM_3 = 0xf8,
};

#define MORE 0x80
#define ASYNC_ZEROS 11
#define INFO_SECTIONS 0x09 /* INFO and CYCT */
#define INFO_COUNTS_CYCLES 0x01
#define CONTEXT_A64_NON_SECURE 0x30
#define CONTEXT_HAS_VMID 0x40
#define CONTEXT_HAS_ID 0x80
#define EXCEPTION_HAS_ADDRESS 0x01
#define ATOM_6_MIN 4
#define ATOM_6_MAX 24
#define ATOM_6_ENDS_NOT_TAKEN 0x20

static void put_byte(struct etm_stream *stream, uint8_t byte)
{
	put(stream->out, &byte, 1);
}

static void put_number(struct etm_stream *stream, uint64_t value)
{
	for (; value >= MORE; value >>= 7)
		put_byte(stream, value | MORE);
	put_byte(stream, value);
}

/* Writes the oldest atoms as one packet, and returns how many. */
static unsigned int put_atom_packet(struct etm_stream *stream)
{
	static const uint8_t headers[] = { ATOM_1, ATOM_2, ATOM_3 };
	unsigned int taken = __builtin_ctz(~stream->atoms);
	unsigned int count = MIN(taken + 1, stream->nr_atoms);

	if (count >= ATOM_6_MIN) {
		put_byte(stream,
			 ATOM_6 | (count - ATOM_6_MIN) |
				 (count > taken ? ATOM_6_ENDS_NOT_TAKEN : 0));
		return count;
	}
	count = MIN(stream->nr_atoms, G_N_ELEMENTS(headers));
	put_byte(stream,
		 headers[count - 1] | (stream->atoms & ((1U << count) - 1)));
	return count;
}

void etm_flush_atoms(struct etm_stream *stream)
{
	while (stream->nr_atoms) {
		unsigned int count = put_atom_packet(stream);

		stream->atoms >>= count;
		stream->nr_atoms -= count;
	}
}

static void begin(struct etm_stream *stream, uint8_t header)
{
	etm_flush_atoms(stream);
	put_byte(stream, header);
}

void etm_put_atom(struct etm_stream *stream, bool taken)
{
	stream->atoms |= (uint32_t)taken << stream->nr_atoms++;
	if (stream->nr_atoms == ATOM_6_MAX)
		etm_flush_atoms(stream);
}

void etm_put_sync(struct etm_stream *stream)
{
	etm_flush_atoms(stream);
	put_zeros(stream->out, ASYNC_ZEROS);
	put_byte(stream, MORE);

	put_byte(stream, TRACE_INFO);
	put_byte(stream, stream->threshold ? INFO_SECTIONS : 0);
	if (stream->threshold) {
		put_byte(stream, INFO_COUNTS_CYCLES);
		put_number(stream, stream->threshold);
	}
	memset(stream->addresses, 0, sizeof(stream->addresses));
	stream->has_stamp = false;
}

void etm_put_trace_on(struct etm_stream *stream)
{
	begin(stream, TRACE_ON);
}

static void remember(struct etm_stream *stream, uint64_t address)
{
	stream->addresses[2] = stream->addresses[1];
	stream->addresses[1] = stream->addresses[0];
	stream->addresses[0] = address;
}

static void put_long(struct etm_stream *stream, uint8_t header,
		     uint64_t address, int bits)
{
	begin(stream, header);
	put_byte(stream, address >> 2 & ~MORE);
	put_byte(stream, address >> 9 & ~MORE);
	for (int shift = 16; shift < bits; shift += 8)
		put_byte(stream, address >> shift);
}

void etm_put_long_address(struct etm_stream *stream, uint64_t address)
{
	put_long(stream, ADDRESS_64, address, 64);
	remember(stream, address);
}

static void put_changed(struct etm_stream *stream, uint64_t address)
{
	uint64_t changed = address ^ stream->addresses[0];

	if (changed >> 32) {
		put_long(stream, ADDRESS_64, address, 64);
	} else if (changed >> 17) {
		put_long(stream, ADDRESS_32, address, 32);
	} else if (changed >> 9) {
		begin(stream, ADDRESS_SHORT);
		put_byte(stream, address >> 2 | MORE);
		put_byte(stream, address >> 9);
	} else {
		begin(stream, ADDRESS_SHORT);
		put_byte(stream, address >> 2 & ~MORE);
	}
}

void etm_put_address(struct etm_stream *stream, uint64_t address)
{
	size_t i = 0;

	while (i < G_N_ELEMENTS(stream->addresses) &&
	       stream->addresses[i] != address)
		i++;
	if (i < G_N_ELEMENTS(stream->addresses))
		begin(stream, ADDRESS_MATCH + i);
	else
		put_changed(stream, address);
	remember(stream, address);
}

static void put_context_body(struct etm_stream *stream,
			     const struct etm_context *context)
{
	put_byte(stream, CONTEXT_A64_NON_SECURE | context->level |
				 (context->has_vmid ? CONTEXT_HAS_VMID : 0) |
				 (context->has_id ? CONTEXT_HAS_ID : 0));
	if (context->has_vmid)
		put32(stream->out, context->vmid);
	if (context->has_id)
		put32(stream->out, context->id);
}

void etm_put_context(struct etm_stream *stream,
		     const struct etm_context *context)
{
	begin(stream, CONTEXT);
	put_context_body(stream, context);
}

void etm_put_place(struct etm_stream *stream, uint64_t address,
		   const struct etm_context *context)
{
	put_long(stream, ADDRESS_64_WITH_CONTEXT, address, 64);
	put_context_body(stream, context);
	remember(stream, address);
}

void etm_put_exception(struct etm_stream *stream, enum etm_exception type,
		       uint64_t return_address)
{
	begin(stream, EXCEPTION);
	put_byte(stream, type << 1 | EXCEPTION_HAS_ADDRESS);
	etm_put_address(stream, return_address);
}

void etm_put_exception_return(struct etm_stream *stream)
{
	begin(stream, EXCEPTION_RETURN);
}

/* A packet holds the excess over the threshold. */
void etm_put_long_cycles(struct etm_stream *stream, uint64_t cycles)
{
	begin(stream, CYCLES_1);
	put_number(stream, cycles - stream->threshold);
}

void etm_put_cycles(struct etm_stream *stream, uint64_t cycles)
{
	uint64_t excess = cycles - stream->threshold;

	if (cycles == ETM_UNKNOWN_CYCLES) {
		begin(stream, CYCLES_1_UNKNOWN);
	} else if (excess < 4) {
		begin(stream, CYCLES_3 | excess);
	} else if (excess < 16) {
		begin(stream, CYCLES_2);
		put_byte(stream, excess);
	} else {
		etm_put_long_cycles(stream, cycles);
	}
}

/* Only the low bits that changed are written, and a ninth byte has eight. */
static void put_stamp(struct etm_stream *stream, enum header header,
		      uint64_t stamp)
{
	uint64_t changed = stream->has_stamp ? stamp ^ stream->stamp : ~0ULL;
	int shift = 0;

	begin(stream, header);
	for (; shift < 56 && changed >> (shift + 7); shift += 7)
		put_byte(stream, stamp >> shift | MORE);
	put_byte(stream, shift < 56 ? stamp >> shift & ~MORE : stamp >> shift);

	stream->stamp = stamp;
	stream->has_stamp = true;
}

void etm_put_plain_stamp(struct etm_stream *stream, uint64_t stamp)
{
	put_stamp(stream, TIMESTAMP, stamp);
}

void etm_put_stamp(struct etm_stream *stream, uint64_t stamp, uint64_t cycles)
{
	put_stamp(stream, TIMESTAMP_WITH_CYCLES, stamp);
	put_number(stream, cycles == ETM_UNKNOWN_CYCLES ? 0 : cycles);
}
