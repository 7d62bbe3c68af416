// SPDX-License-Identifier: GPL-2.0-only
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "record/netlink.h"
#include "uapi/tidemark_netlink.h"

/* Large replies make a dump of many tasks take few system calls. */
#define REPLY_SIZE 32768
#define TEXT_TRIES 3

/* Zero for an attribute that is absent. */
static u64 get_number(struct nl_msg *msg, int type)
{
	struct nlattr *attr =
		nlmsg_find_attr(nlmsg_hdr(msg), GENL_HDRLEN, type);

	if (!attr)
		return 0;
	return nla_len(attr) == sizeof(u32) ? nla_get_u32(attr) :
					      nla_get_u64(attr);
}

static int parse_info(struct nl_msg *msg, void *data)
{
	*(struct tmk_module_info *)data = (struct tmk_module_info){
		.abi_version = get_number(msg, TMK_A_INFO_ABI_VERSION),
		.cpus = get_number(msg, TMK_A_INFO_CPUS),
		.hook = get_number(msg, TMK_A_INFO_HOOK),
		.counter_hz = get_number(msg, TMK_A_INFO_COUNTER_HZ),
		.counter_step = get_number(msg, TMK_A_INFO_COUNTER_STEP),
		.probe_address = get_number(msg, TMK_A_INFO_PROBE_ADDRESS),
		.hook_address = get_number(msg, TMK_A_INFO_HOOK_ADDRESS),
		.hook_caller = get_number(msg, TMK_A_INFO_HOOK_CALLER),
		.current_address = get_number(msg, TMK_A_INFO_CURRENT_ADDRESS),
		.entry_alias = get_number(msg, TMK_A_INFO_ENTRY_ALIAS),
		.start_flags = get_number(msg, TMK_A_INFO_START_FLAGS),
	};
	return NL_OK;
}

static int parse_cpu(struct nl_msg *msg, void *cpus)
{
	struct tmk_ring_counts cpu = {
		.cpu = get_number(msg, TMK_A_CPU_ID),
		.switches = get_number(msg, TMK_A_CPU_SWITCHES),
		.others = get_number(msg, TMK_A_CPU_OTHERS),
		.lost_switches = get_number(msg, TMK_A_CPU_LOST_SWITCHES),
		.lost_others = get_number(msg, TMK_A_CPU_LOST_OTHERS),
		.has_no_ring = nlmsg_find_attr(nlmsg_hdr(msg), GENL_HDRLEN,
					       TMK_A_CPU_NO_RING),
	};

	g_array_append_val(cpus, cpu);
	return NL_OK;
}

static int parse_task(struct nl_msg *msg, void *tasks)
{
	struct nlattr *attr =
		nlmsg_find_attr(nlmsg_hdr(msg), GENL_HDRLEN, TMK_A_TASK_RECORD);
	struct tmk_record_task task = {};

	if (!nla_memcpy(&task, attr, sizeof(task)))
		return NL_SKIP;
	/* A later module may have sent more than was kept. */
	task.header.size = sizeof(task);
	g_array_append_val(tasks, task);
	return NL_OK;
}

static int parse_text(struct nl_msg *msg, void *ranges)
{
	struct tmk_text_range range = { get_number(msg, TMK_A_TEXT_START),
					get_number(msg, TMK_A_TEXT_END) };

	g_array_append_val(ranges, range);
	return NL_OK;
}

/* A dump that fails midway ends as one that does not, except for this number. */
static int check_end(struct nl_msg *msg, void *unused)
{
	const struct nlmsghdr *header = nlmsg_hdr(msg);
	int error = nlmsg_datalen(header) >= (int)sizeof(error) ?
			    *(int *)nlmsg_data(header) :
			    0;

	return error < 0 ? -nl_syserr2nlerr(error) : NL_STOP;
}

/* Returns a libnl error. */
static int exchange(struct nl_sock *sock, enum tmk_cmd cmd, int flags)
{
	int ret, family;

	ret = genl_connect(sock);
	if (ret < 0)
		return ret;
	nl_socket_set_msg_buf_size(sock, REPLY_SIZE);
	family = genl_ctrl_resolve(sock, TMK_GENL_NAME);
	if (family < 0)
		return family;
	nl_socket_modify_cb(sock, NL_CB_FINISH, NL_CB_CUSTOM, check_end, NULL);
	ret = genl_send_simple(sock, family, cmd, TMK_GENL_VERSION, flags);
	return ret < 0 ? ret : nl_recvmsgs_default(sock);
}

static int ask(enum tmk_cmd cmd, int flags, nl_recvmsg_msg_cb_t parse,
	       void *data, struct tmk_error *err)
{
	struct nl_sock *sock = nl_socket_alloc();
	int ret = -NLE_NOMEM;

	if (sock) {
		nl_socket_modify_cb(sock, NL_CB_VALID, NL_CB_CUSTOM, parse,
				    data);
		ret = exchange(sock, cmd, flags);
		nl_socket_free(sock);
	}
	if (ret == -NLE_OBJ_NOTFOUND)
		return tmk_fail(
			err, ENODEV,
			"the module is not loaded (run 'modprobe tidemark')");
	if (ret == -NLE_PERM)
		return tmk_module_fail_permission(err);
	if (ret < 0)
		return tmk_fail(err, EIO, "cannot query the module: %s",
				nl_geterror(ret));
	return 0;
}

int tmk_module_get_info(struct tmk_module_info *info, struct tmk_error *err)
{
	int ret;

	*info = (struct tmk_module_info){};
	ret = ask(TMK_CMD_GET_INFO, 0, parse_info, info, err);
	if (!ret && info->abi_version != TMK_ABI_VERSION)
		return tmk_fail(
			err, EPROTO,
			"the module has ABI version %u and this command needs %u: build both from one source",
			info->abi_version, TMK_ABI_VERSION);
	if (!ret && TMK_START_FLAGS & ~info->start_flags)
		return tmk_fail(
			err, EPROTO,
			"the module is older than this command: build both from one source, and load it again");
	return ret;
}

int tmk_module_get_cpus(GArray *cpus, struct tmk_error *err)
{
	return ask(TMK_CMD_GET_CPUS, NLM_F_DUMP, parse_cpu, cpus, err);
}

int tmk_module_get_tasks(GArray *tasks, struct tmk_error *err)
{
	return ask(TMK_CMD_GET_TASKS, NLM_F_DUMP, parse_task, tasks, err);
}

int tmk_module_get_text(GArray *ranges, struct tmk_error *err)
{
	unsigned int known = ranges->len;
	int ret, tries = TEXT_TRIES;

	/* The module gives up if the page tables keep changing under it. */
	do {
		g_array_set_size(ranges, known);
		ret = ask(TMK_CMD_GET_TEXT, NLM_F_DUMP, parse_text, ranges,
			  err);
	} while (ret == -EIO && --tries);
	return ret;
}

const char *tmk_module_hook_name(enum tmk_hook hook)
{
	static const char *const names[] = {
		[TMK_HOOK_NONE] = "none",
		[TMK_HOOK_FTRACE] = "ftrace",
		[TMK_HOOK_KPROBE] = "kprobe",
		[TMK_HOOK_TRACEPOINT] = "tracepoint",
	};

	return hook < ARRAY_SIZE(names) ? names[hook] : "unknown";
}

int tmk_module_fail_permission(struct tmk_error *err)
{
	return tmk_fail(
		err, EPERM,
		"permission denied: run as root, or with CAP_PERFMON and access to /dev/" TMK_DEVICE_NAME
		", outside any container and without lockdown=confidentiality");
}
