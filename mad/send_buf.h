/* SPDX-License-Identifier: GPL-2.0-only */
/* The memory of a send, and the state of its transaction. */
#ifndef MADCORE_MAD_SEND_BUF_H
#define MADCORE_MAD_SEND_BUF_H

#include <rdma/ib_mad.h>

#include "lib/fifo.h"
#include "lib/htable.h"
#include "lib/timer_wheel.h"
#include "port/address.h"

struct mad_agent;
struct mad_qp;
struct mad_segments;

/* transaction.c has the table of these. */
enum mad_send_state {
	MAD_SEND_IDLE,			/* the client's */
	MAD_SEND_HELD,			/* by flow control, with no timer */
	MAD_SEND_PAUSED,		/* sends nothing until mad_txn_resume() */
	MAD_SEND_QUEUED,		/* has a packet waiting for the send queue */
	MAD_SEND_CANCELLED,		/* as QUEUED, and ends once that packet is posted */
	MAD_SEND_IN_HARDWARE,		/* all that may be sent is on its way */
	MAD_SEND_AWAITING_ACK,
	MAD_SEND_AWAITING_RESPONSE,
	MAD_SEND_ENDED,			/* has its outcome, which the client is yet to hear */
} __packed;

/* The memory of a send, by what it has room for. */
enum mad_send_kind {
	MAD_SEND_PLAIN,
	MAD_SEND_TWO_HEADERS,		/* a second header, for a TID that the layer chooses */
	MAD_SEND_OPA,			/* a second header, and a MAD of 2048 bytes */
	MAD_SEND_KINDS
} __packed;

/* Packets count from 1. A send without RMPP is one packet that needs no ACK. */
struct mad_window {
	u32 count;
	u32 acked;	/* the receiver has all up to here */
	u32 end;	/* the receiver takes all up to here */
	u32 next;	/* the next to hand to the hardware */
	u32 again;	/* an earlier one that goes before @next, or 0 */
};

#define MAD_SEND_CB_SIZE	88

/*
 * A send buffer and its transaction. The client owns it while it is idle. From
 * post until send_handler the layer does, and qp->lock guards what changes.
 */
struct mad_send {
	struct ib_mad_send_buf buf;
	/* The QP while the send can be modified, else NULL. It is NULL in a free one too. */
	struct mad_qp *active_qp;

	/* Set by post, except where a flag is named: then they are valid while that is set. */
	struct hlist_node active_link;	/* in agent->active, while it has @active_qp */
	union {
		struct list_head backlog_link;	/* or in agent->held */
		struct mad_link cb_link;
	};
	struct mad_timer timer;
	struct mad_hnode hnode;		/* in mux->pending */
	struct list_head same_tid;	/* with @shares_tid */
	struct mad_address to;		/* with @dest_valid: see mad_send_query_dest() */
	u8 cb[MAD_SEND_CB_SIZE] __aligned(8);	/* the layer above's, like skb->cb */
	u32 posted_us;
	u32 timeout_ms;
	u32 max_retries;
	u32 retries_left;
	struct mad_window window;

	/* Fixed at creation. */
	u32 remote_qpn;
	u32 remote_qkey;
	u16 pkey_index;
	u16 length;			/* of each packet on the wire */
	enum mad_send_kind kind;
	u8 status;			/* enum ib_wc_status, once it has ended */

	struct mad_segments *segments;	/* NULL without RMPP */
	struct mad_ah *own_ah;		/* in place of buf.ah, the QP number and the keys */
	void *wire_copy;		/* from kmalloc(); goes out in place of the MAD */
	u32 vendor_err;
	u16 in_hardware;		/* packets; the send completes only at 0 */
	enum mad_send_state state;
	u8 egress_port;			/* 0, or a switch's port */
	u8 wire_offset;			/* how far before the MAD the header for the wire is */
	bool response_pending;		/* a message must be delivered before the completion */
	bool managed;			/* see struct mad_txn_ops */
	bool transmitted:1;		/* since its post */
	bool repeated:1;		/* since then, for a rebuild of the QP */
	bool stalled:1;			/* since then, in the send queue */
	bool had_error:1;		/* since then, in the driver or the hardware */
	bool counted:1;			/* in agent->requests */
	bool skips_wire_copy;
	bool dest_valid;
	bool shares_tid;		/* with another pending request */
	bool dup_tid;			/* and is not the oldest of them: see match.c */

	/* The MAD, or with RMPP the headers that each segment repeats, at buf.mad. */
	u8 room[] __aligned(8);
};

int mad_send_caches_init(void);
void mad_send_caches_exit(void);
struct mad_send *mad_send_create(struct mad_agent *agent, u32 remote_qpn, u16 pkey_index, int rmpp,
				 int hdr_len, int data_len, gfp_t gfp, u8 base_version);
void mad_send_free(struct mad_send *send);
void *mad_send_segment(const struct mad_send *send, u32 number);
int mad_send_copy_ah(struct mad_send *send);

static inline struct mad_send *mad_send_of(struct ib_mad_send_buf *buf)
{
	return container_of(buf, struct mad_send, buf);
}

static inline bool mad_send_is_opa(const struct mad_send *send)
{
	return send->kind == MAD_SEND_OPA;
}

/* The AH that may be used after post has returned. */
static inline struct ib_ah *mad_send_ah(const struct mad_send *send)
{
	return unlikely(send->own_ah) ? send->own_ah->ibah : send->buf.ah;
}

static inline u32 mad_send_qpn(const struct mad_send *send)
{
	return unlikely(send->own_ah) ? send->own_ah->to.qpn : send->remote_qpn;
}

static inline u32 mad_send_qkey(const struct mad_send *send)
{
	return unlikely(send->own_ah) ? send->own_ah->to.qkey : send->remote_qkey;
}

static inline u16 mad_send_pkey_index(const struct mad_send *send)
{
	return unlikely(send->own_ah) ? send->own_ah->to.pkey_index : send->pkey_index;
}

static inline struct ib_mad_hdr *mad_send_hdr(const struct mad_send *send)
{
	return send->buf.mad;
}

/* True if the wire has a TID of the layer's, not the client's. */
static inline bool mad_send_has_own_tid(const struct mad_send *send)
{
	return send->wire_offset;
}

static inline struct ib_mad_hdr *mad_send_wire_hdr(const struct mad_send *send)
{
	return send->buf.mad - send->wire_offset;
}

#endif
