// SPDX-License-Identifier: GPL-2.0-only
/*
 * Only OpenCSD's packet layer is used. Its instruction follower drops addresses
 * whose code is missing, and reads code ahead of what it has reported, when the
 * task whose code that is may not be known yet.
 *
 * The fields of a packet after Q_pkt move between releases of one soname.
 */
#include "decode/etm_packets.h"

#include <opencsd/c_api/opencsd_c_api.h>
#include <pthread.h>

#define HEADER_EXCEPTION_RETURN 0x07
#define HEADER_INSTRUMENTATION 0x09
#define INSTRUMENTATION_SIZE 10
#define ADDRESS_IS_ALSO_TARGET 2
#define COUNTS_COMMIT(idr0) (!((idr0)&BIT(29)))
#define MAX_DEPTH 1024
#define NO_MARKER SIZE_MAX

struct tmk_etm_parser {
	dcd_tree_handle_t tree;
	ocsd_etmv4_cfg config;
	struct tmk_etm_elements elements;
	const struct tmk_cpu_stream *cpu_stream;
	u32 index; /* of the packet at hand */
	u32 end; /* of the bytes between two sync points */
	u32 resume; /* where to go on after a packet that OpenCSD cannot size */
	bool damaged;
	int exception; /* how to read an exception's coming address, or 0 */
	size_t marker; /* the element that the next stamp belongs in */
};

/* OpenCSD lists its trees, and keeps its last error, in unguarded globals. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static void add(struct tmk_etm_parser *p, enum tmk_etm_kind kind, u64 value,
		u8 count)
{
	tmk_etm_add(&p->elements,
		    (struct tmk_etm_element){ value, p->index, kind, count });
}

static void add_loss(struct tmk_etm_parser *p, enum tmk_etm_kind kind)
{
	tmk_etm_cancel(&p->elements, p->elements.depth);
	add(p, kind, 0, 0);
	p->exception = 0;
	p->marker = NO_MARKER;
}

static void add_atoms(struct tmk_etm_parser *p, const ocsd_etmv4_i_pkt *packet)
{
	if (packet->atom.num)
		add(p, TMK_ETM_ATOMS, packet->atom.En_bits, packet->atom.num);
}

static void add_context(struct tmk_etm_parser *p,
			const etmv4_context_t *context)
{
	if (!context->updated)
		return;
	add(p, TMK_ETM_CONTEXT,
	    (context->SF ? TMK_ETM_IS_A64 : 0) |
		    (context->NS ? 0 : TMK_ETM_IS_SECURE),
	    context->EL);
	if (context->updated_c)
		add(p, TMK_ETM_CONTEXT_ID, context->ctxtID, 0);
	if (context->updated_v)
		add(p, TMK_ETM_VMID, context->VMID, 0);
}

static void add_address(struct tmk_etm_parser *p,
			const ocsd_etmv4_i_pkt *packet)
{
	if (!p->exception || p->exception == ADDRESS_IS_ALSO_TARGET)
		add(p, TMK_ETM_ADDRESS, packet->v_addr.val, packet->v_addr_ISA);
	if (p->exception)
		add(p, TMK_ETM_EXCEPTION, packet->v_addr.val, 0);
	p->exception = 0;
}

/* A timestamp packet's cycle count is left out, since the next count includes it. */
static void add_stamp(struct tmk_etm_parser *p, u64 stamp)
{
	if (p->marker == NO_MARKER) {
		add(p, TMK_ETM_STAMP, stamp, 0);
		return;
	}
	p->elements.all[p->marker].kind = TMK_ETM_STAMP;
	p->elements.all[p->marker].value = stamp;
	p->marker = NO_MARKER;
}

static void commit(struct tmk_etm_parser *p, const ocsd_etmv4_i_pkt *packet)
{
	p->elements.depth =
		tmk_minus(p->elements.depth, packet->commit_elements);
}

static bool take_speculation(struct tmk_etm_parser *p,
			     const ocsd_etmv4_i_pkt *packet)
{
	switch (packet->type) {
	case ETM4_PKT_I_TRACE_INFO:
		p->elements.depth =
			MIN(packet->curr_spec_depth, p->elements.max_depth);
		return true;
	case ETM4_PKT_I_COMMIT:
		commit(p, packet);
		return true;
	case ETM4_PKT_I_CANCEL_F1:
		tmk_etm_cancel(&p->elements, packet->cancel_elements);
		return true;
	case ETM4_PKT_I_CANCEL_F1_MISPRED:
	case ETM4_PKT_I_CANCEL_F2:
	case ETM4_PKT_I_CANCEL_F3:
	case ETM4_PKT_I_MISPREDICT:
		add_atoms(p, packet);
		if (packet->type != ETM4_PKT_I_MISPREDICT)
			tmk_etm_cancel(&p->elements, packet->cancel_elements);
		tmk_etm_mispredict(&p->elements);
		return true;
	case ETM4_PKT_I_DISCARD:
		add_loss(p, TMK_ETM_GAP);
		return true;
	default:
		return false;
	}
}

