// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fails, one at a time, each call by which madcore asks for a resource.
 *
 * Counting calls, as fail-nth does, would not reach the pollers and workers,
 * and would spend most of its runs on receive buffers. So a call is known by its
 * site: the frames of our code on its stack. Each time that it is armed, this
 * fails the first call from a site that has not failed yet. Later the site's
 * second call gets its turn, which leaves a loop half done.
 *
 * Load this before ib_core. Its parameters are the controls:
 *
 *   watching	1 probes those of the functions below that exist now, and 0 none
 *   armed	write 1 before a scenario and 0 after it
 *   last	the site that failed since the last arming, or nothing
 *   totals	a line for each function: sites that have failed, and failures
 */

#include <linux/dma-mapping.h>
#include <linux/jhash.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/stacktrace.h>
#include <rdma/ib_verbs.h>

#define MAX_FRAMES	48
#define MAX_STACKS	8192
#define TURNS		2
#define NAMED_FRAMES	3

struct victim {
	struct kprobe probe;
	void *substitute;
	unsigned int sites, failures;
};

/* One way to get to a victim. Of those with the same site, only the first counts. */
struct stack {
	u32 hash;
	u32 site;
	bool counts;
	u8 failures;
	unsigned int calls;		/* since arming number @arming */
	unsigned int arming;
};

static int no_memory(void)
{
	return -ENOMEM;
}

static void *no_pointer(void)
{
	return NULL;
}

static dma_addr_t no_mapping(void)
{
	return DMA_MAPPING_ERROR;
}

static int no_post(struct ib_qp *qp, const void *wr, const void **bad_wr)
{
	*bad_wr = wr;
	return -ENOMEM;
}

#define VICTIM(function, instead) { .probe.symbol_name = function, .substitute = instead }

static struct victim victims[] = {
	VICTIM("should_failslab", no_memory),
	VICTIM("__kvmalloc_node_noprof", no_pointer),
	VICTIM("__vmalloc_noprof", no_pointer),
	VICTIM("dma_map_page_attrs", no_mapping),
	VICTIM("madsim_alloc_pd", no_memory),
	VICTIM("madsim_create_cq", no_memory),
	VICTIM("madsim_create_qp", no_memory),
	VICTIM("madsim_modify_qp", no_memory),
	VICTIM("madsim_create_ah", no_memory),
	VICTIM("madsim_post_send", no_post),
	VICTIM("madsim_post_recv", no_post),
};

/* What the checkers allocate for themselves is not ours to fail. */
static const char * const checkers[] = {
	"__create_object", "debug_", "__debug_", "add_dma_entry", "kasan_", "kfree",
	"kmem_cache_free", "stack_depot", "kvfree_call_rcu", "kobject_uevent",
};

/* Probes run like NMIs, but never within each other, so a bare lock does. */
static arch_spinlock_t lock = __ARCH_SPIN_LOCK_UNLOCKED;
static struct stack stacks[MAX_STACKS];
static unsigned int nr_stacks, arming;
static bool armed;
static char last[512];

static struct module *core, *umad;
static unsigned long core_start;

static bool is_ours(unsigned long address)
{
	return (core && address >= core_start && within_module_core(address, core)) ||
	       (umad && within_module(address, umad));
}

static bool is_checker(unsigned long address)
{
	static char name[KSYM_SYMBOL_LEN];
	unsigned int n;

	sprint_symbol_no_offset(name, address);
	for (n = 0; n < ARRAY_SIZE(checkers); n++)
		if (str_has_prefix(name, checkers[n]))
			return true;
	return false;
}

/* From the victim's caller to the outermost frame of ours. Returns 0 if there is none. */
static unsigned int trace(struct pt_regs *regs, unsigned long *frames)
{
	unsigned int count = stack_trace_save(frames, MAX_FRAMES, 0), first = 0;

	while (first < count && frames[first] != instruction_pointer(regs))
		first++;
	count -= first;
	memmove(frames, frames + first, count * sizeof(*frames));
	/* The victim has no frame yet, so the unwinder skips its caller. */
	frames[0] = regs_get_kernel_stack_nth(regs, 0);

	count = filter_irq_stacks(frames, count);
	while (count && !is_ours(frames[count - 1]))
		count--;
	return count;
}

/* A module lands at a new address each time that it is loaded. */
static u32 mix(u32 hash, unsigned long address)
{
	if (core && within_module_core(address, core))
		address -= core_start;
	else if (umad && within_module_core(address, umad))
		address -= (unsigned long)umad->mem[MOD_TEXT].base;
	else if (umad && within_module_init(address, umad))
		address = (unsigned long)umad->mem[MOD_INIT_TEXT].base - address;
	return jhash_1word(address, hash);
}

static void identify(struct stack *new, struct victim *victim, const unsigned long *frames,
		     unsigned int count)
{
	unsigned int n;

	new->site = victim - victims;
	new->counts = true;
	for (n = 0; n < count; n++) {
		if (is_ours(frames[n]))
			new->site = mix(new->site, frames[n]);
		else if (is_checker(frames[n]))
			new->counts = false;
	}
	for (n = 0; n < MAX_STACKS; n++)
		if (&stacks[n] != new && stacks[n].counts && stacks[n].site == new->site)
			new->counts = false;
}

static struct stack *find_stack(struct victim *victim, const unsigned long *frames,
				unsigned int count)
{
	u32 hash = victim - victims;
	struct stack *stack;
	unsigned int n;

	for (n = 0; n < count; n++)
		hash = mix(hash, frames[n]);
	hash |= BIT(31);
	for (n = hash; (stack = &stacks[n % MAX_STACKS])->hash; n++)
		if (stack->hash == hash)
			return stack;

	if (WARN_ON_ONCE(nr_stacks == MAX_STACKS - 1))
		return NULL;
	nr_stacks++;
	stack->hash = hash;
	identify(stack, victim, frames, count);
	return stack;
}

