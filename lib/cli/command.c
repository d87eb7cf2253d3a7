/* The options that tools share, and --help. */
#include "cli/command.h"

#define COMMON(member) offsetof(struct tv_common, member)
#define ALWAYS (~0U)

static const struct {
    unsigned takers;
    struct tv_option option;
} shared_options[] = {
    {TV_TAKES_INPUT,
     {'i', "input", TV_OPT_FILE, COMMON(input), "FILE", "read FILE in place of standard input"}},
    {TV_TAKES_OUTPUT,
     {'o', "output", TV_OPT_FILE, COMMON(destination.path), "FILE",
      "write FILE, in the format that its name shows"}},
    {TV_TAKES_OUTPUT,
     {0, "to", TV_OPT_TEXT, COMMON(destination.format),
      "csv|tsv|json|ndjson|logfmt|lines|nul|markdown|html|table|parquet|arrow|xlsx|tv", "write this format"}},
    {TV_TAKES_OUTPUT,
     {0, "keep-hidden", TV_OPT_FLAG, COMMON(destination.options.keep_hidden), NULL,
      "keep filtered-out rows and levels in the output"}},
    {TV_TAKES_ARGS,
     {0, "arg", TV_OPT_LIST, COMMON(arguments), "NAME=VALUE", "give @NAME a value, which is never code"}},
    {TV_TAKES_TYPES,
     {0, "null", TV_OPT_LIST, COMMON(read.nulls), "TEXT", "read TEXT as null in every column"}},
    {TV_TAKES_TYPES, {0, "type", TV_OPT_LIST, COMMON(read.types), "COLS=TYPE", "read these columns as TYPE"}},
    {TV_TAKES_TYPES,
     {0, "schema", TV_OPT_FILE, COMMON(read.schema_path), "FILE",
      "take types from a table that tv-audit schema wrote"}},
    {TV_TAKES_TYPES,
     {0, "infer", TV_OPT_COUNT, COMMON(read.infer), "N", "decide types from the first N rows"}},
    {ALWAYS, {'j', "threads", TV_OPT_TEXT, COMMON(threads), "N", "use N threads"}},
    {ALWAYS, {0, "memory", TV_OPT_TEXT, COMMON(memory), "SIZE", "spill to disk beyond SIZE, such as 512M"}},
    {ALWAYS, {'q', "quiet", TV_OPT_FLAG, COMMON(quiet), NULL, "print no notes and no progress"}},
    {ALWAYS, {0, "help", TV_OPT_FLAG, COMMON(help), NULL, "show this help"}},
    {ALWAYS, {0, "version", TV_OPT_FLAG, COMMON(version), NULL, "show the release"}},
};

static const struct tv_option file_options[] = {
    {0, "from", TV_OPT_TEXT, COMMON(read.from), "csv|tsv|json|ndjson|logfmt|lines|parquet|arrow|xlsx|tv",
     "read this format, whatever the name"},
    {0, "sep", TV_OPT_TEXT, COMMON(read.separator), "C", "fields are separated by C, tab, or runs of space"},
    {0, "pattern", TV_OPT_TEXT, COMMON(read.pattern), "REGEX", "each named group in a line is a field"},
    {0, "widths", TV_OPT_TEXT, COMMON(read.widths), "WIDTHS", "fields have fixed widths, as code=2,n=4"},
    {0, "quote", TV_OPT_TEXT, COMMON(read.quote), "C", "fields are quoted by C, or by none"},
    {0, "escape", TV_OPT_TEXT, COMMON(read.escape), "C", "C makes the next quote or separator text"},
    {0, "decimal", TV_OPT_TEXT, COMMON(read.decimal_mark), "C", "the decimal mark is C, a point or a comma"},
    {0, "header", TV_OPT_FLAG, COMMON(read.header), NULL, "the first line is the names, even if numbers"},
    {0, "no-header", TV_OPT_FLAG, COMMON(read.no_header), NULL, "the first line is a row"},
    {0, "names", TV_OPT_COLUMNS, COMMON(read.names), "NAMES", "name the columns of a file without a header"},
    {0, "skip", TV_OPT_COUNT, COMMON(read.skip), "N", "skip N lines above the header"},
    {0, "skip-after-header", TV_OPT_COUNT, COMMON(read.skip_after_header), "N",
     "skip N lines below the header"},
    {0, "skip-footer", TV_OPT_COUNT, COMMON(read.skip_footer), "N", "skip the last N rows, and no others"},
    {0, "comment", TV_OPT_TEXT, COMMON(read.comment), "C", "skip lines that start with C"},
    {0, "encoding", TV_OPT_TEXT, COMMON(read.encoding), "NAME", "convert from this encoding, such as latin1"},
    {0, "ragged", TV_OPT_FLAG, COMMON(read.ragged), NULL, "allow rows of the wrong length"},
    {0, "live", TV_OPT_FLAG, COMMON(read.live), NULL, "send each row on at once; the first gives types"},
    {0, "records", TV_OPT_TEXT, COMMON(read.records), "PATH", "read the array at PATH in JSON, as data.rows"},
    {0, "sheet", TV_OPT_TEXT, COMMON(read.sheet), "NAME", "read this sheet, by name or number"},
    {0, "range", TV_OPT_TEXT, COMMON(read.range), "CELLS", "read these cells of it, as B3:F20"},
    {0, "source-column", TV_OPT_TEXT, COMMON(read.source_column), "NAME",
     "add a column with each row's file"},
};

