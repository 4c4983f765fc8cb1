/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What tests are built from: an adapter with a scripted peer, clients of the
 * MAD layer, and their sends. All is released when the test ends, and on the
 * way every test is held to the rules that always apply: handlers run where
 * they may sleep and never after unregistration, each post completes once,
 * and the adapter sees no violation and no object left behind.
 *
 * The upper-case constructors take designated initializers of the matching
 * spec, in which zero stands for the default.
 */
#ifndef TEST_RIG_H
#define TEST_RIG_H

#include <linux/delay.h>
#include <madcore/compat.h>
#include <rdma/ib_sa.h>
#include <rdma/opa_smi.h>

#include "harness.h"
#include "hca.h"

#define PLAIN_CLASS	0x0b	/* on QP1, without RMPP or an OUI */
#define VENDOR_CLASS	IB_MGMT_CLASS_VENDOR_RANGE2_START
#define SA_CLASS	IB_MGMT_CLASS_SUBN_ADM
#define CM_CLASS	IB_MGMT_CLASS_CM
#define LID_CLASS	IB_MGMT_CLASS_SUBN_LID_ROUTED
#define DR_CLASS	IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE

#define GET		IB_MGMT_METHOD_GET
#define SET		IB_MGMT_METHOD_SET
#define GET_RESP	IB_MGMT_METHOD_GET_RESP

#define FW_PASS		IB_MAD_RESULT_SUCCESS
#define FW_REPLY	(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY)
#define FW_CONSUME	(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED)
/* The firmware's replies have this in their last byte of 256. */
#define FW_MARK		0xf3

#define OUR_LID		(MADSIM_PEER_BASE_LID + MADSIM_PEER_LID_STEP)
#define PEER_LID	0x22
#define OTHER_LID	0x33
#define PERMISSIVE_LID	0xffff
#define TEST_ATTRIBUTE	0x0123
#define TEST_OUI	0x0a0b0c
#define GRH_SIZE	40
#define MAD_SIZE	IB_MGMT_MAD_SIZE

/* A timeout that no test waits for, and one that tests do. */
#define NEVER_MS	600000
#define SHORT_MS	60

union mad {
	struct ib_mad_hdr hdr;
	struct ib_smp smp;
	struct opa_smp opa_smp;
	struct ib_rmpp_mad rmpp;
	struct ib_vendor_mad vendor;
	u8 bytes[OPA_MGMT_MAD_SIZE];
};

/* A copy of the arguments of process_mad. */
struct firmware_call {
	int flags;
	u32 port;
	struct ib_wc wc;
	bool has_grh;
	struct ib_grh grh;
	union mad in;
	size_t out_size;
	u16 out_pkey_index;
	bool out_was_clean;
};

struct hca {
	struct test_hca built;
	struct madsim_peer *peer;	/* these three are those of @built */
	struct madsim_dev *dev;
	struct ib_device *ibdev;
	u64 violations_expected;

	/* Set by the test: what process_mad does with a MAD, if not the usual. */
	bool scripted;
	int result;
	size_t reply_size;
	u16 reply_pkey_index;
	void (*on_mad)(struct hca *hca, const struct madsim_mad_call *call);
	void *context;

	atomic_t nr_calls;		/* counted once @last_call is written */
	struct firmware_call *last_call;
};

struct client_spec {
	u32 port;			/* 1, or 0 on a switch */
	bool qp0;			/* implied by a class of SMPs */
	u8 class;			/* none: no registration request */
	u8 version;			/* 1 */
	u32 oui;			/* TEST_OUI */
	u64 methods;			/* bits of the first 64 */
	u8 rmpp;
	u32 flags;
	bool deaf;			/* no recv_handler */
	bool mute;			/* no send_handler */
};

struct send;

struct received {
	struct list_head node;
	struct ib_mad_recv_wc *wc;
	union mad *mad;
	struct ib_wc completion;	/* as it was in the handler */
	struct send *request;
};

struct client {
	struct hca *hca;
	struct client_spec spec;
	struct ib_mad_agent *agent;
	u32 hi_tid;
	struct work_struct unregister_work;
	bool unregistering;
	bool unregistered;

	/* Set by the test. Handlers wait while held, then call the hook. */
	bool hold_receives;
	bool hold_completions;
	void (*on_receive)(struct client *client, struct received *received);
	void (*on_done)(struct client *client, struct send *send);
	void *context;

	atomic_t nr_held;		/* handlers that are waiting now */
	atomic_t nr_received;
	atomic_t nr_done;
	struct list_head inbox;
	struct list_head sends;
};

struct send_spec {
	u8 class;			/* the client's, or PLAIN_CLASS */
	u8 method;			/* GET */
	u64 tid;			/* a new one under the client's hi_tid */
	u8 base_version;		/* 1 */
	bool rmpp;			/* the payload is then payload_byte() */
	int data_len;			/* the rest of 256 bytes, unless @rmpp */
	int timeout_ms;
	int retries;
	u32 remote_qpn;			/* the one that matches the client's */
	u16 pkey_index;
	u32 dlid;			/* PEER_LID; permissive for DR_CLASS */
	u8 path_bits;
	const union ib_gid *dgid;	/* none: no GRH */
	u8 sgid_index;
	bool keep;			/* send_handler does not free the buffer */
};

struct send {
	struct list_head node;
	struct client *client;
	struct ib_mad_send_buf *buf;	/* NULL once freed */
	union mad *mad;
	struct ib_ah *ah;
	u64 tid;
	bool keep;
	bool posted;

	atomic_t nr_answers;		/* recv_handlers that have returned */
	atomic_t nr_done;		/* counted once the fields below are written */
	int answers_before_done;
	enum ib_wc_status status;
	int retries;
	unsigned long done_time;
};

