/* SPDX-License-Identifier: GPL-2.0-only */
/* madctl's own questions to the SM and the SA, through the umad device. */
#ifndef MADCTL_QUERY_H
#define MADCTL_QUERY_H

#include <infiniband/umad_sa.h>

#include "ports.h"

/* A NodeRecord, as it is on the wire. */
struct node_record {
	__be16 lid;
	uint8_t unused[14];
	__be64 node_guid;
	__be64 port_guid;
	uint8_t more_unused[12];
	char description[64];
};

/* Starts zeroed, as one that was never asked. */
struct query {
	int fd;
	bool pending;
	__u64 sent_us;

	int error;		/* why it could not be sent, or ETIMEDOUT */
	void *packet;		/* with an answer: its umad header and its MAD */
	size_t length;		/* of the MAD */
	__u64 took_us;
};

/* A descriptor, or -1 with errno. libibumad would find only a host's first ports. */
int query_open_umad(const struct port *port);

/* These send, in three attempts within @ms, and queries_wait() must follow. */
void query_sm_info(struct query *query, const struct port *port, unsigned int ms);
void query_sa_info(struct query *query, const struct port *port, unsigned int ms);
/* By LID, else by port GUID, else all. */
void query_nodes(struct query *query, const struct port *port, uint32_t lid, __u64 guid,
		 unsigned int ms);
void queries_wait(struct query *queries, size_t count, unsigned int ms);

/* NULL without an answer. */
const struct umad_hdr *query_answer(const struct query *query);
/* Whether it has an answer without an error. */
bool query_succeeded(const struct query *query);
/* Of query_nodes(); NULL after the last. */
const struct node_record *query_node(const struct query *query, size_t index);
void query_free(struct query *query);

#endif