static bool take_flow(struct tmk_etm_parser *p, const ocsd_etmv4_i_pkt *packet)
{
	switch (packet->type) {
	case ETM4_PKT_I_ATOM_F6 ... ETM4_PKT_I_ATOM_F3:
		add_atoms(p, packet);
		return true;
	case ETM4_PKT_I_CTXT:
		add_context(p, &packet->context);
		return true;
	case ETM4_PKT_I_ADDR_CTXT_L_32IS0 ... ETM4_PKT_I_ADDR_CTXT_L_64IS1:
		add_context(p, &packet->context);
		add_address(p, packet);
		return true;
	case ETM4_PKT_I_ADDR_MATCH ... ETM4_PKT_I_ADDR_L_64IS1:
		add_address(p, packet);
		return true;
	case ETE_PKT_I_SRC_ADDR_MATCH ... ETE_PKT_I_SRC_ADDR_L_64IS1:
		add(p, TMK_ETM_SOURCE, packet->v_addr.val, 0);
		return true;
	case ETM4_PKT_I_EXCEPT:
		p->exception = packet->exception_info.addr_interp ?: 1;
		return true;
	case ETM4_PKT_I_Q:
		add(p,
		    packet->Q_pkt.count_present ? TMK_ETM_COUNT :
						  TMK_ETM_UNSEEN,
		    packet->Q_pkt.q_count, 1);
		if (packet->Q_pkt.addr_present || packet->Q_pkt.addr_match)
			add_address(p, packet);
		return true;
	case ETE_PKT_I_PE_RESET:
	case ETE_PKT_I_TRANS_FAIL:
		add(p, TMK_ETM_UNSEEN, 0, 0);
		return true;
	case ETE_PKT_I_TRANS_ST:
		add(p, TMK_ETM_TRANSACTION, 0, 0);
		return true;
	case ETM4_PKT_I_TRACE_ON:
		add(p, TMK_ETM_TRACE_ON, 0, 0);
		return true;
	default:
		return false;
	}
}

static bool take_other(struct tmk_etm_parser *p, const ocsd_etmv4_i_pkt *packet)
{
	switch (packet->type) {
	case ETM4_PKT_I_CCNT_F1:
	case ETM4_PKT_I_CCNT_F2:
	case ETM4_PKT_I_CCNT_F3:
		if (COUNTS_COMMIT(p->config.reg_idr0))
			commit(p, packet);
		add(p, TMK_ETM_CYCLES, packet->cycle_count, 0);
		return true;
	case ETM4_PKT_I_TIMESTAMP:
		add_stamp(p, packet->ts.timestamp);
		return true;
	case ETE_PKT_I_TS_MARKER:
		p->marker = p->elements.count;
		add(p, TMK_ETM_NOTHING, 0, 0);
		return true;
	case ETM4_PKT_I_OVERFLOW:
		add_loss(p, TMK_ETM_OVERFLOW);
		return true;
	case ETM4_PKT_I_ASYNC:
	case ETM4_PKT_I_EVENT:
	case ETM4_PKT_I_EXCEPT_RTN:
	case ETM4_PKT_I_IGNORE:
	case ETE_PKT_I_TRANS_COMMIT:
		return true;
	default:
		return false;
	}
}

static ocsd_datapath_resp_t take_packet(const void *context,
					const ocsd_datapath_op_t op,
					const ocsd_trc_index_t index,
					const void *data)
{
	struct tmk_etm_parser *p = (struct tmk_etm_parser *)context;
	const ocsd_etmv4_i_pkt *packet = data;
	u8 header;

	if (op != OCSD_OP_DATA || index >= p->end)
		return OCSD_RESP_CONT;
	p->index = index;
	if (take_flow(p, packet) || take_other(p, packet) ||
	    take_speculation(p, packet))
		return OCSD_RESP_CONT;

	header = p->cpu_stream->bytes->data[index];
	/* ETE has no such packet, but a raw buffer that is read as ETE may be ETMv4. */
	if (header == HEADER_EXCEPTION_RETURN)
		return OCSD_RESP_CONT;
	if (header == HEADER_INSTRUMENTATION &&
	    p->cpu_stream->cpu->version >= TMK_ETM_ETE) {
		p->resume = index + INSTRUMENTATION_SIZE;
	} else {
		p->resume = p->end;
		p->damaged = !tmk_cpu_stream_is_padding(p->cpu_stream, index,
							p->end);
	}
	return OCSD_RESP_WAIT;
}

