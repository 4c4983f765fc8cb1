// SPDX-License-Identifier: GPL-2.0-only
/* From a file's queue to the reader's buffer. */
#include <linux/uaccess.h>

#include "file.h"
#include "trace.h"

/* The old header is the start of the new one. Returns true on a fault. */
static bool umad_put_header(char __user *to, const struct ib_user_mad_hdr *hdr, size_t hdr_size)
{
	if (hdr_size == sizeof(struct ib_user_mad_hdr_old))
		return copy_to_user(to, hdr, sizeof(struct ib_user_mad_hdr_old));
	return copy_to_user(to, hdr, sizeof(*hdr));
}

static bool is_timeout_report(const struct umad_message *message)
{
	return message->hdr.status;
}

/*
 * A buffer must hold at least one MAD. If it cannot hold all of a longer message,
 * it gets the start, whose header tells the reader how much room to come back with.
 */
static ssize_t umad_copy_message(struct umad_message *message, size_t hdr_size, char __user *buf,
				 size_t size)
{
	size_t length = size - hdr_size < message->length ? message->first_length : message->length;

	if (size < hdr_size + message->first_length)
		return -EINVAL;
	if (!is_timeout_report(message))
		message->hdr.length = hdr_size + message->length;
	if (umad_put_header(buf, &message->hdr, hdr_size) ||
	    copy_to_user(buf + hdr_size, message->mad, length))
		return -EFAULT;
	return length < message->length ? -ENOSPC : (ssize_t)(hdr_size + length);
}

static void umad_trace_read(const struct umad_file *file, const struct umad_message *message)
{
	if (is_timeout_report(message))
		trace_ib_umad_read_send(file, &message->hdr, message->mad);
	else
		trace_ib_umad_read_recv(file, &message->hdr, message->mad);
}

/* The length also goes to @result, if given. On any failure the message stays first. */
ssize_t umad_read(struct umad_file *file, char __user *buf, size_t size, bool wait,
		  s32 __user *result)
{
	struct umad_message *message;
	ssize_t ret;

	if (size < READ_ONCE(file->hdr_size))
		return -EINVAL;
	message = umad_queue_take(&file->queue, wait);
	if (IS_ERR(message))
		return PTR_ERR(message);

	/* The first registration may have changed the header while we waited. */
	ret = umad_copy_message(message, READ_ONCE(file->hdr_size), buf, size);
	if (ret >= 0 && result && put_user(ret, result))
		ret = -EFAULT;

	if (ret < 0) {
		umad_queue_put_back(&file->queue, message);
		return ret;
	}
	umad_trace_read(file, message);
	umad_queue_consume(&file->queue, message);
	return ret;
}
