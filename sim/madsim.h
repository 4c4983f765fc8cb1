/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A simulated adapter, as its peer sees it. The peer is whatever sits at the
 * other end of the cables: it creates the device, is handed every packet that
 * leaves, injects those that arrive, and plays the firmware.
 *
 * A device's life is madsim_create(), madsim_plug(), madsim_unplug() and
 * madsim_destroy(), which sleep and which the peer must not overlap. Every
 * other function here works in any context from create to destroy, inside the
 * peer's own operations too, and never calls the peer.
 */
#ifndef MADSIM_H
#define MADSIM_H

#include <rdma/ib_mad.h>
#include <rdma/ib_verbs.h>

#define MADSIM_MAX_PORTS	8
#define MADSIM_MAX_PKEYS	128
#define MADSIM_MAX_GIDS		32
#define MADSIM_MAX_PAYLOAD	4096

#define MADSIM_VENDOR_MELLANOX	0x0002c9
#define MADSIM_DEVICE_TAVOR	0x5a44
#define MADSIM_DEVICE_CONNECTX6	0x101b

struct madsim_dev;

/**
 * enum madsim_model - what an adapter is
 * @MADSIM_SOFTWARE_HCA: an RDMA driver of our own, with no hardware behind it
 * @MADSIM_CONNECTX: a PCI function for mlx5_core and mlx5_ib, which must be loaded. It has one
 *	or two InfiniBand ports with 128 P_Keys and 8 GIDs, and the driver names it. Of the
 *	configuration, it takes the description, the GUIDs, nr_ports, plain_qp1 and quiet.
 * @MADSIM_CONNECTX_VF: the same as a virtual function, which cannot use QP0 and gets only
 *	packets with a GRH
 * @MADSIM_NR_MODELS: their number
 */
enum madsim_model {
	MADSIM_SOFTWARE_HCA,
	MADSIM_CONNECTX,
	MADSIM_CONNECTX_VF,
	MADSIM_NR_MODELS
};

/**
 * enum madsim_port_kind - what a port tells the RDMA core that it can do
 * @MADSIM_PORT_IB: InfiniBand, with QP0 and QP1
 * @MADSIM_PORT_OPA: Omni-Path, with QP0, QP1 and MADs of 2048 bytes
 * @MADSIM_PORT_ROCE: RoCE v1 and v2, with QP1 only. The core derives its GIDs
 *	from the loopback interface.
 * @MADSIM_PORT_QP0_ONLY: InfiniBand without the CM and SA capabilities
 * @MADSIM_PORT_QP1_ONLY: InfiniBand without the SMI capability
 * @MADSIM_PORT_NO_MAD: no management service at all, as on iWARP
 */
enum madsim_port_kind {
	MADSIM_PORT_IB,
	MADSIM_PORT_OPA,
	MADSIM_PORT_ROCE,
	MADSIM_PORT_QP0_ONLY,
	MADSIM_PORT_QP1_ONLY,
	MADSIM_PORT_NO_MAD,
};

