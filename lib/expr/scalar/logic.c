#include "expr/scalar/logic.h"

enum connective { AND, OR };

/* What the terms so far have shown of each row. */
struct verdicts {
    uint8_t *decided; /* one was false under &&, or true under || */
    uint8_t *known;   /* none was null */
};

/* `places` is NULL for all rows. */
static void absorb(struct verdicts verdicts, const struct tv_vector *term, uint8_t decisive,
                   const uint32_t *places, size_t n_places)
{
    static const uint8_t zero = 0, one = 1;
    const bool is_void = term->storage == TV_STORE_NONE;
    const uint8_t *const truths = is_void ? &zero : term->u8;
    const uint8_t *const valid = is_void ? &zero : term->valid;
    if (!places && term->form == TV_FLAT && !valid) {
        for (size_t i = 0; i < n_places; i++)
            verdicts.decided[i] |= truths[i] == decisive;
    } else if (!places && term->form == TV_FLAT) {
        for (size_t i = 0; i < n_places; i++) {
            verdicts.decided[i] |= valid[i] & (truths[i] == decisive);
            verdicts.known[i] &= valid[i];
        }
    } else {
        const size_t step = tv_step(term);
        for (size_t i = 0; i < n_places; i++) {
            const size_t place = places ? places[i] : i;
            const uint8_t is_valid = valid ? valid[i * step] : one;
            verdicts.decided[place] |= is_valid & (truths[i * step] == decisive);
            verdicts.known[place] &= is_valid;
        }
    }
}

static tv_status absorb_term(struct verdicts verdicts, const struct tv_bound *term,
                             const struct tv_scope *scope, uint8_t decisive, bool null_stops,
                             struct tv_error *err)
{
    TV_AUTO_FREE uint32_t *places = NULL;
    size_t n_places = scope->n_rows;
    if (term->can_fail) {
        places = tv_alloc(scope->n_rows, sizeof *places);
        TV_NEED(places, err);
        n_places = 0;
        for (size_t i = 0; i < scope->n_rows; i++) {
            places[n_places] = (uint32_t)i;
            n_places += !verdicts.decided[i] && (verdicts.known[i] || !null_stops);
        }
    }
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    TV_TRY(tv_scope_evaluate_at(term, scope, places, n_places, &values, err));
    absorb(verdicts, values, decisive, places, n_places);
    return TV_OK;
}

static tv_status connect(const struct tv_bound *bound, const struct tv_scope *scope, bool null_stops,
                         struct tv_vector **out, struct tv_error *err)
{
    const size_t n_rows = scope->n_rows;
    TV_AUTO_VECTOR struct tv_vector *result = tv_vector_new(TV_STORE_U8, n_rows);
    TV_NEED(result && tv_vector_validity(result), err);
    const struct verdicts verdicts = {memset(result->u8, 0, n_rows), result->valid};
    const uint8_t decisive = bound->variant == OR;
    for (size_t i = 0; i < bound->n_args; i++)
        TV_TRY(absorb_term(verdicts, bound->args[i], scope, decisive, null_stops, err));
    for (size_t i = 0; i < n_rows; i++) {
        verdicts.known[i] |= verdicts.decided[i];
        verdicts.decided[i] ^= !decisive;
    }
    tv_vector_settle_nulls(result);
    *out = tv_vector_move(&result);
    return TV_OK;
}

static tv_status evaluate_chain(const struct tv_bound *bound, const struct tv_scope *scope,
                                struct tv_vector **out, struct tv_error *err)
{
    return connect(bound, scope, false, out, err);
}

static bool is_chain(const struct tv_bound *bound, int connective)
{
    return bound->evaluate == evaluate_chain && bound->variant == connective;
}

size_t tv_bound_terms(const struct tv_bound *const *predicate, const struct tv_bound *const **terms)
{
    *terms = is_chain(*predicate, AND) ? (*predicate)->args : predicate;
    return is_chain(*predicate, AND) ? (*predicate)->n_args : 1;
}

