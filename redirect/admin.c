// SPDX-License-Identifier: GPL-2.0-only
#include "mad/match.h"
#include "redirect/admin.h"
#include "redirect/service.h"
#include "redirect/target.h"

/* Runs @action under the QP's lock, which keeps the service while the QP is not closed. */
static int with_service(struct mad_port *port, int (*action)(struct redirect_service *, void *),
			void *arg)
{
	struct mad_qp *qp = mad_port_qp(port, 1);
	int ret;

	if (!qp || !qp->steering)
		return -EOPNOTSUPP;
	spin_lock_irq(&qp->lock);
	ret = qp->state == MAD_QP_CLOSED ? -ENODEV : action(redirect_service_of(qp), arg);
	spin_unlock_irq(&qp->lock);
	cond_resched();
	return ret;
}

struct walk {
	unsigned long *cursor;
	struct redirect_record *record;
};

static int read_next(struct redirect_service *service, void *arg)
{
	struct walk *walk = arg;
	struct redirect_entry *entry = redirect_cache_next(&service->cache, walk->cursor);

	if (entry)
		*walk->record = redirect_entry_record(&service->cache, entry);
	return !!entry;
}

int redirect_admin_next(struct mad_port *port, unsigned long *cursor,
			struct redirect_record *record)
{
	return with_service(port, read_next, &(struct walk){ cursor, record });
}

struct change {
	const struct redirect_origin *origin;
	struct madcore_target target;
};

static const union ib_gid *gid_of(const struct redirect_origin *origin)
{
	return memchr_inv(&origin->gid, 0, sizeof(origin->gid)) ? &origin->gid : NULL;
}

static struct redirect_key key_of(const struct redirect_service *service,
				  const struct redirect_origin *origin)
{
	struct mad_destination to = {
		.peer = gid_of(origin) ? mad_gid_peer(&origin->gid) : origin->lid,
		.lid = origin->lid,
	};

	return redirect_key_of(service, origin->class, origin->oui, &to, origin->qpn);
}

static int delete_entry(struct redirect_service *service, void *arg)
{
	const struct change *change = arg;
	struct redirect_key key = key_of(service, change->origin);
	struct redirect_entry *entry = redirect_cache_find(&service->cache, &key);

	if (!entry)
		return -ENOENT;
	redirect_cache_remove(&service->cache, entry);
	return 0;
}

int redirect_admin_delete(struct mad_port *port, const struct redirect_origin *origin)
{
	if (redirect_class_complaint(origin->class, origin->oui))
		return -ENOENT;
	return with_service(port, delete_entry, &(struct change){ origin });
}

static int add_entry(struct redirect_service *service, void *arg)
{
	const struct change *change = arg;
	struct redirect_key key = key_of(service, change->origin);
	struct redirect_entry *entry;
	int ret;

	entry = redirect_entry_create(service->cache.qp->port, &change->target,
				      gid_of(change->origin));
	if (IS_ERR(entry))
		return PTR_ERR(entry);
	delete_entry(service, arg);
	ret = redirect_cache_add(&service->cache, &key, entry, true);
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
	ret = with_service(port, add_entry, &change);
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

static int flush_one(struct redirect_service *service, void *arg)
{
	struct flush *flush = arg;
	struct redirect_entry *entry;

	if (!flush->cursor)
		flush->left = 2 * service->cache.index.count;
	entry = redirect_cache_next(&service->cache, &flush->cursor);
	if (!entry || !flush->left-- ||
	    (redirect_entry_is_permanent(entry) && !flush->permanent_too))
		return 0;
	redirect_cache_remove(&service->cache, entry);
	return 1;
}

int redirect_admin_flush(struct mad_port *port, bool permanent_too)
{
	struct flush flush = { .permanent_too = permanent_too };
	int ret, removed = 0;

	while ((ret = with_service(port, flush_one, &flush)) > 0)
		removed++;
	return ret ?: removed;
}

static int read_usage(struct redirect_service *service, void *arg)
{
	const struct sa_window *window = &service->pacer.windows[0];
	struct redirect_usage *usage = arg;

	usage->entries = service->cache.index.count;
	usage->sa_window = min(window->size, mad_setting(service->cache.qp->port, MAX_SA_WINDOW));
	usage->sa_outstanding = window->outstanding;
	usage->sa_waiting = window->waiting;
	return 0;
}

int redirect_admin_usage(struct mad_port *port, struct redirect_usage *usage)
{
	return with_service(port, read_usage, usage);
}
