// SPDX-License-Identifier: GPL-2.0-only
#include "capture/perf_sample.h"

#define FIELDS_BEFORE_ID \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define FIELDS_AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

#define DETAILS                                                              \
	(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT_TYPE | \
	 PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | \
	 PERF_SAMPLE_AUX | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_STACK_USER)
#define BRANCH_COUNTERS BIT(19)

static size_t words(u64 fields)
{
	return __builtin_popcountll(fields) * sizeof(u64);
}

static inline u64 take_if(struct tmk_cursor *c, u64 present)
{
	return present ? tmk_take_u64(c) : 0;
}

/* perf makes sure that the id is at the same place for every event. */
static inline struct tmk_perf_event *
find_event(const struct tmk_perf_file *perf, const struct tmk_cursor *record,
	   bool is_sample)
{
	struct tmk_cursor body = *record;
	struct tmk_perf_event *first;
	size_t skip;
	u64 type;

	if (!perf->events->len)
		return NULL;
	first = perf->events->pdata[0];
	type = first->attr.sample_type;
	if (perf->events->len == 1 || (perf->one_layout && !is_sample) ||
	    !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return first;

	if (type & PERF_SAMPLE_IDENTIFIER)
		skip = is_sample ? 0 : body.left - sizeof(u64);
	else if (is_sample)
		skip = words(type & FIELDS_BEFORE_ID);
	else
		skip = body.left - sizeof(u64) - words(type & FIELDS_AFTER_ID);
	tmk_take(&body, skip);
	/* Records that perf made up have no id, and the first event's layout. */
	return tmk_perf_event_by_id(perf, tmk_take_u64(&body)) ?: first;
}

static inline void take_ids(struct tmk_cursor *c, u64 type,
			    struct tmk_perf_sample *sample)
{
	sample->ids = type & PERF_SAMPLE_TID ?
			      tmk_take_ids(c) :
			      (struct tmk_ids){ TMK_NO_ID, TMK_NO_ID };
	sample->time = take_if(c, type & PERF_SAMPLE_TIME);
}

static inline void take_cpu(const struct tmk_perf_file *perf,
			    struct tmk_cursor *c, u64 type,
			    struct tmk_perf_sample *sample)
{
	u32 cpu;

	if (type & PERF_SAMPLE_ID)
		sample->id = tmk_take_u64(c);
	take_if(c, type & PERF_SAMPLE_STREAM_ID);
	cpu = type & PERF_SAMPLE_CPU ? tmk_take_u64(c) : UINT32_MAX;
	sample->cpu = cpu < TMK_MAX_CPUS ?
			      (int)cpu :
			      tmk_check_cpu(perf->notes, perf->name, cpu);
}

/* Where a record leaves out its CPU, its event may be tied to one. */
static inline void find_cpu(const struct tmk_perf_file *perf,
			    struct tmk_perf_sample *sample)
{
	void *cpu;

	if (sample->cpu == TMK_NO_CPU && sample->id &&
	    g_hash_table_lookup_extended(perf->cpus_by_id,
					 GSIZE_TO_POINTER(sample->id), NULL,
					 &cpu)) {
		sample->cpu = GPOINTER_TO_INT(cpu);
		sample->per_thread = sample->cpu == TMK_NO_CPU;
	}
}

static struct tmk_cursor take_read(struct tmk_cursor *c, u64 format)
{
	size_t times = words(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
				       PERF_FORMAT_TOTAL_TIME_RUNNING));
	size_t each = sizeof(u64) +
		      words(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	struct tmk_cursor start = *c;
	u64 members = format & PERF_FORMAT_GROUP ? tmk_take_u64(c) : 1;

	tmk_take(c, times);
	tmk_take_array(c, members, each);
	return tmk_take(&start, start.left - c->left);
}

static struct tmk_cursor take_branches(struct tmk_cursor *c, u64 branch_type)
{
	u64 count = tmk_take_u64(c);
	struct tmk_cursor branches;

	take_if(c, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	branches = tmk_take_array(c, count, sizeof(struct perf_branch_entry));
	if (branch_type & BRANCH_COUNTERS)
		tmk_take_array(c, count, sizeof(u64));
	return branches;
}

static struct tmk_stack_copy take_registers(struct tmk_cursor *c, u64 mask)
{
	struct tmk_stack_copy copy = { .abi = tmk_take_u64(c), .mask = mask };

	if (copy.abi != PERF_SAMPLE_REGS_ABI_NONE)
		copy.registers = tmk_take(c, words(mask));
	return copy;
}

/* A second size says how much of the room the kernel could fill. */
static struct tmk_cursor take_stack(struct tmk_cursor *c)
{
	struct tmk_cursor room = tmk_take(c, tmk_take_u64(c));

	return tmk_take(&room, take_if(c, room.left));
}

static void take_details(struct tmk_cursor *c,
			 const struct perf_event_attr *attr,
			 struct tmk_perf_sample *sample)
{
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->chain = tmk_take_array(c, tmk_take_u64(c), sizeof(u64));
	if (type & PERF_SAMPLE_RAW)
		sample->raw = tmk_take(c, tmk_take_u32(c));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		sample->branches = take_branches(c, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		sample->copy = take_registers(c, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		sample->copy.bytes = take_stack(c);
	else
		sample->copy = (struct tmk_stack_copy){};
	sample->weight = take_if(c, type & PERF_SAMPLE_WEIGHT_TYPE);
	if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		sample->weight &= UINT32_MAX;
	sample->data_source = take_if(c, type & PERF_SAMPLE_DATA_SRC);
	take_if(c, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_registers(c, attr->sample_regs_intr);
	sample->physical_address = take_if(c, type & PERF_SAMPLE_PHYS_ADDR);
}

bool tmk_perf_parse_sample(const struct tmk_perf_file *perf,
			   const struct tmk_perf_record *record,
			   struct tmk_perf_sample *sample)
{
	struct tmk_cursor c = record->body;
	const struct perf_event_attr *attr;
	u64 type;

	*sample = (struct tmk_perf_sample){
		.event = find_event(perf, &c, true),
	};
	if (!sample->event)
		return false;
	attr = &sample->event->attr;
	type = attr->sample_type;

	sample->id = take_if(&c, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(&c, type & PERF_SAMPLE_IP);
	take_ids(&c, type, sample);
	sample->address = take_if(&c, type & PERF_SAMPLE_ADDR);
	take_cpu(perf, &c, type, sample);
	find_cpu(perf, sample);
	sample->period = take_if(&c, type & PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		sample->read = take_read(&c, attr->read_format);
	if (type & DETAILS)
		take_details(&c, attr, sample);
	sample->cgroup = take_if(&c, type & PERF_SAMPLE_CGROUP);
	if (type & PERF_SAMPLE_AUX) {
		tmk_take(&c, words(type & (PERF_SAMPLE_DATA_PAGE_SIZE |
					   PERF_SAMPLE_CODE_PAGE_SIZE)));
		sample->aux = tmk_take(&c, tmk_take_u64(&c));
	}
	/* A guest's ids mean nothing on the host. */
	if (sample->event->is_guest ||
	    (perf->is_in_namespace && !sample->ids.tid))
		sample->ids = (struct tmk_ids){ TMK_NO_ID, TMK_NO_ID };
	return !c.overrun;
}

bool tmk_perf_parse_trailer(const struct tmk_perf_file *perf,
			    struct tmk_perf_record *record,
			    struct tmk_perf_sample *sample)
{
	struct tmk_cursor c = tmk_cursor(record->body.pos, record->body.left);
	struct tmk_perf_event *event = find_event(perf, &c, false);
	u64 type = event ? event->trailer_type : 0;
	size_t size = event ? event->trailer_size : 0;

	sample->event = event;
	sample->id = 0;
	sample->per_thread = false;
	record->body.left = tmk_take(&c, c.left - size).left;
	take_ids(&c, type, sample);
	take_cpu(perf, &c, type, sample);
	if (type & PERF_SAMPLE_IDENTIFIER)
		sample->id = tmk_take_u64(&c);
	find_cpu(perf, sample);
	return !c.overrun;
}

static enum tmk_mode sample_mode(u16 misc, u64 ip)
{
	switch (misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return TMK_MODE_KERNEL;
	case PERF_RECORD_MISC_USER:
		return TMK_MODE_USER;
	case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
		return ip >> 63 ? TMK_MODE_KERNEL : TMK_MODE_USER;
	case PERF_RECORD_MISC_HYPERVISOR:
		return TMK_MODE_FIRMWARE;
	default:
		return TMK_MODE_GUEST;
	}
}

/* What `perf mem record` tells of a load or store. */
static void add_access(const struct tmk_perf_sample *sample,
		       struct tmk_event *event)
{
	if (!(sample->data_source &
	      (PERF_MEM_S(OP, LOAD) | PERF_MEM_S(OP, STORE))))
		return;
	event->has |= TMK_HAS_OPERATION | TMK_HAS_DATA_SOURCE;
	event->op.operation = TMK_CLASS_MEMORY << 8 |
			      (sample->data_source & PERF_MEM_S(OP, LOAD) ?
				       0 :
				       TMK_OPERATION_STORE);
	event->op.data_source = sample->data_source;
	event->op.latency[TMK_LATENCY_TOTAL] = MIN(sample->weight, UINT16_MAX);
	event->op.address[TMK_ADDRESS_PHYSICAL] = sample->physical_address;
	event->has |= sample->weight ? TMK_HAS_LATENCY(TMK_LATENCY_TOTAL) : 0;
	event->has |= sample->physical_address ?
			      TMK_HAS_ADDRESS(TMK_ADDRESS_PHYSICAL) :
			      0;
}

void tmk_perf_sample_to_event(const struct tmk_perf_record *record,
			      const struct tmk_perf_sample *sample,
			      struct tmk_event *event)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	u64 type = attr->sample_type;

	*event = (struct tmk_event){
		.source = TMK_SOURCE_SAMPLE,
		.cpu = sample->cpu,
		.mode = sample_mode(record->misc, sample->ip),
		.ip = sample->ip,
		.time = sample->time,
		.earliest = sample->time,
		.latest = sample->time,
		.op.address[TMK_ADDRESS_DATA] = sample->address,
		.sample = { .ids = sample->ids, .name = sample->event->name },
		.period = sample->period,

	};
	if (!(type & PERF_SAMPLE_PERIOD) && !attr->freq)
		event->period = attr->sample_period;

	event->has |= type & PERF_SAMPLE_IP ? TMK_HAS_IP : 0;
	event->has |= type & PERF_SAMPLE_TIME ? TMK_HAS_TIME | TMK_HAS_BOUNDS :
						0;
	event->has |= sample->address ? TMK_HAS_ADDRESS(TMK_ADDRESS_DATA) : 0;
	event->has |= event->period ? TMK_HAS_PERIOD : 0;
	event->has |= sample->ids.tid != TMK_NO_ID ? TMK_HAS_IDS : 0;
	add_access(sample, event);
}
