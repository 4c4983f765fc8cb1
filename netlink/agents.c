// SPDX-License-Identifier: GPL-2.0-only
/* Who is registered, and for what. */
#include <linux/pid.h>
#include <madcore/inform.h>
#include <madcore/mad.h>

#include "agent/services.h"
#include "netlink/commands.h"

/* So many agents are put in order by one walk of their list. */
#define BATCH	64

static const struct {
	u32 option;
	const char *name;
} option_names[] = {
	{ MADCORE_AGENT_FULL_TID, "full_tid" },
	{ MADCORE_AGENT_IS_SM, "is_sm" },
	{ MADCORE_AGENT_NO_REDIRECT, "no_redirect" },
	{ MADCORE_AGENT_NO_BUSY_RETRY, "no_busy_retry" },
	{ MADCORE_AGENT_NO_PACING, "no_pacing" },
	{ MADCORE_AGENT_OWN_QP, "own_qp" },
};

int mad_nl_put_uid(struct sk_buff *skb, kuid_t uid)
{
	return nla_put_u32(skb, MADCORE_A_UID, from_kuid_munged(current_user_ns(), uid));
}

int mad_nl_put_cgroup(struct sk_buff *skb, const char *path)
{
	return nla_put_string(skb, MADCORE_A_CGROUP, *path ? path : "/");
}

/* A dump runs in its reader's context, whose PID namespace decides what is shown. */
int mad_nl_put_owner(struct sk_buff *skb, const struct mad_owner *owner)
{
	pid_t pid;

	if (!owner->pid)
		return nla_put_string(skb, MADCORE_A_MODULE, owner->name);
	pid = pid_vnr(owner->pid);
	if (nla_put_u32(skb, MADCORE_A_PID, pid))
		return -EMSGSIZE;
	if (!pid)
		return 0;
	return nla_put_string(skb, MADCORE_A_PROCESS, owner->name) ?:
	       mad_nl_put_uid(skb, owner->uid);
}

static int mad_nl_put_sender(struct sk_buff *skb, const struct mad_owner *owner,
			     const struct mad_sender *sender)
{
	return pid_vnr(owner->pid) ? mad_nl_put_cgroup(skb, sender->cgroup) : 0;
}

/* A claim, less its methods. */
int mad_nl_put_claim(struct sk_buff *skb, const struct mad_claim *claim)
{
	if (nla_put_u8(skb, MADCORE_A_CLASS, claim->class) ||
	    nla_put_u8(skb, MADCORE_A_CLASS_VERSION, claim->version) ||
	    (claim->oui && nla_put_u32(skb, MADCORE_A_OUI, claim->oui)))
		return -EMSGSIZE;
	if (!claim->num_attributes)
		return 0;
	return nla_put(skb, MADCORE_A_ATTRIBUTES, claim->num_attributes * sizeof(u16),
		       claim->attributes);
}

static int mad_nl_put_requests(struct sk_buff *skb, const struct mad_claim *claim)
{
	unsigned int method, count = 0;
	u8 methods[IB_MGMT_MAX_METHODS];

	if (!claim->class)
		return 0;
	for_each_set_bit(method, claim->methods, IB_MGMT_MAX_METHODS)
		methods[count++] = method;
	return mad_nl_put_claim(skb, claim) ?: nla_put(skb, MADCORE_A_METHODS, count, methods);
}

static int mad_nl_put_flags(struct sk_buff *skb, struct mad_agent *agent)
{
	const struct ib_mad_agent *mad_agent = mad_agent_public(agent);
	u32 options = agent->options;
	unsigned int i;

	/* A claim on SMInfo implies the option. */
	if (READ_ONCE(agent->holds_issm))
		options |= MADCORE_AGENT_IS_SM;
	for (i = 0; i < ARRAY_SIZE(option_names); i++)
		if (options & option_names[i].option &&
		    nla_put_string(skb, MADCORE_A_FLAG, option_names[i].name))
			return -EMSGSIZE;

	if (mad_agent->flags & IB_MAD_USER_RMPP)
		return nla_put_string(skb, MADCORE_A_FLAG, "user_rmpp");
	return mad_agent->rmpp_version ? nla_put_string(skb, MADCORE_A_FLAG, "rmpp") : 0;
}

static u32 number_of(struct mad_agent *agent)
{
	return mad_agent_public(agent)->hi_tid;
}

