// SPDX-License-Identifier: GPL-2.0-only
/* Ports coming and going, opening and closing. */
#include <madcore/mad.h>
#include <rdma/ib_sa.h>

#include "agent/reports.h"
#include "inform/history.h"
#include "inform/limits.h"
#include "inform/port.h"
#include "inform/service.h"
#include "mad/counters.h"

/* How long the removal of a device waits for the SA to drop a port's records. */
#define FAREWELL_TIMEOUT	(2 * HZ)

static LIST_HEAD(ports);
static DEFINE_MUTEX(ports_mutex);

static void received(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
		     struct ib_mad_recv_wc *wc)
{
	struct inform_port *port = agent->context;

	if (!request) {
		inform_report_receive(port, inform_qp(agent), mad_recv_of(wc));
		return;
	}
	/* After a redirect, the SA that has the records is not at the SM's LID. */
	if (wc->recv_buf.mad->mad_hdr.attr_id == cpu_to_be16(IB_SA_ATTR_INFORM_INFO)) {
		WRITE_ONCE(port->sa_lid, wc->wc->slid);
		port->sa_qkey = mad_recv_of(wc)->reply_qkey;
	}
	port->keeper.request.response = wc;
}

static void request_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct inform_port *port = agent->context;

	complete(&port->keeper.request.done);
	inform_keeper_kick(port);
}

static void port_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct inform_port *port = container_of(handler, struct inform_port, port_events);

	switch (event->event) {
	case IB_EVENT_PORT_ACTIVE:
	case IB_EVENT_PORT_ERR:
	case IB_EVENT_LID_CHANGE:
	case IB_EVENT_SM_CHANGE:
	case IB_EVENT_CLIENT_REREGISTER:
		if (event->element.port_num == port->num) {
			atomic_set(&port->disturbed, 1);
			inform_keeper_kick(port);
		}
		break;
	default:
		break;
	}
}

static int open_agent(struct inform_port *port)
{
	const struct madcore_agent_attr attr = {
		.qp_type = IB_QPT_GSI,
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.options = MADCORE_AGENT_FULL_TID,
		.send_handler = request_done,
		.recv_handler = received,
		.context = port,
	};
	struct ib_mad_agent *agent = madcore_register_agent(port->device, port->num, &attr);
	int ret;

	if (IS_ERR(agent))
		return PTR_ERR(agent);
	ret = mad_watch_reports(agent);
	if (ret) {
		ib_unregister_mad_agent(agent);
		return ret;
	}
	WRITE_ONCE(port->agent, agent);
	return 0;
}

static int open_port(struct inform_port *port)
{
	int ret;

	lockdep_assert_held(&port->open_mutex);

	port->history = inform_history_create();
	if (!port->history)
		return -ENOMEM;
	ret = inform_index_init(&port->index);
	if (ret)
		goto err_history;
	inform_keeper_start(port);
	ret = open_agent(port);
	if (ret)
		goto err_index;

	INIT_IB_EVENT_HANDLER(&port->port_events, port->device, port_event);
	ib_register_event_handler(&port->port_events);
	return 0;

err_index:
	inform_index_destroy(&port->index);
err_history:
	inform_history_destroy(port->history);
	return ret;
}

/* The port has no subscribers. */
void inform_port_close(struct inform_port *port)
{
	lockdep_assert_held(&port->open_mutex);

	ib_unregister_event_handler(&port->port_events);
	inform_keeper_stop(port);
	ib_unregister_mad_agent(port->agent);

	/* No handler is left to use these, or to kick the keeper. */
	inform_index_destroy(&port->index);
	inform_history_destroy(port->history);

	WRITE_ONCE(port->agent, NULL);
	/* Orders that before the wakeup's look at the wait queue. */
	smp_mb();
	wake_up_var(&port->agent);
}

static void free_port(struct kref *kref)
{
	kfree(container_of(kref, struct inform_port, kref));
}

static struct inform_port *get_port(struct ib_device *device, u32 num)
{
	struct inform_port *port, *found = NULL;

	mutex_lock(&ports_mutex);
	list_for_each_entry(port, &ports, link) {
		if (port->device == device && port->num == num) {
			kref_get(&port->kref);
			found = port;
			break;
		}
	}
	mutex_unlock(&ports_mutex);
	return found;
}

static void put_port(struct inform_port *port)
{
	kref_put(&port->kref, free_port);
}

/* Could the subscriber have sent the SA an InformInfo itself? Each Report is checked too. */
static int check_label(struct inform_port *port, const struct madcore_subscription *subscription)
{
	struct mad_qp *qp = inform_qp(port->agent);
	u16 pkey_index;

	if (mad_sa_pkey_index(qp->port, &pkey_index))
		return 0;
	return mad_label_check(&subscription->label, qp, pkey_index);
}

