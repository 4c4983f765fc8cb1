// SPDX-License-Identifier: GPL-2.0-only
/* The scripted peer. Locks nest as peer->mutex, cable_mutex, then a device's. */

#include <linux/slab.h>

#include "adapter.h"
#include "peer.h"

#define MLX_VENDOR_CLASS_1	0x09
#define MLX_VENDOR_CLASS_2	0x0a

struct cable_end {
	struct madsim_peer *peer;
	u32 port;
};

struct script_line {
	struct madsim_rule rule;
	u64 chosen;
};

struct madsim_peer {
	struct madsim_dev *dev;
	struct madsim_firmware firmware;
	struct delayed_work delay_work;
	wait_queue_head_t capture_wait;
	struct cable_end far_end[MADSIM_MAX_PORTS + 1];	/* under cable_mutex */

	struct mutex mutex;			/* guards all below */
	struct script_line script[MADSIM_PEER_MAX_RULES];
	u32 script_len;
	struct list_head captured;
	struct list_head delayed;		/* by time, which is when each is due */
	struct list_head overtaken;		/* waiting for another packet to pass */
	struct madsim_peer_counts counts;
};

/* Guards both ends of every cable, and so keeps the far device alive. */
static DEFINE_MUTEX(cable_mutex);

static struct madsim_capture *hold(struct madsim_peer *peer, const struct madsim_packet *packet)
{
	struct madsim_capture *capture = NULL;

	lockdep_assert_held(&peer->mutex);

	if (peer->counts.held < MADSIM_PEER_MAX_HELD)
		capture = kmalloc(struct_size(capture, data, packet->len), GFP_KERNEL);
	if (!capture) {
		peer->counts.lost++;
		return NULL;
	}

	peer->counts.held++;
	capture->time = jiffies;
	capture->packet = *packet;
	capture->packet.data = memcpy(capture->data, packet->data, packet->len);
	return capture;
}

static void hold_on(struct madsim_peer *peer, const struct madsim_packet *packet,
		    struct list_head *list)
{
	struct madsim_capture *capture = hold(peer, packet);

	if (capture)
		list_add_tail(&capture->node, list);
}

static bool send_down_cable(struct madsim_peer *peer, const struct madsim_packet *packet)
{
	struct madsim_packet arriving = *packet;
	const struct cable_end *end;

	if (packet->port > MADSIM_MAX_PORTS)
		return false;

	guard(mutex)(&cable_mutex);
	end = &peer->far_end[packet->port];
	if (!end->peer)
		return false;

	arriving.port = end->port;
	madsim_receive(end->peer->dev, &arriving);
	return true;
}

static void pass_on(struct madsim_peer *peer, const struct madsim_packet *packet)
{
	if (send_down_cable(peer, packet))
		return;

	hold_on(peer, packet, &peer->captured);
	wake_up(&peer->capture_wait);
}

static void release(struct madsim_peer *peer, struct madsim_capture *capture)
{
	list_del(&capture->node);
	peer->counts.held--;
	pass_on(peer, &capture->packet);
	kfree(capture);
}

static void release_overtaken(struct madsim_peer *peer)
{
	struct madsim_capture *capture, *next;

	list_for_each_entry_safe(capture, next, &peer->overtaken, node)
		release(peer, capture);
}

static void release_due(struct work_struct *work)
{
	struct madsim_peer *peer = container_of(work, struct madsim_peer, delay_work.work);
	struct madsim_capture *capture, *next;

	guard(mutex)(&peer->mutex);
	list_for_each_entry_safe(capture, next, &peer->delayed, node) {
		long wait = capture->time - jiffies;

		if (wait > 0) {
			mod_delayed_work(system_dfl_wq, &peer->delay_work, wait);
			break;
		}
		release(peer, capture);
	}
}

static void delay(struct madsim_peer *peer, const struct madsim_packet *packet, u32 ms)
{
	struct madsim_capture *capture = hold(peer, packet);
	struct madsim_capture *earlier;

	if (!capture)
		return;

	capture->time += msecs_to_jiffies(ms);
	list_for_each_entry_reverse(earlier, &peer->delayed, node)
		if (time_before_eq(earlier->time, capture->time))
			break;
	list_add(&capture->node, &earlier->node);
	if (list_is_first(&capture->node, &peer->delayed))
		mod_delayed_work(system_dfl_wq, &peer->delay_work, msecs_to_jiffies(ms));
}

