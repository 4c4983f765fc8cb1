/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The generic netlink family "madcore". Documentation/user-api.rst says which
 * attributes each command takes and gives.
 *
 * Numbers here never change, and new ones are added at the end. Skip attributes
 * and names that you do not know. All values are in host order, but for GIDs
 * and what is as on the wire.
 */
#ifndef _UAPI_MADCORE_NETLINK_H
#define _UAPI_MADCORE_NETLINK_H

#include <linux/types.h>

#include "redirect.h"

#define MADCORE_GENL_NAME	"madcore"
#define MADCORE_GENL_VERSION	1

/* Of a counter, a drop reason or a setting, with its NUL. */
#define MADCORE_NAME_SIZE	32

enum madcore_cmd {
	MADCORE_CMD_UNSPEC,
	MADCORE_CMD_INFO_GET,

	/* Dumps. */
	MADCORE_CMD_PORT_GET,
	MADCORE_CMD_QP_GET,
	MADCORE_CMD_CLASS_GET,
	MADCORE_CMD_AGENT_GET,
	MADCORE_CMD_REDIRECT_GET,
	MADCORE_CMD_OFFER_GET,

	/* These need CAP_NET_ADMIN in the initial user namespace. */
	MADCORE_CMD_SETTING_SET,
	MADCORE_CMD_REDIRECT_ADD,
	MADCORE_CMD_REDIRECT_DEL,
	MADCORE_CMD_REDIRECT_FLUSH,
	MADCORE_CMD_CAPTURE_OPEN,
	MADCORE_CMD_LIMIT_SET,

	/* More dumps. */
	MADCORE_CMD_LIMIT_GET,
	MADCORE_CMD_FAILURE_GET,
	MADCORE_CMD_SOURCE_GET,
	MADCORE_CMD_SUBSCRIBER_GET,

	/* A dump and a request, which both need CAP_NET_ADMIN. */
	MADCORE_CMD_PATH_GET,
	MADCORE_CMD_PATH_FLUSH,
};

/* One set for all commands and all nests. "Many" may be repeated. */
enum madcore_attr {
	MADCORE_A_UNSPEC,
	MADCORE_A_PAD,
	MADCORE_A_VERSION,		/* string */
	MADCORE_A_NAME,			/* string */
	MADCORE_A_COUNT,		/* u64 */

	MADCORE_A_DEVICE_INDEX,		/* u32, as in RDMA_NLDEV_ATTR_DEV_INDEX */
	MADCORE_A_DEVICE_NAME,		/* string, of any bytes */
	MADCORE_A_PORT,			/* u32 */
	MADCORE_A_QPN,			/* u32, of the local QP */

	MADCORE_A_EVENT,		/* many nests: NAME, COUNT */
	MADCORE_A_DROP,			/* many nests: NAME, COUNT */
	MADCORE_A_BUCKET,		/* many nests, in rising order: BELOW_US, COUNT */
	MADCORE_A_BELOW_US,		/* u64; all ones in the last bucket */
	MADCORE_A_TOTAL_US,		/* u64 */
	MADCORE_A_SILENT_PEER,		/* many nests: COUNT, EXCESS, and LID or PATH, GID */
	MADCORE_A_EXCESS,		/* u64 */
	MADCORE_A_LID,			/* u32 */
	MADCORE_A_GID,			/* 16 bytes */
	MADCORE_A_PATH,			/* one byte for each hop of a directed route */

	MADCORE_A_AGENT,		/* u32, the upper half of its requests' TIDs */
	MADCORE_A_MODULE,		/* string */
	MADCORE_A_ROLE,			/* string */
	MADCORE_A_PID,			/* u32; 0 outside the reader's PID namespace */
	MADCORE_A_PROCESS,		/* string, of any bytes */
	MADCORE_A_FLAG,			/* many strings */
	MADCORE_A_OUTSTANDING,		/* u32 */
	MADCORE_A_CLASS,		/* u8 */
	MADCORE_A_CLASS_VERSION,	/* u8 */
	MADCORE_A_OUI,			/* u32 */
	MADCORE_A_METHODS,		/* array of u8 */
	MADCORE_A_ATTRIBUTES,		/* array of u16 */

	MADCORE_A_SETTING,		/* many nests: NAME, VALUE, MIN, MAX and the flags */
	MADCORE_A_VALUE,		/* u32 */
	MADCORE_A_MIN,			/* u32 */
	MADCORE_A_MAX,			/* u32 */
	MADCORE_A_SWITCH,		/* flag: VALUE is an enum madcore_switch */
	MADCORE_A_PER_PORT,		/* flag: a port can have a value of its own */
	MADCORE_A_INHERITED,		/* flag: this port has none */

	MADCORE_A_REDIRECTS,		/* u32 */
	MADCORE_A_SA_WINDOW,		/* u32 */
	MADCORE_A_SA_OUTSTANDING,	/* u32 */
	MADCORE_A_SA_WAITING,		/* u32 */
	MADCORE_A_REMOTE_QPN,		/* u32 */
	MADCORE_A_TARGET,		/* struct madcore_target; many in an offer */
	MADCORE_A_PERMANENT,		/* flag */
	MADCORE_A_EXPIRES_MS,		/* u32 */

