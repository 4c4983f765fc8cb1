// SPDX-License-Identifier: GPL-2.0-only
/* The functions of <madcore/mad.h>, <madcore/redirect.h> and <madcore/umad_support.h>. */
#include <linux/export.h>
#include <madcore/umad_support.h>

#include "agent/agent.h"

/**
 * madcore_register_agent() - register an agent, with the options of madcore
 * @device: The device.
 * @port_num: Its port; 0 on a switch.
 * @attr: The options. They are copied.
 *
 * The agent is used and unregistered like one from ib_register_mad_agent().
 *
 * Context: Sleeps, but never waits for a handler.
 * Return: As for ib_register_mad_agent(). An unknown flag or option gives
 * -EINVAL, and a failure to set IsSM the driver's error. An own QP gives
 * -ENOKEY if the port lacks its P_Key, and -ENOSPC beyond 64 on the port.
 */
struct ib_mad_agent *madcore_register_agent(struct ib_device *device, u32 port_num,
					    const struct madcore_agent_attr *attr)
{
	struct mad_agent *agent;

	if (attr->flags & ~IB_MAD_USER_RMPP)
		return ERR_PTR(-EINVAL);
	agent = mad_agent_register(device, port_num, attr);
	return IS_ERR(agent) ? ERR_CAST(agent) : mad_agent_public(agent);
}
EXPORT_SYMBOL_GPL(madcore_register_agent);

/**
 * madcore_hold_issm() - have a port show IsSM
 * @device: The device.
 * @port_num: Its port.
 *
 * The bit is set for as long as there is a hold, or an agent that asked for it.
 *
 * Context: Sleeps.
 * Return: 0, -ENODEV if the port is not open, or the driver's error.
 */
int madcore_hold_issm(struct ib_device *device, u32 port_num)
{
	struct mad_port *port = mad_port_get(device, port_num);
	int ret;

	if (!port)
		return -ENODEV;
	ret = mad_port_hold_issm(port);
	mad_port_put(port);
	return ret;
}
EXPORT_SYMBOL_GPL(madcore_hold_issm);

/**
 * madcore_release_issm() - undo one madcore_hold_issm()
 * @device: The device.
 * @port_num: Its port.
 *
 * Call this at the latest in your ib_client's remove callback.
 *
 * Context: Sleeps.
 */
void madcore_release_issm(struct ib_device *device, u32 port_num)
{
	struct mad_port *port = mad_port_get(device, port_num);

	if (port) {
		mad_port_release_issm(port);
		mad_port_put(port);
	}
}
EXPORT_SYMBOL_GPL(madcore_release_issm);

/**
 * madcore_start_redirecting() - answer requests to a port with a redirect
 * @device: The device.
 * @port_num: Its port.
 * @attr: Which requests, and where to. It is copied.
 *
 * The requests then reach neither the driver nor an agent of QP1. Traps, Reports
 * and Sends are not redirected.
 *
 * Context: Sleeps.
 * Return: A handle, or an error pointer: -EINVAL for a bad @attr or for requests
 * that are redirected already, with the reason in the kernel log; -ENOSPC beyond
 * 256 on the port; -EPROTONOSUPPORT on RoCE or without QP1; -ENODEV; or -ENOMEM.
 */
struct madcore_redirection *madcore_start_redirecting(struct ib_device *device, u32 port_num,
						      const struct madcore_redirection_attr *attr)
{
	struct mad_port *port = mad_port_get(device, port_num);
	struct madcore_redirection *redirection = ERR_PTR(-EPROTONOSUPPORT);
	struct mad_qp_services *gsi;

	if (!port)
		return ERR_PTR(-ENODEV);
	gsi = mad_gsi_services(port);
	if (gsi)
		redirection = mad_redirect_server_add(&gsi->redirect_server, attr,
						      __builtin_return_address(0));
	mad_port_put(port);
	return redirection;
}
EXPORT_SYMBOL_GPL(madcore_start_redirecting);

/**
 * madcore_stop_redirecting() - undo madcore_start_redirecting()
 * @redirection: Its handle, which may have outlived the device.
 *
 * Requesters go on using a target until it falls silent or their entry ages.
 *
 * Context: Sleeps.
 */
void madcore_stop_redirecting(struct madcore_redirection *redirection)
{
	mad_redirect_server_remove(redirection);
}
EXPORT_SYMBOL_GPL(madcore_stop_redirecting);

/* From the agent's recv_handler, in place of ib_free_recv_mad(). */
void madcore_umad_drop(struct ib_mad_agent *agent, struct ib_mad_recv_wc *recv,
		       enum madcore_umad_drop reason)
{
	enum mad_drop drop = reason == MADCORE_UMAD_NO_MEMORY ? MAD_DROP_UMAD_NO_MEMORY :
			     reason == MADCORE_UMAD_NO_ROUTE ? MAD_DROP_UMAD_NO_ROUTE :
							       MAD_DROP_UMAD_QUEUE_FULL;

	mad_drop(mad_agent_of(agent)->qp, mad_agent_of(agent), mad_recv_of(recv), drop);
}
EXPORT_SYMBOL_GPL(madcore_umad_drop);

/* @backlog is read without a lock, until the agent has been unregistered. */
void madcore_umad_show_backlog(struct ib_mad_agent *agent, const u32 *backlog)
{
	WRITE_ONCE(mad_agent_of(agent)->unread, backlog);
}
EXPORT_SYMBOL_GPL(madcore_umad_show_backlog);
