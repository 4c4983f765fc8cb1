// SPDX-License-Identifier: GPL-2.0-only
/* A host bridge with the one function behind it, and an MSI-X domain of its own. */

#include <linux/irq.h>
#include <linux/irqdomain.h>
#include <linux/msi.h>

#include "connectx.h"

#if COMPAT_PCI_MSI_NEEDS_PARENT
#include <linux/irqchip/irq-msi-lib.h>
#endif

/* The kernel's command line must keep this free of RAM: memmap=16M$0x30000000 */
#define BAR_AREA	0x30000000
#define BAR_SIZE	SZ_1M
#define SLOTS		16
#define FIRST_DOMAIN	0xc0

#define CLASS_INFINIBAND_CONTROLLER	0x020700

#define CAP_EXPRESS	0x40
#define CAP_MSIX	0x80
/* The driver takes this capability's semaphore before it resets the firmware. */
#define CAP_VENDOR	0xc0
#define VENDOR_COUNTER	(CAP_VENDOR + 0x8)
#define VENDOR_SEMAPHORE (CAP_VENDOR + 0xc)
#define VENDOR_CAP_SIZE	0x18

static DEFINE_IDA(slots);

/* Configuration space */

static struct cx_card *card_of(struct pci_bus *bus)
{
	return container_of(bus->sysdata, struct cx_card, bus.sysdata);
}

static u32 writable_bits(int word)
{
	switch (word) {
	case PCI_COMMAND:
		return PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY |
		       PCI_COMMAND_SERR | PCI_COMMAND_INTX_DISABLE;
	case PCI_BASE_ADDRESS_0:
		return ~(BAR_SIZE - 1U);
	case CAP_EXPRESS + PCI_EXP_DEVCTL:
		return PCI_EXP_DEVCTL_BCR_FLR - 1;
	case CAP_MSIX:
		return (u32)(PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL) << 16;
	case VENDOR_SEMAPHORE:
		return U32_MAX;
	default:
		return 0;
	}
}

static int cx_read_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	struct cx_card *card = card_of(bus);

	if (devfn || READ_ONCE(card->dev.vanished)) {
		*value = U32_MAX;
		return PCIBIOS_DEVICE_NOT_FOUND;
	}
	*value = 0;
	if (where + size <= PCI_CFG_SPACE_SIZE)
		memcpy(value, card->bus.config_space + where, min_t(size_t, size, sizeof(*value)));
	return PCIBIOS_SUCCESSFUL;
}

static int cx_write_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	u8 *space = card_of(bus)->bus.config_space;
	u8 mask;

	for (; !devfn && size && where < PCI_CFG_SPACE_SIZE; size--, where++, value >>= 8) {
		mask = writable_bits(where & ~3) >> 8 * (where & 3);
		space[where] = (space[where] & ~mask) | (value & mask);
	}
	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops cx_config_ops = { .read = cx_read_config, .write = cx_write_config };

static void add_capability(u8 *space, u8 at, u8 id, u16 flags)
{
	space[at + PCI_CAP_LIST_ID] = id;
	space[at + PCI_CAP_LIST_NEXT] = space[PCI_CAPABILITY_LIST];
	put_unaligned_le16(flags, space + at + PCI_CAP_FLAGS);
	space[PCI_CAPABILITY_LIST] = at;
}

static void fill_config_space(struct cx_card *card)
{
	u8 *space = card->bus.config_space;

	put_unaligned_le16(PCI_VENDOR_ID_MELLANOX, space + PCI_VENDOR_ID);
	/* The ID of a virtual function follows that of its physical one. */
	put_unaligned_le16(MADSIM_DEVICE_CONNECTX6 + cx_is_vf(card), space + PCI_DEVICE_ID);
	put_unaligned_le16(PCI_STATUS_CAP_LIST, space + PCI_STATUS);
	put_unaligned_le32(CLASS_INFINIBAND_CONTROLLER << 8, space + PCI_CLASS_REVISION);
	put_unaligned_le32(card->bus.window.start, space + PCI_BASE_ADDRESS_0);
	put_unaligned_le16(PCI_VENDOR_ID_MELLANOX, space + PCI_SUBSYSTEM_VENDOR_ID);

	add_capability(space, CAP_VENDOR, PCI_CAP_ID_VNDR, VENDOR_CAP_SIZE);
	put_unaligned_le32(1, space + VENDOR_COUNTER);
	add_capability(space, CAP_MSIX, PCI_CAP_ID_MSIX, CX_VECTORS - 1);
	put_unaligned_le32(CX_MSIX_TABLE, space + CAP_MSIX + PCI_MSIX_TABLE);
	put_unaligned_le32(CX_MSIX_TABLE + SZ_2K, space + CAP_MSIX + PCI_MSIX_PBA);
	add_capability(space, CAP_EXPRESS, PCI_CAP_ID_EXP, PCI_EXP_TYPE_RC_END << 4 | 2);
}

