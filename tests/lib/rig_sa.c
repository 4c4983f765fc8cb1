// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's SA client, as a real user of the layer. */

#include "rig.h"

static void path_callback(int status, struct sa_path_rec *records, COMPAT_SA_PATH_COUNT
			  void *context)
{
	struct path_query *path = context;

	path->status = status;
	atomic_inc_return(&path->nr_callbacks);
}

static void path_query_release(void *context)
{
	struct path_query *path = context;

	if (path->id >= 0 && !atomic_read(&path->nr_callbacks))
		ib_sa_cancel_query(path->id, path->query);
	ib_sa_unregister_client(&path->client);
	EXPECT_EQ(atomic_read(&path->nr_callbacks), 1);
}

struct path_query *path_query_start(struct hca *hca, unsigned int timeout_ms)
{
	struct sa_path_rec record = { .rec_type = SA_PATH_REC_TYPE_IB, .dgid = make_gid(9) };
	struct path_query *path = test_alloc(sizeof(*path));

	ib_sa_register_client(&path->client);
	path->id = ib_sa_path_rec_get(&path->client, hca->ibdev, 1, &record, IB_SA_PATH_REC_DGID,
				      timeout_ms, GFP_KERNEL, path_callback, path, &path->query);
	test_defer(path_query_release, path);
	REQUIRE(path->id >= 0);
	return path;
}
EXPORT_SYMBOL_GPL(path_query_start);

int path_query_status(struct path_query *path)
{
	AWAIT(atomic_read_acquire(&path->nr_callbacks));
	return path->status;
}
EXPORT_SYMBOL_GPL(path_query_status);
