// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad_sm.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

#include "args.h"
#include "erf.h"
#include "filter.h"
#include "header.h"
#include "ports.h"

#define READ_SIZE	65536
#define KIB		1024
#define GRH_SGID	8
#define GRH_DGID	24

static const char * const kind_words[] = {
	[MADCORE_PACKET_RECEIVED] = "received",
	[MADCORE_PACKET_SENT] = "sent",
	[MADCORE_PACKET_DROPPED] = "dropped",
	[MADCORE_PACKET_FAILED] = "failed",
};

struct reason {
	char name[MADCORE_NAME_SIZE];
	__u64 count;
};

struct capture {
	int fd;
	uint32_t buffer_size;
	struct erf_file *file;
	struct ports ports;		/* to name devices */
	unsigned int seconds;		/* or 0 for no end */
	__u64 wanted, captured, missed, missed_in_file;
	struct reason *reasons;
	size_t num_reasons;
};

static atomic_int interrupted;

static void interrupt(int signal)
{
	interrupted = signal;
}

/* Devices come, go and are renamed. One that has gone unseen has only its number. */
static void put_packet_port(json_object *record, struct capture *capture,
			    const struct madcore_packet *packet)
{
	struct ports *known = &capture->ports;
	struct port *port;

	for (port = known->at; port < known->at + known->count; port++)
		if (port->index == packet->device_index)
			break;
	if (port == known->at + known->count) {
		port = append(&known->at, &known->count, sizeof(*port));
		port->index = packet->device_index;
		port->num = packet->port;
		port->device = format("#%u", port->index);
	}
	if (packet->time_ns > port->read_at_ns) {
		__u64 now = now_ns();

		port_refresh(port);
		port->read_at_ns = now;
	}
	put_port(record, port->device, packet->port);
}

/* Of an SMP that is there whole. On Omni-Path, the route is elsewhere. */
static void put_route(json_object *record, const struct madcore_packet *packet)
{
	const struct umad_smp *smp = (const void *)packet_mad(packet);

	if (packet->mad_length < sizeof(*smp) || smp->class_version != 1)
		return;
	put_taken(record, "path",
		  route_text(smp->initial_path + 1, smp->hop_cnt % UMAD_SMP_MAX_HOPS));
	put_number(record, "hop", smp->hop_ptr);
}

static bool has_rmpp(uint8_t class)
{
	return class == UMAD_CLASS_SUBN_ADM || class == UMAD_CLASS_DEVICE_MGMT ||
	       class == UMAD_CLASS_DEVICE_ADM || class == UMAD_CLASS_BIS ||
	       (class >= UMAD_CLASS_VENDOR_RANGE2_START && class <= UMAD_CLASS_VENDOR_RANGE2_END);
}

/* Without this, an ACK would look like a request. */
static void put_rmpp(json_object *record, const struct umad_rmpp_hdr *rmpp)
{
	static const struct name types[] = {
		{ 1, "data" }, { 2, "ack" }, { 3, "stop" }, { 4, "abort" }, {}
	};

	if (!(rmpp->rmpp_rtime_flags & UMAD_RMPP_FLAG_ACTIVE))
		return;
	put_named(record, "rmpp", rmpp->rmpp_type, 2, name_of(types, rmpp->rmpp_type));
	put_number(record, "segment", be32toh(rmpp->seg_num));
	if (rmpp->rmpp_status)
		put_number(record, "rmpp_status", rmpp->rmpp_status);
}

