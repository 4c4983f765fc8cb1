// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Prints a port's fabric events, one to a line. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <madcore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_USAGE	2

static const char usage[] =
	"usage: madcore-events [OPTION]...\n"
	"  -C HCA, -P PORT  the local port\n"
	"  -v               Notices of vendors, not generic ones\n"
	"  -n NUMBER        only this trap number or device ID\n"
	"  -t TYPE          only this type\n"
	"  -p PRODUCER      only this producer type or vendor ID\n"
	"  -l LID[-LID]     only from these LIDs\n"
	"  -g GID           only from this GID\n"
	"  -s GID           only traps 64 to 67 about this port or group\n"
	"  -q LENGTH        of the queue in the kernel\n";

static struct madcore_filter filter = MADCORE_TRAP_FILTER(MADCORE_ANY_NUMBER);
static unsigned int queue_length;
static const char *hca;
static int port;

static unsigned int parse_number(const char *text, unsigned int max)
{
	char *rest;
	long long value = strtoll(text, &rest, 0);

	if (rest == text || *rest || value < 0 || value > max)
		errx(EXIT_USAGE, "'%s' is not a number from 0 to %u", text, max);
	return value;
}

static void parse_gid(const char *text, __u8 *gid)
{
	if (inet_pton(AF_INET6, text, gid) != 1)
		errx(EXIT_USAGE, "'%s' is not a GID", text);
}

static void parse_option(int option, char *text)
{
	switch (option) {
	case 'C':
		hca = text;
		break;
	case 'P':
		port = parse_number(text, UINT8_MAX);
		break;
	case 'v':
		filter.generic = 0;
		break;
	case 'n':
		filter.number = parse_number(text, MADCORE_ANY_NUMBER);
		break;
	case 't':
		filter.type = parse_number(text, MADCORE_ANY_TYPE);
		break;
	case 'p':
		filter.producer = parse_number(text, MADCORE_ANY_PRODUCER);
		break;
	case 'l':
		filter.lid_begin = parse_number(strsep(&text, "-"), MADCORE_ANY_LID);
		filter.lid_end = text ? parse_number(text, MADCORE_ANY_LID) : 0;
		break;
	case 'g':
		parse_gid(text, filter.issuer_gid);
		break;
	case 's':
		parse_gid(text, filter.subject_gid);
		break;
	case 'q':
		queue_length = parse_number(text, UINT32_MAX);
		break;
	default:
		fputs(usage, stderr);
		exit(EXIT_USAGE);
	}
}

static void print_notice(const struct madcore_notice *notice)
{
	int generic = notice->generic_type & MADCORE_NOTICE_GENERIC;
	unsigned int trap = ntohs(notice->number);
	char gid[INET6_ADDRSTRLEN];

	printf("%s %u type %u producer %u lid %u", generic ? "trap" : "device", trap,
	       notice->generic_type & MADCORE_NOTICE_TYPE,
	       notice->producer[0] << 16 | notice->producer[1] << 8 | notice->producer[2],
	       ntohs(notice->issuer_lid));
	if (generic && trap >= MADCORE_TRAP_PORT_UP && trap <= MADCORE_TRAP_GROUP_DELETED)
		printf(" subject %s", inet_ntop(AF_INET6, &notice->details[MADCORE_NOTICE_SUBJECT],
						gid, sizeof(gid)));
	putchar('\n');
}

static void print_event(const struct madcore_event *event)
{
	switch (event->type) {
	case MADCORE_EVENT_NOTICE:
		print_notice(&event->notice);
		break;
	case MADCORE_EVENT_ACCEPTED:
		puts("accepted");
		break;
	case MADCORE_EVENT_REFUSED:
		printf("refused with status %#06x\n", event->status);
		break;
	case MADCORE_EVENT_MISSED:
		puts("missed events, perhaps");
		break;
	case MADCORE_EVENT_LOST:
		printf("lost %llu\n", (unsigned long long)event->lost);
		break;
	case MADCORE_EVENT_GONE:
		puts("gone");
		break;
	}
}

int main(int argc, char **argv)
{
	struct madcore_event event;
	int option, fd, subscription;

	while ((option = getopt(argc, argv, "C:P:vn:t:p:l:g:s:q:")) != -1)
		parse_option(option, optarg);
	if (optind < argc)
		parse_option('?', NULL);

	fd = umad_open_port(hca, port);
	if (fd < 0)
		errx(EXIT_FAILURE, "cannot open the port: %s", strerror(-fd));
	subscription = madcore_subscribe(fd, &filter, queue_length);
	if (subscription < 0)
		err(EXIT_FAILURE, "cannot subscribe");
	umad_close_port(fd);

	setlinebuf(stdout);
	while (madcore_read_events(subscription, &event, 1) == 1)
		print_event(&event);
	err(EXIT_FAILURE, "cannot read events");
}
