// SPDX-License-Identifier: GPL-2.0-only
/* The internals that the tests reach. Only an ib_core built for them has these. */
#include <linux/export.h>

#include "inform/dedup.h"
#include "inform/filter.h"
#include "inform/port.h"
#include "mad/sources.h"
#include "redirect/cache.h"
#include "rmpp/packet.h"
#include "rmpp/receiver.h"
#include "rmpp/sender.h"
#include "smi/route.h"

EXPORT_SYMBOL_GPL(inform_dedup_add);
EXPORT_SYMBOL_GPL(inform_dedup_create);
EXPORT_SYMBOL_GPL(inform_dedup_destroy);
EXPORT_SYMBOL_GPL(inform_filter_is_valid);
EXPORT_SYMBOL_GPL(inform_filter_matches);
EXPORT_SYMBOL_GPL(inform_sync_kick);
EXPORT_SYMBOL_GPL(mad_cb_workqueues);
EXPORT_SYMBOL_GPL(mad_dispatch_find_as);
EXPORT_SYMBOL_GPL(mad_dispatch_init);
EXPORT_SYMBOL_GPL(mad_dispatch_publish);
EXPORT_SYMBOL_GPL(mad_dispatch_remove);
EXPORT_SYMBOL_GPL(mad_dispatch_reserve);
EXPORT_SYMBOL_GPL(mad_failures_read);
EXPORT_SYMBOL_GPL(mad_htable_destroy);
EXPORT_SYMBOL_GPL(mad_htable_grow);
EXPORT_SYMBOL_GPL(mad_htable_init);
EXPORT_SYMBOL_GPL(mad_params);
EXPORT_SYMBOL_GPL(mad_port_get);
EXPORT_SYMBOL_GPL(mad_port_put);
EXPORT_SYMBOL_GPL(mad_qp_kick);
EXPORT_SYMBOL_GPL(mad_qp_wait_for_poller);
EXPORT_SYMBOL_GPL(mad_recv_alloc);
EXPORT_SYMBOL_GPL(mad_recv_free);
EXPORT_SYMBOL_GPL(mad_recv_free_list);
EXPORT_SYMBOL_GPL(mad_recv_queue_size);
EXPORT_SYMBOL_GPL(mad_redirect_cache_delete);
EXPORT_SYMBOL_GPL(mad_redirect_cache_flush);
EXPORT_SYMBOL_GPL(mad_redirect_cache_pin);
EXPORT_SYMBOL_GPL(mad_redirect_cache_read);
EXPORT_SYMBOL_GPL(mad_sa_read_usage);
EXPORT_SYMBOL_GPL(mad_source_read);
EXPORT_SYMBOL_GPL(mad_tid_number_publish);
EXPORT_SYMBOL_GPL(mad_tid_number_release);
EXPORT_SYMBOL_GPL(mad_tid_number_reserve);
EXPORT_SYMBOL_GPL(mad_tid_numbers_init);
EXPORT_SYMBOL_GPL(mad_timers_run);
EXPORT_SYMBOL_GPL(mad_wheel_add);
EXPORT_SYMBOL_GPL(mad_wheel_init);
EXPORT_SYMBOL_GPL(mad_wheel_next);
EXPORT_SYMBOL_GPL(mad_wheel_step);
EXPORT_SYMBOL_GPL(rmpp_apply_ack);
EXPORT_SYMBOL_GPL(rmpp_receiver_add);
EXPORT_SYMBOL_GPL(rmpp_receiver_discard);
EXPORT_SYMBOL_GPL(rmpp_receiver_has_new_gap);
EXPORT_SYMBOL_GPL(rmpp_receiver_init);
EXPORT_SYMBOL_GPL(rmpp_receiver_take_message);
EXPORT_SYMBOL_GPL(rmpp_validate);
EXPORT_SYMBOL_GPL(smi_route_receive);
EXPORT_SYMBOL_GPL(smi_route_send);
