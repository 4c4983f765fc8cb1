// SPDX-License-Identifier: GPL-2.0-only
/* A port's cache of redirects, and the redirections with which it answers other nodes. */
#include <madcore/compat.h>

#include "agent/services.h"
#include "agent/settings.h"
#include "netlink/commands.h"
#include "redirect/cache.h"

/* Nothing for a port that follows no redirects. */
int mad_nl_put_redirect_usage(struct sk_buff *skb, struct mad_port *port)
{
	struct mad_qp_services *gsi = mad_gsi_services(port);
	struct mad_sa_usage usage;

	if (!gsi)
		return 0;
	usage = mad_sa_read_usage(gsi->sa);
	return nla_put_u32(skb, MADCORE_A_REDIRECTS, READ_ONCE(gsi->redirects->index.count)) ?:
	       nla_put_u32(skb, MADCORE_A_SA_WINDOW, usage.window) ?:
	       nla_put_u32(skb, MADCORE_A_SA_OUTSTANDING, usage.outstanding) ?:
	       nla_put_u32(skb, MADCORE_A_SA_WAITING, usage.waiting);
}

static int mad_nl_put_redirect(struct sk_buff *skb, const struct mad_redirect_record *record)
{
	const struct madcore_target *origin = &record->origin;

	if (nla_put_u8(skb, MADCORE_A_CLASS, record->class) ||
	    (record->oui && nla_put_u32(skb, MADCORE_A_OUI, record->oui)) ||
	    nla_put_u32(skb, MADCORE_A_LID, origin->lid) || mad_nl_put_gid(skb, origin->gid) ||
	    nla_put_u32(skb, MADCORE_A_REMOTE_QPN, origin->qpn) ||
	    nla_put(skb, MADCORE_A_TARGET, sizeof(record->target), &record->target) ||
	    mad_nl_put_u64(skb, MADCORE_A_COUNT, record->hits))
		return -EMSGSIZE;
	if (record->permanent)
		return nla_put_flag(skb, MADCORE_A_PERMANENT);
	return nla_put_u32(skb, MADCORE_A_EXPIRES_MS, record->expires_ms);
}

static int mad_nl_fill_redirects(struct mad_nl_dump *dump, struct mad_port *port)
{
	struct mad_qp_services *gsi = mad_gsi_services(port);
	unsigned long cursor = *dump->item;
	struct mad_redirect_record record;
	int ret;

	/* A port that has just stopped has no entries either. */
	while (gsi && mad_redirect_cache_read(gsi->redirects, &cursor, &record) > 0) {
		ret = mad_nl_end(dump, mad_nl_begin_port(dump, port) ?:
				       mad_nl_put_redirect(dump->skb, &record));
		if (ret)
			return ret;
		*dump->item = cursor;
	}
	return 0;
}

int mad_nl_redirect_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mad_nl_dump_ports(skb, cb, mad_nl_fill_redirects);
}

static int mad_nl_put_offer(struct sk_buff *skb, const struct madcore_redirection *offer)
{
	int ret = mad_nl_put_owner(skb, &offer->owner) ?: mad_nl_put_claim(skb, &offer->claim);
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

static struct madcore_redirection *mad_nl_lowest_offer(struct mad_redirect_server *server, u64 from)
{
	struct madcore_redirection *offer, *found = NULL;

	lockdep_assert_held(&server->dispatch.mutex);

	list_for_each_entry(offer, &server->redirections, link)
		if (offer_key(&offer->claim) >= from &&
		    (!found || offer_key(&offer->claim) < offer_key(&found->claim)))
			found = offer;
	return found;
}

static int mad_nl_fill_offers(struct mad_nl_dump *dump, struct mad_qp *qp)
{
	struct mad_redirect_server *server = &mad_qp_services(qp)->redirect_server;
	struct madcore_redirection *offer;
	int ret = 0;

	mutex_lock(&server->dispatch.mutex);
	while (!ret && (offer = mad_nl_lowest_offer(server, *dump->item))) {
		ret = mad_nl_end(dump, mad_nl_begin_qp(dump, qp) ?:
				       mad_nl_put_offer(dump->skb, offer));
		if (!ret)
			*dump->item = offer_key(&offer->claim) + 1;
	}
	mutex_unlock(&server->dispatch.mutex);
	return ret;
}

int mad_nl_offer_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return mad_nl_dump_qps(skb, cb, mad_nl_fill_offers);
}

