/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DISTRIBUTED_SA_PATHS_H
#define DISTRIBUTED_SA_PATHS_H

#include "subnet.h"

/* The most pairs of ports that one query may cover. */
#define MAX_PATHS	65536

/* Returns an SA status. @paths has room for MAX_PATHS, of which @count are filled. */
int paths_find(const struct subnet *subnet, const struct path_record *query, __u64 mask,
	       struct path_record *paths, size_t *count);

#endif
