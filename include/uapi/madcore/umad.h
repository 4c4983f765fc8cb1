/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * What madcore adds to /dev/infiniband/umadN, beyond <rdma/ib_user_mad.h>.
 *
 * Every structure is the same for 32-bit and 64-bit callers, and holds pointers
 * as 64-bit numbers. The argument of an ioctl may grow at its end: the kernel
 * takes its size from the ioctl number, reads fields that the caller lacks as
 * zero, and accepts fields that it does not know only if they are zero.
 *
 * An unknown flag, a reserved field that is not zero or a list that is too long
 * gives EINVAL and changes nothing. These ioctls give EOPNOTSUPP if the loaded
 * ib_core is not madcore's, and ENOTTY if the loaded ib_umad is not.
 *
 * Agent IDs are below MADCORE_UMAD_MAX_AGENTS. Higher values in the id field of
 * struct ib_user_mad_hdr are kept for other sources of messages, and appear only
 * on a descriptor that has asked for them.
 */
#ifndef _UAPI_MADCORE_UMAD_H
#define _UAPI_MADCORE_UMAD_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "events.h"
#include "redirect.h"

#define MADCORE_UMAD_MAX_AGENTS		32
#define MADCORE_UMAD_MAX_ATTRIBUTES	4096
#define MADCORE_UMAD_MAX_BATCH		1024

/**
 * enum madcore_umad_agent_flag - options of an agent
 * @MADCORE_UMAD_USER_RMPP: The program sends and receives RMPP packets one by
 *	one, as with IB_USER_MAD_USER_RMPP.
 * @MADCORE_UMAD_FULL_TID: All 64 bits of a request's TID are the program's, and
 *	need not be unique. They come back in the response or the timeout
 *	report. CM messages go out as they are. Not with MADCORE_UMAD_USER_RMPP.
 * @MADCORE_UMAD_IS_SM: The port shows IsSM while the agent is registered. Only
 *	for an agent that receives requests on QP0. Needs CAP_NET_ADMIN in the
 *	initial user namespace.
 * @MADCORE_UMAD_NO_REDIRECT: A redirect is read as the response, and the cache of
 *	redirects is not used.
 * @MADCORE_UMAD_NO_BUSY_RETRY: A BUSY reply is read as the response.
 * @MADCORE_UMAD_NO_PACING: Its requests are never held back, by pacing or flow control,
 *	and its path queries are neither shared nor answered from the cache.
 */
enum madcore_umad_agent_flag {
	MADCORE_UMAD_USER_RMPP = 1 << 0,
	MADCORE_UMAD_FULL_TID = 1 << 1,
	MADCORE_UMAD_IS_SM = 1 << 2,
	MADCORE_UMAD_NO_REDIRECT = 1 << 3,
	MADCORE_UMAD_NO_BUSY_RETRY = 1 << 4,
	MADCORE_UMAD_NO_PACING = 1 << 5,
};

/**
 * struct madcore_umad_agent - the argument of MADCORE_UMAD_REGISTER
 * @id: Set by the kernel, for use in headers and IB_USER_MAD_UNREGISTER_AGENT.
 * @flags: A set of &enum madcore_umad_agent_flag.
 * @qpn: 0 or 1.
 * @mgmt_class: The class of the requests to receive, or 0 to receive only
 *	responses, in which case the fields that describe requests must be zero.
 * @mgmt_class_version: The version of that class.
 * @rmpp_version: 1 to have the kernel run RMPP, or 0.
 * @oui: For classes 0x30 to 0x4f, the vendor, in the lower 24 bits.
 * @method_mask: Method M is bit M % 64 of word M / 64.
 * @attributes: Points to __u16 attribute IDs, in host order, to which the
 *	methods are narrowed. Such a claim outranks another agent's claim on the
 *	whole method, and needs CAP_NET_ADMIN in the initial user namespace.
 * @num_attributes: Up to MADCORE_UMAD_MAX_ATTRIBUTES; 0 claims whole methods.
 * @reserved: Zero.
 *
 * Like IB_USER_MAD_REGISTER_AGENT2, this selects struct ib_user_mad_hdr if it is
 * the descriptor's first registration. A claim that overlaps another gives
 * EINVAL, and the kernel log names the owner.
 */
struct madcore_umad_agent {
	__u32 id;
	__u32 flags;
	__u8 qpn;
	__u8 mgmt_class;
	__u8 mgmt_class_version;
	__u8 rmpp_version;
	__u32 oui;
	__aligned_u64 method_mask[2];
	__aligned_u64 attributes;
	__u32 num_attributes;
	__u32 reserved;
};

/**
 * struct madcore_umad_buffer - one message of a batch
 * @address: Points to a header and a MAD, as for read() and write().
 * @size: The room there for a read; the message's length for a write.
 * @result: Set to what read() or write() would return, or to a negative errno.
 */
struct madcore_umad_buffer {
	__aligned_u64 address;
	__u32 size;
	__s32 result;
};

