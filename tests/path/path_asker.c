// SPDX-License-Identifier: GPL-2.0-only
/*
 * PathRecord queries from the kernel, through stock interfaces only. Write
 *
 *	sa|agent HCA SGID DGID BITS:BYTE
 *
 * to the parameter "query", and read the outcome from it. BITS:BYTE and the outcome
 * are those of programs/query.c. "sa" uses ib_sa_path_rec_get(). "agent" posts a
 * buffer of its own, and says "changed" if that was ever seen to differ.
 */
#include <linux/delay.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <madcore/compat.h>
#include <rdma/ib_sa.h>

#include "tests/lib/device.h"

#define PORT		1
#define TIMEOUT_MS	30000
#define PAUSE_MS	100
#define SELECTOR_BITS	16
#define SA_NO_RECORDS	0x0300

struct question {
	struct sa_path_rec record;
	ib_sa_comp_mask mask;
	struct ib_sa_mad posted;
	bool changed;
	struct completion done;
};

/* The kernel's parameter lock admits one question at a time. */
static char outcome[32];
static struct ib_sa_client sa_client;

/* The SA client gives -EINVAL for every status. */
static void sa_answered(int status, struct sa_path_rec *path, COMPAT_SA_PATH_COUNT
			void *context)
{
	struct question *question = context;

	if (!status)
		sprintf(outcome, "%u", path->mtu);
	else if (status == -EINVAL)
		strscpy(outcome, "none", sizeof(outcome));
	else
		sprintf(outcome, "error%d", status);
	complete(&question->done);
}

/* It has no address for the SM just after a port event. */
static int ask_sa_client(struct ib_device *device, struct question *question)
{
	struct ib_sa_query *query;
	int ret, waited;

	for (waited = 0; waited < TIMEOUT_MS; waited += PAUSE_MS) {
		ret = ib_sa_path_rec_get(&sa_client, device, PORT, &question->record,
					 question->mask, TIMEOUT_MS, GFP_KERNEL, sa_answered,
					 question, &query);
		if (ret != -EAGAIN)
			break;
		msleep(PAUSE_MS);
	}
	if (ret < 0)
		return ret;
	wait_for_completion(&question->done);
	return 0;
}

static void compare_buffer(struct question *question, const struct ib_mad_send_buf *send)
{
	if (memcmp(send->mad, &question->posted, sizeof(question->posted)))
		WRITE_ONCE(question->changed, true);
}

static void agent_answered(struct ib_mad_agent *agent, struct ib_mad_send_buf *send,
			   struct ib_mad_recv_wc *recv)
{
	struct ib_sa_mad *answer = (struct ib_sa_mad *)recv->recv_buf.mad;
	u16 status = be16_to_cpu(answer->mad_hdr.status);
	struct sa_path_rec path = {};

	if (send)
		compare_buffer(agent->context, send);
	ib_sa_unpack_path(answer->data, &path);
	if (!status)
		sprintf(outcome, "%u", path.mtu);
	else if (status == SA_NO_RECORDS)
		strscpy(outcome, "none", sizeof(outcome));
	else
		sprintf(outcome, "status%#x", status);
	ib_free_recv_mad(recv);
}

static void agent_finished(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct question *question = agent->context;

	compare_buffer(question, wc->send_buf);
	if (wc->status != IB_WC_SUCCESS)
		sprintf(outcome, "failure%d", wc->status);
	complete(&question->done);
}

static int post(struct ib_mad_agent *agent, struct ib_ah *ah, struct question *question)
{
	struct ib_mad_send_buf *send;
	int ret;

	send = ib_create_send_mad(agent, 1, 0, 0, IB_MGMT_SA_HDR, IB_MGMT_SA_DATA, GFP_KERNEL,
				  IB_MGMT_BASE_VERSION);
	if (IS_ERR(send))
		return PTR_ERR(send);
	question->posted.mad_hdr = (struct ib_mad_hdr){
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM,
		.class_version = IB_SA_CLASS_VERSION,
		.method = IB_MGMT_METHOD_GET,
		.tid = cpu_to_be64((u64)agent->hi_tid << 32 | get_random_u32()),
		.attr_id = cpu_to_be16(IB_SA_ATTR_PATH_REC),
	};
	question->posted.sa_hdr.comp_mask = question->mask;
	ib_sa_pack_path(&question->record, question->posted.data);
	memcpy(send->mad, &question->posted, sizeof(question->posted));
	send->ah = ah;
	send->timeout_ms = TIMEOUT_MS;

	ret = ib_post_send_mad(send, NULL);
	if (!ret) {
		wait_for_completion(&question->done);
		if (question->changed)
			strscpy(outcome, "changed", sizeof(outcome));
	}
	ib_free_send_mad(send);
	return ret;
}

static int ask_as_agent(struct ib_device *device, struct question *question)
{
	struct rdma_ah_attr sm = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = PORT };
	struct ib_mad_agent *agent;
	struct ib_port_attr port;
	struct ib_ah *ah;
	int ret;

	ret = ib_query_port(device, PORT, &port);
	if (ret)
		return ret;
	rdma_ah_set_dlid(&sm, port.sm_lid);

	agent = ib_register_mad_agent(device, PORT, IB_QPT_GSI, NULL, 0, agent_finished,
				      agent_answered, question, 0);
	if (IS_ERR(agent))
		return PTR_ERR(agent);
	ah = rdma_create_ah(agent->qp->pd, &sm, RDMA_CREATE_AH_SLEEPABLE);
	ret = PTR_ERR_OR_ZERO(ah);
	if (!ret) {
		ret = post(agent, ah, question);
		rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
	}
	ib_unregister_mad_agent(agent);
	return ret;
}

static int ask(const char *text, const struct kernel_param *param)
{
	struct question question = { .record.rec_type = SA_PATH_REC_TYPE_IB };
	char way[8], hca[16], sgid[48], dgid[48];
	struct ib_device *device;
	u32 bits, byte;
	int ret;

	strscpy(outcome, "unasked", sizeof(outcome));
	if (sscanf(text, "%7s %15s %47s %47s %x:%x", way, hca, sgid, dgid, &bits, &byte) != 6 ||
	    !in6_pton(sgid, -1, question.record.sgid.raw, -1, NULL) ||
	    !in6_pton(dgid, -1, question.record.dgid.raw, -1, NULL))
		return -EINVAL;
	question.record.mtu_selector = byte >> 6;
	question.record.mtu = byte & 0x3f;
	question.record.numb_path = 1;
	question.mask = IB_SA_PATH_REC_SGID | IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_NUMB_PATH |
			cpu_to_be64((u64)bits << SELECTOR_BITS);
	init_completion(&question.done);

	device = test_device_get(hca);
	if (!device)
		return -ENODEV;
	ret = strcmp(way, "sa") ? ask_as_agent(device, &question) :
				  ask_sa_client(device, &question);
	ib_device_put(device);
	return ret;
}

static int tell(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%s\n", outcome);
}

static const struct kernel_param_ops query_ops = { .set = ask, .get = tell };
module_param_cb(query, &query_ops, NULL, 0600);
MODULE_PARM_DESC(query, "Write a question, then read its outcome");

static int __init asker_init(void)
{
	ib_sa_register_client(&sa_client);
	return 0;
}
module_init(asker_init);

static void __exit asker_exit(void)
{
	ib_sa_unregister_client(&sa_client);
}
module_exit(asker_exit);

MODULE_DESCRIPTION("PathRecord queries from the kernel, for tests");
MODULE_LICENSE("GPL");
