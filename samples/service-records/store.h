/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The records. One is identified by its ID, GID and P_Key. If it has a key, only
 * a request with that key may replace or delete it, and no answer reveals it.
 */
#ifndef SERVICE_RECORDS_STORE_H
#define SERVICE_RECORDS_STORE_H

#include "common.h"

struct store {
	struct entry *entries;
	size_t count;
	size_t limit;
	__u64 now_ms;
};

/* Drops the records whose leases have run out. Call it before each request. */
void store_advance(struct store *store, __u64 now_ms);
void store_init(struct store *store, size_t limit);

/* These two return an SA status, and on success set @result. */
int store_set(struct store *store, const struct service_record *record, __u64 mask,
	      struct service_record *result);
int store_delete(struct store *store, const struct service_record *record, __u64 mask,
		 struct service_record *result);

/* Returns the number of matches. @results has room for the store's limit. */
size_t store_find(const struct store *store, const struct service_record *query, __u64 mask,
		  struct service_record *results);

#endif
