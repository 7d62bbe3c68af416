// SPDX-License-Identifier: GPL-2.0-only
#include "attrib/verdict.h"

/* Beyond this many slices, an event that has no rival is doubted anyway. */
#define MAX_RIVAL_DISTANCE 256

void tmk_judge_init(struct tmk_judge *judge, enum tmk_origin origin)
{
	*judge = (struct tmk_judge){
		.origin = origin,
		.verdicts =
			g_array_new(FALSE, FALSE, sizeof(struct tmk_verdict)),
		.cpu = TMK_NO_CPU,
	};
}

void tmk_judge_deinit(struct tmk_judge *judge)
{
	g_array_unref(judge->verdicts);
}

bool tmk_judge_select(struct tmk_judge *judge,
		      const struct tmk_evidence_base *base,
		      const struct tmk_event *event)
{
	const struct tmk_timeline *timeline = &base->timelines[judge->origin];
	const GArray *slices = tmk_timeline_of(timeline, event->cpu);
	bool markers = judge->origin == TMK_FROM_MARKERS;

	if (!slices)
		return false;
	if (judge->cpu != event->cpu) {
		judge->cpu = event->cpu;
		judge->track = (struct tmk_track){
			.slices = (const struct tmk_slice *)slices->data,
			.count = slices->len - 1,
			.tick = timeline->tick,
			.rounding = markers ? 0 : TMK_ROUNDING,
			.rule = &base->rule,
			.ends_at_hook = markers,
			.knows_arrival = markers && base->rule.knows_arrival,
		};
		judge->carried = (struct tmk_turns){ .last = slices->len - 2 };
	}
	judge->track.only_listed = event->source != TMK_SOURCE_SAMPLE;
	return true;
}

/* A sample inside a bracket may still be an anchor for those after it. */
static bool is_settled(const struct tmk_track *track,
		       const struct tmk_turns *turns,
		       const struct tmk_event *event)
{
	return turns->first == turns->last &&
	       track->slices[turns->first].task &&
	       (event->link != TMK_LINK_NONE ||
		turns->reason == TMK_REASON_TIME);
}

/* Returns whether any event is left with more than one slice. */
static bool walk_forward(struct tmk_judge *judge,
			 const struct tmk_event *events,
			 struct tmk_verdict *verdicts, size_t *count,
			 bool may_stop)
{
	const struct tmk_slice *slices = judge->track.slices;
	const struct tmk_turns *before = &judge->carried;
	bool doubt = false;

	for (size_t i = 0; i < *count; i++) {
		struct tmk_turns *turns = &verdicts[i].turns;

		*turns = tmk_turns_find(&judge->track, &events[i]);
		if (turns->link != TMK_LINK_NONE &&
		    !tmk_turns_follow(&judge->track, turns, before)) {
			turns->link = TMK_LINK_NONE;
			/* A gap in the evidence may have cut a turn short. */
			judge->slips += slices[turns->first].task &&
					slices[turns->last].task;
		}
		doubt |= turns->first != turns->last;
		before = turns;
		if (may_stop && is_settled(&judge->track, turns, &events[i]))
			*count = i + 1;
	}
	judge->carried = *before;
	return doubt;
}

static void walk_backward(const struct tmk_judge *judge,
			  struct tmk_verdict *verdicts, size_t count)
{
	for (size_t i = count - 1; i--;)
		if (verdicts[i].turns.first != verdicts[i].turns.last)
			tmk_turns_precede(&judge->track, &verdicts[i].turns,
					  &verdicts[i + 1].turns);
}

/*
 * Operations are selected in program order. So a sample that was stamped
 * before another can have been selected is in the same slice or an earlier one.
 */
static void raise_by_earlier(const struct tmk_track *track,
			     const struct tmk_event *events,
			     struct tmk_verdict *verdicts, size_t count)
{
	u64 since = TMK_TIME_MAX;
	u32 floor = 0;

	for (size_t i = 0; i < count; i++) {
		struct tmk_turns *turns = &verdicts[i].turns;

		if (events[i].earliest >= since)
			tmk_turns_narrow(track, turns, floor, UINT32_MAX,
					 TMK_REASON_ADDRESS);
		if (turns->first > floor)
			since = TMK_TIME_MAX;
		floor = MAX(floor, turns->first);
		if (turns->first == floor)
			since = MIN(since,
				    tmk_plus(events[i].latest, track->tick));
	}
}

