// SPDX-License-Identifier: GPL-2.0-only
#include "decode/etm_host.h"

#define LEVELS 4

struct sightings {
	bool contexts[LEVELS];
	bool addresses[LEVELS][2]; /* in the lower half, and in the upper */
	bool normal_world;
	bool vmid; /* other than zero */
	bool context_id;
	bool el1_without_vmid;
	bool cycles;
};

static struct sightings look_through(const struct tmk_etm_elements *elements)
{
	struct sightings seen = {};
	u64 vmid = 0;
	u8 level = 0;

	for (size_t i = 0; i < elements->count; i++) {
		const struct tmk_etm_element *element = &elements->all[i];

		switch (element->kind) {
		case TMK_ETM_CONTEXT:
			level = element->count;
			seen.contexts[level] = true;
			seen.normal_world |=
				!(element->value & TMK_ETM_IS_SECURE);
			break;
		case TMK_ETM_ADDRESS:
			seen.addresses[level][element->value >> 63] = true;
			seen.el1_without_vmid |= level == 1 && !vmid;
			break;
		case TMK_ETM_VMID:
			vmid = element->value;
			seen.vmid |= !!vmid;
			break;
		case TMK_ETM_CONTEXT_ID:
			seen.context_id |= !!element->value;
			break;
		case TMK_ETM_CYCLES:
			seen.cycles = true;
			break;
		default:
			break;
		}
	}
	return seen;
}

/* The VMID field holds CONTEXTIDR_EL2 only for a kernel at EL2. */
static bool vmid_is_tid(const struct tmk_etm_cpu *cpu,
			const struct sightings *seen)
{
	if (cpu->config_is_guess ? !seen->vmid :
				   !(cpu->configr & TRCCONFIGR_VMID))
		return false;
	if (seen->addresses[2][1])
		return true;
	if (seen->el1_without_vmid || (!seen->vmid && seen->context_id))
		return false;
	return cpu->config_is_guess || cpu->configr & TRCCONFIGR_VMIDOPT ||
	       !(cpu->configr & TRCCONFIGR_CID);
}

struct tmk_etm_host tmk_etm_survey(const struct tmk_etm_cpu *cpu,
				   const struct tmk_etm_elements *elements)
{
	struct sightings seen = look_through(elements);
	struct tmk_etm_host host = {
		.level = 1,
		.is_secure = !seen.normal_world,
		.has_kernel_addresses = seen.addresses[1][1] ||
					seen.addresses[2][1],
		.names_task = cpu->configr & TRCCONFIGR_CID ?
				      TMK_ETM_CONTEXT_ID :
				      TMK_ETM_NOTHING,
		.counts_cycles = cpu->configr & TRCCONFIGR_CCI ||
				 (cpu->config_is_guess && seen.cycles),
	};

	if (vmid_is_tid(cpu, &seen))
		host.names_task = TMK_ETM_VMID;
	/* With user code only, some cores still tell the level of each exception. */
	if (host.names_task == TMK_ETM_VMID || seen.addresses[2][1] ||
	    (seen.contexts[2] && !seen.addresses[2][0] && !seen.contexts[1]))
		host.level = 2;
	return host;
}
