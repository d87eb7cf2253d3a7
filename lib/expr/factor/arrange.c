/* Finds a factor's new levels by reordering and renaming its sources: its old levels, or its values. */
#include "column/print.h"
#include "column/text_facts.h"
#include "expr/factor/levels.h"
#include "format/text/values.h"
#include "keys/sort.h"

struct draft {
    const struct tv_group_call *call;
    const struct tv_field *input;
    const struct tv_census *census;
    size_t n_sources;
    struct tv_vector *texts; /* the new level of each source */
    struct tv_vector *marks; /* an int for each source, to sort by */
    uint32_t *order;         /* the sources that have a level */
    size_t n_ordered;
};

static void release_draft(struct draft *draft)
{
    tv_vector_release(draft->texts);
    tv_vector_release(draft->marks);
    tv_free(draft->order);
}

static enum tv_level_rule rule_of(const struct tv_group_call *call)
{
    return (enum tv_level_rule)call->expr->function->variant;
}

tv_status tv_levels_scoring(const struct tv_group_call *call, const struct tv_expr **out,
                            struct tv_error *err)
{
    const enum tv_level_rule rule = rule_of(call);
    if (rule == TV_LEVELS_BY_MEDIAN) {
        TV_TRY(tv_group_call_number(call, 1, err));
        return tv_expr_call(call->arena, "median", &call->args[1]->expr, 1, out, err);
    }
    *out = NULL;
    const bool reads_rows =
        rule == TV_LEVELS_FIRST_SEEN || rule == TV_LEVELS_BY_COUNT || rule == TV_LEVELS_LUMPED;
    if (!reads_rows && tv_group_call_field(call, 0)->type.id == TV_FACTOR) return TV_OK;
    return tv_expr_call(call->arena, "n", NULL, 0, out, err);
}

/* Reorders the sources, stably, by a vector with a value for each. */
static tv_status sort_by(struct draft *draft, struct tv_vector *values, bool descending, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *key = tv_vector_take(values, draft->order, draft->n_ordered);
    TV_AUTO_FREE uint32_t *places = tv_alloc(draft->n_ordered, sizeof *places);
    TV_NEED(key && places, err);
    TV_TRY(tv_sort_rows(draft->call->context, &(struct tv_sort_key){key, descending}, 1, draft->n_ordered,
                        places, err));
    for (size_t i = 0; i < draft->n_ordered; i++)
        places[i] = draft->order[places[i]];
    memcpy(draft->order, places, draft->n_ordered * sizeof *places);
    return TV_OK;
}

static void start_from_levels(struct draft *draft)
{
    for (uint32_t i = 0; i < draft->n_sources; i++) {
        draft->texts->str[i] = draft->input->type.levels[i];
        if (rule_of(draft->call) != TV_LEVELS_FIRST_SEEN) draft->order[draft->n_ordered++] = i;
    }
    for (size_t i = 0; rule_of(draft->call) == TV_LEVELS_FIRST_SEEN && i < draft->census->n_values; i++) {
        union tv_cell code;
        if (tv_vector_get(draft->census->values, i, &code))
            draft->order[draft->n_ordered++] = (uint32_t)code.i64;
    }
}

/* As in forcats, a column that is not yet a factor starts with its values sorted. */
static tv_status start_from_values(struct draft *draft, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    for (uint32_t i = 0; i < draft->n_sources; i++) {
        union tv_cell cell;
        text.size = 0;
        if (tv_vector_get(draft->census->values, i, &cell)) {
            tv_print_cell(&text, draft->input, &cell);
            draft->order[draft->n_ordered++] = i;
        }
        TV_NEED(!text.failed && tv_vector_set_text(draft->texts, i, text.data, text.size), err);
    }
    if (rule_of(draft->call) == TV_LEVELS_FIRST_SEEN) return TV_OK;
    if (rule_of(draft->call) == TV_LEVELS_SORTED) TV_TRY(tv_field_check_order(draft->input, err));
    const struct tv_field ordered = tv_field_of_values(draft->input);
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    TV_TRY(tv_values_convert(draft->census->values, draft->n_sources, draft->input, &ordered,
                             draft->call->context->settings.simd, &values, err));
    return sort_by(draft, values, false, err);
}

