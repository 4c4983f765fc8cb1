/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fixture, for tests that play a service which moves or is busy. The port has
 * the P_Keys 0xffff, OTHER_PKEY and LIMITED_PKEY, in that order.
 */
#ifndef MADCORE_KUNIT_REDIRECT_RIG_H
#define MADCORE_KUNIT_REDIRECT_RIG_H

#include <rdma/ib_sa.h>

#include "fixture.h"
#include "redirect/cache.h"

#define SM_LID		1
#define OUR_LID		(MADSIM_PEER_BASE_LID + MADSIM_PEER_LID_STEP)
#define OTHER_PKEY	0x8005
#define LIMITED_PKEY	0x0006
#define TEST_OUI	0x123456
#define TEST_ATTRIBUTE	0x0012
#define BUSY		IB_MGMT_MAD_STATUS_BUSY
#define REDIRECT	IB_MGMT_MAD_STATUS_REDIRECT_REQD
#define UNSUPPORTED	IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB
#define SA_NO_RECORDS	0x0300
/* Each wait is rounded up to a jiffy, and then given one more. */
#define SLACK_MS	(2 * MSEC_PER_SEC / HZ)

/* An address as ClassPortInfo has it. @gid is for test_gid(); 0 is no GRH. */
struct place {
	u32 lid;
	u32 qpn;
	u32 qkey;
	u32 flow_label;
	u16 pkey;
	u8 gid;
	u8 sl;
	u8 traffic_class;
};

static inline struct place place_at(u32 lid, u32 qpn)
{
	return (struct place){ lid, qpn, IB_QP1_QKEY, .pkey = IB_DEFAULT_PKEY_FULL };
}

#define ORIGIN		place_at(PEER_LID, 1)
#define TARGET		place_at(9, 0x48)
#define SUBNET_MANAGER	place_at(SM_LID, 1)

/* A Get(TEST_ATTRIBUTE) to the SA at ORIGIN, with 1 s and no retry, unless it says otherwise. */
struct question {
	u64 tid;		/* a new one by default */
	u32 lid;
	u32 qpn;
	u32 oui;
	int timeout_ms;
	int retries;
	int segments;		/* of RMPP, filled with message_byte() */
	u8 class;
	u8 method;
	u8 gid;
	u8 path_bits;
	bool no_timeout;
};

/* For a suite's .init, with fixture_exit(). The second takes another kind of port. */
int redirect_rig_init(struct kunit *test);
struct fixture *redirect_rig_open(struct kunit *test, const struct madsim_config *config);

void port_set(struct fixture *f, enum mad_param_id setting, u32 value);
void port_set_lids(struct fixture *f, u32 lid, u8 lmc, u32 sm_lid);
void port_await_events(struct fixture *f);
struct mad_sa_usage port_usage(struct fixture *f);
struct mad_redirect_cache *port_cache(struct fixture *f);

union ib_gid test_gid(u8 number);
unsigned int class_port_info_offset(u8 class);

struct client *requester(struct fixture *f, u32 options);
struct client *rmpp_requester(struct fixture *f);
struct client *user_rmpp_requester(struct fixture *f);
struct ib_mad_send_buf *ask_with(struct client *client, const struct question *question);
#define ask(client, ...)	ask_with(client, &(struct question){ __VA_ARGS__ })

/* The oldest packet that was sent, which must be addressed to @where in every field. */
struct madsim_capture *sent_to_at(struct fixture *f, struct place where, int line);
#define sent_to(f, where)	sent_to_at(f, where, __LINE__)

struct ib_mad reply_mad(const struct madsim_capture *request, u16 status);
struct ib_mad redirect_mad(const struct madsim_capture *request, struct place to);
void reply_with(struct fixture *f, const struct madsim_capture *request, const void *mad);
void reply(struct fixture *f, const struct madsim_capture *request, u16 status);
void redirect(struct fixture *f, const struct madsim_capture *request, struct place to);

/* Moves the clock in steps until something is sent or heard. Returns the time taken. */
unsigned int await_news(struct client *client, unsigned int step_ms, unsigned int limit_ms);

/* The callbacks since the last call, as in "answer done" or "timeout". Frees their MADs. */
const char *heard(struct client *client);

static inline struct ib_mad_hdr *header_of(struct madsim_capture *capture)
{
	return (struct ib_mad_hdr *)capture->data;
}

static inline unsigned int packets_sent(struct fixture *f)
{
	return madsim_peer_get_counts(f->peer).held;
}

#define EXPECT_HEARD(hearer, words)						\
	do {									\
		struct client *__who = (hearer);				\
										\
		KUNIT_EXPECT_STREQ(__who->fixture->test, heard(__who), words);	\
	} while (0)

#endif
