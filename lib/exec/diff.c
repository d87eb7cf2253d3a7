/* A full join of the two tables, and then a comparison of the cells that lie side by side. */
#include "exec/diff.h"

#include "column/print.h"
#include "column/table.h"
#include "column/unify.h"
#include "exec/visit.h"
#include "format/json/join.h"
#include "format/json/split.h"
#include "format/text/values.h"

enum { OLD = TV_DIFF_OLD, NEW = TV_DIFF_NEW };
enum { CHANGE, COLUMN, OLD_TEXT, NEW_TEXT, N_REPORT_COLUMNS };

/* Each side goes into the join as its keys, the columns that both have, perhaps the keys as they were typed,
 * and a number that a missing row lacks. */
struct diff {
    size_t n_keys;
    size_t n_shared;
    size_t n_typed_keys; /* 0 if the keys print as typed */
    enum tv_simd_level simd;
    struct tv_field *keys; /* as they are compared */
    const struct tv_schema *sides[2];
    const struct tv_shape **lists; /* for each shared column, the shape in which two lists meet, or NULL */
    const struct tv_schema *result;
};

static const struct tv_field *shared_field(const struct diff *diff, int side, size_t shared)
{
    return &diff->sides[side]->fields[diff->n_keys + shared];
}

/* From n_shared on, gives the columns that follow those. */
static struct tv_vector *shared_column(const struct diff *diff, const struct tv_batch *batch, int side,
                                       size_t shared)
{
    return batch->columns[(side == NEW ? diff->sides[OLD]->n_fields : 0) + diff->n_keys + shared];
}

static bool has_value(const struct tv_vector *flat, size_t row)
{
    return flat->storage != TV_STORE_NONE && (!flat->valid || flat->valid[row]);
}

static bool has_row(const struct diff *diff, const struct tv_batch *batch, int side, size_t row)
{
    return has_value(shared_column(diff, batch, side, diff->n_shared + diff->n_typed_keys), row);
}

/* Prints a cell into `text`; the result borrows it. NULL for a null. */
static const union tv_cell *print_cell(const struct tv_field *field, const struct tv_vector *vector,
                                       size_t row, struct tv_bytes *text, union tv_cell *cell)
{
    if (!tv_vector_get(vector, row, cell)) return NULL;
    text->size = 0;
    tv_print_cell(text, field, cell);
    cell->str = tv_str_view(text->data, text->failed ? 0 : text->size);
    return cell;
}

/* Both sides of a column, flat and of one type: a common one if their values fit it, and else text. */
static tv_status make_comparable(const struct diff *diff, const struct tv_batch *batch, size_t shared,
                                 struct tv_vector **old, struct tv_vector **new, struct tv_error *err)
{
    struct tv_vector **const out[] = {old, new};
    struct tv_field common = tv_field_shown(shared_field(diff, OLD, shared));
    struct tv_field other = tv_field_shown(shared_field(diff, NEW, shared));
    common.text = other.text = (struct tv_text_facts){0};
    const bool meet = tv_field_unify(&common, &other);
    for (int side = OLD; side <= NEW; side++) {
        const struct tv_field *const field = shared_field(diff, side, shared);
        struct tv_vector *const values = shared_column(diff, batch, side, shared);
        if (!meet) TV_NEED(*out[side] = tv_text_print(field, values, batch->n_rows), err);
        const tv_status status =
            meet ? tv_values_convert(values, batch->n_rows, field, &common, diff->simd, out[side], err)
                 : TV_OK;
        if (status == TV_ERR_OVERFLOW)
            return tv_error_prefix(err, "in column %s, ", tv_quote_text(field->name).text);
        TV_TRY(status);
        TV_NEED(tv_vector_replace(out[side], tv_vector_flatten(*out[side])), err);
    }
    return TV_OK;
}

static bool cells_differ(const struct tv_vector *old, const struct tv_vector *new, size_t row)
{
    if (has_value(old, row) != has_value(new, row)) return true;
    if (old->storage == TV_STORE_I64) return old->i64[row] != new->i64[row];
    if (old->storage == TV_STORE_STR) return !tv_str_equal(&old->str[row], &new->str[row]);
    union tv_cell a;
    union tv_cell b;
    return tv_vector_get(old, row, &a) && tv_vector_get(new, row, &b) &&
           tv_cell_compare(old->storage, &a, &b) != 0;
}

/* Writes the lists anew, so that neither the order of members, nor one that is left out, nor the spelling of
 * a number shows. */
