// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts loads on the SA of parity_sa.ko. Each line of input is a case: words of the form
 * NAME=NUMBER, which ../cases explains. It is printed again, with what came of it.
 */
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../query.h"

#define MODEL		"/sys/kernel/debug/parity_sa/"
#define MS		1000000LL
#define SECOND		(1000 * MS)
#define IGNORED_MS	30000
#define PATH_DGID	8

/* The model has a file for each up to HOSTS. */
enum {
	DELAY, JITTER, LOSS, RATE, QUEUE, SAME, HOSTS,
	UMAD, TIME, RETRIES, COUNT, GAP, IGNORED, IGNORED_EACH_S, SLOW_FIRST, PAUSE, CHANGE,
	LATER, CLOSE,
	SETTINGS
};

static const char * const names[SETTINGS] = {
	"delay", "jitter", "loss", "rate", "queue", "same", "hosts",
	"umad", "time", "retries", "count", "gap", "ignored", "ignored_each_s", "slow_first",
	"pause", "change", "later", "close",
};

static int setting[SETTINGS], sm_lid = 1;

/* Of the queries through umad. */
static struct {
	int fd;
	int agent;
	int asked;
	int pending;
	int resolved;
	long long last_answer;
	long long deadlines[MAX_QUERIES];	/* 0 for one that is not good */
} user;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static FILE *open_model(const char *name, const char *mode)
{
	char path[128];
	FILE *file;

	snprintf(path, sizeof(path), MODEL "%s", name);
	file = fopen(path, mode);
	if (!file)
		err(1, "%s", path);
	return file;
}

static void set(const char *name, int value)
{
	FILE *file = open_model(name, "w");

	if (fprintf(file, "%d\n", value) < 0 || fclose(file))
		err(1, "%s", name);
}

static long long get(const char *name)
{
	FILE *file = open_model(name, "r");
	long long value;

	if (fscanf(file, "%lld", &value) != 1)
		err(1, "%s", name);
	fclose(file);
	return value;
}

struct packet {
	struct ib_user_mad user;
	struct umad_sa_packet mad;
};

static void open_umad(void)
{
	user.fd = umad_open_port("parity0", 1);
	user.agent = umad_register(user.fd, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 0, NULL);
	if (user.fd < 0 || user.agent < 0)
		errx(1, "cannot open parity0");
}

static void ask_through_umad(enum query_kind kind, int time_ms)
{
	__be64 dgid[] = { htobe64(kind), htobe64(user.asked % (setting[SAME] ?: MAX_QUERIES)) };
	struct packet packet = { .mad.mad_hdr = {
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
		.method = setting[CLOSE] ? UMAD_SA_METHOD_DELETE : UMAD_METHOD_GET,
		.tid = htobe64(user.asked),
		.attr_id = htobe16(UMAD_SA_ATTR_PATH_REC),
	} };

	memcpy(packet.mad.data + PATH_DGID, dgid, sizeof(dgid));
	umad_set_addr(&packet, sm_lid, 1, 0, UMAD_QKEY);
	user.pending += kind == QUERY_GOOD;
	user.deadlines[user.asked++] =
		kind == QUERY_GOOD ? now() + time_ms * MS * (setting[RETRIES] + 1) : 0;
	if (umad_send(user.fd, user.agent, &packet, sizeof(packet.mad), time_ms, setting[RETRIES]))
		err(1, "umad_send");
}

/* Like libibmad, this keeps its own time: a later answer is no use. */
static void read_outcome(void)
{
	struct packet packet;
	long long deadline;

	while (read(user.fd, &packet, sizeof(packet)) < 0)
		if (errno != EAGAIN || umad_poll(user.fd, -1))
			err(1, "read");
	deadline = user.deadlines[(__u32)be64toh(packet.mad.mad_hdr.tid)];
	user.pending -= !!deadline;
	if (!packet.user.status && !packet.mad.mad_hdr.status && now() <= deadline) {
		user.resolved++;
		user.last_answer = now();
	}
}

