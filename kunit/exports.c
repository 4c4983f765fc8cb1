// SPDX-License-Identifier: GPL-2.0-only
/* The internals that the tests reach. Only an ib_core built for them has these. */
#include <linux/export.h>

#include "inform/filter.h"
#include "inform/history.h"
#include "inform/limits.h"
#include "inform/port.h"
#include "mad/agent.h"
#include "mad/recv_buf.h"
#include "redirect/admin.h"
#include "rmpp/packet.h"
#include "rmpp/receiver.h"
#include "rmpp/sender.h"
#include "smi/route.h"

EXPORT_SYMBOL_GPL(inform_filter_is_valid);
EXPORT_SYMBOL_GPL(inform_filter_matches);
EXPORT_SYMBOL_GPL(inform_history_add);
EXPORT_SYMBOL_GPL(inform_history_create);
EXPORT_SYMBOL_GPL(inform_history_destroy);
EXPORT_SYMBOL_GPL(inform_keeper_kick);
EXPORT_SYMBOL_GPL(inform_limits);
EXPORT_SYMBOL_GPL(mad_dispatch_find_as);
EXPORT_SYMBOL_GPL(mad_dispatch_init);
EXPORT_SYMBOL_GPL(mad_dispatch_publish);
EXPORT_SYMBOL_GPL(mad_dispatch_remove);
EXPORT_SYMBOL_GPL(mad_dispatch_reserve);
EXPORT_SYMBOL_GPL(mad_figures_of_agent);
EXPORT_SYMBOL_GPL(mad_figures_of_class);
EXPORT_SYMBOL_GPL(mad_figures_of_qp);
EXPORT_SYMBOL_GPL(mad_figures_of_silence);
EXPORT_SYMBOL_GPL(mad_limits);
EXPORT_SYMBOL_GPL(mad_poller_kick);
EXPORT_SYMBOL_GPL(mad_poller_wait);
EXPORT_SYMBOL_GPL(mad_port_get);
EXPORT_SYMBOL_GPL(mad_port_put);
EXPORT_SYMBOL_GPL(mad_port_qp);
EXPORT_SYMBOL_GPL(mad_recv_alloc);
EXPORT_SYMBOL_GPL(mad_recv_free);
EXPORT_SYMBOL_GPL(mad_recv_free_list);
EXPORT_SYMBOL_GPL(mad_time_bucket_end_us);
EXPORT_SYMBOL_GPL(mad_timers_run);
EXPORT_SYMBOL_GPL(mad_wheel_init);
EXPORT_SYMBOL_GPL(mad_wheel_next);
EXPORT_SYMBOL_GPL(mad_wheel_step);
EXPORT_SYMBOL_GPL(mad_workqueues);
EXPORT_SYMBOL_GPL(redirect_admin_add);
EXPORT_SYMBOL_GPL(redirect_admin_delete);
EXPORT_SYMBOL_GPL(redirect_admin_flush);
EXPORT_SYMBOL_GPL(redirect_admin_next);
EXPORT_SYMBOL_GPL(redirect_admin_usage);
EXPORT_SYMBOL_GPL(rmpp_apply_ack);
EXPORT_SYMBOL_GPL(rmpp_fault);
EXPORT_SYMBOL_GPL(rmpp_receiver_add);
EXPORT_SYMBOL_GPL(rmpp_receiver_discard);
EXPORT_SYMBOL_GPL(rmpp_receiver_init);
EXPORT_SYMBOL_GPL(rmpp_receiver_take_message);
EXPORT_SYMBOL_GPL(smi_route_receive);
EXPORT_SYMBOL_GPL(smi_route_send);
EXPORT_SYMBOL_GPL(tid_number_publish);
EXPORT_SYMBOL_GPL(tid_number_release);
EXPORT_SYMBOL_GPL(tid_number_reserve);
EXPORT_SYMBOL_GPL(tid_numbers_init);
EXPORT_SYMBOL_GPL(tid_table_destroy);
EXPORT_SYMBOL_GPL(tid_table_grow);
EXPORT_SYMBOL_GPL(tid_table_init);
