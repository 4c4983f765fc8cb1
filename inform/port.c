// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing a port's event service, and subscribers coming and going. */
#include <madcore/mad.h>
#include <rdma/ib_sa.h>

#include "agent/agent.h"
#include "inform/dedup.h"
#include "inform/port.h"

/* How long the removal of a device waits for the SA to drop a port's records. */
#define UNSUBSCRIBE_TIMEOUT	(2 * HZ)

#define OUI_MELLANOX		0x0002c9
#define CONNECTX2_VF		0x1002
#define CONNECTX3_VF		0x1004

static struct inform_port *inform_port_of(struct mad_port *mad_port)
{
	return (struct inform_port *)mad_port->priv;
}

static void inform_recv_handler(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
				struct ib_mad_recv_wc *wc)
{
	struct inform_port *port = agent->context;

	if (!request) {
		inform_report_receive(port, mad_recv_of(wc));
		return;
	}
	/* After a redirect, the SA that has the records is not at the SM's LID. */
	if (wc->recv_buf.mad->mad_hdr.attr_id == cpu_to_be16(IB_SA_ATTR_INFORM_INFO)) {
		WRITE_ONCE(port->sa_lid, wc->wc->slid);
		port->sa_qkey = mad_recv_of(wc)->reply_qkey;
	}
	port->sync.request.response = wc;
}

static void inform_send_handler(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct inform_port *port = agent->context;

	complete(&port->sync.request.done);
	inform_sync_kick(port);
}

static int inform_open_agent(struct inform_port *port)
{
	const struct madcore_agent_attr attr = {
		.qp_type = IB_QPT_GSI,
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.options = MADCORE_AGENT_FULL_TID,
		.send_handler = inform_send_handler,
		.recv_handler = inform_recv_handler,
		.context = port,
	};
	struct ib_mad_agent *agent;
	int ret;

	agent = madcore_register_agent(port->mad_port->device, port->mad_port->num, &attr);
	if (IS_ERR(agent))
		return PTR_ERR(agent);
	ret = mad_watch_reports(mad_agent_of(agent));
	if (ret) {
		ib_unregister_mad_agent(agent);
		return ret;
	}
	WRITE_ONCE(port->agent, agent);
	return 0;
}

static int inform_port_open(struct inform_port *port)
{
	int ret;

	lockdep_assert_held(&port->open_mutex);

	port->dedup = inform_dedup_create();
	if (!port->dedup)
		return -ENOMEM;
	ret = inform_topics_init(&port->topics);
	if (ret)
		goto err_dedup;
	inform_sync_start(port);
	ret = inform_open_agent(port);
	if (ret)
		goto err_topics;
	return 0;

err_topics:
	inform_topics_destroy(&port->topics);
err_dedup:
	inform_dedup_destroy(port->dedup);
	return ret;
}

/* The port has no subscribers. */
static void inform_port_close(struct inform_port *port)
{
	lockdep_assert_held(&port->open_mutex);

	inform_sync_stop(port);
	mad_unwatch_reports(mad_agent_of(port->agent));
	ib_unregister_mad_agent(port->agent);

	/* No handler is left to use these. */
	inform_topics_destroy(&port->topics);
	inform_dedup_destroy(port->dedup);

	WRITE_ONCE(port->agent, NULL);
	/* Orders that before the wakeup's look at the wait queue. */
	smp_mb();
	wake_up_var(&port->agent);
}

static void inform_sync_work(struct work_struct *work)
{
	struct inform_port *port = container_of(work, struct inform_port, work.work);

	mutex_lock(&port->open_mutex);
	if (port->agent && !inform_sync_step(port))
		inform_port_close(port);
	mutex_unlock(&port->open_mutex);
}

/* Could the subscriber have sent the SA an InformInfo itself? Each Report is checked too. */
static int inform_check_label(struct inform_port *port,
			      const struct madcore_subscription *subscription)
{
	struct mad_qp *qp = inform_qp(port);
	u16 pkey_index;

	if (mad_sa_pkey_index(qp->port, &pkey_index))
		return 0;
	return mad_label_check(&subscription->label, qp, pkey_index);
}

static int inform_add_subscriber(struct inform_port *port,
				 struct madcore_subscription *subscription)
{
	int ret = -ENOSPC;

	mutex_lock(&port->mutex);
	if (port->topics.subscribers < mad_param(MAX_SUBSCRIBERS))
		ret = inform_topics_add(&port->topics, subscription);
	else
		mad_stat_inc(inform_qp(port), MAD_STAT_SUBSCRIBE_OVER_LIMIT);
	if (!ret)
		mad_subscriber_add(inform_qp(port), &subscription->subscriber);
	mutex_unlock(&port->mutex);
	return ret;
}

