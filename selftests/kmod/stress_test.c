// SPDX-License-Identifier: GPL-2.0-only
/* Readers and machines that misbehave in a storm of switches. */
#include <pthread.h>
#include <stdatomic.h>

#include "kselftest_harness.h"
#include "storm.h"
#include "tally.h"

#define SECONDS 120
#define STORM_SWITCHES 5000
#define RACERS 4

FIXTURE(stress)
{
	struct recording recording;
	struct storm storm;
	bool unplugged;
};

FIXTURE_SETUP(stress)
{
	if (access(DEVICE, W_OK))
		SKIP(return, NO_MODULE);
	start_flags = ACTIVITY;
}

FIXTURE_TEARDOWN(stress)
{
	storm_stop(&self->storm);
	recording_close(&self->recording);
	if (self->unplugged)
		write_file(CPU1_ONLINE, "1");
}

static void await_switches(__u64 count)
{
	for (count += kernel_switches(); kernel_switches() < count;)
		usleep(10000);
}

/* Zero if a new recording is as it should be. */
static int record_again(struct recording *recording)
{
	struct tally tally;

	recording_close(recording);
	if (recording_start(recording, LARGE_RING) || ping_pong(10) ||
	    recording_stop(recording))
		return -1;
	tally = tally_up(recording, 0);
	return tally.broken || tally.losses || !tally.mine;
}

TEST_F_TIMEOUT(stress, stalled_reader_is_told_of_every_switch, SECONDS)
{
	const union record *record;
	struct span span = {};

	ASSERT_EQ(0, recording_start(&self->recording, 16 * PAGE));
	ASSERT_EQ(0, recording_drain(&self->recording));
	ASSERT_EQ(0, take_checkpoint(&span.from));
	ASSERT_EQ(0, storm_start(&self->storm));
	for (int i = 0; i < 3; i++) {
		await_switches(self->storm.count * PAGE);
		ASSERT_EQ(0, recording_drain(&self->recording));
	}
	storm_stop(&self->storm);
	/* Leaves no gap open across the checkpoint. */
	ASSERT_EQ(0, recording_drain(&self->recording));
	ASSERT_EQ(0, take_checkpoint(&span.to));
	ASSERT_EQ(0, recording_stop(&self->recording));

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		for_each_record(record, &self->recording.cpus[cpu])
			span_add(&span, record);
	EXPECT_GT(span.written, 0ULL);
	EXPECT_GT(span.lost, 0ULL);
	EXPECT_EQ(span.to.switches - span.from.switches,
		  span.written + span.lost);
}

/* Most tails are near the possible ones, where the arithmetic has its edges. */
static void scribble(struct tmk_ring_control *control, unsigned int *seed)
{
	__u64 tail = __atomic_load_n(&control->head, __ATOMIC_RELAXED) +
		     PAGE / 2 - rand_r(seed) % (2 * PAGE);

	if (rand_r(seed) % 4 == 0) {
		tail = (__u64)rand_r(seed) << rand_r(seed) % 64;
		memset(control, rand_r(seed), 2 * PAGE);
	}
	__atomic_store_n(&control->tail, tail, __ATOMIC_RELEASE);
}

TEST_F_TIMEOUT(stress, nonsense_in_the_ring_harms_only_the_reader, SECONDS)
{
	struct pollfd pollfd = { .events = POLLIN };
	__u64 counts[TMK_A_CPU_MAX + 1], begin;
	unsigned int seed = 1;

	ASSERT_EQ(0, recording_start(&self->recording, PAGE));
	pollfd.fd = self->recording.fd;
	ASSERT_EQ(0, storm_start(&self->storm));
	begin = kernel_switches();
	for (int i = 0; i < 500 || kernel_switches() - begin < STORM_SWITCHES;
	     i++) {
		for (int cpu = 0; cpu < self->storm.count; cpu++)
			scribble(self->recording.cpus[cpu].control, &seed);
		ASSERT_GE(poll(&pollfd, 1, 0), 0);
		usleep(100);
	}
	ASSERT_EQ(0, ioctl(self->recording.fd, TMK_IOC_STOP, 0UL));
	storm_stop(&self->storm);

	ASSERT_EQ(0, query_counts(counts));
	EXPECT_GT(counts[TMK_A_CPU_SWITCHES], 0ULL);
	EXPECT_GT(counts[TMK_A_CPU_SWITCHES] + counts[TMK_A_CPU_OTHERS],
		  PAGE / sizeof(union record));
	EXPECT_GT(counts[TMK_A_CPU_LOST_SWITCHES], 0ULL);
	EXPECT_GE(counts[TMK_A_CPU_SWITCHES] + counts[TMK_A_CPU_LOST_SWITCHES],
		  (__u64)STORM_SWITCHES);
	EXPECT_EQ(0, record_again(&self->recording));
}

