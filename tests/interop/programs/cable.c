// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <infiniband/umad_types.h>
#include <semaphore.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cable.h"
#include "daemon/loss.h"

/* The stream carries frames of this size: a packet, or for cable_meet() an empty one. */
#define FRAME_SIZE	(offsetof(struct bridge_packet, data) + BRIDGE_MAD_SIZE)

enum { PORT_ACTIVE = 4, LINK_UP = 5, WIDTH_4X = 2, SPEED_SDR = 1, RMPP_DATA = 1, RMPP_ACK = 2 };

static int device, stream;
static struct loss loss;
static sem_t far_end_waits;
/* Guards @counts, and keeps frames whole. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cable_counts counts;

static void move_frame(struct bridge_packet *frame, bool out)
{
	char *bytes = (char *)frame;
	ssize_t part;

	for (size_t done = 0; done < FRAME_SIZE; done += part) {
		part = out ? write(stream, bytes + done, FRAME_SIZE - done) :
			     read(stream, bytes + done, FRAME_SIZE - done);
		if (part <= 0)
			err(EXIT_FAILURE, "the cable broke");
	}
}

static void transmit(struct bridge_packet *packet)
{
	const struct umad_rmpp_packet *mad = (void *)packet->data;
	__u8 type = mad->rmpp_hdr.rmpp_type;
	bool lost = loss_strikes(&loss, packet);

	pthread_mutex_lock(&lock);
	counts.segments += type == RMPP_DATA;
	counts.lost_segments += lost && type == RMPP_DATA;
	counts.lost_acks += lost && type == RMPP_ACK;
	counts.aborts += type > RMPP_ACK;
	if (!lost)
		move_frame(packet, true);
	pthread_mutex_unlock(&lock);
}

static void *outbound(void *unused)
{
	struct bridge_message message;

	while (read(device, &message, sizeof(message)) > 0) {
		struct bridge_answer no_firmware = { message.call_id, BRIDGE_NOT_MINE, {} };

		if (message.type == BRIDGE_TRANSMIT)
			transmit(&message.packet);
		else
			ioctl(device, BRIDGE_IOC_ANSWER, &no_firmware);
	}
	err(EXIT_FAILURE, "reading from the HCA");
	return unused;
}

static void *inbound(void *unused)
{
	struct bridge_packet frame;

	for (;;) {
		move_frame(&frame, false);
		if (!frame.len)
			sem_post(&far_end_waits);
		else if (write(device, &frame, FRAME_SIZE) < 0)
			warn("# the HCA turned a packet away");
	}
	return unused;
}

void cable_plug(const char *stream_path, __u16 lid)
{
	const struct bridge_identity identity = { .name = "interop", .node_guid = htobe64(lid) };
	const struct bridge_port port = {
		.guid = htobe64(lid),
		.lid = lid,
		.active_speed = SPEED_SDR,
		.active_width = WIDTH_4X,
		.state = PORT_ACTIVE,
		.phys_state = LINK_UP,
		.pkeys = { 0xffff },
	};
	pthread_t thread;

	loss_init(&loss);
	sem_init(&far_end_waits, 0, 0);
	stream = open(stream_path, O_RDWR);
	if (stream < 0)
		err(EXIT_FAILURE, "%s", stream_path);

	device = open("/dev/" BRIDGE_DEVICE_NAME, O_RDWR);
	if (device < 0 || ioctl(device, BRIDGE_IOC_CREATE, &identity) ||
	    ioctl(device, BRIDGE_IOC_SET_PORT, &port) ||
	    pthread_create(&thread, NULL, outbound, NULL) || ioctl(device, BRIDGE_IOC_PLUG) ||
	    pthread_create(&thread, NULL, inbound, NULL))
		err(EXIT_FAILURE, "plugging in the HCA");
}

void cable_meet(void)
{
	struct bridge_packet empty = {};

	pthread_mutex_lock(&lock);
	move_frame(&empty, true);
	pthread_mutex_unlock(&lock);
	sem_wait(&far_end_waits);
}

void cable_lose(double share, __u32 seed)
{
	loss_set(&loss, share, seed, LOSS_ANY_CLASS);
}

struct cable_counts cable_take_counts(void)
{
	struct cable_counts taken;

	pthread_mutex_lock(&lock);
	taken = counts;
	counts = (struct cable_counts){};
	pthread_mutex_unlock(&lock);
	return taken;
}
