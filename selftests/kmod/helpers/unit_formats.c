// SPDX-License-Identifier: GPL-2.0-only
/* The sysfs files of the real drivers, as far as perf reads them, and their packets. */
#include <linux/device.h>
#include <linux/kobject.h>

#include "unit.h"

#define ETM_CPUS 8

struct text_attribute {
	union {
		struct device_attribute of_device;
		struct kobj_attribute of_kobject;
	};
	const char *text;
};

static ssize_t show_of_device(struct device *device,
			      struct device_attribute *attribute, char *page)
{
	return sprintf(
		page, "%s\n",
		container_of(attribute, struct text_attribute, of_device)->text);
}

static ssize_t show_of_kobject(struct kobject *kobject,
			       struct kobj_attribute *attribute, char *page)
{
	return sprintf(page, "%s\n",
		       container_of(attribute, struct text_attribute,
				    of_kobject)
			       ->text);
}

/* clang-format off */
#define TEXT(file, value) \
	(&((struct text_attribute){ .of_device = { { .name = file, .mode = 0444 }, show_of_device }, .text = value }).of_device.attr)
#define REGISTER(file, value) \
	(&((struct text_attribute){ .of_kobject = { { .name = file, .mode = 0444 }, show_of_kobject }, .text = value }).of_kobject.attr)
#define GROUP(directory, ...) \
	(&(struct attribute_group){ .name = directory, .attrs = (struct attribute *[]){ __VA_ARGS__, NULL } })

static const struct attribute_group *spe_groups[] = {
	GROUP(NULL, TEXT("cpumask", "0-1")),
	GROUP("format", TEXT("ts_enable", "config:0"), TEXT("pa_enable", "config:1"),
	      TEXT("pct_enable", "config:2"), TEXT("jitter", "config:16"),
	      TEXT("branch_filter", "config:32"), TEXT("load_filter", "config:33"),
	      TEXT("store_filter", "config:34"), TEXT("event_filter", "config1:0-63"),
	      TEXT("min_latency", "config2:0-11")),
	GROUP("caps", TEXT("min_interval", "1024"), TEXT("count_size", "12"),
	      TEXT("event_filter", "0xaa")),
	NULL
};

static const struct attribute_group *pt_groups[] = {
	GROUP(NULL, TEXT("max_nonturbo_ratio", "10"), TEXT("tsc_art_ratio", "2:1")),
	GROUP("format", TEXT("pt", "config:0"), TEXT("cyc", "config:1"),
	      TEXT("mtc", "config:9"), TEXT("tsc", "config:10"),
	      TEXT("noretcomp", "config:11"), TEXT("branch", "config:13"),
	      TEXT("mtc_period", "config:14-17"), TEXT("cyc_thresh", "config:19-22"),
	      TEXT("psb_period", "config:24-27")),
	GROUP("caps", TEXT("mtc", "1"), TEXT("mtc_periods", "249"), TEXT("psb_cyc", "1"),
	      TEXT("cycle_thresholds", "3fff"), TEXT("psb_periods", "3f"),
	      TEXT("topa_multiple_entries", "1")),
	NULL
};

static const struct attribute_group *etm_groups[] = {
	GROUP("format", TEXT("cycacc", "config:12"), TEXT("contextid", "config:14"),
	      TEXT("contextid1", "config:14"), TEXT("contextid2", "config:15"),
	      TEXT("timestamp", "config:28"), TEXT("retstack", "config:29"),
	      TEXT("branch_broadcast", "config:8"), TEXT("sinkid", "config2:0-31")),
	NULL
};

static const struct attribute_group *etm_cpu_groups[] = {
	GROUP(NULL, REGISTER("ts_source", "1")),
	GROUP("trcidr", REGISTER("trcidr0", "0x28000ea1"), REGISTER("trcidr1", "0x4100f424"),
	      REGISTER("trcidr2", "0x20001088"), REGISTER("trcidr8", "0x0")),
	GROUP("mgmt", REGISTER("trcauthstatus", "0xcc")),
	NULL
};
/* clang-format on */

static struct kobject *etm_cpus[ETM_CPUS];

int unit_add_etm_cpus(struct kobject *pmu)
{
	int cpu, err = 0;
	char name[16];

	for (cpu = 0; !err && cpu < ETM_CPUS && cpu_possible(cpu); cpu++) {
		snprintf(name, sizeof(name), "cpu%d", cpu);
		etm_cpus[cpu] = kobject_create_and_add(name, pmu);
		err = etm_cpus[cpu] ? sysfs_create_groups(etm_cpus[cpu],
							  etm_cpu_groups) :
				      -ENOMEM;
	}
	return err;
}

void unit_remove_etm_cpus(void)
{
	int cpu;

	for (cpu = 0; cpu < ETM_CPUS; cpu++)
		kobject_put(etm_cpus[cpu]);
}

/* A header byte, and then the low @size bytes of @value. */
static u8 *put(u8 *to, u8 header, u64 value, size_t size)
{
	*to++ = header;
	memcpy(to, &value, size);
	return to + size;
}

static size_t encode_spe(const struct unit_sample *sample, u8 *to)
{
	to = put(to, 0xb0,
		 BIT_ULL(63) | (u64)sample->in_kernel << 61 |
			 (sample->pc & GENMASK_ULL(55, 0)),
		 8);
	to = put(to, 0x64, sample->tid, 4);
	to = put(to, 0x48, 0, 1); /* no load, store or branch */
	to = put(to, 0x52, BIT(1), 2); /* it retired */
	to = put(to, 0x98, 1, 2); /* its latency */
	put(to, 0x71, sample->stamp, 8);
	return UNIT_MAX_RECORD;
}

/* A timer sees no flow, so PT and ETM get only a sync point, a stamp and an address. */
static size_t encode_pt(const struct unit_sample *sample, u8 *to)
{
	int i;

	for (i = 0; i < 8; i++)
		to = put(to, 0x02, 0x82, 1); /* PSB */
	to = put(to, 0x19, sample->stamp, 7);
	to = put(to, 0x02, 0x23, 1); /* PSBEND */
	to = put(to, 0x02, 0xe2, 1); /* EXSTOP, whose FUP follows */
	put(to, 0x7d, sample->pc, 6);
	return UNIT_MAX_RECORD;
}

static size_t encode_etm(const struct unit_sample *sample, u8 *to)
{
	u8 *start = to;
	int i;

	to = put(to + 11, 0x80, 0, 0); /* A-sync */
	to = put(to, 0x01, 0, 1); /* Trace Info */
	*to++ = 0x02;
	for (i = 0; i < 8; i++)
		*to++ = 0x80 | sample->stamp >> 7 * i;
	*to++ = sample->stamp >> 56;
	*to++ = 0x04; /* Trace On */
	to = put(to, 0x85,
		 (sample->pc & ~0xffffULL) | (sample->pc >> 2 & 0x7f) |
			 (sample->pc >> 9 & 0x7f) << 8,
		 8);
	to = put(to, 0xb0 | sample->in_kernel, sample->tid,
		 4); /* the context */
	*to++ = 0xf7; /* the next branch is taken */
	return to - start;
}

const struct unit_kind *unit_kind_named(const char *name)
{
	static const struct unit_kind kinds[] = {
		{ "arm_spe_0", spe_groups, 0, true, encode_spe },
		{ "intel_pt", pt_groups, 0, true, encode_pt },
		{ "cs_etm", etm_groups, 0x100, false,
		  encode_etm }, /* raw, as from TRBE */
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(name, kinds[i].name))
			return &kinds[i];
	return NULL;
}