/**
 * struct madsim_config - what is fixed for a device's life; zero is a default
 * @model: the software HCA
 * @name: the device's name, which may hold "%d"; "madsim%d"
 * @node_desc: its description; "madsim"
 * @node_guid: its GUID; one made up
 * @sys_image_guid: its system image GUID; @node_guid
 * @vendor_id: MADSIM_VENDOR_MELLANOX for a Tavor
 * @device_id: MADSIM_DEVICE_TAVOR for a Tavor
 * @driver_id: the driver that the software HCA claims to be; unknown
 * @nr_ports: physical ports, up to MADSIM_MAX_PORTS; 1
 * @kind: by port number. A switch has only port 0.
 * @nr_pkeys: length of each P_Key table, up to MADSIM_MAX_PKEYS; 16
 * @nr_gids: length of each GID table, up to MADSIM_MAX_GIDS; 8
 * @max_qp_wr: the deepest work queue; 16384
 * @snap_len: how much of a packet that leaves is read for the peer; all of it
 * @is_switch: the QPs and attributes are on port 0, and packets use the rest
 * @real_dma: register a DMA device, and reach buffers by DMA address only
 * @full_query_ah: report an AH's port and path bits, which mlx5 does not (C158)
 * @plain_qp1: QP1 is one QP. On mlx5 it sends through hidden ones, which its state does not
 *	reach (C155), and which a failed send stops for good.
 * @sm_change_event: raise IB_EVENT_SM_CHANGE, which mlx5 does not
 * @length_without_grh: a completion's byte_len leaves out the GRH, as on qedr and pvrdma
 * @two_sges: a send must have two SGEs, as on pvrdma
 * @no_reset: RESET leads to the error state, where receives are flushed late, as on irdma
 * @receives_overtake: a receive that fails completes ahead of older ones, as on bnxt_re
 * @bad_reset: RESET is a violation, as the queues of bnxt_re and qedr keep their state
 * @create_once: a port's QP0 or QP1 cannot be created twice, as on hfi1, qib, ocrdma and rxe
 * @qp0_owns_link: stopping QP0 takes the link down, as on mlx4 and mthca
 * @trap_agent: like mlx4, the driver has an agent of its own. It sends each new SM a trap.
 * @quiet: count violations without a WARN, to test the checks themselves
 */
struct madsim_config {
	enum madsim_model model;
	const char *name;
	const char *node_desc;
	__be64 node_guid;
	__be64 sys_image_guid;
	u32 vendor_id;
	u32 device_id;
	enum rdma_driver_id driver_id;
	u32 nr_ports;
	enum madsim_port_kind kind[MADSIM_MAX_PORTS + 1];
	u32 nr_pkeys;
	u32 nr_gids;
	u32 max_qp_wr;
	u32 snap_len;
	bool is_switch;
	bool real_dma;
	bool full_query_ah;
	bool plain_qp1;
	bool sm_change_event;
	bool length_without_grh;
	bool two_sges;
	bool no_reset;
	bool receives_overtake;
	bool bad_reset;
	bool create_once;
	bool qp0_owns_link;
	bool trap_agent;
	bool quiet;
};

/**
 * struct madsim_packet - one datagram on a cable
 * @port: the physical port that it leaves or enters by
 * @slid: source LID, with the path bits. Permissive when a directed-route SMP
 *	is sent to the permissive LID.
 * @dlid: destination LID. A receiver takes its path bits and checks nothing.
 * @src_qpn: source QP
 * @dest_qpn: destination QP, or IB_MULTICAST_QPN for the group in @grh
 * @qkey: Q_Key; QP0 does not check it
 * @pkey: P_Key; QP0 does not check it
 * @pkey_index: where the sender found @pkey; see also @forge_pkey_index
 * @forge_pkey_index: the receiver reports @pkey_index and ignores @pkey
 * @sl: service level
 * @has_grh: @grh is valid
 * @grh: the GRH. For RoCE v2 over IPv4 it ends with the IPv4 header instead.
 * @network_type: what @grh holds; RoCE only
 * @vlan_id: the VLAN, or 0 for none; RoCE only
 * @len: bytes at @data, up to MADSIM_MAX_PAYLOAD
 * @data: the payload
 */
struct madsim_packet {
	u32 port;
	u32 slid;
	u32 dlid;
	u32 src_qpn;
	u32 dest_qpn;
	u32 qkey;
	u16 pkey;
	u16 pkey_index;
	bool forge_pkey_index;
	u8 sl;
	bool has_grh;
	struct ib_grh grh;
	enum rdma_network_type network_type;
	u16 vlan_id;
	u32 len;
	const void *data;
};

/**
 * struct madsim_mad_call - the arguments of the process_mad verb
 * @flags: IB_MAD_IGNORE_MKEY and the like
 * @port: the port
 * @wc: the receive completion; NULL when the core reads counters
 * @grh: the GRH area, or NULL
 * @in: the MAD
 * @out: the reply
 * @out_size: the room at @out, and on return the length of an OPA reply
 * @out_pkey_index: on return, the P_Key index of an OPA reply
 */
