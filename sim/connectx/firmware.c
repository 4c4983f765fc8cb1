// SPDX-License-Identifier: GPL-2.0-only
/*
 * The initialization segment: the command queue, the health buffer, and resets.
 *
 * In RAM, a second write to the command doorbell would wipe out the first. So there are only
 * two slots: one for ordinary commands, and one for pages, which move while the driver does
 * nothing else. Their ownership bits cannot be polled in place of the doorbell, as the driver
 * sets them before it is ready for the completion.
 */

#include "connectx.h"

#define COMMAND_SLOTS		2
#define LOG_SLOT_SIZE		6
#define COMMAND_QUEUE_SHAPE	(ilog2(COMMAND_SLOTS) << 4 | LOG_SLOT_SIZE)
#define COMMAND_INTERFACE	5
#define INLINE_BYTES		sizeof_field(struct mlx5_cmd_layout, in)
#define MAX_MESSAGE		SZ_1M
#define PADDING			SZ_8K
#define OWNED_BY_FIRMWARE	1
#define DELIVERY_INPUT_LENGTH	0x7
#define DELIVERY_FIRMWARE_ERROR	0x6

#define NIC_INTERFACE_SW_RESET	0x7
#define FIRMWARE_MAJOR		20
#define FIRMWARE_MINOR		99

/* Commands */

/* The first bytes of a message are in its slot, and the rest in a chain of mailboxes. */
static void copy_message(void *flat, u32 len, void *first, __be64 next, bool to_host)
{
	struct mlx5_cmd_prot_block *block;
	u32 done, part;

	memcpy(to_host ? first : flat, to_host ? flat : first, INLINE_BYTES);
	for (done = INLINE_BYTES; done < len; done += part) {
		block = cx_dma(be64_to_cpu(next));
		part = min_t(u32, len - done, MLX5_CMD_DATA_BLOCK_SIZE);
		if (to_host)
			memcpy(block->data, flat + done, part);
		else
			memcpy(flat + done, block->data, part);
		next = block->next;
	}
}

/* Takes a copy of a slot, whose memory the driver may free once the firmware has stopped. */
static struct mlx5_cmd_layout *read_slot(struct cx_card *card, u32 index,
					 struct mlx5_cmd_layout *copy)
{
	struct mlx5_cmd_layout *slot;
	u64 queue;

	guard(irq_lock)(&card->dev.lock);
	if (!card->running)
		return NULL;
	queue = (u64)ioread32be(&card->iseg->cmdq_addr_h) << 32 |
		(ioread32be(&card->iseg->cmdq_addr_l_sz) & ~(SZ_4K - 1));
	/* The driver's write of that address has cleared these read-only bits. */
	iowrite8(COMMAND_QUEUE_SHAPE, (void __iomem *)&card->iseg->cmdq_addr_l_sz + 3);

	slot = cx_dma(queue + (index << LOG_SLOT_SIZE));
	*copy = *slot;
	if (copy->status_own & OWNED_BY_FIRMWARE)
		return slot;
	madsim_violation(&card->dev, 0, "doorbell for a command slot that the host still owns");
	return NULL;
}

/* Returns a delivery status. */
static u8 read_command(struct cx_card *card, struct mlx5_cmd_layout *slot, struct cx_command *cmd)
{
	u32 in_len = be32_to_cpu(slot->inlen), out_len = be32_to_cpu(slot->outlen);

	if (max(in_len, out_len) > MAX_MESSAGE)
		return DELIVERY_INPUT_LENGTH;
	cmd->in = kvzalloc(in_len + PADDING, GFP_NOIO);
	cmd->out = kvzalloc(out_len + PADDING, GFP_NOIO);
	if (!cmd->in || !cmd->out)
		return DELIVERY_FIRMWARE_ERROR;

	guard(irq_lock)(&card->dev.lock);
	if (!card->running)
		return DELIVERY_FIRMWARE_ERROR;
	copy_message(cmd->in, in_len, slot->in, slot->in_ptr, false);
	cmd->in_end = cmd->in + in_len;
	cmd->opcode = MLX5_GET(enable_hca_in, cmd->in, opcode);
	return 0;
}

/* The driver polls for the command that makes the queue for these very events. */
static bool raises_event(const struct cx_command *cmd)
{
	__be64 *mask;

	if (cmd->opcode != MLX5_CMD_OP_CREATE_EQ)
		return true;
	mask = (__be64 *)MLX5_ADDR_OF(create_eq_in, cmd->in, event_bitmask);
	return !(be64_to_cpup(mask) & BIT_ULL(MLX5_EVENT_TYPE_CMD));
}

