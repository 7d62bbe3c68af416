/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TMK_TRACEPOINT_H
#define TMK_TRACEPOINT_H

int tmk_tracepoint_attach(const char *name, void *probe);

/* The probe may still run until tracepoint_synchronize_unregister(). */
void tmk_tracepoint_detach(const char *name, void *probe);

#endif /* TMK_TRACEPOINT_H */