static bool line_acts_on(struct script_line *line, const struct madsim_packet *packet)
{
	const struct madsim_rule *rule = &line->rule;

	if (rule->count && line->chosen == (u64)rule->skip + rule->count)
		return false;
	if (rule->match && !rule->match(rule->context, packet))
		return false;
	return ++line->chosen > rule->skip;
}

static enum ib_wc_status apply_rule(struct madsim_peer *peer, const struct madsim_rule *rule,
				    const struct madsim_packet *packet)
{
	peer->counts.hits++;
	switch (rule->action) {
	case MADSIM_DROP:
		break;
	case MADSIM_DELAY:
		delay(peer, packet, rule->delay_ms);
		break;
	case MADSIM_DUPLICATE:
		pass_on(peer, packet);
		pass_on(peer, packet);
		release_overtaken(peer);
		break;
	case MADSIM_REORDER:
		hold_on(peer, packet, &peer->overtaken);
		break;
	case MADSIM_FAIL:
		return rule->status;
	}
	return IB_WC_SUCCESS;
}

static enum ib_wc_status peer_transmit(void *context, const struct madsim_packet *packet)
{
	struct madsim_peer *peer = context;
	u32 n;

	guard(mutex)(&peer->mutex);
	for (n = 0; n < peer->script_len; n++)
		if (line_acts_on(&peer->script[n], packet))
			return apply_rule(peer, &peer->script[n].rule, packet);

	pass_on(peer, packet);
	release_overtaken(peer);
	return IB_WC_SUCCESS;
}

int madsim_peer_add_rule(struct madsim_peer *peer, const struct madsim_rule *rule)
{
	guard(mutex)(&peer->mutex);
	if (peer->script_len == MADSIM_PEER_MAX_RULES)
		return -ENOSPC;

	peer->script[peer->script_len++] = (struct script_line) { .rule = *rule };
	return 0;
}
EXPORT_SYMBOL_GPL(madsim_peer_add_rule);

void madsim_peer_clear_rules(struct madsim_peer *peer)
{
	guard(mutex)(&peer->mutex);
	peer->script_len = 0;
	release_overtaken(peer);
}
EXPORT_SYMBOL_GPL(madsim_peer_clear_rules);

static struct madsim_capture *take_oldest(struct madsim_peer *peer)
{
	struct madsim_capture *capture;

	guard(mutex)(&peer->mutex);
	capture = list_first_entry_or_null(&peer->captured, struct madsim_capture, node);
	if (capture) {
		list_del(&capture->node);
		peer->counts.held--;
	}
	return capture;
}

struct madsim_capture *madsim_peer_take(struct madsim_peer *peer, u32 timeout_ms)
{
	long remaining = msecs_to_jiffies(timeout_ms);
	struct madsim_capture *capture;

	while (!(capture = take_oldest(peer)) && remaining)
		remaining = wait_event_timeout(peer->capture_wait, !list_empty(&peer->captured),
					       remaining);
	return capture;
}
EXPORT_SYMBOL_GPL(madsim_peer_take);

struct madsim_peer_counts madsim_peer_get_counts(struct madsim_peer *peer)
{
	guard(mutex)(&peer->mutex);
	return peer->counts;
}
EXPORT_SYMBOL_GPL(madsim_peer_get_counts);

static bool has_physical_port(struct madsim_peer *peer, u32 port)
{
	return port && port <= peer->dev->config.nr_ports;
}

int madsim_peer_cable(struct madsim_peer *a, u32 a_port, struct madsim_peer *b, u32 b_port)
{
	if (!has_physical_port(a, a_port) || !has_physical_port(b, b_port))
		return -EINVAL;

	guard(mutex)(&cable_mutex);
	if (a->far_end[a_port].peer || b->far_end[b_port].peer)
		return -EBUSY;

	a->far_end[a_port] = (struct cable_end) { b, b_port };
	b->far_end[b_port] = (struct cable_end) { a, a_port };
	return 0;
}
EXPORT_SYMBOL_GPL(madsim_peer_cable);

