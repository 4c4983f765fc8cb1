// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts the basic blocks that run. KCOV follows one task, but a MAD passes through
 * workqueues and timers, so tests/fuzz/run links the compiler's calls to this instead.
 */
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "abi.h"

static u8 *counters;

/* A call takes five bytes, so neighbours never share a counter. Races only lose counts. */
notrace __no_sanitize_address void __wrap___sanitizer_cov_trace_pc(void)
{
	unsigned int block = _RET_IP_ / 4 % FUZZ_BLOCKS;

	counters[block] += counters[block] < U8_MAX;
	counters[FUZZ_BLOCKS + block] = 1;
}
EXPORT_SYMBOL_GPL(__wrap___sanitizer_cov_trace_pc);

static int blocks_mmap(struct file *file, struct vm_area_struct *vma)
{
	return remap_vmalloc_range(vma, counters, vma->vm_pgoff);
}

static const struct file_operations blocks_fops = { .owner = THIS_MODULE, .mmap = blocks_mmap };

static struct miscdevice blocks_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &blocks_fops,
};

static int __init blocks_init(void)
{
	int ret;

	counters = vmalloc_user(2 * FUZZ_BLOCKS);
	ret = counters ? misc_register(&blocks_device) : -ENOMEM;
	if (ret)
		vfree(counters);
	return ret;
}
module_init(blocks_init);

static void __exit blocks_exit(void)
{
	misc_deregister(&blocks_device);
	vfree(counters);
}
module_exit(blocks_exit);

MODULE_DESCRIPTION("Coverage of the MAD layer, for the fuzzer");
MODULE_LICENSE("GPL");
