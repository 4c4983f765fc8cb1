/* SPDX-License-Identifier: GPL-2.0-only */
/* What is counted per QP. The enums, the labels and the trace all come from here. */
#ifndef MADCORE_COUNTERS_H
#define MADCORE_COUNTERS_H

/* Why a MAD reached no client. Documentation/reference.rst explains each. */
#define MAD_DROP_REASONS(X)				\
	X(RECEIVE_ERROR,	receive_error)		\
	X(TRUNCATED,		truncated)		\
	X(BAD_VERSION,		bad_version)		\
	X(WRONG_QP,		wrong_qp)		\
	X(BAD_CM_METHOD,	bad_cm_method)		\
	X(BAD_ROUTE,		bad_route)		\
	X(NO_OWNER,		no_owner)		\
	X(UNMATCHED,		unmatched)		\
	X(DENIED,		denied)			\
	X(AGENT_FULL,		agent_full)		\
	X(AGENT_GONE,		agent_gone)		\
	X(NO_MEMORY,		no_memory)		\
	X(REPLIES_FULL,		replies_full)		\
	X(REPLY_FAILED,		reply_failed)		\
	X(RMPP_MALFORMED,	rmpp_malformed)		\
	X(RMPP_NO_TRANSFER,	rmpp_no_transfer)	\
	X(RMPP_DUPLICATE,	rmpp_duplicate)		\
	X(RMPP_PAST_WINDOW,	rmpp_past_window)	\
	X(RMPP_TOO_LONG,	rmpp_too_long)		\
	X(RMPP_EVICTED,		rmpp_evicted)		\
	X(RMPP_EXPIRED,		rmpp_expired)		\
	X(RMPP_ABORTED,		rmpp_aborted)		\
	X(REPORT_MALFORMED,	report_malformed)	\
	X(REPORT_NOT_FROM_SM,	report_not_from_sm)	\
	X(REPORT_REPEATED,	report_repeated)	\
	X(REPORT_UNWANTED,	report_unwanted)	\
	X(SUBSCRIBER_FULL,	subscriber_full)	\
	X(REDIRECT_LOOP,	redirect_loop)		\
	X(REDIRECT_STALE,	redirect_stale)		\
	X(UMAD_QUEUE_FULL,	umad_queue_full)	\
	X(UMAD_NO_MEMORY,	umad_no_memory)		\
	X(UMAD_NO_ROUTE,	umad_no_route)		\
	X(SUBSCRIBER_NO_MEMORY,	subscriber_no_memory)

#define MAD_STATS(X)					\
	X(SENT,			sent)			\
	X(RECEIVED,		received)		\
	X(RETRIED,		retried)		\
	X(TIMED_OUT,		timed_out)		\
	X(SEND_ERROR,		send_error)		\
	X(SEND_STALLED,		send_stalled)		\
	X(SEND_OVER_LIMIT,	send_over_limit)	\
	X(QP_REBUILT,		qp_rebuilt)		\
	X(FILTER_TESTED,	filter_tested)		\
	X(NOTICE_QUEUED,	notice_queued)		\
	X(RESUBSCRIBED,		resubscribed)		\
	X(SUBSCRIBE_OVER_LIMIT,	subscribe_over_limit)	\
	X(BUSY,			busy)			\
	X(REDIRECT_FOLLOWED,	redirect_followed)	\
	X(REDIRECT_CACHE_HIT,	redirect_cache_hit)	\
	X(REDIRECT_FELL_BACK,	redirect_fell_back)	\
	X(REDIRECT_EVICTED,	redirect_evicted)	\
	X(REDIRECT_SENT,	redirect_sent)		\
	X(PACED,		paced)			\
	X(SA_WINDOW_CUT,	sa_window_cut)		\
	X(PATH_NARROWED,	path_narrowed)		\
	X(REDIRECT_NO_TARGET,	redirect_no_target)	\
	X(REDIRECT_BAD_QP,	redirect_bad_qp)	\
	X(REDIRECT_BAD_PKEY,	redirect_bad_pkey)	\
	X(REDIRECT_BAD_QKEY,	redirect_bad_qkey)	\
	X(REDIRECT_DENIED,	redirect_denied)	\
	X(REDIRECT_NO_PATH,	redirect_no_path)	\
	X(REDIRECT_TOO_LATE,	redirect_too_late)	\
	X(SA_READDRESSED,	sa_readdressed)		\
	X(FLOW_HELD,		flow_held)		\
	X(FAILED,		failed)			\
	X(ERROR_REPLY,		error_reply)		\
	X(CANCELLED,		cancelled)		\
	X(PORT_DOWN,		port_down)		\
	X(SEND_ABORTED,		send_aborted)		\
	X(LATE_REPLY,		late_reply)		\
	X(RATE_LIMITED,		rate_limited)		\
	X(RMPP_PROBED,		rmpp_probed)		\
	X(RMPP_GAP,		rmpp_gap)		\
	X(PATH_SHARED,		path_shared)		\
	X(PATH_CACHE_HIT,	path_cache_hit)

#define MAD_DROP_ENUM(name, label)	MAD_DROP_##name,
#define MAD_STAT_ENUM(name, label)	MAD_STAT_##name,
#define MAD_COUNTER_LABEL(name, label)	#label,

enum mad_drop {
	MAD_NOT_DROPPED,
	MAD_DROP_REASONS(MAD_DROP_ENUM)
	MAD_DROP_COUNT
};

enum mad_stat {
	MAD_STATS(MAD_STAT_ENUM)
	MAD_STAT_COUNT
};

#endif