static tv_status respell_lists(const struct tv_shape *shape, struct tv_vector **lists, size_t n_rows,
                               struct tv_error *err)
{
    TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
    TV_AUTO_VECTOR struct tv_vector *joined = NULL;
    TV_NEED(tv_arrays_init(&arrays, shape->n_nodes), err);
    TV_TRY(tv_json_split(shape, NULL, *lists, NULL, n_rows, arrays.at, err));
    TV_TRY(tv_json_join(shape, arrays.at, NULL, n_rows, &joined, err));
    TV_NEED(tv_vector_replace(lists, tv_vector_move(&joined)), err);
    return TV_OK;
}

/* Sets differs[row * n_shared + column]. */
static tv_status compare_cells(const struct diff *diff, const struct tv_batch *batch, bool *differs,
                               struct tv_error *err)
{
    for (size_t shared = 0; shared < diff->n_shared; shared++) {
        TV_AUTO_VECTOR struct tv_vector *old = NULL;
        TV_AUTO_VECTOR struct tv_vector *new = NULL;
        TV_TRY(make_comparable(diff, batch, shared, &old, &new, err));
        bool has_difference = false;
        for (size_t row = 0; row < batch->n_rows; row++)
            has_difference |= differs[row * diff->n_shared + shared] = cells_differ(old, new, row);
        if (!has_difference || !diff->lists[shared]) continue;
        TV_TRY(respell_lists(diff->lists[shared], &old, batch->n_rows, err));
        TV_TRY(respell_lists(diff->lists[shared], &new, batch->n_rows, err));
        for (size_t row = 0; row < batch->n_rows; row++)
            differs[row * diff->n_shared + shared] &= cells_differ(old, new, row);
    }
    return TV_OK;
}

struct changes {
    struct tv_table table;
    union tv_cell *cells;
    const union tv_cell **row; /* the keys, then the report's columns */
    struct tv_bytes texts[2];
};

static bool changes_init(struct changes *changes, const struct tv_schema *result)
{
    changes->cells = tv_alloc(result->n_fields, sizeof *changes->cells);
    changes->row = tv_alloc_zeroed(result->n_fields, sizeof(const union tv_cell *));
    return changes->cells && changes->row && tv_table_init(&changes->table, result);
}

static void changes_release(struct changes *changes)
{
    tv_table_release(&changes->table);
    tv_free(changes->cells);
    tv_free(changes->row);
    tv_bytes_release(&changes->texts[OLD]);
    tv_bytes_release(&changes->texts[NEW]);
}

#define AUTO_CHANGES __attribute__((cleanup(changes_release)))

static void set_text(struct changes *changes, size_t column, const char *text)
{
    if (text) changes->cells[column].str = tv_str_view(text, strlen(text));
    changes->row[column] = text ? &changes->cells[column] : NULL;
}

/* Adds a changed cell or, with `shared` as TV_NO_COLUMN, a whole row that only one side has. */
static tv_status add_change(const struct diff *diff, const struct tv_batch *batch, size_t row, size_t shared,
                            const char *change, struct changes *changes, struct tv_error *err)
{
    const size_t n_keys = diff->n_keys;
    for (size_t k = 0; k < n_keys; k++) {
        const struct tv_vector *const key =
            diff->n_typed_keys
                ? shared_column(diff, batch, has_row(diff, batch, OLD, row) ? OLD : NEW, diff->n_shared + k)
                : batch->columns[k];
        changes->row[k] = tv_vector_get(key, row, &changes->cells[k]) ? &changes->cells[k] : NULL;
    }
    set_text(changes, n_keys + CHANGE, change);
    set_text(changes, n_keys + COLUMN, shared == TV_NO_COLUMN ? NULL : shared_field(diff, OLD, shared)->name);
    for (int side = OLD; side <= NEW; side++) {
        const size_t column = n_keys + OLD_TEXT + (size_t)side;
        changes->row[column] =
            shared == TV_NO_COLUMN
                ? NULL
                : print_cell(shared_field(diff, side, shared), shared_column(diff, batch, side, shared), row,
                             &changes->texts[side], &changes->cells[column]);
        TV_NEED(!changes->texts[side].failed, err);
    }
    return tv_table_append_row(&changes->table, changes->row, err);
}

static tv_status list_changes(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct diff *const diff = state;
    AUTO_CHANGES struct changes changes = {0};
    TV_AUTO_FREE bool *differs = tv_alloc(batch->n_rows, diff->n_shared);
    TV_NEED(differs && changes_init(&changes, diff->result), err);
    TV_TRY(compare_cells(diff, batch, differs, err));
    for (size_t row = 0; row < batch->n_rows; row++) {
        const bool in_old = has_row(diff, batch, OLD, row), in_new = has_row(diff, batch, NEW, row);
        if (!in_old || !in_new)
            TV_TRY(add_change(diff, batch, row, TV_NO_COLUMN, in_old ? "removed" : "added", &changes, err));
        for (size_t shared = 0; in_old && in_new && shared < diff->n_shared; shared++)
            if (differs[row * diff->n_shared + shared])
                TV_TRY(add_change(diff, batch, row, shared, "changed", &changes, err));
    }
    tv_batch_release(batch);
    return tv_table_finish(&changes.table, batch, err);
}

