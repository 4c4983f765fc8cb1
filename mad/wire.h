/* SPDX-License-Identifier: GPL-2.0-only */
/* What a MAD's header says about it. */
#ifndef MADCORE_MAD_WIRE_H
#define MADCORE_MAD_WIRE_H

#include <madcore/compat.h>
#include <rdma/ib_mad.h>
#include <rdma/opa_smi.h>

/* <rdma/ib_sa.h> has these too, but would change the CRCs of the stock exports. */
#define MAD_SA_GET_TABLE	0x12
#define MAD_SA_GET_TRACE_TABLE	0x13
#define MAD_SA_GET_MULTI	0x14

/* In the first word of a GRH. */
#define MAD_GRH_VERSION		(6U << 28)
#define MAD_GRH_TCLASS_SHIFT	20

/* Of the SA's attributes, only what the layer reads or writes. */
struct mad_path_record {
	__be64 service_id;
	union ib_gid dgid;
	union ib_gid sgid;
	__be16 dlid;
	__be16 slid;
	__be32 flow_hops;
	u8 traffic_class;
	u8 num_paths;
	__be16 pkey;
	__be16 qos_sl;
	u8 mtu;
} __packed;

/* rdma_is_zero_gid() for the byte arrays of the wire and the ABI, which may be unaligned. */
static inline bool mad_gid_is_zero(const u8 *gid)
{
	return !memchr_inv(gid, 0, sizeof(union ib_gid));
}

static inline bool mad_is_response(const struct ib_mad_hdr *hdr)
{
	if (hdr->method & IB_MGMT_METHOD_RESP)
		return true;
	if (unlikely(hdr->mgmt_class == IB_MGMT_CLASS_BM) && hdr->attr_mod & IB_BM_ATTR_MOD_RESP)
		return true;
	return hdr->method == IB_MGMT_METHOD_TRAP_REPRESS;
}

/* A request that a class's server answers, as opposed to a Send, a Trap or a Report. */
static inline bool mad_is_query(const struct ib_mad_hdr *hdr)
{
	return !mad_is_response(hdr) && hdr->method != IB_MGMT_METHOD_SEND &&
	       hdr->method != IB_MGMT_METHOD_TRAP && hdr->method != IB_MGMT_METHOD_REPORT;
}

/* A request that changes nothing, so that it can be repeated or left out. */
static inline bool mad_is_read(const struct ib_mad_hdr *hdr)
{
	if (hdr->method == IB_MGMT_METHOD_GET)
		return !mad_is_response(hdr);
	return hdr->mgmt_class == IB_MGMT_CLASS_SUBN_ADM &&
	       (hdr->method == MAD_SA_GET_TABLE || hdr->method == MAD_SA_GET_TRACE_TABLE ||
		hdr->method == MAD_SA_GET_MULTI);
}

static inline bool mad_class_is_smp(u8 class)
{
	return class == IB_MGMT_CLASS_SUBN_LID_ROUTED || class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

static inline bool mad_is_directed(const struct ib_mad_hdr *hdr)
{
	return hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

static inline bool mad_is_opa_smp(bool opa_port, const struct ib_mad_hdr *hdr)
{
	return opa_port && hdr->class_version == OPA_SM_CLASS_VERSION;
}

static inline const u8 *mad_initial_path(bool opa_port, const struct ib_mad_hdr *hdr)
{
	if (mad_is_opa_smp(opa_port, hdr))
		return ((const struct opa_smp *)hdr)->route.dr.initial_path;
	return ((const struct ib_smp *)hdr)->initial_path;
}

static inline bool mad_class_has_oui(u8 class)
{
	return class >= IB_MGMT_CLASS_VENDOR_RANGE2_START &&
	       class <= IB_MGMT_CLASS_VENDOR_RANGE2_END;
}

/* 0 in a class without one. */
static inline u32 mad_oui(const struct ib_mad_hdr *hdr)
{
	if (!mad_class_has_oui(hdr->mgmt_class))
		return 0;
	return get_unaligned_be24(((const struct ib_vendor_mad *)hdr)->oui);
}

/* The headers that each RMPP segment repeats; just the common one in other classes. */
static inline unsigned int mad_data_offset(u8 class)
{
	switch (class) {
	case IB_MGMT_CLASS_SUBN_ADM:
		return IB_MGMT_SA_HDR;
	case IB_MGMT_CLASS_DEVICE_MGMT:
	case IB_MGMT_CLASS_DEVICE_ADM:
	case IB_MGMT_CLASS_BIS:
		return IB_MGMT_DEVICE_HDR;
	default:
		return mad_class_has_oui(class) ? IB_MGMT_VENDOR_HDR : IB_MGMT_MAD_HDR;
	}
}

static inline bool mad_class_has_rmpp(u8 class)
{
	return mad_data_offset(class) >= IB_MGMT_RMPP_HDR;
}

static inline struct ib_rmpp_hdr *mad_rmpp_hdr(const struct ib_mad_hdr *hdr)
{
	return &((struct ib_rmpp_mad *)hdr)->rmpp_hdr;
}

static inline bool mad_rmpp_active(const struct ib_mad_hdr *hdr)
{
	return ib_get_rmpp_flags(mad_rmpp_hdr(hdr)) & IB_MGMT_RMPP_FLAG_ACTIVE &&
	       mad_class_has_rmpp(hdr->mgmt_class);
}

#endif
