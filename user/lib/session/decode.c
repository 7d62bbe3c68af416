// SPDX-License-Identifier: GPL-2.0-only
#include "session/decode.h"

#include "session/clock_check.h"
#include "session/worker.h"
#include "util/parallel.h"

static int read_images(struct tmk_query *query, u32 parts,
		       struct tmk_error *err)
{
	const struct tmk_session *session = query->session;
	const struct tidemark_options *options = &session->options;
	struct tmk_kernel *kernel = &query->images.kernel_image.kernel;
	struct tmk_kernel_paths kernel_paths = {
		.kallsyms = options->kallsyms,
		.vmlinux = options->vmlinux,
		.saved_kallsyms = query->capture->kallsyms,
		.saved_kcore = query->capture->kcore,
		.wants_vmlinux = parts & (TMK_ROW_LINE | TMK_ROW_DATA),
		.build_id_cache = options->build_id_cache,
		.uses_debuginfod = options->flags & TIDEMARK_DEBUGINFOD,
	};
	struct tmk_dso_paths dso_paths = {
		.capture = session->path,
		.symfs = options->symfs,
		.build_id_cache = options->build_id_cache,
		.uses_debuginfod = options->flags & TIDEMARK_DEBUGINFOD,
	};
	int ret = tmk_images_init(&query->images, &kernel_paths, &dso_paths,
				  query->sideband, query->notes, err);

	if (ret)
		return ret;
	if (session->ignore & TMK_IGNORE_KERNEL_TEXT)
		g_array_set_size(kernel->text, 0);
	if (!(session->ignore & TMK_IGNORE_ADDRESS_RULE))
		tmk_rule_init(&query->evidence.rule, kernel, query->sideband);
	if (parts & TMK_ROW_HANDLER)
		tmk_evidence_find_handlers(&query->evidence, kernel,
					   session->threads);
	return 0;
}

/* They take much memory for many processes, and a report by thread does without. */
static void index_maps(struct tmk_query *query, const struct tmk_needs *needs)
{
	const struct tmk_sideband *sideband = query->sideband;

	if (needs->maps || tmk_streams_have_flow(query->capture->streams) ||
	    needs->parts & (TMK_ROW_LOCATION | TMK_ROW_LINE | TMK_ROW_DATA |
			    TMK_ROW_CHAIN))
		query->images.spaces =
			tmk_spaces_create(sideband, sideband->maps);
	if (needs->maps || needs->parts & TMK_ROW_DATA)
		query->images.data_spaces =
			tmk_spaces_create(sideband, sideband->data_maps);
}

int tmk_decode_prepare(struct tmk_query *query, const struct tmk_needs *needs,
		       struct tmk_error *err)
{
	bool clock_holds = false;
	int ret;

	if (query->plan)
		return 0;
	query->plan = tmk_array_new(struct tmk_work);
	tmk_notes_expect_threads(query->notes, false);
	ret = read_images(query, needs->parts, err);
	ret = ret ?: tmk_check_clock(query, &clock_holds, err);
	ret = ret   ?:
		      tmk_plan(query->capture, &query->filter, clock_holds,
			       query->plan, query->notes, err);
	if (!ret)
		index_maps(query, needs);
	tmk_notes_expect_threads(query->notes, true);
	return ret ?: tmk_query_check(query, err);
}

static struct tmk_spe_cores *find_cores(const GPtrArray *streams)
{
	struct tmk_spe_cores *cores = g_new0(struct tmk_spe_cores, 1);

	for (unsigned int i = 0; i < streams->len; i++) {
		const struct tmk_unit *unit =
			((struct tmk_stream *)streams->pdata[i])->unit;

		if (unit->source == TMK_SOURCE_SPE && unit->info->len) {
			tmk_spe_cores_init(cores, unit);
			break;
		}
	}
	return cores;
}

struct pool {
	struct tmk_job *job;
	struct tmk_worker **workers;
};

static void run_worker(void *data, size_t index)
{
	struct pool *pool = data;

	if (index && !tmk_queue_join(&pool->job->queue, index) &&
	    !pool->job->relay)
		return;
	pool->workers[index] = tmk_worker_create(pool->job, index);
	tmk_worker_run(pool->workers[index]);
}

static void run_workers(struct tmk_job *job)
{
	size_t useful =
		job->items->len - 1 + (job->relay ? TMK_RELAY_HELPERS : 0);
	size_t count = job->pass->needs.order == TMK_ORDER_ALL ?
			       1 :
			       CLAMP(useful, 1, job->query->session->threads);
	g_autofree struct tmk_worker **workers =
		g_new0(struct tmk_worker *, count);

	job->queue.threads = count;
	tmk_parallel(count, count, run_worker, &(struct pool){ job, workers });
	for (size_t i = 0; i < count; i++)
		if (workers[i])
			tmk_worker_finish(workers[i]);
}

int tmk_decode(struct tmk_query *query, const struct tmk_pass *pass,
	       struct tmk_error *err)
{
	g_autofree struct tmk_spe_cores *cores =
		find_cores(query->capture->streams);
	struct tmk_job job = {
		.query = query,
		.pass = pass,
		.by_cpu = pass->needs.order == TMK_ORDER_BY_CPU ||
			  pass->needs.parts & TMK_ROW_HANDLER,
		.cores = cores,
	};
	int ret = tmk_decode_prepare(query, &pass->needs, err);

	if (ret)
		return ret;
	job.notes = pass->is_preview ? tmk_notes_create() : query->notes;
	job.items = tmk_plan_items(query->plan, job.by_cpu);
	tmk_queue_init(&job.queue, job.items->len - 1, query);
	if (job.items->len - 1 < query->plan->len)
		job.relay = tmk_relay_create(job.items);
	run_workers(&job);
	g_clear_pointer(&job.relay, tmk_relay_destroy);
	if (job.queue.status)
		*err = job.queue.err;
	tmk_queue_deinit(&job.queue);
	g_array_unref(job.items);
	if (pass->is_preview)
		tmk_notes_destroy(job.notes);
	return job.queue.status;
}
