// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each limit has a token bucket for SMPs and one for general services, kept as the time until
 * which it is paid. A sender is bound by the limit of its user and by that of each cgroup
 * above it.
 *
 * A limit names its port by GUID and its cgroup by path. So it outlasts the device, and binds a
 * cgroup that is made later, as a batch system's are.
 */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/xarray.h>

#include "mad/agent.h"
#include "mad/rate_limit.h"

/* How far ahead of its rate a sender may be. Retries get more, lest new sends starve them. */
#define BURST_NS	(NSEC_PER_SEC / 10)
#define RETRY_BURST_NS	NSEC_PER_SEC

struct mad_rate_limit {
	struct hlist_node node;
	u32 id;
	u64 paid_until[2];
	struct mad_rate_record record;
};

/* One sender on its way through the limits that bind it. */
struct mad_rate_demand {
	const struct mad_port *port;
	bool general;
	u32 packets;
	u64 now;
	u64 burst_ns;
	bool was_held;
};

typedef bool (*mad_rate_fn)(struct mad_rate_limit *limit, const struct mad_rate_demand *demand);

DEFINE_STATIC_KEY_FALSE(mad_rate_limits_exist);

static DEFINE_MUTEX(limits_mutex);	/* for adding and removing */
static DEFINE_XARRAY_ALLOC(limits_by_id);
static DEFINE_SPINLOCK(limits_lock);	/* guards @limits and all in them; inside qp->lock */
static DEFINE_HASHTABLE(limits, 8);

static u32 hash_of(kuid_t uid, const char *cgroup, size_t length)
{
	return jhash(cgroup, length, __kuid_val(uid));
}

static bool binds(const struct mad_rate_key *key, kuid_t uid, const char *cgroup, size_t length)
{
	return uid_eq(key->uid, uid) && !strncmp(key->cgroup, cgroup, length) &&
	       !key->cgroup[length];
}

/* Sending */

static bool mad_rate_has_room(struct mad_rate_limit *limit, const struct mad_rate_demand *demand)
{
	bool room = limit->paid_until[demand->general] <= demand->now + demand->burst_ns;

	limit->record.held += !room && !demand->was_held;
	return room;
}

static bool mad_rate_charge(struct mad_rate_limit *limit, const struct mad_rate_demand *demand)
{
	u64 *paid_until = &limit->paid_until[demand->general];

	*paid_until = max(*paid_until, demand->now) +
		      div_u64((u64)demand->packets * NSEC_PER_SEC,
			      limit->record.rates[demand->general]);
	return true;
}

static bool mad_rate_visit(kuid_t uid, const char *cgroup, size_t length, mad_rate_fn visit,
			   const struct mad_rate_demand *demand)
{
	const struct mad_port *port = demand->port;
	const struct mad_rate_key *key;
	struct mad_rate_limit *limit;

	hash_for_each_possible(limits, limit, node, hash_of(uid, cgroup, length)) {
		key = &limit->record.key;
		if (key->node_guid &&
		    (key->node_guid != port->device->node_guid || key->port != port->num))
			continue;
		if (limit->record.rates[demand->general] && binds(key, uid, cgroup, length) &&
		    !visit(limit, demand))
			return false;
	}
	return true;
}

/* Calls @visit for each limit that binds @sender, until one gives false. */
static bool mad_rate_visit_all(const struct mad_sender *sender, mad_rate_fn visit,
			       const struct mad_rate_demand *demand)
{
	const char *path = sender->cgroup, *end = path;

	while (mad_rate_visit(INVALID_UID, path, end - path, visit, demand)) {
		if (!*end)
			return mad_rate_visit(sender->uid, "", 0, visit, demand);
		end = strchrnul(end + 1, '/');
	}
	return false;
}

/* A sender that asks again and again while it is held counts once. */
static bool mad_rate_admit(struct mad_agent *agent, u32 packets, u64 burst_ns)
{
	const struct mad_rate_demand demand = {
		.port = agent->qp->port,
		.general = agent->qp->type != IB_QPT_SMI,
		.packets = packets,
		.now = ktime_get_ns(),
		.burst_ns = burst_ns,
		.was_held = agent->rate_held,
	};

	lockdep_assert_held(&agent->qp->lock);

	spin_lock(&limits_lock);
	agent->rate_held = !mad_rate_visit_all(&agent->sender, mad_rate_has_room, &demand);
	if (!agent->rate_held)
		mad_rate_visit_all(&agent->sender, mad_rate_charge, &demand);
	spin_unlock(&limits_lock);

	if (agent->rate_held && !demand.was_held)
		mad_stat_inc_agent(agent, MAD_STAT_RATE_LIMITED);
	return !agent->rate_held;
}

