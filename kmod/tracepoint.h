/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_TRACEPOINT_H
#define TMK_TRACEPOINT_H

struct tmk_probe {
	const char *tracepoint;
	void *function;
	const char *
		data; /* for the function; with it, the tracepoint may be missing */
};

int tmk_probe_attach(const struct tmk_probe *probe);
/* The probe may still run until tracepoint_synchronize_unregister(). */
void tmk_probe_detach(const struct tmk_probe *probe);

/* All or none of a list, which ends with an empty entry. None runs afterwards. */
int tmk_probes_attach(const struct tmk_probe *probes);
void tmk_probes_detach(const struct tmk_probe *probes);

#endif