/* Interrupts */

/* The message is the number of the Linux interrupt. */
static void cx_msi_compose(struct irq_data *data, struct msi_msg *message)
{
	*message = (struct msi_msg){ .data = data->irq };
}

static void cx_msi_ack(struct irq_data *data)
{
}

/* An interrupt comes on whichever CPU has caused it. */
static int cx_msi_set_affinity(struct irq_data *data, const struct cpumask *mask, bool force)
{
	irq_data_update_effective_affinity(data, mask);
	return IRQ_SET_MASK_OK_DONE;
}

static struct irq_chip cx_msi_chip = {
	.name = "madsim-msi",
	.irq_compose_msi_msg = cx_msi_compose,
	.irq_ack = cx_msi_ack,
	.irq_set_affinity = cx_msi_set_affinity,
};

#if COMPAT_PCI_MSI_NEEDS_PARENT
static int cx_msi_alloc(struct irq_domain *domain, unsigned int irq, unsigned int count, void *arg)
{
	for (; count; count--, irq++)
		irq_domain_set_info(domain, irq, irq, &cx_msi_chip, NULL, handle_edge_irq, NULL,
				    "edge");
	return 0;
}

static const struct irq_domain_ops cx_msi_ops = {
	.alloc = cx_msi_alloc,
	.free = irq_domain_free_irqs_common,
};

static const struct msi_parent_ops cx_msi_parent_ops = {
	.supported_flags = MSI_GENERIC_FLAGS_MASK | MSI_FLAG_PCI_MSIX,
	.required_flags = MSI_FLAG_USE_DEF_DOM_OPS | MSI_FLAG_USE_DEF_CHIP_OPS,
	.chip_flags = MSI_CHIP_FLAG_SET_ACK,
	.bus_select_token = DOMAIN_BUS_PCI_MSI,
	.prefix = "madsim-",
	.init_dev_msi_info = msi_lib_init_dev_msi_info,
};

static struct irq_domain *cx_msi_domain_create(struct fwnode_handle *fwnode)
{
	struct irq_domain_info info = { .fwnode = fwnode, .ops = &cx_msi_ops };

	return msi_create_parent_irq_domain(&info, &cx_msi_parent_ops);
}
#else
static struct msi_domain_ops cx_msi_ops;

static struct msi_domain_info cx_msi_info = {
	.flags = MSI_FLAG_USE_DEF_DOM_OPS | MSI_FLAG_USE_DEF_CHIP_OPS | MSI_FLAG_PCI_MSIX,
	.ops = &cx_msi_ops,
	.chip = &cx_msi_chip,
	.handler = handle_edge_irq,
	.handler_name = "edge",
};

static struct irq_domain *cx_msi_domain_create(struct fwnode_handle *fwnode)
{
	return pci_msi_create_irq_domain(fwnode, &cx_msi_info, NULL);
}
#endif

/* In hard interrupt context. A masked vector stays pending, and the engine tries again. */
static void cx_deliver_interrupts(struct irq_work *work)
{
	struct cx_card *card = container_of(work, struct cx_card, bus.interrupt);
	u16 control = get_unaligned_le16(card->bus.config_space + CAP_MSIX + PCI_MSIX_FLAGS);
	void __iomem *entry;
	unsigned int vector;

	if ((control & (PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL)) != PCI_MSIX_FLAGS_ENABLE ||
	    READ_ONCE(card->dev.vanished))
		return;
	for_each_set_bit(vector, &card->bus.pending_vectors, CX_VECTORS) {
		entry = (void __iomem *)card->iseg + CX_MSIX_TABLE + vector * PCI_MSIX_ENTRY_SIZE;
		if (!(readl(entry + PCI_MSIX_ENTRY_VECTOR_CTRL) & PCI_MSIX_ENTRY_CTRL_MASKBIT) &&
		    test_and_clear_bit(vector, &card->bus.pending_vectors))
			generic_handle_irq(readl(entry + PCI_MSIX_ENTRY_DATA));
	}
}

void cx_interrupt(struct cx_card *card, u32 vector)
{
	set_bit(vector, &card->bus.pending_vectors);
	irq_work_queue(&card->bus.interrupt);
}

