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

/* Each segment after the first repeats the headers, which the reader gets once. */
static int umad_copy_later_segments(const struct ib_mad_recv_wc *recv, char __user *to)
{
	const struct ib_mad_recv_buf *segment = &recv->recv_buf;
	size_t headers = ib_get_mad_data_offset(segment->mad->mad_hdr.mgmt_class);
	size_t done, piece;

	for (done = recv->mad_seg_size; done < recv->mad_len; done += piece) {
		segment = list_next_entry(segment, list);
		piece = min(recv->mad_len - done, recv->mad_seg_size - headers);
		if (copy_to_user(to + done, (const u8 *)segment->mad + headers, piece))
			return -EFAULT;
	}
	return 0;
}

/*
 * A buffer must hold at least one MAD. If it cannot hold all of a longer message,
 * it gets the start, whose header tells the reader how much room to come back with.
 */
static ssize_t umad_copy_message(struct umad_message *message, size_t hdr_size, char __user *buf,
				 size_t size)
{
	const struct ib_mad_recv_wc *recv = message->recv;
	size_t length, first_length;
	const void *first;

	if (recv) {
		first = recv->recv_buf.mad;
		length = recv->mad_len;
		first_length = min(length, recv->mad_seg_size);
		message->hdr.length = hdr_size + length;
	} else {
		first = &container_of(message, struct umad_send, outcome)->mad_hdr;
		length = sizeof(struct ib_mad_hdr);
		first_length = length;
	}

	if (size < hdr_size + first_length)
		return -EINVAL;
	if (umad_put_header(buf, &message->hdr, hdr_size) ||
	    copy_to_user(buf + hdr_size, first, first_length))
		return -EFAULT;
	if (size < hdr_size + length)
		return -ENOSPC;
	if (length > first_length && umad_copy_later_segments(recv, buf + hdr_size))
		return -EFAULT;
	return hdr_size + length;
}

static void umad_trace_read(const struct umad_file *file, const struct umad_message *message)
{
	if (message->recv)
		trace_ib_umad_read_recv(file, &message->hdr, &message->recv->recv_buf.mad->mad_hdr);
	else
		trace_ib_umad_read_send(file, &message->hdr,
					&container_of(message, struct umad_send, outcome)->mad_hdr);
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
