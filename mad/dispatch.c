// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "mad/dispatch.h"
#include "mad/wire.h"

/* One version of one class. */
struct mad_class {
	struct xarray services;		/* by OUI */
	struct rcu_head rcu;
};

/* One OUI of that. It lives for as long as it has a claim. */
struct mad_service {
	struct mad_claim __rcu *methods[IB_MGMT_MAX_METHODS];
	struct xarray attributes;	/* claims, by attribute_index() */
	unsigned int claims;
	struct rcu_head rcu;
};

static unsigned long class_index(u8 version, u8 class)
{
	return version << 8 | class;
}

static unsigned long attribute_index(unsigned int method, u16 attribute)
{
	return method << 16 | attribute;
}

/* The owner of @hdr if it had @method. It is valid until the RCU read section ends. */
struct mad_claim *mad_dispatch_find_as(struct mad_dispatch *dispatch, const struct ib_mad_hdr *hdr,
				       u8 method)
{
	struct mad_service *service;
	struct mad_class *class;
	struct mad_claim *claim;

	class = xa_load(&dispatch->classes, class_index(hdr->class_version, hdr->mgmt_class));
	service = class ? xa_load(&class->services, mad_oui(hdr)) : NULL;
	if (!service)
		return NULL;
	claim = xa_load(&service->attributes, attribute_index(method, be16_to_cpu(hdr->attr_id)));
	return claim ?: rcu_dereference(service->methods[method]);
}

static struct mad_class *get_class(struct mad_dispatch *dispatch, unsigned long index)
{
	struct mad_class *class = xa_load(&dispatch->classes, index);

	if (class)
		return class;
	class = kzalloc(sizeof(*class), GFP_KERNEL);
	if (!class)
		return NULL;
	xa_init(&class->services);
	if (!xa_insert(&dispatch->classes, index, class, GFP_KERNEL))
		return class;
	kfree(class);
	return NULL;
}

static struct mad_service *get_service(struct mad_class *class, u32 oui)
{
	struct mad_service *service = xa_load(&class->services, oui);

	if (service)
		return service;
	service = kzalloc(sizeof(*service), GFP_KERNEL);
	if (!service)
		return NULL;
	xa_init(&service->attributes);
	if (!xa_insert(&class->services, oui, service, GFP_KERNEL))
		return service;
	kfree(service);
	return NULL;
}

/* Frees the tables on the way to @claim's keys, as far as nobody needs them. */
static void prune(struct mad_dispatch *dispatch, const struct mad_claim *claim)
{
	unsigned long index = class_index(claim->version, claim->class);
	struct mad_class *class = xa_load(&dispatch->classes, index);
	struct mad_service *service;

	if (!class)
		return;
	service = xa_load(&class->services, claim->oui);
	if (service && !service->claims) {
		xa_erase(&class->services, claim->oui);
		xa_destroy(&service->attributes);
		kfree_rcu(service, rcu);
	}
	if (xa_empty(&class->services)) {
		xa_erase(&dispatch->classes, index);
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

	class = get_class(dispatch, class_index(claim->version, claim->class));
	service = class ? get_service(class, claim->oui) : NULL;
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
	xa_init(&dispatch->classes);
}
