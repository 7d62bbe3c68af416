// SPDX-License-Identifier: GPL-2.0-only
/* Many requests, many threads, and many rounds. The sanitizers see most here. */
#include <pthread.h>

#include "client.h"

#define ROUNDS 1000

static const struct tidemark_request *const requests[] = {
	REQUEST(.table = "script", .comm = "nobody"),
	REQUEST(.table = "report", .by = "symbol,srcline"),
	REQUEST(.table = "script"),
	REQUEST(.table = "compare"),
	REQUEST(.table = "sched"),
	REQUEST(.table = "report", .flags = TIDEMARK_EXACT_ONLY, .cpu = "1"),
};

#define REQUESTS G_N_ELEMENTS(requests)

struct job {
	const char *path;
	struct tidemark_capture *capture; /* if NULL, the job opens its own */
	const struct tidemark_request *request;
	pthread_t thread;
	char *found;
};

static void *run_job(void *data)
{
	struct job *job = data;
	struct tidemark_capture *own =
		job->capture ? NULL : open_ok(job->path, OPTIONS(.jobs = 2));

	job->found = transcript(job->capture ?: own, job->request);
	if (own)
		tidemark_close(own);
	return NULL;
}

static void expect_as_fresh(struct job *job)
{
	struct job fresh = { .path = job->path, .request = job->request };

	run_job(&fresh);
	expect(!strcmp(job->found, fresh.found),
	       "%s of %s differs from a fresh one", job->request->table,
	       job->path);
	g_free(fresh.found);
	g_free(job->found);
}

static void run_at_once(struct job *jobs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]))
			g_error("cannot start a thread");
	for (size_t i = 0; i < count; i++)
		pthread_join(jobs[i].thread, NULL);
	for (size_t i = 0; i < count; i++)
		expect_as_fresh(&jobs[i]);
}

/* The second pass has caches that the first has filled. */
static void share(const char *path, size_t at_once)
{
	struct tidemark_capture *capture = open_ok(path, OPTIONS(.jobs = 2));
	struct job jobs[REQUESTS];

	for (size_t i = 0; i < REQUESTS; i++)
		jobs[i] = (struct job){ path, capture, .request = requests[i] };
	for (size_t i = 0; i < 2 * REQUESTS; i += at_once)
		run_at_once(&jobs[i % REQUESTS], at_once);
	tidemark_close(capture);
}

TEST(sharing, one_capture_serves_requests_in_turn)
{
	link_demos();
	share("demo", 1);
	share("demo-flight", 1);
}

TEST(sharing, one_capture_serves_requests_at_once)
{
	link_demos();
	share("demo", REQUESTS);
	share("demo-flight", REQUESTS);
}

TEST(sharing, two_threads_decode_two_captures)
{
	link_demos();
	for (size_t i = 0; i < REQUESTS; i++)
		run_at_once((struct job[]){ { "demo", .request = requests[i] },
					    { "demo-flight",
					      .request = requests[i] } },
			    2);
}

static int count_entries(const char *path)
{
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
	int count = 0;

	while (g_dir_read_name(dir))
		count++;
	return count;
}

/* A thread stays in /proc for a moment after it has been joined. */
static bool has_at_most(int threads)
{
	for (int i = 0; i < 3000; i++, g_usleep(10000))
		if (count_entries("/proc/self/task") <= threads)
			return true;
	return false;
}

/* Copies a file of "capture" to "damaged", cut short or with a wrong byte. */
static void damage(GRand *random, const char *name)
{
	g_autofree char *from = g_build_filename("capture", name, NULL);
	g_autofree char *to = g_build_filename("damaged", name, NULL);
	g_autofree char *bytes = NULL;
	gsize size, at;

	g_assert_true(g_file_get_contents(from, &bytes, &size, NULL));
	at = g_rand_int(random) % size;
	if (g_rand_boolean(random))
		size = at;
	else
		bytes[at] = (char)g_rand_int(random);
	g_assert_true(g_file_set_contents_full(to, bytes, (gssize)size, 0, 0600,
					       NULL));
}

/* Takes a few batches or all, and may cancel before one. Returns the status. */
static int read_some(GRand *random, struct tidemark_table *table)
{
	struct ArrowArrayStream stream;
	struct ArrowArray batch;
	int ret = -tidemark_stream(table, &stream);

	if (ret)
		return ret;
	while (g_rand_int(random) % 8) {
		if (!(g_rand_int(random) % 8))
			tidemark_cancel(table);
		ret = stream.get_next(&stream, &batch);
		if (ret || !batch.release)
			break;
		batch.release(&batch);
	}
	stream.release(&stream);
	return ret;
}

static int play_round(GRand *random, int round)
{
	const char *path = round % 50 ? "capture" : "demo";
	struct tidemark_capture *capture;
	struct tidemark_table *table;
	int ret;

	if (round % 3 == 1) {
		damage(random, "perf.data");
		damage(random, "markers");
		path = "damaged";
	}
	ret = -tidemark_open(path, OPTIONS(.jobs = 2), &capture);
	if (!ret) {
		ret = -tidemark_query(capture,
				      requests[g_rand_int(random) % REQUESTS],
				      &table);
		ret = ret ?: read_some(random, table);
		tidemark_table_close(table);
	}
	tidemark_close(capture);
	return ret;
}

/* Memory is for the leak checker of "make check-sanitized" to see. */
TEST(sharing, a_thousand_rounds_leak_nothing)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int descriptors, threads, good = 0, cancelled = 0;

	link_demos();
	save_lossy_capture(c);
	run_ok("cp -r capture damaged");
	/* A sanitizer starts a thread of its own with the program's first. */
	run_at_once(&(struct job){ "capture", .request = requests[1] }, 1);
	descriptors = count_entries("/proc/self/fd");
	threads = count_entries("/proc/self/task");
	for (int round = 0; round < ROUNDS; round++) {
		int ret = play_round(random, round);

		good += !ret;
		cancelled += ret == ECANCELED;
	}
	g_test_message("%d rounds succeeded, and %d were cancelled", good,
		       cancelled);
	g_assert_true(good && cancelled && good + cancelled < ROUNDS);
	g_assert_cmpint(count_entries("/proc/self/fd"), ==, descriptors);
	g_assert_true(has_at_most(threads));
}
