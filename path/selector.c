// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Which MTU, rate and packet lifetime may answer a PathRecord query. Codes become
 * ranks, which compare as numbers, and a constraint becomes a range of ranks.
 *
 * libmadcore compiles this file too, so it can use nothing of the kernel's.
 */
#ifdef __KERNEL__
#include <linux/export.h>
#include <linux/stddef.h>
#include <madcore/path.h>
#endif

#define TAVOR_DEVICE_ID		0x5a44
#define OUI_MELLANOX		0x0002c9
#define OUI_TOPSPIN		0x0005ad
#define OUI_SILVERSTORM		0x00066a
#define OUI_VOLTAIRE		0x0008f1

#define MTU_256			1
#define MTU_1024		3
#define MTU_4096		5

#define NO_RANK			(-1)

/*
 * By the rate of data, as OpenSM orders them. Links up to QDR lose a fifth of their nominal
 * rate to 8b/10b encoding, so 30 Gb/s carries less than 25.
 */
static const __u8 rates_by_speed[] = {
	2,  5,  3,  11, 6,  4,  15, 19,		/* 2.5, 5, 10, 14, 20, 30, 25, 28 Gb/s */
	7,  8,  20, 12, 9,  10, 16, 13,		/* 40, 60, 50, 56, 80, 120, 100, 112 */
	14, 17, 18, 21, 22, 23, 24,		/* 168, 200, 300, 400, 600, 800, 1200 */
};

struct quantity {
	__u32 mask;			/* in the component mask */
	int lowest, highest;		/* ranks */
	const __u8 *codes;		/* by rank, or NULL if they are the same */
};

static const struct quantity mtus = { MADCORE_PATH_MTU, MTU_256, MTU_4096, NULL };
static const struct quantity lifetimes = { MADCORE_PATH_LIFETIME, 0, MADCORE_CODE_MASK, NULL };
static const struct quantity rates = {
	MADCORE_PATH_RATE, 0, sizeof(rates_by_speed) - 1, rates_by_speed
};

/* The ranks that may be answered; none if @low is above @high. */
struct choice {
	int low, high;
	bool has_floor;			/* the query wants more than some value, or the best */
};

static int path_rank_of(const struct quantity *quantity, __u8 code)
{
	if (!quantity->codes)
		return code >= quantity->lowest && code <= quantity->highest ? code : NO_RANK;

	for (int rank = quantity->lowest; rank <= quantity->highest; rank++)
		if (quantity->codes[rank] == code)
			return rank;
	return NO_RANK;
}

/* @limit is the path's own code, or NULL if that is not known. */
static struct choice path_choice_of(const struct quantity *quantity, __u64 comp_mask,
				    __u8 constraint,
				    const __u8 *limit)
{
	int highest = limit ? path_rank_of(quantity, *limit) : quantity->highest;
	int asked = path_rank_of(quantity, constraint & MADCORE_CODE_MASK);
	enum madcore_selector selector = constraint >> MADCORE_SELECTOR_SHIFT;
	const struct choice none = { 0, NO_RANK, false };

	if (highest == NO_RANK)
		return none;
	if ((comp_mask & quantity->mask) != quantity->mask)
		return (struct choice){ quantity->lowest, highest, false };
	if (selector == MADCORE_BEST)
		return (struct choice){ limit ? highest : quantity->lowest, highest, true };
	if (asked == NO_RANK)
		return none;

	if (selector == MADCORE_GREATER_THAN)
		return (struct choice){ asked + 1, highest, true };
	if (selector == MADCORE_LESS_THAN)
		return (struct choice){ quantity->lowest, asked > highest ? highest : asked - 1,
					false };
	return asked > highest ? none : (struct choice){ asked, asked, true };
}

static bool is_empty(struct choice choice)
{
	return choice.low > choice.high;
}

static bool includes(struct choice choice, int rank)
{
	return rank >= choice.low && rank <= choice.high;
}

/* The least above a floor is also the nearest to 1K that a Tavor can be given. */
static int choose_mtu(struct choice mtu, bool tavor)
{
	if (mtu.has_floor)
		return mtu.low;
	return tavor && mtu.high > MTU_1024 ? MTU_1024 : mtu.high;
}

/**
 * madcore_is_tavor() - whether a node is a Tavor, which is fastest with an MTU of 1K
 * @vendor_id: The VendorID of its NodeInfo: an OUI, not a PCI vendor.
 * @device_id: The DeviceID.
 *
 * Context: Any.
 * Return: Whether it is an MT23108, under any of the four brands that sold it.
 */
bool madcore_is_tavor(__u32 vendor_id, __u32 device_id)
{
	return device_id == TAVOR_DEVICE_ID &&
	       (vendor_id == OUI_MELLANOX || vendor_id == OUI_TOPSPIN ||
		vendor_id == OUI_SILVERSTORM || vendor_id == OUI_VOLTAIRE);
}
EXPORT_SYMBOL_GPL(madcore_is_tavor);

/**
 * madcore_path_choose() - pick the MTU, rate and lifetime that answer a query
 * @query: The constraints.
 * @path: What the path can do.
 * @tavor: Either end port is a Tavor's.
 * @answer: Gets the codes, on success only. It may be @path.
 *
 * Context: Any.
 * Return: False if the path must be left out: it cannot meet a constraint, or a
 * code in @path or in a constraint is not defined.
 */
bool madcore_path_choose(const struct madcore_path_query *query,
			 const struct madcore_path_values *path, bool tavor,
			 struct madcore_path_values *answer)
{
	__u64 mask = query->comp_mask;
	struct choice mtu = path_choice_of(&mtus, mask, query->mtu, &path->mtu);
	struct choice rate = path_choice_of(&rates, mask, query->rate, &path->rate);
	struct choice lifetime = path_choice_of(&lifetimes, mask, query->lifetime, &path->lifetime);

	if (is_empty(mtu) || is_empty(rate) || is_empty(lifetime))
		return false;
	answer->mtu = choose_mtu(mtu, tavor);
	answer->rate = rates_by_speed[rate.high];
	answer->lifetime = lifetime.high;
	return true;
}
EXPORT_SYMBOL_GPL(madcore_path_choose);

/**
 * madcore_path_allows() - whether an SA may give this answer
 * @query: The constraints.
 * @path: What the path can do, or NULL to hold the answer against @query alone.
 * @answer: The codes in the answer, without their selectors.
 *
 * Context: Any.
 * Return: Whether each code is defined, meets its constraint and does not exceed
 * the path's. A Tavor changes what is chosen, not what is allowed.
 */
bool madcore_path_allows(const struct madcore_path_query *query,
			 const struct madcore_path_values *path,
			 const struct madcore_path_values *answer)
{
	__u64 mask = query->comp_mask;

	return includes(path_choice_of(&mtus, mask, query->mtu, path ? &path->mtu : NULL),
			path_rank_of(&mtus, answer->mtu)) &&
	       includes(path_choice_of(&rates, mask, query->rate, path ? &path->rate : NULL),
			path_rank_of(&rates, answer->rate)) &&
	       includes(path_choice_of(&lifetimes, mask, query->lifetime,
				       path ? &path->lifetime : NULL),
			path_rank_of(&lifetimes, answer->lifetime));
}
EXPORT_SYMBOL_GPL(madcore_path_allows);
