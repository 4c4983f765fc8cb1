// SPDX-License-Identifier: GPL-2.0-only
/* ib_core starts the MAD layer before its SA client, and stops it afterwards. */
#include <linux/module.h>

#include "agent/settings.h"
#include "device.h"
#include "inform/port.h"
#include "mad/agent.h"
#include "mad/rate_limit.h"
#include "netlink/netlink.h"
#include "selftest.h"
#include "stock/core_priv.h"

/* /sys/module/ib_core/version tells this ib_core from the distribution's. */
MODULE_VERSION("madcore-0.1");

int ib_mad_init(void)
{
	int ret;

	mad_params_init();
	mad_addresses_init();
	mad_tid_numbers_init(&mad_agent_numbers);

	ret = mad_send_caches_init();
	if (ret)
		return ret;
	ret = mad_recv_caches_init();
	if (ret)
		goto err_send_caches;
	ret = mad_qps_init();
	if (ret)
		goto err_recv_caches;
	ret = mad_cb_workqueues_init();
	if (ret)
		goto err_qps;
	ret = mad_selftest() ?: inform_queues_init();
	if (ret)
		goto err_cb_workqueues;
	ret = ib_register_client(&mad_client);
	if (ret)
		goto err_inform;
	ret = mad_nl_init();
	if (ret)
		goto err_client;
	mad_debugfs_init();
	return 0;

err_client:
	ib_unregister_client(&mad_client);
	mad_settings_exit();
	inform_resets_exit();
err_inform:
	inform_queues_exit();
err_cb_workqueues:
	mad_cb_workqueues_exit();
err_qps:
	mad_qps_exit();
err_recv_caches:
	mad_recv_caches_exit();
err_send_caches:
	mad_send_caches_exit();
	return ret;
}

void ib_mad_cleanup(void)
{
	mad_debugfs_exit();
	mad_nl_exit();
	mad_rate_limits_exit();
	ib_unregister_client(&mad_client);
	mad_settings_exit();
	inform_resets_exit();
	inform_queues_exit();
	mad_cb_workqueues_exit();
	mad_qps_exit();
	mad_recv_caches_exit();
	mad_send_caches_exit();
}