static void ask(enum query_kind kind, int count, int time_ms)
{
	if (setting[UMAD]) {
		while (count--)
			ask_through_umad(kind, time_ms);
	} else if (count) {
		set("kind", kind);
		set("time", time_ms);
		set("ask", count);
	}
}

static void wait_until(long long time)
{
	struct pollfd readable = { setting[UMAD] ? user.fd : -1, POLLIN, 0 };
	long long left;

	while ((left = time - now()) > 0)
		if (ppoll(&readable, 1, &(struct timespec){ left / SECOND, left % SECOND },
			  NULL) > 0)
			read_outcome();
}

static void change_sm(void)
{
	set("sm_lid", ++sm_lid);
}

/* Returns when the first good query was asked. */
static long long run_load(void)
{
	long long start, due, change, next_ignored;
	int asked, burst = setting[GAP] ? 1 : setting[COUNT];

	if (setting[SLOW_FIRST]) {
		ask(QUERY_SLOW, 1, 2 * SLOW_ANSWER_MS);
		wait_until(now() + (SLOW_ANSWER_MS + 10) * MS);
	}
	ask(QUERY_IGNORED, setting[IGNORED], IGNORED_MS);
	wait_until(now() + setting[PAUSE] * MS);

	start = now();
	next_ignored = start;
	change = setting[CHANGE] ? start + setting[CHANGE] * MS : 0;
	for (asked = 0; asked < setting[COUNT] || change; asked += burst) {
		due = start + asked * setting[GAP] * MS;
		if (change && (change <= due || asked >= setting[COUNT])) {
			wait_until(change);
			change_sm();
			ask(QUERY_GOOD, setting[LATER], setting[TIME]);
			change = 0;
		}
		if (asked >= setting[COUNT])
			break;
		wait_until(due);
		if (setting[IGNORED_EACH_S] && due >= next_ignored) {
			ask(QUERY_IGNORED, setting[IGNORED_EACH_S], IGNORED_MS);
			next_ignored += SECOND;
		}
		ask(QUERY_GOOD, burst, setting[TIME]);
	}
	return start;
}

static void run_case(const char *line)
{
	long long start, resolved, last_answer;
	int i;

	for (i = 0; i <= HOSTS; i++)
		set(names[i], setting[i]);
	/* An SM that no host has met, and time for their ClassPortInfo queries to it. */
	change_sm();
	sleep(4);
	memset(&user, 0, sizeof(user));
	if (setting[UMAD])
		open_umad();

	start = run_load();
	if (setting[CLOSE]) {
		usleep(setting[CLOSE] * 1000);
		umad_close_port(user.fd);
		open_umad();
	}
	while (user.pending && !setting[CLOSE])
		read_outcome();
	resolved = setting[UMAD] ? user.resolved : get("resolved");
	last_answer = setting[UMAD] ? user.last_answer : get("last_answer_ns");
	printf("%s: resolved=%lld sent=%lld last_us=%lld first_host=%lld\n", line, resolved,
	       get("sent"), resolved ? (last_answer - start) / 1000 : 0, get("first_host"));

	if (setting[UMAD])
		umad_close_port(user.fd);
	set("reset", 1);
}

static void parse(const char *line)
{
	char name[32];
	int i, value, length;

	memset(setting, 0, sizeof(setting));
	setting[HOSTS] = 1;
	for (; sscanf(line, " %31[a-z_]=%d%n", name, &value, &length) == 2; line += length) {
		for (i = 0; strcmp(name, names[i]); i++)
			if (i + 1 == SETTINGS)
				errx(1, "there is no setting '%s'", name);
		setting[i] = value;
	}
	if (*line)
		errx(1, "'%s' is not NAME=NUMBER", line);
}

int main(void)
{
	char line[256];

	setlinebuf(stdout);
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = 0;
		parse(line);
		run_case(line);
	}
	return 0;
}
