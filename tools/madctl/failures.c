// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <unistd.h>

#include "failures.h"
#include "filter.h"
#include "owner.h"
#include "ports.h"

#define FOLLOW_INTERVAL_MS	250

/* By the name of the counter. Each is followed by the time that the request had taken. */
static const struct {
	const char *name, *words;
} outcomes[] = {
	{ "timed_out", "timed out" },
	{ "cancelled", "the caller gave up" },
	{ "port_down", "failed, as this port was down," },
	{ "send_stalled", "stuck in the adapter's send queue, and given up" },
	{ "send_error", "failed, as the adapter could not send it," },
	{ "send_aborted", "aborted by the RMPP receiver" },
};

/* A dump goes port by port, so its entries are kept until they can be put in order. */
struct entry {
	__u64 sequence;
	void *attrs;
	int length;
};

struct listing {
	struct filter filter;
	struct entry *entries;
	size_t count;
	__u64 next;
};

struct umad_hdr failure_header(const struct reply *failure)
{
	struct umad_hdr hdr = {};

	nla_memcpy(&hdr, failure->attrs[MADCORE_A_HEADER], sizeof(hdr));
	return hdr;
}

char *failure_outcome(const struct reply *failure)
{
	const char *words = reply_text(failure, MADCORE_A_NAME);
	char *waited = duration_text(reply_number(failure, MADCORE_A_TOTAL_US));
	char *late = duration_text(reply_number(failure, MADCORE_A_LATE_US)), *text;
	struct umad_hdr hdr = failure_header(failure);
	char *status = status_text(&hdr);

	for (size_t i = 0; i < ARRAY_SIZE(outcomes); i++)
		if (!strcmp(words, outcomes[i].name))
			words = outcomes[i].words;
	if (status_of(&hdr))
		text = format("answered with an error: %s", status);
	else if (failure->attrs[MADCORE_A_LATE_US])
		text = format("%s after %s; the reply came late, after %s", words, waited, late);
	else
		text = format("%s after %s", words, waited);
	free(waited);
	free(late);
	free(status);
	return text;
}

static void put_subject(json_object *record, const struct reply *failure)
{
	struct nlattr *gid = failure->attrs[MADCORE_A_SUBJECT_GID];
	const uint8_t *raw = gid ? nla_data(gid) : NULL;

	if (raw)
		put_gid(record, raw[0] == 0xff ? "mgid" : "dgid", raw);
	if (failure->attrs[MADCORE_A_SUBJECT_LID])
		put_number(record, "dlid", reply_number(failure, MADCORE_A_SUBJECT_LID));
}

static void print_failure(const struct reply *failure, void *unused)
{
	struct umad_hdr hdr = failure_header(failure);
	json_object *record = record_begin();
	char *outcome = failure_outcome(failure);

	(void)unused;
	put_date(record, reply_number(failure, MADCORE_A_TIME_NS));
	put_port(record, reply_text(failure, MADCORE_A_DEVICE_NAME),
		 reply_number(failure, MADCORE_A_PORT));
	put_owner_briefly(record, failure);
	put_header(record, &hdr);
	put_destination(record, failure);
	put_subject(record, failure);
	put_number(record, "attempts", reply_number(failure, MADCORE_A_ATTEMPTS));
	if (record) {
		put_number(record, "agent", reply_number(failure, MADCORE_A_AGENT));
		put_text(record, "outcome", reply_text(failure, MADCORE_A_NAME));
		put_number(record, "waited_us", reply_number(failure, MADCORE_A_TOTAL_US));
	} else {
		putchar(':');
	}
	if (record && failure->attrs[MADCORE_A_LATE_US])
		put_number(record, "late_us", reply_number(failure, MADCORE_A_LATE_US));
	put_word(record, "text", outcome);
	record_end(record);
	free(outcome);
}

static void keep_failure(const struct reply *failure, void *context)
{
	__u64 sequence = reply_number(failure, MADCORE_A_SEQUENCE);
	struct umad_hdr hdr = failure_header(failure);
	struct listing *listing = context;
	struct entry *entry;

	if (sequence >= listing->next)
		listing->next = sequence + 1;
	if (!filter_passes(&listing->filter, failure, &hdr))
		return;
	entry = append(&listing->entries, &listing->count, sizeof(*entry));
	entry->sequence = sequence;
	entry->length = failure->length;
	entry->attrs = memcpy(must(malloc(failure->length)), failure->first, failure->length);
}

static int compare_entries(const void *a, const void *b)
{
	const struct entry *left = a, *right = b;

	return left->sequence < right->sequence ? -1 : 1;
}

/* Those that have come since the last call. */
static void print_new_failures(const struct scope *scope, struct listing *listing)
{
	struct nl_msg *request = request_new(MADCORE_CMD_FAILURE_GET, scope);

	request_put(request, MADCORE_A_SEQUENCE, &listing->next, sizeof(listing->next));
	request_dump(request, keep_failure, listing);
	if (listing->count)
		qsort(listing->entries, listing->count, sizeof(struct entry), compare_entries);
	for (size_t i = 0; i < listing->count; i++) {
		reply_deliver(listing->entries[i].attrs, listing->entries[i].length, print_failure,
			      NULL);
		free(listing->entries[i].attrs);
	}
	free(listing->entries);
	listing->entries = NULL;
	listing->count = 0;
}

static void run_failures(char **words)
{
	struct filter_words typed = {};
	const struct keyword keywords[] = { FILTER_KEYWORDS(&typed), {} };
	struct listing listing = {};
	const char *device;
	struct scope scope;

	take_command(&words, "show");
	device = parse_keywords(words, keywords);
	listing.filter = filter_parse(&typed);
	scope = scope_of_name(device);
	if (geteuid())
		say("without CAP_NET_ADMIN, only your own requests are listed");

	while (options.follow) {
		print_new_failures(&scope, &listing);
		flush_output();
		poll(NULL, 0, FOLLOW_INTERVAL_MS);
	}
	list_begin();
	print_new_failures(&scope, &listing);
	list_end();
}

const struct object failures_object = {
	.name = "failures",
	.summary = "recent failed requests: whose they were, and what became of them",
	.help = "Usage: madctl failures [show] [DEVICE[/PORT]] [FILTER]... [--follow]\n"
		FILTER_HELP
		"List the requests that have failed lately, oldest first, even after their\n"
		"programs have gone. Those of other users and of the kernel need CAP_NET_ADMIN.\n"
		"  -f, --follow  go on printing new ones; a late reply repeats its line\n",
	.run = run_failures,
};
