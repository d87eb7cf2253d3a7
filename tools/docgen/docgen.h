/* The parts of the manual and of the completions that come from the tables of options and functions. */
#ifndef TV_DOCGEN_H
#define TV_DOCGEN_H

#include "cli/command.h"

/* Every tool in turn, then NULL. */
const struct tv_command *command_at(size_t index);

/* Each replaces one marker line in the file with this name. They say false if the file cannot have it. */
typedef bool section(const char *file_name);
section print_options, print_functions, print_bash_tables, print_zsh_tables, print_fish_tables;

#endif
