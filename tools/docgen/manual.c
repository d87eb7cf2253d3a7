/* Sections of the manual, in man(7) macros. */
#include "docgen.h"

#include "expr/function.h"

#include <stdio.h>

/* Left alone, roff would turn these into typographic characters that no shell accepts. */
static void print_escaped(const char *text)
{
    static const char special[] = "\\-'`^~\"";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ha", "\\(ti", "\\(dq"};
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*text);
    }
}

static void print_in_font(char font, const char *before, const char *text)
{
    printf("\\f%c%s", font, before);
    print_escaped(text);
    fputs("\\fR", stdout);
}

/* The zero-width character keeps a leading dot from starting a request. */
static void print_line(const char *text)
{
    fputs(*text == '.' ? "\n\\&" : "\n", stdout);
    print_escaped(text);
    putchar('\n');
}

struct listing {
    bool lists_dialect, any_own, any_shared;
};

static void print_option(void *state, const struct tv_option *option, bool shared)
{
    struct listing *listing = state;
    if (tv_option_describes_file(option) && !listing->lists_dialect) return;
    shared &= !tv_option_describes_file(option);
    if (shared && listing->any_own && !listing->any_shared) puts(".SS Options shared with other tools");
    *(shared ? &listing->any_shared : &listing->any_own) = true;
    puts(".TP");
    if (option->letter) printf("\\fB\\-%c\\fR, ", option->letter);
    print_in_font('B', "\\-\\-", option->name);
    if (option->kind != TV_OPT_FLAG) print_in_font('I', " ", option->value_name);
    print_line(option->help);
    if (option->kind == TV_OPT_LIST) puts("(may be repeated)");
}

bool print_options(const char *file_name)
{
    const size_t length = strcspn(file_name, ".");
    for (size_t i = 0; command_at(i); i++) {
        const struct tv_command *command = command_at(i);
        if (strlen(command->name) != length || strncmp(command->name, file_name, length) != 0) continue;
        struct listing listing = {.lists_dialect = command->shared & TV_LISTS_DIALECT};
        puts(".SH OPTIONS");
        tv_command_options(command, print_option, &listing);
        if ((command->shared & TV_TAKES_TYPES) && !listing.lists_dialect)
            puts(".PP\nThe options of \\fBtv\\-read\\fR(1) that describe a file, such as \\fB\\-\\-skip\\fR, "
                 "apply here too.");
        return true;
    }
    return false;
}

bool print_functions(const char *file_name)
{
    (void)file_name;
    for (size_t i = 0; i < tv_n_families; i++) {
        const struct tv_family *family = tv_families[i];
        printf(".SS %s\n", family->title);
        for (size_t j = 0; j < family->n_functions; j++) {
            const struct tv_function *function = &family->functions[j];
            const bool is_operator = tv_function_is_operator(function);
            puts(".TP");
            print_in_font('B', "", is_operator ? function->parameters : function->name);
            if (!is_operator) {
                putchar('(');
                print_in_font('I', "", function->parameters);
                putchar(')');
            }
            print_line(function->summary);
        }
    }
    return true;
}
