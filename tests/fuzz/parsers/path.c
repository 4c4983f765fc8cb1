// SPDX-License-Identifier: GPL-2.0-only
/* PathRecord selectors: what is chosen is allowed, and if anything is allowed, one is chosen. */
#include <linux/types.h>
#include <madcore/path.h>

#include "support.h"

void fuzz(struct bytes *input)
{
	struct madcore_path_values path, other, answer;
	struct madcore_path_query query;
	bool tavor = take_byte(input) & 1;

	take_bytes(input, &path, sizeof(path));
	take_bytes(input, &other, sizeof(other));
	take_bytes(input, &query, sizeof(query));

	if (madcore_path_choose(&query, &path, tavor, &answer))
		EXPECT(madcore_path_allows(&query, &path, &answer) &&
		       madcore_path_allows(&query, NULL, &answer) && answer.mtu <= path.mtu);
	else
		EXPECT(!madcore_path_allows(&query, &path, &other));
}
