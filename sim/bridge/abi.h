/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * Each open file of /dev/madsim is one adapter with one InfiniBand port.
 *
 * CREATE it, SET_PORT, start reading, and PLUG it in from another thread:
 * registration already makes calls. Closing the file unplugs it. read() gives
 * one struct bridge_message and write() takes one struct bridge_packet; both
 * end after the packet's last byte of payload.
 *
 * The module and its program are built together, so this is not a stable ABI.
 */
#ifndef MADSIM_BRIDGE_ABI_H
#define MADSIM_BRIDGE_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define BRIDGE_DEVICE_NAME	"madsim"
#define BRIDGE_MAD_SIZE		256
#define BRIDGE_MAX_PAYLOAD	4096
#define BRIDGE_NR_PKEYS		64

/* As enum madsim_model. */
enum bridge_model {
	BRIDGE_SOFTWARE_HCA,
	BRIDGE_CONNECTX,
	BRIDGE_CONNECTX_VF,
};

/*
 * @name must end in a NUL. @node_desc need not, as on the wire. A ConnectX is named by its
 * driver, and PLUG fails with EBADSLT if that is not @name.
 */
struct bridge_identity {
	char name[64];
	char node_desc[64];
	__be64 node_guid;
	__be64 sys_image_guid;
	__u32 vendor_id;
	__u32 device_id;
	__u32 model;
	__u32 reserved;
};

/* Values are those of struct ib_port_attr. Differences raise port events. */
struct bridge_port {
	__be64 subnet_prefix;
	__be64 guid;
	__u32 cap_flags;
	__u16 lid;
	__u16 sm_lid;
	__u16 active_speed;
	__u8 active_width;
	__u8 state;
	__u8 phys_state;
	__u8 lmc;
	__u8 sm_sl;
	__u8 subnet_timeout;
	__u16 pkeys[BRIDGE_NR_PKEYS];
};

struct bridge_grh {
	__u8 head[8];
	__u8 sgid[16];
	__u8 dgid[16];
};

/* See struct madsim_packet. */
struct bridge_packet {
	__u32 src_qpn;
	__u32 dest_qpn;
	__u32 qkey;
	__u16 slid;
	__u16 dlid;
	__u16 pkey;
	__u16 len;
	__u8 sl;
	__u8 has_grh;
	__u16 reserved;
	struct bridge_grh grh;
	__u8 data[BRIDGE_MAX_PAYLOAD];
};

/**
 * enum bridge_message_type - what read() gives
 * @BRIDGE_TRANSMIT: the packet leaves the port
 * @BRIDGE_CALL_MAD: the packet's payload is a Get or Set for the port's SMA or PMA
 * @BRIDGE_CALL_CAPS: the host wants the capability mask to become cap_flags
 *
 * The caller of a call sleeps until BRIDGE_IOC_ANSWER repeats its call_id.
 */
enum bridge_message_type {
	BRIDGE_TRANSMIT,
	BRIDGE_CALL_MAD,
	BRIDGE_CALL_CAPS,
};

struct bridge_message {
	__u32 type;
	__u32 call_id;
	__u32 cap_flags;
	__u32 reserved;
	struct bridge_packet packet;
};

/**
 * enum bridge_verdict - the outcome of a call
 * @BRIDGE_DONE: it was carried out, and a MAD's reply is in the answer
 * @BRIDGE_NOT_MINE: the firmware leaves this MAD to the host's agents
 * @BRIDGE_FAILED: it could not be carried out
 */
enum bridge_verdict {
	BRIDGE_DONE,
	BRIDGE_NOT_MINE,
	BRIDGE_FAILED,
};

struct bridge_answer {
	__u32 call_id;
	__u32 verdict;
	__u8 mad[BRIDGE_MAD_SIZE];
};

/**
 * enum bridge_fault - what can go wrong with an adapter; see madsim.h
 * @BRIDGE_FAIL_SEND: the next send on QP1 completes with an error
 * @BRIDGE_BREAK_QP0: QP0 goes into the error state
 * @BRIDGE_BREAK_QP1: so does QP1
 * @BRIDGE_STALL: no send moves any more
 * @BRIDGE_RESUME: they move again
 * @BRIDGE_CRASH: the firmware stops, and asks for a reset
 * @BRIDGE_VANISH: the card is pulled
 */
enum bridge_fault {
	BRIDGE_FAIL_SEND,
	BRIDGE_BREAK_QP0,
	BRIDGE_BREAK_QP1,
	BRIDGE_STALL,
	BRIDGE_RESUME,
	BRIDGE_CRASH,
	BRIDGE_VANISH,
};

#define BRIDGE_IOC_MAGIC	0x1b
#define BRIDGE_IOC_CREATE	_IOW(BRIDGE_IOC_MAGIC, 0xe0, struct bridge_identity)
#define BRIDGE_IOC_SET_PORT	_IOW(BRIDGE_IOC_MAGIC, 0xe1, struct bridge_port)
#define BRIDGE_IOC_PLUG		_IO(BRIDGE_IOC_MAGIC, 0xe2)
#define BRIDGE_IOC_ANSWER	_IOW(BRIDGE_IOC_MAGIC, 0xe3, struct bridge_answer)
/* Raise IB_EVENT_CLIENT_REREGISTER. */
#define BRIDGE_IOC_REREGISTER	_IO(BRIDGE_IOC_MAGIC, 0xe4)
/* How many packets were dropped because the file was not read. */
#define BRIDGE_IOC_OVERRUNS	_IOR(BRIDGE_IOC_MAGIC, 0xe5, __u64)
/* The argument is an enum bridge_fault. */
#define BRIDGE_IOC_FAULT	_IO(BRIDGE_IOC_MAGIC, 0xe6)

#endif
