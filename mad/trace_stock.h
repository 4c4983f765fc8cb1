/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events that tracing scripts for the stock layer know, under the same names and with
 * the same fields. As there, a field that is copied from a MAD stays big-endian.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ib_mad

#if !defined(MADCORE_MAD_TRACE_STOCK_H) || defined(TRACE_HEADER_MULTI_READ)
#define MADCORE_MAD_TRACE_STOCK_H

#include <linux/tracepoint.h>
#include <madcore/trace_header.h>
#include <rdma/opa_smi.h>

#include "mad/agent.h"

#define MAD_QP_FIELDS			\
	__field(u32, dev_index)		\
	__field(u32, qp_num)		\
	__field(u8, port_num)

#define MAD_QP_ASSIGN(qp) do {					\
	__entry->dev_index = (qp)->port->device->index;		\
	__entry->qp_num = (qp)->qpn;				\
	__entry->port_num = (qp)->port->num;			\
} while (0)

#define MAD_QP_FORMAT	"%u:%u QP%u "
#define MAD_QP_VALUES	__entry->dev_index, __entry->port_num, __entry->qp_num

#define MAD_SEND_FIELDS			\
	MAD_QP_FIELDS			\
	MAD_HEADER_FIELDS(status)	\
	__field(u64, wrtid)		\
	__field(unsigned long, timeout)	\
	__field(u32, length)		\
	__field(int, retries_left)	\
	__field(int, max_retries)

/* A post traces its packet before it has loaded the timeout and the retries. */
#define MAD_SEND_ASSIGN(send) do {								\
	bool first = (send)->state == MAD_SEND_IDLE;					\
											\
	MAD_QP_ASSIGN(mad_send_agent(send)->qp);						\
	MAD_HEADER_ASSIGN(mad_send_wire_hdr(send), status);				\
	__entry->wrtid = __entry->tid;							\
	__entry->timeout = msecs_to_jiffies((send)->buf.timeout_ms);			\
	__entry->length = (send)->buf.hdr_len + (send)->buf.data_len;			\
	__entry->retries_left = first ? (send)->buf.retries : (send)->retries_left;	\
	__entry->max_retries = first ? (send)->buf.retries : (send)->max_retries;	\
} while (0)

#define MAD_SEND_FORMAT	MAD_QP_FORMAT MAD_HEADER_FORMAT " length=%u timeout=%lu retries_left=%d/%d"
#define MAD_SEND_VALUES	MAD_QP_VALUES, MAD_HEADER_VALUES(status), __entry->length, \
			__entry->timeout, __entry->retries_left, __entry->max_retries

DECLARE_EVENT_CLASS(ib_mad_send,
	TP_PROTO(const struct mad_send *send),
	TP_ARGS(send),

	TP_STRUCT__entry(
		MAD_SEND_FIELDS
		__field(u32, dlid)
		__field(u32, rqpn)
		__field(u32, rqkey)
		__field(u8, sl)
	),

	TP_fast_assign(
		struct mad_address to = mad_traced_address(send);

		MAD_SEND_ASSIGN(send);
		__entry->dlid = to.lid;
		__entry->sl = to.sl;
		__entry->rqpn = mad_send_qpn(send);
		__entry->rqkey = mad_send_qkey(send);
	),

	TP_printk(MAD_SEND_FORMAT " dlid=%u sl=%u rqpn=%u rqkey=%#x", MAD_SEND_VALUES,
		  __entry->dlid, __entry->sl, __entry->rqpn, __entry->rqkey)
);

#define MAD_SEND_EVENT(name) \
	DEFINE_EVENT(ib_mad_send, name, TP_PROTO(const struct mad_send *send), TP_ARGS(send))

/* A packet goes to the hardware: at once, after a wait for room, or again after a fault. */
MAD_SEND_EVENT(ib_mad_ib_send_mad);
MAD_SEND_EVENT(ib_mad_send_done_resend);
MAD_SEND_EVENT(ib_mad_error_handler);

TRACE_EVENT(ib_mad_send_done_handler,
	TP_PROTO(const struct mad_send *send, const struct ib_wc *wc),
	TP_ARGS(send, wc),

	TP_STRUCT__entry(
		MAD_SEND_FIELDS
		__field(u16, wc_status)
	),

	TP_fast_assign(
		MAD_SEND_ASSIGN(send);
		__entry->wc_status = wc->status;
	),

	TP_printk(MAD_SEND_FORMAT " wc_status=%u", MAD_SEND_VALUES, __entry->wc_status)
);

