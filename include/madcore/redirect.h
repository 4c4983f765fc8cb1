/* SPDX-License-Identifier: GPL-2.0-only */
/* Sending requesters elsewhere. Documentation/redirect.rst is the manual. */
#ifndef MADCORE_REDIRECT_H
#define MADCORE_REDIRECT_H

#include <uapi/madcore/redirect.h>

struct ib_device;
struct madcore_redirection;

/**
 * struct madcore_redirection_attr - which requests to redirect, and where to
 * @mgmt_class: Any class of QP1 but the CM.
 * @class_version: Its version.
 * @oui: The vendor, for classes 0x30 to 0x4f; otherwise 0.
 * @attributes: Attribute IDs, in host order. These outrank a redirection of the
 *	whole class.
 * @num_attributes: Up to MADCORE_MAX_ATTRIBUTES; 0 redirects the whole class.
 * @targets: A requester always gets the same one: the one whose index is its
 *	LID, less the path bits, modulo @num_targets. If that is QP1 of this port,
 *	its requests are served here.
 * @num_targets: From 1 to MADCORE_MAX_TARGETS.
 * @for_process: The redirection is shown as the current process's, and not as
 *	that of the calling module.
 *
 * Zero the fields that you do not set: later releases may add some.
 */
struct madcore_redirection_attr {
	u8 mgmt_class;
	u8 class_version;
	u32 oui;
	const u16 *attributes;
	unsigned int num_attributes;
	const struct madcore_target *targets;
	unsigned int num_targets;
	bool for_process;
};

struct madcore_redirection *madcore_start_redirecting(struct ib_device *device, u32 port_num,
						      const struct madcore_redirection_attr *attr);
void madcore_stop_redirecting(struct madcore_redirection *redirection);

#endif
