// SPDX-License-Identifier: GPL-2.0-only
#include "mad/agent.h"
#include "mad/figures.h"

static void add_counts(const struct mad_stats *stats, struct mad_figures *figures)
{
	unsigned int i;

	for (i = 0; i < MAD_EVENT_COUNT; i++)
		figures->events[i] += (unsigned long)atomic_long_read(&stats->events[i]);
	for (i = 0; i < MAD_DROP_COUNT; i++)
		figures->drops[i] += (unsigned long)atomic_long_read(&stats->drops[i]);
}

static void add_times(struct mad_qp *qp, const struct mad_stats *stats,
		      struct mad_figures *figures)
{
	unsigned int i;

	spin_lock_irq(&qp->lock);
	for (i = 0; i < MAD_TIME_BUCKETS; i++)
		figures->response_times[i] += stats->response_times[i];
	figures->total_response_us += stats->total_response_us;
	spin_unlock_irq(&qp->lock);
}

void mad_figures_of_qp(struct mad_qp *qp, struct mad_figures *figures)
{
	const struct mad_stats *stats;
	unsigned int class;

	add_counts(&qp->stats, figures);
	for (class = 0; class < ARRAY_SIZE(qp->class_stats); class++) {
		stats = READ_ONCE(qp->class_stats[class]);
		if (stats)
			add_times(qp, stats, figures);
	}
}

void mad_figures_of_agent(struct mad_agent *agent, struct mad_figures *figures)
{
	add_counts(&agent->stats, figures);
	add_times(agent->qp, &agent->stats, figures);
}

bool mad_figures_of_class(struct mad_qp *qp, u8 class, struct mad_figures *figures)
{
	const struct mad_stats *stats = READ_ONCE(qp->class_stats[class]);

	if (stats) {
		add_counts(stats, figures);
		add_times(qp, stats, figures);
	}
	return stats;
}

u64 mad_time_bucket_end_us(unsigned int bucket)
{
	unsigned int next = bucket + 1;

	if (next >= MAD_TIME_BUCKETS)
		return U64_MAX;
	return next < 2 ? next : (2ULL + next % 2) << (next / 2 - 1);
}

unsigned int mad_figures_of_silence(struct mad_qp *qp, struct mad_silent_peer *peers)
{
	unsigned int count;

	spin_lock_irq(&qp->lock);
	count = qp->silence->count;
	memcpy(peers, qp->silence->peers, count * sizeof(*peers));
	spin_unlock_irq(&qp->lock);
	return count;
}
