/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A MAD's common header in an event of the ib_mad or the ib_umad system, which have
 * different names for its @status field.
 */
#ifndef MADCORE_TRACE_HEADER_H
#define MADCORE_TRACE_HEADER_H

#define MAD_HEADER_FIELDS(status)	\
	__field(u8, base_version)	\
	__field(u8, mgmt_class)		\
	__field(u8, class_version)	\
	__field(u8, method)		\
	__field(u16, status)		\
	__field(u16, class_specific)	\
	__field(u64, tid)		\
	__field(u32, attr_mod)		\
	__field(u16, attr_id)

#define MAD_HEADER_ASSIGN(header, status_field) do {			\
	const struct ib_mad_hdr *from = (header);			\
									\
	__entry->base_version = from->base_version;			\
	__entry->mgmt_class = from->mgmt_class;				\
	__entry->class_version = from->class_version;			\
	__entry->method = from->method;					\
	__entry->status_field = (__force u16)from->status;		\
	__entry->class_specific = (__force u16)from->class_specific;	\
	__entry->tid = (__force u64)from->tid;				\
	__entry->attr_mod = (__force u32)from->attr_mod;		\
	__entry->attr_id = (__force u16)from->attr_id;			\
} while (0)

#define MAD_HEADER_FORMAT "class=%#x method=%#x status=%#x tid=%#llx attr_id=%#x attr_mod=%#x"

#define MAD_HEADER_VALUES(status)			\
	__entry->mgmt_class, __entry->method,		\
	be16_to_cpu((__force __be16)__entry->status),	\
	be64_to_cpu((__force __be64)__entry->tid),	\
	be16_to_cpu((__force __be16)__entry->attr_id),	\
	be32_to_cpu((__force __be32)__entry->attr_mod)

#endif
