/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A ConnectX-6 PCI function, for the unmodified mlx5_core and mlx5_ib. It is a reading of
 * those drivers, so it shows how they and the MAD layer fit together, and nothing about a
 * physical HCA.
 *
 * Its BAR is RAM, where no write can be trapped. So a thread, the engine, polls the command
 * doorbell and the doorbell records. Commands run on a workqueue, as some wait for the peer.
 *
 * Lock order: engine_mutex, the peer's own locks, dev.lock.
 */
#ifndef MADSIM_CONNECTX_H
#define MADSIM_CONNECTX_H

#include <linux/bitfield.h>
#include <linux/irq_work.h>
#include <linux/mlx5/cq.h>
#include <linux/mlx5/driver.h>
#include <linux/mlx5/qp.h>
#include <linux/pci.h>

#include "adapter.h"

#define CX_MAX_PORTS	2
#define CX_PKEYS	128
#define CX_GIDS		8
#define CX_VECTORS	8
#define CX_EQS		16
#define CX_CQS		256
#define CX_QPS		512
#define CX_MKEYS	512
#define CX_GROUPS	64
#define CX_PAGES	8
#define CX_FIRST_QPN	0x100

/* Where things are in the BAR. Only this much of it is ever read. */
#define CX_MSIX_TABLE	0x3000
#define CX_REGISTERS	(CX_MSIX_TABLE + SZ_4K)

/* The pages of a queue in host memory. */
struct cx_buf {
	__be64 *pages;			/* NULL while the queue does not exist */
	u32 page_shift;
};

struct cx_eq {
	struct cx_buf buf;
	u32 log_size;
	u32 produced;
	u32 vector;
	u64 event_mask;
};

struct cx_cq {
	struct cx_buf buf;
	u32 log_size;
	u32 stride;
	u32 produced;
	u32 events;
	u32 eqn;
	__be32 *doorbell_record;
};

struct cx_qp {
	struct cx_buf buf;		/* the receive queue, and then the send queue */
	__be32 *doorbell_record;
	u32 type;			/* MLX5_QP_ST_* */
	u32 state;			/* MLX5_QP_STATE_* */
	u32 port;
	u32 pd;
	u32 qkey;
	u32 pkey_index;
	u32 send_cq;
	u32 recv_cq;
	u32 sq_size;			/* in blocks of 64 bytes, as are @sent and @completed */
	u32 rq_size;
	u32 rq_stride;
	bool sends_as_qp1;		/* it is QP1, or one of mlx5_ib's hidden QPs */

	u16 sent;
	u16 completed;
	u16 received;
	u8 syndrome;			/* of the last send, until its CQE is written */
	enum madsim_send_mode mode;
};

struct cx_attachment {
	union ib_gid mgid;
	u32 qpn;			/* 0 while the entry is free */
};

struct cx_traffic {
	u64 packets;
	u64 octets;
};

struct cx_counters {
	struct cx_traffic sent[2];	/* unicast and multicast */
	struct cx_traffic received[2];
};

/* What a reset forgets. */
struct cx_objects {
	struct cx_eq eqs[CX_EQS];
	struct cx_cq cqs[CX_CQS];
	struct cx_qp qps[CX_QPS];
	u32 cqs_end;			/* no slot from here on has been used */
	u32 qps_end;
	u32 mkey_pds[CX_MKEYS];		/* 0 for a free key */
	struct cx_attachment attachments[CX_GROUPS];
	__be64 pages[CX_PAGES];
	u32 nr_pages;
	u32 last_id;
	u32 nr_uars;
	struct cx_counters counters[CX_MAX_PORTS + 1];
};

struct cx_bus {
	int slot;
	u8 config_space[PCI_CFG_SPACE_SIZE];
	struct pci_sysdata sysdata;
	struct resource window;
	struct resource numbers;
	struct pci_bus *root;
	struct pci_dev *pdev;
	struct irq_domain *msi;
	struct irq_work interrupt;
	unsigned long pending_vectors;
};

struct cx_card {
	struct madsim_dev dev;
	struct list_head link;		/* in the list of all cards */
	bool plug_tried;
	struct cx_bus bus;
	struct mlx5_init_seg __iomem *iseg;

	struct workqueue_struct *firmware;
	struct work_struct command_work;
	unsigned long rung_slots;
	atomic_t wire_requests;

	struct mutex engine_mutex;	/* keeps commands away from a queue that is sending */
	u8 payload[MADSIM_MAX_PAYLOAD];

	/* Under dev.lock. */
	struct task_struct *engine;
	bool kicked;
	bool running;			/* the firmware; while it is not, there is no DMA */
	struct cx_objects hw;
};

/* A command and its answer. Both are padded with zeros, so every fixed field can be read. */
struct cx_command {
	u16 opcode;
	void *in;
	void *in_end;
	void *out;
};

#define to_cx_card(device)	container_of(device, struct cx_card, dev)

#define cx_for_each_qp(card, qp) \
	for (qp = cx_next_qp(card, NULL); qp; qp = cx_next_qp(card, qp))

