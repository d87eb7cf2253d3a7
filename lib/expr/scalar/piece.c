/* str_piece, which tv-separate and tv-longer --names-sep are made of. */
#include "expr/scalar/piece.h"

#include "column/text_facts.h"
#include "expr/scalar/text.h"

#include <inttypes.h>

enum { TEXT, SEPARATOR, WANTED, COUNT, TOO_FEW, TOO_MANY };
enum too_few { FEW_FAIL, FROM_START, TO_END };
enum too_many { MANY_FAIL, MERGE, DROP };

struct splitting {
    struct tv_span separator;
    int64_t wanted; /* from 0 */
    int64_t count;
    int too_few;
    int too_many;
};

TV_INLINE const char *find_separator(const char *at, const char *end, struct tv_span separator)
{
    if (separator.size > 1 && end - at > 32)
        return memmem(at, (size_t)(end - at), separator.data, separator.size);
    for (; (at = memchr(at, separator.data[0], (size_t)(end - at))); at++)
        if (separator.size == 1 ||
            ((size_t)(end - at) >= separator.size && memcmp(at, separator.data, separator.size) == 0))
            return at;
    return NULL;
}

/* Counts the pieces, up to one too many, and finds the wanted one if it is there. */
TV_INLINE int64_t split(const struct splitting *how, struct tv_span text, int64_t wanted,
                        struct tv_span *piece)
{
    const char *const end = text.data + text.size;
    const char *at = text.data;
    for (int64_t n_found = 1;; n_found++) {
        const bool takes_rest = n_found > how->count || (n_found == how->count && how->too_many == MERGE);
        const char *const stop = takes_rest ? NULL : find_separator(at, end, how->separator);
        if (n_found == wanted + 1) *piece = (struct tv_span){at, (size_t)((stop ? stop : end) - at)};
        if (!stop) return n_found;
        at = stop + how->separator.size;
    }
}

static tv_status fail_count(const struct tv_call *call, size_t row, bool too_few, struct tv_error *err)
{
    const struct splitting *const how = call->bound->data;
    const struct tv_span text = tv_arg_text(call, TEXT, row);
    tv_fail(err, TV_ERR_BAD_INPUT, "%s in %s has %s than %" PRId64 " piece%s between %s",
            tv_quote(text.data, text.size).text, tv_expr_brief(call->bound->expr->args[TEXT]).text,
            too_few ? "fewer" : "more", how->count, how->count == 1 ? "" : "s",
            tv_quote(how->separator.data, how->separator.size).text);
    err->row = tv_scope_row(call->scope, row);
    return tv_hint(err, too_few ? "tv-separate --too-few start or end fills the others with nulls"
                                : "tv-separate --too-many merge keeps the rest in the last one");
}

static tv_status take_pieces(const struct tv_call *call, struct tv_error *err)
{
    const struct splitting *const how = call->bound->data;
    TV_NEED(tv_vector_keep(call->out, &call->args[TEXT]->shared), err);
    TV_EACH_ROW (call, row) {
        struct tv_span piece = {NULL, 0};
        const int64_t n_found = split(how, tv_arg_text(call, TEXT, row), how->wanted, &piece);
        if (n_found < how->count ? how->too_few == FEW_FAIL
                                 : n_found > how->count && how->too_many == MANY_FAIL)
            return fail_count(call, row, n_found < how->count, err);
        if (n_found < how->count && how->too_few == TO_END) {
            piece.data = NULL;
            split(how, tv_arg_text(call, TEXT, row), how->wanted - (how->count - n_found), &piece);
        }
        if (piece.data)
            tv_store_part(call, row, piece.data, piece.size);
        else
            TV_NEED(tv_vector_set_null(call->out, row), err);
    }
    return TV_OK;
}

/* The place of an argument among three words, where the first is the default; or 3. */
static int choice_of(const struct tv_bound *call, size_t arg, const char *const words[3])
{
    int choice = 0;
    for (; arg < call->n_args && choice < 3; choice++) {
        const tv_str word = tv_str_view(words[choice], strlen(words[choice]));
        if (tv_str_equal(&word, &call->args[arg]->cell.str)) break;
    }
    return choice;
}

static tv_status bind(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const struct splitting how = {tv_span_of(&call->args[SEPARATOR]->cell.str),
                                  TV_MAX(call->args[WANTED]->cell.i64, 0) - 1, call->args[COUNT]->cell.i64,
                                  choice_of(call, TOO_FEW, (const char *[]){"error", "start", "end"}),
                                  choice_of(call, TOO_MANY, (const char *[]){"error", "merge", "drop"})};
    if (how.separator.size == 0) return tv_fail_constant(call, SEPARATOR, "some text", err);
    if (how.wanted < 0 || how.wanted >= how.count) return tv_fail_constant(call, WANTED, "from 1 to n", err);
    if (how.too_few > TO_END) return tv_fail_constant(call, TOO_FEW, "\"error\", \"start\" or \"end\"", err);
    if (how.too_many > DROP) return tv_fail_constant(call, TOO_MANY, "\"error\", \"merge\" or \"drop\"", err);
    call->field.nullable |= how.too_few != FEW_FAIL;
    call->field.text = tv_text_facts_of_piece(&call->args[TEXT]->field);
    TV_NEED(call->data = tv_arena_copy(binder->arena, &how, 1, sizeof how), err);
    return TV_OK;
}

const struct tv_scalar_class tv_piece_class = {"pSIIS", TV_STR, .bind = bind, .kernel = take_pieces};
