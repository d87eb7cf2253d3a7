#include "verbs/sql.h"

#include "base/list.h"
#include "base/suggest.h"
#include "cli/tool.h"
#include "plan/bind.h"
#include "plan/explain.h"
#include "plan/spell.h"
#include "sql/sql.h"

#include <strings.h>
#include <unistd.h>

struct sql_args {
    struct tv_strings tables;
    bool explain;
    bool pipeline;
};

static const struct tv_option options[] = {
    {'t', "table", TV_OPT_LIST, offsetof(struct sql_args, tables), "NAME=FILE",
     "call this file, folder or glob NAME"},
    {0, "explain", TV_OPT_FLAG, offsetof(struct sql_args, explain), NULL,
     "print the plan, and do not run it"},
    {0, "pipeline", TV_OPT_FLAG, offsetof(struct sql_args, pipeline), NULL,
     "print tv-* commands that do the same"},
    {0},
};

struct opened {
    const char *path;
    const struct tv_node *node;
};

struct catalogue {
    const struct tv_lowering *lowering;
    struct {
        size_t count;
        struct opened *at;
    } opened;
};

static tv_status find_path(struct catalogue *catalogue, const char *path, const struct tv_node **out,
                           struct tv_error *err)
{
    const struct tv_lowering *const lowering = catalogue->lowering;
    for (size_t i = 0; i < catalogue->opened.count; i++) {
        *out = catalogue->opened.at[i].node;
        if (strcmp(catalogue->opened.at[i].path, path) == 0) return TV_OK;
    }
    TV_TRY(tv_lower_file(lowering, path, out, err));
    TV_NEED(TV_PUSH(lowering->arena, catalogue->opened, (struct opened){path, *out}), err);
    return TV_OK;
}

/* The query's options for a file take the place of the tool's. */
static tv_status open_with(const struct tv_lowering *lowering, const char *path,
                           const struct tv_read_options *own, const struct tv_node **out,
                           struct tv_error *err)
{
    struct tv_invocation invocation = *lowering->invocation;
    struct tv_lowering changed = *lowering;
    struct tv_read_options *const read = &invocation.common.read;
    changed.invocation = &invocation;
    if (own->separator) read->separator = own->separator;
    if (own->decimal_mark) read->decimal_mark = own->decimal_mark;
    if (own->quote) read->quote = own->quote;
    if (own->escape) read->escape = own->escape;
    if (own->comment) read->comment = own->comment;
    if (own->skip.given) read->skip = own->skip;
    if (own->nulls.count > 0) read->nulls = own->nulls;
    if (own->types.count > 0) {
        read->types = own->types;
        read->types_are_shared = false;
    }
    if (own->header || own->no_header) {
        read->header = own->header;
        read->no_header = own->no_header;
    }
    return tv_lower_file(&changed, path, out, err);
}

