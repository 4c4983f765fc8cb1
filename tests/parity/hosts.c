// SPDX-License-Identifier: GPL-2.0-only
/*
 * The devices parity0 to parity7, which share the SA of sa.c, and queries through the
 * kernel's SA client on them. programs/sa-load.c drives all that through debugfs.
 * With the parameter "device", the queries go to the real SA of that device instead.
 */
#include <linux/module.h>
#include <madcore/compat.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_sa.h>

#include "sa.h"
#include "tests/lib/device.h"

struct query {
	struct ib_sa_query *sa_query;
	int id;
	bool pending;
	bool good;
	u8 host;
};

static char *device;
module_param(device, charp, 0444);
MODULE_PARM_DESC(device, "Ask this device's own SA for the path from its port to itself");

static struct test_hca hosts[MAX_HOSTS];
static struct dentry *dir;
static struct ib_sa_client client;
static struct query queries[MAX_QUERIES];
static u32 nr_queries, nr_hosts = 1, time_ms, kind, same, sm_lid = 1;

static atomic_t good_pending, resolved, resolved_at_first_host;
static DECLARE_WAIT_QUEUE_HEAD(all_ended);
static u64 last_answer_ns;

static bool to_sa(void *host, const struct madsim_packet *packet)
{
	sa_receive(((struct test_hca *)host)->dev, packet);
	return true;
}

static u32 destination_of(u32 number)
{
	return same ? number % same : number;
}

static void query_ended(int status, struct sa_path_rec *path, COMPAT_SA_PATH_COUNT
			void *context)
{
	struct query *query = context;

	WRITE_ONCE(query->pending, false);
	if (!query->good)
		return;
	if (!status && (device || be64_to_cpu(path->dgid.global.interface_id) ==
				  destination_of(query - queries))) {
		last_answer_ns = ktime_get_ns();
		atomic_inc(&resolved);
		atomic_add(!query->host, &resolved_at_first_host);
	}
	if (atomic_dec_and_test(&good_pending))
		wake_up(&all_ended);
}

static struct sa_path_rec next_question(void)
{
	struct sa_path_rec path = { .rec_type = SA_PATH_REC_TYPE_IB, .numb_path = 1 };

	rdma_query_gid(hosts[0].ibdev, 1, 0, &path.sgid);
	path.dgid = path.sgid;
	if (!device) {
		path.dgid.global.subnet_prefix = cpu_to_be64(kind);
		path.dgid.global.interface_id = cpu_to_be64(destination_of(nr_queries));
	}
	return path;
}

/* The hosts take turns. */
static int ask(void *unused, u64 count)
{
	const ib_sa_comp_mask mask = IB_SA_PATH_REC_SGID | IB_SA_PATH_REC_DGID |
				     IB_SA_PATH_REC_NUMB_PATH;
	struct sa_path_rec path;
	struct query *query;

	if (count > MAX_QUERIES - nr_queries || !nr_hosts || nr_hosts > MAX_HOSTS)
		return -EINVAL;
	for (; count; count--, nr_queries++) {
		query = &queries[nr_queries];
		*query = (struct query){ .pending = true, .good = kind == QUERY_GOOD };
		query->host = nr_queries % nr_hosts;
		atomic_add(query->good, &good_pending);
		path = next_question();
		query->id = ib_sa_path_rec_get(&client, hosts[query->host].ibdev, 1, &path, mask,
					       time_ms, GFP_KERNEL, query_ended, query,
					       &query->sa_query);
		if (query->id < 0) {
			query_ended(query->id, NULL, 0, query);
			return query->id;
		}
		cond_resched();
	}
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(ask_fops, NULL, ask, "%llu\n");

static int await_resolved(void *unused, u64 *count)
{
	int ret = wait_event_interruptible(all_ended, !atomic_read(&good_pending));

	*count = atomic_read(&resolved);
	return ret;
}
DEFINE_DEBUGFS_ATTRIBUTE(resolved_fops, await_resolved, NULL, "%llu\n");

/* Returns once the kernel's SA client knows of the new SM. */
static int set_sm_lid(void *unused, u64 lid)
{
	struct ib_port_attr attr;
	unsigned int i;

	sm_lid = lid;
	sa_move(lid);
	for (i = 0; i < nr_hosts; i++) {
		madsim_get_port(hosts[i].dev, 1, &attr);
		attr.sm_lid = lid;
		madsim_set_port(hosts[i].dev, 1, &attr);
		madsim_port_event(hosts[i].dev, 1, IB_EVENT_CLIENT_REREGISTER);
	}
	/* The core's cache, the event's handlers, and the work that those queue. */
	for (i = 0; i < 3; i++)
		flush_workqueue(ib_wq);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(sm_lid_fops, NULL, set_sm_lid, "%llu\n");

static void cancel_all(void)
{
	struct query *query;

	for (query = queries; query < queries + nr_queries; query++)
		if (READ_ONCE(query->pending))
			ib_sa_cancel_query(query->id, query->sa_query);
	ib_sa_unregister_client(&client);
}

static int reset(void *unused, u64 value)
{
	cancel_all();
	ib_sa_register_client(&client);
	nr_queries = 0;
	last_answer_ns = 0;
	atomic_set(&resolved, 0);
	atomic_set(&resolved_at_first_host, 0);
	sa_move(sm_lid);
	sa_forget_queries();
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(reset_fops, NULL, reset, "%llu\n");

static void hosts_exit(void)
{
	unsigned int i;

	debugfs_remove_recursive(dir);
	cancel_all();
	sa_stop();
	if (device && hosts[0].ibdev)
		ib_device_put(hosts[0].ibdev);
	for (i = 0; i < MAX_HOSTS; i++)
		test_hca_destroy(&hosts[i]);
}
module_exit(hosts_exit);

static int __init hosts_init(void)
{
	struct madsim_rule rule = { .action = MADSIM_DROP, .match = to_sa };
	struct test_hca_spec spec = { .config.name = "parity%d", .rule = &rule };
	unsigned int i;
	int ret = 0;

	ib_sa_register_client(&client);
	dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	sa_start(dir);
	sa_move(sm_lid);
	if (device) {
		hosts[0].ibdev = test_device_get(device);
		ret = hosts[0].ibdev ? 0 : -ENODEV;
	}
	for (i = 0; i < MAX_HOSTS && !ret && !device; i++) {
		rule.context = &hosts[i];
		spec.lid = 0x100 + i;
		ret = test_hca_create(&hosts[i], &spec);
	}
	if (ret) {
		hosts_exit();
		return ret;
	}

	debugfs_create_u32("hosts", 0600, dir, &nr_hosts);
	debugfs_create_u32("same", 0600, dir, &same);
	debugfs_create_u32("time", 0600, dir, &time_ms);
	debugfs_create_u32("kind", 0600, dir, &kind);
	debugfs_create_u64("last_answer_ns", 0400, dir, &last_answer_ns);
	debugfs_create_atomic_t("first_host", 0400, dir, &resolved_at_first_host);
	debugfs_create_file_unsafe("ask", 0200, dir, NULL, &ask_fops);
	debugfs_create_file_unsafe("resolved", 0400, dir, NULL, &resolved_fops);
	debugfs_create_file_unsafe("sm_lid", 0200, dir, NULL, &sm_lid_fops);
	debugfs_create_file_unsafe("reset", 0200, dir, NULL, &reset_fops);
	return 0;
}
module_init(hosts_init);

MODULE_DESCRIPTION("Hosts that share a model SA");
MODULE_LICENSE("GPL");
