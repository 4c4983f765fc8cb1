// SPDX-License-Identifier: GPL-2.0-only
/* A card's life, and its engine. */

#include <linux/kthread.h>

#include "connectx.h"

/* The engine naps ever longer while there is nothing to do. */
#define SHORTEST_NAP_US	100
#define LONGEST_NAP_US	4000U

static LIST_HEAD(cards);
static DEFINE_MUTEX(cards_mutex);

/* The engine */

void cx_kick(struct cx_card *card)
{
	lockdep_assert_held(&card->dev.lock);

	card->kicked = true;
	if (card->engine)
		wake_up_process(card->engine);
}

/* Returns true if there was anything to do. */
static bool cx_run_queues(struct cx_card *card)
{
	struct cx_qp *qp;
	bool busy;

	mutex_lock(&card->engine_mutex);
	spin_lock_irq(&card->dev.lock);
	busy = card->kicked;
	card->kicked = false;
	cx_for_each_qp(card, qp) {
		busy |= cx_run_sends(card, qp);
		cx_flush_recvs(card, qp);
	}
	busy |= cx_notify_cqs(card);
	if (card->running && READ_ONCE(card->bus.pending_vectors))
		irq_work_queue(&card->bus.interrupt);
	spin_unlock_irq(&card->dev.lock);
	mutex_unlock(&card->engine_mutex);
	return busy;
}

static int cx_engine(void *context)
{
	struct cx_card *card = context;
	u32 nap_us = SHORTEST_NAP_US;
	ktime_t nap;
	bool busy;

	sched_set_fifo_low(current);
	while (!kthread_should_stop()) {
		busy = cx_poll_firmware(card);
		busy |= cx_run_queues(card);
		nap_us = busy ? SHORTEST_NAP_US : min(nap_us + nap_us / 2, LONGEST_NAP_US);
		nap = nap_us * NSEC_PER_USEC;
		set_current_state(TASK_IDLE);
		schedule_hrtimeout(&nap, HRTIMER_MODE_REL);
	}
	return 0;
}

static int cx_start(struct cx_card *card)
{
	struct task_struct *engine;

	engine = kthread_create(cx_engine, card, "madsim-cx%d", card->bus.slot);
	if (IS_ERR(engine))
		return PTR_ERR(engine);
	cx_power_on(card);

	guard(irq_lock)(&card->dev.lock);
	card->engine = engine;
	cx_kick(card);
	return 0;
}

static void cx_stop(struct cx_card *card)
{
	const struct madsim_counts *counts = &card->dev.counts;
	struct task_struct *engine = NULL;

	scoped_guard(irq_lock, &card->dev.lock) {
		if (card->running && (counts->qps || counts->cqs || counts->pds))
			madsim_violation(&card->dev, 0, "a QP, CQ or PD outlived the device");
		swap(engine, card->engine);
	}
	kthread_stop(engine);
	cx_power_off(card);
}

/* Life */

static bool cx_can_be(const struct madsim_config *config)
{
	return !config->is_switch && config->nr_ports <= CX_MAX_PORTS &&
	       !memchr_inv(config->kind, MADSIM_PORT_IB, sizeof(config->kind));
}

static struct madsim_dev *cx_alloc(const struct madsim_config *given,
				   const struct madsim_peer_ops *ops, void *peer)
{
	struct madsim_config config = *given;
	struct cx_card *card;
	int ret = -ENOMEM;

	if (!cx_can_be(given))
		return ERR_PTR(-EOPNOTSUPP);
	card = kvzalloc(sizeof(*card), GFP_KERNEL);
	if (!card)
		return ERR_PTR(-ENOMEM);
	config.nr_pkeys = CX_PKEYS;
	config.nr_gids = CX_GIDS;
	config.sm_change_event = false;
	madsim_init(&card->dev, &madsim_connectx_ops, &config, ops, peer);
	mutex_init(&card->engine_mutex);
	INIT_WORK(&card->command_work, cx_command_work);

	card->firmware = alloc_ordered_workqueue("madsim-fw", WQ_MEM_RECLAIM | WQ_HIGHPRI);
	if (!card->firmware)
		goto free_card;
	ret = cx_bus_claim(card);
	if (ret)
		goto free_wq;

	mutex_lock(&cards_mutex);
	list_add_tail(&card->link, &cards);
	mutex_unlock(&cards_mutex);
	return &card->dev;

free_wq:
	destroy_workqueue(card->firmware);
free_card:
	kvfree(card);
	return ERR_PTR(ret);
}

