/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers of the commands, and the parts that several messages have. */
#ifndef MADCORE_NETLINK_COMMANDS_H
#define MADCORE_NETLINK_COMMANDS_H

#include "netlink/message.h"

/* agents.c */
int mad_nl_put_uid(struct sk_buff *skb, kuid_t uid);
int mad_nl_put_cgroup(struct sk_buff *skb, const char *path);
int mad_nl_put_owner(struct sk_buff *skb, const struct mad_owner *owner);
int mad_nl_put_claim(struct sk_buff *skb, const struct mad_claim *claim);
int mad_nl_agent_get(struct sk_buff *skb, struct netlink_callback *cb);
int mad_nl_subscriber_get(struct sk_buff *skb, struct netlink_callback *cb);

/* capture.c */
int mad_nl_capture_open(struct sk_buff *skb, struct genl_info *info);

/* stats.c */
int mad_nl_put_stats(struct sk_buff *skb, const struct mad_stats_snapshot *stats, bool zeros_too);
int mad_nl_put_destination(struct sk_buff *skb, const struct mad_destination *to);
int mad_nl_source_get(struct sk_buff *skb, struct netlink_callback *cb);
int mad_nl_qp_get(struct sk_buff *skb, struct netlink_callback *cb);
int mad_nl_class_get(struct sk_buff *skb, struct netlink_callback *cb);

/* redirects.c */
int mad_nl_put_redirect_usage(struct sk_buff *skb, struct mad_port *port);
int mad_nl_redirect_get(struct sk_buff *skb, struct netlink_callback *cb);
int mad_nl_offer_get(struct sk_buff *skb, struct netlink_callback *cb);
int mad_nl_redirect_add(struct sk_buff *skb, struct genl_info *info);
int mad_nl_redirect_del(struct sk_buff *skb, struct genl_info *info);
int mad_nl_redirect_flush(struct sk_buff *skb, struct genl_info *info);

/* paths.c */
int mad_nl_path_get(struct sk_buff *skb, struct netlink_callback *cb);
int mad_nl_path_flush(struct sk_buff *skb, struct genl_info *info);

/* params.c */
int mad_nl_put_params(struct sk_buff *skb, const struct mad_params *params);
int mad_nl_setting_set(struct sk_buff *skb, struct genl_info *info);

/* failures.c */
int mad_nl_failure_get(struct sk_buff *skb, struct netlink_callback *cb);

/* limits.c */
int mad_nl_limit_get(struct sk_buff *skb, struct netlink_callback *cb);
int mad_nl_limit_set(struct sk_buff *skb, struct genl_info *info);

/* ports.c */
int mad_nl_port_get(struct sk_buff *skb, struct netlink_callback *cb);

#endif