static tv_status say_no(void *said_no, struct tv_batch *batch, struct tv_error *err)
{
    (void)err;
    if (batch->n_selected > 0) *(bool *)said_no = true;
    return TV_OK;
}

/* For each own column of a side that is no key: where the other side has it, or TV_NO_COLUMN. */
struct pairing {
    bool *is_key[2];
    size_t *partner[2];
};

static tv_status pair_columns(struct tv_arena *arena, const struct tv_diff_side *sides,
                              struct pairing *pairing, struct tv_error *err)
{
    for (int side = OLD; side <= NEW; side++) {
        pairing->is_key[side] = tv_arena_array(arena, sides[side].flow->schema->n_fields, sizeof(bool));
        pairing->partner[side] = tv_arena_array(arena, sides[side].n_own, sizeof(size_t));
        TV_NEED(pairing->is_key[side] && pairing->partner[side], err);
        for (size_t k = 0; k < sides[side].keys.count; k++)
            pairing->is_key[side][sides[side].typed_keys.at[k]] = true;
    }
    for (int side = OLD; side <= NEW; side++) {
        TV_AUTO_NAME_INDEX struct tv_name_index other = {0};
        TV_NEED(tv_name_index_init(&other, sides[!side].flow->schema), err);
        for (size_t i = 0; i < sides[side].n_own; i++) {
            const size_t partner = tv_name_index_exact(&other, sides[side].flow->schema->fields[i].name);
            pairing->partner[side][i] =
                partner < sides[!side].n_own && !pairing->is_key[!side][partner] ? partner : TV_NO_COLUMN;
        }
    }
    return TV_OK;
}

static tv_status make_result_schema(struct tv_arena *arena, const struct tv_diff_side *sides,
                                    const char *const *key_names, struct diff *diff, struct tv_error *err)
{
    static const char *const names[N_REPORT_COLUMNS] = {"change", "column", "old", "new"};
    struct tv_schema *const result = tv_schema_new(arena, diff->n_keys + N_REPORT_COLUMNS);
    TV_NEED((diff->result = result) && (diff->keys = tv_arena_array(arena, diff->n_keys, sizeof *diff->keys)),
            err);
    for (size_t k = 0; k < diff->n_keys; k++) {
        const struct tv_field *const old = &sides[OLD].flow->schema->fields[sides[OLD].keys.at[k]];
        const struct tv_field *const new = &sides[NEW].flow->schema->fields[sides[NEW].keys.at[k]];
        struct tv_field *const key = tv_schema_add(result, old);
        key->name = key_names[k];
        key->nullable = true;
        diff->keys[k] = *key;
        if (tv_field_unify(&diff->keys[k], new) && tv_field_stack(key, new)) {
            if (tv_values_differ(&diff->keys[k], key)) diff->n_typed_keys = diff->n_keys;
            continue;
        }
        tv_fail(err, TV_ERR_TYPE_MISMATCH, "key %s is %s in the old table and %s in the new",
                tv_quote_text(key->name).text, tv_type_name(old->type.id), tv_type_name(new->type.id));
        return tv_field_explain_text(old->type.id == TV_STR ? old : new, err);
    }
    for (size_t i = 0; i < N_REPORT_COLUMNS; i++)
        tv_schema_add(result,
                      &(struct tv_field){.name = names[i], .type.id = TV_STR, .nullable = i != CHANGE});
    if (tv_schema_check_names(result, err) == TV_OK) return TV_OK;
    return err->status == TV_ERR_DUPLICATE_COLUMN
               ? tv_hint(err, "give the key another name, as in --by key=old")
               : err->status;
}

