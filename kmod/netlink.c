// SPDX-License-Identifier: GPL-2.0-only
/* The generic netlink family; uapi/tidemark_netlink.h has the contract. */
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <net/genetlink.h>

#include "arch.h"
#include "internal.h"
#include "ring.h"
#include "uapi/tidemark_netlink.h"

static struct genl_family tmk_family;

/* Both the socket's opener and the sender must have the capability. */
static bool tmk_privileged(const struct sk_buff *request)
{
	return (netlink_capable(request, CAP_PERFMON) ||
		netlink_capable(request, CAP_SYS_ADMIN)) &&
	       tmk_recording_visible();
}

/* The core refuses them only from Linux 6.1 on. */
static bool tmk_has_attributes(const struct nlmsghdr *request)
{
	return nlmsg_attrlen(request, GENL_HDRLEN) > 0;
}

static int tmk_put_address(struct sk_buff *skb, int type, unsigned long address)
{
	if (!address)
		return 0;
	return nla_put_u64_64bit(skb, type, address, TMK_A_INFO_PAD);
}

static int tmk_put_info(struct sk_buff *skb, bool privileged)
{
	struct tmk_switch_info info;

	if (tmk_recording_get_info(&info))
		return -EINTR;
	if (nla_put_u32(skb, TMK_A_INFO_START_FLAGS, TMK_START_FLAGS) ||
	    nla_put_u32(skb, TMK_A_INFO_ABI_VERSION, TMK_ABI_VERSION) ||
	    nla_put_u32(skb, TMK_A_INFO_CPUS, nr_cpu_ids) ||
	    nla_put_u32(skb, TMK_A_INFO_HOOK, info.hook) ||
	    nla_put_u64_64bit(skb, TMK_A_INFO_COUNTER_HZ, tmk_arch_counter_hz(),
			      TMK_A_INFO_PAD) ||
	    nla_put_u64_64bit(skb, TMK_A_INFO_COUNTER_STEP, tmk_counter_step(),
			      TMK_A_INFO_PAD))
		return -EMSGSIZE;
	if (!privileged)
		return 0;
	if (tmk_put_address(skb, TMK_A_INFO_PROBE_ADDRESS,
			    info.probe_address) ||
	    tmk_put_address(skb, TMK_A_INFO_HOOK_ADDRESS, info.hook_address) ||
	    tmk_put_address(skb, TMK_A_INFO_HOOK_CALLER, info.hook_caller) ||
	    tmk_put_address(skb, TMK_A_INFO_CURRENT_ADDRESS,
			    tmk_arch_current_address()) ||
	    tmk_put_address(skb, TMK_A_INFO_ENTRY_ALIAS,
			    tmk_arch_entry_alias()))
		return -EMSGSIZE;
	return 0;
}

static int tmk_get_info(struct sk_buff *request, struct genl_info *info)
{
	struct sk_buff *skb;
	void *header;
	int err;

	if (tmk_has_attributes(info->nlhdr))
		return -EINVAL;
	skb = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	if (!skb)
		return -ENOMEM;
	header = genlmsg_put_reply(skb, info, &tmk_family, 0, TMK_CMD_GET_INFO);
	err = header ? tmk_put_info(skb, tmk_privileged(request)) : -EMSGSIZE;
	if (err) {
		nlmsg_free(skb);
		return err;
	}
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

static int tmk_dump_start(struct netlink_callback *cb)
{
	if (tmk_has_attributes(cb->nlh))
		return -EINVAL;
	if (tmk_privileged(cb->skb))
		return 0;
	NL_SET_ERR_MSG_MOD(cb->extack,
			   "needs CAP_PERFMON in the initial namespaces");
	return -EPERM;
}

static void *tmk_dump_put(struct sk_buff *skb, struct netlink_callback *cb,
			  u8 cmd)
{
	return genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
			   &tmk_family, NLM_F_MULTI, cmd);
}

static int tmk_put_count(struct sk_buff *skb, int type, const u64 *count)
{
	/* The ring's CPU may be counting; any recent value will do. */
	return nla_put_u64_64bit(skb, type, data_race(*count), TMK_A_CPU_PAD);
}

