// SPDX-License-Identifier: GPL-2.0-only
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "mad/match.h"
#include "mad/tap.h"
#include "mad/trace.h"
#include "mad/wire.h"

const char * const mad_stat_names[MAD_STAT_COUNT] = { MAD_STATS(MAD_COUNTER_LABEL) };
const char * const mad_drop_names[MAD_DROP_COUNT] = { "", MAD_DROP_REASONS(MAD_COUNTER_LABEL) };

static struct dentry *debugfs_dir;

static struct mad_qp_stats *stats_of(const struct mad_qp *qp)
{
	return &mad_mux_of(qp)->stats;
}

/* Counting */

static noinline struct mad_stats *mad_class_stats_create(struct mad_qp *qp, u8 class)
{
	struct mad_stats *stats = kzalloc(sizeof(*stats), GFP_ATOMIC | __GFP_NOWARN);
	struct mad_stats *theirs;

	if (!stats)
		return &stats_of(qp)->unread;
	theirs = cmpxchg(&stats_of(qp)->classes[class], NULL, stats);
	if (!theirs)
		return stats;
	kfree(stats);
	return theirs;
}

static struct mad_stats *mad_class_stats(struct mad_qp *qp, u8 class)
{
	return READ_ONCE(stats_of(qp)->classes[class]) ?: mad_class_stats_create(qp, class);
}

void mad_qp_stats_cleanup(struct mad_qp_stats *stats)
{
	unsigned int class;

	for (class = 0; class < ARRAY_SIZE(stats->classes); class++)
		kfree(stats->classes[class]);
	kfree(stats->sources);
}

void mad_stat_inc(struct mad_qp *qp, enum mad_stat stat)
{
	atomic_long_inc(&stats_of(qp)->total.counts[stat]);
}

void mad_stat_inc_agent(struct mad_agent *agent, enum mad_stat stat)
{
	mad_stat_inc(agent->qp, stat);
	atomic_long_inc(&agent->stats.counts[stat]);
}

void mad_stat_inc_class(struct mad_qp *qp, u8 class, enum mad_stat stat)
{
	mad_stat_inc(qp, stat);
	atomic_long_inc(&mad_class_stats(qp, class)->counts[stat]);
}

void mad_stat_inc_send(const struct mad_send *send, enum mad_stat stat)
{
	atomic_long_inc(&mad_send_agent(send)->stats.counts[stat]);
	mad_stat_inc_class(mad_send_qp(send), mad_send_hdr(send)->mgmt_class, stat);
}

/* Notes the time of a fault of the QP's, which the caller counts. */
void mad_stat_trouble(struct mad_qp *qp, enum mad_stat stat)
{
	WRITE_ONCE(stats_of(qp)->counted_at[stat], jiffies ?: 1);
}

/* Two buckets to each power of two. */
static unsigned int mad_time_bucket(u32 us)
{
	unsigned int shift = __fls(us | 2UL) - 1;

	return min_t(unsigned int, 2 * shift + (us >> shift), MAD_TIME_BUCKETS - 1);
}

/* The times of a bucket are below this, and not below the end of the bucket before. */
u64 mad_time_bucket_end_us(unsigned int bucket)
{
	unsigned int next = bucket + 1;

	if (next >= MAD_TIME_BUCKETS)
		return U64_MAX;
	return next < 2 ? next : (2ULL + next % 2) << (next / 2 - 1);
}

/* The caller has read the clock. Those of two CPUs may differ a little. */
void mad_stat_response(const struct mad_send *send)
{
	struct mad_qp *qp = mad_send_qp(send);
	struct mad_stats *class = mad_class_stats(qp, mad_send_hdr(send)->mgmt_class);
	struct mad_stats *agent = &mad_send_agent(send)->stats;
	u32 us = max_t(s32, mad_mux_of(qp)->clock_us - send->posted_us, 0);
	unsigned int bucket = mad_time_bucket(us);

	lockdep_assert_held(&qp->lock);

	class->response_times[bucket]++;
	class->total_response_us += us;
	agent->response_times[bucket]++;
	agent->total_response_us += us;
}