static void describe(const struct victim *victim, const struct stack *stack,
		     const unsigned long *frames, unsigned int count)
{
	unsigned int n, length, named = 0;

	length = scnprintf(last, sizeof(last), "%s #%u", victim->probe.symbol_name, stack->calls);
	for (n = 0; n < count && named < NAMED_FRAMES; n++) {
		if (!is_ours(frames[n]))
			continue;
		length += scnprintf(last + length, sizeof(last) - length, " < %ps",
				    (void *)frames[n]);
		named++;
	}
}

static bool is_its_turn(struct victim *victim, const unsigned long *frames, unsigned int count)
{
	struct stack *stack = find_stack(victim, frames, count);

	if (!stack || !stack->counts)
		return false;
	if (stack->arming != arming)
		stack->calls = 0;
	stack->arming = arming;
	if (stack->failures == TURNS || stack->calls++ != stack->failures)
		return false;

	victim->sites += !stack->failures++;
	victim->failures++;
	WRITE_ONCE(armed, false);
	describe(victim, stack, frames, count);
	return true;
}

static int victim_called(struct kprobe *probe, struct pt_regs *regs)
{
	struct victim *victim = container_of(probe, struct victim, probe);
	unsigned long frames[MAX_FRAMES];
	unsigned int count;
	bool fails;

	if (!READ_ONCE(armed) ||
	    (victim == victims && regs_get_kernel_argument(regs, 1) & __GFP_NOFAIL))
		return 0;
	count = trace(regs, frames);
	if (!count)
		return 0;

	arch_spin_lock(&lock);
	fails = armed && is_its_turn(victim, frames, count);
	arch_spin_unlock(&lock);
	if (fails)
		instruction_pointer_set(regs, (unsigned long)victim->substitute);
	return fails;
}

/* A probe without one may become a jump, which cannot divert the call. */
static void victim_entered(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static void unwatch(void)
{
	struct kprobe *probes[ARRAY_SIZE(victims)];
	unsigned int n, count = 0;

	for (n = 0; n < ARRAY_SIZE(victims); n++)
		if (victims[n].probe.addr)
			probes[count++] = &victims[n].probe;
	unregister_kprobes(probes, count);
	while (count--)
		*probes[count] = (struct kprobe){ .symbol_name = probes[count]->symbol_name };
}

static int set_watching(const char *text, const struct kernel_param *param)
{
	struct victim *victim;
	bool watch;
	int ret = kstrtobool(text, &watch);

	unwatch();
	for (victim = victims; !ret && watch && victim < victims + ARRAY_SIZE(victims); victim++) {
		victim->probe.pre_handler = victim_called;
		victim->probe.post_handler = victim_entered;
		ret = register_kprobe(&victim->probe);
		if (ret)
			victim->probe.addr = NULL;
		if (ret == -ENOENT)
			ret = 0;
	}
	return ret;
}

static int set_armed(const char *text, const struct kernel_param *param)
{
	bool arm;

	if (kstrtobool(text, &arm))
		return -EINVAL;
	local_irq_disable();
	arch_spin_lock(&lock);
	WRITE_ONCE(armed, arm);
	arming += arm;
	if (arm)
		last[0] = '\0';
	arch_spin_unlock(&lock);
	local_irq_enable();
	return 0;
}

static int get_totals(char *page, const struct kernel_param *param)
{
	const struct victim *victim;
	int length = 0;

	for (victim = victims; victim < victims + ARRAY_SIZE(victims); victim++)
		length += sysfs_emit_at(page, length, "%s %u %u\n", victim->probe.symbol_name,
					victim->sites, victim->failures);
	return length;
}

static const struct kernel_param_ops watching_ops = { .set = set_watching };
static const struct kernel_param_ops armed_ops = { .set = set_armed };
static const struct kernel_param_ops totals_ops = { .get = get_totals };

module_param_cb(watching, &watching_ops, NULL, 0200);
module_param_cb(armed, &armed_ops, NULL, 0200);
module_param_string(last, last, sizeof(last), 0400);
module_param_cb(totals, &totals_ops, NULL, 0400);

/* In ib_core, our objects follow the distribution's, and this function comes first. */
static unsigned long start_of_madcore(const struct module *module)
{
	const struct mod_kallsyms *table = rcu_dereference_raw(module->kallsyms);
	unsigned int n;

	for (n = 0; n < table->num_symtab; n++)
		if (!strcmp(table->strtab + table->symtab[n].st_name, "ib_mad_init"))
			return table->symtab[n].st_value;
	return ULONG_MAX;
}

static int module_changed(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = data, *present = state == MODULE_STATE_GOING ? NULL : module;

	if (state == MODULE_STATE_LIVE)
		return NOTIFY_DONE;
	if (!strcmp(module->name, "ib_core")) {
		core_start = start_of_madcore(module);
		WRITE_ONCE(core, present);
	} else if (!strcmp(module->name, "ib_umad")) {
		WRITE_ONCE(umad, present);
	}
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = module_changed };

static int __init fault_sites_init(void)
{
	return register_module_notifier(&notifier);
}
module_init(fault_sites_init);

static void __exit fault_sites_exit(void)
{
	unwatch();
	unregister_module_notifier(&notifier);
}
module_exit(fault_sites_exit);

MODULE_DESCRIPTION("Fails each of the MAD layer's calls for a resource in turn");
MODULE_LICENSE("GPL");
