// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A plain array: a query may name any set of fields, so it looks at every record. */
#include <err.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "store.h"

#define NEVER	UINT64_MAX

struct entry {
	struct service_record record;
	__u64 expiry_ms;
};

/* The size of each component, in the order of both the record and the mask. */
static const __u8 component_sizes[] = {
	8, 16, 2, 2, 4, 16, 64,
	1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
	2, 2, 2, 2, 2, 2, 2, 2,
	4, 4, 4, 4,
	8, 8,
};

/* Returns @record with zeros for the components that are not in @mask. */
static struct service_record masked(const struct service_record *record, __u64 mask)
{
	struct service_record result = *record;
	__u8 *component = (__u8 *)&result;

	for (size_t i = 0; i < sizeof(component_sizes); component += component_sizes[i++])
		if (!(mask >> i & 1))
			memset(component, 0, component_sizes[i]);
	result.reserved = 0;
	return result;
}

static bool agree(const struct service_record *a, const struct service_record *b, __u64 mask)
{
	struct service_record left = masked(a, mask), right = masked(b, mask);

	return !memcmp(&left, &right, sizeof(left));
}

/* What others see: no key, and what is left of the lease. */
static struct service_record published(const struct store *store, const struct entry *entry)
{
	struct service_record record = entry->record;

	memset(record.key, 0, sizeof(record.key));
	record.lease = htobe32(entry->expiry_ms == NEVER ? LEASE_FOR_EVER :
			       (entry->expiry_ms - store->now_ms + 999) / 1000);
	return record;
}

void store_init(struct store *store, size_t limit)
{
	*store = (struct store){ .entries = calloc(limit, sizeof(struct entry)), .limit = limit };
	if (!store->entries)
		err(EXIT_FAILURE, "room for %zu records", limit);
}

static void remove_entry(struct store *store, struct entry *entry)
{
	*entry = store->entries[--store->count];
}

void store_advance(struct store *store, __u64 now_ms)
{
	store->now_ms = now_ms;
	for (size_t i = store->count; i--;)
		if (store->entries[i].expiry_ms <= now_ms)
			remove_entry(store, &store->entries[i]);
}

/* Sets @found to the entry that @record names, or NULL, if the request may change that. */
static int find_own(struct store *store, const struct service_record *record, __u64 mask,
		    struct entry **found)
{
	static const struct service_record no_key;
	struct service_record given = masked(record, mask);

	if ((mask & HAS_IDENTITY) != HAS_IDENTITY)
		return UMAD_SA_STATUS_INSUF_COMPS;

	*found = NULL;
	for (size_t i = 0; i < store->count && !*found; i++)
		if (agree(&store->entries[i].record, record, HAS_IDENTITY))
			*found = &store->entries[i];

	if (*found && !agree(&(*found)->record, &no_key, HAS_KEY) &&
	    !agree(&(*found)->record, &given, HAS_KEY))
		return UMAD_SA_STATUS_REQ_DENIED;
	return UMAD_SA_STATUS_SUCCESS;
}

int store_set(struct store *store, const struct service_record *record, __u64 mask,
	      struct service_record *result)
{
	__u64 lease = mask & HAS_LEASE ? be32toh(record->lease) : LEASE_FOR_EVER;
	struct entry *entry;
	int status = find_own(store, record, mask, &entry);

	if (status)
		return status;
	if (!entry && store->count == store->limit)
		return UMAD_SA_STATUS_NO_RESOURCES;
	if (!entry)
		entry = &store->entries[store->count++];

	entry->record = masked(record, mask);
	entry->expiry_ms = lease == LEASE_FOR_EVER ? NEVER : store->now_ms + lease * 1000;
	*result = published(store, entry);
	return UMAD_SA_STATUS_SUCCESS;
}

int store_delete(struct store *store, const struct service_record *record, __u64 mask,
		 struct service_record *result)
{
	struct entry *entry;
	int status = find_own(store, record, mask, &entry);

	if (status)
		return status;
	if (!entry)
		return UMAD_SA_STATUS_NO_RECORDS;
	*result = published(store, entry);
	remove_entry(store, entry);
	return UMAD_SA_STATUS_SUCCESS;
}

size_t store_find(const struct store *store, const struct service_record *query, __u64 mask,
		  struct service_record *results)
{
	size_t found = 0;

	for (size_t i = 0; i < store->count; i++)
		if (agree(&store->entries[i].record, query, mask))
			results[found++] = published(store, &store->entries[i]);
	return found;
}
