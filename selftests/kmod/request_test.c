// SPDX-License-Identifier: GPL-2.0-only
/* Netlink requests that no library would send, on sockets that change hands. */
#include <netlink/genl/ctrl.h>
#include <sys/utsname.h>

#include "kselftest_harness.h"
#include "support.h"

#define DUMP (NLM_F_REQUEST | NLM_F_DUMP)
#define WHOLE (NLMSG_HDRLEN + GENL_HDRLEN)

struct request {
	struct nlmsghdr netlink;
	struct genlmsghdr generic;
	struct nlattr attribute;
};

static int family, fd;

static struct request request_for(int cmd, int flags)
{
	return (struct request){
		.netlink = { WHOLE, family, flags },
		.generic = { cmd, TMK_GENL_VERSION },
	};
}

/* The number of rows in the replies, or the negative errno in them. */
static int exchange(struct request request)
{
	static struct nlmsghdr buffer[2048];
	int rows = 0, error = 0;
	struct nlmsghdr *reply;
	ssize_t size;

	if (send(fd, &request, sizeof(request), 0) < 0)
		return -errno;
	/* The kernel answers in send(), and goes on with a dump in recv(). */
	while ((size = recv(fd, buffer, sizeof(buffer), MSG_DONTWAIT)) > 0) {
		for (reply = buffer; NLMSG_OK(reply, size);
		     reply = NLMSG_NEXT(reply, size)) {
			if (reply->nlmsg_type == family)
				rows++;
			else
				error = *(int *)NLMSG_DATA(reply);
		}
	}
	return error ?: rows;
}

static int open_socket(void)
{
	fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
	return fd < 0;
}

FIXTURE(request)
{
	struct nl_sock *sock;
};

FIXTURE_SETUP(request)
{
	if (access(DEVICE, W_OK))
		SKIP(return, NO_MODULE);
	self->sock = nl_socket_alloc();
	ASSERT_EQ(0, genl_connect(self->sock));
	family = genl_ctrl_resolve(self->sock, TMK_GENL_NAME);
	ASSERT_GT(family, 0);
	ASSERT_EQ(0, open_socket());
}

FIXTURE_TEARDOWN(request)
{
	nl_socket_free(self->sock);
	close(fd);
}

static struct request good_request(int cmd)
{
	return request_for(cmd, cmd == TMK_CMD_GET_INFO ? NLM_F_REQUEST : DUMP);
}

TEST_F(request, of_a_wrong_size_gets_no_rows)
{
	for (int cmd = TMK_CMD_GET_INFO; cmd <= TMK_CMD_GET_TASKS; cmd++) {
		struct request request = good_request(cmd);

		EXPECT_GT(exchange(request), 0);
		for (size_t size = 0; size <= sizeof(request) + 8; size++) {
			/* The core drops what is not even a message. */
			bool dropped = size < NLMSG_HDRLEN ||
				       size > sizeof(request);

			if (size == WHOLE)
				continue;
			request.netlink.nlmsg_len = size;
			EXPECT_EQ(dropped ? 0 : -EINVAL, exchange(request));
		}
	}
}

/* It is the netlink core that refuses these, since Linux 6.1. */
static bool is_refused_or_ignored(struct request request)
{
	int ret = exchange(request);
	struct utsname system;

	uname(&system);
	return ret == -EINVAL ||
	       (ret > 0 && strverscmp(system.release, "6.1") < 0);
}

TEST_F(request, with_wrong_flags_gets_no_rows)
{
	for (int cmd = TMK_CMD_GET_INFO; cmd <= TMK_CMD_GET_TASKS; cmd++) {
		struct request request = good_request(cmd);

		request.generic.reserved = 1;
		EXPECT_TRUE(is_refused_or_ignored(request));
		request = good_request(cmd);
		request.netlink.nlmsg_flags |= NLM_F_APPEND;
		EXPECT_TRUE(is_refused_or_ignored(request));
		request.netlink.nlmsg_flags = 0;
		EXPECT_EQ(0, exchange(request));
	}
}

static int dump_error(void)
{
	return -exchange(good_request(TMK_CMD_GET_TASKS));
}

TEST_F(request, needs_privilege_even_on_the_socket_of_root)
{
	EXPECT_EQ(EPERM, without_capabilities(dump_error));
	EXPECT_EQ(EPERM, in_namespace(CLONE_NEWUSER, dump_error));
	EXPECT_EQ(EPERM, in_namespace(CLONE_NEWPID, dump_error));
}

/* Or a setuid program could be made to ask, by writing to its stdout. */
TEST_F(request, needs_a_privileged_socket_even_from_root)
{
	close(fd);
	ASSERT_EQ(0, seteuid(65534));
	ASSERT_EQ(0, open_socket());
	ASSERT_EQ(0, seteuid(0));
	EXPECT_EQ(EPERM, dump_error());
}

TEST_HARNESS_MAIN
