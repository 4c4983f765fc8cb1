/* SPDX-License-Identifier: GPL-2.0-only */
/* The selectors of a PathRecord. Documentation/kernel-api.rst is the manual. */
#ifndef MADCORE_PATH_H
#define MADCORE_PATH_H

#include <uapi/madcore/path.h>

bool madcore_is_tavor(u32 vendor_id, u32 device_id);
bool madcore_path_choose(const struct madcore_path_query *query,
			 const struct madcore_path_values *path, bool tavor,
			 struct madcore_path_values *answer);
bool madcore_path_allows(const struct madcore_path_query *query,
			 const struct madcore_path_values *path,
			 const struct madcore_path_values *answer);

#endif
