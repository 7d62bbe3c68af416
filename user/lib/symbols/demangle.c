// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/demangle.h"

#include <libiberty/demangle.h>

/* A suffix such as @plt is kept. */
char *tmk_demangle(const char *name, bool with_parameters)
{
	const char *suffix = strchrnul(name, '@');
	g_autofree char *mangled = NULL, *plain = NULL;

	if (!g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R"))
		return NULL;
	mangled = g_strndup(name, suffix - name);
	plain = cplus_demangle(
		mangled,
		DMGL_AUTO | (with_parameters ? DMGL_PARAMS | DMGL_ANSI : 0));
	return plain ? g_strconcat(plain, suffix, NULL) : NULL;
}

/* A constructor has several symbols, and the compiler adds clones after a dot. */
static bool differ(const struct tmk_symbol *a, const struct tmk_symbol *b)
{
	g_autofree char *left = g_strndup(a->name, strcspn(a->name, "."));
	g_autofree char *right = g_strndup(b->name, strcspn(b->name, "."));
	g_autofree char *full_left = NULL, *full_right = NULL;

	if (!strcmp(left, right))
		return false;
	full_left = tmk_demangle(left, true);
	full_right = tmk_demangle(right, true);
	return g_strcmp0(full_left, full_right) != 0;
}

void tmk_find_overloads(GArray *symbols)
{
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree struct tmk_symbol **firsts =
		g_new0(struct tmk_symbol *, symbols->len);
	struct tmk_symbol *all = (struct tmk_symbol *)symbols->data;

	for (size_t i = 0; i < symbols->len; i++) {
		char *name = all[i].is_code ? tmk_demangle(all[i].name, false) :
					      NULL;

		if (!name)
			continue;
		firsts[i] = g_hash_table_lookup(by_name, name) ?: &all[i];
		g_hash_table_insert(by_name, name, firsts[i]);
		if (!firsts[i]->is_overloaded)
			firsts[i]->is_overloaded = differ(firsts[i], &all[i]);
	}
	for (size_t i = 0; i < symbols->len; i++)
		all[i].is_overloaded = firsts[i] && firsts[i]->is_overloaded;
}

const char *tmk_symbol_name(struct tmk_names *names,
			    const struct tmk_symbol *symbol)
{
	g_autofree char *plain = NULL;
	const char **shown, *name;

	if (!symbol)
		return NULL;
	/* Threads that race here store the same pointer. */
	shown = (const char **)&symbol->shown;
	name = __atomic_load_n(shown, __ATOMIC_ACQUIRE);
	if (name)
		return name;
	plain = tmk_demangle(symbol->name, symbol->is_overloaded);
	name = tmk_names_intern(names, plain ?: symbol->name);
	__atomic_store_n(shown, name, __ATOMIC_RELEASE);
	return name;
}
