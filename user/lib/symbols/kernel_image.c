// SPDX-License-Identifier: GPL-2.0-only
#include <sys/utsname.h>

#include "symbols/debug.h"
#include "symbols/kernel_image.h"

#include "symbols/kallsyms.h"
#include "symbols/kernel_fit.h"
#include "symbols/lines.h"
#include "symbols/module_plt.h"
#include "symbols/namesakes.h"
#include "util/file.h"
#include "util/text.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"
#define NAMES_CHUNK_SIZE 4096

static int load_kallsyms(struct tmk_kernel_image *image, struct tmk_file *file,
			 struct tmk_error *err)
{
	int ret;

	if (!file)
		return -EIO;
	ret = tmk_kallsyms_read(file, image->kernel.symbols, image->texts, err);
	if (ret)
		g_array_set_size(image->kernel.symbols, 0);
	tmk_file_close(file);
	return ret;
}

static void relocate(GArray *symbols, u64 shift)
{
	struct tmk_symbol *symbol;

	if (!shift)
		return;
	tmk_array_for_each(symbol, symbols) {
		/* Modules land anywhere, and per-CPU offsets do not move. */
		if (symbol->module)
			*symbol = (struct tmk_symbol){ .name = "" };
		if (!(symbol->start >> 63))
			continue;
		symbol->start += shift;
		symbol->end += symbol->end ? shift : 0;
	}
}

/* The user's list replaces the capture's own symbols, and must agree with them. */
static int use_kallsyms(struct tmk_kernel_image *image, const char *path,
			const struct tmk_witness *witness, int machine,
			struct tmk_error *err)
{
	GArray *symbols = image->kernel.symbols;
	g_autoptr(GArray) saved = g_array_copy(symbols);
	int ret = load_kallsyms(image, tmk_file_open_input(path, "", err), err);
	const char *sign;

	if (ret)
		return ret;
	sign = tmk_kernel_other_machine(symbols, machine);
	if (sign)
		return tmk_fail(
			err, EINVAL,
			"%s: of another kernel build: it is for %s, and the capture is of another architecture",
			path, sign);
	sign = tmk_kernel_misfit(symbols, witness);
	if (sign)
		return tmk_fail(err, EINVAL, "%s: of another kernel build: %s",
				path, sign);
	relocate(symbols, tmk_kernel_shift(symbols, witness));
	sign = tmk_kernel_moved_function(saved, symbols);
	if (sign)
		return tmk_fail(
			err, EINVAL,
			"%s: of another kernel build: the capture has %s at another address",
			path, sign);
	return 0;
}

static void add_text(struct tmk_kernel_image *image, const struct tmk_elf *elf,
		     u64 shift)
{
	const struct tmk_region *loaded;

	tmk_array_for_each(loaded, elf->regions) {
		struct tmk_region region = *loaded;

		region.address += shift;
		if (loaded->address >> 63)
			g_array_append_val(image->kernel.text, region);
	}
}

/* @path names image->vmlinux in messages. */
static int use_vmlinux(struct tmk_kernel_image *image, const char *path,
		       const struct tmk_witness *witness, bool with_text,
		       struct tmk_error *err)
{
	g_autoptr(GArray) symbols = tmk_array_new(struct tmk_symbol);
	u64 shift;

	if (!image->vmlinux)
		return -EIO;
	if (witness->build_id &&
	    !tmk_build_ids_match(witness->build_id, image->vmlinux->build_id))
		return tmk_fail(
			err, EINVAL,
			"%s: of another kernel build: its build id is %s, and the capture's is %s",
			path, image->vmlinux->build_id ?: "missing",
			witness->build_id);

	if (!tmk_elf_add_symbols(image->vmlinux, symbols))
		return tmk_fail(
			err, ENODATA,
			"%s: stripped of its symbols; use the vmlinux of the debug package",
			path);
	shift = tmk_kernel_shift(symbols, witness);
	relocate(symbols, shift);
	if (!image->kernel.symbols->len)
		g_array_append_vals(image->kernel.symbols, symbols->data,
				    symbols->len);
	/* The running kernel patches itself, so a copy of that is better. */
	if (with_text && !image->kernel.text->len)
		add_text(image, image->vmlinux, shift);
	tmk_symtab_finish(symbols);
	image->variables = g_steal_pointer(&symbols);
	image->shift = shift;
	image->program =
		(struct tmk_program){ "vmlinux", image->vmlinux->build_id,
				      image->vmlinux->text.address, false };
	return 0;
}

