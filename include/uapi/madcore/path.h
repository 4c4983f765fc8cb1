/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* The selectors of a PathRecord, as kernel clients and user programs both see them. */
#ifndef _UAPI_MADCORE_PATH_H
#define _UAPI_MADCORE_PATH_H

#include <linux/types.h>

/* A PathRecord's MTU, rate and lifetime bytes each hold a selector above a code. */
#define MADCORE_SELECTOR_SHIFT	6
#define MADCORE_CODE_MASK	0x3f
#define MADCORE_SELECT(selector, code)	((selector) << MADCORE_SELECTOR_SHIFT | (code))

/**
 * enum madcore_selector - how an answer must compare with the code in the query
 * @MADCORE_GREATER_THAN: Above it. Rates compare by speed.
 * @MADCORE_LESS_THAN: Below it.
 * @MADCORE_EXACTLY: The same. An SA puts this selector in its answers.
 * @MADCORE_BEST: The path's own value; the code is ignored.
 */
enum madcore_selector {
	MADCORE_GREATER_THAN,
	MADCORE_LESS_THAN,
	MADCORE_EXACTLY,
	MADCORE_BEST,
};

/* Two bits of the component mask each. A constraint counts only with both. */
#define MADCORE_PATH_MTU	(3 << 16)
#define MADCORE_PATH_RATE	(3 << 18)
#define MADCORE_PATH_LIFETIME	(3 << 20)

/**
 * struct madcore_path_query - the constraints of a PathRecord query
 * @comp_mask: The query's component mask, in host order.
 * @mtu: Byte 54 of the record: selector and code.
 * @rate: Byte 55.
 * @lifetime: Byte 56.
 */
struct madcore_path_query {
	__aligned_u64 comp_mask;
	__u8 mtu;
	__u8 rate;
	__u8 lifetime;
};

/**
 * struct madcore_path_values - what a path can do, or an answer; codes without selectors
 * @mtu: From 1 for 256 bytes to 5 for 4096. A path has that of its smallest link.
 * @rate: From 2 to 24, as in enum ib_rate. A path has that of its slowest link.
 * @lifetime: From 0 to 63, for 4.096 microseconds times 2 to that power.
 */
struct madcore_path_values {
	__u8 mtu;
	__u8 rate;
	__u8 lifetime;
};

#endif
