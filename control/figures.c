// SPDX-License-Identifier: GPL-2.0-only
/* Counters go by name, so that a new one needs no change to the ABI or to madctl. */
#include <linux/slab.h>

#include "control/commands.h"
#include "mad/figures.h"

static const char event_names[][MADCORE_NAME_SIZE] = { MAD_EVENTS(MAD_COUNTER_LABEL) };
static const char drop_names[][MADCORE_NAME_SIZE] = { "", MAD_DROP_REASONS(MAD_COUNTER_LABEL) };

const char *control_drop_name(enum mad_drop reason)
{
	return drop_names[reason];
}

static int put_counter(struct sk_buff *skb, int type, const char *name, u64 count)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (!nest || nla_put_string(skb, MADCORE_A_NAME, name) ||
	    control_put_u64(skb, MADCORE_A_COUNT, count))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_bucket(struct sk_buff *skb, unsigned int bucket, u64 count)
{
	struct nlattr *nest = nla_nest_start(skb, MADCORE_A_BUCKET);

	if (!nest || control_put_u64(skb, MADCORE_A_BELOW_US, mad_time_bucket_end_us(bucket)) ||
	    control_put_u64(skb, MADCORE_A_COUNT, count))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

int control_put_figures(struct sk_buff *skb, const struct mad_figures *figures, bool zeros_too)
{
	unsigned int i;

	for (i = 0; i < MAD_EVENT_COUNT; i++)
		if ((figures->events[i] || zeros_too) &&
		    put_counter(skb, MADCORE_A_EVENT, event_names[i], figures->events[i]))
			return -EMSGSIZE;
	for (i = MAD_NOT_DROPPED + 1; i < MAD_DROP_COUNT; i++)
		if ((figures->drops[i] || zeros_too) &&
		    put_counter(skb, MADCORE_A_DROP, drop_names[i], figures->drops[i]))
			return -EMSGSIZE;
	for (i = 0; i < MAD_TIME_BUCKETS; i++)
		if ((figures->response_times[i] || zeros_too) &&
		    put_bucket(skb, i, figures->response_times[i]))
			return -EMSGSIZE;
	return control_put_u64(skb, MADCORE_A_TOTAL_US, figures->total_response_us);
}

static int put_address(struct sk_buff *skb, const struct mad_silent_peer *peer)
{
	if (peer->lid || memchr_inv(&peer->gid, 0, sizeof(peer->gid)))
		return nla_put_u32(skb, MADCORE_A_LID, peer->lid) ?:
		       control_put_gid(skb, &peer->gid);
	return nla_put(skb, MADCORE_A_PATH, min_t(size_t, peer->hops, sizeof(peer->path) - 1),
		       &peer->path[1]);
}

static int put_silent_peer(struct sk_buff *skb, const struct mad_silent_peer *peer)
{
	struct nlattr *nest = nla_nest_start(skb, MADCORE_A_SILENT_PEER);

	if (!nest || control_put_u64(skb, MADCORE_A_COUNT, peer->timeouts) ||
	    control_put_u64(skb, MADCORE_A_EXCESS, peer->excess) || put_address(skb, peer))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_silent_peers(struct sk_buff *skb, struct mad_qp *qp)
{
	struct mad_silent_peer *peers = kcalloc(MAD_SILENT_PEERS, sizeof(*peers), GFP_KERNEL);
	unsigned int count, i;
	int ret = 0;

	if (!peers)
		return -ENOMEM;
	count = mad_figures_of_silence(qp, peers);
	for (i = 0; i < count && !ret; i++)
		ret = put_silent_peer(skb, &peers[i]);
	kfree(peers);
	return ret;
}

static int fill_qp(struct control_dump *dump, struct mad_qp *qp)
{
	struct mad_figures figures = {};

	mad_figures_of_qp(qp, &figures);
	return control_end(dump, control_begin_qp(dump, qp) ?:
				 control_put_figures(dump->skb, &figures, false) ?:
				 put_silent_peers(dump->skb, qp));
}

int control_qp_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return control_dump_qps(skb, cb, fill_qp);
}

static int fill_classes(struct control_dump *dump, struct mad_qp *qp)
{
	u64 *class = dump->item;
	struct mad_figures figures = {};
	int ret;

	for (; *class <= U8_MAX; ++*class) {
		if (!mad_figures_of_class(qp, *class, &figures))
			continue;
		ret = control_end(dump, control_begin_qp(dump, qp) ?:
					nla_put_u8(dump->skb, MADCORE_A_CLASS, *class) ?:
					control_put_figures(dump->skb, &figures, false));
		if (ret)
			return ret;
		memset(&figures, 0, sizeof(figures));
	}
	return 0;
}

int control_class_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return control_dump_qps(skb, cb, fill_classes);
}
