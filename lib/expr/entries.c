#include "expr/entries.h"

/* What a thread knows of one call on the dictionary that it last met there. */
struct memo {
    uint64_t call_id; /* 0 in a free slot */
    uint64_t dictionary_id;
    size_t n_rows_seen;
    bool tried;
    struct tv_vector *values;
    struct tv_vector *of_entries; /* without the last, which is for null, and so often without validity */
    struct tv_vector *dictionary;
};

/* An open-addressing table by call id. */
struct tv_evaluator_state {
    size_t n_used;
    size_t n_slots; /* a power of two */
    struct memo slots[];
};

static void forget(struct memo *memo)
{
    tv_vector_release(memo->values);
    tv_vector_release(memo->of_entries);
    tv_vector_release(memo->dictionary);
    *memo = (struct memo){.call_id = memo->call_id};
}

void tv_evaluator_release(struct tv_evaluator *evaluator)
{
    for (size_t i = 0; evaluator->state && i < evaluator->state->n_slots; i++)
        forget(&evaluator->state->slots[i]);
    tv_free(evaluator->state);
    evaluator->state = NULL;
}

static struct memo *slot_for(struct tv_evaluator_state *state, uint64_t call_id)
{
    size_t slot = (size_t)(call_id * 0x9e3779b97f4a7c15 >> 32);
    for (;; slot++) {
        struct memo *const memo = &state->slots[slot & (state->n_slots - 1)];
        if (memo->call_id == call_id || memo->call_id == 0) return memo;
    }
}

static bool make_room(struct tv_evaluator *evaluator)
{
    struct tv_evaluator_state *const old = evaluator->state;
    if (old && 2 * old->n_used < old->n_slots) return true;
    const size_t n_slots = old ? 2 * old->n_slots : 8;
    struct tv_evaluator_state *const state =
        tv_alloc_zeroed(1, sizeof *state + n_slots * sizeof(struct memo));
    if (!state) return false;
    state->n_slots = n_slots;
    state->n_used = old ? old->n_used : 0;
    for (size_t i = 0; old && i < old->n_slots; i++)
        if (old->slots[i].call_id) *slot_for(state, old->slots[i].call_id) = old->slots[i];
    tv_free(old);
    evaluator->state = state;
    return true;
}

static struct memo *find_memo(struct tv_evaluator *evaluator, uint64_t call_id, uint64_t dictionary_id)
{
    if (!make_room(evaluator)) return NULL;
    struct memo *const memo = slot_for(evaluator->state, call_id);
    evaluator->state->n_used += memo->call_id == 0;
    if (memo->dictionary_id != dictionary_id) forget(memo);
    memo->call_id = call_id;
    memo->dictionary_id = dictionary_id;
    return memo;
}

/* The entries of a dictionary, or the codes of a factor, and then a null. */
static struct tv_vector *list_entries(struct tv_vector *column, size_t n_entries)
{
    if (column->form == TV_DICTIONARY) {
        TV_AUTO_FREE uint32_t *rows = tv_alloc(n_entries + 1, sizeof *rows);
        if (!rows) return NULL;
        for (size_t i = 0; i < n_entries; i++)
            rows[i] = (uint32_t)i;
        rows[n_entries] = TV_NULL_ROW;
        return tv_vector_take_or_null(column->dictionary, rows, n_entries + 1);
    }
    TV_AUTO_VECTOR struct tv_vector *codes = tv_vector_new(TV_STORE_I64, n_entries + 1);
    if (!codes) return NULL;
    for (size_t i = 0; i < n_entries; i++)
        codes->i64[i] = (int64_t)i;
    return tv_vector_set_null(codes, n_entries) ? tv_vector_move(&codes) : NULL;
}

static tv_status compute(const struct tv_bound *call, struct tv_vector *column, size_t n_entries,
                         struct memo *memo, struct tv_error *err)
{
    memo->tried = true;
    TV_AUTO_VECTOR struct tv_vector *entries = list_entries(column, n_entries);
    TV_NEED(entries, err);
    const struct tv_scope scope = {.entries = entries, .n_rows = n_entries + 1};
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    const tv_status status = tv_scope_evaluate(call, &scope, &values, err);
    /* The entry at fault may be one that no selected row uses, so the rows must decide. */
    if (status != TV_OK) return status == TV_ERR_MEMORY ? status : TV_OK;
    if (values->form != TV_FLAT) return TV_OK;

    if (values->storage == TV_STORE_STR) {
        memo->dictionary = tv_vector_shell(TV_STORE_STR, TV_FLAT, values->n_rows);
        TV_NEED(memo->dictionary && tv_vector_keep(memo->dictionary, &values->shared), err);
        memo->dictionary->values = values->values;
    }
    TV_NEED(memo->of_entries = tv_vector_slice(values, 0, n_entries), err);
    memo->values = tv_vector_move(&values);
    return TV_OK;
}

