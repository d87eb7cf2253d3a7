/* The tables behind the scripts in completions/. What follows an option or stands as an operand is one of
 * the kinds `files`, `columns`, `expression` and `text`, or a list of choices in parentheses. */
#include "docgen.h"

#include "expr/function.h"

#include <stdio.h>

static const char *const operand_kinds[] = {
    [TV_NO_OPERANDS] = "text",         [TV_FILE_OPERANDS] = "files", [TV_COLUMN_OPERANDS] = "columns",
    [TV_EXPR_OPERANDS] = "expression", [TV_TEXT_OPERANDS] = "text",
};

static void print_value_kind(const struct tv_option *option)
{
    const char *name = option->value_name;
    if (strchr(name, '|')) {
        putchar('(');
        for (; *name; name++)
            putchar(*name == '|' ? ' ' : *name);
        putchar(')');
    } else if (!strcmp(name, "FORMAT")) {
        const char *separator = "(";
        for (const struct tv_format *format = tv_formats; format < tv_formats + tv_n_formats; format++) {
            if (!format->open_reader && !strcmp(option->name, "from")) continue;
            printf("%s%s", separator, format->name);
            separator = " ";
        }
        putchar(')');
    } else if (option->kind == TV_OPT_FILE) {
        fputs("files", stdout);
    } else if (option->kind == TV_OPT_COLUMNS || !strncmp(name, "COL", 3) || !strncmp(name, "KEY", 3)) {
        fputs("columns", stdout);
    } else {
        fputs(strcmp(name, "EXPR") ? "text" : "expression", stdout);
    }
}

/* For use inside single quotes. `quote` spells a quote there, and `special` characters get a backslash. */
static void print_help(const char *help, const char *quote, const char *special)
{
    for (; *help; help++) {
        if (*help == '\'')
            fputs(quote, stdout);
        else
            printf("%s%c", strchr(special, *help) ? "\\" : "", *help);
    }
}

static void print_function_names(const char *before, const char *after)
{
    fputs(before, stdout);
    for (size_t i = 0; i < tv_n_families; i++) {
        for (size_t j = 0; j < tv_families[i]->n_functions; j++) {
            const struct tv_function *function = &tv_families[i]->functions[j];
            if (!tv_function_is_operator(function) &&
                tv_function_named(function->name, function->min_args) == function)
                printf(" %s", function->name);
        }
    }
    puts(after);
}

static void print_tool_names(const char *before, const char *after)
{
    fputs(before, stdout);
    for (size_t i = 0; command_at(i); i++)
        printf(" %s", command_at(i)->name);
    puts(after);
}

static void print_bash_entry(const char *tool, const char *dashes, const char *name,
                             const struct tv_option *option)
{
    printf("    ['%s %s%s']='", tool, dashes, name);
    if (option->kind != TV_OPT_FLAG) print_value_kind(option);
    puts("'");
}

static void print_bash_option(void *state, const struct tv_option *option, bool shared)
{
    (void)shared;
    const char *tool = *(const char **)state;
    if (option->letter) print_bash_entry(tool, "-", (const char[]){option->letter, '\0'}, option);
    print_bash_entry(tool, "--", option->name, option);
}

bool print_bash_tables(const char *file_name)
{
    (void)file_name;
    puts("declare -gA _tidyview_kinds=(");
    for (size_t i = 0; command_at(i); i++) {
        const char *tool = command_at(i)->name;
        printf("    ['%s']='%s'\n", tool, operand_kinds[command_at(i)->operands]);
        tv_command_options(command_at(i), print_bash_option, (void *)&tool);
    }
    puts(")");
    print_function_names("declare -ga _tidyview_functions=(", " )");
    print_tool_names("complete -F _tidyview", "");
    return true;
}

static void print_zsh_spec(const char *dashes, const char *name, const char *joiner,
                           const struct tv_option *option)
{
    const bool takes_value = option->kind != TV_OPT_FLAG;
    printf("        '%s%s%s%s[", option->kind == TV_OPT_LIST ? "*" : "", dashes, name,
           takes_value ? joiner : "");
    print_help(option->help, "'\\''", "\\[]:");
    putchar(']');
    if (takes_value) {
        fputs(":value: _tidyview_kind \"", stdout);
        print_value_kind(option);
        putchar('"');
    }
    puts("'");
}

static void print_zsh_option(void *state, const struct tv_option *option, bool shared)
{
    (void)state, (void)shared;
    if (option->letter) print_zsh_spec("-", (const char[]){option->letter, '\0'}, "+", option);
    print_zsh_spec("--", option->name, "=", option);
}

bool print_zsh_tables(const char *file_name)
{
    (void)file_name;
    print_function_names("local -a function_names=(", " )");
    puts("case $service in");
    for (size_t i = 0; command_at(i); i++) {
        printf("    %s) specs=(\n", command_at(i)->name);
        tv_command_options(command_at(i), print_zsh_option, NULL);
        printf("        '*:operand: _tidyview_kind %s'\n    ) ;;\n", operand_kinds[command_at(i)->operands]);
    }
    puts("esac");
    return true;
}

static void print_fish_option(void *state, const struct tv_option *option, bool shared)
{
    (void)shared;
    printf("complete -c %s -l %s", *(const char **)state, option->name);
    if (option->letter) printf(" -s %c", option->letter);
    if (option->kind != TV_OPT_FLAG) {
        fputs(" -x -a '(__tidyview_kind \"", stdout);
        print_value_kind(option);
        fputs("\")'", stdout);
    }
    fputs(" -d '", stdout);
    print_help(option->help, "\\'", "\\");
    puts("'");
}

bool print_fish_tables(const char *file_name)
{
    (void)file_name;
    print_function_names("set -g __tidyview_functions", "");
    for (size_t i = 0; command_at(i); i++) {
        const char *tool = command_at(i)->name;
        printf("complete -c %s -f -a '(__tidyview_kind %s)'\n", tool, operand_kinds[command_at(i)->operands]);
        tv_command_options(command_at(i), print_fish_option, (void *)&tool);
    }
    return true;
}
