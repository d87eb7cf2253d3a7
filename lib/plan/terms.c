/* Resolved lists: which columns they read, and how they are computed. */
#include "exec/as_typed.h"
#include "exec/lift.h"
#include "plan/items.h"

#include <stdlib.h>

struct marking {
    const struct tv_schema *schema;
    bool *needed;
};

static void mark_column(void *state, const struct tv_expr *node)
{
    const struct marking *const marking = state;
    if (node->kind != TV_EXPR_COLUMN) return;
    const size_t column = tv_schema_match(marking->schema, node->text);
    if (column != TV_NO_COLUMN) marking->needed[column] = true;
}

void tv_expr_mark_columns(const struct tv_expr *expr, const struct tv_schema *schema, bool *needed)
{
    struct marking marking = {schema, NULL};
    marking.needed = needed;
    tv_expr_walk(expr, mark_column, &marking);
}

void tv_terms_mark_columns(struct tv_terms terms, const struct tv_schema *schema, bool *needed)
{
    for (size_t i = 0; i < terms.count; i++) {
        if (terms.at[i].column != TV_NO_COLUMN)
            needed[terms.at[i].column] = true;
        else
            tv_expr_mark_columns(terms.at[i].expr, schema, needed);
    }
}

tv_status tv_items_mark_columns(struct tv_arena *arena, struct tv_items items, const struct tv_schema *schema,
                                bool *needed, struct tv_error *err)
{
    struct tv_terms terms;
    TV_TRY(tv_items_resolve(arena, items, schema, &terms, err));
    tv_terms_mark_columns(terms, schema, needed);
    return TV_OK;
}

static void mark_reads(struct tv_terms terms, const struct tv_term *reader)
{
    for (size_t k = 0; k < reader->reads.count; k++)
        for (size_t i = 0; i < terms.count; i++)
            terms.at[i].is_read |= terms.at[i].rank == reader->reads.at[k];
}

void tv_terms_prune(struct tv_terms terms, const bool *wanted)
{
    static const struct tv_expr null = {.kind = TV_EXPR_NULL, .text = "null", .depth = 1};
    if (!wanted) return;
    for (size_t i = 0; i < terms.count; i++)
        terms.at[i].is_read = false;
    for (size_t i = 0; i < terms.count; i++)
        if (wanted[i]) mark_reads(terms, &terms.at[i]);
    /* A term that is read has a new name, and those stand in the order of their ranks. */
    for (size_t i = terms.count; i-- > 0;) {
        struct tv_term *const term = &terms.at[i];
        if (wanted[i]) continue;
        if (term->is_read)
            mark_reads(terms, term);
        else
            *term = (struct tv_term){
                .name = term->name, .expr = &null, .column = TV_NO_COLUMN, .rank = term->rank};
    }
}

tv_status tv_terms_check_case(struct tv_terms terms, const struct tv_schema *result, struct tv_error *err)
{
    for (size_t i = 0; i < terms.count; i++)
        if (terms.at[i].is_named_by_user) TV_TRY(tv_schema_check_new_name(result, terms.at[i].name, err));
    return TV_OK;
}

static tv_status set_origin(struct tv_arena *arena, struct tv_field *field, const struct tv_expr *expr,
                            struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_expr_print(&text, expr);
    TV_NEED(field->origin = tv_bytes_keep(&text, arena), err);
    return TV_OK;
}

static int compare_ranks(const void *a, const void *b)
{
    const struct tv_term *const x = *(const struct tv_term *const *)a, *const y =
                                                                           *(const struct tv_term *const *)b;
    return x->rank != y->rank ? (x->rank > y->rank) - (x->rank < y->rank) : (x > y) - (x < y);
}

tv_status tv_terms_compute(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms terms,
                           struct tv_columns by, struct tv_columns *out, struct tv_error *err)
{
    size_t *const columns = tv_arena_array(exec->arena, terms.count, sizeof *columns);
    const struct tv_term **const computed =
        tv_arena_array(exec->arena, terms.count, sizeof(struct tv_term *));
    TV_NEED(columns && computed, err);
    size_t n_computed = 0;
    for (size_t i = 0; i < terms.count; i++) {
        columns[i] = terms.at[i].column;
        if (columns[i] == TV_NO_COLUMN || terms.at[i].is_read) computed[n_computed++] = &terms.at[i];
    }
    *out = (struct tv_columns){terms.count, columns};
    if (n_computed == 0) return TV_OK;

    qsort(computed, n_computed, sizeof(struct tv_term *), compare_ranks);
    struct tv_definition *const definitions = tv_arena_array(exec->arena, n_computed, sizeof *definitions);
    TV_NEED(definitions, err);
    for (size_t i = 0; i < n_computed; i++)
        definitions[i] =
            (struct tv_definition){computed[i]->expr, computed[i]->is_read ? computed[i]->name : NULL};
    const size_t *places = NULL;
    TV_TRY(tv_flow_define(exec, flow, by, definitions, n_computed, &places, err));
    for (size_t i = 0; i < n_computed; i++) {
        if (computed[i]->column != TV_NO_COLUMN) continue;
        columns[computed[i] - terms.at] = places[i];
        TV_TRY(set_origin(exec->arena, &(*flow)->schema->fields[places[i]], computed[i]->expr, err));
    }
    return TV_OK;
}

tv_status tv_terms_compute_keys(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms terms,
                                struct tv_columns *out, struct tv_error *err)
{
    TV_TRY(tv_terms_compute(exec, flow, terms, (struct tv_columns){0}, out, err));
    return tv_flow_settle_keys(exec, flow, out, err);
}

tv_status tv_items_compute(const struct tv_exec *exec, struct tv_flow **flow, struct tv_items items,
                           struct tv_columns *out, struct tv_error *err)
{
    struct tv_terms terms;
    TV_TRY(tv_items_resolve(exec->arena, items, (*flow)->schema, &terms, err));
    return tv_terms_compute_keys(exec, flow, terms, out, err);
}

tv_status tv_terms_project(const struct tv_exec *exec, struct tv_flow **flow, struct tv_terms terms,
                           struct tv_columns by, struct tv_error *err)
{
    struct tv_columns columns;
    TV_TRY(tv_terms_compute(exec, flow, terms, by, &columns, err));
    struct tv_schema *const schema = tv_schema_new(exec->arena, terms.count);
    TV_NEED(schema, err);
    for (size_t i = 0; i < terms.count; i++)
        tv_schema_add(schema, &(*flow)->schema->fields[columns.at[i]])->name = terms.at[i].name;
    TV_TRY(tv_schema_check_names(schema, err));
    TV_TRY(tv_terms_check_case(terms, schema, err));
    return tv_flow_pick(exec, flow, columns, schema, err);
}

tv_status tv_terms_of_schema(struct tv_arena *arena, const struct tv_schema *schema, size_t extra_capacity,
                             struct tv_terms *out, struct tv_error *err)
{
    *out = (struct tv_terms){schema->n_fields,
                             tv_arena_array(arena, schema->n_fields + extra_capacity, sizeof *out->at)};
    TV_NEED(out->at, err);
    for (size_t i = 0; i < schema->n_fields; i++) {
        const char *const name = schema->fields[i].name;
        out->at[i] =
            (struct tv_term){.name = name, .expr = tv_expr_leaf(arena, TV_EXPR_COLUMN, name), .column = i};
        TV_NEED(out->at[i].expr, err);
    }
    return TV_OK;
}
