// SPDX-License-Identifier: GPL-2.0-only
/* Captures and tables, as capsules. */
#include "native.h"

#define CAPTURE_CAPSULE "tidemark_capture"

/* A converter for "O&": a tuple of bytes to an array that ends in NULL. An empty one is NULL. */
static int to_strings(PyObject *tuple, void *result)
{
	const char ***strings = result;
	Py_ssize_t count;

	/* A later argument was wrong. */
	if (!tuple) {
		PyMem_Free(*strings);
		return 0;
	}
	count = PyTuple_Size(tuple);
	if (count <= 0)
		return !count;
	*strings = PyMem_Calloc(count + 1, sizeof(**strings));
	if (!*strings)
		return !!PyErr_NoMemory();
	for (Py_ssize_t i = 0; i < count; i++) {
		if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "y",
				 &(*strings)[i])) {
			PyMem_Free(*strings);
			return 0;
		}
	}
	return Py_CLEANUP_SUPPORTED;
}

/* The same for bytes or None. */
static int to_string(PyObject *bytes, void *result)
{
	return bytes == Py_None || PyArg_Parse(bytes, "y", result);
}

static void close_capture(PyObject *capsule)
{
	tidemark_close(PyCapsule_GetPointer(capsule, CAPTURE_CAPSULE));
}

static void close_table(PyObject *capsule)
{
	struct tidemark_table *table =
		PyCapsule_GetPointer(capsule, TABLE_CAPSULE);
	PyThreadState *thread = PyEval_SaveThread();

	tidemark_table_close(table);
	PyEval_RestoreThread(thread);
}

static PyObject *native_open(PyObject *self, PyObject *args)
{
	struct tidemark_options o = { .size = sizeof(o) };
	struct tidemark_capture *capture;
	const char *path = NULL;
	PyThreadState *thread;
	int ret;

	if (!PyArg_ParseTuple(args, "O&KO&O&O&O&O&O&O&ii", to_string, &path,
			      &o.flags, to_strings, &o.aux, to_strings,
			      &o.aux_config, to_string, &o.kallsyms, to_string,
			      &o.vmlinux, to_string, &o.symfs, to_string,
			      &o.build_id_cache, to_string, &o.ignore, &o.jobs,
			      &o.min_core_mhz))
		return NULL;
	thread = PyEval_SaveThread();
	ret = tidemark_open(path, &o, &capture);
	PyEval_RestoreThread(thread);
	PyMem_Free((void *)o.aux);
	PyMem_Free((void *)o.aux_config);
	return Py_BuildValue(
		"Niy", PyCapsule_New(capture, CAPTURE_CAPSULE, close_capture),
		-ret, tidemark_capture_error(capture));
}

static PyObject *native_query(PyObject *self, PyObject *args)
{
	struct tidemark_request r = { .size = sizeof(r) };
	struct tidemark_capture *capture = NULL;
	struct tidemark_table *table;
	PyObject *capsule;
	int ret;

	if (!PyArg_ParseTuple(
		    args, "OsKO&O&O&dO&O&O&O&O&O&O&", &capsule, &r.table,
		    &r.flags, to_string, &r.fields, to_string, &r.by, to_string,
		    &r.sort, &r.percent_limit, to_string, &r.pid, to_string,
		    &r.tid, to_string, &r.comm, to_string, &r.cpu, to_string,
		    &r.time, to_strings, &r.cgroup, to_strings, &r.event))
		return NULL;
	if (capsule != Py_None)
		capture = PyCapsule_GetPointer(capsule, CAPTURE_CAPSULE);
	ret = tidemark_query(capture, &r, &table);
	PyMem_Free((void *)r.cgroup);
	PyMem_Free((void *)r.event);
	return Py_BuildValue("Niy",
			     PyCapsule_New(table, TABLE_CAPSULE, close_table),
			     -ret, tidemark_table_error(table));
}

static PyObject *native_info(PyObject *self, PyObject *capsule)
{
	struct tidemark_capture *capture =
		PyCapsule_GetPointer(capsule, CAPTURE_CAPSULE);

	return capture ? Py_BuildValue("yL", tidemark_capture_host(capture),
				       (long long)tidemark_capture_wall_time(
					       capture)) :
			 NULL;
}

static PyObject *native_note(PyObject *self, PyObject *args)
{
	const struct tidemark_note *note;
	PyObject *capsule;
	Py_ssize_t index;

	if (!PyArg_ParseTuple(args, "On", &capsule, &index))
		return NULL;
	if (PyCapsule_IsValid(capsule, CAPTURE_CAPSULE))
		note = tidemark_capture_note(
			PyCapsule_GetPointer(capsule, CAPTURE_CAPSULE), index);
	else if (PyCapsule_IsValid(capsule, TABLE_CAPSULE))
		note = tidemark_table_note(
			PyCapsule_GetPointer(capsule, TABLE_CAPSULE), index);
	else
		return PyErr_Format(PyExc_TypeError,
				    "not a capture or a table");
	return note ? Py_BuildValue("IiKy", note->kind, note->cpu, note->count,
				    note->text) :
		      Py_BuildValue("");
}

static PyObject *native_summary(PyObject *self, PyObject *capsule)
{
	struct tidemark_table *table =
		PyCapsule_GetPointer(capsule, TABLE_CAPSULE);
	const struct tidemark_summary *rows =
		table ? tidemark_table_summary(table) : NULL;

	if (!rows)
		return table ? PyErr_Format(PyExc_ValueError,
					    "the table has not ended") :
			       NULL;
	return Py_BuildValue("KKK", rows->exact, rows->ambiguous,
			     rows->unknown);
}

static PyObject *native_version(PyObject *self, PyObject *unused)
{
	return PyUnicode_FromString(tidemark_version());
}

static PyMethodDef functions[] = {
	{ "open", native_open, METH_VARARGS, NULL },
	{ "query", native_query, METH_VARARGS, NULL },
	{ "info", native_info, METH_O, NULL },
	{ "note", native_note, METH_VARARGS, NULL },
	{ "summary", native_summary, METH_O, NULL },
	{ "version", native_version, METH_NOARGS, NULL },
	{ "stream", native_stream, METH_VARARGS, NULL },
	{ "schema", native_schema, METH_O, NULL },
	{ "columns", native_columns, METH_O, NULL },
	{ "next", native_next, METH_VARARGS, NULL },
	{}
};

static struct PyModuleDef module = { PyModuleDef_HEAD_INIT,
				     .m_name = "tidemark._native",
				     .m_methods = functions };

PyMODINIT_FUNC PyInit__native(void)
{
	return PyModuleDef_Init(&module);
}
