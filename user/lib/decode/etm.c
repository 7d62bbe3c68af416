// SPDX-License-Identifier: GPL-2.0-only
/* CoreSight: the instruction trace of ETMv4 and ETE. */
#include "decode/etm_packets.h"
#include "decode/etm_replay.h"

struct etm_cache {
	struct tmk_etm_parser *parser;
	struct tmk_etm_demux demux;
	const struct tmk_unit *unit;
	GArray *cpus; /* of that unit */
	struct tmk_etm_cpu alone; /* where a buffer has one source */
};

static void etm_free_cache(void *data)
{
	struct etm_cache *cache = data;

	tmk_etm_parser_destroy(cache->parser);
	g_clear_pointer(&cache->cpus, g_array_unref);
	g_free(cache);
}

static struct etm_cache *get_cache(struct tmk_owner_cursor *cursor)
{
	struct etm_cache *cache = cursor->cache[TMK_SOURCE_ETM];

	if (!cache) {
		cache = g_new0(struct etm_cache, 1);
		cache->parser = tmk_etm_parser_create();
		cursor->cache[TMK_SOURCE_ETM] = cache;
	}
	return cache;
}

/* Gives a CPU stream to each CPU that writes to @sink, and counts them. */
static unsigned int assign_sink(struct etm_cache *cache, u64 sink)
{
	const struct tmk_etm_cpu *cpu;
	unsigned int count = 0;

	tmk_array_for_each(cpu, cache->cpus) {
		struct tmk_cpu_stream *cpu_stream =
			&cache->demux.streams[cpu->trace_id];

		if (!TMK_ETM_IS_SOURCE_ID(cpu->trace_id) ||
		    (sink != TMK_ETM_ANY_SINK && sink != cpu->sink))
			continue;
		count++;
		/* If two CPUs have one ID, the CPU of that trace is unknown. */
		cpu_stream->cpu = cpu_stream->cpu ? &cache->alone : cpu;
	}
	return count;
}

/* Returns how many CPUs the buffer can hold trace of. */
static unsigned int assign_streams(struct etm_cache *cache,
				   const struct tmk_chunk *chunk)
{
	const struct tmk_stream *stream = chunk->stream;
	struct tmk_etm_demux *demux = &cache->demux;
	const struct tmk_etm_cpu *own;

	demux->formatted = tmk_etm_is_formatted(stream, chunk->position);
	if (tmk_etm_is_bare(stream->unit)) {
		cache->alone = tmk_etm_bare_cpu(stream->unit, stream->cpu);
		demux->strangers_expected = true;
		demux->streams[demux->formatted ? cache->alone.trace_id : 0]
			.cpu = &cache->alone;
		return 1;
	}
	if (!cache->cpus || cache->unit != stream->unit) {
		g_clear_pointer(&cache->cpus, g_array_unref);
		cache->cpus = tmk_etm_cpus(stream->unit);
		cache->unit = stream->unit;
	}
	own = tmk_etm_find_cpu(cache->cpus, stream->cpu);
	if (!own)
		return 0;
	cache->alone = *own;
	cache->alone.cpu = demux->formatted ? TMK_NO_CPU : stream->cpu;
	if (demux->formatted)
		return assign_sink(cache, stream->cpu == TMK_NO_CPU ?
						  TMK_ETM_ANY_SINK :
						  own->sink);
	demux->streams[0].cpu = &cache->alone;
	return 1;
}

static int decode_cpu(struct etm_cache *cache,
		      const struct tmk_cpu_stream *cpu_stream,
		      struct tmk_owner_cursor *cursor, bool shares_sink)
{
	const struct tmk_chunk *chunk = cache->demux.chunk;
	const struct tmk_etm_elements *elements;

	if (!cpu_stream->own)
		return 0;
	if (!cpu_stream->syncs->len) {
		if (!chunk->before &&
		    !tmk_cpu_stream_is_padding(cpu_stream, 0, cpu_stream->own))
			tmk_note_loss(chunk->notes, cpu_stream->cpu->cpu,
				      "stretches of trace with no sync point",
				      1);
		return 0;
	}
	elements = tmk_etm_parse(cache->parser, cpu_stream);
	if (elements)
		return tmk_etm_replay(chunk, cursor, cpu_stream, elements,
				      shares_sink);
	tmk_cpu_stream_damage(cpu_stream, chunk, 0,
			      "OpenCSD refuses the trace unit's registers");
	return 0;
}

static int etm_decode(const struct tmk_chunk *chunk,
		      struct tmk_owner_cursor *cursor)
{
	struct etm_cache *cache = get_cache(cursor);
	unsigned int sources = assign_streams(cache, chunk);
	int ret = 0;

	if (sources)
		tmk_etm_demux_fill(&cache->demux, chunk);
	else
		tmk_chunk_damage(
			chunk, 0,
			"trace of a unit that the file does not describe is left out");
	for (int id = 0; id < TMK_ETM_IDS && !ret; id++)
		ret = decode_cpu(cache, &cache->demux.streams[id], cursor,
				 sources > 1);
	tmk_etm_demux_clear(&cache->demux);
	return ret;
}

static GArray *describe_cpus(const struct tmk_unit *unit)
{
	struct tmk_etm_cpu cpu;

	if (!tmk_etm_is_bare(unit))
		return tmk_etm_cpus(unit);
	cpu = tmk_etm_bare_cpu(unit, 0);
	return g_array_append_vals(tmk_array_new(struct tmk_etm_cpu), &cpu, 1);
}

static int etm_check(const struct tmk_unit *unit, struct tmk_error *err)
{
	g_autoptr(GArray) cpus = describe_cpus(unit);
	const struct tmk_etm_cpu *cpu;

	if (!cpus->len)
		return tmk_fail(
			err, EBADMSG,
			"the description of the CoreSight trace units is damaged");
	tmk_array_for_each(cpu, cpus)
		if (cpu->version == TMK_ETM_V3)
			return tmk_fail(
				err, ENOTSUP,
				"CPU %d has an ETMv3 or PTM trace unit; only ETMv4 and ETE can be decoded",
				cpu->cpu);
	return 0;
}

static bool etm_stamps_are_usable(const struct tmk_unit *unit,
				  struct tmk_notes *notes)
{
	g_autoptr(GArray) cpus = describe_cpus(unit);
	const struct tmk_etm_cpu *cpu;
	const char *why = NULL;

	tmk_array_for_each(cpu, cpus) {
		if (!(cpu->configr & TRCCONFIGR_TS))
			why = "the ETM trace has no timestamps";
		else if (!cpu->stamps_are_counter && !why)
			why = "the ETM timestamps are not known to be the CPU's counter (TS_SOURCE is not 1)";
	}
	if (why)
		tmk_note(
			notes,
			"%s, so time_ns is empty, and context packets and the order of the flow name the owners",
			why);
	return !why;
}

static bool etm_mixes_cpus(const struct tmk_stream *stream)
{
	return !tmk_etm_is_bare(stream->unit) &&
	       tmk_etm_is_formatted(stream, 0);
}

/* Each CPU has sync points of its own, so etm_decode() seeks them itself. */
static size_t etm_find_sync(const u8 *data, size_t size)
{
	return 0;
}

const struct tmk_source_ops tmk_etm_source = {
	.spans_stand_alone = true,
	.chunk_size = 256 << 10,
	.configure = tmk_etm_configure,
	.check = etm_check,
	.mixes_cpus = etm_mixes_cpus,
	.stamps_are_usable = etm_stamps_are_usable,
	.find_sync = etm_find_sync,
	.decode = etm_decode,
	.free_cache = etm_free_cache,
};
