/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of the fabric's nodes: from a node name map, or else their own descriptions. */
#ifndef MADCTL_NODES_H
#define MADCTL_NODES_H

#include "query.h"

/* That of --node-name-map, if one is given. Bad lines are named and skipped. */
void nodes_read_map(void);
/* Asks the SA, as query_nodes(), unless it has lately been silent. */
void nodes_learn(const struct port *port, uint32_t lid, __u64 guid);
void nodes_learn_from(const struct query *query);
/* By port GUID, or with 0 by LID. NULL if there is none; valid until more is learnt. */
const char *node_name(uint32_t lid, __u64 guid);

#endif
