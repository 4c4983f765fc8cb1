/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* Fabric events, as kernel clients and user programs both see them. */
#ifndef _UAPI_MADCORE_EVENTS_H
#define _UAPI_MADCORE_EVENTS_H

#include <linux/types.h>

#define MADCORE_ANY_LID		0xffff
#define MADCORE_ANY_TYPE	0xffff
#define MADCORE_ANY_NUMBER	0xffff
#define MADCORE_ANY_PRODUCER	0xffffff

/* The generic traps that have a subject: a port for the first two, else a group. */
#define MADCORE_TRAP_PORT_UP		64
#define MADCORE_TRAP_PORT_DOWN		65
#define MADCORE_TRAP_GROUP_CREATED	66
#define MADCORE_TRAP_GROUP_DELETED	67

/**
 * struct madcore_filter - which Notices a subscriber wants; numbers in host order
 * @issuer_gid: The issuer, or zero to go by LID. The SM issues traps 64 to 67.
 * @subject_gid: The port or group that a trap from 64 to 67 is about, or zero
 *	for any. If it is set, no other trap matches.
 * @producer: ProducerType, or VendorID, or MADCORE_ANY_PRODUCER.
 * @lid_begin: The issuer's lowest LID, or MADCORE_ANY_LID. With @issuer_gid,
 *	that or 0.
 * @lid_end: Its highest LID, or 0 for just @lid_begin.
 * @type: The Notice's type, from 0 to 127, or MADCORE_ANY_TYPE.
 * @number: TrapNumber, or DeviceID, or MADCORE_ANY_NUMBER.
 * @generic: 1 for generic Notices, 0 for those of vendors.
 * @reserved: Zero.
 */
struct madcore_filter {
	__u8 issuer_gid[16];
	__u8 subject_gid[16];
	__u32 producer;
	__u16 lid_begin;
	__u16 lid_end;
	__u16 type;
	__u16 number;
	__u8 generic;
	__u8 reserved[3];
};

/* Initializes a filter for one generic trap, or MADCORE_ANY_NUMBER, from anywhere. */
#define MADCORE_TRAP_FILTER(trap) {		\
	.producer = MADCORE_ANY_PRODUCER,	\
	.lid_begin = MADCORE_ANY_LID,		\
	.type = MADCORE_ANY_TYPE,		\
	.number = (trap),			\
	.generic = 1,				\
}

#define MADCORE_NOTICE_GENERIC	0x80
#define MADCORE_NOTICE_TYPE	0x7f
/* Where in the details traps 64 to 67 have their subject's GID. */
#define MADCORE_NOTICE_SUBJECT	6

/**
 * struct madcore_notice - the Notice attribute, as it is on the wire
 * @generic_type: MADCORE_NOTICE_GENERIC, and the type under MADCORE_NOTICE_TYPE.
 * @producer: ProducerType or VendorID, the high byte first.
 * @number: TrapNumber or DeviceID.
 * @issuer_lid: The issuer's LID.
 * @toggle_count: NoticeToggle and NoticeCount.
 * @details: Depends on the trap.
 * @issuer_gid: The issuer's GID.
 */
struct madcore_notice {
	__u8 generic_type;
	__u8 producer[3];
	__be16 number;
	__be16 issuer_lid;
	__be16 toggle_count;
	__u8 details[54];
	__u8 issuer_gid[16];
};

/**
 * enum madcore_event_type - what a subscriber is told; ignore types you do not know
 * @MADCORE_EVENT_NOTICE: A Notice matched the filter.
 * @MADCORE_EVENT_ACCEPTED: The SA reports matching Notices from now on.
 * @MADCORE_EVENT_REFUSED: The SA will not report them. It is asked again from
 *	time to time, so MADCORE_EVENT_ACCEPTED may still follow.
 * @MADCORE_EVENT_MISSED: The subscription was interrupted, and the SA has now
 *	accepted it again. Notices may have been missed in between. Or the
 *	Notice before this event was older than one that had come already.
 * @MADCORE_EVENT_LOST: Notices were dropped because the queue was full.
 * @MADCORE_EVENT_GONE: The device was removed. This is the last event.
 */
enum madcore_event_type {
	MADCORE_EVENT_NOTICE,
	MADCORE_EVENT_ACCEPTED,
	MADCORE_EVENT_REFUSED,
	MADCORE_EVENT_MISSED,
	MADCORE_EVENT_LOST,
	MADCORE_EVENT_GONE,
};

/**
 * struct madcore_event - one event; the fields of other types are zero
 * @type: An &enum madcore_event_type.
 * @status: For MADCORE_EVENT_REFUSED, the MAD status of the SA's answer.
 * @lost: For MADCORE_EVENT_LOST, how many since the last such event.
 * @notice: For MADCORE_EVENT_NOTICE.
 */
struct madcore_event {
	__u32 type;
	__u32 status;
	__aligned_u64 lost;
	struct madcore_notice notice;
};

#endif
