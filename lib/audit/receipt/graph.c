#include "audit/receipt/graph.h"

#include "audit/lineage/trace.h"
#include "audit/receipt/checks.h"
#include "base/list.h"
#include "base/path.h"
#include "dataset/naming.h"
#include "render/plot/graph.h"

#include <inttypes.h>
#include <strings.h>

static struct tv_field fields[] = {TV_REPORT_FIELD("input", TV_STR), TV_REPORT_FIELD("output", TV_STR),
                                   TV_REPORT_FIELD("rows", TV_INT), TV_REPORT_FIELD("same", TV_BOOL)};
static const struct tv_schema schema = TV_REPORT_SCHEMA(fields);

struct edge {
    const char *input;
    const char *output;
    struct tv_count n_rows; /* of the input */
    bool is_same;
};

struct graphing {
    struct tv_chain chain;
    struct tv_text_set counted;
    struct tv_count *n_rows; /* by file */
    struct {
        size_t count;
        struct edge *at;
    } edges;
};

static bool is_as_recorded(const struct tv_chain_file *file, const struct tv_receipt_file *recorded)
{
    return file->now.sha256 && strcmp(file->now.sha256, recorded->sha256) == 0;
}

/* A workbook's rows are those of all its sheets that are read. */
static tv_status count_inputs(void *state, struct tv_recipe *recipe, struct tv_error *err)
{
    struct graphing *const graphing = state;
    const struct tv_audit *const audit = graphing->chain.audit;
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_rerun rerun;
    struct tv_nodes nodes = {0};
    TV_TRY(tv_recipe_prepare(&(struct tv_audit){audit->context, &arena, audit->invocation}, recipe, &rerun,
                             err));
    TV_NEED(tv_node_list(&arena, rerun.root, &nodes), err);
    for (size_t n = 0; n < nodes.count; n++) {
        const struct tv_dataset *const dataset = tv_node_dataset(nodes.at[n]);
        for (size_t i = 0; dataset && i < dataset->paths.count; i++) {
            const char *const path = dataset->paths.at[i];
            const size_t n_counted = graphing->counted.count;
            struct tv_chain_file *file = NULL;
            uint64_t n_rows = 0;
            TV_TRY(tv_chain_find(&graphing->chain, recipe->folder, path, &file, err));
            TV_NEED(tv_text_set_add(audit->arena, &graphing->counted,
                                    tv_path_tidy(&arena, recipe->folder, path)) != TV_NO_TEXT,
                    err);
            if (!file || graphing->counted.count == n_counted) continue;
            TV_TRY(tv_traced_file_count(
                audit->context, &(struct tv_traced_file){.path = path, .scan = nodes.at[n]}, &n_rows, err));
            graphing->n_rows[file->number] =
                (struct tv_count){true, graphing->n_rows[file->number].value + n_rows};
        }
    }
    return TV_OK;
}

/* Many inputs and many outputs meet at the template, not each with each. */
static tv_status add_edges(struct graphing *graphing, const struct tv_recipe *recipe, struct tv_error *err)
{
    struct tv_arena *const arena = graphing->chain.audit->arena;
    const struct tv_receipt *const receipt = &recipe->receipt;
    const char *output = recipe->name;
    size_t n_outputs = 0;
    bool wrote_the_same = true;
    for (size_t i = 0; i < receipt->outputs.count; i++) {
        if (!recipe->outputs[i]) continue;
        output = ++n_outputs == 1 ? recipe->outputs[i]->now.path : recipe->name;
        wrote_the_same = n_outputs > 1 || is_as_recorded(recipe->outputs[i], &receipt->outputs.at[i]);
    }
    for (size_t i = 0; i < receipt->inputs.count; i++) {
        const struct tv_chain_file *const file = recipe->inputs[i];
        const struct edge edge = {file->now.path, output, graphing->n_rows[file->number],
                                  wrote_the_same && is_as_recorded(file, &receipt->inputs.at[i])};
        TV_NEED(TV_PUSH(arena, graphing->edges, edge), err);
    }
    for (size_t i = 0; n_outputs > 1 && i < receipt->outputs.count; i++) {
        const struct tv_chain_file *const file = recipe->outputs[i];
        if (!file) continue;
        const struct edge edge = {output, file->now.path, graphing->n_rows[file->number],
                                  is_as_recorded(file, &receipt->outputs.at[i])};
        TV_NEED(TV_PUSH(arena, graphing->edges, edge), err);
    }
    return TV_OK;
}