static tv_status find_table(void *state, const char *name, bool is_file, const struct tv_read_options *own,
                            const struct tv_node **out, struct tv_error *err)
{
    struct catalogue *const catalogue = state;
    if (own) return open_with(catalogue->lowering, name, own, out, err);
    const struct tv_invocation *const invocation = catalogue->lowering->invocation;
    const struct tv_strings tables = ((const struct sql_args *)invocation->args)->tables;
    struct tv_suggestion suggestion = {.typed = name};
    for (size_t i = tables.count; !is_file && i-- > 0;) {
        const size_t n_bytes = strcspn(tables.at[i], "=");
        const char *const known = tv_arena_text(catalogue->lowering->arena, tables.at[i], n_bytes);
        TV_NEED(known, err);
        if (strcasecmp(known, name) == 0) return find_path(catalogue, tables.at[i] + n_bytes + 1, out, err);
        tv_suggestion_offer(&suggestion, known);
    }
    if (!is_file && strcasecmp(name, "stdin") == 0)
        return find_path(catalogue, invocation->common.input ? invocation->common.input : "-", out, err);
    /* Only a name in double quotes can have a dot. */
    if (is_file || strchr(name, '.')) return find_path(catalogue, name, out, err);
    tv_fail(err, TV_ERR_USAGE, "no table %s", tv_quote_text(name).text);
    if (suggestion.best) return tv_hint(err, "did you mean \"%s\"?", suggestion.best);
    return tv_hint(err, "write stdin or a 'file.csv', or name a file by --table NAME=FILE");
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    struct tv_invocation *const invocation = lowering->invocation;
    const struct sql_args *const args = invocation->args;
    TV_TRY(tv_lower_operands(lowering, 1, 1, "a query", err));
    if (args->explain && args->pipeline)
        return tv_fail(err, TV_ERR_USAGE, "give --explain or --pipeline, not both");
    for (size_t i = 0; i < args->tables.count; i++) {
        const char *const table = args->tables.at[i], *const equals = strchr(table, '=');
        if (!equals || equals == table || !equals[1])
            return tv_fail(err, TV_ERR_USAGE, "--table takes NAME=FILE, not %s", tv_quote_text(table).text);
    }
    invocation->common.read.types_are_shared = true;
    struct catalogue catalogue = {.lowering = lowering};
    const struct tv_sql_request request = {.arena = lowering->arena,
                                           .stage = lowering->stage,
                                           .text = invocation->operands.at[0],
                                           .arguments = &invocation->arguments,
                                           .find_table = find_table,
                                           .state = &catalogue};
    TV_TRY(tv_sql_lower(&request, out, err));
    const char *const input = invocation->common.input;
    bool reads_input = !input;
    for (size_t i = 0; !reads_input && i < catalogue.opened.count; i++)
        reads_input = strcmp(catalogue.opened.at[i].path, input) == 0;
    if (reads_input) return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "the query does not read %s, the file of -i", tv_quote_text(input).text);
    return tv_hint(err, "that table is called stdin");
}

static tv_status lower_fused(const struct tv_lowering *lowering, const struct tv_node **out,
                             struct tv_error *err)
{
    const struct sql_args *const args = lowering->invocation->args;
    if (args->explain || args->pipeline) return tv_signal(err, TV_SCHEMA_UNKNOWN);
    return lower(lowering, out, err);
}

static tv_status run_alone(const struct tv_lowering *lowering, const struct tv_node *root,
                           struct tv_error *err)
{
    const struct sql_args *const args = lowering->invocation->args;
    const struct tv_destination *const destination = &lowering->invocation->common.destination;
    struct tv_plan *const plan = lowering->plan;
    plan->optimizing = (struct tv_optimizing){.rewrites = true, .for_commands = args->pipeline};
    if (!args->explain && !args->pipeline) return tv_plan_write(plan, root, destination, err);

    const struct tv_node *optimized = NULL;
    plan->optimizing.ignores_history = !tv_destination_names_stream(destination);
    TV_NEED(plan->log = TV_NEW(plan->arena, struct tv_rule_log), err);
    TV_TRY(tv_plan_bind(plan, root, &root, err));
    TV_TRY(tv_plan_optimize(plan, root, &optimized, err));
    TV_AUTO_BYTES struct tv_bytes text = {0};
    if (args->explain) {
        tv_plan_explain(&text, root, optimized, plan->log);
    } else {
        TV_TRY(tv_plan_spell(&text, plan, optimized, NULL, err));
        if (destination->options.keep_hidden) tv_bytes_add_text(&text, " --keep-hidden");
        tv_shell_option(&text, "--to", destination->format);
        tv_shell_option(&text, "-o", destination->path);
        tv_bytes_add_char(&text, '\n');
    }
    return tv_tool_print(lowering->plan->context, &text, err);
}

#define COMMAND                                                                                             \
    {                                                                                                       \
        .name = "tv-sql", .summary = "run a SELECT over files and standard input",                          \
        .usage = "[--table NAME=FILE]... QUERY",                                                            \
        .example = "tv-sql \"SELECT region, sum(units) AS units FROM 'sales.csv' GROUP BY region\"",        \
        .options = options, .args_size = sizeof(struct sql_args), .shared = TV_TAKES_TABLE | TV_TAKES_ARGS, \
        .operands = TV_TEXT_OPERANDS                                                                        \
    }

const struct tv_verb tv_verb_sql = {.command = COMMAND, .lower = lower_fused};
const struct tv_verb tv_verb_sql_alone = {.command = COMMAND, .lower = lower, .run = run_alone};
