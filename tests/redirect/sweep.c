// SPDX-License-Identifier: GPL-2.0-only
/* Writing N to "sweep" sends a Get to three services of each of the LIDs 1 to N. */
#include <linux/semaphore.h>

#include "model.h"

#define SERVICES	3
#define OUTSTANDING	128
#define TIMEOUT_MS	60000
#define ATTRIBUTE	0x0010

static const u8 classes[SERVICES] = {
	IB_MGMT_CLASS_PERF_MGMT, IB_MGMT_CLASS_DEVICE_MGMT, IB_MGMT_CLASS_CONG_MGMT,
};

static atomic_t answered;

static void free_get(struct ib_mad_send_buf *get)
{
	if (!IS_ERR(get->ah))
		rdma_destroy_ah(get->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(get);
}

static void get_ended(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	free_get(wc->send_buf);
	up(agent->context);
}

static void get_answered(struct ib_mad_agent *agent, struct ib_mad_send_buf *get,
			 struct ib_mad_recv_wc *wc)
{
	if (get && !wc->recv_buf.mad->mad_hdr.status && wc->wc->slid == (uintptr_t)get->context[0])
		atomic_inc(&answered);
	ib_free_recv_mad(wc);
}

static int post_get(struct ib_mad_agent *agent, uintptr_t lid, u8 class)
{
	struct rdma_ah_attr to = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ib.dlid = lid };
	struct ib_mad_send_buf *get;
	int ret;

	get = ib_create_send_mad(agent, 1, 0, 0, IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA, GFP_KERNEL,
				 IB_MGMT_BASE_VERSION);
	if (IS_ERR(get))
		return PTR_ERR(get);
	*(struct ib_mad_hdr *)get->mad = (struct ib_mad_hdr){
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = class,
		.class_version = 1,
		.method = IB_MGMT_METHOD_GET,
		.tid = cpu_to_be64((u64)agent->hi_tid << 32 | lid << 8 | class),
		.attr_id = cpu_to_be16(ATTRIBUTE),
	};
	get->context[0] = (void *)lid;
	get->timeout_ms = TIMEOUT_MS;
	get->ah = rdma_create_ah(agent->qp->pd, &to, RDMA_CREATE_AH_SLEEPABLE);
	ret = PTR_ERR_OR_ZERO(get->ah) ?: ib_post_send_mad(get, NULL);
	if (ret)
		free_get(get);
	return ret;
}

static int run_sweep(void *unused, u64 nodes)
{
	struct ib_mad_agent *agent;
	struct semaphore places;
	int ret = 0;
	u32 i;

	if (nodes >= be16_to_cpu(IB_MULTICAST_LID_BASE))
		return -ERANGE;
	sema_init(&places, OUTSTANDING);
	agent = ib_register_mad_agent(madsim_ib_device(model_dev), 1, IB_QPT_GSI, NULL, 0,
				      get_ended, get_answered, &places, 0);
	if (IS_ERR(agent))
		return PTR_ERR(agent);

	for (i = 0; !ret && i < nodes * SERVICES; i++) {
		down(&places);
		ret = post_get(agent, 1 + i / SERVICES, classes[i % SERVICES]);
	}
	for (i = 0; !ret && i < OUTSTANDING; i++)
		down(&places);
	ib_unregister_mad_agent(agent);
	/* What is still allocated after this is not on its way out. */
	rcu_barrier();
	return ret;
}
DEFINE_DEBUGFS_ATTRIBUTE(sweep_fops, NULL, run_sweep, "%llu\n");

void sweep_add_files(struct dentry *dir)
{
	debugfs_create_file_unsafe("sweep", 0200, dir, NULL, &sweep_fops);
	debugfs_create_atomic_t("answered", 0600, dir, &answered);
}