/* The writer may have been moved to another cgroup, or have been given the descriptor. */
bool mad_rate_admit_new(struct mad_agent *agent, u32 packets)
{
	bool is_program = in_task() && !(current->flags & PF_KTHREAD);
	unsigned long flags;
	bool admitted;

	spin_lock_irqsave(&agent->qp->lock, flags);
	if (is_program)
		mad_sender_update(&agent->sender);
	admitted = mad_rate_admit(agent, packets, BURST_NS);
	spin_unlock_irqrestore(&agent->qp->lock, flags);
	return admitted;
}

/* Under qp->lock. */
bool mad_rate_admit_retry(struct mad_agent *agent, u32 packets)
{
	return mad_rate_admit(agent, packets, RETRY_BURST_NS);
}

/* Administration */

static struct mad_rate_limit *mad_rate_limit_find(const struct mad_rate_key *key)
{
	size_t length = strlen(key->cgroup);
	struct mad_rate_limit *limit;

	lockdep_assert_held(&limits_mutex);

	hash_for_each_possible(limits, limit, node, hash_of(key->uid, key->cgroup, length))
		if (limit->record.key.node_guid == key->node_guid &&
		    limit->record.key.port == key->port &&
		    binds(&limit->record.key, key->uid, key->cgroup, length))
			return limit;
	return NULL;
}

/* It has no rates yet. */
static struct mad_rate_limit *mad_rate_limit_create(const struct mad_rate_key *key)
{
	struct mad_rate_limit *limit = kzalloc(sizeof(*limit), GFP_KERNEL);
	int ret;

	if (!limit)
		return ERR_PTR(-ENOMEM);
	limit->record.key = *key;
	ret = xa_alloc(&limits_by_id, &limit->id, limit, XA_LIMIT(0, MAD_MAX_RATE_LIMITS - 1),
		       GFP_KERNEL);
	if (ret) {
		kfree(limit);
		return ERR_PTR(ret == -EBUSY ? -ENOSPC : ret);
	}
	spin_lock_irq(&limits_lock);
	hash_add(limits, &limit->node, hash_of(key->uid, key->cgroup, strlen(key->cgroup)));
	spin_unlock_irq(&limits_lock);
	static_branch_inc(&mad_rate_limits_exist);
	return limit;
}

static void mad_rate_limit_destroy(struct mad_rate_limit *limit)
{
	static_branch_dec(&mad_rate_limits_exist);
	spin_lock_irq(&limits_lock);
	hash_del(&limit->node);
	spin_unlock_irq(&limits_lock);
	xa_erase(&limits_by_id, limit->id);
	kfree(limit);
}

static int __mad_rate_limit_set(const struct mad_rate_key *key, const u32 rates[2])
{
	struct mad_rate_limit *limit = mad_rate_limit_find(key);

	if (!rates[0] && !rates[1]) {
		if (!limit)
			return -ENOENT;
		mad_rate_limit_destroy(limit);
		return 0;
	}
	limit = limit ?: mad_rate_limit_create(key);
	if (IS_ERR(limit))
		return PTR_ERR(limit);
	spin_lock_irq(&limits_lock);
	memcpy(limit->record.rates, rates, sizeof(limit->record.rates));
	memset(limit->paid_until, 0, sizeof(limit->paid_until));
	spin_unlock_irq(&limits_lock);
	return 0;
}

/* Adds or replaces a limit, or with no rate removes it. -ENOENT, -ENOSPC or -ENOMEM. */
int mad_rate_limit_set(const struct mad_rate_key *key, const u32 rates[2])
{
	int ret;

	mutex_lock(&limits_mutex);
	ret = __mad_rate_limit_set(key, rates);
	mutex_unlock(&limits_mutex);
	return ret;
}

/* Reads the limit at *@cursor, which starts at 0, and moves the cursor on. False at the end. */
bool mad_rate_limit_read(unsigned long *cursor, struct mad_rate_record *record)
{
	struct mad_rate_limit *limit;

	mutex_lock(&limits_mutex);
	limit = xa_find(&limits_by_id, cursor, ULONG_MAX, XA_PRESENT);
	if (limit) {
		spin_lock_irq(&limits_lock);
		*record = limit->record;
		spin_unlock_irq(&limits_lock);
		++*cursor;
	}
	mutex_unlock(&limits_mutex);
	return limit;
}

void mad_rate_limits_exit(void)
{
	struct mad_rate_limit *limit;
	unsigned long id;

	xa_for_each(&limits_by_id, id, limit)
		mad_rate_limit_destroy(limit);
}