static void run_command(struct cx_card *card, u32 index)
{
	const union ev_data done = { .cmd.vector = cpu_to_be32(BIT(index)) };
	struct mlx5_cmd_layout copy, *slot = read_slot(card, index, &copy);
	struct cx_command cmd = {};
	u8 delivery;

	if (!slot)
		return;
	delivery = read_command(card, &copy, &cmd);
	if (!delivery)
		MLX5_SET(enable_hca_out, cmd.out, status, cx_execute(card, &cmd));

	spin_lock_irq(&card->dev.lock);
	if (card->running) {
		if (!delivery)
			copy_message(cmd.out, be32_to_cpu(copy.outlen), slot->out, copy.out_ptr,
				     true);
		dma_wmb();
		WRITE_ONCE(slot->status_own, delivery << 1);
		if (raises_event(&cmd))
			cx_event(card, MLX5_EVENT_TYPE_CMD, 0, &done);
		cx_kick(card);
	}
	spin_unlock_irq(&card->dev.lock);
	kvfree(cmd.in);
	kvfree(cmd.out);
}

void cx_command_work(struct work_struct *work)
{
	struct cx_card *card = container_of(work, struct cx_card, command_work);
	u32 index;

	for (index = 0; index < COMMAND_SLOTS; index++)
		if (test_and_clear_bit(index, &card->rung_slots))
			run_command(card, index);
}

static bool poll_doorbell(struct cx_card *card)
{
	u32 *doorbell = (u32 __force *)&card->iseg->cmd_dbell;

	if (!READ_ONCE(*doorbell))
		return false;
	set_mask_bits(&card->rung_slots, 0UL, (unsigned long)swab32(xchg(doorbell, 0)));
	queue_work(card->firmware, &card->command_work);
	return true;
}

/* Power and resets */

void cx_power_on(struct cx_card *card)
{
	struct mlx5_init_seg __iomem *iseg = card->iseg;

	guard(irq_lock)(&card->dev.lock);
	if (card->dev.vanished)
		return;
	memset_io(&iseg->health, 0, sizeof(struct health_buffer));
	iowrite32be(FIRMWARE_MINOR << 16 | FIRMWARE_MAJOR, &iseg->fw_rev);
	iowrite32be(COMMAND_INTERFACE << 16, &iseg->cmdif_rev_fw_sub);
	iowrite32be(0, &iseg->cmd_dbell);
	iowrite32be(BIT(MLX5_FW_RESET_SUPPORTED_OFFSET), &iseg->initializing);
	/* Last, as a driver that has asked for a reset waits for this. */
	iowrite32be(MLX5_INITIAL_SEG_NIC_INTERFACE_DISABLED << MLX5_NIC_IFC_OFFSET |
		    COMMAND_QUEUE_SHAPE, &iseg->cmdq_addr_l_sz);
	card->running = true;
}

/* Forgets all that the driver has made. Not while the engine runs the queues. */
void cx_power_off(struct cx_card *card)
{
	struct cx_objects *hw = &card->hw;
	unsigned int n;

	scoped_guard(irq_lock, &card->dev.lock)
		card->running = false;
	flush_workqueue(card->firmware);

	guard(irq_lock)(&card->dev.lock);
	for (n = 0; n < CX_EQS; n++)
		cx_buf_drop(&hw->eqs[n].buf);
	for (n = 0; n < hw->cqs_end; n++)
		cx_buf_drop(&hw->cqs[n].buf);
	for (n = 0; n < hw->qps_end; n++)
		cx_buf_drop(&hw->qps[n].buf);
	memset(hw, 0, sizeof(*hw));
	card->dev.counts.pds = 0;
	card->dev.counts.cqs = 0;
	card->dev.counts.qps = 0;
	card->rung_slots = 0;
	card->bus.pending_vectors = 0;
}

/* The host can no longer clear IsSM itself, as it has lost the firmware to tell. */
static void cx_reset(struct cx_card *card)
{
	u32 port;

	cx_power_off(card);
	for (port = 1; port <= card->dev.config.nr_ports; port++)
		madsim_change_caps(&card->dev, port, 0, IB_PORT_SM);
	cx_power_on(card);
}

/* Everything stops, and the health buffer asks for a reset. */
int cx_crash(struct madsim_dev *dev)
{
	struct cx_card *card = to_cx_card(dev);
	struct health_buffer __iomem *health = &card->iseg->health;

	if (!card->running)
		return -ENODEV;
	card->running = false;
	/* The reset request and the severity, whose byte has another name in some kernels. */
	iowrite8(BIT(7) | LOGLEVEL_ERR, &health->hw_id + 1);
	iowrite8(MLX5_INITIAL_SEG_HEALTH_SYNDROME_FW_INTERNAL_ERR, &health->synd);
	return 0;
}

/* For the engine. Returns true if the driver has given a command. */
bool cx_poll_firmware(struct cx_card *card)
{
	u32 state = ioread32be(&card->iseg->cmdq_addr_l_sz) >> MLX5_NIC_IFC_OFFSET & 7;

	if (state == NIC_INTERFACE_SW_RESET && !READ_ONCE(card->dev.vanished))
		cx_reset(card);

	guard(irq_lock)(&card->dev.lock);
	if (!card->running)
		return false;
	iowrite32be(jiffies & GENMASK(23, 0), &card->iseg->health_counter);
	return poll_doorbell(card);
}
