// SPDX-License-Identifier: GPL-2.0-only
/* From a step's bytes to a packet or a system call. Only pointers are kept from chance. */
#include <sys/mman.h>

#include "driver.h"

#define ARENA_SIZE	0x8000
#define ARENAS		4
#define BATCH		4
#define UNMAPPED	16

static const unsigned int ioctls[IOCTLS] = {
	MADCORE_UMAD_REGISTER, IB_USER_MAD_REGISTER_AGENT, IB_USER_MAD_REGISTER_AGENT2,
	IB_USER_MAD_UNREGISTER_AGENT, IB_USER_MAD_ENABLE_PKEY, MADCORE_UMAD_QUERY,
	MADCORE_UMAD_READ, MADCORE_UMAD_WRITE, MADCORE_UMAD_SUBSCRIBE, MADCORE_UMAD_REDIRECT,
};

/* What the input has opened. The first is its umad descriptor, or -1. */
static int descriptors[1 + MAX_STEPS] = { -1 };
static unsigned int kept;
static struct message last_written;

/* A buffer of @size that starts with @data, and ends where nothing is mapped. */
static void *place(unsigned int arena, const void *data, size_t data_size, size_t size, bool fault)
{
	static __u8 *arenas[ARENAS];
	__u8 *start;

	if (!arenas[arena]) {
		arenas[arena] = mmap(NULL, 2 * ARENA_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
				     -1, 0);
		EXPECT(!mprotect(arenas[arena], ARENA_SIZE, PROT_READ | PROT_WRITE));
	}
	size -= fault ? size / 4 : 0;
	start = arenas[arena] + ARENA_SIZE - size;
	memset(start, 0, size);
	memcpy(start, data, data_size < size ? data_size : size);
	return start;
}

static void xor_bytes(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((__u8 *)to)[i] ^= ((const __u8 *)from)[i];
}

static int descriptor(const struct step *step, enum fuzz_port port)
{
	if (step->flags & STEP_SERVER)
		return servers[port];
	if (descriptors[0] < 0)
		descriptors[0] = open_port(port);
	return descriptors[0];
}

void keep_descriptor(int fd)
{
	EXPECT(kept < MAX_STEPS && !fcntl(fd, F_SETFL, O_NONBLOCK));
	descriptors[++kept] = fd;
}

void end_input(void)
{
	static __u8 buffer[2 * MAX_LENGTH];

	for (unsigned int i = descriptors[0] < 0; i <= kept; i++) {
		/* The first is too short for anything. */
		EXPECT(read(descriptors[i], buffer, 8) <= 0);
		while (read(descriptors[i], buffer, sizeof(buffer)) > 0)
			;
		EXPECT(!close(descriptors[i]));
	}
	descriptors[0] = -1;
	kept = 0;
	last_written = (struct message){};
	netlink_end_input();
}

static int arrive(struct fuzz_packet *packet, enum fuzz_port port)
{
	packet->port = port;
	return write(wire, packet, sizeof(*packet));
}

/* The salt keeps apart the transfers of different inputs. */
static int receive(const struct step *step, enum fuzz_port port, __u32 salt)
{
	struct fuzz_packet packet = step->wire;

	((struct umad_hdr *)packet.data)->tid ^= htobe64(salt);
	return arrive(&packet, port);
}

static int answer(const struct step *step, enum fuzz_port port)
{
	struct umad_sa_packet *mad;
	struct fuzz_packet packet;

	EXPECT(pread(wire, &packet, sizeof(packet), FUZZ_LAST_SENT(port, step->which)) > 0);
	mad = (struct umad_sa_packet *)packet.data;
	mad->mad_hdr.method ^= UMAD_METHOD_RESP_MASK;
	if (!(step->flags & STEP_ECHO))
		memset(&mad->rmpp_hdr, 0, sizeof(*mad) - sizeof(mad->mad_hdr));
	xor_bytes(&packet, &step->wire, sizeof(packet));
	return arrive(&packet, port);
}

static int put(const struct step *step, enum fuzz_port port, struct message message)
{
	size_t size = step->length & MAX_LENGTH;
	void *buffer;
	ssize_t ret;

	/* Nothing cancels a server's sends until the session ends. */
	if (step->flags & STEP_SERVER) {
		message.hdr.timeout_ms %= 256;
		message.hdr.retries %= 3;
	}
	last_written = message;
	buffer = place(0, &message, sizeof(message), size, step->flags & STEP_FAULT);
	size += step->flags & STEP_RESIZE ? 1 << 30 : 0;
	ret = write(descriptor(step, port), buffer, size);
	EXPECT(ret == -1 || ret == (ssize_t)size);
	return ret;
}

