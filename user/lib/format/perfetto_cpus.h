/* SPDX-License-Identifier: GPL-2.0-only */
/* A Perfetto track for each CPU: who ran there, and where trace was lost. */
#ifndef TMK_FORMAT_PERFETTO_CPUS_H
#define TMK_FORMAT_PERFETTO_CPUS_H

#include "format/output.h"
#include "format/perfetto_packet.h"

/* A recording of some tasks shows only those whose lifetimes are in @with_rows. */
void tmk_perfetto_cpus(struct tmk_perfetto_writer *writer,
		       const struct tmk_recording *recording,
		       GHashTable *with_rows);

/* "name pid/tid", or as much of it as is known. The caller frees it. */
char *tmk_perfetto_label(struct tmk_owner owner);

#endif /* TMK_FORMAT_PERFETTO_CPUS_H */
