# SPDX-License-Identifier: GPL-2.0-only
# From "protoc --decode_raw" of a trace to TYPE,TRACK,NAME,TIME,VALUE for each
# event. The paths are field numbers in Perfetto's schema. A track is given by
# its name, or by the tid of the thread that it belongs to.

BEGIN { OFS = "," }

$2 == "{" {
	path = path "/" $1
	next
}

$1 != "}" {
	key = path "/" $1
	sub(/:$/, "", key)
	sub(/^ *[0-9]+: "?/, "")
	sub(/"$/, "")
	f[key] = $0
	next
}

{ sub(/\/[0-9]+$/, "", path) }
path { next }

f["/1/12/2/1"] { name[f["/1/12/2/1"]] = f["/1/12/2/2"] }
f["/1/60/1"] { track[f["/1/60/1"]] = f["/1/60/2"] f["/1/60/4/2"] }
f["/1/60/5"] { track[f["/1/60/1"]] = track[f["/1/60/5"]] }

f["/1/11/9"] {
	print substr("BEI", f["/1/11/9"], 1), track[f["/1/11/11"]],
	      name[f["/1/11/10"]], f["/1/8"], f["/1/11/4/3"]
}

{ split("", f) }
