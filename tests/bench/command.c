// SPDX-License-Identifier: GPL-2.0-only
/*
 * /sys/kernel/debug/madcore_bench. Writing "JOB [SETTING=number...]" runs a job.
 * Reading then gives "TOTAL OPERATIONS", or "failed: REASON".
 */

#include <linux/debugfs.h>
#include <linux/module.h>

#include "bench.h"

#define COMMAND_MAX	256
#define LOAD_MAX	SZ_64K

struct job job;

static DEFINE_MUTEX(job_mutex);
static struct dentry *control;
static const char *failure;
static u64 result_total, result_operations;
static bool serving;

void fail(const char *why)
{
	cmpxchg(&failure, NULL, why);
}

bool has_failed(void)
{
	return READ_ONCE(failure);
}

void report(u64 total, u64 operations)
{
	result_total = total;
	result_operations = operations;
}

/* For a client in user space: the peer answers from "serve" until "end". */
static void start_serving(void)
{
	serving = responder_open();
	if (serving)
		responder_allow(U32_MAX);
}

static void end_serving(void)
{
	if (serving)
		responder_close();
	serving = false;
}

static void stop_meter(void)
{
	meter_stop(job.count);
}

static const struct command {
	const char *name;
	void (*run)(void);
	bool continues;		/* the job that an earlier command began */
} commands[] = {
	{ "round-trip", run_round_trips },
	{ "cancel", run_cancels },
	{ "memory", run_memory },
	{ "receive", run_receives },
	{ "isolation", run_isolation },
	{ "rmpp-send", run_rmpp_send },
	{ "rmpp-receive", run_rmpp_receive },
	{ "path-hit", run_path_hits },
	{ "cable", open_cable },
	{ "transfer", run_transfers, true },
	{ "serve", start_serving },
	{ "start", meter_start, true },
	{ "stop", stop_meter, true },
	{ "end", end_serving, true },
};

#define SETTING(field, max) { #field, offsetof(struct job, field), max }

static const struct setting {
	const char *name;
	size_t offset;
	u32 max;
} settings[] = {
	SETTING(load, LOAD_MAX), SETTING(count, SZ_16M), SETTING(size, SZ_16M),
	SETTING(agents, AGENTS_MAX), SETTING(bare, 1), SETTING(shuffle, 1), SETTING(full_tid, 1),
	SETTING(redirect, 1), SETTING(sa, 1), SETTING(smp, 1), SETTING(claims, SZ_4K),
	SETTING(gather, 1), SETTING(path, 1), SETTING(loss, 100), SETTING(packets, 1),
	SETTING(delay, MSEC_PER_SEC), SETTING(may_fail, 1),
};

static int parse_setting(struct job *parsed, char *word)
{
	const char *name = strsep(&word, "=");
	const struct setting *setting;
	u32 value;

	if (!word || kstrtou32(word, 10, &value))
		return -EINVAL;
	for (setting = settings; setting < settings + ARRAY_SIZE(settings); setting++) {
		if (strcmp(name, setting->name))
			continue;
		*(u32 *)((void *)parsed + setting->offset) = value;
		return value && value <= setting->max ? 0 : -ERANGE;
	}
	return -EINVAL;
}

static const struct command *find_command(const char *name)
{
	unsigned int n;

	for (n = 0; n < ARRAY_SIZE(commands); n++)
		if (!strcmp(name, commands[n].name))
			return &commands[n];
	return NULL;
}

static int run_command(char *line)
{
	const struct command *command = find_command(strsep(&line, " "));
	struct job parsed = { .load = 1, .count = 1, .size = 1, .agents = 1 };
	int ret;

	if (!command || (command->continues && line))
		return -EINVAL;
	if (!command->continues) {
		if (serving)
			return -EBUSY;
		while (line) {
			ret = parse_setting(&parsed, strsep(&line, " "));
			if (ret)
				return ret;
		}
		job = parsed;
		failure = NULL;
		report(0, 0);
	}
	command->run();
	return 0;
}

static ssize_t control_write(struct file *file, const char __user *text, size_t len, loff_t *pos)
{
	char *line;
	int ret;

	if (len > COMMAND_MAX)
		return -EINVAL;
	line = memdup_user_nul(text, len);
	if (IS_ERR(line))
		return PTR_ERR(line);

	mutex_lock(&job_mutex);
	ret = run_command(strim(line));
	mutex_unlock(&job_mutex);
	kfree(line);
	return ret ?: len;
}

static ssize_t control_read(struct file *file, char __user *text, size_t len, loff_t *pos)
{
	char line[COMMAND_MAX];
	int used;

	mutex_lock(&job_mutex);
	if (failure || !result_operations)
		used = scnprintf(line, sizeof(line), "failed: %s\n", failure ?: "no result");
	else
		used = scnprintf(line, sizeof(line), "%llu %llu\n", result_total,
				 result_operations);
	mutex_unlock(&job_mutex);
	return simple_read_from_buffer(text, len, pos, line, used);
}

static const struct file_operations control_ops = {
	.owner = THIS_MODULE,
	.read = control_read,
	.write = control_write,
};

static int __init bench_init(void)
{
	control = debugfs_create_file("madcore_bench", 0600, NULL, NULL, &control_ops);
	return PTR_ERR_OR_ZERO(control);
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	debugfs_remove(control);
	end_serving();
	close_cable();
}
module_exit(bench_exit);

MODULE_DESCRIPTION("Client and peer for the benchmark of the MAD layer");
MODULE_LICENSE("GPL");
