// SPDX-License-Identifier: GPL-2.0-only
/* Real DMA: the CPU plays the hardware, and reaches only what a DMA address names. */

#include <linux/dma-direct.h>
#include <linux/iommu.h>
#include <linux/pci.h>

#include "hca.h"

/* QEMU's teaching device, which has no driver. */
#define EDU_VENDOR	0x1234
#define EDU_DEVICE	0x11e8

/* An IOMMU serves only PCI devices. So in a guest with that one, all HCAs do DMA in its name. */
void madsim_dma_init(struct madsim_dev *dev)
{
	struct pci_dev *edu = pci_get_device(EDU_VENDOR, EDU_DEVICE, NULL);
	struct madsim_hca *hca = to_hca(dev);

	if (edu) {
		dev->config.real_dma = true;
		hca->dma_device = &edu->dev;
		hca->iommu = iommu_get_domain_for_dev(&edu->dev);
		WARN_ON(!hca->iommu || !(hca->iommu->type & __IOMMU_DOMAIN_DMA_API) ||
			dma_set_mask_and_coherent(&edu->dev, DMA_BIT_MASK(64)));
	} else if (dev->config.real_dma) {
		hca->dma_device = get_device(&hca->parent->dev);
	}
}

/* Under swiotlb=force, this is the bounce buffer. What the IOMMU blocks goes nowhere. */
void *madsim_dma_to_virt(struct madsim_dev *dev, u64 dma_addr)
{
	struct madsim_hca *hca = to_hca(dev);
	phys_addr_t phys = hca->iommu ? iommu_iova_to_phys(hca->iommu, dma_addr) :
					dma_to_phys(hca->dma_device, dma_addr);

	return WARN_ON_ONCE(!phys) ? hca->payload : phys_to_virt(phys);
}