/* bus.c */
int cx_bus_claim(struct cx_card *card);
int cx_bus_add(struct cx_card *card);
void cx_bus_remove(struct cx_card *card);
void cx_bus_release(struct cx_card *card);
void cx_bus_disconnect(struct cx_card *card);
void cx_interrupt(struct cx_card *card, u32 vector);

/* card.c */
void cx_kick(struct cx_card *card);

/* firmware.c */
void cx_power_on(struct cx_card *card);
void cx_power_off(struct cx_card *card);
int cx_crash(struct madsim_dev *dev);
bool cx_poll_firmware(struct cx_card *card);
void cx_command_work(struct work_struct *work);

/* commands.c; a command's handler returns an MLX5_CMD_STAT_* */
u8 cx_execute(struct cx_card *card, const struct cx_command *cmd);
u8 cx_buf_take(struct cx_buf *buf, const struct cx_command *cmd, const void *pages,
	       u32 log_page_size, u64 size);
u8 cx_buf_drop(struct cx_buf *buf);

/* vport.c */
u8 cx_query_vport(struct cx_card *card, const struct cx_command *cmd);
u8 cx_modify_vport(struct cx_card *card, const struct cx_command *cmd);
u8 cx_access_register(struct cx_card *card, const struct cx_command *cmd);
int cx_port_event(struct madsim_dev *dev, u32 port, enum ib_event_type event);
void cx_count_packet(struct cx_traffic traffic[2], const struct madsim_packet *packet);

/* sma.c */
u8 cx_mad_ifc(struct cx_card *card, const struct cx_command *cmd);
bool cx_answer_mad(struct cx_card *card, u32 port, bool check_keys, const struct ib_mad *in,
		   struct ib_mad *out);
bool cx_firmware_takes(struct cx_card *card, const struct madsim_packet *packet);

/* events.c */
u8 cx_create_eq(struct cx_card *card, const struct cx_command *cmd);
u8 cx_destroy_eq(struct cx_card *card, const struct cx_command *cmd);
u8 cx_create_cq(struct cx_card *card, const struct cx_command *cmd);
u8 cx_destroy_cq(struct cx_card *card, const struct cx_command *cmd);
void cx_event(struct cx_card *card, u8 type, u8 subtype, const union ev_data *data);
void cx_complete(struct cx_card *card, struct cx_qp *qp, bool is_send, u16 counter, u8 syndrome,
		 struct mlx5_cqe64 *cqe);
bool cx_notify_cqs(struct cx_card *card);

/* qp.c */
u8 cx_create_qp(struct cx_card *card, const struct cx_command *cmd);
u8 cx_qp_command(struct cx_card *card, const struct cx_command *cmd);
u8 cx_change_group(struct cx_card *card, const struct cx_command *cmd);
struct cx_qp *cx_find_qp(struct cx_card *card, u32 port, u32 qpn);
bool cx_key_is_valid(const struct cx_card *card, const struct cx_qp *qp, __be32 key);
u8 cx_syndrome_of(enum ib_wc_status status);
int cx_break_qp(struct madsim_dev *dev, u32 port, u32 qpn);

/* send.c */
bool cx_run_sends(struct cx_card *card, struct cx_qp *qp);
u32 cx_sends_posted(const struct cx_qp *qp);
int cx_set_send_mode(struct madsim_dev *dev, u32 port, u32 qpn, enum madsim_send_mode mode);

/* recv.c */
int cx_receive(struct madsim_dev *dev, const struct madsim_packet *packet, u32 *left);
void cx_flush_recvs(struct cx_card *card, struct cx_qp *qp);
int cx_fail_receive(struct madsim_dev *dev, u32 port, u32 qpn, enum ib_wc_status status);

static inline bool cx_is_vf(const struct cx_card *card)
{
	return card->dev.config.model == MADSIM_CONNECTX_VF;
}

/* There is no IOMMU, so a bus address is a physical one, bounce buffers included. */
static inline void *cx_dma(u64 address)
{
	return phys_to_virt(address);
}

static inline void *cx_buf_at(const struct cx_buf *buf, u32 offset)
{
	return cx_dma(be64_to_cpu(buf->pages[offset >> buf->page_shift]) +
		      (offset & (BIT(buf->page_shift) - 1)));
}

/* NULL is before the first and after the last. */
static inline struct cx_qp *cx_next_qp(struct cx_card *card, struct cx_qp *qp)
{
	for (qp = qp ? qp + 1 : card->hw.qps; qp < card->hw.qps + card->hw.qps_end; qp++)
		if (qp->buf.pages)
			return qp;
	return NULL;
}

static inline u32 cx_qpn(const struct cx_card *card, const struct cx_qp *qp)
{
	return CX_FIRST_QPN + (qp - card->hw.qps);
}

/* How far the driver has filled the queue MLX5_SND_DBR or MLX5_RCV_DBR. */
static inline u16 cx_posted(const struct cx_qp *qp, int queue)
{
	u16 counter = be32_to_cpu(READ_ONCE(qp->doorbell_record[queue]));

	dma_rmb();
	return counter;
}

#endif
