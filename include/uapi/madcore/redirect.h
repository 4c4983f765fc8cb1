/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* Redirecting requests, as kernel clients and user programs both ask for it. */
#ifndef _UAPI_MADCORE_REDIRECT_H
#define _UAPI_MADCORE_REDIRECT_H

#include <linux/types.h>

#define MADCORE_MAX_TARGETS	256

/**
 * enum madcore_target_flag - which values of a target are not the request's
 * @MADCORE_TARGET_SL: The service level is the target's.
 * @MADCORE_TARGET_FLOW: The traffic class and the flow label are the target's.
 */
enum madcore_target_flag {
	MADCORE_TARGET_SL = 1 << 0,
	MADCORE_TARGET_FLOW = 1 << 1,
};

/**
 * struct madcore_target - where a requester is sent; numbers in host order
 * @gid: The requester uses a GRH with this GID, or none if it is zero.
 * @lid: A unicast LID. If it is 0, the requester asks the SA for that of @gid.
 *	With both zero the target is this port, at the LID that the request came
 *	to, and at its GID too if the request had a GRH.
 * @qpn: The QP, from 1 to 0xfffffe.
 * @qkey: Its Q_Key, or 0 for that of QP1. No other may have the top bit set.
 * @flow_label: With MADCORE_TARGET_FLOW; 20 bits.
 * @pkey: The P_Key, or 0 for that of the request.
 * @sl: With MADCORE_TARGET_SL; 4 bits.
 * @traffic_class: With MADCORE_TARGET_FLOW.
 * @flags: A set of &enum madcore_target_flag. A value without its flag is zero.
 */
struct madcore_target {
	__u8 gid[16];
	__u32 lid;
	__u32 qpn;
	__u32 qkey;
	__u32 flow_label;
	__u16 pkey;
	__u8 sl;
	__u8 traffic_class;
	__u32 flags;
};

#endif
