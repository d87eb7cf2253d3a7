/* What verbs share in turning their arguments into nodes. */
#include "base/list.h"
#include "cli/verb.h"
#include "dataset/options.h"
#include "dataset/schema_file.h"
#include "plan/bind.h"

#include <sys/stat.h>
#include <unistd.h>

static tv_status read_paths(const struct tv_lowering *lowering, struct tv_strings paths,
                            const struct tv_read_options *options, const struct tv_node **out,
                            struct tv_error *err)
{
    struct tv_dataset *dataset = NULL;
    TV_TRY(tv_dataset_list(lowering->plan->context, lowering->arena, paths, options, &dataset, err));
    return tv_scan_new(lowering->arena, dataset, lowering->stage, out, err);
}

tv_status tv_lower_paths(const struct tv_lowering *lowering, struct tv_strings paths,
                         const struct tv_node **out, struct tv_error *err)
{
    return read_paths(lowering, paths, &lowering->invocation->common.read, out, err);
}

static tv_status read_file(const struct tv_lowering *lowering, const char *path,
                           const struct tv_read_options *options, const struct tv_node **out,
                           struct tv_error *err)
{
    *out = strcmp(path, "-") == 0 ? lowering->upstream : NULL;
    for (size_t i = 0; i < lowering->n_sides; i++)
        if (strcmp(lowering->sides[i].path, path) == 0) *out = lowering->sides[i].node;
    if (!*out) return read_paths(lowering, (struct tv_strings){1, &path}, options, out, err);
    if (!tv_read_options_retype(options)) return TV_OK;
    struct tv_retype_spec spec = {.options = *options};
    struct stat info;
    if (options->schema_path && lowering->is_survey &&
        (stat(options->schema_path, &info) != 0 || !S_ISREG(info.st_mode)))
        return tv_signal(err, TV_SCHEMA_UNKNOWN);
    if (options->schema_path)
        TV_TRY(tv_schema_file_read(lowering->plan->context, lowering->arena, options->schema_path,
                                   &spec.options.schema_file, err));
    return tv_lower_step(lowering, (struct tv_node){.class = &tv_retype_node, .spec = &spec}, sizeof spec,
                         out, err);
}

tv_status tv_lower_file(const struct tv_lowering *lowering, const char *path, const struct tv_node **out,
                        struct tv_error *err)
{
    return read_file(lowering, path, &lowering->invocation->common.read, out, err);
}

tv_status tv_lower_other_file(const struct tv_lowering *lowering, const char *path,
                              const struct tv_node **out, struct tv_error *err)
{
    const struct tv_read_options shared = tv_read_options_shared(&lowering->invocation->common.read);
    return read_file(lowering, path, &shared, out, err);
}

tv_status tv_lower_input(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const char *const path = lowering->invocation->common.input;
    return tv_lower_file(lowering, path ? path : "-", out, err);
}

tv_status tv_lower_step(const struct tv_lowering *lowering, struct tv_node step, size_t spec_size,
                        const struct tv_node **node, struct tv_error *err)
{
    if (!*node) TV_TRY(tv_lower_input(lowering, node, err));
    step.stage = lowering->stage;
    step.n_inputs = 1;
    step.inputs = node;
    return tv_node_new(lowering->arena, step, spec_size, node, err);
}

tv_status tv_lower_filter(const struct tv_lowering *lowering, const struct tv_expr *condition,
                          const char *complete, struct tv_terms by, const struct tv_node **node,
                          struct tv_error *err)
{
    const bool is_plain = by.count == 0 && (!condition || tv_expr_is_row_local(condition));
    const struct tv_node filter = {is_plain ? &tv_filter_node : &tv_window_node, complete, .keys = by,
                                   .condition = condition};
    return tv_lower_step(lowering, filter, 0, node, err);
}

tv_status tv_lower_keys(const struct tv_lowering *lowering, const char *text, struct tv_terms *out,
                        struct tv_error *err)
{
    return tv_terms_parse_keys(lowering->arena, text, &lowering->invocation->arguments, out, err);
}

tv_status tv_lower_more_keys(const struct tv_lowering *lowering, const char *text, struct tv_terms *keys,
                             struct tv_error *err)
{
    struct tv_terms more;
    TV_TRY(tv_lower_keys(lowering, text, &more, err));
    for (size_t i = 0; i < more.count; i++)
        TV_NEED(TV_PUSH(lowering->arena, *keys, more.at[i]), err);
    return TV_OK;
}

tv_status tv_lower_cols(const struct tv_lowering *lowering, const char **out, struct tv_error *err)
{
    const struct tv_strings *const operands = &lowering->invocation->operands;
    TV_AUTO_BYTES struct tv_bytes joined = {0};
    for (size_t i = 0; i < operands->count; i++)
        tv_bytes_printf(&joined, "%s%s", i > 0 ? "," : "", operands->at[i]);
    const char *const text = tv_bytes_keep(&joined, lowering->arena);
    TV_NEED(text, err);
    *out = operands->count > 0 ? text : NULL;
    return TV_OK;
}

