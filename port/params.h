/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The module parameters, which Documentation/reference.rst describes. The administrator
 * may change them at any time, and no lock is needed to read or change one.
 */
#ifndef MADCORE_PORT_PARAMS_H
#define MADCORE_PORT_PARAMS_H

#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/limits.h>
#include <linux/types.h>
#include <madcore/compat.h>

/* The values of a switch. */
enum mad_switch {
	MAD_OFF,
	MAD_ON,
	MAD_AUTO,
};

/* A port follows the module parameter until it is given a value of its own. */
#define MAD_PER_PORT	BIT(0)
#define MAD_SWITCH	BIT(1)

/* The constant, the name after "mad_", the default, the least and the most, flags, and text. */
#define MAD_PARAMS(X)									\
	X(FOLLOW_REDIRECTS, follow_redirects, MAD_ON, MAD_OFF, MAD_ON,			\
	  MAD_PER_PORT | MAD_SWITCH, "Follow a redirect instead of delivering it (on, off)")	\
	X(RETRY_BUSY, retry_busy, MAD_ON, MAD_OFF, MAD_ON,				\
	  MAD_PER_PORT | MAD_SWITCH, "Repeat a request that is answered with BUSY (on, off)")	\
	X(PACE_SA, pace_sa, !COMPAT_STOCK_HAS_FLOW_CONTROL, MAD_OFF, MAD_ON,		\
	  MAD_PER_PORT | MAD_SWITCH, "Pace queries to the SA (on, off)")		\
	X(FLOW_CONTROL, flow_control, COMPAT_STOCK_HAS_FLOW_CONTROL, MAD_OFF, MAD_ON,	\
	  MAD_PER_PORT | MAD_SWITCH, "Limit an agent's outstanding requests (on, off)")	\
	X(SHARE_PATHS, share_paths, MAD_ON, MAD_OFF, MAD_ON,				\
	  MAD_PER_PORT | MAD_SWITCH, "Send identical path queries once (on, off)")	\
	X(CACHE_PATHS, cache_paths, MAD_OFF, MAD_OFF, MAD_ON,				\
	  MAD_PER_PORT | MAD_SWITCH, "Keep the answers to path queries (on, off)")	\
	X(RMPP_RECOVERY, rmpp_recovery, MAD_ON, MAD_OFF, MAD_ON,			\
	  MAD_PER_PORT | MAD_SWITCH, "Repeat lost RMPP segments early (on, off)")	\
	X(TAVOR, tavor, MAD_AUTO, MAD_OFF, MAD_AUTO, MAD_PER_PORT | MAD_SWITCH,		\
	  "Ask for a path MTU of 1K where it is free (auto, on, off)")			\
	X(MAX_REDIRECTS, max_redirects, 3072, 0, SZ_4M, MAD_PER_PORT,			\
	  "Entries in the redirect cache of a port")					\
	X(REDIRECT_AGE_S, redirect_age_s, 300, 1, 86400, MAD_PER_PORT,			\
	  "How long a redirect is remembered")						\
	X(MAX_PATHS, max_paths, SZ_16K, 1, SZ_1M, MAD_PER_PORT,				\
	  "Entries in the path cache of a port")					\
	X(PATH_AGE_S, path_age_s, 60, 1, 86400, MAD_PER_PORT,				\
	  "How long the path cache keeps an answer")					\
	X(MAX_SA_WINDOW, max_sa_window, SZ_16K, 2, SZ_16K, MAD_PER_PORT,		\
	  "Queries that a port may have outstanding at one SA")				\
	X(MAX_QUEUED_RECEIVES, max_queued_receives, SZ_64K, 1, SZ_1G, 0,		\
	  "MADs that may wait for one agent's handler")					\
	X(MAX_QUEUED_REPLIES, max_queued_replies, SZ_4K, 1, SZ_1G, 0,			\
	  "Replies of the MAD layer's own that may wait per QP")			\
	X(MAX_SEND_PACKETS, max_send_packets, SZ_8M, 1, SZ_1G, 0,			\
	  "MADs and RMPP segments in one agent's send buffers")				\
	X(MAX_SEND_STALL_MS, max_send_stall_ms, 30000, 1, SZ_1G, 0,			\
	  "How long a MAD waits for a send queue that stands still")			\
	X(MAX_MESSAGE_KB, max_message_kb, SZ_128K, 1, SZ_1G, 0,				\
	  "Size of an RMPP message, sent or received, in KiB")				\
	X(MAX_REASSEMBLIES, max_reassemblies, SZ_4K, 1, SZ_1G, 0,			\
	  "Unfinished incoming RMPP messages per QP")					\
	X(MAX_REASSEMBLY_KB, max_reassembly_kb, SZ_256K, 1, SZ_1G, 0,			\
	  "Segments of unfinished RMPP messages per QP, in KiB")			\
	X(MAX_SUBSCRIBERS, max_subscribers, SZ_4K, 1, SZ_1M, 0,				\
	  "Subscriptions to fabric events per port")					\
	X(MAX_QUEUED_EVENTS, max_queued_events, SZ_1K, 1, SZ_1M, 0,			\
	  "Notices that may wait for one subscriber")					\
	X(EVENT_AUDIT_MS, event_audit_ms, 60000, 100, 86400000, 0,			\
	  "How often a port checks that the SA has its subscriptions")			\
	X(EVENT_RESET_WAIT_MS, event_reset_wait_ms, 120000, 0, 86400000, 0,		\
	  "How long subscriptions wait for a device that has failed to come back")

#define MAD_PARAM_ENUM(id, ...)	MAD_PARAM_##id,

enum mad_param_id {
	MAD_PARAMS(MAD_PARAM_ENUM)
	MAD_PARAM_COUNT
};

struct mad_param_info {
	const char *name;
	u32 initial;
	u32 min;
	u32 max;
	unsigned int flags;
};

/* In a port's parameters, for one that has no value of its own. */
#define MAD_PARAM_INHERITED	U32_MAX

/* Those of the module, or of a port. */
struct mad_params {
	u32 values[MAD_PARAM_COUNT];
};

extern const struct mad_param_info mad_param_infos[MAD_PARAM_COUNT];
extern struct mad_params mad_params;

/* The two parameters of the stock layer. They are fixed once mad_params_init() has run. */
extern int mad_send_queue_size;
extern int mad_recv_queue_size;

void mad_params_init(void);
int mad_params_find(const char *name);
int mad_params_set(struct mad_params *params, enum mad_param_id id, u32 value);

static inline u32 mad_params_get(const struct mad_params *params, enum mad_param_id id)
{
	u32 value = READ_ONCE(params->values[id]);

	return value == MAD_PARAM_INHERITED ? READ_ONCE(mad_params.values[id]) : value;
}

#define mad_param(id)			READ_ONCE(mad_params.values[MAD_PARAM_##id])
#define mad_port_param(port, id)	mad_params_get(&(port)->params, MAD_PARAM_##id)

#endif
