/* docgen FILE: copies a manual page or a completion script to standard output, filling in its marker
 * lines. */
#include "docgen.h"

#include "cli/verb.h"

#include <stdio.h>

extern const struct tv_command tv_plan_command, tv_audit_command;

const struct tv_command *command_at(size_t index)
{
    static const struct tv_command *const others[] = {&tv_plan_command, &tv_audit_command, NULL};
    return index < tv_n_verbs ? &tv_verbs[index]->command : others[index - tv_n_verbs];
}

/* The source keeps the list of functions between these lines, so that it can be read without a build. */
#define FUNCTIONS_START ".\\\" @FUNCTIONS@ from the function tables: run make update-functions\n"
#define FUNCTIONS_END ".\\\" @END@\n"

static bool fill(const char *line, const char *file_name)
{
    static const struct {
        const char *line;
        section *print;
    } markers[] = {
        {".\\\" @OPTIONS@\n", print_options}, {FUNCTIONS_START, print_functions},
        {"# @BASH@\n", print_bash_tables},    {"# @ZSH@\n", print_zsh_tables},
        {"# @FISH@\n", print_fish_tables},
    };
    for (size_t i = 0; i < TV_COUNT(markers); i++)
        if (!strcmp(line, markers[i].line)) return markers[i].print(file_name);
    fputs(line, stdout);
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: docgen FILE\n", stderr);
        return 2;
    }
    FILE *file = fopen(argv[1], "r");
    if (!file) {
        perror(argv[1]);
        return 2;
    }
    char line[4096];
    bool filled = true;
    for (bool in_old_list = false; filled && fgets(line, sizeof line, file);) {
        const bool starts_list = !strcmp(line, FUNCTIONS_START);
        if (starts_list) fputs(line, stdout);
        in_old_list &= strcmp(line, FUNCTIONS_END) != 0;
        if (!in_old_list) filled = fill(line, basename(argv[1]));
        in_old_list |= starts_list;
    }
    if (!filled) fprintf(stderr, "%s: no tool has this page's name\n", argv[1]);
    const bool copied = !ferror(file) && !fflush(stdout) && !ferror(stdout);
    if (!copied) perror("docgen");
    fclose(file);
    return filled && copied ? 0 : 2;
}
