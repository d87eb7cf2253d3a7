/* With -c, tv-plan stands in for bash, and so takes bash's options among its own. */
#include "tv-plan/planner.h"

#define OWN_LETTERS "cqj"
#define BASH_LETTERS "abefhiklmnprstuvxBCDEHPToO"

static const struct long_option {
    const char *name;
    bool has_value;
} long_options[] = {
    {"debug", false},      {"debugger", false}, {"dump-po-strings", false}, {"dump-strings", false},
    {"init-file", true},   {"login", false},    {"noediting", false},       {"noprofile", false},
    {"norc", false},       {"posix", false},    {"pretty-print", false},    {"rcfile", true},
    {"restricted", false}, {"verbose", false},
};

struct sorter {
    struct tv_arena *arena;
    char *const *argv;   /* what is left, up to its NULL */
    struct tv_bytes own; /* of char * */
    bool has_commands;
    bool is_for_bash; /* one of bash's options has been met that the table of options lacks */
};

static void add_word(struct sorter *sorter, const char *word)
{
    sorter->own.failed |= !word;
    tv_bytes_add(&sorter->own, &word, sizeof word);
}

static void add_for_bash(struct sorter *sorter, const char *word)
{
    add_word(sorter, "--bash");
    add_word(sorter, word);
    sorter->is_for_bash = true;
}

/* Bash takes these with one dash too. */
static const struct long_option *find_long(const char *word)
{
    for (size_t i = 0; word[0] == '-' && i < TV_COUNT(long_options); i++)
        if (strcmp(word + 1 + (word[1] == '-'), long_options[i].name) == 0) return &long_options[i];
    return NULL;
}

/* As in bash, each letter that takes a value takes the next word that is left. */
static void sort_letters(struct sorter *sorter, const char *word)
{
    for (const char *letter = word + 1; *letter; letter++) {
        const char *const value = strchr("joO", *letter) && *sorter->argv ? *sorter->argv++ : NULL;
        const bool in_table = word[0] == '-' && strchr(TV_SHELL_FLAGS "o", *letter) && !sorter->is_for_bash;
        const bool is_own = strchr(OWN_LETTERS, *letter) || in_table;
        void (*const add)(struct sorter *, const char *) = is_own ? add_word : add_for_bash;
        add(sorter, tv_arena_printf(sorter->arena, "%c%c", is_own ? '-' : word[0], *letter));
        if (value) add(sorter, value);
        sorter->has_commands |= *letter == 'c';
    }
}

static void find_value(void *word, const struct tv_option *option, bool shared)
{
    (void)shared;
    const char **const name = word;
    if (*name && option->kind != TV_OPT_FLAG && strcmp(*name, option->name) == 0) *name = NULL;
}

static bool takes_value(const char *word)
{
    const char *name = word + 2;
    if (word[1] == '-') tv_command_options(&tv_plan_command, find_value, (void *)&name);
    return !name;
}

static void sort_options(struct sorter *sorter)
{
    for (const char *word; (word = *sorter->argv) && (word[0] == '-' || word[0] == '+');) {
        sorter->argv++;
        if (strcmp(word, "--") == 0 || strcmp(word, "-") == 0) return;
        const struct long_option *const of_bash = find_long(word);
        if (of_bash) {
            add_for_bash(sorter, word);
            if (of_bash->has_value && *sorter->argv) add_for_bash(sorter, *sorter->argv++);
        } else if (word[1 + strspn(word + 1, OWN_LETTERS BASH_LETTERS)] == '\0') {
            sort_letters(sorter, word);
        } else {
            add_word(sorter, word);
            if (takes_value(word) && *sorter->argv) add_word(sorter, *sorter->argv++);
        }
    }
}

bool tv_planner_sort_words(struct tv_arena *arena, int *argc, char ***argv)
{
    if (*argc == 0) return true;
    struct sorter sorter = {.arena = arena, .argv = *argv};
    add_word(&sorter, *sorter.argv++);
    sort_options(&sorter);
    /* As in a shell, the commands end the options. */
    add_word(&sorter, "--");
    while (*sorter.argv)
        add_word(&sorter, *sorter.argv++);
    char **const sorted =
        sorter.own.failed ? NULL : tv_arena_copy(arena, sorter.own.data, sorter.own.size, 1);
    if (sorted && sorter.has_commands) {
        *argc = (int)(sorter.own.size / sizeof *sorted);
        *argv = sorted;
    }
    tv_bytes_release(&sorter.own);
    return sorted != NULL;
}

bool tv_bash_options_forbid_fusing(struct tv_strings words)
{
    /* These read files that could define a tool's name, show the text, or allow no command with a slash. */
    static const char *const forbidding[] = {"i",          "l",       "r",        "v",           "login",
                                             "restricted", "verbose", "debugger", "pretty-print"};
    for (size_t i = 0; i < words.count; i++)
        for (size_t k = 0; k < TV_COUNT(forbidding); k++)
            if (strcmp(words.at[i] + strspn(words.at[i], "-"), forbidding[k]) == 0) return true;
    return false;
}