bool tv_option_describes_file(const struct tv_option *option)
{
    for (size_t i = 0; i < TV_COUNT(file_options); i++)
        if (option == &file_options[i]) return true;
    return false;
}

static bool has_own(const struct tv_command *command, const char *name)
{
    for (const struct tv_option *option = command->options; option && option->name; option++)
        if (strcmp(option->name, name) == 0) return true;
    return false;
}

void tv_command_options(const struct tv_command *command,
                        void (*visit)(void *state, const struct tv_option *option, bool shared), void *state)
{
    for (const struct tv_option *option = command->options; option && option->name; option++)
        visit(state, option, false);
    for (size_t i = 0; (command->shared & TV_TAKES_TYPES) && i < TV_COUNT(file_options); i++)
        if (!has_own(command, file_options[i].name)) visit(state, &file_options[i], true);
    for (size_t i = 0; i < TV_COUNT(shared_options); i++) {
        const bool taken = shared_options[i].takers == ALWAYS || (shared_options[i].takers & command->shared);
        if (taken && !has_own(command, shared_options[i].option.name))
            visit(state, &shared_options[i].option, true);
    }
}

#define HELP_WIDTH 79
#define HELP_COLUMN 27
#define LONGEST_VALUE_NAME 16

struct help {
    struct tv_bytes *out;
    size_t line_start;
    bool listing_shared;
    bool lists_dialect;
};

static void add_spelling(struct tv_bytes *out, const struct tv_option *option)
{
    tv_bytes_printf(out, "--%s", option->name);
    if (option->value_name)
        tv_bytes_printf(out, " %s",
                        strlen(option->value_name) > LONGEST_VALUE_NAME ? "FORMAT" : option->value_name);
}

/* Shared options are only named, so that the help fits a screen. */
static void add_option(void *state, const struct tv_option *option, bool shared)
{
    struct help *const help = state;
    struct tv_bytes *const out = help->out;
    if (tv_option_describes_file(option) && !help->lists_dialect) return;
    if (!shared || tv_option_describes_file(option)) {
        const size_t start = out->size;
        if (option->letter)
            tv_bytes_printf(out, "  -%c, ", option->letter);
        else
            tv_bytes_add_text(out, "      ");
        add_spelling(out, option);
        tv_bytes_printf(out, "%*s %s\n", (int)(HELP_COLUMN - TV_MIN(HELP_COLUMN, out->size - start)), "",
                        option->help);
        return;
    }
    TV_AUTO_BYTES struct tv_bytes word = {0};
    if (option->letter) tv_bytes_printf(&word, "-%c/", option->letter);
    add_spelling(&word, option);
    if (!help->listing_shared || out->size - help->line_start + word.size + 3 > HELP_WIDTH) {
        tv_bytes_add_text(out, help->listing_shared ? ",\n" : "");
        help->line_start = out->size;
        tv_bytes_add_text(out, help->listing_shared ? "      " : "Also: ");
    } else {
        tv_bytes_add_text(out, ", ");
    }
    help->listing_shared = true;
    out->failed |= word.failed;
    tv_bytes_add(out, word.data, word.size);
}

void tv_command_help(struct tv_bytes *out, const struct tv_command *command)
{
    tv_bytes_printf(out, "Example: %s\n\n%s: %s\n", command->example, command->name, command->summary);
    const char *label = "Usage:";
    for (const char *line = command->usage; line; label = "") {
        const size_t length = strcspn(line, "\n");
        tv_bytes_printf(out, "%6s %s %.*s\n", label, command->name, (int)length, line);
        line = line[length] ? line + length + 1 : NULL;
    }
    struct help help = {.out = out, .lists_dialect = command->shared & TV_LISTS_DIALECT};
    tv_command_options(command, add_option, &help);
    if ((command->shared & TV_TAKES_TYPES) && !help.lists_dialect)
        tv_bytes_add_text(out, ",\n      and what tv-read takes to describe a file, such as --skip N");
    tv_bytes_printf(out, "\nMore: man %s\n", command->name);
}
