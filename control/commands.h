/* SPDX-License-Identifier: GPL-2.0-only */
/* The handlers of the commands, and the parts that several messages have. */
#ifndef MADCORE_CONTROL_COMMANDS_H
#define MADCORE_CONTROL_COMMANDS_H

#include "control/message.h"

struct mad_figures;
struct mad_owner;

/* agents.c */
int control_put_owner(struct sk_buff *skb, const struct mad_owner *owner);
int control_put_claim(struct sk_buff *skb, const struct mad_claim *claim);
int control_agent_get(struct sk_buff *skb, struct netlink_callback *cb);

/* capture.c */
int control_capture_open(struct sk_buff *skb, struct genl_info *info);

/* figures.c */
const char *control_drop_name(enum mad_drop reason);
int control_put_figures(struct sk_buff *skb, const struct mad_figures *figures, bool zeros_too);
int control_qp_get(struct sk_buff *skb, struct netlink_callback *cb);
int control_class_get(struct sk_buff *skb, struct netlink_callback *cb);

/* redirects.c */
int control_put_redirect_usage(struct sk_buff *skb, struct mad_port *port);
int control_redirect_get(struct sk_buff *skb, struct netlink_callback *cb);
int control_offer_get(struct sk_buff *skb, struct netlink_callback *cb);
int control_redirect_add(struct sk_buff *skb, struct genl_info *info);
int control_redirect_del(struct sk_buff *skb, struct genl_info *info);
int control_redirect_flush(struct sk_buff *skb, struct genl_info *info);

/* settings.c */
int control_put_settings(struct sk_buff *skb, const struct mad_settings *settings);
int control_put_limits(struct sk_buff *skb);
int control_setting_set(struct sk_buff *skb, struct genl_info *info);

#endif
