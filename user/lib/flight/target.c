// SPDX-License-Identifier: GPL-2.0-only
#include "flight/target.h"

#include "flight/flight.h"
#include "flight/process.h"
#include "record/system.h"
#include "symbols/demangle.h"

#define MAX_DURATION_NS 1e12

/* What compilers put after the name of a function's copy or part. */
#define CLONE_SUFFIX \
	"^(\\.(cold|constprop|isra|llvm|lto_priv|part|__uniq|\\d+))*(@.*)?$"

struct search {
	struct tmk_targets *targets;
	GPtrArray *recorded; /* the paths of the recorded processes' files */
	GPtrArray *timed; /* the programs that have a timed function */
	bool is_running; /* the processes are running, so their files are known */
	struct tmk_error *err;
};

u64 tmk_parse_duration(const char *text)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	char *unit;
	double ns = g_ascii_strtod(text, &unit);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++, ns *= 1000)
		if (!strcmp(unit, units[i]))
			return ns >= 1 && ns <= MAX_DURATION_NS ?
				       (u64)(ns + 0.5) :
				       0;
	return 0;
}

/* NULL for a script, or another file that holds no code to probe. */
static struct tmk_program *try_open(struct search *s, const char *path)
{
	struct tmk_error ignored;

	return tmk_programs_open(s->targets->programs, path, &ignored);
}

static int list_recorded(struct search *s,
			 const struct tmk_record_options *options)
{
	g_autoptr(GArray) pids = tmk_system_parse_list(options->pids);
	char *path = options->command && !pids->len ?
			     g_find_program_in_path(options->command[0]) :
			     NULL;
	const struct tmk_program *program = path ? try_open(s, path) : NULL;
	const u32 *pid;

	if (path)
		g_ptr_array_add(s->recorded, path);
	if (program)
		tmk_process_list_libraries(program, s->recorded);
	tmk_array_for_each(pid, pids)
		tmk_process_list_files(*pid, s->recorded);
	if (pids->len && !s->recorded->len)
		return tmk_fail(s->err, ESRCH,
				"cannot read the mappings of process %s",
				options->pids);
	return 0;
}

static bool is_named(const struct tmk_symbol *symbol, const char *name)
{
	g_autofree char *plain = NULL;

	if (!symbol->is_code || symbol->is_ifunc || !*symbol->name ||
	    g_str_has_suffix(symbol->name, "@plt"))
		return false;
	if (g_str_has_prefix(symbol->name, name) &&
	    g_regex_match_simple(CLONE_SUFFIX, symbol->name + strlen(name),
				 G_REGEX_RAW, 0))
		return true;
	plain = tmk_demangle(symbol->name, false);
	return !g_strcmp0(plain, name);
}

/* On x86, Go keeps the goroutine in a register since 1.17, but not in assembly. */
static int check_go(const struct tmk_program *program,
		    const struct tmk_symbol *function, struct tmk_error *err)
{
	const struct tmk_symbol *symbol;

	if (!tmk_program_is_go(program, function->start) ||
	    tmk_system_machine() != EM_X86_64)
		return 0;
	tmk_array_for_each(symbol, program->symbols)
		if (g_str_has_suffix(symbol->name, ".abi0") &&
		    !g_str_has_suffix(function->name, ".abi0"))
			return 0;
	return tmk_fail(
		err, EOPNOTSUPP,
		"%s cannot be timed: it is Go assembly, or from before Go 1.17",
		function->name);
}

/* Returns 1 if @program has a function or USDT probe of that name, and else 0 or an error. */
static int add_sites(struct search *s, struct tmk_program *program,
		     const char *name, enum tmk_role role)
{
	g_autoptr(GArray) functions = tmk_array_new(struct tmk_symbol);
	GArray *sites = s->targets->sites;
	const struct tmk_symbol *symbol;
	int ret = 0;

	tmk_array_for_each(symbol, program->symbols)
		if (is_named(symbol, name))
			g_array_append_vals(functions, symbol, 1);
	if (!functions->len && !tmk_sites_add_usdt(sites, program, name, role))
		return 0;
	if (!functions->len && role == TMK_ROLE_ENTRY)
		return tmk_fail(
			s->err, TMK_EUSAGE,
			"'%s' is a USDT probe, which takes no time: name two, as START..END",
			name);
	if (!functions->len)
		return 1;
	if (role != TMK_ROLE_ANY_HIT)
		ret = check_go(program, (void *)functions->data, s->err);
	if (role != TMK_ROLE_ENTRY)
		return ret ?:
			       tmk_sites_add_entries(sites, program, functions, role, s->err) ?:
			       1;
	g_ptr_array_add(s->timed, program);
	return ret ?:
		       tmk_sites_add_calls(sites, program, functions, s->targets->returns, s->err) ?:
		       1;
}

static int search_files(struct search *s, const GPtrArray *paths,
			const char *name, enum tmk_role role)
{
	int ret = 0;

	for (unsigned int i = 0; !ret && i < paths->len; i++) {
		struct tmk_program *program = try_open(s, paths->pdata[i]);

		ret = program ? add_sites(s, program, name, role) : 0;
	}
	return ret;
}

