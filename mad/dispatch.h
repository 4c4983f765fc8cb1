/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who receives a request: the class, then class version and OUI, then method and
 * attribute. Each step is an array or an xarray with a bounded index, so the
 * depth of a lookup does not depend on how much is claimed.
 */
#ifndef MADCORE_MAD_DISPATCH_H
#define MADCORE_MAD_DISPATCH_H

#include <linux/mutex.h>
#include <linux/xarray.h>
#include <rdma/ib_mad.h>

struct mad_class;
struct mad_method_table;

struct mad_dispatch {
	struct mutex mutex;	/* for changes; lookups need only RCU */
	struct mad_class __rcu *classes[U8_MAX + 1];
};

/*
 * The keys that one agent owns. It must stay unchanged while it is in a table,
 * and valid for an RCU grace period after that.
 */
struct mad_claim {
	u8 version;
	u8 class;
	u32 oui;			/* 0 in a class without one */
	DECLARE_BITMAP(methods, IB_MGMT_MAX_METHODS);
	const u16 *attributes;
	unsigned int num_attributes;	/* 0: the whole of each method */
	gfp_t gfp;			/* beyond GFP_KERNEL, for the tables that it needs */
	struct mad_method_table *table;	/* while the claim is in it */
};

struct mad_conflict {
	struct mad_claim *owner;
	u8 method;
	u16 attribute;			/* if the claims are on attributes */
};

void mad_dispatch_init(struct mad_dispatch *dispatch);
int mad_dispatch_reserve(struct mad_dispatch *dispatch, struct mad_claim *claim,
			 struct mad_conflict *conflict);
void mad_dispatch_publish(struct mad_dispatch *dispatch, struct mad_claim *claim);
void mad_dispatch_remove(struct mad_dispatch *dispatch, struct mad_claim *claim);
struct mad_claim *mad_dispatch_find_as(struct mad_dispatch *dispatch, const struct ib_mad_hdr *hdr,
				       u8 method);

/* @hdr must be a request. */
static inline struct mad_claim *mad_dispatch_find(struct mad_dispatch *dispatch,
						  const struct ib_mad_hdr *hdr)
{
	return mad_dispatch_find_as(dispatch, hdr, hdr->method & ~IB_MGMT_METHOD_RESP);
}

#endif
