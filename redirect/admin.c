// SPDX-License-Identifier: GPL-2.0-only
#include <rdma/ib_cache.h>

#include "mad/match.h"
#include "redirect/admin.h"
#include "redirect/cache.h"
#include "redirect/target.h"

/* Runs @action under the QP's lock, which keeps the cache while the QP is not closed. */
static int with_cache(struct mad_port *port, int (*action)(struct redirect_cache *, void *),
			void *arg)
{
	struct mad_qp *qp = mad_port_qp(port, 1);
	int ret;

	if (!qp || !qp->redirects)
		return -EOPNOTSUPP;
	spin_lock_irq(&qp->lock);
	ret = qp->state == MAD_QP_CLOSED ? -ENODEV : action(qp->redirects, arg);
	spin_unlock_irq(&qp->lock);
	cond_resched();
	return ret;
}

struct walk {
	unsigned long *cursor;
	struct redirect_record *record;
};

static int read_next(struct redirect_cache *cache, void *arg)
{
	struct walk *walk = arg;
	struct redirect_entry *entry = redirect_cache_next(cache, walk->cursor);

	if (entry)
		*walk->record = redirect_entry_record(cache, entry);
	return !!entry;
}

int redirect_admin_next(struct mad_port *port, unsigned long *cursor,
			struct redirect_record *record)
{
	return with_cache(port, read_next, &(struct walk){ cursor, record });
}

struct change {
	const struct redirect_origin *origin;
	struct madcore_target target;
};

static const union ib_gid *gid_of(const struct redirect_origin *origin)
{
	return memchr_inv(&origin->gid, 0, sizeof(origin->gid)) ? &origin->gid : NULL;
}

static struct redirect_key key_of(const struct redirect_cache *cache,
				  const struct redirect_origin *origin)
{
	struct mad_destination to = {
		.peer = gid_of(origin) ? mad_gid_peer(&origin->gid) : origin->lid,
		.lid = origin->lid,
	};

	return redirect_key_of(cache, origin->class, origin->oui, &to, origin->qpn);
}

static int delete_entry(struct redirect_cache *cache, void *arg)
{
	const struct change *change = arg;
	struct redirect_key key = key_of(cache, change->origin);
	struct redirect_entry *entry = redirect_cache_find(cache, &key);

	if (!entry)
		return -ENOENT;
	redirect_cache_remove(cache, entry);
	return 0;
}

int redirect_admin_delete(struct mad_port *port, const struct redirect_origin *origin)
{
	if (redirect_class_complaint(origin->class, origin->oui))
		return -ENOENT;
	return with_cache(port, delete_entry, &(struct change){ origin });
}

static int add_entry(struct redirect_cache *cache, void *arg)
{
	const struct change *change = arg;
	struct redirect_key key = key_of(cache, change->origin);
	struct redirect_entry *entry;
	int ret;

	entry = redirect_entry_create(cache->qp->port, &change->target,
				      gid_of(change->origin), 0);
	if (IS_ERR(entry))
		return PTR_ERR(entry);
	delete_entry(cache, arg);
	ret = redirect_cache_add(cache, &key, entry, true);
	mad_address_put(&entry->address);
	return ret;
}

static const char *origin_complaint(const struct redirect_origin *origin, bool opa)
{
	struct madcore_target address = { .lid = origin->lid, .qpn = origin->qpn };

	if (!origin->lid || redirect_target_complaint(&address, opa))
		return "the original address needs a unicast LID, and a QP from 1 to 0xfffffe";
	return redirect_class_complaint(origin->class, origin->oui);
}

int redirect_admin_add(struct mad_port *port, const struct redirect_origin *origin,
		       const struct madcore_target *target, const char **why)
{
	struct change change = { origin, *target };
	int ret;

	*why = origin_complaint(origin, port->opa) ?: redirect_target_complaint(target, port->opa);
	if (!*why && !target->lid)
		*why = "the target needs a LID";
	if (*why)
		return -EINVAL;

	change.target.pkey = target->pkey ?: IB_DEFAULT_PKEY_FULL;
	change.target.qkey = target->qkey ?: IB_QP1_QKEY;
	ret = with_cache(port, add_entry, &change);
	if (ret != -ENOKEY)
		return ret;
	*why = "the port does not have the target's P_Key";
	return -EINVAL;
}

struct flush {
	unsigned long cursor;
	bool permanent_too;
	unsigned int left;	/* so that learning cannot keep it going for ever */
};

static int flush_one(struct redirect_cache *cache, void *arg)
{
	struct flush *flush = arg;
	struct redirect_entry *entry;

	if (!flush->cursor)
		flush->left = 2 * cache->index.count;
	entry = redirect_cache_next(cache, &flush->cursor);
	if (!entry || !flush->left-- ||
	    (redirect_entry_is_permanent(entry) && !flush->permanent_too))
		return 0;
	redirect_cache_remove(cache, entry);
	return 1;
}

int redirect_admin_flush(struct mad_port *port, bool permanent_too)
{
	struct flush flush = { .permanent_too = permanent_too };
	int ret, removed = 0;

	while ((ret = with_cache(port, flush_one, &flush)) > 0)
		removed++;
	return ret ?: removed;
}

static int check_next_pkey(struct redirect_cache *cache, void *cursor)
{
	struct redirect_entry *entry = redirect_cache_next(cache, cursor);
	struct mad_port *port = cache->qp->port;

	if (entry && ib_find_cached_pkey(port->device, port->num, entry->address.pkey,
					 &entry->address.pkey_index))
		redirect_cache_remove(cache, entry);
	return !!entry;
}

void redirect_admin_check_pkeys(struct mad_port *port)
{
	unsigned long cursor = 0;

	redirect_admin_flush(port, false);
	while (with_cache(port, check_next_pkey, &cursor) > 0)
		;
}

static int read_usage(struct redirect_cache *cache, void *arg)
{
	struct mad_sa *sa = cache->qp->sa;
	const struct mad_sa_window *window = mad_sa_window_find(&sa->pacer, sa->route.sm_lid, 1);
	struct redirect_usage *usage = arg;

	sa->pacer.max_size = mad_setting(cache->qp->port, MAX_SA_WINDOW);
	*usage = (struct redirect_usage){
		.entries = cache->index.count,
		.sa_window = mad_sa_window_size(&sa->pacer, window),
		.sa_outstanding = window ? mad_sa_in_flight(window) : 0,
		.sa_waiting = window ? window->held : 0,
	};
	return 0;
}

int redirect_admin_usage(struct mad_port *port, struct redirect_usage *usage)
{
	return with_cache(port, read_usage, usage);
}
