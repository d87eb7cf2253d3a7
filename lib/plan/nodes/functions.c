#include "column/table.h"
#include "expr/function.h"
#include "plan/bind.h"
#include "plan/nodes.h"

static struct tv_field fields[] = {{"name", .type.id = TV_STR},
                                   {"signature", .type.id = TV_STR},
                                   {"kind", .type.id = TV_STR},
                                   {"family", .type.id = TV_STR},
                                   {"help", .type.id = TV_STR}};
static const struct tv_schema schema = {TV_COUNT(fields), fields, TV_COUNT(fields)};

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    TV_NEED(node->spec = node->schema = tv_plan_columns(plan, &schema), err);
    return TV_OK;
}

static tv_status add_function(struct tv_arena *arena, const struct tv_family *family,
                              const struct tv_function *function, struct tv_table *table,
                              struct tv_error *err)
{
    static const char *const kinds[] = {
        [TV_SCALAR] = "scalar", [TV_AGGREGATE] = "aggregate", [TV_WINDOW] = "window"};
    const char *const signature =
        tv_function_is_operator(function)
            ? function->parameters
            : tv_arena_printf(arena, "%s(%s)", function->name, function->parameters);
    const char *const texts[] = {function->name, signature, kinds[function->kind], family->title,
                                 function->summary};
    union tv_cell cells[TV_COUNT(texts)];
    const union tv_cell *row[TV_COUNT(texts)];
    for (size_t i = 0; i < TV_COUNT(texts); i++) {
        /* Text in a vector must be readable past its end. */
        const char *const copy = texts[i] ? tv_arena_text(arena, texts[i], strlen(texts[i])) : NULL;
        TV_NEED(copy, err);
        cells[i].str = tv_str_view(copy, strlen(copy));
        row[i] = &cells[i];
    }
    return tv_table_append_row(table, row, err);
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    __attribute__((cleanup(tv_table_release))) struct tv_table table = {0};
    TV_AUTO_BATCH struct tv_batch rows = {0};
    TV_NEED(tv_table_init(&table, &schema), err);
    for (size_t f = 0; f < tv_n_families; f++)
        for (size_t i = 0; i < tv_families[f]->n_functions; i++)
            TV_TRY(
                add_function(build->exec->arena, tv_families[f], &tv_families[f]->functions[i], &table, err));
    TV_TRY(tv_table_finish(&table, &rows, err));
    return tv_flow_from_batch(build->exec, &rows, node->spec, out, err);
}

const struct tv_node_class tv_functions_node = {.name = "functions", .bind = bind, .build = build};