/* A level that no row has scores null. */
static tv_status score_sources(const struct draft *draft, struct tv_vector **out, struct tv_error *err)
{
    const struct tv_census *const census = draft->census;
    TV_AUTO_FREE uint32_t *rows = tv_alloc(draft->n_sources, sizeof *rows);
    TV_NEED(rows, err);
    memset(rows, 0xff, draft->n_sources * sizeof *rows);
    for (uint32_t i = 0; i < census->n_values; i++) {
        union tv_cell code;
        if (tv_vector_get(census->values, i, &code))
            rows[draft->input->type.id == TV_FACTOR ? code.i64 : i] = i;
    }
    TV_AUTO_VECTOR struct tv_vector *scores = tv_vector_take_or_null(census->scores, rows, draft->n_sources);
    TV_NEED(scores && (*out = tv_vector_flatten(scores)), err);
    return TV_OK;
}

static tv_status sort_by_score(struct draft *draft, bool descending, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *scores = NULL;
    TV_TRY(score_sources(draft, &scores, err));
    return sort_by(draft, scores, descending, err);
}

/* Marks each source with its place among the levels that the call states, or else TV_NULL_ROW. */
static tv_status mark_stated(struct draft *draft, size_t first_arg, struct tv_error *err)
{
    const struct tv_group_call *const call = draft->call;
    TV_AUTO_VECTOR struct tv_vector *stated = NULL;
    TV_TRY(tv_levels_stated(call, first_arg, &stated, err));
    TV_AUTO_FREE uint32_t *ids = tv_alloc(stated->n_rows, sizeof *ids);
    TV_AUTO_FREE uint32_t *places = tv_alloc(draft->n_sources, sizeof *places);
    TV_AUTO_FREE bool *met = tv_alloc_zeroed(stated->n_rows, sizeof *met);
    TV_NEED(ids && places && met, err);
    const struct tv_key_table *index;
    TV_TRY(tv_levels_index(call->arena, stated, stated->n_rows, ids, &index, err));
    TV_TRY(tv_key_table_find(index, &draft->texts, draft->n_sources, places, err));
    for (size_t i = 0; i < draft->n_sources; i++) {
        draft->marks->i64[i] = places[i];
        if (places[i] != TV_NULL_ROW) met[places[i]] = true;
    }
    for (size_t i = 0; draft->n_ordered > 0 && i < stated->n_rows; i++) {
        if (met[ids[i]]) continue;
        tv_note(call->context, "%s found no level %s", call->expr->function->name,
                tv_quote(tv_str_data(&stated->str[i]), tv_str_size(&stated->str[i])).text);
    }
    return TV_OK;
}

/* Marks with TV_NULL_ROW the sources that are rarer than the n commonest. */
static tv_status mark_rare(struct draft *draft, struct tv_error *err)
{
    uint64_t n_kept;
    TV_TRY(tv_group_call_count(draft->call, 1, 0, &n_kept, err));
    TV_AUTO_VECTOR struct tv_vector *counts = NULL;
    TV_TRY(score_sources(draft, &counts, err));
    TV_AUTO_FREE uint32_t *by_count = tv_alloc(draft->n_sources, sizeof *by_count);
    TV_NEED(by_count, err);
    TV_TRY(tv_sort_rows(draft->call->context, &(struct tv_sort_key){counts, true}, 1, draft->n_sources,
                        by_count, err));
    const int64_t least = n_kept == 0                 ? INT64_MAX
                          : n_kept < draft->n_sources ? counts->i64[by_count[n_kept - 1]]
                                                      : 0;
    for (size_t i = 0; i < draft->n_sources; i++)
        draft->marks->i64[i] = counts->i64[i] >= least ? 0 : TV_NULL_ROW;
    return TV_OK;
}

/* Renames the sources marked TV_NULL_ROW, and moves that level to the end. */
static tv_status lump(struct draft *draft, struct tv_error *err)
{
    const tv_str other = tv_str_view(TV_OTHER_LEVEL, strlen(TV_OTHER_LEVEL));
    bool any = false;
    for (size_t i = 0; i < draft->n_ordered; i++) {
        const uint32_t source = draft->order[i];
        tv_str *const text = &draft->texts->str[source];
        if (draft->marks->i64[source] == TV_NULL_ROW) {
            *text = other;
            any = true;
        }
        draft->marks->i64[source] = tv_str_equal(text, &other);
    }
    return any ? sort_by(draft, draft->marks, false, err) : TV_OK;
}

static tv_status collapse(struct draft *draft, struct tv_error *err)
{
    tv_str name;
    TV_TRY(tv_group_call_text(draft->call, 1, &name, err));
    TV_TRY(mark_stated(draft, 2, err));
    for (size_t i = 0; i < draft->n_sources; i++) {
        if (draft->marks->i64[i] != TV_NULL_ROW) draft->texts->str[i] = name;
    }
    return TV_OK;
}

