// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "mad/dispatch.h"
#include "mad/wire.h"

struct mad_class {
	struct rcu_head rcu;
	struct xarray services;		/* by service_index() */
	/* One of those of each version, which is nearly always all there is. */
	struct mad_service __rcu *first[U8_MAX + 1];
};

/* One version and OUI of a class. It lives for as long as it has a claim. */
struct mad_service {
	struct rcu_head rcu;
	u32 oui;
	unsigned int claims;
	struct xarray attributes;	/* claims, by attribute_index() */
	struct mad_claim __rcu *methods[IB_MGMT_MAX_METHODS];
};

static unsigned long service_index(u8 version, u32 oui)
{
	return (u32)version << 24 | oui;
}

static unsigned long attribute_index(unsigned int method, u16 attribute)
{
	return method << 16 | attribute;
}

/*
 * The owner of @hdr if it had @method. It is valid until the RCU read section ends,
 * and having interrupts off is one.
 */
struct mad_claim *mad_dispatch_find_as(struct mad_dispatch *dispatch, const struct ib_mad_hdr *hdr,
				       u8 method)
{
	struct mad_claim *claim = NULL;
	struct mad_service *service;
	struct mad_class *class;
	u32 oui = mad_oui(hdr);

	class = rcu_dereference_check(dispatch->classes[hdr->mgmt_class], irqs_disabled());
	if (!class)
		return NULL;
	service = rcu_dereference_check(class->first[hdr->class_version], irqs_disabled());
	if (unlikely(!service || service->oui != oui))
		service = xa_load(&class->services, service_index(hdr->class_version, oui));
	if (!service)
		return NULL;

	if (!xa_empty(&service->attributes))
		claim = xa_load(&service->attributes,
				attribute_index(method, be16_to_cpu(hdr->attr_id)));
	return claim ?: rcu_dereference_check(service->methods[method], irqs_disabled());
}

static struct mad_class *class_of(struct mad_dispatch *dispatch, const struct mad_claim *claim)
{
	return rcu_dereference_protected(dispatch->classes[claim->class],
					 lockdep_is_held(&dispatch->mutex));
}

static struct mad_class *get_class(struct mad_dispatch *dispatch, const struct mad_claim *claim)
{
	struct mad_class *class = class_of(dispatch, claim);

	if (class)
		return class;
	class = kzalloc(sizeof(*class), GFP_KERNEL);
	if (!class)
		return NULL;
	xa_init(&class->services);
	rcu_assign_pointer(dispatch->classes[claim->class], class);
	return class;
}

static struct mad_service *get_service(struct mad_class *class, const struct mad_claim *claim)
{
	unsigned long index = service_index(claim->version, claim->oui);
	struct mad_service *service = xa_load(&class->services, index);

	if (service)
		return service;
	service = kzalloc(sizeof(*service), GFP_KERNEL);
	if (!service)
		return NULL;
	service->oui = claim->oui;
	xa_init(&service->attributes);
	if (xa_insert(&class->services, index, service, GFP_KERNEL)) {
		kfree(service);
		return NULL;
	}
	if (!rcu_access_pointer(class->first[claim->version]))
		rcu_assign_pointer(class->first[claim->version], service);
	return service;
}

/* Frees the tables on the way to @claim's keys, as far as nobody needs them. */
static void prune(struct mad_dispatch *dispatch, const struct mad_claim *claim)
{
	unsigned long index = service_index(claim->version, claim->oui);
	struct mad_class *class = class_of(dispatch, claim);
	struct mad_service *service;

	if (!class)
		return;
	service = xa_load(&class->services, index);
	if (service && !service->claims) {
		if (rcu_access_pointer(class->first[claim->version]) == service)
			RCU_INIT_POINTER(class->first[claim->version], NULL);
		xa_erase(&class->services, index);
		xa_destroy(&service->attributes);
		kfree_rcu(service, rcu);
	}
	/* An insertion that failed half way may have left nodes behind. */
	index = 0;
	if (!xa_find(&class->services, &index, ULONG_MAX, XA_PRESENT)) {
		RCU_INIT_POINTER(dispatch->classes[claim->class], NULL);
		xa_destroy(&class->services);
		kfree_rcu(class, rcu);
	}
}

