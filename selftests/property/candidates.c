// SPDX-License-Identifier: GPL-2.0-only
/* Sets of candidates, against a model in which a set is a mask of tids. */
#include "machine.h"
#include "property.h"

#define TIDS 4
/* The bit for all tasks that are never listed. */
#define OTHERS BIT(TIDS)
#define EVERYONE (2 * OTHERS - 1)

static struct tmk_owner task_with(u32 tid)
{
	return (struct tmk_owner){ tid, tid, NULL };
}

static void fill(struct tmk_candidates *set, u32 listed)
{
	tmk_candidates_init(set, TMK_BY_MARKERS);
	for (u32 tid = 0; tid <= TIDS; tid++)
		if (listed & BIT(tid))
			tmk_candidates_add(set, tid < TIDS ? task_with(tid) :
							     TMK_ANY_TASK);
}

static u32 mask_of(const struct tmk_candidates *set)
{
	u32 mask = set->is_open ? EVERYONE : 0;

	for (u32 tid = 0; tid < TIDS; tid++)
		mask |= tmk_candidates_lists(set, tid) ? BIT(tid) : 0;
	return mask;
}

static enum tmk_confidence decide(const struct tmk_candidates *set)
{
	struct tmk_row row;

	tmk_decide(set, &row);
	return tmk_row_confidence(&row);
}

static void check_intersection(u32 left, u32 right)
{
	struct tmk_candidates a, b;
	u32 both, either;

	fill(&a, left);
	fill(&b, right);
	both = mask_of(&a) & mask_of(&b);
	either = mask_of(&a) | mask_of(&b);
	g_assert_cmpuint(tmk_candidates_meet(&a, &b), ==, both != 0);
	tmk_candidates_intersect(&a, &b);
	g_assert_cmpuint(a.contested, ==, !both);
	g_assert_cmpuint(mask_of(&a), ==, both ?: either);
	g_assert_cmpuint(decide(&a) == TMK_EXACT, ==,
			 __builtin_popcount(both) == 1);
}

static void test_intersections(void)
{
	for (u32 left = 1; left <= EVERYONE; left++)
		for (u32 right = 1; right <= EVERYONE; right++)
			check_intersection(left, right);
}

static void test_lifetimes(void)
{
	const struct tmk_identity lives[] = { { .lifetime = 1 },
					      { .lifetime = 2 } };
	struct tmk_candidates set;

	tmk_candidates_init(&set, TMK_BY_MARKERS);
	for (size_t i = 0; i < ARRAY_SIZE(lives); i++)
		tmk_candidates_add(&set, (struct tmk_owner){ 7, 7, &lives[i] });
	g_assert_cmpuint(decide(&set), ==, TMK_AMBIGUOUS);
}

static void test_full_set(void)
{
	struct tmk_candidates set;

	tmk_candidates_init(&set, TMK_BY_MARKERS);
	for (u32 tid = 0; tid < 2 * TMK_MAX_CANDIDATES; tid++) {
		tmk_candidates_add(&set, task_with(tid));
		g_assert_cmpuint(set.is_open, ==, tid >= TMK_MAX_CANDIDATES);
	}
}

static u8 confidence_of(const struct tmk_evidence_base *base,
			enum tmk_source_id source)
{
	struct tmk_event event = { .source = source, .latest = TMK_TIME_MAX };
	struct tmk_attributor attributor;
	struct tmk_row row;

	tmk_attributor_init(&attributor, base);
	tmk_attribute(&attributor, &event, 1, &row);
	tmk_attributor_deinit(&attributor);
	return tmk_row_confidence(&row);
}

/* The event that takes samples may watch other tasks than the one that traces. */
static void test_sole_traced_task(void)
{
	struct tmk_notes *notes = tmk_notes_create();
	struct tmk_evidence_base base = {};
	struct machine machine;

	machine_init(&machine, 1, (struct settings){ TMK_FROM_MARKERS });
	machine_write_log(&machine, UINT32_MAX);
	tmk_evidence_init(&base, &machine.sideband, 1, notes);
	base.sole_traced = base.tasks.all->pdata[0];
	g_assert_cmpuint(confidence_of(&base, TMK_SOURCE_SPE), ==, TMK_EXACT);
	g_assert_cmpuint(confidence_of(&base, TMK_SOURCE_SAMPLE), ==,
			 TMK_UNKNOWN);
	tmk_evidence_deinit(&base);
	machine_deinit(&machine);
	tmk_notes_destroy(notes);
}

void add_candidates_tests(void)
{
	g_test_add_func("/candidates/intersections", test_intersections);
	g_test_add_func("/candidates/lifetimes", test_lifetimes);
	g_test_add_func("/candidates/full-set", test_full_set);
	g_test_add_func("/candidates/sole-traced-task", test_sole_traced_task);
}
