// SPDX-License-Identifier: GPL-2.0-only
/* A port's cache of redirects, and the offers by which it redirects others. */
#include "control/commands.h"
#include "redirect/admin.h"
#include "redirect/offer.h"

int control_put_redirect_usage(struct sk_buff *skb, struct mad_port *port)
{
	struct redirect_usage usage;

	if (redirect_admin_usage(port, &usage))
		return 0;
	return nla_put_u32(skb, MADCORE_A_REDIRECTS, usage.entries) ?:
	       nla_put_u32(skb, MADCORE_A_SA_WINDOW, usage.sa_window) ?:
	       nla_put_u32(skb, MADCORE_A_SA_OUTSTANDING, usage.sa_outstanding) ?:
	       nla_put_u32(skb, MADCORE_A_SA_WAITING, usage.sa_waiting);
}

static int put_record(struct sk_buff *skb, const struct redirect_record *record)
{
	const struct redirect_origin *origin = &record->origin;

	if (nla_put_u8(skb, MADCORE_A_CLASS, origin->class) ||
	    (origin->oui && nla_put_u32(skb, MADCORE_A_OUI, origin->oui)) ||
	    nla_put_u32(skb, MADCORE_A_LID, origin->lid) || control_put_gid(skb, &origin->gid) ||
	    nla_put_u32(skb, MADCORE_A_REMOTE_QPN, origin->qpn) ||
	    nla_put(skb, MADCORE_A_TARGET, sizeof(record->target), &record->target) ||
	    control_put_u64(skb, MADCORE_A_COUNT, record->hits))
		return -EMSGSIZE;
	if (record->permanent)
		return nla_put_flag(skb, MADCORE_A_PERMANENT);
	return nla_put_u32(skb, MADCORE_A_EXPIRES_MS, record->expires_ms);
}

static int fill_records(struct control_dump *dump, struct mad_port *port)
{
	unsigned long cursor = *dump->item;
	struct redirect_record record;
	int ret;

	while ((ret = redirect_admin_next(port, &cursor, &record)) > 0) {
		ret = control_end(dump, control_begin_port(dump, port) ?:
					put_record(dump->skb, &record));
		if (ret)
			break;
		*dump->item = cursor;
	}
	/* A port that has no cache, or has just lost it, has no entries. */
	return ret == -EOPNOTSUPP || ret == -ENODEV ? 0 : ret;
}

int control_redirect_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return control_dump_ports(skb, cb, fill_records);
}

static int put_offer(struct sk_buff *skb, const struct madcore_redirection *offer)
{
	int ret = control_put_owner(skb, &offer->owner) ?: control_put_claim(skb, &offer->claim);
	unsigned int i;

	for (i = 0; i < offer->num_targets && !ret; i++)
		ret = nla_put(skb, MADCORE_A_TARGET, sizeof(offer->targets[i]), &offer->targets[i]);
	return ret;
}

/* Offers have no numbers, but no two claim the same attribute, or the same whole class. */
static u64 offer_key(const struct mad_claim *claim)
{
	return (u64)claim->class << 49 | (u64)claim->version << 41 | (u64)claim->oui << 17 |
	       (claim->num_attributes ? claim->attributes[0] + 1 : 0);
}

static struct madcore_redirection *lowest_offer(struct mad_qp *qp, u64 from)
{
	struct madcore_redirection *offer, *found = NULL;

	lockdep_assert_held(&qp->offers.mutex);

	list_for_each_entry(offer, &qp->redirections, link)
		if (offer_key(&offer->claim) >= from &&
		    (!found || offer_key(&offer->claim) < offer_key(&found->claim)))
			found = offer;
	return found;
}

static int fill_offers(struct control_dump *dump, struct mad_qp *qp)
{
	struct madcore_redirection *offer;
	int ret = 0;

	mutex_lock(&qp->offers.mutex);
	while (!ret && (offer = lowest_offer(qp, *dump->item))) {
		ret = control_end(dump, control_begin_qp(dump, qp) ?: put_offer(dump->skb, offer));
		if (!ret)
			*dump->item = offer_key(&offer->claim) + 1;
	}
	mutex_unlock(&qp->offers.mutex);
	return ret;
}

int control_offer_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return control_dump_qps(skb, cb, fill_offers);
}

/* Returns a reference to the port. */
static struct mad_port *parse_origin(struct genl_info *info, struct redirect_origin *origin)
{
	struct nlattr **attrs = info->attrs;

	if (GENL_REQ_ATTR_CHECK(info, MADCORE_A_CLASS) || GENL_REQ_ATTR_CHECK(info, MADCORE_A_LID))
		return ERR_PTR(-EINVAL);
	*origin = (struct redirect_origin){
		.class = nla_get_u8(attrs[MADCORE_A_CLASS]),
		.lid = nla_get_u32(attrs[MADCORE_A_LID]),
		.oui = control_u32_or(attrs[MADCORE_A_OUI], 0),
		.qpn = control_u32_or(attrs[MADCORE_A_REMOTE_QPN], 1),
	};
	if (attrs[MADCORE_A_GID])
		nla_memcpy(&origin->gid, attrs[MADCORE_A_GID], sizeof(origin->gid));
	return control_get_port(info, true);
}

static int explain(struct genl_info *info, int error)
{
	if (error == -EOPNOTSUPP)
		GENL_SET_ERR_MSG(info, "this port follows no redirects");
	else if (error == -ENOSPC)
		GENL_SET_ERR_MSG(info, "the cache is full of permanent entries");
	else if (error == -ENOENT)
		GENL_SET_ERR_MSG(info, "there is no such entry");
	return error;
}

int control_redirect_add(struct sk_buff *skb, struct genl_info *info)
{
	struct redirect_origin origin;
	struct madcore_target target;
	const char *why = NULL;
	struct mad_port *port;
	int ret;

	if (GENL_REQ_ATTR_CHECK(info, MADCORE_A_TARGET))
		return -EINVAL;
	nla_memcpy(&target, info->attrs[MADCORE_A_TARGET], sizeof(target));
	port = parse_origin(info, &origin);
	if (IS_ERR(port))
		return PTR_ERR(port);

	ret = redirect_admin_add(port, &origin, &target, &why);
	mad_port_put(port);
	/* NL_SET_ERR_MSG() takes only literals; @why points to one. */
	if (ret == -EINVAL && info->extack)
		info->extack->_msg = why;
	return explain(info, ret);
}

int control_redirect_del(struct sk_buff *skb, struct genl_info *info)
{
	struct redirect_origin origin;
	struct mad_port *port;
	int ret;

	if (info->attrs[MADCORE_A_TARGET]) {
		GENL_SET_ERR_MSG(info, "an entry is deleted by its origin alone");
		return -EINVAL;
	}
	port = parse_origin(info, &origin);
	if (IS_ERR(port))
		return PTR_ERR(port);
	ret = redirect_admin_delete(port, &origin);
	mad_port_put(port);
	return explain(info, ret);
}

int control_redirect_flush(struct sk_buff *skb, struct genl_info *info)
{
	struct mad_port *port = control_get_port(info, true);
	struct sk_buff *reply;
	int removed = -ENOMEM;

	if (IS_ERR(port))
		return PTR_ERR(port);
	reply = control_new_reply(info, nla_total_size_64bit(sizeof(u64)));
	if (reply)
		removed = redirect_admin_flush(port, info->attrs[MADCORE_A_PERMANENT]);
	mad_port_put(port);
	return control_send_reply(info, reply, removed < 0 ? explain(info, removed) :
				  control_put_u64(reply, MADCORE_A_COUNT, removed));
}