static void lower_by_later(const struct tmk_track *track,
			   const struct tmk_event *events,
			   struct tmk_verdict *verdicts, size_t count)
{
	u32 ceiling = UINT32_MAX;
	u64 until = 0;

	for (size_t i = count; i--;) {
		struct tmk_turns *turns = &verdicts[i].turns;

		if (tmk_plus(events[i].latest, track->tick) <= until)
			tmk_turns_narrow(track, turns, 0, ceiling,
					 TMK_REASON_ADDRESS);
		if (turns->last < ceiling)
			until = 0;
		ceiling = MIN(ceiling, turns->last);
		if (turns->last == ceiling)
			until = MAX(until, events[i].earliest);
	}
}

/* Near a switch, what __switch_to() runs or calls is mostly before it. */
static bool leans_old(const struct tmk_judge *judge,
		      const struct tmk_event *event)
{
	u8 zones = tmk_event_zones(judge->track.rule, event);

	return zones & TMK_ZONE_CONTEXT_AHEAD && zones != TMK_ZONES_BLIND;
}

/*
 * SPE cores write samples in order, but the architecture does not promise it.
 * So order picks the likelier owner, and never makes one exact.
 */
static void weigh_by_order(const struct tmk_judge *judge,
			   const struct tmk_event *events,
			   struct tmk_verdict *verdicts, size_t count,
			   u32 floor)
{
	u32 ceiling = UINT32_MAX;

	for (size_t i = 0; i < count; i++) {
		struct tmk_turns *likely = &verdicts[i].likely;

		*likely = verdicts[i].turns;
		likely->first = CLAMP(floor, likely->first, likely->last);
		floor = likely->first;
		if (likely->first + 1 == likely->last &&
		    leans_old(judge, &events[i]))
			likely->last = likely->first;
	}
	for (size_t i = count; i--;) {
		struct tmk_turns *likely = &verdicts[i].likely;

		likely->last = CLAMP(ceiling, likely->first, likely->last);
		ceiling = likely->last;
	}
}

const struct tmk_verdict *tmk_judge_run(struct tmk_judge *judge,
					const struct tmk_event *events,
					size_t *count, bool may_stop)
{
	u32 floor = judge->carried.first;
	struct tmk_verdict *verdicts;

	if (judge->verdicts->len < *count)
		g_array_set_size(judge->verdicts, *count);
	verdicts = (struct tmk_verdict *)judge->verdicts->data;
	if (!walk_forward(judge, events, verdicts, count, may_stop))
		return verdicts;
	walk_backward(judge, verdicts, *count);
	if (events->source == TMK_SOURCE_SPE) {
		raise_by_earlier(&judge->track, events, verdicts, *count);
		lower_by_later(&judge->track, events, verdicts, *count);
	}
	weigh_by_order(judge, events, verdicts, *count, floor);
	return verdicts;
}

static bool is_rival(const struct tmk_track *track, struct tmk_turns turns,
		     u32 index, const struct tmk_task *task)
{
	return index >= turns.first && index <= turns.last &&
	       !tmk_track_skips(track, index) &&
	       track->slices[index].task != task;
}

struct tmk_finding tmk_judge_doubt(const struct tmk_judge *judge,
				   const struct tmk_verdict *verdict,
				   const struct tmk_event *event)
{
	const struct tmk_track *track = &judge->track;
	struct tmk_turns turns = verdict->turns;
	struct tmk_finding finding = {};
	u64 time = event->has & TMK_IS_NEAR_LATEST ? event->latest :
						     event->time;
	u32 guess;

	if (turns.first == turns.last)
		return finding;
	guess = tmk_turns_guess(track, verdict->likely, time);
	finding.task = track->slices[guess].task;
	/* With no stamp at all, one slice is as likely as any other. */
	if (!finding.task || !(event->has & TMK_HAS_BOUNDS) ||
	    (!time && turns.last - turns.first > 1))
		return (struct tmk_finding){};

	finding.confidence = TMK_AMBIGUOUS;
	finding.evidence = tmk_judge_evidence(judge, turns.reason);
	for (u32 step = 1; step <= MAX_RIVAL_DISTANCE; step++) {
		u32 index = is_rival(track, turns, guess - step, finding.task) ?
				    guess - step :
				    guess + step;

		if (is_rival(track, turns, index, finding.task)) {
			finding.other = track->slices[index].task;
			break;
		}
		if (step >= turns.last - turns.first) {
			finding.confidence = TMK_EXACT;
			break;
		}
	}
	return finding;
}
