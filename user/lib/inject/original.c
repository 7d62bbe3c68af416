// SPDX-License-Identifier: GPL-2.0-only
/* Which records of the capture's perf.data are passed on. */
#include "inject/inject.h"
#include "util/file.h"
#include "util/text.h"

struct choice {
	const struct tmk_inject *inject;
	GHashTable *named; /* the tids that perf has a name for */
	GString *body;
	GString *added;
};

static bool is_of_user(const struct tmk_inject *inject,
		       const struct tmk_original_record *record)
{
	const struct tmk_query *query = inject->query;

	return tmk_inject_has_rows(inject,
				   tmk_tasks_find(query->tasks, record->ids,
						  record->time)) &&
	       tmk_filter_wants_cpu(&query->filter, record->cpu) &&
	       tmk_filter_wants_period(&query->filter, record->time,
				       record->time);
}

/* A switch of a whole CPU names the other task, which may be one that is left out. */
static void hide_other_task(struct choice *choice,
			    struct tmk_original_record *record)
{
	struct tmk_cursor body = record->body;
	struct tmk_ids other = tmk_take_ids(&body);

	if (!other.tid ||
	    tmk_inject_has_rows(choice->inject,
				tmk_tasks_find(choice->inject->query->tasks,
					       other, record->time)))
		return;
	tmk_put_u64(g_string_truncate(choice->body, 0), UINT64_MAX);
	record->body = tmk_cursor(choice->body->str, choice->body->len);
}

/* Tasks and mappings are made anew, so that a child has those of a parent that is left out. */
static bool passes_filter(struct choice *choice,
			  struct tmk_original_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_KSYMBOL:
		return false;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		hide_other_task(choice, record);
		return is_of_user(choice->inject, record);
	case PERF_RECORD_TEXT_POKE:
		return choice->inject->users.kernel;
	case TMK_PERF_EVENT_UPDATE:
	case TMK_PERF_TIME_CONV:
		return true;
	default:
		return is_of_user(choice->inject, record);
	}
}

/* perf prints a name as it is. */
static void check_name(struct choice *choice,
		       struct tmk_original_record *record)
{
	struct tmk_cursor rest = record->body;
	struct tmk_ids ids = tmk_take_ids(&rest);
	g_autofree char *name =
		g_strndup(rest.left ? (const char *)rest.pos : "", rest.left);
	g_autofree char *safe = tmk_text_for_terminal(name);

	g_hash_table_add(choice->named, GUINT_TO_POINTER(ids.tid));
	if (!strcmp(name, safe))
		return;
	tmk_put(g_string_truncate(choice->body, 0), record->body.pos,
		sizeof(ids));
	g_string_append(choice->body, safe);
	tmk_put_zeros(choice->body,
		      sizeof(u64) - choice->body->len % sizeof(u64));
	record->body = tmk_cursor(choice->body->str, choice->body->len);
}

static struct tmk_ids take_task(struct tmk_cursor body)
{
	struct tmk_ids pids = tmk_take_ids(&body), tids = tmk_take_ids(&body);

	return (struct tmk_ids){ pids.pid, tids.pid };
}

/* A task runs on after its EXIT record, and the trace shows that. By then perf has forgotten it. */
static void name_after_exit(struct choice *choice,
			    const struct tmk_original_record *record)
{
	const struct tmk_inject *inject = choice->inject;
	const struct tmk_task *task = tmk_tasks_find(
		inject->query->tasks, take_task(record->body), record->time);
	const struct tmk_identity *identity =
		task ? tmk_task_owner(task, record->time).identity : NULL;
	const struct tmk_period *period =
		g_hash_table_lookup(inject->users.periods, identity);

	if (identity && period && period->until > record->time &&
	    inject->query->capture->streams->len)
		tmk_inject_comm(choice->added, task->ids, identity->comm,
				record->time + 1);
}

static bool keeps(void *data, struct tmk_original_record *record)
{
	struct choice *choice = data;
	const struct tmk_inject *inject = choice->inject;

	switch (record->type) {
	case TMK_PERF_FINISHED_ROUND:
		/* It says that all earlier records have come. */
		return inject->is_copy;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (inject->writes_switches)
			return false;
		break;
	case PERF_RECORD_COMM:
		check_name(choice, record);
		break;
	case PERF_RECORD_FORK:
		g_hash_table_add(choice->named,
				 GUINT_TO_POINTER(take_task(record->body).tid));
		break;
	case PERF_RECORD_EXIT:
		name_after_exit(choice, record);
		break;
	default:
		break;
	}
	return !inject->is_filtered || passes_filter(choice, record);
}

/* The markers know tasks that perf has no record of. */
static void name_the_rest(struct choice *choice)
{
	const GPtrArray *tasks = choice->inject->query->tasks->all;

	for (unsigned int i = 0; i < tasks->len; i++) {
		const struct tmk_task *task = tasks->pdata[i];

		if (g_hash_table_contains(choice->named,
					  GUINT_TO_POINTER(task->ids.tid)) ||
		    !tmk_inject_has_rows(choice->inject, task))
			continue;
		for (u32 j = 0; j < task->identity_count; j++)
			tmk_inject_comm(choice->added, task->ids,
					task->identities[j].comm,
					MAX(task->identities[j].since,
					    task->born));
	}
}

int tmk_inject_original(const struct tmk_inject *inject, struct tmk_error *err)
{
	const struct tmk_query *query = inject->query;
	g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) body = g_string_new(NULL);
	g_autoptr(GString) added = g_string_new(NULL);
	struct choice choice = { inject, named, body, added };
	struct tmk_copier copier = {
		.adds_ids = !inject->is_copy,
		.samples = inject->samples,
		.members = query->filter.events,
		.keeps = keeps,
		.data = &choice,
		.fd = inject->fd,
		.notes = query->notes,
	};
	int ret = tmk_perf_copy(query->capture->perf, &copier, err);

	if (ret || inject->is_copy || inject->is_filtered)
		return ret;
	name_the_rest(&choice);
	return tmk_write_text(inject->fd, added, err);
}
