// SPDX-License-Identifier: GPL-2.0-only
/* The netlink side of support.h. */
#include <netlink/genl/ctrl.h>
#include <string.h>

#include "support.h"

static int send_request(struct nl_sock *sock, int cmd, int flags, int attribute)
{
	int family = genl_ctrl_resolve(sock, TMK_GENL_NAME), ret;
	struct nl_msg *msg;

	if (family < 0)
		return family;
	msg = nlmsg_alloc();
	genlmsg_put(msg, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0, flags, cmd,
		    TMK_GENL_VERSION);
	if (attribute)
		nla_put_u32(msg, attribute, 0);
	ret = nl_send_auto(sock, msg);
	nlmsg_free(msg);
	return ret < 0 ? ret : 0;
}

int query(int cmd, int flags, int attribute, nl_recvmsg_msg_cb_t parse,
	  void *data)
{
	struct nl_sock *sock = nl_socket_alloc();
	int ret;

	nl_socket_modify_cb(sock, NL_CB_VALID, NL_CB_CUSTOM, parse, data);
	ret = genl_connect(sock);
	ret = ret ?: send_request(sock, cmd, flags, attribute);
	ret = ret ?: nl_recvmsgs_default(sock);
	nl_socket_free(sock);
	return ret;
}

struct sums {
	__u64 *values;
	int max;
};

static int add_up(struct nl_msg *msg, void *data)
{
	const struct sums *sums = data;

	for (int type = 1; type <= sums->max; type++) {
		struct nlattr *attr =
			nlmsg_find_attr(nlmsg_hdr(msg), GENL_HDRLEN, type);

		if (attr && !nla_len(attr))
			sums->values[type]++;
		else if (attr)
			sums->values[type] += nla_len(attr) == sizeof(__u32) ?
						      nla_get_u32(attr) :
						      nla_get_u64(attr);
	}
	return NL_OK;
}

static int query_sums(int cmd, int flags, __u64 *values, int max)
{
	struct sums sums = { values, max };

	memset(values, 0, (max + 1) * sizeof(*values));
	return query(cmd, flags, 0, add_up, &sums);
}

int query_info(__u64 values[TMK_A_INFO_MAX + 1])
{
	return query_sums(TMK_CMD_GET_INFO, 0, values, TMK_A_INFO_MAX);
}

int hook_in_use(void)
{
	__u64 info[TMK_A_INFO_MAX + 1];

	return query_info(info) ?: (int)info[TMK_A_INFO_HOOK];
}

int query_counts(__u64 values[TMK_A_CPU_MAX + 1])
{
	return query_sums(TMK_CMD_GET_CPUS, NLM_F_DUMP, values, TMK_A_CPU_MAX);
}
