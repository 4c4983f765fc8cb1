/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCORE_MAD_SEND_BUF_H
#define MADCORE_MAD_SEND_BUF_H

#include <rdma/ib_mad.h>

#include "mad/address.h"
#include "mad/wheel.h"
#include "tid/table.h"

struct mad_agent;
struct mad_detour;
struct mad_qp;
struct mad_segments;

enum mad_send_state {
	MAD_SEND_IDLE,			/* the client's */
	MAD_SEND_HELD,			/* kept back by the QP's steering */
	MAD_SEND_QUEUED,		/* has a packet waiting for the send queue */
	MAD_SEND_IN_HARDWARE,		/* all that may be sent is on its way */
	MAD_SEND_AWAITING_ACK,
	MAD_SEND_AWAITING_RESPONSE,
	MAD_SEND_ENDED,			/* has its outcome, which the client is yet to hear */
};

/* Packets count from 1. A send without RMPP is one packet that needs no ACK. */
struct mad_window {
	u32 count;
	u32 acked;	/* the receiver has all up to here */
	u32 end;	/* and takes all up to here */
	u32 next;	/* the next to hand to the hardware */
};

/* The steering's own: see redirect/course.h. Times are the low bits of jiffies. */
struct mad_course {
	struct mad_detour *detour;
	u32 deadline;		/* the end of the total time */
	u32 wake_at;		/* the end of this attempt or back-off */
	u32 trust_until;
	u32 sent_at;		/* when this attempt began to wait */
	u8 window;		/* of the pacer */
	u8 round;
	u8 place:2;		/* enum sa_place */
	u8 trust:2;		/* enum course_trust */
	u8 heard:1;		/* from its present address */
	u8 ignored:1;		/* by that, for long enough to mean something */
	u8 moved:1;		/* has or had another address than the client's */
};

/*
 * A send buffer and its transaction. The client owns it while it is idle. From
 * post until send_handler the layer does, and qp->lock guards what changes.
 */
struct mad_send {
	/* The QP while the send can be modified, else NULL. Survives kmem_cache_free(). */
	struct mad_qp *live_on;
	struct ib_mad_send_buf buf;

	/* Fixed at creation. */
	struct mad_segments *segments;	/* NULL without RMPP */
	u32 remote_qpn;
	u32 remote_qkey;
	u16 pkey_index;
	u16 length;			/* of each packet on the wire */
	bool large;

	/* Fixed at post. */
	u8 egress_port;
	bool own_tid;			/* the wire has @wire_hdr's TID, not the client's */
	void *wire_copy;		/* from kmalloc(); goes out in place of the MAD */
	u32 max_retries;
	u64 posted_ns;

	struct mad_address *address;	/* in place of buf.ah, the QP and the keys */
	struct mad_destination to;	/* if a packet can match the send */
	bool steered;
	struct mad_course course;
	enum mad_send_state state;
	struct mad_window window;
	u32 timeout_ms;
	u32 retries_left;
	u16 in_hardware;		/* packets; the send completes only at 0 */
	bool held;			/* by a mad_recv that must be delivered first */
	enum ib_wc_status status;
	u32 vendor_err;
	struct list_head live_link;	/* in agent->live, until it ends */
	struct list_head link;		/* in agent->backlog or a lane */
	struct mad_timer timer;
	struct tid_entry by_peer;	/* in qp->pending */
	struct tid_entry by_tid;

	/* Goes out in place of the client's header. One DMA mapping covers it and @mad. */
	struct ib_mad_hdr wire_hdr;
	/* The MAD, or with RMPP the headers that each segment repeats. */
	u8 mad[] __aligned(8);
};

int mad_send_caches_init(void);
void mad_send_caches_exit(void);
struct mad_send *mad_send_create(struct mad_agent *agent, bool rmpp, int hdr_len, int data_len,
				 u8 base_version, gfp_t gfp);
void mad_send_free(struct mad_send *send);
void *mad_send_packet(struct mad_send *send, u32 number);
int mad_send_copy_ah(struct mad_send *send);
void mad_send_undo_post(struct mad_send *send);

static inline struct mad_send *mad_send_of(struct ib_mad_send_buf *buf)
{
	return container_of(buf, struct mad_send, buf);
}

/* The AH that may be used after post has returned. */
static inline struct ib_ah *mad_send_ah(const struct mad_send *send)
{
	return unlikely(send->address) ? send->address->ah : send->buf.ah;
}

static inline u32 mad_send_qpn(const struct mad_send *send)
{
	return unlikely(send->address) ? send->address->qpn : send->remote_qpn;
}

static inline u32 mad_send_qkey(const struct mad_send *send)
{
	return unlikely(send->address) ? send->address->qkey : send->remote_qkey;
}

static inline u16 mad_send_pkey_index(const struct mad_send *send)
{
	return unlikely(send->address) ? send->address->pkey_index : send->pkey_index;
}

static inline struct ib_mad_hdr *mad_send_hdr(const struct mad_send *send)
{
	return send->buf.mad;
}

static inline const struct ib_mad_hdr *mad_send_wire_hdr(const struct mad_send *send)
{
	return send->own_tid ? &send->wire_hdr : send->buf.mad;
}

#endif