static void print_packet(struct capture *capture, const struct madcore_packet *packet)
{
	bool is_outgoing = packet->kind == MADCORE_PACKET_SENT ||
			   packet->kind == MADCORE_PACKET_FAILED;
	json_object *record = record_begin();
	struct umad_rmpp_packet mad = {};

	put_time(record, packet->time_ns);
	put_packet_port(record, capture, packet);
	put_word(record, "kind", packet->kind < ARRAY_SIZE(kind_words) ? kind_words[packet->kind] :
									 "other");
	if (*packet->reason)
		put_word(record, "reason", packet->reason);
	put_number(record, "lid", packet->remote_lid);
	if (packet->has_grh)
		put_gid(record, "gid", packet->grh + (is_outgoing ? GRH_DGID : GRH_SGID));
	put_number(record, "qpn", packet->remote_qpn);
	memcpy(&mad, packet_mad(packet), MIN(packet->mad_length, sizeof(mad)));
	put_header(record, &mad.mad_hdr);
	if (has_rmpp(mad.mad_hdr.mgmt_class))
		put_rmpp(record, &mad.rmpp_hdr);
	if (mad.mad_hdr.mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		put_route(record, packet);
	if (packet->agent)
		put_number(record, "agent", packet->agent);
	record_end(record);
}

static void count_reason(struct capture *capture, const char *name)
{
	struct reason *reason = capture->reasons;

	while (reason < capture->reasons + capture->num_reasons && strcmp(reason->name, name))
		reason++;
	if (reason == capture->reasons + capture->num_reasons) {
		reason = append(&capture->reasons, &capture->num_reasons, sizeof(*reason));
		memcpy(reason->name, name, sizeof(reason->name));
	}
	reason->count++;
}

static void take_packet(struct capture *capture, const struct madcore_packet *packet)
{
	/* A failure is no packet, so the file has no place for it. */
	if (capture->file && packet->kind != MADCORE_PACKET_FAILED) {
		erf_write(capture->file, packet, packet->missed - capture->missed_in_file);
		capture->missed_in_file = packet->missed;
	}
	if (!capture->file || options.print)
		print_packet(capture, packet);
	if (packet->kind == MADCORE_PACKET_DROPPED)
		count_reason(capture, packet->reason);
	capture->missed = packet->missed;
	capture->captured++;
}

/* Returns the number of bytes read, or -EAGAIN or -ENODEV. */
static ssize_t take_packets(struct capture *capture)
{
	static __u64 buffer[READ_SIZE / sizeof(__u64)];
	ssize_t size = read(capture->fd, buffer, sizeof(buffer));
	const struct madcore_packet *packet;

	if (size < 0 && errno != EAGAIN && errno != ENODEV)
		die("cannot read the capture: %s", strerror(errno));
	if (size < 0)
		return -errno;
	for (ssize_t at = 0; at < size && capture->captured < capture->wanted; at += packet->size) {
		packet = (const void *)((const char *)buffer + at);
		take_packet(capture, packet);
	}
	if (capture->file)
		erf_flush(capture->file);
	flush_output();
	return size;
}

/* Returns false if the device went. */
static bool take_all(struct capture *capture)
{
	/* A second signal ends us at once, in case the output has stalled. */
	struct sigaction action = {
		.sa_handler = interrupt,
		.sa_flags = SA_RESTART | SA_RESETHAND,
	};
	struct pollfd readable = { .fd = capture->fd, .events = POLLIN };
	/* After a signal, what the buffer held then is still wanted, but not what keeps coming. */
	ssize_t backlog = capture->buffer_size, size = 0;
	sigset_t signals, others;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGALRM);
	sigaction(SIGALRM, &action, NULL);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	say("capturing, with a buffer of %u KiB", capture->buffer_size / KIB);
	alarm(capture->seconds);

	while (capture->captured < capture->wanted && backlog > 0 && size != -ENODEV) {
		bool ending = interrupted;

		size = take_packets(capture);
		if (ending) {
			backlog = size < 0 ? 0 : backlog - size;
		} else if (size == -EAGAIN) {
			sigprocmask(SIG_BLOCK, &signals, &others);
			if (!interrupted)
				ppoll(&readable, 1, NULL, &others);
			sigprocmask(SIG_SETMASK, &others, NULL);
		}
	}
	return size != -ENODEV;
}

/* Without a choice: all packets, and the failures too if there are lines to show them in. */
static uint32_t kinds_of(const char **kind)
{
	bool prints = !options.file || options.print;
	uint32_t kinds = 0;

	if (kind[MADCORE_PACKET_FAILED] && !prints)
		bad_usage("'failed' needs '--print' beside '-w', as a failure is no packet");
	for (size_t i = 0; i < ARRAY_SIZE(kind_words); i++)
		kinds |= kind[i] ? 1U << i : 0;
	return kinds ?: (1U << (MADCORE_PACKET_FAILED + prints)) - 1;
}

