// SPDX-License-Identifier: GPL-2.0-only
/* OpenCSD's full decoder, for the unformatted trace of the lab's ETM. */
#include <err.h>
#include <opencsd/c_api/opencsd_c_api.h>

#include "peer.h"

static const ocsd_etmv4_cfg config = {
	.reg_idr0 = 0x28000ea1,
	.reg_idr1 = 0x4100f420,
	.reg_idr2 = 0x10001088,
	.reg_configr = 0x850,
	.reg_traceidr = 0x10,
	.arch_ver = ARCH_V8,
	.core_prof = profile_CortexA,
};

static dcd_tree_handle_t tree;
static uint64_t count;

static ocsd_datapath_resp_t take(const void *context, ocsd_trc_index_t index,
				 uint8_t id,
				 const ocsd_generic_trace_elem *element)
{
	if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
		count += element->num_instr_range;
	return OCSD_RESP_CONT;
}

static void create_tree(void)
{
	uint8_t id;

	tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	if (!tree ||
	    ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I,
				   OCSD_CREATE_FLG_FULL_DECODER, &config,
				   &id) ||
	    ocsd_dt_set_gen_elem_outfn(tree, take, NULL))
		errx(1, "OpenCSD makes no decoder");
}

void peer_add_code(const char *path, const uint8_t *file,
		   const GElf_Phdr *segment)
{
	if (!tree)
		create_tree();
	if (ocsd_dt_add_buffer_mem_acc(
		    tree, segment->p_vaddr, OCSD_MEM_SPACE_ANY,
		    file + segment->p_offset, segment->p_filesz))
		errx(1, "OpenCSD refuses %s", path);
}

uint64_t peer_count(uint8_t *trace, size_t size)
{
	uint32_t done;

	count = 0;
	ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
	if (OCSD_DATA_RESP_IS_FATAL(ocsd_dt_process_data(tree, OCSD_OP_DATA, 0,
							 size, trace, &done)))
		errx(1, "OpenCSD gives up at byte %u", done);
	ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	return count;
}
