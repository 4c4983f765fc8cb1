/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A software HCA with a scripted peer, clients that record what they are told,
 * and a clock that stands still until a test moves it.
 *
 * Whatever acts returns only when the layer has finished reacting, so a test
 * can check at once that something did happen, or that it did not.
 */
#ifndef MADCORE_KUNIT_FIXTURE_H
#define MADCORE_KUNIT_FIXTURE_H

#include <kunit/test.h>
#include <madcore/mad.h>

#include "agent/services.h"
#include "mad/wire.h"
#include "tests/lib/hca.h"

#define PEER_LID	7
#define SA_VERSION	2
#define SA_GET_TABLE	0x12
#define CLIENT_EVENTS	2048

struct fixture {
	struct kunit *test;
	struct test_hca hca;
	struct madsim_peer *peer;
	struct madsim_dev *dev;
	struct ib_device *device;
	struct mad_port *port;		/* port 1 */
	struct mad_qp *gsi;
	struct list_head clients;
	struct mad_params saved_params;
	u64 clock;
	bool stalled;
};

struct event {
	struct ib_mad_recv_wc *received;	/* NULL for a completion */
	bool answer;				/* recv_handler got a send buffer */
	__be64 request_tid;			/* in the send buffer */
	unsigned long tag;			/* its context[0] */
	enum ib_wc_status status;
	u32 vendor_err;
	int retries;
};

struct client {
	struct list_head link;
	struct fixture *fixture;
	struct ib_mad_agent *agent;
	struct completion gate;		/* recv_handler waits for this; open at first */
	atomic_t count;
	struct event events[CLIENT_EVENTS];
};

/* What client_post() sends: an SA request to PEER_LID, unless it says otherwise. */
struct outgoing {
	u64 tid;		/* if below 2^32, an ordinary agent adds its number */
	u8 class;
	u8 method;
	u16 attribute;
	u32 dlid;
	u16 pkey_index;
	u8 sl;
	unsigned int mark_at;	/* this byte of the MAD is 1 */
	int timeout_ms;
	int retries;
	bool rmpp;
	int data_len;		/* with RMPP; filled with message_byte() */
	unsigned long tag;
};

/* For a suite's .init and .exit. test->priv is the fixture. */
int fixture_init(struct kunit *test);
int fixture_init_with(struct kunit *test, const struct madsim_config *config);
void fixture_exit(struct kunit *test);

/* For a test that raises port events: every Get(ClassPortInfo) is refused from now on. */
void fixture_turn_away_sa_client(struct fixture *f);

void fixture_settle(struct fixture *f);
void fixture_advance(struct fixture *f, u32 ms);
void fixture_stall(struct fixture *f, bool stalled);
void fixture_inject(struct fixture *f, u32 slid, const void *mad);
struct madsim_capture *fixture_take(struct fixture *f);
struct ib_rmpp_mad *fixture_expect_sent(struct fixture *f);
unsigned int fixture_discard_sent(struct fixture *f);
void fixture_answer(struct fixture *f, u32 slid, const struct ib_rmpp_mad *request);

struct client *client_try_open(struct fixture *f, struct madcore_agent_attr attr);
struct client *client_open(struct fixture *f, struct madcore_agent_attr attr);
struct client *client_open_sa_server(struct fixture *f, const u16 *attributes, unsigned int count);
void client_close(struct client *client);
int client_post_buffer(struct ib_mad_send_buf *buf);
struct ib_mad_send_buf *client_try_post(struct client *client, struct outgoing out);
struct ib_mad_send_buf *client_post(struct client *client, struct outgoing out);

struct ib_rmpp_mad sa_mad(u8 method, u16 attribute, u64 tid);
struct ib_rmpp_mad sa_segment(u8 method, u64 tid, u32 number, bool last);
bool message_is_intact(struct ib_mad_recv_wc *message, int data_len);

/* The RMPP header of an ACK, STOP or ABORT. */
static inline struct ib_rmpp_hdr control_header(u8 type, u8 status, u32 segment, u32 window)
{
	return (struct ib_rmpp_hdr){
		IB_MGMT_RMPP_VERSION, type, IB_MGMT_RMPP_FLAG_ACTIVE, status,
		cpu_to_be32(segment), cpu_to_be32(window),
	};
}

static inline u8 message_byte(unsigned int offset)
{
	return offset % 251;
}

static inline int client_count(struct client *client)
{
	return atomic_read(&client->count);
}

static inline struct mad_stats *fixture_stats(struct fixture *f)
{
	return &mad_mux_of(f->gsi)->stats.total;
}

#define fixture_drops(f, reason) atomic_long_read(&fixture_stats(f)->drops[MAD_DROP_##reason])
#define fixture_events(f, event) atomic_long_read(&fixture_stats(f)->counts[MAD_STAT_##event])

#endif