static tv_status arrange(struct draft *draft, struct tv_error *err)
{
    switch (rule_of(draft->call)) {
    case TV_LEVELS_SORTED:
        return draft->input->type.id == TV_FACTOR ? sort_by(draft, draft->texts, false, err) : TV_OK;
    case TV_LEVELS_BY_COUNT:
        return sort_by_score(draft, true, err);
    case TV_LEVELS_BY_MEDIAN:
        return sort_by_score(draft, draft->call->descending, err);
    case TV_LEVELS_REVERSED:
        for (size_t i = 0; i < draft->n_ordered; i++)
            draft->marks->i64[draft->order[i]] = (int64_t)i;
        return sort_by(draft, draft->marks, true, err);
    case TV_LEVELS_MOVED:
        TV_TRY(mark_stated(draft, 1, err));
        return sort_by(draft, draft->marks, false, err);
    case TV_LEVELS_LUMPED:
        TV_TRY(mark_rare(draft, err));
        return lump(draft, err);
    case TV_LEVELS_KEPT:
        TV_TRY(mark_stated(draft, 1, err));
        return lump(draft, err);
    case TV_LEVELS_COLLAPSED:
        return collapse(draft, err);
    default:
        return TV_OK;
    }
}

struct recoding {
    const struct tv_key_table *sources; /* NULL if the input is a factor, whose codes they are */
    const uint32_t *codes;              /* for each source, and one more */
    size_t n_sources;
};

/* A dictionary may hold values that no row has, and so no source; any code will do for those. */
static tv_status recode(const struct tv_call *call, struct tv_error *err)
{
    const struct recoding *const recoding = call->bound->data;
    TV_AUTO_FREE uint32_t *sources = tv_alloc(call->n_rows, sizeof *sources);
    TV_NEED(sources, err);
    if (recoding->sources)
        TV_TRY(tv_key_table_find(recoding->sources, call->args, call->n_rows, sources, err));
    for (size_t row = 0; row < call->n_rows; row++) {
        const size_t source = recoding->sources ? sources[row] : (size_t)call->args[0]->i64[row];
        call->out->i64[row] = recoding->codes[TV_MIN(source, recoding->n_sources)];
    }
    return TV_OK;
}

static tv_status bind_draft(const struct draft *draft, const struct tv_bound **out, struct tv_error *err)
{
    struct tv_arena *const arena = draft->call->arena;
    TV_AUTO_VECTOR struct tv_vector *texts = tv_vector_take(draft->texts, draft->order, draft->n_ordered);
    TV_AUTO_FREE uint32_t *ids = tv_alloc(draft->n_sources, sizeof *ids);
    uint32_t *const codes = tv_arena_array(arena, draft->n_sources + 1, sizeof *codes);
    struct recoding *const recoding = TV_NEW(arena, struct recoding);
    TV_NEED(texts && ids && codes && recoding, err);
    struct tv_type type;
    const struct tv_key_table *levels;
    TV_TRY(tv_levels_type(arena, texts, ids, &type, &levels, err));
    type.levels_stated = draft->input->type.levels_stated;
    for (size_t i = 0; i < draft->n_ordered; i++)
        codes[draft->order[i]] = ids[i];
    *recoding = (struct recoding){.codes = codes, .n_sources = draft->n_sources};
    if (draft->input->type.id != TV_FACTOR)
        TV_TRY(tv_levels_index(arena, draft->census->values, draft->n_sources, ids, &recoding->sources, err));
    *out = draft->call->args[0];
    return tv_bound_convert(arena, out, &type, recode, recoding, err);
}

tv_status tv_levels_bind(const struct tv_group_call *call, const struct tv_census *census,
                         const struct tv_bound **out, struct tv_error *err)
{
    const struct tv_field *const input = tv_group_call_field(call, 0);
    const bool is_factor = input->type.id == TV_FACTOR;
    const size_t n_sources = is_factor ? input->type.n_levels : census->n_values;
    __attribute__((cleanup(release_draft))) struct draft draft = {
        .call = call,
        .input = input,
        .census = census,
        .n_sources = n_sources,
        .texts = tv_vector_new(TV_STORE_STR, n_sources),
        .marks = tv_vector_new(TV_STORE_I64, n_sources),
        .order = tv_alloc(n_sources, sizeof *draft.order),
    };
    TV_NEED(draft.texts && draft.marks && draft.order, err);
    if (is_factor)
        start_from_levels(&draft);
    else
        TV_TRY(start_from_values(&draft, err));
    TV_TRY(arrange(&draft, err));
    return bind_draft(&draft, out, err);
}