static int add_point(struct search *s, const GPtrArray *paths, const char *name,
		     enum tmk_role role)
{
	int ret = search_files(s, paths, name, role);

	if (ret)
		return MIN(ret, 0);
	return tmk_fail(
		s->err, ENOENT,
		"%s has no function '%s', and no such USDT probe: it may be inlined or stripped, or be in a file to name as /PATH:FUNCTION",
		(char *)paths->pdata[0], name);
}

static int add_names(struct search *s, struct tmk_target *target,
		     const GPtrArray *paths, char *names)
{
	enum tmk_role role = target->min_ns ? TMK_ROLE_ENTRY : TMK_ROLE_ANY_HIT;
	char *dots = strstr(names, "..");
	int ret;

	target->is_timed = target->min_ns;
	if (!dots)
		return add_point(s, paths, names, role);
	/* Go has names such as main.glob..func1. */
	ret = search_files(s, paths, names, role);
	if (ret)
		return MIN(ret, 0);
	*dots = '\0';
	target->is_timed = true;
	if (!*names || !dots[2])
		return tmk_fail(s->err, TMK_EUSAGE,
				"--trigger takes START..END with both names");
	return add_point(s, paths, names, TMK_ROLE_START) ?:
		       add_point(s, paths, dots + 2, TMK_ROLE_END);
}

/* Cuts off ">TIME". A C++ template's name has a '>' too, but no digit follows that. */
static int cut_limit(char *text, u64 *min_ns, struct tmk_error *err)
{
	char *limit = strrchr(text, '>');

	if (!limit || !g_ascii_isdigit(limit[1]))
		return 0;
	*limit = '\0';
	*min_ns = tmk_parse_duration(limit + 1);
	if (*min_ns)
		return 0;
	return tmk_fail(
		err, TMK_EUSAGE,
		"--trigger takes a time with ns, us, ms or s, and not '%s'",
		limit + 1);
}

/* A Go name may have a slash too, and a C++ or USDT name a colon, but none has both. */
static int parse(struct search *s, struct tmk_target *target)
{
	g_autoptr(GPtrArray) named = g_ptr_array_new();
	g_autofree char *text = g_strdup(target->spec);
	int ret = cut_limit(text, &target->min_ns, s->err);
	char *colon = strchr(strchrnul(text, '/'), ':');

	if (ret)
		return ret;
	if (!colon && !s->recorded->len)
		return tmk_fail(
			s->err, TMK_EUSAGE,
			"without a command or -p, name the file too: --trigger /PATH:%s",
			target->spec);
	if (!colon)
		return add_names(s, target, s->recorded, text);
	*colon = '\0';
	if (!tmk_programs_open(s->targets->programs, text, s->err))
		return -s->err->code;
	g_ptr_array_add(named, text);
	return add_names(s, target, named, colon + 1);
}

static int add_target(struct search *s, const char *spec)
{
	struct tmk_targets *targets = s->targets;
	size_t site = targets->sites->len, known = targets->returns->len;
	unsigned int index = targets->count;
	int ret;

	if (index == TMK_MAX_TRIGGERS)
		return tmk_fail(s->err, TMK_EUSAGE,
				"--trigger can be given %d times at most",
				TMK_MAX_TRIGGERS);
	targets->list[targets->count++].spec = spec;
	ret = parse(s, &targets->list[index]);
	for (; site < targets->sites->len; site++)
		g_array_index(targets->sites, struct tmk_site, site).trigger =
			index;
	for (; known < targets->returns->len; known++)
		g_array_index(targets->returns, struct tmk_bpf_return, known)
			.trigger = index;
	return ret;
}

/* Whatever leaves a timed function may be caught in any file of its process. */
static void add_landings(struct search *s)
{
	GPtrArray *programs = s->targets->programs;

	for (unsigned int i = 0; !s->is_running && i < s->timed->len; i++)
		tmk_process_list_libraries(s->timed->pdata[i], s->recorded);
	for (unsigned int i = 0; i < s->recorded->len; i++)
		try_open(s, s->recorded->pdata[i]);
	for (unsigned int i = 0; i < programs->len; i++)
		tmk_sites_add_landings(s->targets->sites, programs->pdata[i]);
}

int tmk_targets_init(struct tmk_targets *targets, char **specs,
		     const struct tmk_record_options *options,
		     struct tmk_error *err)
{
	g_autoptr(GPtrArray) recorded = tmk_ptr_array_new(g_free);
	g_autoptr(GPtrArray) timed = g_ptr_array_new();
	struct search s = { targets, recorded, timed, options->pids, err };
	int ret;

	*targets = (struct tmk_targets){
		.programs = tmk_programs_create(),
		.sites = tmk_array_new(struct tmk_site),
		.returns = tmk_array_new(struct tmk_bpf_return),
	};
	if (!specs || !*specs)
		return 0;
	ret = list_recorded(&s, options);
	for (; !ret && *specs; specs++)
		ret = add_target(&s, *specs);
	if (!ret && timed->len)
		add_landings(&s);
	return ret;
}

void tmk_targets_deinit(struct tmk_targets *targets)
{
	g_ptr_array_unref(targets->programs);
	g_array_unref(targets->sites);
	g_array_unref(targets->returns);
}
