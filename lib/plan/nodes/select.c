/* The projections that choose columns: select, rename and relocate. They differ only in how they are
 * bound. */
#include "base/list.h"
#include "column/cols.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/explain.h"
#include "plan/nodes/projection.h"
#include "plan/nodes/rename.h"
#include "plan/spell.h"

struct tv_traits tv_projection_traits(const struct tv_node *node)
{
    const bool is_row_local = tv_node_is_row_local(node);
    return (struct tv_traits){.uses_named_columns = true,
                              .passes_filters = is_row_local,
                              .why_filters_stay = is_row_local
                                                      ? "it reads a column that the step before it computes"
                                                      : "the step before it works across rows",
                              .is_projection = is_row_local,
                              .lineage = TV_LINEAGE_SAME_ROW,
                              .sharding = TV_SHARDS_BY_ROW};
}

tv_status tv_projection_build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                              struct tv_error *err)
{
    *out = build->inputs[0];
    if (node->results.count == 0) return TV_OK;
    struct tv_columns by, results;
    TV_TRY(tv_terms_compute_keys(build->exec, out, node->keys, &by, err));
    return tv_terms_compute(build->exec, out, node->results, by, &results, err);
}

static tv_status drop_columns(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_schema *const input = node->inputs[0]->schema;
    TV_TRY(tv_bind_keys(plan, &node->keys, input, err));
    struct tv_schema *const schema = tv_schema_new(plan->arena, input->n_fields);
    TV_AUTO_FREE bool *is_dropped = tv_plan_id_flags(plan);
    TV_NEED((node->schema = schema) && is_dropped, err);
    tv_node_mark_reads(node, is_dropped);
    node->keys = (struct tv_terms){0};
    for (size_t i = 0; i < input->n_fields; i++)
        if (!is_dropped[input->fields[i].id]) tv_schema_add(schema, &input->fields[i]);
    return schema->n_fields > 0 ? TV_OK
                                : tv_fail(err, TV_ERR_USAGE, "dropping these columns would leave none");
}

static tv_status bind_select(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    if (node->keys.count > 0) return drop_columns(plan, node, err);
    TV_TRY(tv_bind_keys(plan, &node->results, node->inputs[0]->schema, err));
    struct tv_schema *const schema = tv_schema_new(plan->arena, node->results.count);
    TV_NEED(node->schema = schema, err);
    TV_TRY(tv_bind_outputs(plan, &node->results, schema, err));
    TV_TRY(tv_bind_check_names(node, err));
    struct tv_terms computed = {0, node->results.at};
    for (size_t i = 0; i < node->results.count; i++)
        if (!tv_term_passes(&node->results.at[i])) computed.at[computed.count++] = node->results.at[i];
    node->results = computed;
    if (tv_node_is_row_local(node)) return TV_OK;
    const struct tv_node **const window = TV_NEW(plan->arena, const struct tv_node *);
    TV_NEED(window, err);
    TV_TRY(tv_plan_make(
        plan, (struct tv_node){&tv_window_node, NULL, node->stage, 1, node->inputs, .results = computed}, 0,
        window, err));
    node->inputs = window;
    node->results = (struct tv_terms){0};
    return TV_OK;
}

static tv_status bind_rename(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_schema *const input = node->inputs[0]->schema;
    struct tv_schema *const schema = tv_schema_copy(plan->arena, input, 0);
    TV_NEED(node->schema = schema, err);
    TV_TRY(tv_rename_columns(plan, node, schema, err));
    TV_TRY(tv_bind_check_names(node, err));
    node->results = (struct tv_terms){0};
    return TV_OK;
}

/* The moved columns go before this column of the input, which may be one past the last. */
static tv_status find_place(struct tv_arena *arena, const struct tv_relocate_spec *spec,
                            const struct tv_schema *input, size_t *place, struct tv_error *err)
{
    *place = 0;
    if (!spec->before && !spec->after) return TV_OK;
    struct tv_columns anchors;
    TV_TRY(tv_cols_resolve(arena, spec->before ? spec->before : spec->after, input, &anchors, err));
    if (spec->before) *place = input->n_fields;
    for (size_t i = 0; i < anchors.count; i++)
        *place = spec->before ? TV_MIN(*place, anchors.at[i]) : TV_MAX(*place, anchors.at[i] + 1);
    return TV_OK;
}

