// SPDX-License-Identifier: GPL-2.0-only
#include <fts.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/marker_writer.h"
#include "record/cgroups.h"

/* A cgroup's id is the inode number of its directory. */
#define ROOT_ID 1

struct tmk_cgroups {
	char *root; /* where the hierarchy is mounted, or NULL */
	int inotify;
	GHashTable *watched; /* directories by watch descriptor */
	GHashTable *named; /* ids */
	bool incomplete; /* some may be made unnoticed */
	s64 next_walk;
};

/* A mount of a subtree, as in a cgroup namespace, would give other paths. */
static char *find_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *root = NULL;
	struct stat st;

	if (!mounts)
		return NULL;
	while (!root && (mount = getmntent(mounts)))
		if (g_str_equal(mount->mnt_type, "cgroup2") &&
		    !stat(mount->mnt_dir, &st) && st.st_ino == ROOT_ID)
			root = g_strdup(mount->mnt_dir);
	endmntent(mounts);
	return root;
}

struct tmk_cgroups *tmk_cgroups_create(void)
{
	struct tmk_cgroups *cgroups = g_new(struct tmk_cgroups, 1);

	*cgroups = (struct tmk_cgroups){
		.root = find_root(),
		.inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
		.watched = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.named = g_hash_table_new_full(g_int64_hash, g_int64_equal,
					       g_free, NULL),
		.incomplete = true,
	};
	return cgroups;
}

void tmk_cgroups_destroy(struct tmk_cgroups *cgroups)
{
	if (cgroups->inotify >= 0)
		close(cgroups->inotify);
	g_hash_table_unref(cgroups->watched);
	g_hash_table_unref(cgroups->named);
	g_free(cgroups->root);
	g_free(cgroups);
}

int tmk_cgroups_fd(const struct tmk_cgroups *cgroups)
{
	return cgroups->inotify;
}

static int name(struct tmk_cgroups *cgroups, u64 id, const char *path, int fd,
		struct tmk_error *err)
{
	if (!g_hash_table_add(cgroups->named, g_memdup2(&id, sizeof(id))))
		return 0;
	path = *path ? path : "/";
	return tmk_markers_write_parts(fd, TMK_BLOCK_CGROUP, &id, sizeof(id),
				       path, strlen(path), err);
}

static void watch(struct tmk_cgroups *cgroups, const char *directory)
{
	int wd = inotify_add_watch(cgroups->inotify, directory,
				   IN_CREATE | IN_DELETE | IN_ONLYDIR);

	if (wd >= 0)
		g_hash_table_insert(cgroups->watched, GINT_TO_POINTER(wd),
				    g_strdup(directory));
	else if (errno != ENOENT)
		cgroups->incomplete = true;
}

/* cgroupfs would keep the watch, and they are rationed by user. */
static void unwatch(struct tmk_cgroups *cgroups, const char *directory)
{
	GHashTableIter iter;
	void *wd, *path;

	g_hash_table_iter_init(&iter, cgroups->watched);
	while (g_hash_table_iter_next(&iter, &wd, &path)) {
		if (!g_str_equal(path, directory))
			continue;
		inotify_rm_watch(cgroups->inotify, GPOINTER_TO_INT(wd));
		g_hash_table_iter_remove(&iter);
	}
}

/* A directory is watched before it is listed, so that no child slips by. */
static int walk(struct tmk_cgroups *cgroups, char *top, int fd,
		struct tmk_error *err)
{
	char *tops[2] = { top };
	FTS *tree = fts_open(tops, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	const FTSENT *entry;
	int ret = 0;

	if (!tree)
		return tmk_fail_errno(err, "cannot list %s", top);
	while (!ret && (entry = fts_read(tree))) {
		if (entry->fts_info != FTS_D)
			continue;
		watch(cgroups, entry->fts_path);
		ret = name(cgroups, entry->fts_statp->st_ino,
			   entry->fts_path + strlen(cgroups->root), fd, err);
	}
	fts_close(tree);
	return ret;
}

static int on_event(struct tmk_cgroups *cgroups,
		    const struct inotify_event *event, int fd,
		    struct tmk_error *err)
{
	const char *parent = g_hash_table_lookup(cgroups->watched,
						 GINT_TO_POINTER(event->wd));
	g_autofree char *path = NULL;

	if (event->mask & IN_Q_OVERFLOW)
		cgroups->incomplete = true;
	if (!parent || !event->len)
		return 0;
	path = g_build_filename(parent, event->name, NULL);
	if (event->mask & IN_CREATE)
		return walk(cgroups, path, fd, err);
	unwatch(cgroups, path);
	return 0;
}

/* One read only: a flood of cgroups must not keep the rings waiting. */
static int read_events(struct tmk_cgroups *cgroups, int fd,
		       struct tmk_error *err)
{
	struct inotify_event events[256];
	ssize_t size = read(cgroups->inotify, events, sizeof(events));
	int ret = 0;

	for (ssize_t at = 0; !ret && at < size;) {
		const struct inotify_event *event = (void *)events + at;

		ret = on_event(cgroups, event, fd, err);
		at += (ssize_t)sizeof(*event) + event->len;
	}
	return ret;
}

int tmk_cgroups_update(struct tmk_cgroups *cgroups, int fd,
		       struct tmk_error *err)
{
	int ret;

	if (!cgroups->root)
		return name(cgroups, ROOT_ID, "/", fd, err);
	ret = read_events(cgroups, fd, err);
	if (ret || !cgroups->incomplete ||
	    g_get_monotonic_time() < cgroups->next_walk)
		return ret;

	cgroups->incomplete = false;
	ret = walk(cgroups, cgroups->root, fd, err);
	cgroups->next_walk = g_get_monotonic_time() + G_USEC_PER_SEC;
	return ret;
}
