// SPDX-License-Identifier: GPL-2.0-only
/* Counters go by name, so that a new one needs no change to the ABI or to madctl. */
#include <linux/slab.h>

#include "mad/sources.h"
#include "netlink/commands.h"

/* @rose_at is in jiffies, or 0 if it is not known. */
static int mad_nl_put_counter(struct sk_buff *skb, int type, const char *name, u64 count,
			      unsigned long rose_at)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (!nest || nla_put_string(skb, MADCORE_A_NAME, name) ||
	    mad_nl_put_u64(skb, MADCORE_A_COUNT, count) ||
	    (rose_at &&
	     mad_nl_put_u64(skb, MADCORE_A_AGE_MS, jiffies64_to_msecs(jiffies - rose_at))))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int mad_nl_put_bucket(struct sk_buff *skb, unsigned int bucket, u64 count)
{
	struct nlattr *nest = nla_nest_start(skb, MADCORE_A_BUCKET);

	if (!nest || mad_nl_put_u64(skb, MADCORE_A_BELOW_US, mad_time_bucket_end_us(bucket)) ||
	    mad_nl_put_u64(skb, MADCORE_A_COUNT, count))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

/* @qp, if it is given, has the times at which some counters last rose. */
static int __mad_nl_put_stats(struct sk_buff *skb, const struct mad_stats_snapshot *stats,
			      bool zeros_too, const struct mad_qp_stats *qp)
{
	unsigned int i;

	for (i = 0; i < MAD_STAT_COUNT; i++)
		if ((stats->counts[i] || zeros_too) &&
		    mad_nl_put_counter(skb, MADCORE_A_EVENT, mad_stat_names[i], stats->counts[i],
				       qp ? READ_ONCE(qp->counted_at[i]) : 0))
			return -EMSGSIZE;
	for (i = MAD_NOT_DROPPED + 1; i < MAD_DROP_COUNT; i++)
		if ((stats->drops[i] || zeros_too) &&
		    mad_nl_put_counter(skb, MADCORE_A_DROP, mad_drop_names[i], stats->drops[i],
				       qp ? READ_ONCE(qp->dropped_at[i]) : 0))
			return -EMSGSIZE;
	for (i = 0; i < MAD_TIME_BUCKETS; i++)
		if ((stats->response_times[i] || zeros_too) &&
		    mad_nl_put_bucket(skb, i, stats->response_times[i]))
			return -EMSGSIZE;
	return mad_nl_put_u64(skb, MADCORE_A_TOTAL_US, stats->total_response_us);
}

int mad_nl_put_stats(struct sk_buff *skb, const struct mad_stats_snapshot *stats, bool zeros_too)
{
	return __mad_nl_put_stats(skb, stats, zeros_too, NULL);
}

int mad_nl_put_destination(struct sk_buff *skb, const struct mad_destination *to)
{
	if (to->lid || !mad_gid_is_zero(to->gid.raw))
		return nla_put_u32(skb, MADCORE_A_LID, to->lid) ?: mad_nl_put_gid(skb, to->gid.raw);
	return nla_put(skb, MADCORE_A_PATH, min_t(size_t, to->hops, sizeof(to->path)), to->path);
}

static int mad_nl_put_timeout_peer(struct sk_buff *skb, const struct mad_timeout_peer *peer)
{
	struct nlattr *nest = nla_nest_start(skb, MADCORE_A_SILENT_PEER);

	if (!nest || mad_nl_put_u64(skb, MADCORE_A_COUNT, peer->timeouts) ||
	    mad_nl_put_u64(skb, MADCORE_A_EXCESS, peer->excess) ||
	    mad_nl_put_destination(skb, &peer->to))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int mad_nl_put_timeout_peers(struct sk_buff *skb, struct mad_qp *qp)
{
	struct mad_timeout_peer *peers = kcalloc(MAD_TIMEOUT_PEERS, sizeof(*peers), GFP_KERNEL);
	unsigned int count, i;
	int ret = 0;

	if (!peers)
		return -ENOMEM;
	count = mad_stats_read_timeout_peers(qp, peers);
	for (i = 0; i < count && !ret; i++)
		ret = mad_nl_put_timeout_peer(skb, &peers[i]);
	kfree(peers);
	return ret;
}

static int mad_nl_fill_qp(struct mad_nl_dump *dump, struct mad_qp *qp)
{
	struct mad_stats_snapshot stats = {};

	mad_stats_read_qp(qp, &stats);
	return mad_nl_end(dump, mad_nl_begin_qp(dump, qp) ?:
				 __mad_nl_put_stats(dump->skb, &stats, false,
						    &mad_mux_of(qp)->stats) ?:
				 mad_nl_put_timeout_peers(dump->skb, qp));
}

int mad_nl_qp_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mad_nl_dump_qps(skb, cb, mad_nl_fill_qp);
}

static int mad_nl_fill_classes(struct mad_nl_dump *dump, struct mad_qp *qp)
{
	u64 *class = dump->item;
	struct mad_stats_snapshot stats = {};
	int ret;

	for (; *class <= U8_MAX; ++*class) {
		if (!mad_stats_read_class(qp, *class, &stats))
			continue;
		ret = mad_nl_end(dump, mad_nl_begin_qp(dump, qp) ?:
					nla_put_u8(dump->skb, MADCORE_A_CLASS, *class) ?:
					mad_nl_put_stats(dump->skb, &stats, false));
		if (ret)
			return ret;
		memset(&stats, 0, sizeof(stats));
	}
	return 0;
}

int mad_nl_class_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mad_nl_dump_qps(skb, cb, mad_nl_fill_classes);
}

static int mad_nl_put_source(struct sk_buff *skb, const struct mad_source *source)
{
	return nla_put_u32(skb, MADCORE_A_LID, source->lid) ?:
	       nla_put_u8(skb, MADCORE_A_CLASS, source->class) ?:
	       nla_put_u8(skb, MADCORE_A_METHOD, source->method) ?:
	       nla_put_u16(skb, MADCORE_A_ATTRIBUTE, source->attribute) ?:
	       mad_nl_put_u64(skb, MADCORE_A_COUNT, source->requests) ?:
	       mad_nl_put_u64(skb, MADCORE_A_EXCESS, source->excess);
}

static int mad_nl_fill_sources(struct mad_nl_dump *dump, struct mad_qp *qp)
{
	struct mad_source source;
	int ret;

	for (; *dump->item < MAD_SOURCES; ++*dump->item) {
		source = mad_source_read(qp, *dump->item);
		if (!source.requests)
			continue;
		ret = mad_nl_end(dump, mad_nl_begin_qp(dump, qp) ?:
				       mad_nl_put_source(dump->skb, &source));
		if (ret)
			return ret;
	}
	return 0;
}

int mad_nl_source_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mad_nl_dump_qps(skb, cb, mad_nl_fill_sources);
}
