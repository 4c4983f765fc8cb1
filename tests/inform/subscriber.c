// SPDX-License-Identifier: GPL-2.0-only
/* A kernel client of <madcore/inform.h> that logs the events of one trap. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/module.h>
#include <madcore/inform.h>
#include <rdma/ib_verbs.h>

static char *hca = "madsim0";
module_param(hca, charp, 0444);
MODULE_PARM_DESC(hca, "The device on whose first port to subscribe");

static ushort trap = MADCORE_TRAP_PORT_DOWN;
module_param(trap, ushort, 0444);
MODULE_PARM_DESC(trap, "The trap, from 64 to 67");

static struct ib_client client;

static void log_event(void *context, const struct madcore_event *event)
{
	switch (event->type) {
	case MADCORE_EVENT_NOTICE:
		pr_info("trap %u subject %pI6c\n", be16_to_cpu(event->notice.number),
			&event->notice.details[MADCORE_NOTICE_SUBJECT]);
		break;
	case MADCORE_EVENT_ACCEPTED:
		pr_info("accepted\n");
		break;
	case MADCORE_EVENT_MISSED:
		pr_info("missed\n");
		break;
	default:
		pr_info("event %u\n", event->type);
	}
}

static int add_device(struct ib_device *device)
{
	const struct madcore_subscription_attr attr = {
		.filter = MADCORE_TRAP_FILTER(trap),
		.handler = log_event,
	};
	struct madcore_subscription *subscription;

	if (strcmp(dev_name(&device->dev), hca))
		return -EOPNOTSUPP;
	subscription = madcore_subscribe(device, rdma_start_port(device), &attr);
	if (IS_ERR(subscription)) {
		pr_err("cannot subscribe: %pe\n", subscription);
		return PTR_ERR(subscription);
	}
	ib_set_client_data(device, &client, subscription);
	return 0;
}

static void remove_device(struct ib_device *device, void *subscription)
{
	madcore_unsubscribe(subscription);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

module_driver(client, ib_register_client, ib_unregister_client);
MODULE_DESCRIPTION("A subscriber to fabric events, for tests");
MODULE_LICENSE("GPL");
