/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * OpenCSD, loaded when a capture needs it. Linking it, and so the C++ library,
 * would double the time that every command takes to start.
 */
#ifndef TMK_SOURCE_ETM_LIBRARY_H
#define TMK_SOURCE_ETM_LIBRARY_H

#include <opencsd/c_api/opencsd_c_api.h>

#include "base/error.h"

struct tmk_opencsd {
	typeof(ocsd_def_errlog_init) *def_errlog_init;
	typeof(ocsd_create_dcd_tree) *create_dcd_tree;
	typeof(ocsd_destroy_dcd_tree) *destroy_dcd_tree;
	typeof(ocsd_dt_create_decoder) *dt_create_decoder;
	typeof(ocsd_dt_attach_packet_callback) *dt_attach_packet_callback;
	typeof(ocsd_dt_process_data) *dt_process_data;
};

extern struct tmk_opencsd tmk_opencsd;

/* Fills tmk_opencsd. Call it before any thread decodes. */
int tmk_opencsd_load(struct tmk_error *err);

#endif /* TMK_SOURCE_ETM_LIBRARY_H */