static int mad_nl_parse_origin(struct genl_info *info, struct mad_redirect_record *record)
{
	struct nlattr **attrs = info->attrs;

	if (GENL_REQ_ATTR_CHECK(info, MADCORE_A_CLASS) || GENL_REQ_ATTR_CHECK(info, MADCORE_A_LID))
		return -EINVAL;
	*record = (struct mad_redirect_record){
		.class = nla_get_u8(attrs[MADCORE_A_CLASS]),
		.oui = mad_nl_u32_or(attrs[MADCORE_A_OUI], 0),
		.origin.lid = nla_get_u32(attrs[MADCORE_A_LID]),
		.origin.qpn = mad_nl_u32_or(attrs[MADCORE_A_REMOTE_QPN], 1),
	};
	if (attrs[MADCORE_A_GID])
		nla_memcpy(record->origin.gid, attrs[MADCORE_A_GID], sizeof(record->origin.gid));
	return 0;
}

/* The cache of the request's port. On success the caller has a reference on that port. */
static struct mad_redirect_cache *mad_nl_get_cache(struct genl_info *info)
{
	struct mad_port *port = mad_nl_get_port(info, true);

	if (IS_ERR(port))
		return ERR_CAST(port);
	if (mad_gsi_services(port))
		return mad_gsi_services(port)->redirects;
	mad_port_put(port);
	GENL_SET_ERR_MSG(info, "this port follows no redirects");
	return ERR_PTR(-EOPNOTSUPP);
}

int mad_nl_redirect_add(struct sk_buff *skb, struct genl_info *info)
{
	struct mad_redirect_record record;
	struct mad_redirect_cache *cache;
	const char *why;
	int ret;

	if (GENL_REQ_ATTR_CHECK(info, MADCORE_A_TARGET) || mad_nl_parse_origin(info, &record))
		return -EINVAL;
	nla_memcpy(&record.target, info->attrs[MADCORE_A_TARGET], sizeof(record.target));
	cache = mad_nl_get_cache(info);
	if (IS_ERR(cache))
		return PTR_ERR(cache);

	ret = mad_redirect_cache_pin(cache, &record, &why);
	if (ret == -ENOKEY && info->attrs[MADCORE_A_DEFER] &&
	    mad_port_state(cache->qp->port) < IB_PORT_ACTIVE)
		ret = mad_settings_defer_redirect(cache->qp->port, &record);
	mad_port_put(cache->qp->port);
	if (ret && why)
		compat_nl_set_err_text(info->extack, why);
	else if (ret == -ENOSPC)
		GENL_SET_ERR_MSG(info, "the cache is full of permanent entries");
	return ret == -ENOKEY ? -EINVAL : ret;
}

int mad_nl_redirect_del(struct sk_buff *skb, struct genl_info *info)
{
	struct mad_redirect_record record;
	struct mad_redirect_cache *cache;
	int ret;

	if (info->attrs[MADCORE_A_TARGET]) {
		GENL_SET_ERR_MSG(info, "an entry is deleted by its origin alone");
		return -EINVAL;
	}
	if (mad_nl_parse_origin(info, &record))
		return -EINVAL;
	cache = mad_nl_get_cache(info);
	if (IS_ERR(cache))
		return PTR_ERR(cache);

	ret = mad_redirect_cache_delete(cache, &record);
	mad_port_put(cache->qp->port);
	if (ret == -ENOENT)
		GENL_SET_ERR_MSG(info, "there is no such entry");
	return ret;
}

int mad_nl_redirect_flush(struct sk_buff *skb, struct genl_info *info)
{
	struct mad_redirect_cache *cache = mad_nl_get_cache(info);
	struct sk_buff *reply;
	int removed = -ENOMEM;

	if (IS_ERR(cache))
		return PTR_ERR(cache);
	reply = mad_nl_new_reply(info, nla_total_size_64bit(sizeof(u64)));
	if (reply)
		removed = mad_redirect_cache_flush(cache, info->attrs[MADCORE_A_PERMANENT]);
	mad_port_put(cache->qp->port);
	return mad_nl_send_reply(info, reply, removed < 0 ? removed :
				 mad_nl_put_u64(reply, MADCORE_A_COUNT, removed));
}