static int tmk_put_cpu(struct sk_buff *skb, struct netlink_callback *cb,
		       unsigned int cpu)
{
	const struct tmk_ring *ring = per_cpu_ptr(&tmk_rings, cpu);
	void *header = tmk_dump_put(skb, cb, TMK_CMD_GET_CPUS);

	if (!header || nla_put_u32(skb, TMK_A_CPU_ID, cpu) ||
	    tmk_put_count(skb, TMK_A_CPU_SWITCHES, &ring->written.switches) ||
	    tmk_put_count(skb, TMK_A_CPU_OTHERS, &ring->written.others) ||
	    tmk_put_count(skb, TMK_A_CPU_LOST_SWITCHES, &ring->lost.switches) ||
	    tmk_put_count(skb, TMK_A_CPU_LOST_OTHERS, &ring->lost.others) ||
	    (READ_ONCE(ring->had_no_memory) &&
	     nla_put_flag(skb, TMK_A_CPU_NO_RING))) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

static int tmk_get_cpus(struct sk_buff *skb, struct netlink_callback *cb)
{
	unsigned int cpu;

	for (cpu = cb->args[0]; cpu < nr_cpu_ids; cpu++)
		if (cpu_possible(cpu) && tmk_put_cpu(skb, cb, cpu))
			break;
	cb->args[0] = cpu;
	return skb->len;
}

static int tmk_put_task(struct sk_buff *skb, struct netlink_callback *cb,
			struct task_struct *task)
{
	void *header = tmk_dump_put(skb, cb, TMK_CMD_GET_TASKS);
	struct tmk_record_task record;

	preempt_disable();
	tmk_task_describe(task, TMK_RECORD_EXISTING, &record);
	preempt_enable();

	if (!header ||
	    nla_put(skb, TMK_A_TASK_RECORD, sizeof(record), &record)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

/* Walks by number, which unlike the task list can be resumed anywhere. */
static int tmk_get_tasks(struct sk_buff *skb, struct netlink_callback *cb)
{
	int tid = cb->args[0];
	struct pid *pid;

	rcu_read_lock();
	while ((pid = idr_get_next(&init_pid_ns.idr, &tid))) {
		struct task_struct *task = pid_task(pid, PIDTYPE_PID);

		if (task && tmk_put_task(skb, cb, task))
			break;
		tid++;
	}
	rcu_read_unlock();
	cb->args[0] = tid;
	return skb->len;
}

static int tmk_get_text(struct sk_buff *skb, struct netlink_callback *cb)
{
	unsigned long start = cb->args[0], end;
	void *header;
	int found;

	for (; (found = tmk_text_next(&start, &end)) > 0; start = end) {
		header = tmk_dump_put(skb, cb, TMK_CMD_GET_TEXT);
		if (!header ||
		    nla_put_u64_64bit(skb, TMK_A_TEXT_START, start,
				      TMK_A_TEXT_PAD) ||
		    nla_put_u64_64bit(skb, TMK_A_TEXT_END, end,
				      TMK_A_TEXT_PAD)) {
			genlmsg_cancel(skb, header);
			break;
		}
		genlmsg_end(skb, header);
	}
	cb->args[0] = start;
	return found < 0 ? found : skb->len;
}

static const struct genl_ops tmk_ops[] = {
	{
		.cmd = TMK_CMD_GET_INFO,
		.doit = tmk_get_info,
	},
	{
		.cmd = TMK_CMD_GET_CPUS,
		.start = tmk_dump_start,
		.dumpit = tmk_get_cpus,
	},
	{
		.cmd = TMK_CMD_GET_TASKS,
		.start = tmk_dump_start,
		.dumpit = tmk_get_tasks,
	},
	{
		.cmd = TMK_CMD_GET_TEXT,
		.start = tmk_dump_start,
		.dumpit = tmk_get_text,
	},
};

static struct genl_family tmk_family __ro_after_init = {
	.name = TMK_GENL_NAME,
	.version = TMK_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = tmk_ops,
	.n_ops = ARRAY_SIZE(tmk_ops),
};

int __init tmk_netlink_init(void)
{
	return genl_register_family(&tmk_family);
}

void tmk_netlink_exit(void)
{
	genl_unregister_family(&tmk_family);
}