struct madsim_mad_call {
	int flags;
	u32 port;
	const struct ib_wc *wc;
	const struct ib_grh *grh;
	const struct ib_mad *in;
	struct ib_mad *out;
	size_t *out_size;
	u16 *out_pkey_index;
};

/**
 * struct madsim_peer_ops - how a device calls its peer
 *
 * All but @polled_all run in process context, and all only from the start of
 * madsim_plug() to the end of madsim_unplug(). Their first argument is the one
 * that was given to madsim_create(). Only @transmit is required.
 *
 * @transmit: a packet leaves; it is valid until the call returns. Calls come
 *	one at a time per device, so a long sleep stalls every send queue.
 *	Returns the send's status. Any but IB_WC_SUCCESS puts the QP in the
 *	send-queue-error state and flushes the sends behind this one.
 * @process_mad: the verb, with its IB_MAD_RESULT_* result. It may sleep, and
 *	calls may overlap. madsim_plug() already uses it. If NULL, the device
 *	does not have the verb.
 * @modify_port: the host wants the capability mask to become @cap_flags, as
 *	for IsSM. It may sleep. Returns 0, upon which the device stores the
 *	mask, or a negative errno.
 * @multicast: a QP has joined or left a group.
 * @sent_all: a send queue has nothing more to send for now. Calls take turns
 *	with those of @transmit. madsim_set_send_mode() causes one.
 * @polled_all: the host has armed an empty completion queue, in any context.
 */
struct madsim_peer_ops {
	enum ib_wc_status (*transmit)(void *peer, const struct madsim_packet *packet);
	int (*process_mad)(void *peer, const struct madsim_mad_call *call);
	int (*modify_port)(void *peer, u32 port, u32 cap_flags);
	void (*multicast)(void *peer, u32 port, const union ib_gid *mgid, u16 mlid, bool join);
	void (*sent_all)(void *peer);
	void (*polled_all)(void *peer);
};

/**
 * enum madsim_send_mode - how far a send queue gets
 * @MADSIM_SEND_RUN: sends leave and complete
 * @MADSIM_SEND_HOLD: sends leave, but their completions are held back
 * @MADSIM_SEND_STALL: nothing leaves and nothing completes
 */
enum madsim_send_mode {
	MADSIM_SEND_RUN,
	MADSIM_SEND_HOLD,
	MADSIM_SEND_STALL,
};

/**
 * struct madsim_counts - a device's live objects, and totals since its creation
 * @pds: protection domains
 * @cqs: completion queues
 * @qps: queue pairs, but for the hidden ones of mlx5_ib
 * @ahs: address handles; a ConnectX never sees them
 * @recvs: receives posted and not yet used
 * @sends: sends posted and not yet completed
 * @transmitted: total of packets handed to the peer
 * @received: total of packets put in a receive buffer
 * @dropped: total of packets that madsim_receive() turned away
 * @failed_verbs: total of calls that madsim_fail_verb() made fail
 * @violations: total of verbs that hardware would refuse or be harmed by
 */
struct madsim_counts {
	u32 pds;
	u32 cqs;
	u32 qps;
	u32 ahs;
	u32 recvs;
	u32 sends;
	u64 transmitted;
	u64 received;
	u64 dropped;
	u64 failed_verbs;
	u64 violations;
};

/**
 * madsim_create() - make a device that the RDMA core does not know of yet
 * @config: copied, strings included
 * @ops: must outlive the device
 * @peer: passed to @ops
 *
 * Each port starts in the INIT state with its link up, LID 0, P_Key 0xffff at
 * index 0, and a GID of the default prefix and the node GUID plus its number.
 *
 * Return: the device or an error pointer.
 */
struct madsim_dev *madsim_create(const struct madsim_config *config,
				 const struct madsim_peer_ops *ops, void *peer);

/**
 * madsim_plug() - register a device with the RDMA core, once in its life
 * @dev: the device
 *
 * Return: 0 or a negative errno.
 */
int madsim_plug(struct madsim_dev *dev);

