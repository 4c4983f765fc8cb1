// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <time.h>

#include "query.h"

#define QUERY_TIMEOUT_S	20

void query_init(struct query *query)
{
	*query = (struct query) {
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.returned = PTHREAD_COND_INITIALIZER,
	};
}

static __u32 expect_reply(struct query *query)
{
	__u32 cookie;

	pthread_mutex_lock(&query->lock);
	cookie = (query->cookie + 1) | QUERY_COOKIE;
	query->cookie = cookie;
	query->waiting = true;
	pthread_mutex_unlock(&query->lock);
	return cookie;
}

static int await_reply(struct query *query, struct ibsim_packet *reply)
{
	struct timespec deadline;
	int err = 0;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += QUERY_TIMEOUT_S;

	pthread_mutex_lock(&query->lock);
	while (query->waiting && !err)
		err = pthread_cond_clockwait(&query->returned, &query->lock, CLOCK_MONOTONIC,
					     &deadline);
	*reply = query->reply;
	pthread_mutex_unlock(&query->lock);
	return -err;
}

/*
 * Send @mad along its directed route, or to our own port if it has none, and
 * replace it with the answer. -EHOSTUNREACH: it was lost or has no route.
 * -EOPNOTSUPP: ibsim does not know the attribute. Any other error: ibsim is
 * stuck or gone.
 */
int query_ask(struct query *query, struct ibsim *sim, struct mad *mad)
{
	struct ibsim_packet packet = {
		.slid = LID_PERMISSIVE,
		.dlid = LID_PERMISSIVE,
		.cookie = expect_reply(query),
		.mad = *mad,
	};
	int err;

	err = ibsim_send(sim, &packet) ?: await_reply(query, &packet);
	if (err)
		return err;
	if (packet.bounced)
		return -EHOSTUNREACH;
	/* What ibsim cannot answer it hands to the port's client, which is us. */
	if (packet.mad.method != METHOD_GET_RESP)
		return -EOPNOTSUPP;
	*mad = packet.mad;
	return 0;
}

void query_returned(struct query *query, const struct ibsim_packet *packet)
{
	pthread_mutex_lock(&query->lock);
	if (packet->cookie == query->cookie) {
		query->reply = *packet;
		query->waiting = false;
	}
	pthread_mutex_unlock(&query->lock);
	pthread_cond_signal(&query->returned);
}
