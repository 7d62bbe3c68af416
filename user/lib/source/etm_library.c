// SPDX-License-Identifier: GPL-2.0-only
#include "source/etm_library.h"

#include <assert.h>
#include <dlfcn.h>

#define SONAME "libopencsd_c_api.so.1"

static_assert(OCSD_VER_MAJOR == 1, "the headers are not those of " SONAME);

struct tmk_opencsd tmk_opencsd;

#define FIND(library, name) (tmk_opencsd.name = dlsym(library, "ocsd_" #name))

int tmk_opencsd_load(struct tmk_error *err)
{
	void *library = dlopen(SONAME, RTLD_LAZY);

	if (library && FIND(library, def_errlog_init) &&
	    FIND(library, create_dcd_tree) && FIND(library, destroy_dcd_tree) &&
	    FIND(library, dt_create_decoder) &&
	    FIND(library, dt_attach_packet_callback) &&
	    FIND(library, dt_process_data))
		return 0;
	return tmk_fail(err, ELIBACC, "ETM trace needs OpenCSD: %s", dlerror());
}