	MADCORE_A_CLASSES,		/* array of u8 */
	MADCORE_A_METHOD,		/* u8 */
	MADCORE_A_ATTRIBUTE,		/* u16 */
	MADCORE_A_KINDS,		/* u32: bit N for enum madcore_packet_kind N */
	MADCORE_A_BUFFER_SIZE,		/* u32, in bytes */
	MADCORE_A_FD,			/* u32 */

	MADCORE_A_UID,			/* u32 */
	MADCORE_A_CGROUP,		/* string, of any bytes: a path in the unified hierarchy */
	MADCORE_A_BACKLOG,		/* u32: unread messages or Notices */
	MADCORE_A_FILTER,		/* struct madcore_filter */
	MADCORE_A_SMP_RATE,		/* u32, per second; 0 for no limit */
	MADCORE_A_GS_RATE,		/* u32, likewise */
	MADCORE_A_DEFAULT,		/* u32 */
	MADCORE_A_DEFER,		/* flag: until the port is active, if it lacks the P_Key */

	MADCORE_A_STATE,		/* u8, as in PortInfo */
	MADCORE_A_SM_LID,		/* u32 */
	MADCORE_A_LINK_DOWNS,		/* u32 */
	MADCORE_A_AGE_MS,		/* u64: since a counter last rose */

	MADCORE_A_SEQUENCE,		/* u64 */
	MADCORE_A_TIME_NS,		/* u64, CLOCK_REALTIME */
	MADCORE_A_HEADER,		/* the 24 bytes of a MAD's header, as on the wire */
	MADCORE_A_SUBJECT_GID,		/* 16 bytes */
	MADCORE_A_SUBJECT_LID,		/* u32 */
	MADCORE_A_ATTEMPTS,		/* u32 */
	MADCORE_A_LATE_US,		/* u64 */
	MADCORE_A_TID,			/* u64; if it fits in 32 bits, only those are compared */
	MADCORE_A_STATUS,		/* u32: a MAD's status, or MADCORE_ANY_ERROR */
	MADCORE_A_PATH_RECORD,		/* 64 bytes, as on the wire */

	__MADCORE_A_END
};

enum madcore_switch {
	MADCORE_SWITCH_OFF,
	MADCORE_SWITCH_ON,
	MADCORE_SWITCH_AUTO,
};

#define MADCORE_ANY_ERROR		(1 << 16)
/* Of the cgroup of a limit, without its NUL. */
#define MADCORE_CGROUP_MAX		254

#define MADCORE_MAX_CAPTURES		16
#define MADCORE_CAPTURE_BUFFER_MIN	(1 << 12)
#define MADCORE_CAPTURE_BUFFER_DEFAULT	(1 << 22)
#define MADCORE_CAPTURE_BUFFER_MAX	(1 << 26)
/* No record of a capture is longer. */
#define MADCORE_PACKET_SIZE_MAX		4096

/**
 * enum madcore_packet_kind - what happened to a packet
 * @MADCORE_PACKET_RECEIVED: It came, and nothing has been decided yet.
 * @MADCORE_PACKET_SENT: It went to the hardware, or to its own port.
 * @MADCORE_PACKET_DROPPED: It was dropped. If it came whole, it has been shown
 *	as received too.
 * @MADCORE_PACKET_FAILED: No packet, but the end of a send that has failed: its
 *	header, with the status of any reply. Only shown if MADCORE_A_KINDS asks.
 */
enum madcore_packet_kind {
	MADCORE_PACKET_RECEIVED,
	MADCORE_PACKET_SENT,
	MADCORE_PACKET_DROPPED,
	MADCORE_PACKET_FAILED,
};

/**
 * struct madcore_packet - the start of each record that is read from a capture
 * @size: Of the whole record; a multiple of 8.
 * @mad_offset: Where in the record the MAD starts. This structure may grow.
 * @mad_length: How much of the MAD there is; of some drops, only the header.
 * @time_ns: CLOCK_REALTIME.
 * @missed: The packets that had found the buffer full when this one was read.
 *	The last record that can be read therefore has the total.
 * @device_index: The local device.
 * @port: Its port.
 * @agent: The agent that sent it or is to get it, or 0.
 * @local_lid: The port's LID, with the packet's path bits, or 0 if that is not known.
 * @local_qpn: The local QP.
 * @remote_lid: The far end's LID, or 0 if that is not known.
 * @remote_qpn: The far end's QP.
 * @qkey: The Q_Key, if it is known.
 * @pkey: The P_Key, from the port's table.
 * @kind: An &enum madcore_packet_kind.
 * @sl: The service level.
 * @has_grh: 1 if @grh is valid.
 * @reserved: Zero.
 * @grh: The GRH in its wire format, as far as the layer can tell it.
 * @reason: For a drop, the name of its reason; for a failure, that of its counter.
 */
struct madcore_packet {
	__u32 size;
	__u16 mad_offset;
	__u16 mad_length;
	__aligned_u64 time_ns;
	__aligned_u64 missed;
	__u32 device_index;
	__u32 port;
	__u32 agent;
	__u32 local_lid;
	__u32 local_qpn;
	__u32 remote_lid;
	__u32 remote_qpn;
	__u32 qkey;
	__u16 pkey;
	__u8 kind;
	__u8 sl;
	__u8 has_grh;
	__u8 reserved[3];
	__u8 grh[40];
	char reason[MADCORE_NAME_SIZE];
};

#endif