static struct nl_msg *parse_request(char **words, struct capture *capture)
{
	const char *count = NULL, *duration = NULL, *buffer = NULL;
	const char *kind[ARRAY_SIZE(kind_words)] = {};
	struct filter_words typed = {};
	const struct keyword keywords[] = {
		FILTER_KEYWORDS(&typed),
		BARE_KEYWORD("received", &kind[MADCORE_PACKET_RECEIVED]),
		BARE_KEYWORD("sent", &kind[MADCORE_PACKET_SENT]),
		BARE_KEYWORD("dropped", &kind[MADCORE_PACKET_DROPPED]),
		BARE_KEYWORD("failed", &kind[MADCORE_PACKET_FAILED]),
		KEYWORD("count", &count), KEYWORD("duration", &duration),
		KEYWORD("buffer", &buffer), {}
	};
	const char *device = parse_keywords(words, keywords);
	uint32_t kib = parse_optional("buffer", buffer, MADCORE_CAPTURE_BUFFER_MIN / KIB,
				      MADCORE_CAPTURE_BUFFER_MAX / KIB, 0);
	struct filter filter = filter_parse(&typed);
	uint32_t kinds = kinds_of(kind);
	struct nl_msg *request;
	struct scope scope;

	capture->wanted = parse_optional("count", count, 1, UINT32_MAX, UINT64_MAX);
	capture->seconds = parse_seconds("duration", duration, 0);
	scope = scope_of_name(device);
	request = request_new(MADCORE_CMD_CAPTURE_OPEN, &scope);
	filter_put(request, &filter);
	request_u32(request, MADCORE_A_KINDS, kinds);
	if (kib)
		request_u32(request, MADCORE_A_BUFFER_SIZE, kib * KIB);
	return request;
}

static void check_output(void)
{
	if (options.file && options.json && !options.print)
		bad_usage("'-j' needs '--print' beside '-w'");
	if (!options.file || strcmp(options.file, "-"))
		return;
	if (options.print)
		bad_usage("'--print' and '-w -' both need the standard output");
	if (isatty(STDOUT_FILENO))
		bad_usage("'-w -' is for a pipe, and the output is a terminal");
}

static void take_descriptor(const struct reply *reply, void *context)
{
	struct capture *capture = context;

	capture->fd = reply_number(reply, MADCORE_A_FD);
	capture->buffer_size = reply_number(reply, MADCORE_A_BUFFER_SIZE);
	fcntl(capture->fd, F_SETFL, O_NONBLOCK);
}

static void run_capture(char **words)
{
	struct capture capture = {};
	struct nl_msg *request;
	bool device_stayed;

	check_output();
	request = parse_request(words, &capture);
	capture.ports = mad_ports_in_detail(NULL);
	/* Before the file, so that a refusal leaves an old one as it is. */
	request_run(request, "capture", take_descriptor, &capture);
	if (options.file)
		capture.file = erf_open(options.file);

	device_stayed = take_all(&capture);
	close(capture.fd);
	if (capture.file)
		erf_close(capture.file);

	say("%llu captured, %llu missed", capture.captured, capture.missed);
	for (size_t i = 0; i < capture.num_reasons; i++)
		say("%llu dropped by the layer: %s", capture.reasons[i].count,
		    capture.reasons[i].name);
	free(capture.reasons);
	ports_free(&capture.ports);
	if (!device_stayed)
		die("the device was removed");
}

const struct object capture_object = {
	.name = "capture",
	.summary = "sent, received and dropped MADs, as text or for tshark",
	.help = "Usage: madctl capture [DEVICE[/PORT]] [FILTER]... [KIND]... [count N]\n"
		"                      [duration TIME] [buffer KIB] [-w FILE [--print]]\n"
		FILTER_HELP
		"KIND   := sent | received | dropped | failed\n"
		"Print a line for each MAD, with the reason of a drop, and one for each request\n"
		"that times out or fails otherwise, until interrupted. What finds the kernel's\n"
		"buffer (4096 KiB) full is missed, and counted.\n"
		"  -w, --write FILE  write a pcap file instead; '-' is the standard output\n"
		"      --print       print the lines as well\n",
	.run = run_capture,
};