static int create_msi_domain(struct cx_bus *bus)
{
	bus->sysdata.fwnode = irq_domain_alloc_named_id_fwnode("madsim", bus->slot);
	if (!bus->sysdata.fwnode)
		return -ENOMEM;
	bus->msi = cx_msi_domain_create(bus->sysdata.fwnode);
	if (bus->msi)
		return 0;
	irq_domain_free_fwnode(bus->sysdata.fwnode);
	return -ENOMEM;
}

/* The slot */

static int map_bar(struct cx_card *card)
{
	phys_addr_t start = BAR_AREA + card->bus.slot * BAR_SIZE;

	if (region_intersects(start, BAR_SIZE, IORESOURCE_MEM, IORES_DESC_RESERVED) !=
	    REGION_INTERSECTS) {
		pr_err("madsim: a ConnectX needs the kernel argument memmap=16M$%#x\n", BAR_AREA);
		return -EADDRNOTAVAIL;
	}
	card->iseg = ioremap(start, CX_REGISTERS);
	if (!card->iseg)
		return -ENOMEM;
	memset_io(card->iseg, 0, CX_REGISTERS);
	card->bus.window = (struct resource){
		.start = start, .end = start + BAR_SIZE - 1, .name = "madsim",
		.flags = IORESOURCE_MEM,
	};
	return 0;
}

/* Takes a slot, with its BAR and its interrupts. */
int cx_bus_claim(struct cx_card *card)
{
	struct cx_bus *bus = &card->bus;
	int ret;

	bus->slot = ida_alloc_max(&slots, SLOTS - 1, GFP_KERNEL);
	if (bus->slot < 0)
		return bus->slot;
	ret = map_bar(card);
	if (ret)
		goto free_slot;
	ret = create_msi_domain(bus);
	if (ret)
		goto unmap;

	bus->numbers = (struct resource){ .name = "madsim", .flags = IORESOURCE_BUS };
	bus->sysdata.domain = FIRST_DOMAIN + bus->slot;
	bus->sysdata.node = NUMA_NO_NODE;
	init_irq_work(&bus->interrupt, cx_deliver_interrupts);
	fill_config_space(card);
	return 0;

unmap:
	iounmap(card->iseg);
free_slot:
	ida_free(&slots, bus->slot);
	return ret;
}

/* Nothing raises an interrupt any more. */
void cx_bus_release(struct cx_card *card)
{
	irq_work_sync(&card->bus.interrupt);
	irq_domain_remove(card->bus.msi);
	irq_domain_free_fwnode(card->bus.sysdata.fwnode);
	iounmap(card->iseg);
	ida_free(&slots, card->bus.slot);
}

/* Probes the driver, if that is loaded. Whether or not this succeeds, cx_bus_remove() follows. */
int cx_bus_add(struct cx_card *card)
{
	struct cx_bus *bus = &card->bus;
	LIST_HEAD(resources);

	pci_add_resource(&resources, &bus->window);
	pci_add_resource(&resources, &bus->numbers);
	pci_lock_rescan_remove();
	bus->root = pci_scan_root_bus(NULL, 0, &cx_config_ops, &bus->sysdata, &resources);
	if (bus->root) {
		WRITE_ONCE(bus->pdev, pci_get_slot(bus->root, 0));
		pci_bus_claim_resources(bus->root);
		pci_bus_add_devices(bus->root);
	}
	pci_unlock_rescan_remove();
	pci_free_resource_list(&resources);
	return bus->pdev ? 0 : -ENOMEM;
}

void cx_bus_remove(struct cx_card *card)
{
	struct cx_bus *bus = &card->bus;
	struct pci_host_bridge *bridge;
	struct pci_dev *pdev = NULL;

	if (!bus->root)
		return;
	/* pci_scan_root_bus() made it, and removing the bus does not free it. */
	bridge = to_pci_host_bridge(bus->root->bridge);
	pci_lock_rescan_remove();
	pci_stop_root_bus(bus->root);
	pci_remove_root_bus(bus->root);
	pci_unlock_rescan_remove();
	pci_free_host_bridge(bridge);
	bus->root = NULL;

	scoped_guard(irq_lock, &card->dev.lock)
		swap(pdev, bus->pdev);
	pci_dev_put(pdev);
}

/* As a hot-plug controller sees a card that was pulled: every read gives ones. */
void cx_bus_disconnect(struct cx_card *card)
{
	lockdep_assert_held(&card->dev.lock);

	memset_io(card->iseg, 0xff, CX_REGISTERS);
	if (card->bus.pdev)
		card->bus.pdev->error_state = pci_channel_io_perm_failure;
}
