// SPDX-License-Identifier: GPL-2.0-only
#include "ranges.h"

static __u64 number(struct nl_msg *msg, int type)
{
	return nla_get_u64(nlmsg_find_attr(nlmsg_hdr(msg), GENL_HDRLEN, type));
}

static int add_range(struct nl_msg *msg, void *data)
{
	__u64 start = number(msg, TMK_A_TEXT_START);
	__u64 end = number(msg, TMK_A_TEXT_END);
	struct text *text = data;

	if (text->count == MAX_RANGES || start >= end || (start | end) % PAGE ||
	    (text->count && start < text->ranges[text->count - 1].end)) {
		text->malformed++;
		return NL_OK;
	}
	text->ranges[text->count].start = start;
	text->ranges[text->count++].end = end;
	return NL_OK;
}

int read_text(struct text *text)
{
	text->count = text->malformed = 0;
	return query(TMK_CMD_GET_TEXT, NLM_F_DUMP, 0, add_range, text) ?:
		       text->malformed;
}

bool covers(const struct text *text, __u64 start, __u64 end)
{
	for (int i = 0; i < text->count; i++)
		if (start >= text->ranges[i].start &&
		    end <= text->ranges[i].end)
			return true;
	return false;
}
