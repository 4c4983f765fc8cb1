// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bitfield.h>
#include <rdma/opa_addr.h>

#include "redirect/class_port_info.h"

#define CPI_TCLASS		GENMASK(31, 24)
#define CPI_SL			GENMASK(23, 20)
#define CPI_FLOW		GENMASK(19, 0)
#define CPI_QPN			GENMASK(23, 0)
#define OPA_CPI_SL		GENMASK(31, 27)

#define PKEY_PARTITION		0x7fff
#define MULTICAST_GID_PREFIX	0xff
#define KEYED_CLASS_DATA	64
#define TARGET_FLAGS		(MADCORE_TARGET_SL | MADCORE_TARGET_FLOW)

/* mad_data_offset() knows only the classes with RMPP. */
static unsigned int mad_redirect_cpi_offset(u8 class, bool opa)
{
	switch (class) {
	case IB_MGMT_CLASS_PERF_MGMT:
		/* Omni-Path's PerfMgt has no room for a key. */
		return opa ? IB_MGMT_MAD_HDR : KEYED_CLASS_DATA;
	case IB_MGMT_CLASS_BM:
	case IB_MGMT_CLASS_SNMP:
	case IB_MGMT_CLASS_CONG_MGMT:
		return KEYED_CLASS_DATA;
	default:
		return mad_data_offset(class);
	}
}

struct madcore_target mad_redirect_target_read(const struct ib_mad_hdr *hdr, bool opa)
{
	const void *data = (const void *)hdr + mad_redirect_cpi_offset(hdr->mgmt_class, opa);
	const struct opa_class_port_info *opa_cpi = data;
	const struct ib_class_port_info *cpi = data;
	u32 routing = be32_to_cpu(cpi->redirect_tcslfl);
	u32 qp_word = be32_to_cpu(cpi->redirect_qp);
	struct madcore_target target = {
		.lid = opa ? be32_to_cpu(opa_cpi->redirect_lid) : be16_to_cpu(cpi->redirect_lid),
		.qpn = FIELD_GET(CPI_QPN, qp_word),
		.qkey = be32_to_cpu(cpi->redirect_qkey),
		.flow_label = FIELD_GET(CPI_FLOW, routing),
		.pkey = be16_to_cpu(opa ? opa_cpi->redirect_pkey : cpi->redirect_pkey),
		.sl = opa ? FIELD_GET(OPA_CPI_SL, qp_word) : FIELD_GET(CPI_SL, routing),
		.traffic_class = FIELD_GET(CPI_TCLASS, routing),
		.flags = TARGET_FLAGS,
	};

	memcpy(target.gid, cpi->redirect_gid, sizeof(target.gid));
	return target;
}

/* Turns a request into the reply that redirects it. */
void mad_redirect_target_write(struct ib_mad_hdr *hdr, bool opa,
			       const struct madcore_target *target)
{
	void *data = (void *)hdr + mad_redirect_cpi_offset(hdr->mgmt_class, opa);
	u32 routing = FIELD_PREP(CPI_TCLASS, target->traffic_class) |
		      FIELD_PREP(CPI_FLOW, target->flow_label);
	struct opa_class_port_info *opa_cpi = data;
	struct ib_class_port_info *cpi = data;
	u32 qp_word = target->qpn, oui = mad_oui(hdr);

	/* The class's header may hold a key, and RMPP's would make this a transfer. */
	memset((void *)hdr + IB_MGMT_MAD_HDR, 0, IB_MGMT_MAD_SIZE - IB_MGMT_MAD_HDR);
	if (oui)
		put_unaligned_be24(oui, ((struct ib_vendor_mad *)hdr)->oui);
	hdr->method = hdr->method == IB_MGMT_METHOD_SET ? IB_MGMT_METHOD_GET_RESP :
							  hdr->method | IB_MGMT_METHOD_RESP;
	hdr->status = cpu_to_be16(IB_MGMT_MAD_STATUS_REDIRECT_REQD);
	hdr->attr_id = IB_MGMT_CLASSPORTINFO_ATTR_ID;
	hdr->attr_mod = 0;

	if (opa) {
		opa_cpi->redirect_lid = cpu_to_be32(target->lid);
		opa_cpi->redirect_pkey = cpu_to_be16(target->pkey);
		qp_word |= FIELD_PREP(OPA_CPI_SL, target->sl);
	} else {
		cpi->redirect_lid = cpu_to_be16(target->lid);
		cpi->redirect_pkey = cpu_to_be16(target->pkey);
		routing |= FIELD_PREP(CPI_SL, target->sl);
	}
	cpi->base_version = hdr->base_version;
	cpi->class_version = hdr->class_version;
	memcpy(cpi->redirect_gid, target->gid, sizeof(cpi->redirect_gid));
	cpi->redirect_tcslfl = cpu_to_be32(routing);
	cpi->redirect_qp = cpu_to_be32(qp_word);
	cpi->redirect_qkey = cpu_to_be32(target->qkey);
}