/**
 * madsim_unplug() - remove a device
 * @dev: the device; nothing happens unless it is plugged in
 *
 * All sends complete, whatever their queue's mode, unless the device has stalled or vanished.
 */
void madsim_unplug(struct madsim_dev *dev);

/**
 * madsim_destroy() - unplug a device and free it
 * @dev: the device
 */
void madsim_destroy(struct madsim_dev *dev);

/**
 * madsim_ib_device() - the device as kernel clients know it
 * @dev: the device
 *
 * Return: a pointer that is valid until madsim_destroy(). A ConnectX has none until it is
 * plugged in, and a new one after each reset.
 */
struct ib_device *madsim_ib_device(struct madsim_dev *dev);

/**
 * madsim_receive() - a packet arrives
 * @dev: the device
 * @packet: copied before the call returns
 *
 * Return: 0, or why it was dropped: -EINVAL for no such port, -ENOENT for no
 * QP that is ready to receive, -EACCES for a wrong P_Key or Q_Key, -ENOBUFS
 * for an empty receive queue, -EMSGSIZE for a buffer that is too small.
 */
int madsim_receive(struct madsim_dev *dev, const struct madsim_packet *packet);

/**
 * madsim_receive_train() - packets arrive that differ only in their payloads
 * @dev: the device
 * @packet: the first. The other payloads follow its own in memory.
 * @count: how many there are; only one if it is multicast
 *
 * Return: 0, or as madsim_receive() for the first to be dropped, and with it the rest.
 */
int madsim_receive_train(struct madsim_dev *dev, const struct madsim_packet *packet, u32 count);

/**
 * madsim_get_port() - read a port's attributes
 * @dev: the device
 * @port: the port
 * @attr: filled in
 *
 * Return: 0, or -EINVAL for no such port.
 */
int madsim_get_port(struct madsim_dev *dev, u32 port, struct ib_port_attr *attr);

/**
 * madsim_set_port() - change a port's attributes
 * @dev: the device
 * @port: the port
 * @attr: what madsim_get_port() gave, edited. The table lengths are ignored.
 *
 * Raises PORT_ACTIVE, PORT_ERR and LID_CHANGE as the differences call for. A new SM raises
 * none by default. The state is only reported: packets pass in any state.
 *
 * Return: 0, or -EINVAL for no such port or an LMC above 7.
 */
int madsim_set_port(struct madsim_dev *dev, u32 port, const struct ib_port_attr *attr);

/**
 * madsim_set_gid() - change a GID, raising GID_CHANGE if it differs
 * @dev: the device
 * @port: the port
 * @index: the table entry
 * @gid: its value
 *
 * Return: 0, or -EINVAL for no such port or entry.
 */
int madsim_set_gid(struct madsim_dev *dev, u32 port, u32 index, const union ib_gid *gid);

/**
 * madsim_set_pkeys() - change P_Keys, raising PKEY_CHANGE if any differs
 * @dev: the device
 * @port: the port
 * @first: the first table entry
 * @pkeys: their values
 * @count: how many
 *
 * Return: 0, or -EINVAL for no such port or entry.
 */
int madsim_set_pkeys(struct madsim_dev *dev, u32 port, u32 first, const u16 *pkeys, u32 count);

/**
 * madsim_port_event() - raise an event that no attribute shows
 * @dev: the device
 * @port: the port
 * @event: such as IB_EVENT_CLIENT_REREGISTER
 *
 * Return: 0, -EINVAL for no such port, or -EOPNOTSUPP if the model has no such event.
 */
int madsim_port_event(struct madsim_dev *dev, u32 port, enum ib_event_type event);

/**
 * madsim_get_counts() - take a consistent snapshot of the counters
 * @dev: the device
 *
 * Return: the snapshot.
 */
struct madsim_counts madsim_get_counts(struct madsim_dev *dev);

/**
 * madsim_set_send_mode() - stall a send queue, hold its completions, or run it
 * @dev: the device
 * @port: the port
 * @qpn: the QP. One that is created in its place starts out running.
 * @mode: the new mode. A flush gets through in any mode.
 *
 * Return: 0, or -ENOENT for no such QP.
 */
