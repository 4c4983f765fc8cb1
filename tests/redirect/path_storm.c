// SPDX-License-Identifier: GPL-2.0-only
/* Writing N to "storm" starts N queries of the kernel's SA client, and waits for them. */
#include "model.h"

#define BUDGET_MS	30000

static atomic_t resolved, timed_out;

/* The SA echoes the query, whose GID holds its number. */
static void query_ended(int status, struct sa_path_rec *path, compat_sa_path_count count,
			void *number)
{
	if (status == -ETIMEDOUT)
		atomic_inc(&timed_out);
	else if (!status && be64_to_cpu(path->dgid.global.interface_id) == (uintptr_t)number)
		atomic_inc(&resolved);
}

static int run_storm(void *unused, u64 count)
{
	struct sa_path_rec path = { .rec_type = SA_PATH_REC_TYPE_IB };
	struct ib_sa_client client;
	struct ib_sa_query *query;
	uintptr_t number;
	int ret = 0;

	ib_sa_register_client(&client);
	for (number = 1; ret >= 0 && number <= count; number++) {
		path.dgid.global.interface_id = cpu_to_be64(number);
		ret = ib_sa_path_rec_get(&client, madsim_ib_device(model_dev), 1, &path,
					 IB_SA_PATH_REC_DGID, BUDGET_MS, GFP_KERNEL, query_ended,
					 (void *)number, &query);
	}
	ib_sa_unregister_client(&client);
	return min(ret, 0);
}
DEFINE_DEBUGFS_ATTRIBUTE(storm_fops, NULL, run_storm, "%llu\n");

void path_storm_add_files(struct dentry *dir)
{
	debugfs_create_file_unsafe("storm", 0200, dir, NULL, &storm_fops);
	debugfs_create_atomic_t("resolved", 0600, dir, &resolved);
	debugfs_create_atomic_t("timed_out", 0600, dir, &timed_out);
}
