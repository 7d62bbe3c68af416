/* SPDX-License-Identifier: GPL-2.0-only */
/* The Python module tidemark._native. tidemark/_native.pyi describes its functions. */
#ifndef TIDEMARK_NATIVE_H
#define TIDEMARK_NATIVE_H

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <tidemark.h>

#define TABLE_CAPSULE "tidemark_table"
#define STREAM_CAPSULE "arrow_array_stream"
/* A wait for the next batch looks for Ctrl-C this often. */
#define POLL_MS 50

PyMODINIT_FUNC PyInit__native(void);

PyObject *native_stream(PyObject *self, PyObject *args);
PyObject *native_schema(PyObject *self, PyObject *capsule);
PyObject *native_columns(PyObject *self, PyObject *capsule);
PyObject *native_next(PyObject *self, PyObject *args);

#endif
