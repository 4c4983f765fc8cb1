// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "query.h"
#include "transit.h"

/*
 * More than the sockets to and from ibsim hold. A packet that has not come out
 * after this many others gives up its place, and is lost.
 */
#define NR_PLACES	8192

struct parked {
	__u32 cookie;
	bool by_courier;
	size_t size;
	char bytes[];
};

/* Guards the two below. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct parked *places[NR_PLACES];
static __u32 last_cookie;

/* Keeps a copy of @packet. Returns its cookie, or 0 for lack of memory. */
__u32 transit_park(const struct bridge_packet *packet, bool by_courier)
{
	struct parked *parked = malloc(sizeof(*parked) + packet_size(packet));
	__u32 cookie;

	if (!parked)
		return 0;
	parked->by_courier = by_courier;
	parked->size = packet_size(packet);
	memcpy(parked->bytes, packet, parked->size);

	pthread_mutex_lock(&lock);
	cookie = last_cookie % (QUERY_COOKIE - 1) + 1;
	last_cookie = cookie;
	parked->cookie = cookie;
	free(places[cookie % NR_PLACES]);
	places[cookie % NR_PLACES] = parked;
	pthread_mutex_unlock(&lock);
	return cookie;
}

/* Succeeds at most once for a cookie. */
bool transit_claim(__u32 cookie, struct bridge_packet *packet, bool *by_courier)
{
	struct parked *parked;

	pthread_mutex_lock(&lock);
	parked = places[cookie % NR_PLACES];
	if (parked && parked->cookie == cookie)
		places[cookie % NR_PLACES] = NULL;
	else
		parked = NULL;
	pthread_mutex_unlock(&lock);
	if (!parked)
		return false;

	memcpy(packet, parked->bytes, parked->size);
	*by_courier = parked->by_courier;
	free(parked);
	return true;
}
