#include "plan/patterns.h"

const struct tv_expr *tv_plain_condition(const struct tv_node *node)
{
    if (node->class != &tv_filter_node) return NULL;
    const struct tv_filter_spec *const filter = node->spec;
    if (!filter->predicate || filter->complete || filter->by.count > 0) return NULL;
    return tv_expr_is_row_local(filter->predicate) ? filter->predicate : NULL;
}

bool tv_node_is_projection(const struct tv_node *node)
{
    return node->class == &tv_select_node || node->class == &tv_rename_node || node->class == &tv_mutate_node;
}

static tv_status item_is_row_local(struct tv_arena *arena, const struct tv_item *item, bool *out,
                                   struct tv_error *err)
{
    const struct tv_expr *expr = item->expr;
    *out = item->kind != TV_ITEM_ACROSS;
    if (item->kind == TV_ITEM_KEY) {
        const tv_status status = tv_expr_parse(arena, item->text, item->arguments, &expr, err);
        if (status != TV_OK) return status == TV_ERR_MEMORY ? status : TV_OK; /* it can only be COLS */
    }
    if (item->kind == TV_ITEM_KEY || item->kind == TV_ITEM_EXPR) *out = tv_expr_is_row_local(expr);
    return TV_OK;
}

tv_status tv_items_are_row_local(const struct tv_rewrite *rewrite, const struct tv_node *input,
                                 struct tv_items items, bool *out, struct tv_error *err)
{
    struct tv_arena *const arena = rewrite->plan->arena;
    const struct tv_schema *names;
    TV_TRY(tv_rewrite_names(rewrite, input, &names, err));
    if (names) {
        struct tv_terms terms;
        TV_TRY(tv_items_resolve(arena, items, names, &terms, err));
        TV_TRY(tv_items_of_terms(arena, terms, NULL, &items, err));
    }
    *out = true;
    for (size_t i = 0; *out && i < items.count; i++)
        TV_TRY(item_is_row_local(arena, &items.at[i], out, err));
    return TV_OK;
}

tv_status tv_node_is_row_local(const struct tv_rewrite *rewrite, const struct tv_node *node, bool *out,
                               struct tv_error *err)
{
    *out = node->class == &tv_rename_node;
    if (node->class == &tv_filter_node) {
        const struct tv_filter_spec *const filter = node->spec;
        *out = filter->by.count == 0 && (!filter->predicate || tv_expr_is_row_local(filter->predicate));
    } else if (node->class == &tv_select_node) {
        const struct tv_select_spec *const select = node->spec;
        TV_TRY(tv_items_are_row_local(rewrite, node->inputs[0], select->columns, out, err));
    } else if (node->class == &tv_mutate_node) {
        const struct tv_mutate_spec *const mutate = node->spec;
        if (mutate->by.count == 0)
            TV_TRY(tv_items_are_row_local(rewrite, node->inputs[0], mutate->columns, out, err));
    }
    return TV_OK;
}

tv_status tv_items_of_terms(struct tv_arena *arena, struct tv_terms terms, const bool *kept,
                            struct tv_items *out, struct tv_error *err)
{
    struct tv_item *const items = tv_arena_array(arena, terms.count, sizeof *items);
    TV_NEED(items, err);
    *out = (struct tv_items){.at = items};
    for (size_t i = 0; i < terms.count; i++)
        if (!kept || kept[i])
            items[out->count++] = (struct tv_item){.kind = TV_ITEM_EXPR,
                                                   .name = terms.at[i].name,
                                                   .expr = terms.at[i].expr,
                                                   .descending = terms.at[i].descending};
    return TV_OK;
}

tv_status tv_join_terms(struct tv_arena *arena, const struct tv_join_spec *join,
                        const struct tv_schema *const names[2], struct tv_terms out[2], struct tv_error *err)
{
    if (!join->natural) {
        TV_TRY(tv_items_resolve(arena, join->left_keys, names[0], &out[0], err));
        return tv_items_resolve(arena, join->right_keys, names[1], &out[1], err);
    }
    struct tv_terms shared = {.at = tv_arena_array(arena, names[0]->n_fields, sizeof *shared.at)};
    TV_NEED(shared.at, err);
    for (size_t c = 0; c < names[0]->n_fields; c++) {
        const char *const name = names[0]->fields[c].name;
        if (tv_schema_index(names[1], name) == TV_NO_COLUMN) continue;
        shared.at[shared.count] =
            (struct tv_term){.name = name, .expr = tv_expr_leaf(arena, TV_EXPR_COLUMN, name)};
        TV_NEED(shared.at[shared.count++].expr, err);
    }
    out[0] = out[1] = shared;
    return TV_OK;
}

static bool is_rows_option(const struct tv_node *node)
{
    if (node->class != &tv_slice_node || node->inputs[0]->class != &tv_read_node) return false;
    const struct tv_slice_spec *const slice = node->spec;
    const struct tv_read_spec *const read = node->inputs[0]->spec;
    return read->options.rows.given && slice->n_kept == read->options.rows.value && slice->n_skipped == 0 &&
           slice->by.count == 0;
}

bool tv_node_as_scan(const struct tv_node *node, struct tv_scan *out)
{
    out->where = tv_plain_condition(node);
    if (out->where) node = node->inputs[0];
    out->read = is_rows_option(node) ? node->inputs[0] : node;
    return out->read->class == &tv_read_node;
}