tv_status tv_evaluate_condition(const struct tv_bound *bound, const struct tv_scope *scope,
                                struct tv_vector **out, struct tv_error *err)
{
    if (is_chain(bound, AND) && bound->can_fail) return connect(bound, scope, true, out, err);
    return tv_scope_evaluate_plain(bound, scope, out, err);
}

/* Each term sees only the rows that the terms before it kept. */
static tv_status select_conjunction(const struct tv_bound *bound, const struct tv_scope *scope,
                                    uint32_t *kept, size_t *n_kept, struct tv_error *err)
{
    TV_AUTO_FREE uint32_t *spare = tv_alloc(scope->n_rows, sizeof *spare);
    TV_NEED(spare, err);
    struct tv_scope left = *scope;
    for (size_t i = 0; i < bound->n_args; i++) {
        uint32_t *const into = (bound->n_args - i) % 2 ? kept : spare; /* the last term writes to `kept` */
        TV_TRY(tv_scope_select(bound->args[i], &left, into, n_kept, err));
        left.rows = *n_kept == scope->n_rows ? scope->rows : into;
        left.n_rows = *n_kept;
    }
    return TV_OK;
}

static tv_status gather_zone_tests(struct tv_arena *arena, struct tv_bound *call, struct tv_error *err)
{
    size_t n_tests = 0;
    for (size_t i = 0; i < call->n_args; i++)
        n_tests += call->args[i]->n_zone_tests;
    struct tv_zone_test *const tests = tv_arena_array(arena, n_tests, sizeof *tests);
    TV_NEED(tests, err);
    call->zone_tests = tests;
    for (size_t i = 0; i < call->n_args; i++)
        call->n_zone_tests += tv_bound_zone_tests(call->args[i], tests + call->n_zone_tests, SIZE_MAX);
    return TV_OK;
}

/* Takes over the terms of any argument that is a chain of the same kind. */
static tv_status bind_chain(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    size_t n_terms = 0;
    for (size_t i = 0; i < call->n_args; i++)
        n_terms += is_chain(call->args[i], call->variant) ? call->args[i]->n_args : 1;
    const struct tv_bound **const terms =
        (const struct tv_bound **)tv_arena_array(binder->arena, n_terms, sizeof *terms);
    TV_NEED(terms, err);
    n_terms = 0;
    for (size_t i = 0; i < call->n_args; i++) {
        const struct tv_bound *const arg = call->args[i];
        if (!is_chain(arg, call->variant)) terms[n_terms++] = arg;
        for (size_t j = 0; is_chain(arg, call->variant) && j < arg->n_args; j++)
            terms[n_terms++] = arg->args[j];
    }
    call->args = terms;
    call->n_args = n_terms;
    if (call->variant == OR) return TV_OK;
    call->select = select_conjunction;
    return gather_zone_tests(binder->arena, call, err);
}

static tv_status negate(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    const uint8_t *const truths = call->args[0]->u8;
    uint8_t *restrict const out = call->out->u8;
    for (size_t i = 0, n_rows = call->n_rows; i < n_rows; i++)
        out[i] = truths[i] ^ 1;
    return TV_OK;
}

static const struct tv_scalar_class chain_class = {"b", TV_BOOL, .bind = bind_chain,
                                                   .evaluate = evaluate_chain};
static const struct tv_scalar_class not_class = {"b", TV_BOOL, .kernel = negate};

static const struct tv_function functions[] = {
    {"&&", "a && b", "false if either is false, else null if either is null; also written a and b", TV_SCALAR,
     2, 2, 0, &chain_class, AND},
    {"||", "a || b", "true if either is true, else null if either is null; also written a or b", TV_SCALAR, 2,
     2, 0, &chain_class, OR},
    {"!", "!a", "the opposite; also written not a", TV_SCALAR, 1, 1, 0, &not_class, 0},
};

const struct tv_family tv_logic_family = {"Logic", TV_COUNT(functions), functions};
