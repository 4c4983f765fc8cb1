/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The scripted peer: a device whose cables end in a test.
 *
 * A packet that the host sends meets the peer's rules. What survives goes down
 * the port's cable if it has one, and otherwise waits for madsim_peer_take().
 * To forge a packet, pass it to madsim_receive(); the faults of queues are in
 * madsim.h too. The functions here sleep unless they say otherwise.
 */
#ifndef MADSIM_PEER_H
#define MADSIM_PEER_H

#include "madsim.h"

/* Packets that a peer holds, captured or delayed; more are counted as lost. */
#define MADSIM_PEER_MAX_HELD	16384
#define MADSIM_PEER_MAX_RULES	16
/* Port N starts out with the LID N * MADSIM_PEER_LID_STEP + MADSIM_PEER_BASE_LID. */
#define MADSIM_PEER_BASE_LID	0x100
#define MADSIM_PEER_LID_STEP	0x10

struct madsim_peer;

/**
 * struct madsim_firmware - how a scripted device answers process_mad
 * @process_mad: replaces madsim_peer_answer(), which it may call
 * @context: passed to it
 * @absent: the device does not have the verb
 */
struct madsim_firmware {
	int (*process_mad)(void *context, const struct madsim_mad_call *call);
	void *context;
	bool absent;
};

/**
 * enum madsim_action - what a rule does to a packet
 * @MADSIM_DROP: lose it
 * @MADSIM_DELAY: pass it on after the rule's delay
 * @MADSIM_DUPLICATE: pass it on twice
 * @MADSIM_REORDER: keep it until the next packet has been passed on
 * @MADSIM_FAIL: lose it, and fail the send with the rule's status
 */
enum madsim_action {
	MADSIM_DROP,
	MADSIM_DELAY,
	MADSIM_DUPLICATE,
	MADSIM_REORDER,
	MADSIM_FAIL,
};

/**
 * struct madsim_rule - one line of a peer's script
 * @action: what to do
 * @match: chooses the packets; NULL for all. It runs under the peer's mutex
 *	and may call anything in madsim.h, so a rule that drops what it has
 *	answered with madsim_receive() is a responder.
 * @context: passed to @match
 * @skip: how many chosen packets to leave alone first
 * @count: how many to act on after those; 0 for all
 * @delay_ms: for MADSIM_DELAY
 * @status: for MADSIM_FAIL
 */
struct madsim_rule {
	enum madsim_action action;
	bool (*match)(void *context, const struct madsim_packet *packet);
	void *context;
	u32 skip;
	u32 count;
	u32 delay_ms;
	enum ib_wc_status status;
};

/**
 * struct madsim_capture - a packet that the peer kept
 * @node: free for the taker's use
 * @time: the jiffies at which it was captured
 * @packet: the packet, which points to @data
 * @data: its payload
 */
struct madsim_capture {
	struct list_head node;
	unsigned long time;
	struct madsim_packet packet;
	u8 data[] __aligned(8);
};

/**
 * struct madsim_peer_counts - what has become of the packets
 * @hits: total that a rule acted on. A test of loss should check it.
 * @lost: total that the peer had no room for
 * @held: how many it holds now
 */
struct madsim_peer_counts {
	u64 hits;
	u64 lost;
	u32 held;
};

/**
 * madsim_peer_create() - make a scripted peer and its device, with active ports
 * @config: the device
 * @firmware: copied; NULL for madsim_peer_answer()
 *
 * The caller plugs the device in when it is ready, with madsim_plug().
 *
 * Return: the peer or an error pointer.
 */
struct madsim_peer *madsim_peer_create(const struct madsim_config *config,
				       const struct madsim_firmware *firmware);

/**
 * madsim_peer_destroy() - free a peer, its cables, its packets and its device
 * @peer: the peer
 */
void madsim_peer_destroy(struct madsim_peer *peer);

/**
 * madsim_peer_dev() - a peer's device; any context
 * @peer: the peer
 *
 * Return: the device, which lives as long as the peer.
 */
struct madsim_dev *madsim_peer_dev(struct madsim_peer *peer);

/**
 * madsim_peer_answer() - process_mad as the Mellanox drivers have it
 * @peer: the peer
 * @call: the arguments
 *
 * Answers a Get or Set of PerfMgt (C159) or of the vendor classes 0x09 and 0x0a with zeros,
 * gives -EINVAL for the CM class on a RoCE port (C80), and leaves the rest to the agents.
 *
 * Return: the verb's result.
 */
int madsim_peer_answer(struct madsim_peer *peer, const struct madsim_mad_call *call);

/**
 * madsim_peer_cable() - join two ports, of one device or of two
 * @a: a peer
 * @a_port: one of its physical ports
 * @b: a peer
 * @b_port: one of its physical ports
 *
 * Return: 0, -EINVAL for no such port, or -EBUSY if one has a cable.
 */
int madsim_peer_cable(struct madsim_peer *a, u32 a_port, struct madsim_peer *b, u32 b_port);

/**
 * madsim_peer_add_rule() - append to the script; the first rule that acts wins
 * @peer: the peer
 * @rule: copied
 *
 * Return: 0, or -ENOSPC beyond MADSIM_PEER_MAX_RULES.
 */
int madsim_peer_add_rule(struct madsim_peer *peer, const struct madsim_rule *rule);

/**
 * madsim_peer_clear_rules() - empty the script
 * @peer: the peer
 *
 * No match function runs afterwards. A packet kept for reordering is passed on.
 */
void madsim_peer_clear_rules(struct madsim_peer *peer);

/**
 * madsim_peer_take() - take the oldest captured packet
 * @peer: the peer
 * @timeout_ms: how long to wait for one
 *
 * Return: the packet, for the caller to kfree(), or NULL.
 */
struct madsim_capture *madsim_peer_take(struct madsim_peer *peer, u32 timeout_ms);

/**
 * madsim_peer_get_counts() - take a snapshot of a peer's counters
 * @peer: the peer
 *
 * Return: the snapshot.
 */
struct madsim_peer_counts madsim_peer_get_counts(struct madsim_peer *peer);

/**
 * madsim_mad_packet() - address a MAD to the QP that serves its class; any context
 * @port: the physical port that it will enter by
 * @slid: its source
 * @mad: the MAD, which is not copied
 * @len: its length
 *
 * Return: a packet for madsim_receive(), with the default keys.
 */
struct madsim_packet madsim_mad_packet(u32 port, u32 slid, const void *mad, u32 len);

/**
 * madsim_reply_packet() - address a reply to a packet; any context
 * @request: what the host sent
 * @data: the reply, which is not copied
 * @len: its length
 *
 * Return: a packet for madsim_receive(), with every address swapped.
 */
struct madsim_packet madsim_reply_packet(const struct madsim_packet *request, const void *data,
					 u32 len);

#endif
