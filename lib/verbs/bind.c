#include "cli/verb.h"

#define MOST_OPEN_TABLES 16

struct bind_args {
    bool beside;
    bool as_text;
};

static const struct tv_option options[] = {
    {0, "beside", TV_OPT_FLAG, offsetof(struct bind_args, beside), NULL,
     "add the files' columns, and not their rows"},
    {0, "as-text", TV_OPT_FLAG, offsetof(struct bind_args, as_text), NULL,
     "where a column is text in one table, make it text in all"},
    {0},
};

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    struct tv_invocation *const invocation = lowering->invocation;
    const struct bind_args *const args = invocation->args;
    TV_TRY(tv_lower_operands(lowering, 1, SIZE_MAX, "a file to add", err));
    if (args->beside && args->as_text)
        return tv_fail(err, TV_ERR_USAGE, "give --beside or --as-text, not both");
    const size_t n_tables = 1 + invocation->operands.count;
    const struct tv_node **const tables = tv_arena_array(lowering->arena, n_tables, sizeof(struct tv_node *));
    TV_NEED(tables, err);
    invocation->common.read.types_are_shared = true;

    TV_TRY(tv_lower_input(lowering, &tables[0], err));
    size_t n_from_stdin = !invocation->common.input || strcmp(invocation->common.input, "-") == 0;
    for (size_t i = 1; i < n_tables; i++) {
        const char *const path = invocation->operands.at[i - 1];
        n_from_stdin += strcmp(path, "-") == 0;
        if (n_from_stdin > 1)
            return tv_fail(err, TV_ERR_USAGE, "standard input can be only one of the tables");
        invocation->common.read.is_one_of_many = n_tables > MOST_OPEN_TABLES && tv_path_bytes(path) > 0;
        TV_TRY(tv_lower_other_file(lowering, path, &tables[i], err));
    }
    const struct tv_node_class *const class = args->beside    ? &tv_beside_node
                                              : args->as_text ? &tv_text_stack_node
                                                              : &tv_stack_node;
    static const struct tv_stack_spec spec = {.drops_null_objects = true};
    return tv_node_new(
        lowering->arena,
        (struct tv_node){class, args->beside ? NULL : &spec, lowering->stage, n_tables, .inputs = tables}, 0,
        out, err);
}

const struct tv_verb tv_verb_bind = {
    .command = {.name = "tv-bind",
                .summary = "add the rows or the columns of files to the input",
                .usage = "[--beside | --as-text] FILE...",
                .example = "tv-bind prices.csv -i sales.csv",
                .options = options,
                .args_size = sizeof(struct bind_args),
                .shared = TV_TAKES_TABLE,
                .operands = TV_FILE_OPERANDS},
    .lower = lower,
};