static int inform_port_admit(struct inform_port *port, struct madcore_subscription *subscription)
{
	int ret = inform_check_label(port, subscription) ?:
		  inform_add_subscriber(port, subscription);

	/* After a failure too: the port may have been opened for nothing. */
	inform_sync_kick(port);
	return ret;
}

/*
 * mlx4 gives a Report without a GRH to the physical function. And the SA would take such a
 * function's records for the host's, so that its unsubscribe removed those.
 */
static bool is_mlx4_vf(const struct ib_device *device)
{
	return device->attrs.vendor_id == OUI_MELLANOX &&
	       (device->attrs.vendor_part_id == CONNECTX2_VF ||
		device->attrs.vendor_part_id == CONNECTX3_VF);
}

/* Omni-Path has other layouts, and RoCE has no SA. */
static bool has_service(struct ib_device *device, u32 num)
{
	return rdma_cap_ib_mad(device, num) && rdma_cap_ib_sa(device, num) &&
	       !rdma_cap_opa_mad(device, num) && !rdma_cap_eth_ah(device, num) &&
	       !is_mlx4_vf(device);
}

int inform_port_join(struct ib_device *device, u32 num, struct madcore_subscription *subscription)
{
	struct mad_port *mad_port;
	struct inform_port *port;
	int ret = 0;

	if (!rdma_is_port_valid(device, num))
		return -EINVAL;
	if (!has_service(device, num))
		return -EOPNOTSUPP;
	mad_port = mad_port_get(device, num);
	if (!mad_port)
		return -ENODEV;
	port = inform_port_of(mad_port);
	subscription->port = port;

	mutex_lock(&port->open_mutex);
	if (port->gone)
		ret = -ENODEV;
	else if (!port->agent)
		ret = inform_port_open(port);
	if (!ret)
		ret = inform_port_admit(port, subscription);
	mutex_unlock(&port->open_mutex);

	if (ret)
		mad_port_put(mad_port);
	return ret;
}

void inform_port_leave(struct madcore_subscription *subscription)
{
	struct inform_port *port = subscription->port;

	mutex_lock(&port->mutex);
	if (subscription->topic) {
		mad_subscriber_del(inform_qp(port), &subscription->subscriber);
		inform_topics_remove(&port->topics, subscription);
		inform_sync_kick(port);
	}
	mutex_unlock(&port->mutex);
	mad_port_put(port->mad_port);
}

/* The private area of @mad_port is zeroed, and has room for a struct inform_port. */
void inform_port_init(struct mad_port *mad_port)
{
	struct inform_port *port = inform_port_of(mad_port);

	port->mad_port = mad_port;
	INIT_DELAYED_WORK(&port->work, inform_sync_work);
	mutex_init(&port->open_mutex);
	mutex_init(&port->mutex);
}

/* The link, the LID or the SM has changed, so the SA may have lost the port's records. */
void inform_port_changed(struct mad_port *mad_port)
{
	struct inform_port *port = inform_port_of(mad_port);

	atomic_set(&port->changed, 1);
	inform_sync_kick(port);
}

/* Moves the subscribers to the empty @detached. Nobody joins any more; who leaves has no topic. */
void inform_port_shut(struct mad_port *mad_port, struct list_head *detached)
{
	struct inform_port *port = inform_port_of(mad_port);
	struct madcore_subscription *subscription;

	mutex_lock(&port->open_mutex);
	port->gone = true;
	if (port->agent) {
		mutex_lock(&port->mutex);
		inform_topics_detach_all(&port->topics, detached);
		list_for_each_entry(subscription, detached, link)
			mad_subscriber_del(inform_qp(port), &subscription->subscriber);
		mutex_unlock(&port->mutex);
		inform_sync_kick(port);
	}
	mutex_unlock(&port->open_mutex);
}

/* Closes a port that is shut. The device may still work, as when its driver is unloaded. */
void inform_port_drain(struct mad_port *mad_port)
{
	struct inform_port *port = inform_port_of(mad_port);

	wait_var_event_timeout(&port->agent, !READ_ONCE(port->agent), UNSUBSCRIBE_TIMEOUT);
	mutex_lock(&port->open_mutex);
	if (port->agent)
		inform_port_close(port);
	mutex_unlock(&port->open_mutex);

	/* Nothing kicks the sync work any more. */
	cancel_delayed_work_sync(&port->work);
}

/* Lets subscribers join again, if the port has been shut. */
void inform_port_reopen(struct mad_port *mad_port)
{
	struct inform_port *port = inform_port_of(mad_port);

	mutex_lock(&port->open_mutex);
	port->gone = false;
	mutex_unlock(&port->open_mutex);
}
