/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM madcore

#if !defined(_TRACE_MADCORE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_MADCORE_H

#include <linux/tracepoint.h>
#include <madcore/counters.h>
#include <rdma/ib_mad.h>

#define MAD_DROP_DEFINE(name, label)	TRACE_DEFINE_ENUM(MAD_DROP_##name);
#define MAD_DROP_SYMBOL(name, label)	{ MAD_DROP_##name, #label },
#define MAD_STAT_DEFINE(name, label)	TRACE_DEFINE_ENUM(MAD_STAT_##name);
#define MAD_STAT_SYMBOL(name, label)	{ MAD_STAT_##name, #label },

MAD_DROP_REASONS(MAD_DROP_DEFINE)
MAD_STATS(MAD_STAT_DEFINE)
TRACE_DEFINE_ENUM(MAD_STAT_COUNT);

/* Every event names its QP as device index/port/QP number. */
#define MAD_PACKET_FORMAT "qp=%u/%u/%u class=%#x method=%#x attr=%#x status=%#x tid=%#llx "
#define MAD_PACKET_FIELDS								\
	__entry->device, __entry->port, __entry->qpn, __entry->class, __entry->method,	\
	__entry->attribute, __entry->status, __entry->tid

DECLARE_EVENT_CLASS(mad_packet,
	TP_PROTO(u32 device, u32 port, u32 qpn, const struct ib_mad_hdr *hdr, u32 detail),
	TP_ARGS(device, port, qpn, hdr, detail),

	TP_STRUCT__entry(
		__field(u64, tid)
		__field(u32, device)
		__field(u32, port)
		__field(u32, qpn)
		__field(u32, detail)
		__field(u16, attribute)
		__field(u16, status)
		__field(u8, class)
		__field(u8, method)
	),

	TP_fast_assign(
		__entry->tid = be64_to_cpu(hdr->tid);
		__entry->device = device;
		__entry->port = port;
		__entry->detail = detail;
		__entry->attribute = be16_to_cpu(hdr->attr_id);
		__entry->status = be16_to_cpu(hdr->status);
		__entry->qpn = qpn;
		__entry->class = hdr->mgmt_class;
		__entry->method = hdr->method;
	),

	TP_printk(MAD_PACKET_FORMAT "agent=%u", MAD_PACKET_FIELDS, __entry->detail)
);

#define MAD_AGENT_PACKET_EVENT(name)							\
	DEFINE_EVENT(mad_packet, name,							\
		TP_PROTO(u32 device, u32 port, u32 qpn, const struct ib_mad_hdr *hdr,	\
			 u32 detail),							\
		TP_ARGS(device, port, qpn, hdr, detail))

#define MAD_PACKET_EVENT(name, format, detail_value)					\
	DEFINE_EVENT_PRINT(mad_packet, name,						\
		TP_PROTO(u32 device, u32 port, u32 qpn, const struct ib_mad_hdr *hdr,	\
			 u32 detail),							\
		TP_ARGS(device, port, qpn, hdr, detail),				\
		TP_printk(MAD_PACKET_FORMAT format, MAD_PACKET_FIELDS, detail_value))

MAD_AGENT_PACKET_EVENT(mad_post);
MAD_AGENT_PACKET_EVENT(mad_deliver);
MAD_PACKET_EVENT(mad_transmit, "packet=%u", __entry->detail);
MAD_PACKET_EVENT(mad_retry, "retries_left=%u", __entry->detail);
MAD_PACKET_EVENT(mad_end, "wc_status=%u", __entry->detail);
MAD_PACKET_EVENT(mad_fail, "outcome=%s",
		 __print_symbolic(__entry->detail,
				  MAD_STATS(MAD_STAT_SYMBOL) { MAD_STAT_COUNT, "none" }));
MAD_PACKET_EVENT(mad_receive, "slid=%u", __entry->detail);
MAD_PACKET_EVENT(mad_drop, "reason=%s",
		 __print_symbolic(__entry->detail,
				  MAD_DROP_REASONS(MAD_DROP_SYMBOL) { MAD_NOT_DROPPED, "none" }));

DECLARE_EVENT_CLASS(mad_agent,
	TP_PROTO(const struct ib_mad_agent *agent, u32 qpn),
	TP_ARGS(agent, qpn),

	TP_STRUCT__entry(
		__field(u32, device)
		__field(u32, port)
		__field(u32, qpn)
		__field(u32, agent)
	),

	TP_fast_assign(
		__entry->device = agent->device->index;
		__entry->port = agent->port_num;
		__entry->qpn = qpn;
		__entry->agent = agent->hi_tid;
	),

	TP_printk("qp=%u/%u/%u agent=%u", __entry->device, __entry->port, __entry->qpn,
		  __entry->agent)
);

DEFINE_EVENT(mad_agent, mad_agent_open,
	TP_PROTO(const struct ib_mad_agent *agent, u32 qpn),
	TP_ARGS(agent, qpn)
);

DEFINE_EVENT(mad_agent, mad_agent_close,
	TP_PROTO(const struct ib_mad_agent *agent, u32 qpn),
	TP_ARGS(agent, qpn)
);

#endif

#include <trace/define_trace.h>
