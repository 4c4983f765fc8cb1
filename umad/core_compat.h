/* SPDX-License-Identifier: GPL-2.0-only */
/* The loaded ib_core, which is either madcore's or the distribution's. */
#ifndef UMAD_CORE_COMPAT_H
#define UMAD_CORE_COMPAT_H

#include <madcore/inform.h>
#include <madcore/mad.h>
#include <madcore/redirect.h>
#include <madcore/umad_support.h>

void umad_core_attach(void);
void umad_core_detach(void);
bool umad_core_is_madcore(void);

struct ib_mad_agent *umad_core_register(struct ib_device *device, u32 port_num,
					const struct madcore_agent_attr *attr);
void umad_core_drop(struct ib_mad_agent *agent, struct ib_mad_recv_wc *recv,
		    enum madcore_umad_drop reason);
void umad_core_show_backlog(struct ib_mad_agent *agent, const u32 *backlog);
int umad_core_hold_issm(struct ib_device *device, u32 port_num);
void umad_core_release_issm(struct ib_device *device, u32 port_num);

/* Only if umad_core_is_madcore(). */
struct madcore_subscription *umad_core_subscribe(struct ib_device *device, u32 port_num,
						 const struct madcore_subscription_attr *attr);
void umad_core_unsubscribe(struct madcore_subscription *subscription);
bool umad_core_take_event(struct madcore_subscription *subscription, struct madcore_event *event);
struct madcore_redirection *
umad_core_start_redirecting(struct ib_device *device, u32 port_num,
			    const struct madcore_redirection_attr *attr);
void umad_core_stop_redirecting(struct madcore_redirection *redirection);

#endif