/* Without the late ones, a class whose responses all take too long would seem fast. */
void mad_stat_late_reply(struct mad_qp *qp, u8 class, u32 us)
{
	struct mad_stats *stats = mad_class_stats(qp, class);

	lockdep_assert_held(&qp->lock);

	mad_stat_inc_class(qp, class, MAD_STAT_LATE_REPLY);
	stats->response_times[mad_time_bucket(us)]++;
	stats->total_response_us += us;
}

/* @to is zeroed. */
void mad_send_destination(struct mad_send *send, struct mad_destination *to)
{
	const struct mad_port *port = mad_send_qp(send)->port;
	const struct ib_smp *smp = send->buf.mad;
	struct rdma_ah_attr attr = {};

	if (mad_is_directed(mad_send_hdr(send))) {
		to->hops = smp->hop_cnt % IB_SMP_MAX_PATH_HOPS;
		memcpy(to->path, mad_initial_path(port->opa, send->buf.mad) + 1, to->hops);
		return;
	}
	to->lid = mad_send_query_dest(send)->lid;
	if (send->to.has_grh && !rdma_query_ah(mad_send_ah(send), &attr))
		to->gid = attr.grh.dgid;
}

static void mad_timeout_peer_replace(struct mad_timeout_peer *peer, struct mad_send *send)
{
	*peer = (struct mad_timeout_peer){
		.peer = send->to.peer, .timeouts = peer->timeouts, .excess = peer->timeouts,
	};
	mad_send_destination(send, &peer->to);
}

/* This is the space-saving algorithm: the frequent stay, in a table of fixed size. */
static void mad_timeout_peer_count(struct mad_qp_stats *stats, struct mad_send *send)
{
	struct mad_timeout_peer *peers = stats->peers;
	unsigned int i, least = 0;

	for (i = 0; i < stats->nr_peers && peers[i].peer != send->to.peer; i++)
		if (peers[i].timeouts < peers[least].timeouts)
			least = i;
	if (i == stats->nr_peers) {
		i = stats->nr_peers < MAD_TIMEOUT_PEERS ? stats->nr_peers++ : least;
		mad_timeout_peer_replace(&peers[i], send);
	}
	peers[i].timeouts++;
}

noinline void mad_stat_timeout(struct mad_send *send)
{
	lockdep_assert_held(&mad_send_qp(send)->lock);

	mad_stat_inc_send(send, MAD_STAT_TIMED_OUT);
	if (mad_send_query_dest(send)->known || mad_is_directed(mad_send_hdr(send)))
		mad_timeout_peer_count(stats_of(mad_send_qp(send)), send);
}

static noinline void __mad_stat_drop(struct mad_qp *qp, struct mad_agent *agent,
				     const struct ib_mad_hdr *hdr, const struct mad_recv *recv,
				     enum mad_drop reason)
{
	WRITE_ONCE(stats_of(qp)->dropped_at[reason], jiffies ?: 1);
	atomic_long_inc(&stats_of(qp)->total.drops[reason]);
	atomic_long_inc(&mad_class_stats(qp, hdr->mgmt_class)->drops[reason]);
	if (agent)
		atomic_long_inc(&agent->stats.drops[reason]);
	mad_trace(drop, qp, hdr, reason);
	if (mad_tapped())
		mad_tap_dropped(qp, agent, hdr, recv, mad_drop_names[reason]);
}

/* For a MAD of which only the header is left. */
void mad_stat_drop_hdr(struct mad_qp *qp, const struct ib_mad_hdr *hdr, enum mad_drop reason)
{
	__mad_stat_drop(qp, NULL, hdr, NULL, reason);
}

void mad_stat_drop(struct mad_qp *qp, struct mad_agent *agent, const struct mad_recv *recv,
		   enum mad_drop reason)
{
	__mad_stat_drop(qp, agent, &recv->hdr, recv, reason);
}

void mad_drop(struct mad_qp *qp, struct mad_agent *agent, struct mad_recv *recv,
	      enum mad_drop reason)
{
	mad_stat_drop(qp, agent, recv, reason);
	mad_recv_free(recv);
}

/* Reading */

