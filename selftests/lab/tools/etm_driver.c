// SPDX-License-Identifier: GPL-2.0-only
/* What the CoreSight driver, its sink and perf add to the ETM's bytes. */
#include "tools/etm.h"
#include "tools/perf_file.h"

#define AUXTRACE_KIND_CS_ETM 3
#define HEADER_VERSION 1
#define MAGIC_ETMV4 0x4040404040404040
#define AUX_FLAG_RAW 0x100

#define CONFIG_CYCLES (1U << 12)
#define CONFIG_CONTEXT_ID (1U << 14)
#define CONFIG_TIMESTAMP (1U << 28)

#define TRCCONFIGR_CYCLES (1U << 4)
#define TRCCONFIGR_CONTEXT_ID (1U << 6)
#define TRCCONFIGR_TIMESTAMP (1U << 11)

/* Cycle counts that commit nothing, and timestamps of 64 bits. */
#define TRCIDR0 0x28000ea1
#define TRCIDR1 0x4100f420
/* Addresses of 64 bits, ids of 32, and a cycle counter of ETM_CYCLE_BITS. */
#define TRCIDR2 (0x1088 | (ETM_CYCLE_BITS - 12) << 25)
#define TRCAUTHSTATUS 0xcc

#define FRAME_SIZE 16
#define NULL_ID 0

static unsigned int trace_id(unsigned int cpu)
{
	return 0x10 + 2 * cpu;
}

static uint32_t trcconfigr(uint64_t config)
{
	return TRCCONFIGR_CYCLES | TRCCONFIGR_TIMESTAMP |
	       (config & CONFIG_CONTEXT_ID ? TRCCONFIGR_CONTEXT_ID : 0);
}

static void describe(GByteArray *record, const struct perf_file *file,
		     const struct conversion *conversion)
{
	const struct perf_file_event *event = file->events;
	uint64_t header[] = {
		AUXTRACE_KIND_CS_ETM, HEADER_VERSION,
		(uint64_t)event->attr->type << 32 | event->ids->len,
		false /* snapshot */
	};

	APPEND(record, header);
	for (guint cpu = 0; cpu < event->ids->len; cpu++) {
		uint64_t registers[] = {
			trcconfigr(event->attr->config),
			trace_id(cpu),
			TRCIDR0,
			TRCIDR1,
			TRCIDR2,
			0, /* TRCIDR8: no speculation */
			TRCAUTHSTATUS,
			1, /* timestamps come from the virtual counter */
		};
		uint64_t head[] = { MAGIC_ETMV4, cpu, G_N_ELEMENTS(registers) };

		APPEND(record, head);
		APPEND(record, registers);
	}
}

char *etm_configure(struct aux *aux, const struct unit_settings *settings)
{
	aux->pmu = "cs_etm";
	aux->event = "cs_etm/timestamp=1,cycacc=1/";
	aux->config = CONFIG_CYCLES | CONFIG_TIMESTAMP |
		      (settings->no_context_ids ? 0 : CONFIG_CONTEXT_ID);
	aux->period = 1;
	aux->flags = settings->unformatted ? AUX_FLAG_RAW : 0;
	aux->describe = describe;
	return g_strdup_printf(
		"trcconfigr=%#x\ntrcidr0=%#x\ntrcidr1=%#x\ntrcidr2=%#x\nformatted=%d\n",
		trcconfigr(aux->config), TRCIDR0, TRCIDR1, TRCIDR2,
		!settings->unformatted);
}

/*
 * An even byte of a frame is an id if its low bit is set. The last byte holds
 * the true low bit of those that are data, or says that an id applies one byte
 * late. Every frame here begins with the id, and the null id pads the last.
 */
static void put_frame(GByteArray *out, unsigned int id, struct input *input)
{
	size_t count = MIN(input->left, FRAME_SIZE - 2), end = count + 1;
	const uint8_t *data = input_take(input, count).at;
	uint8_t frame[FRAME_SIZE] = { id << 1 | 1 };
	uint8_t *flags = &frame[FRAME_SIZE - 1];

	for (size_t i = 1; i < end; i++)
		frame[i] = data[i - 1];
	if (end < FRAME_SIZE - 1 && end % 2) {
		frame[end] = frame[end - 1];
		end--;
		*flags |= 1 << end / 2;
	}
	for (size_t i = 2; i < end; i += 2) {
		*flags |= (frame[i] & 1) << i / 2;
		frame[i] &= ~1;
	}
	if (end < FRAME_SIZE - 1)
		frame[end] = NULL_ID << 1 | 1;
	APPEND(out, frame);
}

void etm_drain(struct unit *unit, const GByteArray *bytes)
{
	struct input input = { "the trace", bytes->data, bytes->len };
	GByteArray *out = unit->aux->bytes[unit->cpu];
	size_t offset = out->len;

	if (unit->settings->unformatted)
		g_byte_array_append(out, bytes->data, bytes->len);
	else
		while (input.left)
			put_frame(out, trace_id(unit->cpu), &input);
	aux_flush(unit->aux, unit->trace, unit->cpu, unit->index, offset);
}