/**
 * enum madcore_umad_batch_flag - options of a batch
 * @MADCORE_UMAD_DONT_WAIT: A read behaves as if O_NONBLOCK were set. A write
 *	never waits.
 */
enum madcore_umad_batch_flag {
	MADCORE_UMAD_DONT_WAIT = 1 << 0,
};

/**
 * struct madcore_umad_batch - the argument of MADCORE_UMAD_READ and _WRITE
 * @buffers: Points to an array of &struct madcore_umad_buffer.
 * @count: Its length, from 1 to MADCORE_UMAD_MAX_BATCH.
 * @flags: A set of &enum madcore_umad_batch_flag.
 *
 * Buffers are used in order, up to the first that fails; its result says why,
 * and later ones are untouched. A read waits only for its first message, so it
 * often ends with a result of -EAGAIN. The ioctl returns the number of messages
 * moved or, if that is none, fails with the error of the first buffer.
 */
struct madcore_umad_batch {
	__aligned_u64 buffers;
	__u32 count;
	__u32 flags;
};

/**
 * struct madcore_umad_status - what MADCORE_UMAD_QUERY fills in
 * @size: How many bytes the kernel knows of; it zeroes any beyond.
 * @agent_flags: The &enum madcore_umad_agent_flag values that it supports.
 * @queued: Unread MADs that the descriptor did not ask for.
 * @max_queued: The number of those at which more are dropped.
 * @outstanding: Unfinished sends, and unread responses and timeout reports.
 * @max_outstanding: The number of those at which writes give ENOBUFS.
 * @dropped: Messages dropped since the descriptor was opened.
 *
 * A received RMPP message counts once for each 256 bytes.
 */
struct madcore_umad_status {
	__u32 size;
	__u32 agent_flags;
	__u32 queued;
	__u32 max_queued;
	__aligned_u64 outstanding;
	__aligned_u64 max_outstanding;
	__aligned_u64 dropped;
};

/**
 * struct madcore_umad_subscription - the argument of MADCORE_UMAD_SUBSCRIBE
 * @filter: The Notices to get.
 * @queue_length: How many of them may wait to be read; 0 for the most allowed.
 * @flags: Zero.
 *
 * The ioctl returns a new close-on-exec descriptor, which is the subscription. It
 * can be polled, and read() gives as many whole &struct madcore_event as fit.
 * After MADCORE_EVENT_GONE, read() fails with ENODEV and poll() gives POLLHUP.
 */
struct madcore_umad_subscription {
	struct madcore_filter filter;
	__u32 queue_length;
	__u32 flags;
};

/**
 * struct madcore_umad_redirection - the argument of MADCORE_UMAD_REDIRECT
 * @mgmt_class: The class whose requests are redirected: any of QP1 but the CM.
 * @mgmt_class_version: The version of that class.
 * @flags: Zero.
 * @oui: For classes 0x30 to 0x4f, the vendor; otherwise 0.
 * @attributes: Points to __u16 attribute IDs, in host order. These outrank a
 *	redirection of the whole class.
 * @targets: Points to an array of &struct madcore_target. A requester gets the one
 *	whose index is its LID, less the path bits, modulo @num_targets. If that is
 *	QP1 of this port, its requests are served here.
 * @num_attributes: Up to MADCORE_UMAD_MAX_ATTRIBUTES; 0 redirects the whole class.
 * @num_targets: From 1 to MADCORE_MAX_TARGETS.
 *
 * The ioctl needs CAP_NET_ADMIN in the initial user namespace. It returns a new
 * close-on-exec descriptor, and the redirection lasts until that is closed.
 */
struct madcore_umad_redirection {
	__u8 mgmt_class;
	__u8 mgmt_class_version;
	__u16 flags;
	__u32 oui;
	__aligned_u64 attributes;
	__aligned_u64 targets;
	__u32 num_attributes;
	__u32 num_targets;
};

/* The type is RDMA_IOCTL_MAGIC. madcore keeps to the numbers 0xc0 to 0xdf. */
#define MADCORE_UMAD_MAGIC	0x1b
#define MADCORE_UMAD_QUERY	_IOR(MADCORE_UMAD_MAGIC, 0xc0, struct madcore_umad_status)
#define MADCORE_UMAD_REGISTER	_IOWR(MADCORE_UMAD_MAGIC, 0xc1, struct madcore_umad_agent)
#define MADCORE_UMAD_READ	_IOW(MADCORE_UMAD_MAGIC, 0xc2, struct madcore_umad_batch)
#define MADCORE_UMAD_WRITE	_IOW(MADCORE_UMAD_MAGIC, 0xc3, struct madcore_umad_batch)
#define MADCORE_UMAD_SUBSCRIBE	_IOW(MADCORE_UMAD_MAGIC, 0xc4, struct madcore_umad_subscription)
#define MADCORE_UMAD_REDIRECT	_IOW(MADCORE_UMAD_MAGIC, 0xc5, struct madcore_umad_redirection)

#endif
