#include "audit/receipt/wording.h"

#include "base/list.h"
#include "base/member.h"
#include "base/path.h"
#include "base/receipt_place.h"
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

struct wording {
    struct tv_arena *arena;
    const char *here;
    const char *start; /* of the build */
    bool failed;
};

/* Takes NULL. */
static const char *shorter(struct wording *wording, const char *path)
{
    path = tv_path_from_here(path);
    const size_t length = strlen(wording->start);
    if (!path || strcmp(wording->start, "/") == 0 || strncmp(path, wording->start, length) != 0) return path;
    const char *const way = tv_path_between(wording->arena, wording->here, path);
    wording->failed |= !way;
    return way && *way && *way != '/' ? way : path;
}

/* A path may be a whole word, or stand in an option or a query. Takes NULL. */
static void shorten(struct wording *wording, const struct tv_stage *stage, const char *path)
{
    const char *const way = shorter(wording, path);
    for (size_t w = 0; way != path && w < stage->words.count; w++) {
        const char **const word = &stage->words.at[w];
        for (const char *from = *word, *found; !wording->failed && (found = strstr(from, path));) {
            const int n_before = (int)(found - *word);
            const char *const changed =
                tv_arena_printf(wording->arena, "%.*s%s%s", n_before, *word, way, found + strlen(path));
            wording->failed |= !changed;
            if (changed) from = (*word = changed) + n_before + strlen(way);
        }
    }
}

static void shorten_words(struct wording *wording, const struct tv_pipeline *pipeline, struct tv_nodes nodes)
{
    for (size_t n = 0; n < nodes.count; n++) {
        const struct tv_stage *const stage = pipeline->numbered[nodes.at[n]->stage - 1];
        const struct tv_dataset *const dataset = tv_node_dataset(nodes.at[n]);
        const struct tv_read_options *const options = tv_node_read_options(nodes.at[n]);
        const struct tv_strings operands = dataset ? tv_dataset_operands(dataset) : (struct tv_strings){0};
        for (size_t i = 0; i < operands.count; i++)
            shorten(wording, stage, operands.at[i]);
        if (options) shorten(wording, stage, options->schema_path);
    }
    const struct tv_stage *const last = tv_pipeline_last(pipeline);
    shorten(wording, last, last->lowering.invocation->common.destination.path);
}

static void shorten_lists(struct wording *wording, struct tv_receipt *receipt)
{
    for (size_t i = 0; i < receipt->globs.count; i++)
        receipt->globs.at[i] = shorter(wording, receipt->globs.at[i]);
    for (size_t i = 0; i < receipt->inputs.count; i++)
        receipt->inputs.at[i].path = shorter(wording, receipt->inputs.at[i].path);
    for (size_t i = 0; i < receipt->outputs.count; i++)
        receipt->outputs.at[i].path = shorter(wording, receipt->outputs.at[i].path);
}

static void add_redirection(struct tv_bytes *out, const char *arrow, const char *path)
{
    if (path) tv_shell_option(out, arrow, tv_path_from_here(path));
}

tv_status tv_receipt_take_words(const struct tv_plan *plan, const struct tv_pipeline *pipeline,
                                const char *redirected, struct tv_receipt *receipt, struct tv_error *err)
{
    struct tv_arena *const arena = plan->arena;
    struct wording wording = {arena, tv_path_here(arena), tv_receipt_start(plan->context, arena), false};
    struct tv_nodes nodes = {0};
    const char *input = pipeline->input;
    TV_NEED(wording.here && wording.start, err);
    TV_NEED(tv_node_list(arena, tv_pipeline_last(pipeline)->node, &nodes), err);
    bool shows_paths = false; /* in the result, which other ones would change */
    for (size_t n = 0; n < nodes.count; n++)
        shows_paths |= tv_node_dataset(nodes.at[n]) && tv_node_dataset(nodes.at[n])->options.source_column;
    if (!shows_paths) {
        shorten_words(&wording, pipeline, nodes);
        shorten_lists(&wording, receipt);
        input = shorter(&wording, input);
        redirected = shorter(&wording, redirected);
    }
    TV_NEED(!wording.failed, err);
    TV_AUTO_BYTES struct tv_bytes text = {0};
    for (size_t i = 0; i < receipt->n_stages; i++, text.size = 0) {
        tv_pipeline_print(&text, &(struct tv_pipeline){.n_stages = 1, .stages = pipeline->numbered[i]});
        TV_NEED(receipt->stages[i].command = tv_bytes_keep(&text, arena), err);
    }
    for (size_t i = 0; i < pipeline->n_stages; i++) {
        tv_bytes_printf(&text, "%s%s", i > 0 ? " | " : "",
                        receipt->stages[pipeline->stages[i].lowering.stage - 1].command);
        if (i == 0) add_redirection(&text, "<", input);
    }
    add_redirection(&text, ">", redirected);
    TV_NEED(receipt->pipeline = tv_bytes_keep(&text, arena), err);
    return TV_OK;
}
