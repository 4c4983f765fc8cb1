// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "mad/dispatch.h"
#include "mad/wire.h"

struct mad_class {
	struct rcu_head rcu;
	struct xarray tables;		/* by method_table_index() */
	/* One table of each version. Only a class with several OUIs has more. */
	struct mad_method_table __rcu *first[U8_MAX + 1];
};

/* The claims on one version and OUI of a class. It lives for as long as it has one. */
struct mad_method_table {
	struct rcu_head rcu;
	u32 oui;
	unsigned int claims;
	struct xarray attributes;	/* claims, by attribute_index() */
	struct mad_claim __rcu *methods[IB_MGMT_MAX_METHODS];
};

static unsigned long method_table_index(u8 version, u32 oui)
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
	struct mad_method_table *table;
	struct mad_class *class;
	u32 oui = mad_oui(hdr);

	class = rcu_dereference_check(dispatch->classes[hdr->mgmt_class], irqs_disabled());
	if (!class)
		return NULL;
	table = rcu_dereference_check(class->first[hdr->class_version], irqs_disabled());
	if (unlikely(!table || table->oui != oui))
		table = xa_load(&class->tables, method_table_index(hdr->class_version, oui));
	if (!table)
		return NULL;

	if (!xa_empty(&table->attributes))
		claim = xa_load(&table->attributes,
				attribute_index(method, be16_to_cpu(hdr->attr_id)));
	return claim ?: rcu_dereference_check(table->methods[method], irqs_disabled());
}

static struct mad_class *class_of(struct mad_dispatch *dispatch, const struct mad_claim *claim)
{
	return rcu_dereference_protected(dispatch->classes[claim->class],
					 lockdep_is_held(&dispatch->mutex));
}

static struct mad_class *mad_dispatch_get_class(struct mad_dispatch *dispatch,
						const struct mad_claim *claim)
{
	struct mad_class *class = class_of(dispatch, claim);

	if (class)
		return class;
	class = kzalloc(sizeof(*class), GFP_KERNEL | claim->gfp);
	if (!class)
		return NULL;
	xa_init_flags(&class->tables, XA_FLAGS_ACCOUNT);
	rcu_assign_pointer(dispatch->classes[claim->class], class);
	return class;
}

static struct mad_method_table *mad_dispatch_get_table(struct mad_class *class,
						       const struct mad_claim *claim)
{
	unsigned long index = method_table_index(claim->version, claim->oui);
	struct mad_method_table *table = xa_load(&class->tables, index);

	if (table)
		return table;
	table = kzalloc(sizeof(*table), GFP_KERNEL | claim->gfp);
	if (!table)
		return NULL;
	table->oui = claim->oui;
	xa_init_flags(&table->attributes, XA_FLAGS_ACCOUNT);
	if (xa_insert(&class->tables, index, table, GFP_KERNEL | claim->gfp)) {
		kfree(table);
		return NULL;
	}
	if (!rcu_access_pointer(class->first[claim->version]))
		rcu_assign_pointer(class->first[claim->version], table);
	return table;
}

/* Frees the tables on the way to @claim's keys, as far as nobody needs them. */
static void mad_dispatch_prune(struct mad_dispatch *dispatch, const struct mad_claim *claim)
{
	unsigned long index = method_table_index(claim->version, claim->oui);
	struct mad_class *class = class_of(dispatch, claim);
	struct mad_method_table *table;

	if (!class)
		return;
	table = xa_load(&class->tables, index);
	if (table && !table->claims) {
		if (rcu_access_pointer(class->first[claim->version]) == table)
			RCU_INIT_POINTER(class->first[claim->version], NULL);
		xa_erase(&class->tables, index);
		xa_destroy(&table->attributes);
		kfree_rcu(table, rcu);
	}
	/* An insertion that failed half way may have left nodes behind. */
	index = 0;
	if (!xa_find(&class->tables, &index, ULONG_MAX, XA_PRESENT)) {
		RCU_INIT_POINTER(dispatch->classes[claim->class], NULL);
		xa_destroy(&class->tables);
		kfree_rcu(class, rcu);
	}
}

static bool mad_dispatch_conflicts(struct mad_method_table *table, const struct mad_claim *claim,
				   unsigned int method, struct mad_conflict *conflict)
{
	unsigned int i;

	*conflict = (struct mad_conflict){ .method = method };
	if (!claim->num_attributes)
		conflict->owner = rcu_access_pointer(table->methods[method]);
	for (i = 0; i < claim->num_attributes && !conflict->owner; i++) {
		conflict->attribute = claim->attributes[i];
		conflict->owner = xa_load(&table->attributes,
					  attribute_index(method, conflict->attribute));
	}
	return conflict->owner;
}

/* Gives each key of @claim to @owner, or frees it. The memory is reserved. */
static void mad_dispatch_set_owner(struct mad_method_table *table, const struct mad_claim *claim,
				   struct mad_claim *owner)
{
	unsigned int method, i;

	for_each_set_bit(method, claim->methods, IB_MGMT_MAX_METHODS) {
		if (!claim->num_attributes)
			rcu_assign_pointer(table->methods[method], owner);
		for (i = 0; i < claim->num_attributes; i++)
			xa_store(&table->attributes,
				 attribute_index(method, claim->attributes[i]), owner, GFP_KERNEL);
		cond_resched();
	}
}

static int mad_dispatch_reserve_keys(struct mad_method_table *table, const struct mad_claim *claim,
				     struct mad_conflict *conflict)
{
	unsigned int method, i;

	for_each_set_bit(method, claim->methods, IB_MGMT_MAX_METHODS)
		if (mad_dispatch_conflicts(table, claim, method, conflict))
			return -EINVAL;

	for_each_set_bit(method, claim->methods, IB_MGMT_MAX_METHODS) {
		for (i = 0; i < claim->num_attributes; i++) {
			if (xa_reserve(&table->attributes,
				       attribute_index(method, claim->attributes[i]),
				       GFP_KERNEL | claim->gfp)) {
				mad_dispatch_set_owner(table, claim, NULL);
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
	struct mad_method_table *table;
	struct mad_class *class;
	int ret;

	lockdep_assert_held(&dispatch->mutex);

	if (bitmap_empty(claim->methods, IB_MGMT_MAX_METHODS))
		return 0;

	class = mad_dispatch_get_class(dispatch, claim);
	table = class ? mad_dispatch_get_table(class, claim) : NULL;
	ret = table ? mad_dispatch_reserve_keys(table, claim, conflict) : -ENOMEM;
	if (ret) {
		mad_dispatch_prune(dispatch, claim);
		return ret;
	}
	table->claims++;
	claim->table = table;
	return 0;
}

void mad_dispatch_publish(struct mad_dispatch *dispatch, struct mad_claim *claim)
{
	lockdep_assert_held(&dispatch->mutex);

	if (claim->table)
		mad_dispatch_set_owner(claim->table, claim, claim);
}

void mad_dispatch_remove(struct mad_dispatch *dispatch, struct mad_claim *claim)
{
	lockdep_assert_held(&dispatch->mutex);

	if (!claim->table)
		return;
	mad_dispatch_set_owner(claim->table, claim, NULL);
	claim->table->claims--;
	claim->table = NULL;
	mad_dispatch_prune(dispatch, claim);
}

void mad_dispatch_init(struct mad_dispatch *dispatch)
{
	mutex_init(&dispatch->mutex);
	memset(dispatch->classes, 0, sizeof(dispatch->classes));
}
