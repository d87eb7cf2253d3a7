/* docgen FILE: copies a manual page or a completion script to standard output, filling in its marker lines.
 */
#include "docgen.h"

#include "cli/verb.h"

#include <stdio.h>

extern const struct tv_command tv_plan_command, tv_audit_command;

const struct tv_command *command_at(size_t index)
{
    static const struct tv_command *const others[] = {&tv_plan_command, &tv_audit_command, NULL};
    return index < tv_n_verbs ? &tv_verbs[index]->command : others[index - tv_n_verbs];
}

static bool fill(const char *line, const char *file_name)
{
    static const struct {
        const char *line;
        section *print;
    } markers[] = {
        {".\\\" @OPTIONS@\n", print_options}, {".\\\" @FUNCTIONS@\n", print_functions},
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
    while (filled && fgets(line, sizeof line, file))
        filled = fill(line, basename(argv[1]));
    if (!filled) fprintf(stderr, "%s: no tool has this page's name\n", argv[1]);
    const bool copied = !ferror(file) && !fflush(stdout) && !ferror(stdout);
    if (!copied) perror("docgen");
    fclose(file);
    return filled && copied ? 0 : 2;
}
