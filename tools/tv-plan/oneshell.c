/* Under .ONESHELL, make takes the blanks and @, - and + off the inner lines of a recipe, but only for shells
 * that it knows by name. So tv-plan does that itself. Make does not say that the text is a recipe, and a
 * script that it runs may exec tv-plan too, with text that must stay as it is. */
#include "tv-plan/planner.h"

#include "base/glob.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PREFIXES "@-+"
#define BLANKS " \t"
#define MAX_INCLUDE_DEPTH 8
/* The process that make has started as its shell. Whatever that goes on to exec is no longer the shell. */
#define SHELL_PROCESS "TV_PLAN_SHELL_PID"

struct makefiles {
    struct tv_context context;
    struct tv_arena *arena;
    bool has_oneshell;
    bool names_planner;
};

static bool parent_is_make(void)
{
    char link[32];
    char program[PATH_MAX] = "";
    (void)snprintf(link, sizeof link, "/proc/%d/exe", (int)getppid());
    if (readlink(link, program, sizeof program - 1) < 0) return false;
    return strcmp(basename(program), "make") == 0 || strcmp(basename(program), "gmake") == 0;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* NULL if it cannot be read, or is a pipe, which must not be. */
static char *read_text(struct makefiles *makefiles, const char *path, size_t *n_bytes)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    struct tv_error ignored;
    struct stat info;
    if (stat(path, &info) || !S_ISREG(info.st_mode) ||
        tv_input_read_file(&makefiles->context, path, &text, &ignored) != TV_OK)
        return NULL;
    *n_bytes = text.size;
    return tv_bytes_keep(&text, makefiles->arena);
}

static bool read_makefile(struct makefiles *makefiles, const char *path, size_t depth);

/* A line of a makefile, or a word of make's command line. */
static void read_line(struct makefiles *makefiles, char *line, size_t depth)
{
    line += strspn(line, " ");
    if (*line == '#' || *line == '\t') return;
    makefiles->has_oneshell |= starts_with(line, ".ONESHELL");
    makefiles->names_planner |= strstr(line, "SHELL") && strstr(line, tv_plan_command.name);
    if (!starts_with(line + (*line == '-' || *line == 's'), "include ") || depth == MAX_INCLUDE_DEPTH) return;
    for (const char *word; (word = strsep(&line, BLANKS));) {
        const char **paths = NULL;
        size_t n_paths = 0;
        struct tv_error ignored;
        if (tv_glob(makefiles->arena, word, &paths, &n_paths, &ignored) != TV_OK) continue;
        for (size_t i = 0; i < n_paths; i++)
            read_makefile(makefiles, paths[i], depth + 1);
    }
}

static bool read_makefile(struct makefiles *makefiles, const char *path, size_t depth)
{
    size_t n_bytes = 0;
    char *text = read_text(makefiles, path, &n_bytes);
    if (!text) return false;
    for (char *line; (line = strsep(&text, "\n"));)
        read_line(makefiles, line, depth);
    return true;
}

/* The file that a word of make's command line names as a makefile, or NULL. */
static const char *named_makefile(const char *before, const char *word)
{
    if (starts_with(word, "--file=") || starts_with(word, "--makefile=")) return strchr(word, '=') + 1;
    if (strcmp(before, "--file") == 0 || strcmp(before, "--makefile") == 0) return word;
    if (before[0] == '-' && before[1] != '-' && before[strlen(before) - 1] == 'f') return word;
    return starts_with(word, "-f") && word[2] ? word + 2 : NULL;
}

static bool makefiles_say_so(struct tv_arena *arena)
{
    static const char *const usual_names[] = {"GNUmakefile", "makefile", "Makefile"};
    struct makefiles makefiles = {.arena = arena};
    struct tv_error ignored;
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/%d/cmdline", (int)getppid());
    size_t n_bytes = 0;
    char *const words =
        tv_context_init(&makefiles.context, &ignored) == TV_OK ? read_text(&makefiles, path, &n_bytes) : NULL;
    const char *before = "";
    bool found = false;
    for (size_t at = 0; words && at < n_bytes; before = words + at, at += strlen(before) + 1) {
        const char *const makefile = named_makefile(before, words + at);
        found |= makefile != NULL;
        if (makefile) read_makefile(&makefiles, makefile, 0);
        read_line(&makefiles, words + at, MAX_INCLUDE_DEPTH);
    }
    for (size_t i = 0; !found && i < TV_COUNT(usual_names); i++)
        found = read_makefile(&makefiles, usual_names[i], 0);
    /* A recursive make gets the variables of the first one's command line in this. */
    const char *const flags = getenv("MAKEFLAGS");
    makefiles.names_planner |= flags && strstr(flags, "SHELL") && strstr(flags, tv_plan_command.name);
    tv_context_release(&makefiles.context);
    return makefiles.has_oneshell && makefiles.names_planner;
}

/* For makefiles that only make can read, as where a variable names an included one: whether the text makes
 * sense only without its prefixes. */
static bool text_says_so(struct tv_arena *arena, const char *text, const char *stripped)
{
    struct tv_script script;
    struct tv_error ignored;
    if (tv_script_scan(arena, text, &script, &ignored) != TV_OK)
        return tv_script_scan(arena, stripped, &script, &ignored) == TV_OK;
    for (const struct tv_shell_pipeline *pipeline = script.pipelines; pipeline; pipeline = pipeline->next)
        for (const struct tv_shell_command *command = pipeline->commands; command; command = command->next)
            if (strspn(text + command->span.start, PREFIXES) > 0) return true;
    return false;
}

static const char *strip(struct tv_arena *arena, const char *from)
{
    char *const stripped = tv_arena_array(arena, strlen(from) + 1, 1);
    for (char *to = stripped; to && *from;) {
        const char c = *to++ = *from++;
        if (c == '\\' && *from) *to++ = *from++;
        if (c == '\n') from += strspn(from, BLANKS PREFIXES);
    }
    return stripped;
}

tv_status tv_planner_strip_recipe(struct tv_arena *arena, const char **text, struct tv_error *err)
{
    if (!getenv("MAKELEVEL") || !parent_is_make()) return TV_OK;
    const char *const shell = getenv(SHELL_PROCESS), *const self =
                                                         tv_arena_printf(arena, "%d", (int)getpid());
    TV_NEED(self, err);
    if (shell && strcmp(shell, self) == 0) return TV_OK;
    const char *const stripped = strip(arena, *text);
    TV_NEED(stripped && setenv(SHELL_PROCESS, self, 1) == 0, err);
    if (strcmp(stripped, *text) != 0 && (makefiles_say_so(arena) || text_says_so(arena, *text, stripped)))
        *text = stripped;
    return TV_OK;
}
