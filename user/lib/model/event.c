// SPDX-License-Identifier: GPL-2.0-only
#include "model/event.h"

const char *const tmk_source_names[TMK_SOURCES] = {
	[TMK_SOURCE_SAMPLE] = "sample",
	[TMK_SOURCE_SPE] = "spe",
	[TMK_SOURCE_PT] = "pt",
	[TMK_SOURCE_ETM] = "etm",
};
