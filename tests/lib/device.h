/* SPDX-License-Identifier: GPL-2.0-only */
/* An RDMA device by its name, for which newer kernels have no function. */
#ifndef TEST_DEVICE_H
#define TEST_DEVICE_H

#include <rdma/ib_verbs.h>

static const char *wanted_device;
static struct ib_device *found_device;

static int look_at_device(struct ib_device *device)
{
	if (!strcmp(dev_name(&device->dev), wanted_device) && ib_device_try_get(device))
		found_device = device;
	return -EOPNOTSUPP;
}

/* For ib_device_put(), or NULL. A new client is shown every device. One call at a time. */
static inline struct ib_device *test_device_get(const char *name)
{
	static struct ib_client client = { .name = KBUILD_MODNAME, .add = look_at_device };

	wanted_device = name;
	found_device = NULL;
	if (!ib_register_client(&client))
		ib_unregister_client(&client);
	return found_device;
}

#endif