static tv_status write_table(const struct graphing *graphing, struct tv_error *err)
{
    TV_AUTO_REPORT struct tv_report report = {0};
    TV_NEED(tv_report_init(&report, &schema), err);
    for (const struct edge *edge = graphing->edges.at; edge != TV_END(graphing->edges); edge++) {
        const struct tv_value row[TV_COUNT(fields)] = {
            tv_value_text(edge->input), tv_value_text(edge->output),
            tv_value_count(edge->n_rows.given, edge->n_rows.value), tv_value_bool(edge->is_same)};
        TV_TRY(tv_report_add(&report, row, err));
    }
    return tv_report_write(&report, graphing->chain.audit, err);
}

static const char *label_of(struct tv_arena *arena, const struct edge *edge)
{
    const uint64_t n_rows = edge->n_rows.value;
    if (!edge->is_same) return "changed";
    return edge->n_rows.given ? tv_arena_printf(arena, "%" PRIu64 " row%s", n_rows, n_rows == 1 ? "" : "s")
                              : "";
}

static tv_status write_picture(const struct graphing *graphing, const char *format, struct tv_error *err)
{
    const struct tv_audit *const audit = graphing->chain.audit;
    const char *const path = audit->invocation->common.destination.path;
    struct tv_text_set names = {0};
    struct tv_graph_edge *const edges = tv_arena_array(audit->arena, graphing->edges.count, sizeof *edges);
    TV_NEED(edges, err);
    for (size_t i = 0; i < graphing->edges.count; i++) {
        const struct edge *const edge = &graphing->edges.at[i];
        edges[i].from = tv_text_set_add(audit->arena, &names, edge->input);
        edges[i].to = tv_text_set_add(audit->arena, &names, edge->output);
        edges[i].label = label_of(audit->arena, edge);
        edges[i].is_broken = !edge->is_same;
        TV_NEED(edges[i].from != TV_NO_TEXT && edges[i].to != TV_NO_TEXT && edges[i].label, err);
    }
    const struct tv_graph graph = {names.count, names.at, graphing->edges.count, edges};
    TV_AUTO_BYTES struct tv_bytes picture = {0};
    (strcmp(format, "svg") == 0 ? tv_graph_draw_svg : tv_graph_draw_dot)(&picture, &graph);
    TV_NEED(!picture.failed, err);
    if (path) TV_TRY(tv_check_file_name(path, format, false, err));
    return tv_output_save(audit->context, path, TV_SYNCED, picture.data, picture.size, err);
}

/* "svg", "dot", or NULL for a table. */
static const char *picture_format(const struct tv_destination *destination)
{
    const char *const dot = destination->path ? strrchr(destination->path, '.') : NULL;
    const char *const name = destination->format ? destination->format : dot ? dot + 1 : "";
    if (strcasecmp(name, "svg") == 0) return "svg";
    return strcasecmp(name, "dot") == 0 || strcasecmp(name, "gv") == 0 ? "dot" : NULL;
}

tv_status tv_audit_graph(const struct tv_audit *audit, const char *path, struct tv_error *err)
{
    struct graphing graphing = {.chain.audit = audit};
    struct tv_chain *const chain = &graphing.chain;
    struct tv_chain_file *file = NULL;
    struct tv_findings checks = {0};
    TV_TRY(tv_chain_add_file(chain, path, &file, err));
    if (!file->maker) return tv_chain_fail_unproved(chain, path, err);
    TV_TRY(tv_chain_check(chain, &checks, err));
    if (checks.first_failed) tv_note(audit->context, "%s no longer verifies; see tv-audit verify", path);
    TV_NEED(graphing.n_rows = tv_arena_array(audit->arena, chain->files.count, sizeof *graphing.n_rows), err);
    for (size_t i = 0; i < chain->recipes.count; i++)
        if (chain->recipes.at[i]->reads_the_same)
            TV_TRY(tv_recipe_visit(audit->context, chain->recipes.at[i], count_inputs, &graphing, err));
    for (size_t i = 0; i < chain->recipes.count; i++)
        TV_TRY(add_edges(&graphing, chain->recipes.at[i], err));
    const char *const format = picture_format(&audit->invocation->common.destination);
    return format ? write_picture(&graphing, format, err) : write_table(&graphing, err);
}