static tv_status prepare_side(const struct tv_exec *exec, const struct tv_diff_side *sides, int side,
                              const struct pairing *pairing, struct diff *diff, struct tv_flow **out,
                              struct tv_error *err)
{
    *out = sides[side].flow;
    size_t *const picked = tv_arena_array(exec->arena, 2 * diff->n_keys + sides[OLD].n_own, sizeof *picked);
    struct tv_schema *const schema = tv_schema_new(exec->arena, 2 * diff->n_keys + sides[OLD].n_own);
    TV_NEED(picked && schema, err);
    for (size_t k = 0; k < diff->n_keys; k++) {
        picked[k] = sides[side].keys.at[k];
        tv_schema_add(schema, &diff->keys[k]);
    }
    for (size_t i = 0; i < sides[OLD].n_own; i++) {
        if (pairing->is_key[OLD][i] || pairing->partner[OLD][i] == TV_NO_COLUMN) continue;
        picked[schema->n_fields] = side == OLD ? i : pairing->partner[OLD][i];
        tv_schema_add(schema, &(*out)->schema->fields[picked[schema->n_fields]]);
    }
    diff->n_shared = schema->n_fields - diff->n_keys;
    for (size_t k = 0; k < diff->n_typed_keys; k++) {
        picked[schema->n_fields] = sides[side].keys.at[k];
        tv_schema_add(schema, &diff->result->fields[k]);
    }
    TV_TRY(tv_flow_pick(exec, out, (struct tv_columns){schema->n_fields, picked}, schema, err));
    TV_TRY(tv_flow_number(exec, out, err));
    diff->sides[side] = (*out)->schema;
    return TV_OK;
}

static tv_status meet_lists(struct tv_arena *arena, struct diff *diff, struct tv_error *err)
{
    TV_NEED(diff->lists =
                (const struct tv_shape **)tv_arena_array(arena, diff->n_shared, sizeof *diff->lists),
            err);
    for (size_t shared = 0; shared < diff->n_shared; shared++) {
        struct tv_field both = *shared_field(diff, OLD, shared);
        const struct tv_field *const new = shared_field(diff, NEW, shared);
        if (!tv_field_list(&both) || !tv_field_list(new)) continue;
        TV_NEED(tv_field_cover_list(arena, &both, new) &&
                    (diff->lists[shared] = tv_shape_shown(arena, both.text.list)),
                err);
    }
    return TV_OK;
}

static tv_status list_lone_columns(const struct tv_exec *exec, const struct tv_diff_side *sides,
                                   const struct pairing *pairing, const struct diff *diff,
                                   struct tv_flow **out, struct tv_error *err)
{
    AUTO_CHANGES struct changes changes = {0};
    TV_NEED(changes_init(&changes, diff->result), err);
    for (int side = OLD; side <= NEW; side++) {
        for (size_t i = 0; i < sides[side].n_own; i++) {
            if (pairing->is_key[side][i] || pairing->partner[side][i] != TV_NO_COLUMN) continue;
            set_text(&changes, diff->n_keys + CHANGE, side == OLD ? "removed" : "added");
            set_text(&changes, diff->n_keys + COLUMN, sides[side].flow->schema->fields[i].name);
            TV_TRY(tv_table_append_row(&changes.table, changes.row, err));
        }
    }
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_TRY(tv_table_finish(&changes.table, &batch, err));
    return tv_flow_from_batch(exec, &batch, diff->result, out, err);
}

tv_status tv_flow_diff(const struct tv_exec *exec, const struct tv_diff_side sides[2],
                       const char *const *key_names, struct tv_flow **out, struct tv_error *err)
{
    static const char *const places[] = {"in the old table", "in the new table"};
    struct diff *const diff = TV_NEW(exec->arena, struct diff);
    struct tv_join_request *const join = TV_NEW(exec->arena, struct tv_join_request);
    const struct tv_columns keys = {sides[OLD].keys.count,
                                    tv_first_columns(exec->arena, sides[OLD].keys.count, 0)};
    TV_NEED(diff && join && keys.at, err);
    diff->n_keys = keys.count;
    diff->simd = exec->context->settings.simd;
    *join = (struct tv_join_request){.kind = TV_JOIN_FULL,
                                     .left_keys = keys,
                                     .right_keys = keys,
                                     .match_nulls = true,
                                     .unique_left = true,
                                     .unique_right = true,
                                     .places = places};
    struct pairing pairing;
    struct tv_flow *parts[2];
    struct tv_flow *new = NULL;
    TV_TRY(pair_columns(exec->arena, sides, &pairing, err));
    TV_TRY(make_result_schema(exec->arena, sides, key_names, diff, err));
    TV_TRY(list_lone_columns(exec, sides, &pairing, diff, &parts[0], err));
    TV_TRY(prepare_side(exec, sides, OLD, &pairing, diff, &parts[1], err));
    TV_TRY(prepare_side(exec, sides, NEW, &pairing, diff, &new, err));
    TV_TRY(meet_lists(exec->arena, diff, err));
    TV_TRY(tv_flow_join(exec, &parts[1], new, join, err));
    TV_TRY(
        tv_flow_visit(exec, &parts[1], (struct tv_visit){list_changes, diff, .schema = diff->result}, err));
    TV_TRY(tv_flow_concat(exec, parts, TV_COUNT(parts), diff->result, out, err));
    return tv_flow_visit(exec, out, (struct tv_visit){say_no, exec->said_no, TV_ACCEPTS_ANY, .ordered = true},
                         err);
}
