// SPDX-License-Identifier: GPL-2.0-only
#include "decode/etm_unit.h"

#define INFO_VERSION 0
#define INFO_CPUS 1
#define INFO_FIRST_BLOCK 3

#define MAGIC_ETM3 0x3030303030303030ULL
#define MAGIC_ETM4 0x4040404040404040ULL
#define MAGIC_ETE 0x5050505050505050ULL
#define V0_ETM3_PARAMETERS 4
#define V0_ETM4_PARAMETERS 7

#define DEVARCH_PRESENT BIT(20)
#define HW_ID_MINOR(value) ((value) >> 56 & 0xf)
#define HW_ID_SINK(value) ((value) >> 8 & UINT32_MAX)

/* A CPU's parameters in perf's order for ETE, then those of raw buffers. */
enum parameter {
	CONFIGR,
	TRACE_ID,
	IDR0,
	IDR1,
	IDR2,
	IDR8,
	AUTHSTATUS,
	DEVARCH,
	TS_SOURCE,
	FORMATTED,
	PARAMETERS
};

/* A raw buffer's unit holds this version, a mask of the given settings, and their values. */
#define BARE_VERSION UINT64_MAX
#define BARE_GIVEN 1
#define BARE_VALUES 2

static const struct {
	const char *name;
	u64 fallback;
} settings[PARAMETERS] = {
	[CONFIGR] = { "trcconfigr", TRCCONFIGR_CID | TRCCONFIGR_TS },
	[TRACE_ID] = { "trace_id", 0 },
	/* 64-bit stamps, and cycle counts that commit nothing. */
	[IDR0] = { "trcidr0", 0x28000ea1 },
	[IDR1] = { "trcidr1", 0x4100fff0 },
	/* 64-bit addresses, and 32 bits each of context ID and VMID. */
	[IDR2] = { "trcidr2", 0x1088 },
	[IDR8] = { "trcidr8", 0 },
	[DEVARCH] = { "trcdevarch", 0 },
	[TS_SOURCE] = { "ts_source", 1 },
	[FORMATTED] = { "formatted", 0 },
};

bool tmk_etm_is_bare(const struct tmk_unit *unit)
{
	return !unit->info->len ||
	       tmk_unit_word(unit, INFO_VERSION) == BARE_VERSION;
}

bool tmk_etm_configure(struct tmk_unit *unit, const char *name, u64 value)
{
	for (int i = 0; i < PARAMETERS; i++) {
		if (g_strcmp0(settings[i].name, name))
			continue;
		tmk_unit_set_word(unit, INFO_VERSION, BARE_VERSION);
		tmk_unit_set_word(unit, BARE_GIVEN,
				  tmk_unit_word(unit, BARE_GIVEN) | BIT(i));
		tmk_unit_set_word(unit, BARE_VALUES + i, value);
		return true;
	}
	return false;
}

static bool is_given(const struct tmk_unit *unit, enum parameter which)
{
	return tmk_unit_word(unit, BARE_GIVEN) & BIT(which);
}

static u64 setting(const struct tmk_unit *unit, enum parameter which)
{
	return is_given(unit, which) ?
		       tmk_unit_word(unit, BARE_VALUES + which) :
		       settings[which].fallback;
}

/* ETE has all ones in TRCIDR1, also where old tools take it for ETMv4. */
static u8 version_of(const u64 *values)
{
	u8 version = values[IDR1] >> 4;

	if (values[DEVARCH] & DEVARCH_PRESENT)
		version = (values[DEVARCH] >> 8 & 0xf0) |
			  (values[DEVARCH] >> 16 & 0xf);
	return version >= 0x60 ? TMK_ETM_ETE : MAX(version, 0x40);
}

static struct tmk_etm_cpu describe(int cpu, const u64 *values)
{
	return (struct tmk_etm_cpu){
		.cpu = cpu,
		.version = version_of(values),
		.trace_id = values[TRACE_ID] % TMK_ETM_IDS,
		.sink = TMK_ETM_ANY_SINK,
		.stamps_are_counter = values[TS_SOURCE] == 1,
		.configr = values[CONFIGR],
		.idr0 = values[IDR0],
		.idr2 = values[IDR2],
		.idr8 = values[IDR8],
	};
}

