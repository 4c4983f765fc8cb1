// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the administrator has set on a port is kept while its device is away, as during a
 * firmware reset or a move to another network namespace. A port is known by its node's GUID
 * and its number.
 */
#include "agent/services.h"
#include "agent/settings.h"
#include "redirect/cache.h"

/* Of ports and redirects together. The port that went first is forgotten first. */
#define MAX_SAVED	SZ_64K

struct mad_saved_redirect {
	struct list_head link;
	struct mad_redirect_record record;
};

/* It stays after the port has returned, for as long as a redirect waits for its P_Key. */
struct mad_saved_port {
	struct list_head link;
	__be64 node_guid;
	u32 num;
	struct mad_params params;
	struct list_head redirects;
};

static DEFINE_MUTEX(saved_mutex);	/* guards the two below */
static LIST_HEAD(saved_ports);
static unsigned int saved_count;

/* All of a port's own settings concern QP1 on InfiniBand. */
static bool mad_has_settings(const struct mad_port *port)
{
	return mad_gsi_services(port) && port->device->node_guid;
}

static struct mad_saved_port *mad_saved_port_find(const struct mad_port *port)
{
	struct mad_saved_port *saved;

	lockdep_assert_held(&saved_mutex);

	list_for_each_entry(saved, &saved_ports, link)
		if (saved->node_guid == port->device->node_guid && saved->num == port->num)
			return saved;
	return NULL;
}

static struct mad_saved_port *mad_saved_port_create(const struct mad_port *port)
{
	struct mad_saved_port *saved = kzalloc(sizeof(*saved), GFP_KERNEL);

	if (!saved)
		return NULL;
	saved->params = port->params;
	saved->node_guid = port->device->node_guid;
	saved->num = port->num;
	INIT_LIST_HEAD(&saved->redirects);
	list_add_tail(&saved->link, &saved_ports);
	saved_count++;
	return saved;
}

static void mad_saved_redirect_free(struct mad_saved_redirect *redirect)
{
	list_del(&redirect->link);
	saved_count--;
	kfree(redirect);
}

static void mad_saved_port_free(struct mad_saved_port *saved)
{
	struct mad_saved_redirect *redirect, *next;

	list_for_each_entry_safe(redirect, next, &saved->redirects, link)
		mad_saved_redirect_free(redirect);
	list_del(&saved->link);
	saved_count--;
	kfree(saved);
}

static int mad_save_redirect(struct mad_saved_port *saved, const struct mad_redirect_record *record)
{
	struct mad_saved_redirect *redirect;
	struct mad_saved_port *oldest;

	while (saved_count >= MAX_SAVED) {
		oldest = list_first_entry(&saved_ports, struct mad_saved_port, link);
		if (oldest == saved)
			return -ENOSPC;
		mad_saved_port_free(oldest);
	}
	redirect = kmalloc(sizeof(*redirect), GFP_KERNEL);
	if (!redirect)
		return -ENOMEM;
	redirect->record = *record;
	list_add_tail(&redirect->link, &saved->redirects);
	saved_count++;
	return 0;
}

static struct mad_saved_port *mad_saved_port_get(const struct mad_port *port)
{
	struct mad_saved_port *saved = mad_saved_port_find(port);

	if (!saved && saved_count >= MAX_SAVED)
		mad_saved_port_free(list_first_entry(&saved_ports, struct mad_saved_port, link));
	return saved ?: mad_saved_port_create(port);
}

static int __mad_settings_save(struct mad_port *port)
{
	struct mad_redirect_cache *cache = mad_gsi_services(port)->redirects;
	struct mad_saved_port *saved = mad_saved_port_get(port);
	struct mad_redirect_record record;
	unsigned long cursor = 0;
	int ret = 0;

	if (!saved)
		return -ENOMEM;
	saved->params = port->params;
	while (!ret && mad_redirect_cache_read(cache, &cursor, &record) > 0)
		if (record.permanent)
			ret = mad_save_redirect(saved, &record);

	BUILD_BUG_ON(MAD_PARAM_INHERITED != U32_MAX);
	if (list_empty(&saved->redirects) &&
	    !memchr_inv(&saved->params, U8_MAX, sizeof(saved->params)))
		mad_saved_port_free(saved);
	return ret;
}

/* The port's device is going, and its QPs still run. */
void mad_settings_save(struct mad_port *port)
{
	int ret;

	if (!mad_has_settings(port))
		return;
	mutex_lock(&saved_mutex);
	ret = __mad_settings_save(port);
	mutex_unlock(&saved_mutex);
	if (ret)
		mad_qp_warn(port->qps[1], "not all settings are kept: %pe\n", ERR_PTR(ret));
}

/* After a reset, a port has its P_Keys only when the SM has made it active again. */
static void mad_restore_redirects(struct mad_port *port, struct mad_saved_port *saved)
{
	struct mad_redirect_cache *cache = mad_gsi_services(port)->redirects;
	enum ib_port_state state = mad_port_state(port);
	struct mad_saved_redirect *redirect, *next;
	const char *why;
	int ret;

	list_for_each_entry_safe(redirect, next, &saved->redirects, link) {
		ret = mad_redirect_cache_pin(cache, &redirect->record, &why);
		if (ret && state != IB_PORT_ACTIVE)
			continue;
		if (ret)
			mad_qp_warn(cache->qp, "the redirect of class 0x%02x at LID %u is lost: %s\n",
				    redirect->record.class, redirect->record.origin.lid,
				    why ?: "there is no room for it");
		mad_saved_redirect_free(redirect);
	}
	if (list_empty(&saved->redirects))
		mad_saved_port_free(saved);
}

static void __mad_settings_restore(struct mad_port *port, bool with_params)
{
	struct mad_saved_port *saved;

	if (!mad_has_settings(port))
		return;
	mutex_lock(&saved_mutex);
	saved = mad_saved_port_find(port);
	if (saved && with_params)
		port->params = saved->params;
	if (saved)
		mad_restore_redirects(port, saved);
	mutex_unlock(&saved_mutex);
}

/* The port is new, and not yet published. */
void mad_settings_restore(struct mad_port *port)
{
	__mad_settings_restore(port, true);
}

/* The port's state or its P_Keys have changed. */
void mad_settings_retry(struct mad_port *port)
{
	__mad_settings_restore(port, false);
}

/* Adds a permanent redirect when the port has its P_Key, or at the latest is active. */
int mad_settings_defer_redirect(struct mad_port *port, const struct mad_redirect_record *record)
{
	struct mad_saved_port *saved;
	int ret;

	if (!mad_has_settings(port))
		return -EOPNOTSUPP;
	mutex_lock(&saved_mutex);
	saved = mad_saved_port_get(port);
	ret = saved ? mad_save_redirect(saved, record) : -ENOMEM;
	mutex_unlock(&saved_mutex);
	mad_settings_retry(port);
	return ret;
}

/* No port is left. */
void mad_settings_exit(void)
{
	while (!list_empty(&saved_ports))
		mad_saved_port_free(list_first_entry(&saved_ports, struct mad_saved_port, link));
}