TRACE_EVENT(ib_mad_recv_done_handler,
	TP_PROTO(const struct mad_qp *qp, const struct mad_recv *recv),
	TP_ARGS(qp, recv),

	TP_STRUCT__entry(
		MAD_QP_FIELDS
		MAD_HEADER_FIELDS(status)
		__field(u32, length)
		__field(u32, slid)
		__field(u16, src_qp)
		__field(u16, wc_status)
		__field(u8, sl)
	),

	TP_fast_assign(
		MAD_QP_ASSIGN(qp);
		MAD_HEADER_ASSIGN(&recv->hdr, status);
		__entry->length = recv->wc.byte_len;
		__entry->slid = recv->wc.slid;
		__entry->src_qp = recv->wc.src_qp;
		__entry->wc_status = recv->wc.status;
		__entry->sl = recv->wc.sl;
	),

	TP_printk(MAD_QP_FORMAT MAD_HEADER_FORMAT " length=%u slid=%u sl=%u src_qp=%u",
		  MAD_QP_VALUES, MAD_HEADER_VALUES(status), __entry->length, __entry->slid,
		  __entry->sl, __entry->src_qp)
);

DECLARE_EVENT_CLASS(ib_mad_agent,
	TP_PROTO(const struct mad_agent *agent),
	TP_ARGS(agent),

	TP_STRUCT__entry(
		MAD_QP_FIELDS
		__field(u32, hi_tid)
		__field(u8, mgmt_class)
		__field(u8, mgmt_class_version)
	),

	TP_fast_assign(
		MAD_QP_ASSIGN(agent->qp);
		__entry->hi_tid = agent->priv.agent.hi_tid;
		__entry->mgmt_class = agent->claim.class;
		__entry->mgmt_class_version = agent->claim.version;
	),

	TP_printk(MAD_QP_FORMAT "hi_tid=%#x class=%#x version=%u", MAD_QP_VALUES, __entry->hi_tid,
		  __entry->mgmt_class, __entry->mgmt_class_version)
);

#define MAD_AGENT_EVENT(name) \
	DEFINE_EVENT(ib_mad_agent, name, TP_PROTO(const struct mad_agent *agent), TP_ARGS(agent))

MAD_AGENT_EVENT(ib_mad_create_agent);
MAD_AGENT_EVENT(ib_mad_unregister_agent);
MAD_AGENT_EVENT(ib_mad_send_done_agent);
MAD_AGENT_EVENT(ib_mad_recv_done_agent);

/* @route is the member of @type that has the LIDs and the paths, with its dot. */
#define MAD_SMP_CLASS(name, type, lid_type, route)						\
	DECLARE_EVENT_CLASS(name,								\
		TP_PROTO(const struct type *smp),						\
		TP_ARGS(smp),									\
		TP_STRUCT__entry(								\
			__field(u64, mkey)							\
			__field(u32, dr_slid)							\
			__field(u32, dr_dlid)							\
			__field(u8, hop_ptr)							\
			__field(u8, hop_cnt)							\
			__array(u8, initial_path, IB_SMP_MAX_PATH_HOPS)				\
			__array(u8, return_path, IB_SMP_MAX_PATH_HOPS)				\
		),										\
		TP_fast_assign(									\
			__entry->mkey = (__force u64)smp->mkey;					\
			__entry->dr_slid = (__force lid_type)smp->route dr_slid;		\
			__entry->dr_dlid = (__force lid_type)smp->route dr_dlid;		\
			__entry->hop_ptr = smp->hop_ptr;					\
			__entry->hop_cnt = smp->hop_cnt;					\
			memcpy(__entry->initial_path, smp->route initial_path,			\
			       IB_SMP_MAX_PATH_HOPS);						\
			memcpy(__entry->return_path, smp->route return_path,			\
			       IB_SMP_MAX_PATH_HOPS);						\
		),										\
		TP_printk("hop_ptr=%u hop_cnt=%u initial_path=%s return_path=%s",		\
			  __entry->hop_ptr, __entry->hop_cnt,					\
			  __print_hex(__entry->initial_path,					\
				      __entry->hop_cnt % IB_SMP_MAX_PATH_HOPS + 1),		\
			  __print_hex(__entry->return_path,					\
				      __entry->hop_cnt % IB_SMP_MAX_PATH_HOPS + 1))		\
	)

MAD_SMP_CLASS(ib_mad_ib_smp, ib_smp, u16, /* none */);
MAD_SMP_CLASS(ib_mad_opa_smp, opa_smp, u32, route.dr.);

#define MAD_SMP_EVENT(class, name, type) \
	DEFINE_EVENT(class, name, TP_PROTO(const struct type *smp), TP_ARGS(smp))

/* A directed-route SMP is received, or posted, before its hop is taken. */
MAD_SMP_EVENT(ib_mad_ib_smp, ib_mad_handle_ib_smi, ib_smp);
MAD_SMP_EVENT(ib_mad_ib_smp, ib_mad_handle_out_ib_smi, ib_smp);
MAD_SMP_EVENT(ib_mad_opa_smp, ib_mad_handle_opa_smi, opa_smp);
MAD_SMP_EVENT(ib_mad_opa_smp, ib_mad_handle_out_opa_smi, opa_smp);

#endif

#ifdef CREATE_TRACE_POINTS
#define TRACE_INCLUDE_PATH mad
#define TRACE_INCLUDE_FILE trace_stock
#include <trace/define_trace.h>
#endif