struct tmk_etm_cpu tmk_etm_bare_cpu(const struct tmk_unit *unit, int cpu)
{
	struct tmk_etm_cpu described;
	u64 values[PARAMETERS];

	for (int i = 0; i < PARAMETERS; i++)
		values[i] = setting(unit, i);
	/* As the kernel numbered them before it allocated IDs. */
	if (!is_given(unit, TRACE_ID))
		values[TRACE_ID] = 0x10 + 2 * cpu;
	described = describe(cpu, values);
	described.config_is_guess = !is_given(unit, CONFIGR);
	return described;
}

/* Reads one CPU's parameters at word @at, and moves past them. */
static bool read_block(const struct tmk_unit *unit, size_t *at, GArray *cpus)
{
	u64 magic = tmk_unit_word(unit, (*at)++);
	u64 number = tmk_unit_word(unit, (*at)++);
	u64 count = magic == MAGIC_ETM3 ? V0_ETM3_PARAMETERS :
					  V0_ETM4_PARAMETERS;
	u64 values[PARAMETERS] = {};
	struct tmk_etm_cpu cpu;

	if (tmk_unit_word(unit, INFO_VERSION))
		count = tmk_unit_word(unit, (*at)++);
	if ((magic != MAGIC_ETM3 && magic != MAGIC_ETM4 &&
	     magic != MAGIC_ETE) ||
	    number >= TMK_MAX_CPUS || count > tmk_minus(unit->info->len, *at))
		return false;
	for (size_t i = 0; i < MIN(count, FORMATTED); i++)
		values[i] = tmk_unit_word(unit, *at + i);
	*at += count;
	if (magic != MAGIC_ETE) {
		values[TS_SOURCE] = values[DEVARCH];
		values[DEVARCH] = 0;
	}
	cpu = describe((int)number, values);
	if (magic == MAGIC_ETM3)
		cpu.version = TMK_ETM_V3;
	g_array_append_val(cpus, cpu);
	return true;
}

const struct tmk_etm_cpu *tmk_etm_find_cpu(const GArray *cpus, int cpu)
{
	const struct tmk_etm_cpu *each;

	tmk_array_for_each(each, cpus)
		if (each->cpu == cpu || cpu == TMK_NO_CPU)
			return each;
	return NULL;
}

/* Once the kernel announces IDs, those that perf stored are only guesses. */
static void apply_hardware_ids(const GArray *ids, GArray *cpus)
{
	const struct tmk_hardware_id *id;
	struct tmk_etm_cpu *cpu;

	tmk_array_for_each(cpu, cpus) {
		cpu->trace_id = 0;
		tmk_array_for_each(id, ids) {
			if (id->cpu != cpu->cpu)
				continue;
			cpu->trace_id = id->value % TMK_ETM_IDS;
			if (HW_ID_MINOR(id->value))
				cpu->sink = HW_ID_SINK(id->value);
			break;
		}
	}
}

GArray *tmk_etm_cpus(const struct tmk_unit *unit)
{
	GArray *cpus = tmk_array_new(struct tmk_etm_cpu);
	u32 count = tmk_unit_word(unit, INFO_CPUS);
	size_t at = INFO_FIRST_BLOCK;

	while (cpus->len < count && read_block(unit, &at, cpus))
		;
	if (unit->hardware_ids->len)
		apply_hardware_ids(unit->hardware_ids, cpus);
	return cpus;
}

bool tmk_etm_is_formatted(const struct tmk_stream *stream, u64 position)
{
	const struct tmk_unit *unit = stream->unit;
	size_t index = tmk_array_count_upto(stream->spans, struct tmk_span, end,
					    position);

	if (tmk_etm_is_bare(unit))
		return setting(unit, FORMATTED);
	if (index == stream->spans->len || unit->snapshots)
		return !(unit->span_flags & TMK_SPAN_UNFORMATTED);
	return !(g_array_index(stream->spans, struct tmk_span, index).flags &
		 TMK_SPAN_UNFORMATTED);
}