/* The parser is reset at each sync point, so that damage cannot reach past it. */
static void parse_between_syncs(struct tmk_etm_parser *p, u32 begin, u32 end,
				bool is_whole)
{
	const u8 *data = p->cpu_stream->bytes->data;
	u32 done;

	ocsd_dt_process_data(p->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
	p->index = begin;
	p->end = end;
	p->damaged = false;
	add(p, TMK_ETM_SYNC, 0, 0);
	for (u32 at = begin; at < end; at = p->resume) {
		p->resume = end;
		if (OCSD_DATA_RESP_IS_FATAL(
			    ocsd_dt_process_data(p->tree, OCSD_OP_DATA, at,
						 end - at, data + at, &done)))
			p->damaged = true;
	}
	/* This shows up a packet that runs into the next sync point. */
	if (is_whole && !p->damaged)
		ocsd_dt_process_data(p->tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	if (p->damaged)
		add_loss(p, TMK_ETM_DAMAGE);
}

static void destroy_tree(struct tmk_etm_parser *p)
{
	if (p->tree)
		ocsd_destroy_dcd_tree(p->tree);
	p->tree = NULL;
}

/* The C API gives no packets of an "ETE" decoder, but this one knows ETE. */
static bool configure(struct tmk_etm_parser *p, const struct tmk_etm_cpu *cpu)
{
	ocsd_etmv4_cfg config = {
		.reg_idr0 = cpu->idr0,
		.reg_idr1 = 0x4100f000 | cpu->version << 4,
		.reg_idr2 = cpu->idr2,
		.reg_idr8 = cpu->idr8,
		.reg_configr = cpu->configr,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	u8 id;

	if (p->tree && !memcmp(&config, &p->config, sizeof(config)))
		return true;
	p->config = config;
	pthread_mutex_lock(&library_lock);
	destroy_tree(p);
	ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0);
	p->tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	if (!p->tree ||
	    ocsd_dt_create_decoder(p->tree, OCSD_BUILTIN_DCD_ETMV4I,
				   OCSD_CREATE_FLG_PACKET_PROC, &config, &id) ||
	    ocsd_dt_attach_packet_callback(p->tree, id, OCSD_C_API_CB_PKT_SINK,
					   take_packet, p))
		destroy_tree(p);
	pthread_mutex_unlock(&library_lock);
	return p->tree;
}

const struct tmk_etm_elements *
tmk_etm_parse(struct tmk_etm_parser *p, const struct tmk_cpu_stream *cpu_stream)
{
	const u64 *syncs = (const u64 *)cpu_stream->syncs->data;
	const u64 *gaps = (const u64 *)cpu_stream->gaps->data;

	if (!configure(p, cpu_stream->cpu))
		return NULL;
	p->cpu_stream = cpu_stream;
	p->exception = 0;
	p->marker = NO_MARKER;
	p->elements.count = 0;
	p->elements.depth = 0;
	p->elements.max_depth = MIN(cpu_stream->cpu->idr8, MAX_DEPTH);
	for (size_t i = 0; i < cpu_stream->syncs->len; i++) {
		bool is_last = i + 1 == cpu_stream->syncs->len;
		u64 end = is_last ? cpu_stream->bytes->len : syncs[i + 1];
		size_t gap = tmk_count_upto(gaps, cpu_stream->gaps->len,
					    sizeof(u64), 0, syncs[i]);

		if (gap < cpu_stream->gaps->len && gaps[gap] <= end) {
			parse_between_syncs(p, syncs[i], gaps[gap], false);
			add_loss(p, TMK_ETM_GAP);
		} else {
			parse_between_syncs(p, syncs[i], end, !is_last);
		}
	}
	tmk_etm_cancel(&p->elements, p->elements.depth);
	return &p->elements;
}

struct tmk_etm_parser *tmk_etm_parser_create(void)
{
	return g_new0(struct tmk_etm_parser, 1);
}

void tmk_etm_parser_destroy(struct tmk_etm_parser *p)
{
	pthread_mutex_lock(&library_lock);
	destroy_tree(p);
	pthread_mutex_unlock(&library_lock);
	g_free(p->elements.all);
	g_free(p);
}