/* rig_adapter.c */
struct hca *hca_build(struct test_hca_spec spec, bool has_firmware);
struct hca *hca_create(const struct madsim_config *config, bool has_firmware);
struct hca *hca_plug(struct hca *hca);
void hca_destroy(void *hca);
void hca_script(struct hca *hca, int result);
void hca_send_mode(struct hca *hca, u32 qpn, enum madsim_send_mode mode);
void hca_set_lmc(struct hca *hca, u32 port, u8 lmc);
void hca_add_rule(struct hca *hca, const struct madsim_rule *rule);
void hca_await_refill(struct hca *hca);
struct madsim_counts hca_counts(struct hca *hca);
union ib_gid make_gid(u64 interface_id);

#define HCA(...) hca_plug(hca_create(&(struct madsim_config){ __VA_ARGS__ }, true))
#define BARE_HCA(...) hca_plug(hca_create(&(struct madsim_config){ __VA_ARGS__ }, false))
#define RULE(hca, ...) hca_add_rule(hca, &(struct madsim_rule){ __VA_ARGS__ })

/* A MAD of TEST_ATTRIBUTE, and of TEST_OUI if its class has one. */
void mad_init(union mad *mad, u8 class, u8 method, u64 tid);
union mad *mad_new(u8 class, u8 method, u64 tid);
union mad *mad_answer(const struct madsim_packet *request);
const union mad *mad_of(const struct madsim_packet *packet);
u64 tid_of(const union mad *mad);

/* The packet in which PEER_LID would send these 256 bytes to port 1. */
struct madsim_packet packet_for(const union mad *mad);
void inject(struct hca *hca, const struct madsim_packet *packet);
void inject_mad(struct hca *hca, const union mad *mad);
void inject_reply(struct hca *hca, const struct madsim_packet *request, const union mad *mad);
void answer(struct hca *hca, const struct madsim_packet *request);

const struct madsim_packet *next_packet(struct hca *hca);
unsigned long packet_time(const struct madsim_packet *packet);
bool wire_is_quiet(struct hca *hca);
bool lasted(unsigned long from, unsigned long to, unsigned int ms);

/* rig_client.c; the functions with "try" in their names also work in handlers. */
struct client *client_try_new(struct hca *hca, const struct client_spec *spec);
struct client *client_new(struct hca *hca, const struct client_spec *spec);
void client_start_unregister(struct client *client);
void client_unregister(struct client *client);
u64 client_tid(const struct client *client, u32 low);
struct received *next_received(struct client *client);
bool inbox_stays_empty(struct client *client);
void received_free(void *received);

struct send *send_try_new(struct client *client, const struct send_spec *spec);
struct send *send_new(struct client *client, const struct send_spec *spec);
int send_try_post(struct send *send);
struct send *send_post(struct send *send);
void send_destroy_ah(struct send *send);
void send_free(struct send *send);
bool send_is_done(struct send *send);
bool send_stays_pending(struct send *send);
enum ib_wc_status send_status(struct send *send);
void expect_answered(struct send *request);
void fill_send_queue(struct client *client);
u8 payload_byte(u32 offset);

#define CLIENT(hca, ...) client_new(hca, &(struct client_spec){ __VA_ARGS__ })
#define REGISTER(hca, ...) \
	PTR_ERR_OR_ZERO(client_try_new(hca, &(struct client_spec){ __VA_ARGS__ }))
#define SERVER(hca, mgmt_class) CLIENT(hca, .class = mgmt_class, .methods = BIT(GET))
#define BUILD(client, ...) send_new(client, &(struct send_spec){ __VA_ARGS__ })
#define POST(client, ...) send_post(BUILD(client, __VA_ARGS__))

/* rig_rmpp.c */
#define RMPP_ACTIVE	IB_MGMT_RMPP_FLAG_ACTIVE
#define RMPP_FIRST	IB_MGMT_RMPP_FLAG_FIRST
#define RMPP_LAST	IB_MGMT_RMPP_FLAG_LAST
#define RMPP_DATA	IB_MGMT_RMPP_TYPE_DATA
#define RMPP_ACK	IB_MGMT_RMPP_TYPE_ACK
#define RMPP_STOP	IB_MGMT_RMPP_TYPE_STOP
#define RMPP_ABORT	IB_MGMT_RMPP_TYPE_ABORT

/* A message of payload_byte() that the peer sends, segment by segment. */
struct message {
	struct hca *hca;
	union mad *mad;			/* the header, and room for one segment */
	struct madsim_packet packet;
	u32 data_len;
	u32 segments;
};

struct message *message_new(struct hca *hca, u8 class, u8 method, u64 tid, u32 data_len);
struct message *opa_message_new(struct hca *hca, u8 class, u64 tid, u32 data_len);
void message_build_segment(struct message *message, u32 number);
void message_send_segment(struct message *message, u32 number);
void message_send(struct message *message);
void expect_message(const struct received *received, const struct message *message);

u32 segment_number(const struct madsim_packet *packet);
u32 length_or_window(const struct madsim_packet *packet);
const struct madsim_packet *next_rmpp(struct hca *hca, u8 type, u32 number);
void expect_abort(struct hca *hca, u8 status);
union mad *rmpp_reply(const struct madsim_packet *data, u8 type, u32 number, u32 window);
void acknowledge(struct hca *hca, const struct madsim_packet *data, u32 number, u32 window);

/* rig_sa.c: a PathRecord query by the kernel's own SA client. */
struct path_query {
	struct ib_sa_client client;
	struct ib_sa_query *query;
	int id;
	int status;
	atomic_t nr_callbacks;
};

struct path_query *path_query_start(struct hca *hca, unsigned int timeout_ms);
int path_query_status(struct path_query *path);

#endif
