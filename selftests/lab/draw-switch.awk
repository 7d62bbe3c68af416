# SPDX-License-Identifier: GPL-2.0-only
# The drawing half of draw-switch. Times are in nanoseconds on perf's clock.

BEGIN {
	WIDTH = 860; LEFT = 215; RIGHT = 770; TOP = 78; ROW = 34
	OLD = "#2166ac"; NEW = "#d9730d"; WRONG = "#c00000"
}

$1 == "sample" {
	time[++samples] = $2; counter[samples] = $3; answer[samples] = $4
	confidence[samples] = $5; truth[samples] = $6
}
$1 == "OUT" { outs[++out_count] = $2 }
$1 == "IN" { ins[++in_count] = $2 }
$1 == "marker" {
	begin[++markers] = to_time($2); end[markers] = to_time($3)
	prev[markers] = $4; following[markers] = $5
}

function to_time(count,  rate)
{
	rate = (time[samples] - time[1]) / (counter[samples] - counter[1])
	return time[1] + (count - counter[1]) * rate
}

function first_from(list, count, moment,  i)
{
	for (i = 1; i <= count && list[i] < moment; i++)
		;
	return i
}

# How many samples marker @m brackets, or 0 if one would hide another.
function visible(m,  i, count)
{
	i = first_from(time, samples, begin[m])
	for (; i < samples && time[i] < end[m]; i++) {
		if (time[i] == time[i + 1])
			return 0
		count++
	}
	# Only a sample between the switch and the hook tells those two apart.
	return truth[i - 1] == following[m] ? count : 0
}

function choose(  m, most, best)
{
	for (m = 1; m <= markers; m++)
		if (prev[m] && following[m] && visible(m) > most) {
			most = visible(m)
			best = m
		}
	return best
}

function x_of(moment)
{
	return LEFT + (moment - from) / (until - from) * (RIGHT - LEFT)
}

function text(x, y, words, style)
{
	printf "<text x=\"%.1f\" y=\"%d\"%s>%s</text>\n", x, y,
		style ? " " style : "", words
}

function band(x1, x2, y, colour)
{
	printf "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"24\" " \
		"fill=\"%s\" opacity=\".16\"/>\n", x1, y - 12, x2 - x1, colour
}

function circle(x, y, radius, fill, stroke)
{
	printf "<circle cx=\"%.1f\" cy=\"%d\" r=\"%s\" fill=\"%s\" " \
		"stroke=\"%s\" stroke-width=\"1.5\"/>\n",
		x, y, radius, fill, stroke
}

function line(x1, y1, x2, y2, style)
{
	printf "<path d=\"M%.1f %dL%.1f %d\" stroke=\"#222\" %s/>\n",
		x1, y1, x2, y2, style
}

function sample(x, y, colour, is_sure, is_wrong)
{
	unsure += !is_sure
	circle(x, y, 3, is_sure ? colour : "white", colour)
	if (is_wrong)
		text(x, y - 4, "×", "text-anchor=\"middle\" fill=\"" WRONG "\"")
}

# The samples say only that it lies between two of them.
function change_in(owner,  i)
{
	for (i = first; i < last && owner[i + 1] == old; i++)
		;
	return (time[i] + time[i + 1]) / 2
}

# Without answers of its own in @owner, a method goes by the time @cut.
function row(label, cut, owner,  i, y, tid, wrong)
{
	y = TOP + ROW * rows++
	text(LEFT - 12, y + 4, label, "text-anchor=\"end\"")
	band(LEFT, x_of(cut), y, OLD)
	band(x_of(cut), RIGHT, y, NEW)
	line(x_of(cut), y - 14, x_of(cut), y + 14, "stroke-width=\"2\"")
	for (i = first; i <= last; i++) {
		tid = (i in owner) ? owner[i] : time[i] < cut ? old : new
		wrong += tid != truth[i]
		sample(x_of(time[i]), y + 3, tid == old ? OLD : NEW,
		       label != "tidemark" || confidence[i] == "exact",
		       tid != truth[i])
	}
	if (label != "the truth")
		text(RIGHT + 12, y + 4, wrong + 0 " wrong",
		     wrong ? "fill=\"" WRONG "\"" : "")
}

function key(x, y, colour, is_sure, is_wrong, words)
{
	sample(x, y - 4, colour, is_sure, is_wrong)
	text(x + 10, y, words)
}

function legend(y)
{
	key(LEFT + 4, y, OLD, 1, 0, "sample given to tid " old)
	key(LEFT + 194, y, NEW, 1, 0, "to tid " new)
	key(LEFT + 300, y, NEW, 1, 1, "wrong thread")
	if (unsure)
		key(LEFT + 430, y, OLD, 0, 0, "marked ambiguous")
}

END {
	m = choose()
	if (!m || !in_count) {
		print "draw-switch: the capture has no switch to draw" >"/dev/stderr"
		exit 1
	}
	old = prev[m]; new = following[m]
	switched_out = outs[first_from(outs, out_count, begin[m])]
	switched_in = ins[first_from(ins, in_count, begin[m])]
	margin = (switched_in - begin[m]) / 6
	from = begin[m] - margin; until = switched_in + margin
	first = first_from(time, samples, from)
	last = first_from(time, samples, until) - 1
	bottom = TOP + 5 * ROW + 18
	split("", by_time)

	printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" " \
		"height=\"%d\" font-family=\"sans-serif\" font-size=\"13\" " \
		"fill=\"#222\">\n", WIDTH, bottom + 46
	print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
	text(16, 26, "One context switch, and where each method draws the line",
	     "font-size=\"16\" font-weight=\"bold\"")
	text(16, 46, sprintf("%d SPE samples in %.1f µs, from left to right, " \
	     "on an emulated arm64 machine", last - first + 1,
	     (until - from) / 1000), "fill=\"#555\"")
	row("sched_switch tracepoint", begin[m], by_time)
	row("perf's switch-out record", switched_out, by_time)
	row("the marker's hook", end[m], by_time)
	row("perf's switch-in record", switched_in, by_time)
	row("tidemark", change_in(answer), answer)
	row("the truth", change_in(truth), truth)
	line(x_of(change_in(truth)), TOP - 18, x_of(change_in(truth)), bottom,
	     "stroke-dasharray=\"3\"")
	legend(bottom + 28)
	print "</svg>"
}
