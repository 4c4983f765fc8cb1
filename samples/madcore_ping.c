// SPDX-License-Identifier: GPL-2.0-only
/*
 * A small MAD client. On each port it serves one attribute of a vendor class,
 * and sends one request for that attribute to the LID given as a parameter:
 *
 *	insmod madcore_ping.ko lid=5
 *
 * The outcome is in the kernel log.
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <madcore/mad.h>

#define PING_CLASS	0x33
#define PING_VERSION	1
#define PING_ATTRIBUTE	0x7001
/* With full TIDs, any value will do, and need not be unique. */
#define PING_TID	0x1122334455667788ULL

static const u8 ping_oui[] = { 0x00, 0x14, 0x05 };	/* OpenIB's */

static ushort lid;
module_param(lid, ushort, 0444);
MODULE_PARM_DESC(lid, "The LID to ping from each port; 0 only answers");

static struct ib_client ping_client;

/* On success, the buffer and the AH are the layer's until ping_sent(). */
static int post(struct ib_mad_agent *agent, struct ib_ah *ah, u32 qpn, u16 pkey_index,
		const struct ib_vendor_mad *mad, int timeout_ms)
{
	struct ib_mad_send_buf *buf;
	int ret;

	if (IS_ERR(ah))
		return PTR_ERR(ah);
	buf = ib_create_send_mad(agent, qpn, pkey_index, 0, IB_MGMT_VENDOR_HDR,
				 IB_MGMT_VENDOR_DATA, GFP_KERNEL, IB_MGMT_BASE_VERSION);
	ret = PTR_ERR_OR_ZERO(buf);
	if (ret)
		goto err_ah;

	memcpy(buf->mad, mad, sizeof(*mad));
	buf->ah = ah;
	buf->timeout_ms = timeout_ms;
	buf->retries = 2;
	ret = ib_post_send_mad(buf, NULL);
	if (!ret)
		return 0;

	ib_free_send_mad(buf);
err_ah:
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
	return ret;
}

static void ping_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	if (wc->status != IB_WC_SUCCESS)
		dev_info(&agent->device->dev, "ping: %s\n", ib_wc_status_msg(wc->status));
	rdma_destroy_ah(wc->send_buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(wc->send_buf);
}

static void answer(struct ib_mad_agent *agent, struct ib_mad_recv_wc *wc)
{
	struct ib_vendor_mad *mad = (struct ib_vendor_mad *)wc->recv_buf.mad;
	struct ib_ah *ah;

	ah = ib_create_ah_from_wc(agent->qp->pd, wc->wc, wc->recv_buf.grh, agent->port_num);
	mad->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	/* If this fails, the requester tries again. */
	post(agent, ah, wc->wc->src_qp, wc->wc->pkey_index, mad, 0);
}

static void ping_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
			  struct ib_mad_recv_wc *wc)
{
	const struct ib_mad_hdr *hdr = &wc->recv_buf.mad->mad_hdr;

	if (request)
		dev_info(&agent->device->dev, "ping: LID %u answered, status 0x%04x, TID %#llx\n",
			 wc->wc->slid, be16_to_cpu(hdr->status), be64_to_cpu(hdr->tid));
	else
		answer(agent, wc);
	ib_free_recv_mad(wc);
}

static int ping(struct ib_mad_agent *agent)
{
	struct rdma_ah_attr to = { .type = rdma_ah_find_type(agent->device, agent->port_num) };
	struct ib_vendor_mad mad = { .mad_hdr = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = PING_CLASS,
		.class_version = PING_VERSION,
		.method = IB_MGMT_METHOD_GET,
		.tid = cpu_to_be64(PING_TID),
		.attr_id = cpu_to_be16(PING_ATTRIBUTE),
	} };

	memcpy(mad.oui, ping_oui, sizeof(ping_oui));
	rdma_ah_set_port_num(&to, agent->port_num);
	rdma_ah_set_dlid(&to, lid);
	return post(agent, rdma_create_ah(agent->qp->pd, &to, RDMA_CREATE_AH_SLEEPABLE), 1, 0, &mad,
		    2000);
}

static struct ib_mad_agent *open_port(struct ib_device *device, u32 port)
{
	static const u16 attributes[] = { PING_ATTRIBUTE };
	struct ib_mad_reg_req req = {
		.mgmt_class = PING_CLASS,
		.mgmt_class_version = PING_VERSION,
	};
	struct madcore_agent_attr attr = {
		.qp_type = IB_QPT_GSI,
		.req = &req,
		.attributes = attributes,
		.num_attributes = ARRAY_SIZE(attributes),
		.options = MADCORE_AGENT_FULL_TID,
		.send_handler = ping_sent,
		.recv_handler = ping_received,
	};

	memcpy(req.oui, ping_oui, sizeof(ping_oui));
	__set_bit(IB_MGMT_METHOD_GET, req.method_mask);
	return madcore_register_agent(device, port, &attr);
}

static void remove_device(struct ib_device *device, void *data)
{
	struct ib_mad_agent **agents = data;
	u32 port;

	rdma_for_each_port(device, port)
		if (!IS_ERR_OR_NULL(agents[port]))
			ib_unregister_mad_agent(agents[port]);
	kfree(agents);
}

static int add_device(struct ib_device *device)
{
	struct ib_mad_agent **agents;
	u32 port;
	int ret;

	agents = kcalloc(rdma_end_port(device) + 1, sizeof(*agents), GFP_KERNEL);
	if (!agents)
		return -ENOMEM;

	rdma_for_each_port(device, port) {
		if (!rdma_protocol_ib(device, port))
			continue;
		agents[port] = open_port(device, port);
		ret = PTR_ERR_OR_ZERO(agents[port]);
		if (!ret && lid)
			ret = ping(agents[port]);
		if (ret)
			dev_warn(&device->dev, "ping: port %u: %pe\n", port, ERR_PTR(ret));
	}
	ib_set_client_data(device, &ping_client, agents);
	return 0;
}

static struct ib_client ping_client = {
	.name = "madcore_ping",
	.add = add_device,
	.remove = remove_device,
};

static int __init ping_init(void)
{
	return ib_register_client(&ping_client);
}

static void __exit ping_exit(void)
{
	ib_unregister_client(&ping_client);
}

module_init(ping_init);
module_exit(ping_exit);
MODULE_DESCRIPTION("A sample client of madcore");
MODULE_LICENSE("GPL");