static int record_forever(struct recording *recording, int started)
{
	if (recording_start(recording, PAGE) || write(started, "", 1) != 1)
		return 1;
	while (!recording_drain(recording))
		usleep(1000);
	return 1;
}

TEST_F_TIMEOUT(stress, killed_reader_leaves_nothing_attached, SECONDS)
{
	ASSERT_EQ(0, storm_start(&self->storm));
	/* First in the midst of the start, and then after it. */
	for (int late = 0; late < 2; late++) {
		int started[2], status;
		pid_t child;
		char byte;

		ASSERT_EQ(0, pipe(started));
		child = fork();
		ASSERT_GE(child, 0);
		if (!child)
			_exit(record_forever(&self->recording, started[1]));
		close(started[1]);
		if (late)
			ASSERT_EQ(1, read(started[0], &byte, 1));
		usleep(20000);
		ASSERT_EQ(0, kill(child, SIGKILL));
		ASSERT_EQ(child, waitpid(child, &status, 0));
		EXPECT_EQ(SIGKILL, status);
		EXPECT_EQ(TMK_HOOK_NONE, hook_in_use());
	}
	storm_stop(&self->storm);
	EXPECT_EQ(0, record_again(&self->recording));
}

static atomic_int replugs;
static atomic_bool enough;

static void *replug(void *unused)
{
	while (!enough && !write_file(CPU1_ONLINE, "0") &&
	       !write_file(CPU1_ONLINE, "1"))
		replugs++;
	enough = true;
	return NULL;
}

TEST_F_TIMEOUT(stress, hotplug_races_with_start_and_stop, SECONDS)
{
	struct tally tally;
	pthread_t thread;

	if (access(CPU1_ONLINE, W_OK))
		SKIP(return, "cannot write " CPU1_ONLINE);
	self->unplugged = true;
	ASSERT_EQ(0, storm_start(&self->storm));
	ASSERT_EQ(0, pthread_create(&thread, NULL, replug, NULL));
	ASSERT_EQ(0, recording_start(&self->recording, LARGE_RING));
	for (int goal = replugs + 3; replugs < goal && !enough; usleep(10000))
		ASSERT_EQ(0, recording_drain(&self->recording));
	ASSERT_EQ(0, recording_stop(&self->recording));
	EXPECT_FALSE(atomic_exchange(&enough, true));
	ASSERT_EQ(0, pthread_join(thread, NULL));

	tally = tally_up(&self->recording, 0);
	EXPECT_EQ(0, tally.broken);
	EXPECT_EQ(0, tally.losses);
	EXPECT_GE(tally.starts, self->storm.count + 1);
	EXPECT_EQ(tally.starts, tally.stops);
}

struct race {
	int fd;
	atomic_int starts;
	atomic_int stops;
	atomic_int surprises;
};

static void *run_race(void *data)
{
	struct race *race = data;
	int ret = start_ioctl(race->fd, PAGE);
	void *ring = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, race->fd, 0);

	race->starts += !ret;
	race->surprises += (ret && ret != -EALREADY) || ring == MAP_FAILED;
	race->surprises += hook_in_use() < 0;
	ret = ioctl(race->fd, TMK_IOC_STOP, 0UL);
	race->stops += !ret;
	race->surprises += (ret && errno != EINVAL) || munmap(ring, 2 * PAGE);
	return NULL;
}

TEST_F_TIMEOUT(stress, one_of_racing_threads_starts_and_one_stops, SECONDS)
{
	pthread_t threads[RACERS];
	struct race race = {};

	ASSERT_EQ(0, storm_start(&self->storm));
	race.fd = open(DEVICE, O_RDWR);
	for (int i = 0; i < RACERS; i++)
		ASSERT_EQ(0,
			  pthread_create(&threads[i], NULL, run_race, &race));
	for (int i = 0; i < RACERS; i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));
	EXPECT_EQ(1, (int)race.starts);
	EXPECT_EQ(1, (int)race.stops);
	EXPECT_EQ(0, (int)race.surprises);
	EXPECT_EQ(0, close(race.fd));
}

TEST_HARNESS_MAIN
