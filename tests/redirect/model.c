// SPDX-License-Identifier: GPL-2.0-only
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_pma.h>

#include "model.h"

#define LOOP_QPN		0x48
#define NODE_RECORD_SIZE	112
#define NODE_DESCRIPTION	44

struct madsim_dev *model_dev;
static struct test_hca hca;
static struct dentry *dir;

/* The one QP that serves. QP1 redirects to it, and the others are silent. */
static u32 service_qpn = 1;
/* Instead, LOOP_QPN and the next name each other. */
static bool loop;
/* This many requests to the service are still to get BUSY. */
static atomic_t busy;
static u16 redirect_pkey = IB_DEFAULT_PKEY_FULL;
/* The service takes so long over a Set, and counts those that it executes. */
static u32 set_ms;
static atomic_t asked_at_qp1, asked_elsewhere, sets;

/* An SL for each class, so that a node's services cannot share an address handle. */
static void make_redirect(struct ib_mad *mad, u32 lid, u32 qpn)
{
	u8 class = mad->mad_hdr.mgmt_class;
	const struct ib_class_port_info info = {
		.redirect_tcslfl = cpu_to_be32((class & 0xf) << 20),
		.redirect_lid = cpu_to_be16(lid),
		.redirect_pkey = cpu_to_be16(READ_ONCE(redirect_pkey)),
		.redirect_qp = cpu_to_be32(qpn),
		.redirect_qkey = cpu_to_be32(IB_QP1_QKEY),
	};

	mad->mad_hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_REDIRECT_REQD);
	mad->mad_hdr.attr_id = IB_MGMT_CLASSPORTINFO_ATTR_ID;
	memcpy((u8 *)mad + (class == IB_MGMT_CLASS_SUBN_ADM ? IB_MGMT_SA_HDR : IB_MGMT_DEVICE_HDR),
	       &info, sizeof(info));
}

static void make_node_table(struct ib_sa_mad *mad, u32 qpn)
{
	mad->rmpp_hdr = (struct ib_rmpp_hdr){
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = IB_MGMT_RMPP_TYPE_DATA,
		.rmpp_rtime_flags = IB_MGMT_RMPP_FLAG_ACTIVE | IB_MGMT_RMPP_FLAG_FIRST |
				    IB_MGMT_RMPP_FLAG_LAST,
		.seg_num = cpu_to_be32(1),
		.paylen_newwin = cpu_to_be32(sizeof(mad->sa_hdr) + NODE_RECORD_SIZE),
	};
	mad->sa_hdr.attr_offset = cpu_to_be16(NODE_RECORD_SIZE / 8);
	sprintf(mad->data + NODE_DESCRIPTION, "QP %u", qpn);
}

/* What the tools print tells which QP answered. */
static void make_answer(struct ib_mad *mad, u32 qpn)
{
	struct ib_pma_portcounters *counters = (void *)((struct ib_pma_mad *)mad)->data;

	if (mad->mad_hdr.method == IB_SA_METHOD_GET_TABLE_RESP)
		make_node_table((struct ib_sa_mad *)mad, qpn);
	else if (mad->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS)
		counters->port_xmit_data = cpu_to_be32(qpn);
}

static bool serve(void *context, const struct madsim_packet *packet)
{
	struct ib_mad mad = *(const struct ib_mad *)packet->data;
	struct madsim_packet reply = madsim_reply_packet(packet, &mad, sizeof(mad));
	u32 qpn = packet->dest_qpn, service = READ_ONCE(service_qpn);

	if (((struct ib_rmpp_mad *)&mad)->rmpp_hdr.rmpp_type == IB_MGMT_RMPP_TYPE_ACK)
		return true;
	atomic_inc(qpn == 1 ? &asked_at_qp1 : &asked_elsewhere);

	if (mad.mad_hdr.method == IB_MGMT_METHOD_SET) {
		mad.mad_hdr.method = IB_MGMT_METHOD_GET;
		if (qpn == service) {
			atomic_inc(&sets);
			msleep(READ_ONCE(set_ms));
		}
	}
	mad.mad_hdr.method |= IB_MGMT_METHOD_RESP;
	if (READ_ONCE(loop))
		make_redirect(&mad, packet->dlid, qpn == LOOP_QPN ? LOOP_QPN + 1 : LOOP_QPN);
	else if (qpn == service && atomic_dec_if_positive(&busy) >= 0)
		mad.mad_hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_BUSY);
	else if (qpn == service)
		make_answer(&mad, qpn);
	else if (qpn == 1)
		make_redirect(&mad, packet->dlid, service);
	else
		return true;
	madsim_receive(model_dev, &reply);
	return true;
}

static int get_address_handles(void *unused, u64 *count)
{
	*count = madsim_get_counts(model_dev).ahs;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(address_handles_fops, get_address_handles, NULL, "%llu\n");

static void model_exit(void)
{
	debugfs_remove_recursive(dir);
	madsim_unplug(model_dev);
	WARN_ON(madsim_get_counts(model_dev).ahs);
	test_hca_destroy(&hca);
}
module_exit(model_exit);

static int __init model_init(void)
{
	static const struct madsim_rule rule = { .action = MADSIM_DROP, .match = serve };
	static const struct test_hca_spec spec = {
		.config.name = "model%d",
		.rule = &rule,
		.unplugged = true,
	};
	int ret = test_hca_create(&hca, &spec);

	if (ret)
		return ret;
	model_dev = hca.dev;

	dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_u32("service_qpn", 0600, dir, &service_qpn);
	debugfs_create_u16("redirect_pkey", 0600, dir, &redirect_pkey);
	debugfs_create_u32("set_ms", 0600, dir, &set_ms);
	debugfs_create_atomic_t("sets", 0600, dir, &sets);
	debugfs_create_bool("loop", 0600, dir, &loop);
	debugfs_create_atomic_t("busy", 0600, dir, &busy);
	debugfs_create_atomic_t("asked_at_qp1", 0600, dir, &asked_at_qp1);
	debugfs_create_atomic_t("asked_elsewhere", 0600, dir, &asked_elsewhere);
	debugfs_create_file_unsafe("address_handles", 0400, dir, NULL, &address_handles_fops);
	sweep_add_files(dir);

	ret = madsim_plug(model_dev);
	if (ret)
		model_exit();
	return ret;
}
module_init(model_init);

MODULE_DESCRIPTION("Services that move or are busy, and load for them");
MODULE_LICENSE("GPL");