static int add_subscriber(struct inform_port *port, struct madcore_subscription *subscription)
{
	int ret = -ENOSPC;

	mutex_lock(&port->mutex);
	if (port->index.subscribers < inform_limit(subscribers))
		ret = inform_index_add(&port->index, subscription);
	else
		mad_count(inform_qp(port->agent), MAD_EVENT_SUBSCRIBE_OVER_LIMIT);
	mutex_unlock(&port->mutex);
	return ret;
}

static int admit(struct inform_port *port, struct madcore_subscription *subscription)
{
	int ret = check_label(port, subscription) ?: add_subscriber(port, subscription);

	/* After a failure too: the port may have been opened for nothing. */
	inform_keeper_kick(port);
	return ret;
}

/* Omni-Path has other layouts, and RoCE has no SA. */
static bool has_service(struct ib_device *device, u32 num)
{
	return rdma_cap_ib_mad(device, num) && rdma_cap_ib_sa(device, num) &&
	       !rdma_cap_opa_mad(device, num) && !rdma_cap_eth_ah(device, num);
}

int inform_port_join(struct ib_device *device, u32 num, struct madcore_subscription *subscription)
{
	struct inform_port *port;
	int ret = 0;

	if (!rdma_is_port_valid(device, num))
		return -EINVAL;
	if (!has_service(device, num))
		return -EOPNOTSUPP;
	port = get_port(device, num);
	if (!port)
		return -ENODEV;
	subscription->port = port;

	mutex_lock(&port->open_mutex);
	if (port->gone)
		ret = -ENODEV;
	else if (!port->agent)
		ret = open_port(port);
	if (!ret)
		ret = admit(port, subscription);
	mutex_unlock(&port->open_mutex);

	if (ret)
		put_port(port);
	return ret;
}

/* Afterwards nothing is added to the subscriber's queue. */
void inform_port_leave(struct madcore_subscription *subscription)
{
	struct inform_port *port = subscription->port;

	mutex_lock(&port->mutex);
	if (subscription->topic) {
		inform_index_remove(&port->index, subscription);
		inform_keeper_kick(port);
	}
	mutex_unlock(&port->mutex);
	put_port(port);
}

static int create_port(struct ib_device *device, u32 num)
{
	struct inform_port *port = kzalloc(sizeof(*port), GFP_KERNEL);

	if (!port)
		return -ENOMEM;
	port->device = device;
	port->num = num;
	kref_init(&port->kref);
	INIT_DELAYED_WORK(&port->work, inform_keeper_run);
	mutex_init(&port->open_mutex);
	mutex_init(&port->mutex);

	mutex_lock(&ports_mutex);
	list_add_tail(&port->link, &ports);
	mutex_unlock(&ports_mutex);
	return 0;
}

static void destroy_port(struct inform_port *port)
{
	mutex_lock(&ports_mutex);
	list_del(&port->link);
	mutex_unlock(&ports_mutex);

	/* Nobody joins any more, and those who leave later find no topic. */
	mutex_lock(&port->open_mutex);
	port->gone = true;
	if (port->agent) {
		mutex_lock(&port->mutex);
		inform_index_dismiss(&port->index);
		mutex_unlock(&port->mutex);
		inform_keeper_kick(port);
	}
	mutex_unlock(&port->open_mutex);

	/* The device may still work, as when its driver is unloaded. */
	wait_var_event_timeout(&port->agent, !READ_ONCE(port->agent), FAREWELL_TIMEOUT);
	mutex_lock(&port->open_mutex);
	if (port->agent)
		inform_port_close(port);
	mutex_unlock(&port->open_mutex);

	/* Closed for good, so nothing kicks the keeper again. */
	cancel_delayed_work_sync(&port->work);
	put_port(port);
}

static void remove_device(struct ib_device *device, void *client_data)
{
	struct inform_port *port;
	unsigned int num;

	rdma_for_each_port(device, num) {
		port = get_port(device, num);
		if (port) {
			destroy_port(port);
			put_port(port);
		}
	}
}

static int add_device(struct ib_device *device)
{
	unsigned int num;

	rdma_for_each_port(device, num) {
		if (has_service(device, num) && create_port(device, num)) {
			remove_device(device, NULL);
			return -ENOMEM;
		}
	}
	return 0;
}

static struct ib_client inform_client = {
	.name = "mad_inform",
	.add = add_device,
	.remove = remove_device,
};

int inform_init(void)
{
	int ret = inform_queues_init();

	if (ret)
		return ret;
	ret = ib_register_client(&inform_client);
	if (ret)
		inform_queues_exit();
	return ret;
}

void inform_exit(void)
{
	ib_unregister_client(&inform_client);
	inform_queues_exit();
}