static void pull_cables(struct madsim_peer *peer)
{
	struct cable_end *end;

	guard(mutex)(&cable_mutex);
	for (end = peer->far_end; end < peer->far_end + ARRAY_SIZE(peer->far_end); end++) {
		if (end->peer)
			end->peer->far_end[end->port].peer = NULL;
		end->peer = NULL;
	}
}

int madsim_peer_answer(struct madsim_peer *peer, const struct madsim_mad_call *call)
{
	const struct ib_mad_hdr *request = &call->in->mad_hdr;
	u8 class = request->mgmt_class;

	if (class == IB_MGMT_CLASS_CM &&
	    peer->dev->config.kind[call->port] == MADSIM_PORT_ROCE)
		return -EINVAL;
	if ((class != IB_MGMT_CLASS_PERF_MGMT && class != MLX_VENDOR_CLASS_1 &&
	     class != MLX_VENDOR_CLASS_2) ||
	    (request->method != IB_MGMT_METHOD_GET && request->method != IB_MGMT_METHOD_SET))
		return IB_MAD_RESULT_SUCCESS;

	/* Like the drivers, count on the rest of the output being zero (C79). */
	call->out->mad_hdr = *request;
	call->out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}
EXPORT_SYMBOL_GPL(madsim_peer_answer);

static int peer_process_mad(void *context, const struct madsim_mad_call *call)
{
	struct madsim_peer *peer = context;

	if (peer->firmware.process_mad)
		return peer->firmware.process_mad(peer->firmware.context, call);
	return madsim_peer_answer(peer, call);
}

static const struct madsim_peer_ops with_firmware = {
	.transmit = peer_transmit,
	.process_mad = peer_process_mad,
};

static const struct madsim_peer_ops without_firmware = {
	.transmit = peer_transmit,
};

static void activate_ports(struct madsim_dev *dev)
{
	struct ib_port_attr attr;
	u32 port;

	for (port = 0; port <= MADSIM_MAX_PORTS; port++) {
		if (madsim_get_port(dev, port, &attr))
			continue;
		attr.state = IB_PORT_ACTIVE;
		attr.lid = port * MADSIM_PEER_LID_STEP + MADSIM_PEER_BASE_LID;
		attr.sm_lid = 1;
		madsim_set_port(dev, port, &attr);
	}
}

struct madsim_peer *madsim_peer_create(const struct madsim_config *config,
				       const struct madsim_firmware *firmware)
{
	struct madsim_peer *peer = kzalloc(sizeof(*peer), GFP_KERNEL);
	struct madsim_dev *dev;

	if (!peer)
		return ERR_PTR(-ENOMEM);

	if (firmware)
		peer->firmware = *firmware;
	INIT_DELAYED_WORK(&peer->delay_work, release_due);
	init_waitqueue_head(&peer->capture_wait);
	mutex_init(&peer->mutex);
	INIT_LIST_HEAD(&peer->captured);
	INIT_LIST_HEAD(&peer->delayed);
	INIT_LIST_HEAD(&peer->overtaken);

	dev = madsim_create(config, peer->firmware.absent ? &without_firmware : &with_firmware,
			    peer);
	if (IS_ERR(dev)) {
		kfree(peer);
		return ERR_CAST(dev);
	}
	peer->dev = dev;
	activate_ports(dev);
	return peer;
}
EXPORT_SYMBOL_GPL(madsim_peer_create);

void madsim_peer_destroy(struct madsim_peer *peer)
{
	struct madsim_capture *capture, *next;

	/* Uncabled, nothing arrives; unplugged, nothing leaves or is delayed. */
	pull_cables(peer);
	madsim_destroy(peer->dev);
	cancel_delayed_work_sync(&peer->delay_work);

	list_splice(&peer->delayed, &peer->captured);
	list_splice(&peer->overtaken, &peer->captured);
	list_for_each_entry_safe(capture, next, &peer->captured, node)
		kfree(capture);
	kfree(peer);
}
EXPORT_SYMBOL_GPL(madsim_peer_destroy);

struct madsim_dev *madsim_peer_dev(struct madsim_peer *peer)
{
	return peer->dev;
}
EXPORT_SYMBOL_GPL(madsim_peer_dev);