static tv_status bind_relocate(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_relocate_spec *const spec = node->spec;
    const struct tv_schema *const input = node->inputs[0]->schema;
    struct tv_columns moved;
    size_t place;
    TV_TRY(tv_cols_resolve(plan->arena, spec->columns, input, &moved, err));
    TV_TRY(find_place(plan->arena, spec, input, &place, err));
    TV_AUTO_FREE bool *moves = tv_alloc_zeroed(input->n_fields, sizeof *moves);
    struct tv_schema *const schema = tv_schema_new(plan->arena, input->n_fields);
    TV_NEED(moves && (node->schema = schema), err);
    for (size_t i = 0; i < moved.count; i++)
        moves[moved.at[i]] = true;
    for (size_t column = 0; column <= input->n_fields; column++) {
        for (size_t i = 0; column == place && i < moved.count; i++)
            tv_schema_add(schema, &input->fields[moved.at[i]]);
        if (column < input->n_fields && !moves[column]) tv_schema_add(schema, &input->fields[column]);
    }
    return TV_OK;
}

/* A term for each column of the schema, and for each result that only others read. False without memory. */
static bool list_outputs(struct tv_arena *arena, const struct tv_node *node, struct tv_terms *out)
{
    const struct tv_schema *const input = node->inputs[0]->schema;
    const size_t *const places = tv_schema_places(arena, input, node->schema);
    for (size_t i = 0, n_listed = 0; places && i < node->schema->n_fields; i++) {
        const struct tv_field *const field = &node->schema->fields[i];
        if (places[i] != TV_NO_COLUMN) {
            const struct tv_term term = {.name = field->name,
                                         .expr = tv_expr_column(arena, &input->fields[places[i]]),
                                         .column = field};
            if (!term.expr || !TV_PUSH(arena, *out, term)) return false;
            continue;
        }
        do {
            if (!TV_PUSH(arena, *out, node->results.at[n_listed])) return false;
        } while (node->results.at[n_listed++].column->id != field->id);
    }
    return places != NULL;
}

static void describe_select(struct tv_bytes *out, const struct tv_node *node)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_terms outputs = node->is_bound ? (struct tv_terms){0} : node->results;
    if (node->is_bound) out->failed |= !list_outputs(&arena, node, &outputs);
    tv_describe_terms(out, " ", outputs);
    tv_describe_terms(out, " all but ", node->keys);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    if (node->results.count == 0) {
        tv_spell_node(speller, node->inputs[0]);
        tv_spell_columns(speller, node, node->schema);
        return;
    }
    struct tv_terms outputs = {0};
    speller->out->failed |= !list_outputs(speller->plan->arena, node, &outputs);
    struct tv_schema *const stream = tv_spell_schema(speller, outputs.count);
    tv_spell_command(speller, node, "tv-select", TV_BY_OPTION_ONLY);
    for (size_t i = 0; i < outputs.count; i++) {
        if (i > 0) tv_bytes_add_char(&speller->word, ',');
        tv_spell_term(speller, &outputs.at[i], tv_terms_read(node->results, 0, outputs.at[i].column->id),
                      true, stream);
    }
    tv_spell_word(speller, NULL);
    speller->stream = stream;
}

#define PROJECTION(class_name, binder)                                            \
    {                                                                             \
        .name = (class_name), .bind = (binder), .traits = tv_projection_traits,   \
        .build = tv_projection_build, .describe = describe_select, .spell = spell \
    }

const struct tv_node_class tv_select_node = PROJECTION("select", bind_select);
const struct tv_node_class tv_rename_node = PROJECTION("rename", bind_rename);
const struct tv_node_class tv_relocate_node = PROJECTION("relocate", bind_relocate);