static void cx_unplug(struct madsim_dev *dev)
{
	struct cx_card *card = to_cx_card(dev);
	struct cx_qp *qp;

	if (!card->engine)
		return;
	scoped_guard(irq_lock, &dev->lock) {
		cx_for_each_qp(card, qp)
			qp->mode = MADSIM_SEND_RUN;
	}
	cx_bus_remove(card);
	cx_stop(card);
}

/* -ENODEV means that mlx5_ib is not loaded, or that one of the drivers has failed. */
static int cx_plug(struct madsim_dev *dev)
{
	struct cx_card *card = to_cx_card(dev);
	int ret;

	if (card->plug_tried)
		return -EBUSY;
	card->plug_tried = true;

	ret = cx_start(card) ?: cx_bus_add(card);
	if (!ret && !madsim_ib_device(dev))
		ret = -ENODEV;
	if (ret)
		cx_unplug(dev);
	return ret;
}

static void cx_free(struct madsim_dev *dev)
{
	struct cx_card *card = to_cx_card(dev);

	mutex_lock(&cards_mutex);
	list_del(&card->link);
	mutex_unlock(&cards_mutex);

	destroy_workqueue(card->firmware);
	cx_bus_release(card);
	if (dev->ibdev)
		put_device(&dev->ibdev->dev);
	kvfree(card);
}

static void cx_health_changed(struct madsim_dev *dev)
{
	struct cx_card *card = to_cx_card(dev);

	if (dev->vanished) {
		card->running = false;
		cx_bus_disconnect(card);
	}
	cx_kick(card);
}

static void cx_count(struct madsim_dev *dev, struct madsim_counts *counts)
{
	struct cx_card *card = to_cx_card(dev);
	struct cx_qp *qp;

	cx_for_each_qp(card, qp) {
		if (!card->running || qp->state == MLX5_QP_STATE_RST)
			continue;
		counts->recvs += (u16)(cx_posted(qp, MLX5_RCV_DBR) - qp->received);
		counts->sends += cx_sends_posted(qp);
	}
}

const struct madsim_model_ops madsim_connectx_ops = {
	.alloc = cx_alloc,
	.plug = cx_plug,
	.unplug = cx_unplug,
	.free = cx_free,
	.receive = cx_receive,
	.port_event = cx_port_event,
	.set_send_mode = cx_set_send_mode,
	.fail_receive = cx_fail_receive,
	.break_qp = cx_break_qp,
	.health_changed = cx_health_changed,
	.crash = cx_crash,
	.count = cx_count,
};

/* This client only learns which device mlx5_ib has made of a card, and declines them all. */
static int cx_device_added(struct ib_device *ibdev)
{
	struct ib_device *old = NULL;
	struct pci_dev *pdev;
	struct cx_card *card;

	mutex_lock(&cards_mutex);
	list_for_each_entry(card, &cards, link) {
		pdev = READ_ONCE(card->bus.pdev);
		if (!pdev || ibdev->dev.parent != &pdev->dev)
			continue;
		get_device(&ibdev->dev);
		guard(irq_lock)(&card->dev.lock);
		old = card->dev.ibdev;
		WRITE_ONCE(card->dev.ibdev, ibdev);
	}
	mutex_unlock(&cards_mutex);

	if (old)
		put_device(&old->dev);
	return -EOPNOTSUPP;
}

static struct ib_client cx_client = { .name = "madsim", .add = cx_device_added };

int madsim_connectx_init(void)
{
	return ib_register_client(&cx_client);
}

void madsim_connectx_exit(void)
{
	ib_unregister_client(&cx_client);
}
