// SPDX-License-Identifier: GPL-2.0-only
/* Reads a stream into Python's own values, for a program that has no Arrow library. */
#include "native.h"

#define SCHEMA_CAPSULE "arrow_schema"

static void destroy_schema(PyObject *capsule)
{
	struct ArrowSchema *schema =
		PyCapsule_GetPointer(capsule, SCHEMA_CAPSULE);

	if (schema->release)
		schema->release(schema);
	free(schema);
}

PyObject *native_schema(PyObject *self, PyObject *capsule)
{
	struct ArrowArrayStream *stream =
		PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
	struct ArrowSchema *schema = stream ? malloc(sizeof(*schema)) : NULL;

	if (!schema)
		return stream ? PyErr_NoMemory() : NULL;
	stream->get_schema(stream, schema);
	return PyCapsule_New(schema, SCHEMA_CAPSULE, destroy_schema);
}

/* Takes @item. If that is NULL, after an error, the list is dropped. */
static void set_item(PyObject **list, Py_ssize_t index, PyObject *item)
{
	if (!item || PyList_SetItem(*list, index, item))
		Py_CLEAR(*list);
}

PyObject *native_columns(PyObject *self, PyObject *capsule)
{
	struct ArrowSchema *schema =
		PyCapsule_GetPointer(capsule, SCHEMA_CAPSULE);
	PyObject *names = schema ? PyList_New(schema->n_children) : NULL;

	for (int64_t i = 0; names && i < schema->n_children; i++)
		set_item(&names, i,
			 PyUnicode_FromString(schema->children[i]->name));
	return names;
}

static PyObject *value_at(const struct ArrowArray *column, char format,
			  int64_t row)
{
	const uint8_t *valid = column->buffers[0];
	const int32_t *offsets = column->buffers[1];
	const void *values = column->buffers[1];

	if (!(valid[row / 8] >> row % 8 & 1))
		return Py_BuildValue("");
	switch (format) {
	case 'u':
		return PyUnicode_FromStringAndSize(
			(const char *)column->buffers[2] + offsets[row],
			offsets[row + 1] - offsets[row]);
	case 'g':
		return PyFloat_FromDouble(((const double *)values)[row]);
	default:
		/* The library's signed numbers are never negative. */
		return PyLong_FromUnsignedLongLong(
			((const uint64_t *)values)[row]);
	}
}

static PyObject *list_columns(struct ArrowArrayStream *stream,
			      const struct ArrowArray *batch)
{
	PyObject *columns = PyList_New(batch->n_children);
	struct ArrowSchema schema;

	stream->get_schema(stream, &schema);
	for (int64_t i = 0; columns && i < batch->n_children; i++) {
		PyObject *values = PyList_New(batch->length);

		for (int64_t row = 0; values && row < batch->length; row++)
			set_item(&values, row,
				 value_at(batch->children[i],
					  *schema.children[i]->format, row));
		set_item(&columns, i, values);
	}
	schema.release(&schema);
	return columns;
}

PyObject *native_next(PyObject *self, PyObject *args)
{
	struct ArrowArrayStream *stream;
	PyObject *capsule, *columns;
	struct ArrowArray batch;
	int wants_values, ret;

	if (!PyArg_ParseTuple(args, "Op", &capsule, &wants_values))
		return NULL;
	stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
	if (!stream)
		return NULL;
	ret = stream->get_next(stream, &batch);
	if (PyErr_CheckSignals())
		columns = NULL;
	else if (ret || !batch.release)
		columns = Py_BuildValue("");
	else
		columns = wants_values ? list_columns(stream, &batch) :
					 PyList_New(0);
	if (!ret && batch.release)
		batch.release(&batch);
	return columns ? Py_BuildValue("Niy", columns, ret,
				       ret ? stream->get_last_error(stream) :
					     NULL) :
			 NULL;
}