tv_status tv_lower_columns(const struct tv_lowering *lowering, struct tv_terms *out, struct tv_error *err)
{
    const char *text;
    TV_TRY(tv_lower_cols(lowering, &text, err));
    return tv_terms_parse_columns(lowering->arena, text, &lowering->invocation->arguments, out, err);
}

tv_status tv_lower_predicate(const struct tv_lowering *lowering, const struct tv_expr **out,
                             struct tv_error *err)
{
    const struct tv_invocation *const invocation = lowering->invocation;
    *out = NULL;
    for (size_t i = 0; i < invocation->operands.count; i++) {
        const struct tv_expr *args[2] = {*out};
        TV_TRY(tv_expr_parse(lowering->arena, invocation->operands.at[i], &invocation->arguments, &args[1],
                             err));
        if (args[0])
            TV_TRY(tv_expr_call(lowering->arena, "&&", args, 2, out, err));
        else
            *out = args[1];
    }
    return TV_OK;
}

tv_status tv_lower_check_text(const char *option, const char *text, struct tv_error *err)
{
    const size_t n_bytes = strlen(text);
    if (n_bytes > 0 && tv_utf8_valid_prefix(text, n_bytes) == n_bytes) return TV_OK;
    return tv_fail(err, TV_ERR_USAGE, "%s is %s", option, n_bytes > 0 ? "not UTF-8" : "empty");
}

tv_status tv_lower_functions(const struct tv_lowering *lowering, const struct tv_node **out,
                             struct tv_error *err)
{
    if (lowering->invocation->operands.count > 0 || lowering->invocation->common.input)
        return tv_fail(err, TV_ERR_USAGE, "--functions takes no expression and no input");
    return tv_node_new(lowering->arena, (struct tv_node){&tv_functions_node, .stage = lowering->stage}, 0,
                       out, err);
}

tv_status tv_lower_operands(const struct tv_lowering *lowering, size_t at_least, size_t at_most,
                            const char *what, struct tv_error *err)
{
    const struct tv_invocation *const invocation = lowering->invocation;
    if (invocation->operands.count < at_least) {
        tv_fail(err, TV_ERR_USAGE, "needs %s", what);
        return tv_hint(err, "for example: %s", invocation->command->example);
    }
    if (invocation->operands.count <= at_most) return TV_OK;
    const char *const extra = invocation->operands.at[at_most];
    tv_fail(err, TV_ERR_USAGE, "unexpected argument %s", tv_quote_text(extra).text);
    if ((invocation->command->shared & TV_TAKES_INPUT) && access(extra, F_OK) == 0)
        return tv_hint(err, "to read that file, write -i %s", extra);
    return tv_hint(err, "for example: %s", invocation->command->example);
}

/* Appends the names of the stage's own inputs. */
static tv_status list_inputs(const struct tv_lowering *lowering, const struct tv_node *node,
                             struct tv_bytes *tables, struct tv_error *err)
{
    if (node->stage != lowering->stage) return TV_OK;
    if (tv_node_read_options(node)) {
        const struct tv_node *bound = NULL;
        TV_TRY(tv_plan_bind(lowering->plan, node, &bound, err));
        if (!bound->schema) return tv_signal(err, TV_SCHEMA_UNKNOWN);
        tv_bytes_add(tables, (const void *)&bound->schema, sizeof(struct tv_schema *));
        TV_NEED(!tables->failed, err);
    }
    for (size_t i = 0; i < node->n_inputs; i++)
        TV_TRY(list_inputs(lowering, node->inputs[i], tables, err));
    return TV_OK;
}

tv_status tv_verb_lower(const struct tv_verb *verb, const struct tv_lowering *lowering,
                        const struct tv_node **out, struct tv_error *err)
{
    TV_TRY(verb->lower(lowering, out, err));
    const struct tv_read_options *const options = &lowering->invocation->common.read;
    if (!options->types_are_shared || options->types.count == 0) return TV_OK;
    if (lowering->is_survey && !tv_node_reads_files(*out)) return tv_signal(err, TV_SCHEMA_UNKNOWN);
    TV_AUTO_BYTES struct tv_bytes tables = {0};
    const tv_status status = list_inputs(lowering, *out, &tables, err);
    if (status != TV_OK) return status == TV_SCHEMA_UNKNOWN ? TV_OK : status;
    if (tables.size == 0) return tv_fail(err, TV_ERR_USAGE, "--type has no input to apply to");
    return tv_declare_check_names(options, (const struct tv_schema **)tables.data,
                                  tables.size / sizeof(struct tv_schema *), err);
}

tv_status tv_verb_run(const struct tv_verb *verb, const struct tv_lowering *lowering,
                      const struct tv_node *root, struct tv_error *err)
{
    if (verb->run) return verb->run(lowering, root, err);
    return tv_plan_write(lowering->plan, root, &lowering->invocation->common.destination, err);
}
