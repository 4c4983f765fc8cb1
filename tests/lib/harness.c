// SPDX-License-Identifier: GPL-2.0-only
/*
 * In debugfs, madcore_rig/plan lists the tests that apply, and reading
 * madcore_rig/NAME runs one. That gives TAP comments, then its verdict.
 */

#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/seq_buf.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <madcore/compat.h>

#include "harness.h"

#define SETTLE_MS	50
#define HUNG_MS		(8 * PATIENCE_MS)
#define LOG_SIZE	3072

static bool madcore;
module_param(madcore, bool, 0444);
MODULE_PARM_DESC(madcore, "The core is madcore, so also test what it does better than stock");

static bool iommu;
module_param(iommu, bool, 0444);
MODULE_PARM_DESC(iommu, "The adapters are behind an IOMMU");

bool on_connectx;
EXPORT_SYMBOL_GPL(on_connectx);
module_param_named(connectx, on_connectx, bool, 0444);
MODULE_PARM_DESC(connectx, "The adapters are modelled ConnectX cards");

unsigned int send_queue_size = 128;
EXPORT_SYMBOL_GPL(send_queue_size);
module_param(send_queue_size, uint, 0444);
MODULE_PARM_DESC(send_queue_size, "What ib_core's parameter of this name holds");

unsigned int recv_queue_size = 512;
EXPORT_SYMBOL_GPL(recv_queue_size);
module_param(recv_queue_size, uint, 0444);
MODULE_PARM_DESC(recv_queue_size, "What ib_core's parameter of this name holds");

struct deferred_call {
	struct list_head node;
	void (*function)(void *argument);
	void *argument;
};

struct allocation {
	struct list_head node;
	u8 bytes[] __aligned(8);
};

/* The test in progress. */
static struct {
	const struct test *test;
	struct completion thread_ended;
	bool over;

	/* Under state_lock. */
	struct list_head deferred;
	struct list_head allocations;
	unsigned int failures;
	char row[64];
	const char *file;
	int line;
	struct seq_buf log;
	char log_text[LOG_SIZE];
} now;

static DEFINE_SPINLOCK(state_lock);
static DEFINE_MUTEX(run_mutex);
static bool hung;
static struct dentry *directory;
static struct module *test_owner;
static const struct test * const *test_topics;

static __printf(4, 5) bool record(bool holds, const char *file, int line, const char *format, ...)
{
	struct va_format message = { .fmt = format };
	va_list arguments;
	size_t room;
	char *end;

	guard(irq_lock)(&state_lock);
	if (holds) {
		/* A helper's failure means little without the test's last step. */
		if (!strstr(kbasename(file), "rig_") && !strstr(kbasename(file), "harness")) {
			now.file = file;
			now.line = line;
		}
		return true;
	}

	now.failures++;
	room = seq_buf_get_buf(&now.log, &end);
	va_start(arguments, format);
	message.va = &arguments;
	seq_buf_commit(&now.log, scnprintf(end, room, "# %s:%d: %pV (after %s:%d) %s\n",
					   kbasename(file), line, &message, kbasename(now.file),
					   now.line, now.row));
	va_end(arguments);
	return false;
}

bool test_expect(bool holds, const char *text, const char *file, int line)
{
	return record(holds, file, line, "expected %s", text);
}
EXPORT_SYMBOL_GPL(test_expect);

bool test_expect_eq(s64 actual, s64 expected, const char *text, const char *file, int line)
{
	return record(actual == expected, file, line, "%s is %lld (%#llx), not %lld (%#llx)", text,
		      actual, actual, expected, expected);
}
EXPORT_SYMBOL_GPL(test_expect_eq);

void test_require(bool holds, const char *text, const char *file, int line)
{
	if (!test_expect(holds, text, file, line))
		kthread_complete_and_exit(&now.thread_ended, 0);
}
EXPORT_SYMBOL_GPL(test_require);

bool test_nap_before(unsigned long deadline)
{
	if (time_after(jiffies, deadline))
		return false;

	usleep_range(1000, 2000);
	return true;
}
EXPORT_SYMBOL_GPL(test_nap_before);

void test_row(const char *format, ...)
{
	va_list arguments;

	guard(irq_lock)(&state_lock);
	va_start(arguments, format);
	vsnprintf(now.row, sizeof(now.row), format, arguments);
	va_end(arguments);
}
EXPORT_SYMBOL_GPL(test_row);

void test_note(const char *format, ...)
{
	struct va_format message = { .fmt = format };
	va_list arguments;
	size_t room;
	char *end;

	guard(irq_lock)(&state_lock);
	room = seq_buf_get_buf(&now.log, &end);
	va_start(arguments, format);
	message.va = &arguments;
	seq_buf_commit(&now.log, scnprintf(end, room, "# %pV\n", &message));
	va_end(arguments);
}
EXPORT_SYMBOL_GPL(test_note);

const void *test_next_row(struct test_table *table)
{
	size_t offset = table->next * table->row_size;

	if (offset == table->size) {
		test_row("after %s", table->name);
		return NULL;
	}
	test_row("%s[%zu]", table->name, table->next++);
	return table->rows + offset;
}
EXPORT_SYMBOL_GPL(test_next_row);

void test_settle(void)
{
	msleep(SETTLE_MS);
}
EXPORT_SYMBOL_GPL(test_settle);