static void mad_stats_add_counts(const struct mad_stats *stats, struct mad_stats_snapshot *snapshot)
{
	unsigned int i;

	for (i = 0; i < MAD_STAT_COUNT; i++)
		snapshot->counts[i] += (unsigned long)atomic_long_read(&stats->counts[i]);
	for (i = 0; i < MAD_DROP_COUNT; i++)
		snapshot->drops[i] += (unsigned long)atomic_long_read(&stats->drops[i]);
}

static void mad_stats_add_times(struct mad_qp *qp, const struct mad_stats *stats,
				struct mad_stats_snapshot *snapshot)
{
	unsigned int i;

	spin_lock_irq(&qp->lock);
	for (i = 0; i < MAD_TIME_BUCKETS; i++)
		snapshot->response_times[i] += stats->response_times[i];
	snapshot->total_response_us += stats->total_response_us;
	spin_unlock_irq(&qp->lock);
}

void mad_stats_read_qp(struct mad_qp *qp, struct mad_stats_snapshot *snapshot)
{
	const struct mad_stats *stats;
	unsigned int class;

	mad_stats_add_counts(&stats_of(qp)->total, snapshot);
	for (class = 0; class <= U8_MAX; class++) {
		stats = READ_ONCE(stats_of(qp)->classes[class]);
		if (stats)
			mad_stats_add_times(qp, stats, snapshot);
	}
}

void mad_stats_read_agent(struct mad_agent *agent, struct mad_stats_snapshot *snapshot)
{
	mad_stats_add_counts(&agent->stats, snapshot);
	mad_stats_add_times(agent->qp, &agent->stats, snapshot);
}

/* Returns false if the QP has never met the class. */
bool mad_stats_read_class(struct mad_qp *qp, u8 class, struct mad_stats_snapshot *snapshot)
{
	const struct mad_stats *stats = READ_ONCE(stats_of(qp)->classes[class]);

	if (stats) {
		mad_stats_add_counts(stats, snapshot);
		mad_stats_add_times(qp, stats, snapshot);
	}
	return stats;
}

/* Fills in up to MAD_TIMEOUT_PEERS, in no order, and returns how many. */
unsigned int mad_stats_read_timeout_peers(struct mad_qp *qp, struct mad_timeout_peer *peers)
{
	unsigned int count;

	spin_lock_irq(&qp->lock);
	count = stats_of(qp)->nr_peers;
	memcpy(peers, stats_of(qp)->peers, count * sizeof(*peers));
	spin_unlock_irq(&qp->lock);
	return count;
}

/* debugfs has the totals of each QP as text, for a host without madctl. */

static void mad_counter_show(struct seq_file *file, const struct mad_qp *qp, const char *prefix,
			     const char *name, const atomic_long_t *counter)
{
	/* A device can be renamed to anything. */
	seq_escape(file, dev_name(&qp->port->device->dev), " \t\n\r\e\\");
	seq_printf(file, " %u %u %s%s %ld\n", qp->port->num, qp->qpn, prefix, name,
		   atomic_long_read(counter));
}

static void mad_qp_counters_show(struct seq_file *file, const struct mad_qp *qp)
{
	const struct mad_stats *total = &stats_of(qp)->total;
	unsigned int i;

	for (i = 0; i < MAD_STAT_COUNT; i++)
		mad_counter_show(file, qp, "", mad_stat_names[i], &total->counts[i]);
	for (i = MAD_NOT_DROPPED + 1; i < MAD_DROP_COUNT; i++)
		mad_counter_show(file, qp, "drop_", mad_drop_names[i], &total->drops[i]);
}

static int mad_counters_show(struct seq_file *file, void *unused)
{
	struct mad_port *port;
	struct mad_qp *qp;

	mutex_lock(&mad_ports_mutex);
	list_for_each_entry(port, &mad_ports, link) {
		mutex_lock(&port->qp_mutex);
		list_for_each_entry(qp, &port->open_qps, link)
			mad_qp_counters_show(file, qp);
		mutex_unlock(&port->qp_mutex);
	}
	mutex_unlock(&mad_ports_mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(mad_counters);

void mad_debugfs_init(void)
{
	debugfs_dir = debugfs_create_dir("madcore", NULL);
	debugfs_create_file("counters", 0400, debugfs_dir, NULL, &mad_counters_fops);
}

void mad_debugfs_exit(void)
{
	debugfs_remove_recursive(debugfs_dir);
}