static bool find_conflict(struct mad_service *service, const struct mad_claim *claim,
			  unsigned int method, struct mad_conflict *conflict)
{
	unsigned int i;

	*conflict = (struct mad_conflict){ .method = method };
	if (!claim->num_attributes)
		conflict->owner = rcu_access_pointer(service->methods[method]);
	for (i = 0; i < claim->num_attributes && !conflict->owner; i++) {
		conflict->attribute = claim->attributes[i];
		conflict->owner = xa_load(&service->attributes,
					  attribute_index(method, conflict->attribute));
	}
	return conflict->owner;
}

/* Gives each key of @claim to @owner, or frees it. The memory is reserved. */
static void set_owner(struct mad_service *service, const struct mad_claim *claim,
		      struct mad_claim *owner)
{
	unsigned int method, i;

	for_each_set_bit(method, claim->methods, IB_MGMT_MAX_METHODS) {
		if (!claim->num_attributes)
			rcu_assign_pointer(service->methods[method], owner);
		for (i = 0; i < claim->num_attributes; i++)
			xa_store(&service->attributes,
				 attribute_index(method, claim->attributes[i]), owner, GFP_KERNEL);
		cond_resched();
	}
}

static int reserve_keys(struct mad_service *service, const struct mad_claim *claim,
			struct mad_conflict *conflict)
{
	unsigned int method, i;

	for_each_set_bit(method, claim->methods, IB_MGMT_MAX_METHODS)
		if (find_conflict(service, claim, method, conflict))
			return -EINVAL;

	for_each_set_bit(method, claim->methods, IB_MGMT_MAX_METHODS) {
		for (i = 0; i < claim->num_attributes; i++) {
			if (xa_reserve(&service->attributes,
				       attribute_index(method, claim->attributes[i]), GFP_KERNEL)) {
				set_owner(service, claim, NULL);
				return -ENOMEM;
			}
		}
		cond_resched();
	}
	return 0;
}

/*
 * Does all that can fail, out of sight of lookups: -EINVAL if another claim has
 * one of the keys, which @conflict then tells, or -ENOMEM. After success, publish
 * or remove @claim before dropping the mutex.
 */
int mad_dispatch_reserve(struct mad_dispatch *dispatch, struct mad_claim *claim,
			 struct mad_conflict *conflict)
{
	struct mad_service *service;
	struct mad_class *class;
	int ret;

	lockdep_assert_held(&dispatch->mutex);

	if (bitmap_empty(claim->methods, IB_MGMT_MAX_METHODS))
		return 0;

	class = get_class(dispatch, claim);
	service = class ? get_service(class, claim) : NULL;
	ret = service ? reserve_keys(service, claim, conflict) : -ENOMEM;
	if (ret) {
		prune(dispatch, claim);
		return ret;
	}
	service->claims++;
	claim->service = service;
	return 0;
}

void mad_dispatch_publish(struct mad_dispatch *dispatch, struct mad_claim *claim)
{
	lockdep_assert_held(&dispatch->mutex);

	if (claim->service)
		set_owner(claim->service, claim, claim);
}

void mad_dispatch_remove(struct mad_dispatch *dispatch, struct mad_claim *claim)
{
	lockdep_assert_held(&dispatch->mutex);

	if (!claim->service)
		return;
	set_owner(claim->service, claim, NULL);
	claim->service->claims--;
	claim->service = NULL;
	prune(dispatch, claim);
}

void mad_dispatch_init(struct mad_dispatch *dispatch)
{
	mutex_init(&dispatch->mutex);
	memset(dispatch->classes, 0, sizeof(dispatch->classes));
}
