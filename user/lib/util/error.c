// SPDX-License-Identifier: GPL-2.0-only
#include "util/error.h"

#include <stdarg.h>

int tmk_fail(struct tmk_error *err, int code, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	g_vsnprintf(err->message, sizeof(err->message), fmt, args);
	va_end(args);
	err->code = code;
	return -code;
}

int tmk_fail_errno(struct tmk_error *err, const char *fmt, ...)
{
	int code = errno ? errno : EIO;
	g_autofree char *what = NULL;
	va_list args;

	va_start(args, fmt);
	what = g_strdup_vprintf(fmt, args);
	va_end(args);
	return tmk_fail(err, code, "%s: %s", what, g_strerror(code));
}
