// SPDX-License-Identifier: GPL-2.0-only
/* The history of failed sends. */
#include <net/sock.h>

#include "netlink/commands.h"

static int mad_nl_put_failure(struct sk_buff *skb, const struct mad_failure *failure)
{
	if ((failure->role && nla_put_string(skb, MADCORE_A_ROLE, failure->role)) ||
	    (failure->late_us && mad_nl_put_u64(skb, MADCORE_A_LATE_US, failure->late_us)) ||
	    (failure->subject_lid && nla_put_u32(skb, MADCORE_A_SUBJECT_LID, failure->subject_lid)))
		return -EMSGSIZE;
	if (!mad_gid_is_zero(failure->subject_gid.raw) &&
	    nla_put(skb, MADCORE_A_SUBJECT_GID, sizeof(union ib_gid), &failure->subject_gid))
		return -EMSGSIZE;
	return mad_nl_put_u64(skb, MADCORE_A_SEQUENCE, failure->sequence) ?:
	       mad_nl_put_u64(skb, MADCORE_A_TIME_NS, failure->time_ns) ?:
	       mad_nl_put_owner(skb, &failure->owner) ?:
	       nla_put_u32(skb, MADCORE_A_AGENT, failure->agent) ?:
	       nla_put(skb, MADCORE_A_HEADER, sizeof(failure->hdr), &failure->hdr) ?:
	       mad_nl_put_destination(skb, &failure->to) ?:
	       nla_put_string(skb, MADCORE_A_NAME, mad_stat_names[failure->outcome]) ?:
	       nla_put_u32(skb, MADCORE_A_ATTEMPTS, failure->attempts) ?:
	       mad_nl_put_u64(skb, MADCORE_A_TOTAL_US, failure->waited_us);
}

/* Only asked when an entry is another's, so that a security module logs no needless denial. */
static bool mad_nl_reader_is_admin(struct mad_nl_dump *dump, const struct mad_port *port)
{
	return mad_nl_net_owns(sock_net(dump->cb->skb->sk), port->device) &&
	       netlink_capable(dump->cb->skb, CAP_NET_ADMIN);
}

static int mad_nl_fill_failures(struct mad_nl_dump *dump, struct mad_qp *qp)
{
	struct nlattr *first = compat_genl_dump_attrs(dump->cb)[MADCORE_A_SEQUENCE];
	u64 *last = mad_nl_dump_state(dump);
	kuid_t reader = mad_current_uid();
	struct mad_failure failure;
	int ret = 0;

	*last = *last ?: mad_failures_last_sequence() + 1;
	if (first)
		*dump->item = max(*dump->item, nla_get_u64(first));
	while (!ret && mad_failures_read(qp, *dump->item, &failure)) {
		if (failure.sequence < *last &&
		    (uid_eq(failure.owner.uid, reader) || mad_nl_reader_is_admin(dump, qp->port)))
			ret = mad_nl_end(dump, mad_nl_begin_qp(dump, qp) ?:
					       mad_nl_put_failure(dump->skb, &failure));
		mad_owner_release(&failure.owner);
		if (failure.sequence >= *last)
			break;
		if (!ret)
			*dump->item = failure.sequence + 1;
	}
	return ret;
}

int mad_nl_failure_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mad_nl_dump_qps(skb, cb, mad_nl_fill_failures);
}
