// SPDX-License-Identifier: GPL-2.0-only
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/time64.h>

#include "inform/limits.h"

#define AUDIT_MS_MIN	100
#define AUDIT_MS_MAX	(24 * 60 * 60 * MSEC_PER_SEC)

struct inform_limits inform_limits = {
	.subscribers = SZ_4K,
	.queued_events = SZ_1K,
	.audit_ms = 60 * MSEC_PER_SEC,
};

static int set_limit(const char *value, const struct kernel_param *param)
{
	if (param->arg == &inform_limits.audit_ms)
		return param_set_uint_minmax(value, param, AUDIT_MS_MIN, AUDIT_MS_MAX);
	return param_set_uint_minmax(value, param, 1, SZ_1M);
}

static const struct kernel_param_ops ops = { .set = set_limit, .get = param_get_uint };

module_param_cb(mad_max_subscribers, &ops, &inform_limits.subscribers, 0644);
MODULE_PARM_DESC(mad_max_subscribers, "Subscriptions to fabric events per port");

module_param_cb(mad_max_queued_events, &ops, &inform_limits.queued_events, 0644);
MODULE_PARM_DESC(mad_max_queued_events, "Notices that may wait for one subscriber");

module_param_cb(mad_event_audit_ms, &ops, &inform_limits.audit_ms, 0644);
MODULE_PARM_DESC(mad_event_audit_ms, "How often a port checks that the SA has its subscriptions");
