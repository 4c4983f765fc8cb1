// SPDX-License-Identifier: GPL-2.0-only
/*
 * This is the space-saving algorithm, in small sets so that a request costs the same in a
 * fabric of any size. A source stays if it sends more than a quarter of what its set counts.
 */
#include <linux/hash.h>
#include <linux/slab.h>

#include "mad/mux.h"
#include "mad/sources.h"
#include "mad/wire.h"
#include "port/recv_buf.h"

#define WAYS	4

/* An RMPP request counts once, and the ACKs of our response not at all. */
static bool mad_source_begins_request(const struct ib_mad_hdr *hdr)
{
	struct ib_rmpp_hdr *rmpp = mad_rmpp_hdr(hdr);

	return !mad_is_response(hdr) &&
	       (!mad_rmpp_active(hdr) || (rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA &&
					  ib_get_rmpp_flags(rmpp) & IB_MGMT_RMPP_FLAG_FIRST));
}

void mad_source_count(struct mad_qp *qp, const struct mad_recv *recv)
{
	struct mad_qp_stats *stats = &mad_mux_of(qp)->stats;
	struct mad_source *set, *source, *least, new = {
		.lid = recv->wc.slid,
		.attribute = be16_to_cpu(recv->hdr.attr_id),
		.class = recv->hdr.mgmt_class,
		.method = recv->hdr.method,
	};

	lockdep_assert_held(&qp->lock);

	if (!mad_source_begins_request(&recv->hdr))
		return;
	if (!stats->sources)
		stats->sources = kcalloc(MAD_SOURCES, sizeof(new), GFP_NOWAIT | __GFP_NOWARN);
	if (!stats->sources)
		return;

	set = stats->sources + WAYS * hash_64(new.key, ilog2(MAD_SOURCES / WAYS));
	least = set;
	for (source = set; source < set + WAYS && source->key != new.key; source++)
		if (source->requests < least->requests)
			least = source;
	if (source == set + WAYS) {
		source = least;
		source->key = new.key;
		source->excess = source->requests;
	}
	source->requests++;
}

/* @index is below MAD_SOURCES. Takes qp->lock. */
struct mad_source mad_source_read(struct mad_qp *qp, unsigned int index)
{
	struct mad_qp_stats *stats = &mad_mux_of(qp)->stats;
	struct mad_source source = {};

	spin_lock_irq(&qp->lock);
	if (stats->sources)
		source = stats->sources[index];
	spin_unlock_irq(&qp->lock);
	return source;
}