static bool is_multicast(const struct madcore_target *target, bool opa)
{
	return target->gid[0] == MULTICAST_GID_PREFIX ||
	       target->lid >= (opa ? opa_get_mcast_base(OPA_MCAST_NR) :
				     be16_to_cpu(IB_MULTICAST_LID_BASE));
}

static bool is_bad_qp(u32 qpn)
{
	return !qpn || qpn >= IB_MULTICAST_QPN;
}

/* To the hardware, the top bit means "the key of the sending QP". */
static bool is_bad_qkey(u32 qkey)
{
	return qkey & IB_QP_SET_QKEY && qkey != IB_QP1_QKEY;
}

/* Whether a target from the wire can be followed, as far as it shows that by itself. */
bool mad_redirect_target_is_usable(const struct madcore_target *target, bool opa,
				   enum mad_stat *why)
{
	if ((!target->lid && !mad_redirect_target_has_gid(target)) || is_multicast(target, opa))
		*why = MAD_STAT_REDIRECT_NO_TARGET;
	else if (is_bad_qp(target->qpn))
		*why = MAD_STAT_REDIRECT_BAD_QP;
	else if (!(target->pkey & PKEY_PARTITION))
		*why = MAD_STAT_REDIRECT_BAD_PKEY;
	else if (is_bad_qkey(target->qkey))
		*why = MAD_STAT_REDIRECT_BAD_QKEY;
	else
		return true;
	return false;
}

/* What is wrong with a target that a client or the administrator gave, or NULL. */
const char *mad_redirect_target_validate(const struct madcore_target *target, bool opa)
{
	bool has_flow = target->flags & MADCORE_TARGET_FLOW;

	if (target->flags & ~TARGET_FLAGS)
		return "a flag of the target is unknown";
	if (is_multicast(target, opa))
		return "the target's address is not unicast";
	if (is_bad_qp(target->qpn))
		return "the target's QP is not from 1 to 0xfffffe";
	if (is_bad_qkey(target->qkey))
		return "the target's Q_Key has its top bit set, and is not that of QP1";
	if (target->pkey && !(target->pkey & PKEY_PARTITION))
		return "the target's P_Key is the invalid one";
	if (target->sl > (target->flags & MADCORE_TARGET_SL ? FIELD_MAX(CPI_SL) : 0))
		return "the target's SL is above 15, or lacks its flag";
	if (target->flow_label > (has_flow ? FIELD_MAX(CPI_FLOW) : 0) ||
	    (target->traffic_class && !has_flow))
		return "the target's flow label is above 20 bits, or the flow lacks its flag";
	return NULL;
}

/* Why requests of this class cannot be redirected, or NULL. */
const char *mad_redirect_class_validate(u32 class, u32 oui)
{
	if (class > IB_MGMT_CLASS_VENDOR_RANGE2_END || !class || mad_class_is_smp(class))
		return "the class is not one of QP1";
	if (class == IB_MGMT_CLASS_CM)
		return "the CM redirects each connection by itself";
	if (mad_class_has_oui(class) ? !oui || oui >> 24 : oui)
		return "classes 0x30 to 0x4f need an OUI of 24 bits, and no other has one";
	return NULL;
}