static noinline_for_stack int mad_nl_put_agent(struct sk_buff *skb, struct mad_agent *agent)
{
	const u32 *unread = READ_ONCE(agent->unread);
	struct mad_stats_snapshot stats = {};
	int ret;

	spin_lock_irq(&agent->qp->lock);
	ret = mad_nl_put_sender(skb, &agent->owner, &agent->sender);
	spin_unlock_irq(&agent->qp->lock);
	if (ret || (agent->role && nla_put_string(skb, MADCORE_A_ROLE, agent->role)) ||
	    (unread && nla_put_u32(skb, MADCORE_A_BACKLOG, READ_ONCE(*unread))))
		return -EMSGSIZE;
	mad_stats_read_agent(agent, &stats);
	return nla_put_u32(skb, MADCORE_A_AGENT, number_of(agent)) ?:
	       mad_nl_put_owner(skb, &agent->owner) ?:
	       mad_nl_put_requests(skb, &agent->claim) ?:
	       mad_nl_put_flags(skb, agent) ?:
	       nla_put_u32(skb, MADCORE_A_OUTSTANDING, READ_ONCE(agent->outstanding)) ?:
	       mad_nl_put_stats(skb, &stats, false);
}

/* The list is nearly in order already, so few agents are moved in @batch. */
static unsigned int mad_nl_lowest_agents(struct mad_qp *qp, u32 from, struct mad_agent **batch)
{
	unsigned int count = 0, i;
	struct mad_agent *agent;

	lockdep_assert_held(&mad_mux_of(qp)->dispatch.mutex);

	list_for_each_entry(agent, &mad_mux_of(qp)->agents, link) {
		if (number_of(agent) < from)
			continue;
		if (count < BATCH)
			count++;
		else if (number_of(agent) > number_of(batch[BATCH - 1]))
			continue;
		for (i = count - 1; i && number_of(batch[i - 1]) > number_of(agent); i--)
			batch[i] = batch[i - 1];
		batch[i] = agent;
	}
	return count;
}

static int mad_nl_fill_agents(struct mad_nl_dump *dump, struct mad_qp *qp)
{
	struct mad_agent *batch[BATCH];
	unsigned int count, i;
	int ret = 0;

	mutex_lock(&mad_mux_of(qp)->dispatch.mutex);
	do {
		count = mad_nl_lowest_agents(qp, *dump->item, batch);
		for (i = 0; i < count && !ret; i++) {
			ret = mad_nl_end(dump, mad_nl_begin_qp(dump, qp) ?:
						mad_nl_put_agent(dump->skb, batch[i]));
			if (!ret)
				*dump->item = number_of(batch[i]) + 1;
		}
	} while (count == BATCH && !ret);
	mutex_unlock(&mad_mux_of(qp)->dispatch.mutex);
	return ret;
}

int mad_nl_agent_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mad_nl_dump_qps(skb, cb, mad_nl_fill_agents);
}

static int mad_nl_put_subscriber(struct sk_buff *skb, const struct mad_subscriber *subscriber)
{
	return mad_nl_put_owner(skb, &subscriber->owner) ?:
	       mad_nl_put_sender(skb, &subscriber->owner, &subscriber->sender) ?:
	       nla_put(skb, MADCORE_A_FILTER, sizeof(*subscriber->filter), subscriber->filter) ?:
	       nla_put_u32(skb, MADCORE_A_BACKLOG, READ_ONCE(*subscriber->unread));
}

static int mad_nl_fill_subscribers(struct mad_nl_dump *dump, struct mad_qp *qp)
{
	struct mad_qp_services *services = mad_qp_services(qp);
	struct mad_subscriber *subscriber;
	int ret = 0;

	mutex_lock(&services->subscribers_mutex);
	list_for_each_entry(subscriber, &services->subscribers, link) {
		if (subscriber->id <= *dump->item)
			continue;
		ret = mad_nl_end(dump, mad_nl_begin_qp(dump, qp) ?:
				       mad_nl_put_subscriber(dump->skb, subscriber));
		if (ret)
			break;
		*dump->item = subscriber->id;
	}
	mutex_unlock(&services->subscribers_mutex);
	return ret;
}

int mad_nl_subscriber_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mad_nl_dump_qps(skb, cb, mad_nl_fill_subscribers);
}
