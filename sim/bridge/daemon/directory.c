// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>

#include "directory.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct whereabouts entries[IBSIM_MAX_CLIENTS];	/* under the lock */

void directory_set(unsigned int index, const struct whereabouts *where)
{
	pthread_mutex_lock(&lock);
	entries[index] = *where;
	pthread_mutex_unlock(&lock);
}

static bool any_entry(bool (*matches)(const struct whereabouts *entry, __u64 key), __u64 key)
{
	bool found = false;

	pthread_mutex_lock(&lock);
	for (unsigned int i = 0; i < IBSIM_MAX_CLIENTS && !found; i++)
		found = entries[i].guid && matches(&entries[i], key);
	pthread_mutex_unlock(&lock);
	return found;
}

static bool matches_guid(const struct whereabouts *entry, __u64 guid)
{
	return be64toh(entry->guid) == guid;
}

static bool matches_lid(const struct whereabouts *entry, __u64 lid)
{
	return entry->lid && lid >> entry->lmc == (__u64)entry->lid >> entry->lmc;
}

static bool matches_last_hop(const struct whereabouts *entry, __u64 port)
{
	return entry->last_hop == port;
}

bool directory_has_guid(__be64 guid)
{
	return any_entry(matches_guid, be64toh(guid));
}

bool directory_has_lid(__u16 lid)
{
	return any_entry(matches_lid, lid);
}

bool directory_has_last_hop(__u8 port)
{
	return any_entry(matches_last_hop, port);
}

/* Lists the base LIDs, and returns how many there are. */
unsigned int directory_lids(__u16 lids[IBSIM_MAX_CLIENTS])
{
	unsigned int count = 0;

	pthread_mutex_lock(&lock);
	for (unsigned int i = 0; i < IBSIM_MAX_CLIENTS; i++)
		if (entries[i].lid)
			lids[count++] = entries[i].lid;
	pthread_mutex_unlock(&lock);
	return count;
}
