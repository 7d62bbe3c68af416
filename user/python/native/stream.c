// SPDX-License-Identifier: GPL-2.0-only
/*
 * The library's Arrow stream, wrapped so that a reader which is written in C still
 * lets other threads run, stops at Ctrl-C, and gets its warnings.
 */
#include "native.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

struct wrapper {
	struct ArrowArrayStream inner;
	struct tidemark_table *table; /* @inner keeps it alive */
	PyObject *at_end;
	char *error; /* that @at_end raised, or NULL */
	bool watches_interrupts;
	unsigned int interrupts; /* before it began */
};

/*
 * Python runs its handlers only on the main thread, between two of its own
 * instructions. So while a stream is read, this handler sees SIGINT first.
 */
static pthread_mutex_t watch_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction python_action;
static atomic_uint interrupts;
static unsigned int watchers;

static void on_interrupt(int number)
{
	interrupts++;
	python_action.sa_handler(number);
}

static void watch(struct wrapper *w, bool is_on)
{
	struct sigaction now;

	if (w->watches_interrupts == is_on)
		return;
	pthread_mutex_lock(&watch_lock);
	w->watches_interrupts = is_on;
	w->interrupts = interrupts;
	watchers += is_on ? 1 : -1;
	sigaction(SIGINT, NULL, &now);
	if (!watchers && now.sa_handler == on_interrupt) {
		sigaction(SIGINT, &python_action, NULL);
	} else if (is_on && watchers == 1 && !(now.sa_flags & SA_SIGINFO) &&
		   now.sa_handler != SIG_DFL && now.sa_handler != SIG_IGN &&
		   now.sa_handler != on_interrupt) {
		python_action = now;
		now.sa_handler = on_interrupt;
		sigaction(SIGINT, &now, NULL);
	}
	pthread_mutex_unlock(&watch_lock);
}

static bool is_ready(const struct wrapper *w, int timeout_ms)
{
	if (w->watches_interrupts && interrupts != w->interrupts)
		tidemark_cancel(w->table);
	return tidemark_wait(w->table, timeout_ms);
}

/* The reader may or may not hold the GIL. */
static void wait_without_gil(const struct wrapper *w)
{
	PyGILState_STATE state = PyGILState_Ensure();
	PyThreadState *thread = PyEval_SaveThread();

	while (!is_ready(w, POLL_MS))
		continue;
	PyEval_RestoreThread(thread);
	PyGILState_Release(state);
}

static char *take_exception(void)
{
	PyObject *type, *value, *traceback, *text;
	const char *message;
	char *copy;

	PyErr_Fetch(&type, &value, &traceback);
	if (PyErr_GivenExceptionMatches(type, PyExc_KeyboardInterrupt))
		PyErr_SetInterrupt();
	text = value ? PyObject_Str(value) : NULL;
	message = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
	copy = strdup(message && *message ? message : "interrupted");
	PyErr_Clear();
	Py_XDECREF(type);
	Py_XDECREF(value);
	Py_XDECREF(traceback);
	Py_XDECREF(text);
	return copy;
}

/* Returns an errno if the callback raises, as a warning does that is made an error. */
static int end(struct wrapper *w)
{
	PyGILState_STATE state = PyGILState_Ensure();
	PyObject *result = w->at_end ? PyObject_CallNoArgs(w->at_end) : NULL;

	if (PyErr_Occurred())
		w->error = take_exception();
	Py_XDECREF(result);
	Py_CLEAR(w->at_end);
	PyGILState_Release(state);
	return w->error ? EIO : 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
	struct wrapper *w = stream->private_data;
	int ret;

	if (!is_ready(w, 0))
		wait_without_gil(w);
	ret = w->inner.get_next(&w->inner, out);
	if (ret || !out->release)
		watch(w, false);
	return ret || out->release ? ret : end(w);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
	struct wrapper *w = stream->private_data;

	return w->inner.get_schema(&w->inner, out);
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
	struct wrapper *w = stream->private_data;

	return w->error ?: w->inner.get_last_error(&w->inner);
}

static void release(struct ArrowArrayStream *stream)
{
	struct wrapper *w = stream->private_data;
	PyGILState_STATE state;

	stream->release = NULL;
	watch(w, false);
	w->inner.release(&w->inner);
	if (w->at_end && Py_IsInitialized()) {
		state = PyGILState_Ensure();
		Py_DECREF(w->at_end);
		PyGILState_Release(state);
	}
	free(w->error);
	free(w);
}

static void destroy_stream(PyObject *capsule)
{
	struct ArrowArrayStream *stream =
		PyCapsule_GetPointer(capsule, STREAM_CAPSULE);

	if (stream->release)
		stream->release(stream);
	free(stream);
}

PyObject *native_stream(PyObject *self, PyObject *args)
{
	struct ArrowArrayStream *stream;
	struct tidemark_table *table;
	PyObject *capsule, *at_end;
	struct wrapper *w;
	int watches;

	if (!PyArg_ParseTuple(args, "OOp", &capsule, &at_end, &watches))
		return NULL;
	table = PyCapsule_GetPointer(capsule, TABLE_CAPSULE);
	if (!table)
		return NULL;
	stream = malloc(sizeof(*stream));
	w = calloc(1, sizeof(*w));
	if (!stream || !w || tidemark_stream(table, &w->inner)) {
		free(stream);
		free(w);
		return PyErr_Format(PyExc_OSError,
				    "cannot make a stream of the table");
	}
	w->table = table;
	w->at_end = Py_NewRef(at_end);
	watch(w, watches);
	*stream = (struct ArrowArrayStream){ get_schema, get_next,
					     get_last_error, release, w };
	return PyCapsule_New(stream, STREAM_CAPSULE, destroy_stream);
}
