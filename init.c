// SPDX-License-Identifier: GPL-2.0-only
/* ib_core starts the MAD layer before its SA client, and stops it afterwards. */
#include <linux/module.h>

#include "agent/agent.h"
#include "control/service.h"
#include "inform/service.h"
#include "mad/counters.h"
#include "mad/match.h"
#include "stock/core_priv.h"

/* /sys/module/ib_core/version tells this ib_core from the distribution's. */
MODULE_VERSION("madcore-0.1");

int ib_mad_init(void)
{
	int ret;

	mad_limits_init();
	mad_match_init();
	mad_agents_init();

	ret = mad_send_caches_init();
	if (ret)
		return ret;
	ret = mad_recv_caches_init();
	if (ret)
		goto err_send_caches;
	ret = mad_workqueues_init();
	if (ret)
		goto err_recv_caches;
	ret = ib_register_client(&mad_client);
	if (ret)
		goto err_workqueues;
	ret = inform_init();
	if (ret)
		goto err_client;
	ret = control_init();
	if (ret)
		goto err_inform;
	mad_counters_init();
	return 0;

err_inform:
	inform_exit();
err_client:
	ib_unregister_client(&mad_client);
err_workqueues:
	mad_workqueues_exit();
err_recv_caches:
	mad_recv_caches_exit();
err_send_caches:
	mad_send_caches_exit();
	return ret;
}

void ib_mad_cleanup(void)
{
	mad_counters_exit();
	control_exit();
	inform_exit();
	ib_unregister_client(&mad_client);
	mad_workqueues_exit();
	mad_recv_caches_exit();
	mad_send_caches_exit();
}
