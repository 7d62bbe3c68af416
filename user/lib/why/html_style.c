// SPDX-License-Identifier: GPL-2.0-only
#include "why/html_draw.h"

/*
 * Each cause has a colour and a hatching, so that either tells them apart. The colours
 * are mostly those that Okabe and Ito chose for readers with a colour deficiency.
 */
static const struct {
	const char *colour;
	const char *hatching; /* a path in a tile of 8 by 8 */
} fills[TMK_WHY_CAUSES] = {
	[TMK_WHY_UNKNOWN] = { "#b4b9c0", "M3 4h2" },
	[TMK_WHY_RUNNING] = { "#1f7fc4", "" },
	[TMK_WHY_INTERRUPT] = { "#cc79a7", "M4 0v8" },
	[TMK_WHY_STOLEN] = { "#9d8cf0", "M0 6l4-4l4 4" },
	[TMK_WHY_CPU_WAIT] = { "#e69f00", "M-2 6l8-8M2 10l8-8" },
	[TMK_WHY_THROTTLED] = { "#e8702a", "M0 0l8 8M0 8l8-8" },
	[TMK_WHY_TIMER] = { "#7cc7f0", "M0 4h8" },
	[TMK_WHY_DISK] = { "#1db58a", "M-2 2l8 8M2-2l8 8" },
	[TMK_WHY_NETWORK] = { "#f0e442", "M0 4h8M4 0v8" },
};

static const char *const rules[] = {
	":root{color-scheme:light dark;--paper:#fff;--band:#f4f6f8;--rule:#dde1e6;--ink:#1b1f24;--soft:#59626d;--bar:#9aa4b0;--slow:#b93c0b}",
	"@media(prefers-color-scheme:dark){:root{--paper:#14171b;--band:#1d2127;--rule:#343a43;--ink:#e8ebef;--soft:#a0a9b4;--bar:#66717e;--slow:#ff9a62}}",
	":root{background:var(--paper);color:var(--ink);font:15px/1.45 system-ui,sans-serif}",
	"body{max-width:960px;margin:40px auto;padding:0 24px;overflow-wrap:anywhere}",
	"h1{font-size:22px;line-height:1.35;font-weight:600;margin:8px 0 22px}",
	"h2{font-size:17px;font-weight:600;margin:38px 0 2px}",
	"p,ul{margin:0 0 14px;color:var(--soft);font-size:14px}",
	"code,pre{font:13px/1.5 ui-monospace,monospace}",
	"dl{display:flex;flex-wrap:wrap;gap:12px 48px;margin:0;padding:14px 0;border:solid var(--rule);border-width:1px 0}",
	"dt,th,small{font-size:13px;font-weight:400;color:var(--soft)}",
	"dd{margin:0;font-size:19px;font-weight:600}",
	"dd.slow{color:var(--slow)}",
	"figure{margin:0;overflow-x:auto}",
	"figure>svg,table{display:block;width:100%;min-width:760px}",

	"table{display:table;border-collapse:collapse;font-size:14px;font-variant-numeric:tabular-nums}",
	"th,td{padding:8px 18px 8px 0;border-bottom:1px solid var(--rule);text-align:left;vertical-align:top;white-space:nowrap}",
	"th:nth-child(-n+3),td:nth-child(-n+3){text-align:right}",
	"td:nth-child(3),td[colspan]{color:var(--soft)}",
	"td:last-child{width:100%;padding-right:0;white-space:normal}",
	"th:nth-child(6),td:nth-child(6){padding-left:14px}",
	"td svg{margin-right:7px;vertical-align:-2px}",
	"small{display:block;margin-top:4px}",
	"summary{cursor:pointer;list-style-position:outside}",
	"summary::marker{color:var(--soft);font-size:11px}",
	"pre{margin:6px 0 2px;padding:8px 12px;background:var(--band);white-space:pre-wrap}",

	"text{font-size:13px;fill:var(--ink)}",
	"text.soft,tspan{font-size:12px;font-weight:400;fill:var(--soft)}",
	".name{font-weight:600}",
	".middle{text-anchor:middle}",
	".end{text-anchor:end}",
	".band{fill:var(--band)}",
	".grid{stroke:var(--rule)}",
	".guide{stroke:var(--bar);stroke-dasharray:1 4}",
	".handover{stroke:var(--ink);marker-end:url(#arrow)}",
	"marker{fill:var(--ink)}",
	"pattern path{fill:none;stroke:#000;stroke-opacity:.5}",
	".part:hover,.bin:hover{stroke:var(--ink);stroke-width:2}",
	".bin{fill:var(--bar)}",
	"path.limit{stroke:var(--ink);stroke-dasharray:4 3}",
	"path.slow{stroke:var(--slow);stroke-width:2}",
	"text.slow{fill:var(--slow);font-weight:600}",
};

void tmk_html_style(GString *to)
{
	g_string_append(to, "<style>\n");
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		g_string_append_printf(to, "%s\n", rules[i]);
	for (int i = 0; i < TMK_WHY_CAUSES; i++)
		g_string_append_printf(to, ".%s{fill:url(#%s)}\n",
				       tmk_why_causes[i], tmk_why_causes[i]);
	g_string_append(to, "</style>\n");
}

void tmk_html_fills(GString *to)
{
	g_string_append(
		to,
		"<defs>\n<marker id='arrow' markerWidth='6' markerHeight='6' refX='6' refY='3' orient='auto'><path d='M0 0l6 3l-6 3z'/></marker>\n");
	for (int i = 0; i < TMK_WHY_CAUSES; i++)
		g_string_append_printf(
			to,
			"<pattern id='%s' width='8' height='8' patternUnits='userSpaceOnUse'><rect width='8' height='8' fill='%s'/><path d='%s'/></pattern>\n",
			tmk_why_causes[i], fills[i].colour, fills[i].hatching);
	g_string_append(to, "</defs>\n");
}