static void use_saved_kcore(struct tmk_kernel_image *image, const char *path,
			    struct tmk_witness *witness,
			    struct tmk_notes *notes)
{
	struct tmk_error err;

	image->kcore = tmk_elf_open(path, &err);
	if (!image->kcore) {
		tmk_note_unreadable(notes, &err);
		return;
	}
	add_text(image, image->kcore, 0);
	witness->build_id = witness->build_id ?: image->kcore->build_id;
}

static void load_saved_kallsyms(struct tmk_kernel_image *image,
				const char *path, struct tmk_notes *notes)
{
	struct tmk_error err;

	if (path && load_kallsyms(image, tmk_file_open(path, &err), &err))
		tmk_note_unreadable(notes, &err);
}

static void fit_saved_kallsyms(struct tmk_kernel_image *image, const char *path,
			       struct tmk_witness *witness,
			       struct tmk_notes *notes)
{
	GArray *symbols = image->kernel.symbols;
	const struct tmk_symbol *start;

	if (symbols->len && tmk_kernel_misfit(symbols, witness)) {
		tmk_note_damage(notes, "%s: of another kernel build; not used",
				path);
		g_array_set_size(symbols, 0);
	}
	relocate(symbols, tmk_kernel_shift(symbols, witness));
	start = witness->address ? NULL : tmk_symtab_named(symbols, "_stext");
	if (start) {
		witness->symbol = "_stext";
		witness->address = start->start;
	}
}

/* `perf record` leaves a copy of kallsyms in its cache, under the build id. */
static char *find_cached_kallsyms(const char *cache, const char *build_id)
{
	g_autofree char *path = NULL;

	if (!cache || !build_id)
		return NULL;
	path = g_build_filename(cache, TMK_KERNEL_DSO, build_id, "kallsyms",
				NULL);
	return g_file_test(path, G_FILE_TEST_IS_REGULAR) ?
		       g_steal_pointer(&path) :
		       NULL;
}

static bool is_running(const struct tmk_sideband *sideband,
		       const char *build_id)
{
	g_autofree char *notes = NULL, *hex = NULL;
	struct utsname system;
	size_t size = 0;

	if (!build_id)
		return sideband->host && !tmk_sideband_is_foreign(sideband) &&
		       !uname(&system) &&
		       !g_strcmp0(system.release, sideband->release);
	g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL);
	hex = tmk_hex(notes, size);
	return strstr(hex, build_id);
}

/* Without a build id, only its address shows that the kernel is the same. */
static void use_running_kernel(struct tmk_kernel_image *image,
			       const struct tmk_witness *witness,
			       struct tmk_notes *notes)
{
	static const char path[] = RUNNING_KALLSYMS;
	GArray *symbols = image->kernel.symbols;
	struct tmk_error err;

	if (load_kallsyms(image, tmk_file_open_input(path, "", &err), &err))
		tmk_note_if_exhausted(notes, &err);
	else if (!witness->build_id && tmk_kernel_shift(symbols, witness))
		g_array_set_size(symbols, 0);
	else
		image->cached_kallsyms = g_strdup(path);
}

/* Its text is not used: the kernel that ran had patched its own. */
static void use_installed_vmlinux(struct tmk_kernel_image *image,
				  const char *release,
				  const struct tmk_witness *witness,
				  struct tmk_notes *notes)
{
	const char *id = witness->build_id;
	g_autofree char *list = g_strdup_printf(
		TMK_DEBUG_ROOT
		"/.build-id/%.2s/%s.debug\n" TMK_DEBUG_ROOT
		"/boot/vmlinux-%s\n" TMK_DEBUG_ROOT
		"/lib/modules/%s/vmlinux\n/lib/modules/%s/build/vmlinux\n/boot/vmlinux-%s\n%s/.build-id/%.2s/%s/elf",
		id, id + 2, release, release, release, release,
		image->paths.build_id_cache, id, id + 2);
	g_auto(GStrv) paths = g_strsplit(list, "\n", 0);
	struct tmk_error err;

