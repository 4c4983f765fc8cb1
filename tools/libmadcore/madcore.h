/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * madcore's extensions, on a descriptor from umad_open_port(). See libmadcore(7).
 *
 * A function that fails returns a negative errno value and also sets errno. It
 * is EOPNOTSUPP if the running kernel lacks the extensions. The library keeps no
 * state, so any thread may call any function.
 */
#ifndef LIBMADCORE_H
#define LIBMADCORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <madcore/path.h>
#include <madcore/umad.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * struct madcore_registration - an agent to register; zero what you do not set
 * @mgmt_class: The class, which also chooses between QP0 and QP1.
 * @class_version: Its version.
 * @rmpp_version: 1 to have the kernel run RMPP, or 0.
 * @oui: The vendor, for classes 0x30 to 0x4f.
 * @flags: A set of &enum madcore_umad_agent_flag.
 * @methods: The request methods to receive.
 * @num_methods: 0 to receive only responses.
 * @attributes: The attribute IDs, in host order, to which @methods are narrowed.
 * @num_attributes: 0 to claim whole methods.
 */
struct madcore_registration {
	uint8_t mgmt_class;
	uint8_t class_version;
	uint8_t rmpp_version;
	uint32_t oui;
	uint32_t flags;
	const uint8_t *methods;
	size_t num_methods;
	const uint16_t *attributes;
	size_t num_attributes;
};

/* Returns the agent's ID, which libibumad's functions accept. */
int madcore_register(int fd, const struct madcore_registration *registration);
int madcore_unregister(int fd, int agent_id);

/* @size is sizeof(*status). */
int madcore_query(int fd, struct madcore_umad_status *status, size_t size);

/* Both return the number of messages moved. A negative timeout waits for ever. */
int madcore_send_batch(int fd, struct madcore_umad_buffer *buffers, size_t count);
int madcore_recv_batch(int fd, struct madcore_umad_buffer *buffers, size_t count, int timeout_ms);

/* Returns a descriptor to poll and to close. A @queue_length of 0 is the most allowed. */
int madcore_subscribe(int fd, const struct madcore_filter *filter, unsigned int queue_length);
/* Returns the number of events. Waits for the first, unless O_NONBLOCK is set. */
int madcore_read_events(int subscription, struct madcore_event *events, size_t count);

/**
 * struct madcore_redirection - which requests to send where; zero what you do not set
 * @mgmt_class: Any class of QP1 but the CM.
 * @class_version: Its version.
 * @oui: The vendor, for classes 0x30 to 0x4f.
 * @attributes: The attribute IDs, in host order.
 * @num_attributes: 0 to redirect the whole class.
 * @targets: A requester always gets the same one, by its LID.
 * @num_targets: From 1 to MADCORE_MAX_TARGETS.
 */
struct madcore_redirection {
	uint8_t mgmt_class;
	uint8_t class_version;
	uint32_t oui;
	const uint16_t *attributes;
	size_t num_attributes;
	const struct madcore_target *targets;
	size_t num_targets;
};

/* Returns a descriptor. Closing it ends the redirection. */
int madcore_redirect(int fd, const struct madcore_redirection *redirection);

/* These three only compute: they need no kernel, and leave errno alone. */
bool madcore_is_tavor(uint32_t vendor_id, uint32_t device_id);
/* False if the path must be left out. @tavor: either end port is one. */
bool madcore_path_choose(const struct madcore_path_query *query,
			 const struct madcore_path_values *path, bool tavor,
			 struct madcore_path_values *answer);
/* @path is NULL if it is not known. */
bool madcore_path_allows(const struct madcore_path_query *query,
			 const struct madcore_path_values *path,
			 const struct madcore_path_values *answer);

/* @size includes libibumad's header, which starts at @umad. */
static inline struct madcore_umad_buffer madcore_buffer(void *umad, uint32_t size)
{
	struct madcore_umad_buffer buffer = { (uintptr_t)umad, size, 0 };

	return buffer;
}

#ifdef __cplusplus
}
#endif

#endif
