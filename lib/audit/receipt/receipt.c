/* Making a receipt while a pipeline runs. */
#include "audit/receipt/receipt.h"

#include "audit/receipt/witness.h"
#include "audit/rerun.h"
#include "dataset/naming.h"

#include <errno.h>
#include <sys/stat.h>

/* With the endings that are added, a name stays within what file systems allow. */
#define MAX_NAME_BYTES 200

tv_status tv_receipt_check(const struct tv_pipeline *pipeline, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_strings paths;
    TV_TRY(tv_plan_files(&arena, tv_pipeline_last(pipeline)->node, &paths, err));
    return tv_check_rereadable(paths, err);
}

static tv_status spell_pipeline(struct tv_arena *arena, const struct tv_pipeline *pipeline, const char **out,
                                struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    for (size_t i = 0; i < pipeline->n_stages; i++) {
        const struct tv_pipeline stage = tv_pipeline_part(pipeline, i, 1);
        if (i > 0) tv_bytes_add_text(&text, " | ");
        tv_pipeline_print(&text, &stage);
        if (i > 0 || !pipeline->input) continue;
        tv_bytes_add_text(&text, " < ");
        tv_shell_quote(&text, pipeline->input);
    }
    if (pipeline->output) {
        tv_bytes_add_text(&text, " > ");
        tv_shell_quote(&text, pipeline->output);
    }
    TV_NEED(*out = tv_bytes_keep(&text, arena), err);
    if (tv_utf8_valid_prefix(text.data, text.size) == text.size) return TV_OK;
    return tv_fail(err, TV_ERR_UNSUPPORTED, "a receipt is JSON, so the pipeline must be UTF-8");
}

static tv_status run_witnessed(struct tv_plan *plan, const struct tv_stage *last, struct tv_witness *witness,
                               struct tv_error *err)
{
    const struct tv_node *root = NULL;
    TV_TRY(tv_witness_plan(plan, witness, last->node, &root, err));
    if (!last->verb->run && !last->lowering.invocation->common.destination.options.max_rows.given)
        return tv_verb_run(last->verb, &last->lowering, root, err);
    /* Such a stage does not take every row of one table, so the witness needs a run of its own. */
    TV_TRY(tv_plan_exhaust(plan, root, NULL, NULL, err));
    return tv_verb_run(last->verb, &last->lowering, last->node, err);
}

static tv_status witness_and_write(struct tv_plan *plan, const struct tv_pipeline *pipeline,
                                   struct tv_output *output, struct tv_error *err)
{
    struct tv_receipt receipt = {.release = TV_VERSION};
    struct tv_witness witness = {0};
    struct tv_strings paths;
    TV_TRY(spell_pipeline(plan->arena, pipeline, &receipt.pipeline, err));
    TV_TRY(tv_plan_files(plan->arena, tv_pipeline_last(pipeline)->node, &paths, err));
    /* Before the run, whose output may replace an input. */
    TV_TRY(tv_witness_inputs(plan, paths, &receipt, err));
    for (size_t i = 0; i < receipt.n_inputs; i++)
        if (!receipt.inputs[i].sha256)
            return tv_fail(err, TV_ERR_IO, "cannot open %s: %s", paths.at[i], strerror(ENOENT));
    TV_TRY(run_witnessed(plan, tv_pipeline_last(pipeline), &witness, err));
    TV_TRY(tv_witness_results(plan, &witness, &receipt, err));
    receipt.clock = (struct tv_count){plan->context->has_read_clock, (uint64_t)plan->context->clock_seconds};

    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_receipt_print(&text, &receipt);
    TV_NEED(!text.failed, err);
    TV_TRY(tv_output_write(output, text.data, text.size, err));
    return tv_output_commit(output, err);
}

static tv_status check_place(const struct tv_pipeline *pipeline, const char *path, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    const struct tv_stage *const last = tv_pipeline_last(pipeline);
    const char *const result = last->lowering.invocation->common.destination.path;
    struct tv_strings inputs;
    TV_TRY(tv_plan_files(&arena, last->node, &inputs, err));
    bool taken = tv_same_file(path, result ? result : "-");
    for (size_t i = 0; i < inputs.count; i++)
        taken |= tv_same_file(path, inputs.at[i]);
    return taken ? tv_fail(err, TV_ERR_USAGE, "the receipt cannot go to %s, which the pipeline itself uses",
                           path)
                 : TV_OK;
}

tv_status tv_receipt_run(struct tv_plan *plan, const struct tv_pipeline *pipeline, const char *path,
                         struct tv_error *err)
{
    TV_TRY(check_place(pipeline, path, err));
    TV_TRY(tv_check_file_name(path, "json", false, err));
    /* Opened first, so that a receipt that cannot be written stops the run before it has replaced
     * anything. */
    struct tv_output *output = NULL;
    tv_status status = tv_output_open(plan->context, path, &output, err);
    if (status == TV_OK) status = witness_and_write(plan, pipeline, output, err);
    tv_output_close(output);
    return status;
}

static tv_status make_folders(char *folder, struct tv_error *err)
{
    for (char *end = folder; *end;) {
        end = strchrnul(end + 1, '/');
        const char after = *end;
        *end = '\0';
        if (mkdir(folder, S_IRWXU | S_IRWXG | S_IRWXO) != 0 && errno != EEXIST)
            return tv_fail_errno(err, "cannot make the folder %s", folder);
        *end = after;
    }
    return TV_OK;
}

tv_status tv_receipt_path(struct tv_arena *arena, const char *folder, const char *output, const char **path,
                          struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes name = {0};
    while (strncmp(output, "./", 2) == 0)
        output += 2;
    for (const char *c = output; *c; c++) {
        if (*c == '/' || *c == '%' || (*c == '.' && c == output))
            tv_bytes_printf(&name, "%%%02X", *c);
        else
            tv_bytes_add_char(&name, *c);
    }
    if (name.size > MAX_NAME_BYTES) {
        const struct tv_hex hash = tv_hash_text(output);
        name.size = 0;
        tv_bytes_add_text(&name, hash.text);
    }
    char *const copy = tv_arena_text(arena, folder, strlen(folder));
    TV_NEED(copy && !name.failed &&
                (*path = tv_arena_printf(arena, "%s/%.*s.json", folder, (int)name.size, name.data)),
            err);
    return make_folders(copy, err);
}
