// SPDX-License-Identifier: GPL-2.0-only
/* The life of an HCA and of its two threads. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "directory.h"
#include "firmware.h"
#include "hca.h"
#include "wire.h"

#define DEVICE_PATH	"/dev/" BRIDGE_DEVICE_NAME
#define POLL_MS		250
/* libibumad cuts longer device names short. */
#define MAX_NAME_LEN	18

static struct hca *hcas[IBSIM_MAX_CLIENTS];

static void *run_inbound(void *arg)
{
	struct ibsim_packet packet;
	struct hca *hca = arg;

	while (ibsim_receive(&hca->sim, &packet)) {
		if (packet.cookie & QUERY_COOKIE)
			query_returned(&hca->query, &packet);
		else
			wire_receive(hca, &packet);
	}
	return NULL;
}

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* Handles one message, or waits up to POLL_MS for one. */
static void serve_kernel(struct hca *hca)
{
	struct pollfd readable = { .fd = hca->device, .events = POLLIN };
	struct bridge_message message;

	if (read(hca->device, &message, sizeof(message)) < 0) {
		if (errno != EAGAIN)
			err(EXIT_FAILURE, "%s: reading " DEVICE_PATH, hca->identity.name);
		poll(&readable, 1, POLL_MS);
	} else if (message.type == BRIDGE_TRANSMIT) {
		wire_send(hca, &message.packet);
	} else {
		firmware_call(hca, &message);
	}
}

static void *run_outbound(void *arg)
{
	struct hca *hca = arg;
	long long polled = now_ms();

	while (!hca->stopping) {
		serve_kernel(hca);
		if (now_ms() - polled >= POLL_MS) {
			firmware_poll(hca);
			polled = now_ms();
		}
	}
	return NULL;
}

static void start_thread(pthread_t *thread, void *(*run)(void *), struct hca *hca)
{
	errno = pthread_create(thread, NULL, run, hca);
	if (errno)
		err(EXIT_FAILURE, "starting a thread");
}

static void stop_outbound(struct hca *hca)
{
	hca->stopping = true;
	pthread_join(hca->outbound, NULL);
}

/* The inbound thread drains the socket until ibsim has let go of it. */
static void leave_ibsim(struct hca *hca)
{
	directory_set(hca->index, &(struct whereabouts) {});
	ibsim_detach(&hca->sim);
	pthread_join(hca->inbound, NULL);
	ibsim_close(&hca->sim);
}

/* Closing the device is what unplugs it, and returns when it is gone. */
static void free_hca(struct hca *hca)
{
	close(hca->device);
	free(hca);
}

static struct hca *new_hca(unsigned int index, const char *name, enum bridge_model model)
{
	struct hca *hca = calloc(1, sizeof(*hca));

	if (!hca)
		return NULL;
	hca->device = open(DEVICE_PATH, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (hca->device < 0) {
		free(hca);
		return NULL;
	}
	hca->index = index;
	hca->identity.model = model;
	snprintf(hca->identity.name, sizeof(hca->identity.name), "%s", name);
	query_init(&hca->query);
	loss_init(&hca->loss_out);
	loss_init(&hca->loss_in);
	return hca;
}

static int register_device(struct hca *hca)
{
	int err;

	err = firmware_identify(hca);
	if (err)
		return err;
	if (directory_has_guid(hca->port.guid))
		return -EADDRINUSE;
	if (ioctl(hca->device, BRIDGE_IOC_CREATE, &hca->identity))
		return -errno;
	err = firmware_refresh(hca);
	if (err)
		return err;

	/* Registration already calls the firmware. */
	start_thread(&hca->outbound, run_outbound, hca);
	if (ioctl(hca->device, BRIDGE_IOC_PLUG)) {
		err = -errno;
		stop_outbound(hca);
	}
	return err;
}

static int cable_and_register(struct hca *hca, const char *node)
{
	int err;

	err = ibsim_attach(&hca->sim, hca->index, node);
	if (err)
		return err;

	start_thread(&hca->inbound, run_inbound, hca);
	err = register_device(hca);
	if (err)
		leave_ibsim(hca);
	return err;
}

static const char *explain(int err)
{
	switch (-err) {
	case ECONNREFUSED:
		return "ibsim is not running";
	case ENXIO:
		return "ibsim has no such node, or no room for another client";
	case EMEDIUMTYPE:
		return "the node is not a channel adapter";
	case EADDRINUSE:
		return "the node already has an HCA";
	case ENODEV:
		return "mlx5_ib is not loaded, or has failed; see dmesg";
	case EBADSLT:
		return "the driver chose another name, the first mlx5_N that is free";
	case EADDRNOTAVAIL:
		return "the kernel has no memory reserved for the card's BAR; see dmesg";
	default:
		return strerror(-err);
	}
}

static bool is_valid_name(const char *name)
{
	size_t len = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");

	return len && !name[len] && len <= MAX_NAME_LEN;
}

static bool may_plug(unsigned int index, const char *name, const char *node, FILE *out)
{
	if (!is_valid_name(name))
		fprintf(out, "'%s' is not a name of up to %d lower-case letters, digits and _\n",
			name, MAX_NAME_LEN);
	else if (hca_find(name))
		fprintf(out, "%s is already plugged in\n", name);
	else if (!*node || strlen(node) >= IBSIM_NODE_ID_SIZE)
		fprintf(out, "ibsim takes node names of 1 to %d bytes\n", IBSIM_NODE_ID_SIZE - 1);
	else if (index == IBSIM_MAX_CLIENTS)
		fprintf(out, "ibsim has room for only %d HCAs\n", IBSIM_MAX_CLIENTS);
	else
		return true;
	return false;
}

bool hca_plug(const char *name, const char *node, enum bridge_model model, FILE *out)
{
	unsigned int index = 0;
	struct hca *hca;
	int err;

	while (index < IBSIM_MAX_CLIENTS && hcas[index])
		index++;
	if (!may_plug(index, name, node, out))
		return false;

	hca = new_hca(index, name, model);
	if (!hca) {
		fprintf(out, "cannot open " DEVICE_PATH ", which ib_madsim.ko provides: %m\n");
		return false;
	}
	err = cable_and_register(hca, node);
	if (err) {
		fprintf(out, "cannot plug %s in at %s: %s\n", name, node, explain(err));
		free_hca(hca);
		return false;
	}
	hcas[index] = hca;
	return true;
}

struct hca *hca_find(const char *name)
{
	for (unsigned int i = 0; i < IBSIM_MAX_CLIENTS; i++)
		if (hcas[i] && !strcmp(hcas[i]->identity.name, name))
			return hcas[i];
	return NULL;
}

void hca_unplug(struct hca *hca)
{
	hcas[hca->index] = NULL;
	stop_outbound(hca);
	leave_ibsim(hca);
	free_hca(hca);
}

void hca_unplug_all(void)
{
	for (unsigned int i = 0; i < IBSIM_MAX_CLIENTS; i++)
		if (hcas[i])
			hca_unplug(hcas[i]);
}