	for (char **path = paths; *path; path++) {
		image->vmlinux = tmk_elf_open(*path, &err);
		if (!use_vmlinux(image, *path, witness, false, &err))
			return;
		tmk_note_if_exhausted(notes, &err);
		g_clear_pointer(&image->vmlinux, tmk_elf_close);
	}
	if (image->paths.uses_debuginfod)
		image->vmlinux = tmk_debuginfod_open(id, true);
	if (use_vmlinux(image, id, witness, false, &err))
		g_clear_pointer(&image->vmlinux, tmk_elf_close);
}

int tmk_kernel_image_init(struct tmk_kernel_image *image,
			  const struct tmk_kernel_paths *paths,
			  const struct tmk_sideband *sideband,
			  struct tmk_notes *notes, struct tmk_error *err)
{
	/* What is found also serves to check a list that the user gives. */
	bool searches = !paths->saved_kallsyms && !paths->vmlinux;
	struct tmk_witness witness = {};
	int ret = 0;

	*image = (struct tmk_kernel_image){
		.paths = *paths,
		.kernel.symbols = tmk_array_new(struct tmk_symbol),
		.texts = tmk_ptr_array_new(g_free),
		.kernel.text = tmk_array_new(struct tmk_region),
		.stubs = tmk_array_new(struct tmk_symbol),
		.names = g_string_chunk_new(NAMES_CHUNK_SIZE),
	};
	load_saved_kallsyms(image, paths->saved_kallsyms, notes);
	tmk_witness_ask_perf(sideband, &witness);
	if (paths->saved_kcore)
		use_saved_kcore(image, paths->saved_kcore, &witness, notes);
	if (searches)
		image->cached_kallsyms = find_cached_kallsyms(
			paths->build_id_cache, witness.build_id);
	load_saved_kallsyms(image, image->cached_kallsyms, notes);
	if (searches && !image->cached_kallsyms && witness.address &&
	    is_running(sideband, witness.build_id))
		use_running_kernel(image, &witness, notes);
	fit_saved_kallsyms(image,
			   paths->saved_kallsyms ?: image->cached_kallsyms,
			   &witness, notes);

	if (witness.build_id && !paths->vmlinux &&
	    ((searches && !paths->kallsyms && !image->kernel.symbols->len) ||
	     (paths->wants_vmlinux && witness.address)))
		use_installed_vmlinux(image, sideband->release ?: "", &witness,
				      notes);
	if (!g_strcmp0(paths->kallsyms, RUNNING_KALLSYMS) && witness.build_id &&
	    !is_running(sideband, witness.build_id))
		ret = tmk_fail(
			err, EINVAL,
			"%s: of another kernel build: the running kernel does not have the capture's build id, %s",
			paths->kallsyms, witness.build_id);
	else if (paths->kallsyms)
		ret = use_kallsyms(image, paths->kallsyms, &witness,
				   sideband->machine, err);
	if (!ret && paths->vmlinux) {
		image->vmlinux = tmk_elf_open(paths->vmlinux, err);
		ret = use_vmlinux(image, paths->vmlinux, &witness, true, err);
	}
	g_array_append_vals(image->kernel.text, sideband->new_text->data,
			    sideband->new_text->len);
	tmk_array_sort(image->kernel.text);
	tmk_symtab_finish(image->kernel.symbols);
	image->namesakes =
		tmk_separate_namesakes(image->kernel.symbols, sideband->names);
	if (sideband->machine == EM_AARCH64)
		tmk_module_plt_find(&image->kernel, image->stubs, image->names);
	return ret;
}

void tmk_kernel_image_deinit(struct tmk_kernel_image *image)
{
	g_clear_pointer(&image->kernel.symbols, g_array_unref);
	g_clear_pointer(&image->kernel.text, g_array_unref);
	g_clear_pointer(&image->variables, g_array_unref);
	g_clear_pointer(&image->lines, tmk_lines_table_destroy);
	tmk_elf_close(image->vmlinux);
	tmk_elf_close(image->kcore);
	g_clear_pointer(&image->texts, g_ptr_array_unref);
	g_clear_pointer(&image->names, g_string_chunk_free);
	g_clear_pointer(&image->stubs, g_array_unref);
	g_free(image->namesakes);
	g_free(image->cached_kallsyms);
}
