// SPDX-License-Identifier: GPL-2.0-only
/* Module parameters, the counters in debugfs, and the memory in use. */

#include <linux/mm.h>
#include <linux/seq_file.h>
#include <linux/uio.h>

#include "faults.h"

#define PARAMETERS	"/sys/module/ib_core/parameters/"
#define COUNTERS	"/sys/kernel/debug/madcore/counters"

struct setting {
	char path[96];
	char text[16];
};

/* debugfs offers no way to read into kernel memory, but its files and sysfs's are seq_files. */
void read_text(const char *path, char *text, size_t size)
{
	struct kvec buffer = { text, size - 1 };
	struct file *file = filp_open(path, O_RDONLY, 0);
	struct iov_iter into;
	struct kiocb request;
	ssize_t length;

	REQUIRE(!IS_ERR(file));
	init_sync_kiocb(&request, file);
	iov_iter_kvec(&into, ITER_DEST, &buffer, 1, buffer.iov_len);
	do {
		length = seq_read_iter(&request, &into);
	} while (length > 0);
	__fput_sync(file);
	text[request.ki_pos] = '\0';
	REQUIRE(!length && iov_iter_count(&into));
}

/* Also for the clean-up. */
void write_text(const char *path, const char *text)
{
	struct file *file = filp_open(path, O_WRONLY, 0);
	loff_t position = 0;

	if (!EXPECT(!IS_ERR(file)))
		return;
	EXPECT_EQ(kernel_write(file, text, strlen(text), &position), strlen(text));
	__fput_sync(file);
}

static struct setting *setting_read(const char *name)
{
	struct setting *setting = test_alloc(sizeof(*setting));

	snprintf(setting->path, sizeof(setting->path), PARAMETERS "%s", name);
	read_text(setting->path, setting->text, sizeof(setting->text));
	return setting;
}

static void setting_restore(void *context)
{
	struct setting *setting = context;

	write_text(setting->path, setting->text);
}

unsigned int parameter(const char *name)
{
	unsigned int value;

	REQUIRE(!kstrtouint(setting_read(name)->text, 0, &value));
	return value;
}

/* Until the test ends. Returns @value. */
unsigned int lower_parameter(const char *name, unsigned int value)
{
	struct setting *old = setting_read(name);
	char text[16];

	snprintf(text, sizeof(text), "%u", value);
	test_defer(setting_restore, old);
	write_text(old->path, text);
	return value;
}

/* The default, except under KASAN, where ten times that would take too long. */
unsigned int limit_to_flood(const char *name, unsigned int on_debug_kernel)
{
	return IS_ENABLED(CONFIG_KASAN) ? lower_parameter(name, on_debug_kernel) : parameter(name);
}

long counter(struct host *host, u32 qpn, const char *name)
{
	static char text[SZ_64K];
	const char *line;
	char key[96];
	long value;

	read_text(COUNTERS, text, sizeof(text));
	snprintf(key, sizeof(key), "%s 1 %u %s ", dev_name(&host->ibdev->dev), qpn, name);
	line = strstr(text, key);
	REQUIRE(line && sscanf(line + strlen(key), "%ld", &value) == 1);
	return value;
}

void await_count(const atomic_t *count, int value)
{
	int seen;

	while ((seen = atomic_read(count)) < value) {
		AWAIT(atomic_read(count) != seen);
		test_settle();
	}
	EXPECT_EQ(seen, value);
}

void await_counter(struct host *host, const char *name, long value)
{
	long seen;

	while ((seen = counter(host, 1, name)) < value) {
		test_settle();
		AWAIT(counter(host, 1, name) != seen);
	}
	EXPECT_EQ(seen, value);
}

static long slab_kb(void)
{
	return (global_node_page_state_pages(NR_SLAB_UNRECLAIMABLE_B) +
		global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B)) << (PAGE_SHIFT - 10);
}

struct memory memory_start(void)
{
	/* What an earlier test has yet to free would hide as much of this one's. */
	rcu_barrier();
	return (struct memory){ slab_kb() };
}

/* Returns the peak so far. */
long memory_sample(struct memory *memory)
{
	memory->peak_kb = max(memory->peak_kb, slab_kb() - memory->start_kb);
	return memory->peak_kb;
}

/* KASAN keeps what was freed, so there the counts of objects have to do. */
void expect_memory_below(struct memory *memory, long kb)
{
	if (IS_ENABLED(CONFIG_KASAN))
		return;
	test_note("memory grew by %ld KiB at most", memory_sample(memory));
	EXPECT(memory->peak_kb < kb);
}
