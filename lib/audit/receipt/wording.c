#include "audit/receipt/wording.h"

#include "base/list.h"
#include "base/member.h"
#include "base/path.h"
#include "base/text_set.h"
#include "dataset/listing.h"

tv_status tv_receipt_take_globs(const struct tv_plan *plan, const struct tv_pipeline *pipeline,
                                struct tv_receipt *receipt, struct tv_error *err)
{
    if (!pipeline->globs) return TV_OK;
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_text_set inputs = {0};
    for (size_t i = 0; i < receipt->inputs.count; i++)
        TV_NEED(tv_text_set_add(&arena, &inputs, receipt->inputs.at[i].path) != TV_NO_TEXT, err);
    for (const char *line = pipeline->globs; *line; line += strspn(line, "\n")) {
        const char *glob = tv_arena_text(plan->arena, line, strcspn(line, "\n"));
        TV_NEED(glob, err);
        line += strlen(glob);
        struct tv_strings files;
        bool is_glob = false, gave_input = false;
        TV_TRY(tv_list_files(plan->context, &arena, (struct tv_strings){1, &glob}, &files, &is_glob, err));
        for (size_t i = 0; is_glob && i < files.count; i++)
            gave_input |= tv_text_set_find(&inputs, files.at[i]) != TV_NO_TEXT;
        TV_NEED(!gave_input || TV_PUSH(plan->arena, receipt->globs, glob), err);
    }
    return TV_OK;
}

/* A path may be a whole word, or stand in an option or a query. Takes NULL. */
static bool shorten(struct tv_arena *arena, const struct tv_stage *stage, const char *path)
{
    const char *const shorter = tv_path_from_here(path);
    for (size_t w = 0; shorter != path && w < stage->words.count; w++) {
        const char **const word = &stage->words.at[w];
        for (const char *found; (found = strstr(*word, path));)
            if (!(*word = tv_arena_printf(arena, "%.*s%s", (int)(found - *word), *word, found + (shorter - path))))
                return false;
    }
    return true;
}

static bool shorten_words(struct tv_arena *arena, const struct tv_pipeline *pipeline, struct tv_nodes nodes)
{
    for (size_t n = 0; n < nodes.count; n++) {
        const struct tv_stage *const stage = pipeline->numbered[nodes.at[n]->stage - 1];
        const struct tv_dataset *const dataset = tv_node_dataset(nodes.at[n]);
        const struct tv_read_options *const options = tv_node_read_options(nodes.at[n]);
        const struct tv_strings operands = dataset ? tv_dataset_operands(dataset) : (struct tv_strings){0};
        for (size_t i = 0; i < operands.count; i++)
            if (!shorten(arena, stage, operands.at[i])) return false;
        if (options && !shorten(arena, stage, options->schema_path)) return false;
    }
    const struct tv_stage *const last = tv_pipeline_last(pipeline);
    return shorten(arena, last, last->lowering.invocation->common.destination.path);
}

static void shorten_lists(struct tv_receipt *receipt)
{
    for (size_t i = 0; i < receipt->globs.count; i++)
        receipt->globs.at[i] = tv_path_from_here(receipt->globs.at[i]);
    for (size_t i = 0; i < receipt->inputs.count; i++)
        receipt->inputs.at[i].path = tv_path_from_here(receipt->inputs.at[i].path);
    for (size_t i = 0; i < receipt->outputs.count; i++)
        receipt->outputs.at[i].path = tv_path_from_here(receipt->outputs.at[i].path);
}

static void add_redirection(struct tv_bytes *out, const char *arrow, const char *path)
{
    if (path) tv_shell_option(out, arrow, tv_path_from_here(path));
}

tv_status tv_receipt_take_words(struct tv_arena *arena, const struct tv_pipeline *pipeline,
                                const char *redirected, struct tv_receipt *receipt, struct tv_error *err)
{
    struct tv_nodes nodes = {0};
    TV_NEED(tv_node_list(arena, tv_pipeline_last(pipeline)->node, &nodes), err);
    bool shows_paths = false; /* in the result, which other ones would change */
    for (size_t n = 0; n < nodes.count; n++)
        shows_paths |= tv_node_dataset(nodes.at[n]) && tv_node_dataset(nodes.at[n])->options.source_column;
    if (!shows_paths) {
        TV_NEED(shorten_words(arena, pipeline, nodes), err);
        shorten_lists(receipt);
    }
    TV_AUTO_BYTES struct tv_bytes text = {0};
    for (size_t i = 0; i < receipt->n_stages; i++, text.size = 0) {
        tv_pipeline_print(&text, &(struct tv_pipeline){.n_stages = 1, .stages = pipeline->numbered[i]});
        TV_NEED(receipt->stages[i].command = tv_bytes_keep(&text, arena), err);
    }
    for (size_t i = 0; i < pipeline->n_stages; i++) {
        tv_bytes_printf(&text, "%s%s", i > 0 ? " | " : "",
                        receipt->stages[pipeline->stages[i].lowering.stage - 1].command);
        if (i == 0) add_redirection(&text, "<", pipeline->input);
    }
    add_redirection(&text, ">", redirected);
    TV_NEED(receipt->pipeline = tv_bytes_keep(&text, arena), err);
    return TV_OK;
}