static int take(const struct step *step, enum fuzz_port port)
{
	size_t size = step->length & MAX_LENGTH;
	void *buffer = place(0, "", 0, size, step->flags & STEP_FAULT);
	ssize_t ret = read(descriptor(step, port), buffer, size);
	struct ib_user_mad_hdr_old hdr;

	if (ret < 0)
		return ret;
	memcpy(&hdr, buffer, sizeof(hdr));
	EXPECT(ret <= (ssize_t)size && hdr.id < MADCORE_UMAD_MAX_AGENTS);
	EXPECT(hdr.status ? hdr.status == ETIMEDOUT : hdr.length == ret);
	return ret;
}

static int reply(const struct step *step, enum fuzz_port port)
{
	struct message *received = place(0, "", 0, ARENA_SIZE, false);

	if (read(descriptor(step, port), received, ARENA_SIZE) < 0)
		return -1;
	received->mad.mad_hdr.method ^= UMAD_METHOD_RESP_MASK;
	if (!(step->flags & STEP_ECHO))
		received->mad.rmpp_hdr = (struct umad_rmpp_hdr){};
	xor_bytes(received, &step->umad, sizeof(*received));
	return put(step, port, *received);
}

/* A pointer that the step left zero gets @size bytes of the step from @offset on. */
static void point(__u64 *pointer, unsigned int arena, const struct step *step, size_t offset,
		  size_t size)
{
	*pointer = *pointer ? UNMAPPED :
		   (uintptr_t)place(arena, step->bytes + offset, sizeof(step->bytes) - offset,
				    size % ARENA_SIZE, false);
}

static void point_batch(struct madcore_umad_batch *batch, const struct step *step)
{
	struct madcore_umad_buffer buffers[BATCH];
	void *message = place(1, &last_written, sizeof(last_written), MAX_LENGTH, false);

	memcpy(buffers, step->bytes + BUFFERS_AT, sizeof(buffers));
	for (unsigned int i = 0; i < BATCH; i++) {
		buffers[i].address = buffers[i].address ? UNMAPPED : (uintptr_t)message;
		buffers[i].size &= MAX_LENGTH;
	}
	batch->buffers = batch->buffers ? UNMAPPED :
			 (uintptr_t)place(2, buffers, sizeof(buffers), sizeof(buffers), false);
}

static int control(struct step step, enum fuzz_port port)
{
	struct madcore_umad_redirection *redirection = (void *)step.bytes;
	struct madcore_umad_agent *agent = (void *)step.bytes;
	enum ioctl_number number = step.which % IOCTLS;
	unsigned int command = ioctls[number];
	int ret;

	if (number == IOCTL_REGISTER) {
		point(&agent->attributes, 1, &step, ATTRIBUTES_AT, agent->num_attributes * 2UL);
	} else if (number == IOCTL_READ || number == IOCTL_WRITE) {
		point_batch((void *)step.bytes, &step);
	} else if (number == IOCTL_REDIRECT) {
		point(&redirection->attributes, 1, &step, ATTRIBUTES_AT,
		      redirection->num_attributes * 2UL);
		point(&redirection->targets, 2, &step, TARGETS_AT,
		      redirection->num_targets * sizeof(struct madcore_target));
	}
	if (step.flags & STEP_RESIZE)
		command = (command & ~IOCSIZE_MASK) | (step.length & MAX_LENGTH) << IOCSIZE_SHIFT;
	/* The servers' agents must stay as they are. */
	if (number <= IOCTL_UNREGISTER || number == IOCTL_WRITE)
		step.flags &= ~STEP_SERVER;

	ret = ioctl(descriptor(&step, port), command,
		    place(3, step.bytes, sizeof(step.bytes), _IOC_SIZE(command),
			  step.flags & STEP_FAULT));
	if (ret >= 0 && (number == IOCTL_SUBSCRIBE || number == IOCTL_REDIRECT))
		keep_descriptor(ret);
	return ret;
}

static int dispatch(const struct step *step, enum fuzz_port port, __u32 salt)
{
	switch (step->kind % STEP_KINDS) {
	case STEP_RECEIVE:
		return receive(step, port, salt);
	case STEP_ANSWER:
		return answer(step, port);
	case STEP_WRITE:
		return put(step, port, step->umad);
	case STEP_READ:
		return take(step, port);
	case STEP_REPLY:
		return reply(step, port);
	case STEP_IOCTL:
		return control(*step, port);
	case STEP_NETLINK:
		return netlink_step(step);
	default:
		return step->which < FUZZ_EVENTS ? ioctl(wire, FUZZ_EVENT(step->which), port) :
						   usleep(step->length % 32 * 1000);
	}
}

int run_step(const struct step *step, enum fuzz_port port, __u32 salt)
{
	return dispatch(step, port, salt) < 0 ? errno : 0;
}