bool test_is_over(void)
{
	return READ_ONCE(now.over);
}
EXPORT_SYMBOL_GPL(test_is_over);

void *test_alloc(size_t size)
{
	struct allocation *block = kzalloc(struct_size(block, bytes, size),
					   GFP_KERNEL | __GFP_NOFAIL);

	guard(irq_lock)(&state_lock);
	list_add(&block->node, &now.allocations);
	return block->bytes;
}
EXPORT_SYMBOL_GPL(test_alloc);

void test_defer(void (*function)(void *), void *argument)
{
	struct deferred_call *call = test_alloc(sizeof(*call));

	call->function = function;
	call->argument = argument;

	guard(irq_lock)(&state_lock);
	list_add(&call->node, &now.deferred);
}
EXPORT_SYMBOL_GPL(test_defer);

static struct deferred_call *take_deferred(void)
{
	struct deferred_call *call;

	guard(irq_lock)(&state_lock);
	call = list_first_entry_or_null(&now.deferred, struct deferred_call, node);
	if (call)
		list_del(&call->node);
	return call;
}

static int test_thread(void *unused)
{
	now.test->run();
	kthread_complete_and_exit(&now.thread_ended, 0);
}

static int cleanup_thread(void *unused)
{
	struct allocation *block, *next;
	struct deferred_call *call;

	WRITE_ONCE(now.over, true);
	test_row("in the clean-up");
	while ((call = take_deferred()))
		call->function(call->argument);

	list_for_each_entry_safe(block, next, &now.allocations, node)
		kfree(block);
	kthread_complete_and_exit(&now.thread_ended, 0);
}

static bool run_thread(int (*function)(void *))
{
	init_completion(&now.thread_ended);
	return EXPECT(!IS_ERR(kthread_run(function, NULL, "madcore-test"))) &&
	       EXPECT(wait_for_completion_timeout(&now.thread_ended, msecs_to_jiffies(HUNG_MS)));
}

static void run_test(const struct test *test)
{
	memset(&now, 0, sizeof(now));
	now.test = test;
	now.file = "start";
	INIT_LIST_HEAD(&now.deferred);
	INIT_LIST_HEAD(&now.allocations);
	seq_buf_init(&now.log, now.log_text, sizeof(now.log_text));

	hung = !run_thread(test_thread) || !run_thread(cleanup_thread);
	/* A stuck thread still runs the test's code. */
	if (hung)
		__module_get(test_owner);
}

/* All of it fits seq_file's first page, so that the test does not run twice. */
static int verdict_show(struct seq_file *out, void *unused)
{
	const struct test *test = out->private;

	guard(mutex)(&run_mutex);
	if (hung)
		return -EDEADLK;

	run_test(test);
	seq_printf(out, "%s\n%s\n", strim(now.log_text), now.failures ? "not ok" : "ok");
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(verdict);

static bool applies(const struct test *test)
{
	unsigned int have = madcore ? NEEDS_MADCORE : 0;

	have |= on_connectx ? NEEDS_CONNECTX : NEEDS_SOFTWARE_HCA;
	if (iommu)
		have |= NEEDS_IOMMU;
	if (IS_ENABLED(CONFIG_SECURITY_INFINIBAND))
		have |= NEEDS_SECURITY_HOOKS;
	if (IS_ENABLED(CONFIG_DEBUG_KMEMLEAK))
		have |= NEEDS_KMEMLEAK;
	if (madcore || COMPAT_STOCK_QP1_IS_OPTIONAL)
		have |= NEEDS_OPTIONAL_QP1;
	if (COMPAT_STOCK_HAS_FLOW_CONTROL)
		have |= NEEDS_FLOW_CONTROL;
	if (COMPAT_STOCK_RETRIES_FAILED_SEND)
		have |= NEEDS_SEND_RETRY;
	return !(test->needs & ~have);
}

static int plan_show(struct seq_file *out, void *unused)
{
	const struct test *test;
	unsigned int n;

	for (n = 0; test_topics[n]; n++)
		for (test = test_topics[n]; test->name; test++)
			if (applies(test))
				seq_printf(out, "%s %s: %s\n", test->name, test->rules,
					   test->claim);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(plan);

int test_register(struct module *owner, const struct test * const *topics)
{
	const struct test *test;
	struct dentry *file;
	unsigned int n;

	if (cmpxchg(&test_topics, NULL, topics))
		return -EBUSY;

	test_owner = owner;
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("plan", 0400, directory, NULL, &plan_fops);
	for (n = 0; test_topics[n]; n++) {
		for (test = test_topics[n]; test->name; test++) {
			/* This also catches two tests of one name. */
			file = debugfs_create_file(test->name, 0400, directory, (void *)test,
						   &verdict_fops);
			if (IS_ERR(file)) {
				test_unregister();
				return PTR_ERR(file);
			}
		}
	}
	return 0;
}
EXPORT_SYMBOL_GPL(test_register);

void test_unregister(void)
{
	debugfs_remove(directory);
	WRITE_ONCE(test_topics, NULL);
}
EXPORT_SYMBOL_GPL(test_unregister);

MODULE_DESCRIPTION("The harness, adapters and clients that tests of the MAD layer share");
MODULE_LICENSE("GPL");
