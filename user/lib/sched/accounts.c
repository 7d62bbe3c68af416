// SPDX-License-Identifier: GPL-2.0-only
#include "sched/accounts.h"

/* The scheduler reads its clock up to this long before the tracepoint fires. */
#define SLACK_NS 20000
#define MAX_ACCOUNTS_SEARCHED 4096

/*
 * An account is the kernel's record of the time that a task ran since its last
 * account. That one may be from another CPU, and so lie before this run.
 */
u64 tmk_running_since(const struct tmk_sideband *sideband,
		      const struct tmk_sched_event *ran, u64 earliest)
{
	const GArray *all = sideband->remote_accounts;
	u64 since = tmk_minus(ran->end, ran->runtime);
	size_t end =
		tmk_array_count_upto(all, struct tmk_account, time,
				     MIN(tmk_plus(since, SLACK_NS), ran->end));

	for (size_t i = end; i-- > tmk_minus(end, MAX_ACCOUNTS_SEARCHED);) {
		const struct tmk_account *account =
			&g_array_index(all, struct tmk_account, i);

		if (account->time < MAX(tmk_minus(since, SLACK_NS), earliest))
			break;
		if (account->tid == ran->next.tid)
			since = tmk_minus(account->time, account->runtime);
	}
	return MAX(since, earliest);
}