int madsim_set_send_mode(struct madsim_dev *dev, u32 port, u32 qpn, enum madsim_send_mode mode);

/**
 * madsim_stall() - let no send of a device leave or complete, not even as flushed
 * @dev: the device, with its future QPs
 * @stalled: false to let it go on
 */
void madsim_stall(struct madsim_dev *dev, bool stalled);

/**
 * madsim_vanish() - pull the card, so that it neither sends, receives nor takes commands
 * @dev: the device, which is still to be unplugged
 */
void madsim_vanish(struct madsim_dev *dev);

/**
 * madsim_crash() - stop the firmware of a ConnectX, and have it ask for a reset
 * @dev: the device
 *
 * Return: 0, -ENODEV if it is not running, or -EOPNOTSUPP for the software HCA.
 */
int madsim_crash(struct madsim_dev *dev);

/* A ConnectX sees no verbs, so the next four functions are for the software HCA alone. */

/**
 * madsim_overlook_posts() - let sends gather, so that they leave together
 * @dev: the device
 * @port: the port
 * @qpn: the QP
 * @count: how many of the next posts do not wake the device. The one after
 *	them does, and so do madsim_set_send_mode() and a flush.
 *
 * Return: 0, or -ENOENT for no such QP.
 */
int madsim_overlook_posts(struct madsim_dev *dev, u32 port, u32 qpn, u32 count);

/**
 * madsim_send_now() - send what a QP has in the caller's thread, not in the device's
 * @dev: the device
 * @port: the port
 * @qpn: the QP, which the caller keeps from being destroyed
 *
 * Context: Process context, with interrupts on.
 */
void madsim_send_now(struct madsim_dev *dev, u32 port, u32 qpn);

/**
 * madsim_refuse_sends() - make ib_post_send() fail
 * @dev: the device
 * @port: the port
 * @qpn: the QP
 * @count: how many of the next work requests to refuse
 * @error: the negative errno to refuse them with
 *
 * Return: 0, or -ENOENT for no such QP.
 */
int madsim_refuse_sends(struct madsim_dev *dev, u32 port, u32 qpn, u32 count, int error);

/* The verbs that can be made to fail. A post counts once for each work request. */
enum madsim_verb {
	MADSIM_ALLOC_PD,
	MADSIM_CREATE_CQ,
	MADSIM_CREATE_QP,
	MADSIM_MODIFY_QP,
	MADSIM_DESTROY_QP,
	MADSIM_CREATE_AH,
	MADSIM_QUERY_AH,
	MADSIM_POST_SEND,
	MADSIM_POST_RECV,
	MADSIM_QUERY_PORT,
	MADSIM_QUERY_PKEY,
	MADSIM_MODIFY_PORT,
	MADSIM_NR_VERBS
};

/**
 * madsim_fail_verb() - make a verb fail, on any port or QP of a device
 * @dev: the device, which need not be plugged in yet
 * @verb: the verb; this replaces what was asked for it before
 * @skip: how many calls to leave alone first
 * @count: how many to fail after those; 0 for none
 * @error: the negative errno to fail them with
 *
 * Return: 0, or -EINVAL for no such verb or an @error that is not negative.
 */
int madsim_fail_verb(struct madsim_dev *dev, enum madsim_verb verb, u32 skip, u32 count,
		     int error);

/**
 * madsim_fail_receive() - complete the oldest receive with an error
 * @dev: the device
 * @port: the port
 * @qpn: the QP, whose state does not change
 * @status: the completion's status
 *
 * Return: 0, -ENOENT for no such QP, or -ENOBUFS for an empty receive queue.
 */
int madsim_fail_receive(struct madsim_dev *dev, u32 port, u32 qpn, enum ib_wc_status status);

/**
 * madsim_break_qp() - put a QP in the error state and raise IB_EVENT_QP_FATAL
 * @dev: the device
 * @port: the port
 * @qpn: the QP
 *
 * Return: 0, or -ENOENT for no such QP.
 */
int madsim_break_qp(struct madsim_dev *dev, u32 port, u32 qpn);

#endif
