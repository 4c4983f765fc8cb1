/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of the stock ib_umad, with the same names, fields and byte orders. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ib_umad

#if !defined(MADCORE_UMAD_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MADCORE_UMAD_TRACE_H

#include <linux/tracepoint.h>
#include <madcore/trace_header.h>

#include "file.h"
#include "port.h"

DECLARE_EVENT_CLASS(ib_umad_packet,
	TP_PROTO(const struct umad_file *file, const struct ib_user_mad_hdr *hdr,
		 const struct ib_mad_hdr *mad),
	TP_ARGS(file, hdr, mad),

	TP_STRUCT__entry(
		MAD_HEADER_FIELDS(mad_status)
		__field(u32, dev_index)
		__field(u32, id)
		__field(u32, status)
		__field(u32, timeout_ms)
		__field(u32, retires)	/* as scripts have to spell it */
		__field(u32, length)
		__field(u32, qpn)
		__field(u32, qkey)
		__field(u32, flow_label)
		__field(u16, lid)
		__field(u16, pkey_index)
		__field(u8, port_num)
		__field(u8, sl)
		__field(u8, path_bits)
		__field(u8, grh_present)
		__field(u8, gid_index)
		__field(u8, hop_limit)
		__field(u8, traffic_class)
		__array(u8, gid, 16)
	),

	TP_fast_assign(
		MAD_HEADER_ASSIGN(mad, mad_status);
		__entry->dev_index = file->port->device_index;
		__entry->port_num = file->port->num;
		__entry->id = hdr->id;
		__entry->status = hdr->status;
		__entry->timeout_ms = hdr->timeout_ms;
		__entry->retires = hdr->retries;
		__entry->length = hdr->length;
		__entry->qpn = (__force u32)hdr->qpn;
		__entry->qkey = (__force u32)hdr->qkey;
		__entry->flow_label = (__force u32)hdr->flow_label;
		__entry->lid = (__force u16)hdr->lid;
		__entry->pkey_index = hdr->pkey_index;
		__entry->sl = hdr->sl;
		__entry->path_bits = hdr->path_bits;
		__entry->grh_present = hdr->grh_present;
		__entry->gid_index = hdr->gid_index;
		__entry->hop_limit = hdr->hop_limit;
		__entry->traffic_class = hdr->traffic_class;
		memcpy(__entry->gid, hdr->gid, sizeof(hdr->gid));
	),

	TP_printk("%u:%u id=%u errno=%u timeout_ms=%u retries=%u lid=%u qpn=%u " MAD_HEADER_FORMAT,
		  __entry->dev_index, __entry->port_num, __entry->id, __entry->status,
		  __entry->timeout_ms, __entry->retires, be16_to_cpu((__force __be16)__entry->lid),
		  be32_to_cpu((__force __be32)__entry->qpn), MAD_HEADER_VALUES(mad_status))
);

#define UMAD_PACKET_EVENT(name)								\
	DEFINE_EVENT(ib_umad_packet, name,						\
		TP_PROTO(const struct umad_file *file, const struct ib_user_mad_hdr *hdr,	\
			 const struct ib_mad_hdr *mad),					\
		TP_ARGS(file, hdr, mad))

UMAD_PACKET_EVENT(ib_umad_write);
UMAD_PACKET_EVENT(ib_umad_read_recv);
/* The report of a request that timed out. */
UMAD_PACKET_EVENT(ib_umad_read_send);

#endif

#ifdef CREATE_TRACE_POINTS
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
#endif