static const struct tv_type *type_of_only_column(const struct tv_bound *bound)
{
    while (bound->kind == TV_BOUND_CALL) {
        size_t i = 0;
        while (bound->args[i]->column == TV_NO_COLUMN)
            i++;
        bound = bound->args[i];
    }
    return &bound->field.type;
}

tv_status tv_answers_find(const struct tv_bound *call, const struct tv_scope *scope,
                          struct tv_answers *answers, struct tv_error *err)
{
    *answers = (struct tv_answers){0};
    if (!scope->evaluator || call->kind != TV_BOUND_CALL || call->column >= TV_MANY_COLUMNS) return TV_OK;
    if (tv_vector_is_deferred(scope->columns[call->column])) return TV_OK;
    TV_TRY(tv_vector_unpack(&scope->columns[call->column], err));
    struct tv_vector *const column = scope->columns[call->column];
    const bool is_coded = column->form == TV_DICTIONARY;
    const bool may_be_factor = column->form == TV_FLAT && column->storage == TV_STORE_I64;
    if (!is_coded && !may_be_factor) return TV_OK;
    const size_t n_entries = is_coded ? column->dictionary->n_rows : type_of_only_column(call)->n_levels;
    if (n_entries == 0) return TV_OK;

    struct memo *const memo =
        find_memo(scope->evaluator, call->id, is_coded ? column->dictionary->id : UINT64_MAX);
    TV_NEED(memo, err);
    /* Waiting until the rows have cost as much as the entries will, at most doubles the work. */
    memo->n_rows_seen += scope->n_rows;
    if (!memo->tried && memo->n_rows_seen > n_entries) TV_TRY(compute(call, column, n_entries, memo, err));
    *answers = (struct tv_answers){column->valid ? memo->values : memo->of_entries, memo->dictionary, column};
    return TV_OK;
}

/* The place of each row's answer. */
static void find_places(const struct tv_answers *answers, const struct tv_scope *scope,
                        uint32_t *restrict places)
{
    const struct tv_vector column = {.form = answers->column->form, .values = answers->column->values};
    const uint8_t *const valid = answers->column->valid;
    const uint32_t place_of_null = (uint32_t)answers->values->n_rows - 1;
    const struct tv_scope rows = *scope;
    if (column.form == TV_DICTIONARY && valid && !rows.rows) {
        /* Without a branch, which scattered nulls would defeat. */
        for (size_t i = 0; i < rows.n_rows; i++)
            places[i] = place_of_null ^ ((place_of_null ^ column.codes[i]) & -(uint32_t)valid[i]);
        return;
    }
    for (size_t i = 0; i < rows.n_rows; i++) {
        const uint32_t row = tv_scope_row(&rows, i);
        const uint32_t code = column.form == TV_DICTIONARY ? column.codes[row] : (uint32_t)column.i64[row];
        places[i] = !valid || valid[row] ? code : place_of_null;
    }
}

static bool has_plain_codes(const struct tv_answers *answers, const struct tv_scope *scope)
{
    return answers->column->form == TV_DICTIONARY && !answers->column->valid && !scope->rows;
}

static struct tv_vector *expand_text(const struct tv_answers *answers, const struct tv_scope *scope)
{
    TV_AUTO_VECTOR struct tv_vector *out = tv_vector_coded(answers->dictionary, scope->n_rows);
    if (!out) return NULL;
    find_places(answers, scope, out->codes);
    if (!answers->values->valid) return tv_vector_move(&out);
    uint8_t *const valid = tv_vector_validity(out);
    if (!valid) return NULL;
    for (size_t i = 0; i < scope->n_rows; i++)
        valid[i] = answers->values->valid[out->codes[i]];
    tv_vector_settle_nulls(out);
    return tv_vector_move(&out);
}

struct tv_vector *tv_answers_expand(const struct tv_answers *answers, const struct tv_scope *scope)
{
    if (answers->dictionary) return expand_text(answers, scope);
    if (has_plain_codes(answers, scope))
        return tv_vector_take(answers->values, answers->column->codes, scope->n_rows);
    TV_AUTO_FREE uint32_t *places = tv_alloc(scope->n_rows, sizeof *places);
    if (!places) return NULL;
    find_places(answers, scope, places);
    return tv_vector_take(answers->values, places, scope->n_rows);
}

size_t tv_answers_select(const struct tv_answers *answers, const struct tv_scope *scope, uint32_t *kept)
{
    const uint32_t *places = kept; /* each is read before a kept row can overwrite it */
    if (has_plain_codes(answers, scope))
        places = answers->column->codes;
    else
        find_places(answers, scope, kept);
    const uint8_t *const truths = answers->values->u8;
    const struct tv_scope rows = *scope;
    size_t n_kept = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < rows.n_rows; i++) {
        const uint8_t truth = truths[places[i]];
        kept[n_kept] = tv_scope_row(&rows, i);
        n_kept += truth;
    }
    return n_kept;
}
