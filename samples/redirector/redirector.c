// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Redirects the requests of a class, or of some of its attributes, until it is killed. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <madcore.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../service-records/common.h"

#define LAST_UNICAST_LID	0xbfff
#define LAST_QPN		0xfffffe
#define LAST_OUI		0xffffff
#define LAST_SL			15
#define LAST_FLOW_LABEL		0xfffff

static const char usage[] =
	"usage: madcore-redirector [OPTION]... CLASS VERSION TARGET...\n"
	"  -C HCA, -P PORT  the local port\n"
	"  -a ATTRIBUTE     only this attribute; may be repeated\n"
	"  -o OUI           the vendor, for classes 0x30 to 0x4f\n"
	"A requester gets the target whose index is its LID modulo their number.\n"
	"A target is a list such as lid=7,qpn=1 of:\n"
	"  lid=, gid=       with neither, this port\n"
	"  qpn=, qkey=      by default those of QP1\n"
	"  pkey=, sl=       by default those of the request\n"
	"  tclass=, flow=   with neither, those of the request\n";

static __u16 attributes[MADCORE_UMAD_MAX_ATTRIBUTES];
static struct madcore_target targets[MADCORE_MAX_TARGETS];
static struct madcore_redirection wanted = { .attributes = attributes, .targets = targets };
static const char *hca;
static int port;

static void explain_arguments(void)
{
	fputs(usage, stderr);
	exit(EXIT_FAILURE);
}

static void parse_field(struct madcore_target *target, const char *name, const char *value)
{
	if (!strcmp(name, "lid")) {
		target->lid = parse_number(name, value, LAST_UNICAST_LID);
	} else if (!strcmp(name, "gid")) {
		if (inet_pton(AF_INET6, value, target->gid) != 1)
			errx(EXIT_FAILURE, "'%s' is not a GID", value);
	} else if (!strcmp(name, "qpn")) {
		target->qpn = parse_number(name, value, LAST_QPN);
	} else if (!strcmp(name, "qkey")) {
		target->qkey = parse_number(name, value, UINT32_MAX);
	} else if (!strcmp(name, "pkey")) {
		target->pkey = parse_number(name, value, UINT16_MAX);
	} else if (!strcmp(name, "sl")) {
		target->sl = parse_number(name, value, LAST_SL);
		target->flags |= MADCORE_TARGET_SL;
	} else if (!strcmp(name, "tclass")) {
		target->traffic_class = parse_number(name, value, UINT8_MAX);
		target->flags |= MADCORE_TARGET_FLOW;
	} else if (!strcmp(name, "flow")) {
		target->flow_label = parse_number(name, value, LAST_FLOW_LABEL);
		target->flags |= MADCORE_TARGET_FLOW;
	} else {
		errx(EXIT_FAILURE, "a target has no field '%s'", name);
	}
}

static void parse_target(char *text)
{
	struct madcore_target target = { .qpn = 1 };

	if (wanted.num_targets == MADCORE_MAX_TARGETS)
		errx(EXIT_FAILURE, "there may be at most %d targets", MADCORE_MAX_TARGETS);
	while (text) {
		char *value = strsep(&text, ",");
		char *name = strsep(&value, "=");

		if (!value)
			errx(EXIT_FAILURE, "'%s' is not of the form lid=7", name);
		parse_field(&target, name, value);
	}
	targets[wanted.num_targets++] = target;
}

static void parse_option(int option, const char *text)
{
	switch (option) {
	case 'C':
		hca = text;
		break;
	case 'P':
		port = parse_number("PORT", text, UINT8_MAX);
		break;
	case 'a':
		if (wanted.num_attributes == MADCORE_UMAD_MAX_ATTRIBUTES)
			errx(EXIT_FAILURE, "there may be at most %d attributes",
			     MADCORE_UMAD_MAX_ATTRIBUTES);
		attributes[wanted.num_attributes++] = parse_number("ATTRIBUTE", text, UINT16_MAX);
		break;
	case 'o':
		wanted.oui = parse_number("OUI", text, LAST_OUI);
		break;
	default:
		explain_arguments();
	}
}

int main(int argc, char **argv)
{
	struct pollfd removal = {};
	int option;

	while ((option = getopt(argc, argv, "C:P:a:o:")) != -1)
		parse_option(option, optarg);
	if (argc - optind < 3)
		explain_arguments();
	wanted.mgmt_class = parse_number("CLASS", argv[optind++], UINT8_MAX);
	wanted.class_version = parse_number("VERSION", argv[optind++], UINT8_MAX);
	while (optind < argc)
		parse_target(argv[optind++]);

	removal.fd = open_port(hca, port);
	if (madcore_redirect(removal.fd, &wanted) < 0)
		err(EXIT_FAILURE, "cannot redirect class %#04x%s", wanted.mgmt_class,
		    errno == EINVAL ? " (the kernel log says why)" : "");
	printf("Redirecting class %#04x\n", wanted.mgmt_class);
	fflush(stdout);

	/* With no events asked for, only the error of a removed device ends the wait. */
	while (poll(&removal, 1, -1) < 0)
		if (errno != EINTR)
			err(EXIT_FAILURE, "cannot wait");
	errx(EXIT_FAILURE, "the device was removed");
}
