// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/stack.h"
#include "export/perfetto_tracks.h"
#include "util/text.h"

enum kind {
	NAME,
	PROCESS,
	THREAD,
	TITLED
};

/* The number of something that was described once, by its kind and three words. */
struct entry {
	u64 key[4];
	u64 number;
};

void tmk_perfetto_tracks_init(struct tmk_perfetto_tracks *tracks,
			      const struct tmk_query *query)
{
	*tracks = (struct tmk_perfetto_tracks){
		.query = query,
		.entries = tmk_set_new(struct entry, number),
		.with_rows = g_hash_table_new(NULL, NULL)
	};
}

void tmk_perfetto_tracks_deinit(struct tmk_perfetto_tracks *tracks)
{
	tmk_set_destroy(tracks->entries);
	g_hash_table_unref(tracks->with_rows);
}

void tmk_perfetto_tracks_restart(struct tmk_perfetto_tracks *tracks)
{
	tmk_set_destroy(tracks->entries);
	tracks->entries = tmk_set_new(struct entry, number);
	tracks->writer.names = 0;
	tracks->writer.begun = false;
}

/*
 * Each thread that describes a track must give it the same number. So a @title
 * counts by its text, and not by its address in the last word of the key.
 */
static u64 uuid_of(const struct entry *entry, const char *title)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
	u64 digest[2];
	gsize size = sizeof(digest);

	g_checksum_update(sum, (const u8 *)entry->key,
			  (title ? 3 : 4) * sizeof(u64));
	g_checksum_update(sum, (const u8 *)(title ?: ""), -1);
	g_checksum_get_digest(sum, (u8 *)digest, &size);
	return digest[0] >> 1 | 1;
}

/* Its number is 0 if it is new. */
static struct entry *find_entry(struct tmk_perfetto_tracks *tracks,
				enum kind kind, u64 first, u64 second,
				u64 third)
{
	return tmk_set_get(tracks->entries,
			   (u64[]){ kind, first, second, third });
}

u64 tmk_perfetto_name_of(struct tmk_perfetto_tracks *tracks,
			 struct tmk_location location)
{
	struct entry *entry = find_entry(tracks, NAME,
					 (uintptr_t)location.symbol,
					 (uintptr_t)location.dso, 0);
	g_autofree char *name = NULL;

	if (!entry->number) {
		name = tmk_frame_name(location);
		entry->number = tmk_perfetto_name(&tracks->writer, name);
	}
	return entry->number;
}

char *tmk_perfetto_label(struct tmk_owner owner)
{
	g_autofree char *name =
		tmk_text_for_terminal(tmk_owner_comm(&owner) ?: "[unknown]");

	if (owner.tid == TMK_NO_ID)
		return g_steal_pointer(&name);
	if (owner.pid == TMK_NO_ID)
		return g_strdup_printf("%s ?/%u", name, owner.tid);
	return g_strdup_printf("%s %u/%u", name, owner.pid, owner.tid);
}

/* A track has one name, so it gets the last that the task had. NULL if it had none. */
static char *last_name(const struct tmk_task *task)
{
	const char *comm =
		task ? tmk_task_owner(task, TMK_TIME_MAX).identity->comm : NULL;

	return comm ? tmk_text_for_terminal(comm) : NULL;
}

/* A task that is older than the capture begins with it, so that the trace does not begin at 0. */
static u64 birth_of(const struct tmk_perfetto_tracks *tracks,
		    const struct tmk_task *task, u64 time)
{
	struct tmk_period life = { MAX(task ? task->born : 0,
				       tracks->query->sideband->recorded.from),
				   time };

	return life.from < time && tmk_filter_first_period(
					   &tracks->query->filter, &life) ?
		       life.from :
		       time;
}

static void describe_process(struct tmk_perfetto_tracks *tracks,
			     struct tmk_owner owner, u64 time)
{
	struct entry *entry = find_entry(
		tracks, PROCESS, owner.pid,
		owner.identity ? owner.identity->process_lifetime : 0, 0);
	const struct tmk_task *leader;
	g_autofree char *name = NULL;

	if (entry->number)
		return;
	leader = tmk_tasks_find(tracks->query->tasks,
				(struct tmk_ids){ owner.pid, owner.pid }, time);
	name = last_name(leader);
	entry->number = uuid_of(entry, NULL);
	tmk_perfetto_process(&tracks->writer, entry->number, owner.pid, name,
			     birth_of(tracks, leader, time));
}

static void describe_thread(struct tmk_perfetto_tracks *tracks, u64 uuid,
			    struct tmk_owner owner, u64 time)
{
	struct tmk_ids ids = { owner.pid, owner.tid };
	const struct tmk_task *task =
		owner.identity ? tracks->query->tasks->all
					 ->pdata[owner.identity->lifetime - 1] :
				 NULL;
	g_autofree char *name = NULL;

	/* To Perfetto a thread needs a process, and 0 is not one. */
	if (!ids.pid || ids.pid == TMK_NO_ID || ids.tid == TMK_NO_ID) {
		name = tmk_perfetto_label(
			task ? tmk_task_owner(task, TMK_TIME_MAX) : owner);
		tmk_perfetto_track(&tracks->writer, uuid, 0, name);
		return;
	}
	describe_process(tracks, owner, time);
	name = last_name(task);
	tmk_perfetto_thread(&tracks->writer, uuid, ids, name,
			    birth_of(tracks, task, time));
}

u64 tmk_perfetto_thread_track(struct tmk_perfetto_tracks *tracks,
			      struct tmk_owner owner, u64 time)
{
	struct entry *entry = find_entry(tracks, THREAD, owner.pid, owner.tid,
					 tmk_owner_lifetime(&owner));

	if (!entry->number) {
		entry->number = uuid_of(entry, NULL);
		describe_thread(tracks, entry->number, owner, time);
	}
	return entry->number;
}

u64 tmk_perfetto_titled_track(struct tmk_perfetto_tracks *tracks, u64 parent,
			      const char *title, int cpu)
{
	struct entry *entry =
		find_entry(tracks, TITLED, parent, cpu, (uintptr_t)title);
	g_autofree char *name = NULL, *safe = NULL;

	if (entry->number)
		return entry->number;
	name = cpu == TMK_NO_CPU ? g_strdup(title) :
				   g_strdup_printf("%s on CPU %d", title, cpu);
	safe = tmk_text_for_terminal(name);
	entry->number = uuid_of(entry, title);
	tmk_perfetto_track(&tracks->writer, entry->number, parent, safe);
	return entry->number;
}

bool tmk_perfetto_shows(const struct tmk_perfetto_tracks *tracks,
			struct tmk_owner owner)
{
	return tmk_filter_wants_owner(&tracks->query->filter, owner) &&
	       (!tmk_capture_follows_tasks(tracks->query->capture) ||
		tracks->query->sideband->trigger.text ||
		g_hash_table_contains(
			tracks->with_rows,
			GUINT_TO_POINTER(tmk_owner_lifetime(&owner))));
}
