#include "expr/function.h"

#include "base/suggest.h"
#include "expr/foreign.h"
#include "expr/grammar.h"

const struct tv_family *const tv_families[] = {
    &tv_arithmetic_family, &tv_comparison_family, &tv_logic_family,     &tv_choice_family,
    &tv_cast_family,       &tv_number_family,     &tv_text_family,      &tv_word_family,
    &tv_pattern_family,    &tv_digest_family,     &tv_date_family,      &tv_calendar_family,
    &tv_list_family,       &tv_row_family,        &tv_aggregate_family, &tv_window_family,
    &tv_frame_family,      &tv_derived_family,    &tv_factor_family,    &tv_sql_family,
};
const size_t tv_n_families = TV_COUNT(tv_families);

static bool takes(const struct tv_function *function, size_t n_args)
{
    return n_args >= function->min_args && n_args <= function->max_args;
}

const struct tv_function *tv_function_named(const char *name, size_t n_args)
{
    const struct tv_function *namesake = NULL;
    for (size_t f = 0; f < tv_n_families; f++) {
        for (size_t i = 0; i < tv_families[f]->n_functions; i++) {
            const struct tv_function *const function = &tv_families[f]->functions[i];
            if (strcmp(function->name, name) != 0) continue;
            if (takes(function, n_args)) return function;
            namesake = function;
        }
    }
    return namesake;
}

bool tv_function_is_operator(const struct tv_function *function)
{
    const char *const name = function->name;
    return tv_infix_spelled(name, strlen(name)) || strcmp(name, "!") == 0 || strcmp(name, "neg") == 0;
}

static const char *nearest_name(const char *name)
{
    struct tv_suggestion suggestion = {.typed = name};
    for (size_t f = 0; f < tv_n_families; f++) {
        for (size_t i = 0; i < tv_families[f]->n_functions; i++) {
            const struct tv_function *const function = &tv_families[f]->functions[i];
            if (!tv_function_is_operator(function)) tv_suggestion_offer(&suggestion, function->name);
        }
    }
    return suggestion.best;
}

static tv_status fail_arity(const struct tv_function *function, size_t n_args, struct tv_error *err)
{
    const bool too_few = n_args < function->min_args;
    const size_t limit = too_few ? function->min_args : function->max_args;
    const char *const side = too_few ? "at least " : "at most ";
    tv_fail(err, TV_ERR_SYNTAX, "%s takes %s%zu argument%s, not %zu", function->name,
            function->min_args == function->max_args ? "" : side, limit, limit == 1 ? "" : "s", n_args);
    if (tv_function_is_operator(function)) return tv_hint(err, "write %s", function->parameters);
    return tv_hint(err, "write %s(%s)", function->name, function->parameters);
}

tv_status tv_function_find(const char *name, size_t n_args, const struct tv_function **out,
                           struct tv_error *err)
{
    *out = tv_function_named(name, n_args);
    if (*out) return takes(*out, n_args) ? TV_OK : fail_arity(*out, n_args, err);
    tv_fail(err, TV_ERR_SYNTAX, "no function %s", tv_quote_text(name).text);
    const bool is_p_number = name[0] == 'p' && name[1] && !name[1 + strspn(name + 1, "0123456789")];
    if (is_p_number || strncmp(name, "percentile", strlen("percentile")) == 0)
        return tv_hint(err, "the 95th percentile is quantile(x, 0.95)");
    const char *const foreign = tv_foreign_spelling(name);
    if (foreign && strpbrk(foreign, " (-")) return tv_hint(err, "write %s", foreign);
    const char *const nearest = foreign ? foreign : nearest_name(name);
    if (nearest) return tv_hint(err, "did you mean \"%s\"?", nearest);
    return tv_hint(err, "`man 7 tv-expr` lists the functions");
}
