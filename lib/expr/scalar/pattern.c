/* The functions whose second argument is a pattern. */
#include "column/shape.h"
#include "column/text_facts.h"
#include "expr/grammar.h"
#include "expr/scalar/form.h"
#include "expr/scalar/piece.h"
#include "expr/scalar/search.h"
#include "expr/scalar/text.h"
#include "format/json/writer.h"
#include "value/regex/regex.h"
#include "value/utf8.h"

enum use {
    DETECT,
    STARTS,
    ENDS,
    LIKE,
    COUNT,
    LOCATE,
    EXTRACT,
    MATCH,
    EXTRACT_ALL,
    REPLACE,
    REPLACE_ALL,
    SPLIT,
    SPLIT_ALL
};

/* What binding has made of a constant pattern. */
struct constant_pattern {
    const struct tv_regex *regex;
    struct tv_required_texts required; /* for a test */
};

/* The work on one row. */
struct search {
    const struct tv_call *call;
    size_t row;
    struct tv_span text;
    struct tv_matcher *matcher;
    bool by_letters; /* its pattern was empty, and now matches each letter with its marks */
    size_t next;     /* where the next match may start */
    int failure;     /* PCRE2's code, which ends the search */
    struct tv_bytes *result;
};

static bool next_match(struct search *search)
{
    if (search->next > search->text.size) return false;
    const int found = tv_matcher_find(search->matcher, search->next);
    if (found < 0) search->failure = found;
    if (found <= 0) return false;
    const size_t start = search->matcher->offsets[0], end = search->matcher->offsets[1];
    search->next = end;
    /* An empty match would be found again, so go on after the next character. */
    if (start >= end)
        search->next += TV_MAX(1, tv_utf8_span(search->text.data + end, search->text.size - end, 1));
    return true;
}

/* A group that took no part in the last match has no data. */
static struct tv_span group_of(const struct search *search, size_t group)
{
    const size_t *const offsets = search->matcher->offsets + 2 * group;
    if (offsets[0] == PCRE2_UNSET) return (struct tv_span){NULL, 0};
    return (struct tv_span){search->text.data + offsets[0], offsets[1] - offsets[0]};
}

static void add_span(struct tv_bytes *out, struct tv_span span)
{
    if (span.size > 0 && out->size <= TV_STR_MAX_BYTES) tv_bytes_add(out, span.data, span.size);
}

static tv_status store_part_or_null(const struct search *search, struct tv_span part, struct tv_error *err)
{
    if (part.data)
        tv_store_part(search->call, search->row, part.data, part.size);
    else
        TV_NEED(tv_vector_set_null(search->call->out, search->row), err);
    return TV_OK;
}

static tv_status fail_group(const struct search *search, int64_t group, struct tv_error *err)
{
    tv_call_fail(search->call, search->row, 0, TV_ERR_BAD_INPUT, "the pattern has no such group", err);
    return tv_hint(err, "group %lld is asked for, and the pattern has %u", (long long)group,
                   search->matcher->regex->n_groups);
}

static tv_status extract(struct search *search, struct tv_error *err)
{
    const int64_t group = search->call->bound->n_args > 2 ? TV_ARG(search->call, 2, i64, search->row) : 0;
    if (group < 0 || group > search->matcher->regex->n_groups) return fail_group(search, group, err);
    const bool found = next_match(search);
    if (!found && !search->failure && search->call->bound->variant == MATCH)
        return tv_call_fail(search->call, search->row, 1, TV_ERR_BAD_INPUT, "does not match the pattern",
                            err);
    return store_part_or_null(search, found ? group_of(search, (size_t)group) : (struct tv_span){NULL, 0},
                              err);
}

static tv_status extract_all(struct search *search, struct tv_error *err)
{
    const struct tv_span separator = search->call->bound->n_args > 2
                                         ? tv_arg_text(search->call, 2, search->row)
                                         : (struct tv_span){",", 1};
    for (bool first = true; next_match(search); first = false) {
        if (!first) add_span(search->result, separator);
        add_span(search->result, group_of(search, 0));
    }
    return tv_store_text(search->call, search->row, search->result, err);
}

/* \0 to \9 stand for groups, and a backslash before anything else for that. */
static tv_status add_replacement(const struct search *search, struct tv_span replacement,
                                 struct tv_error *err)
{
    const char *at = replacement.data, *const end = at + replacement.size;
    while (at < end) {
        const char *const escape = memchr(at, '\\', (size_t)(end - at - 1));
        add_span(search->result, (struct tv_span){at, (size_t)((escape ? escape : end) - at)});
        if (!escape) break;
        at = escape + 2;
        if (!tv_is_digit(escape[1])) {
            tv_bytes_add_char(search->result, escape[1]);
            continue;
        }
        const uint32_t group = (uint32_t)(escape[1] - '0');
        if (group > search->matcher->regex->n_groups) return fail_group(search, group, err);
        add_span(search->result, group_of(search, group));
    }
    return TV_OK;
}

static tv_status replace(struct search *search, struct tv_error *err)
{
    const struct tv_span text = search->text;
    size_t n_copied = 0;
    while (next_match(search)) {
        add_span(search->result,
                 (struct tv_span){text.data + n_copied, search->matcher->offsets[0] - n_copied});
        TV_TRY(add_replacement(search, tv_arg_text(search->call, 2, search->row), err));
        n_copied = search->matcher->offsets[1];
        if (search->call->bound->variant == REPLACE) break;
    }
    add_span(search->result, (struct tv_span){text.data + n_copied, text.size - n_copied});
    return tv_store_text(search->call, search->row, search->result, err);
}

/* Counts the pieces up to the wanted one, or all of them, and finds that piece if there is one. */
static int64_t find_piece(struct search *search, int64_t wanted, struct tv_span *piece)
{
    size_t start = 0;
    search->next = 0;
    for (int64_t n_pieces = 1;; n_pieces++) {
        const size_t *const offsets = search->matcher->offsets;
        const bool found = search->text.size > 0 && next_match(search);
        if (search->by_letters) {
            if (found && n_pieces == wanted) *piece = group_of(search, 0);
            if (!found || n_pieces == wanted) return n_pieces - !found;
            continue;
        }
        if (n_pieces == wanted)
            *piece =
                (struct tv_span){search->text.data + start, (found ? offsets[0] : search->text.size) - start};
        if (n_pieces == wanted || !found) return n_pieces;
        start = offsets[1];
    }
}

static tv_status split(struct search *search, struct tv_error *err)
{
    int64_t wanted = TV_ARG(search->call, 2, i64, search->row);
    if (wanted == 0)
        return tv_call_fail(search->call, search->row, 0, TV_ERR_BAD_INPUT,
                            "there is no piece 0: the first is 1", err);
    struct tv_span piece = {NULL, 0};
    if (wanted < 0) wanted += find_piece(search, 0, &piece) + 1;
    find_piece(search, wanted, &piece);
    return store_part_or_null(search, piece, err);
}

static tv_status split_all(struct search *search, struct tv_error *err)
{
    struct tv_bytes *const list = search->result;
    size_t start = 0;
    for (bool found = true; found && list->size <= TV_STR_MAX_BYTES;) {
        found = search->text.size > 0 && next_match(search);
        if (search->by_letters && !found) break;
        const size_t *const match = search->matcher->offsets;
        const size_t end = !found ? search->text.size : match[search->by_letters];
        tv_bytes_add_char(list, list->size == 0 ? '[' : ',');
        tv_json_add_string(list, search->text.data + start, end - start);
        if (found) start = match[1];
    }
    tv_bytes_add_text(list, list->size == 0 ? "[]" : "]");
    return tv_store_text(search->call, search->row, list, err);
}

static tv_status search_row(struct search *search, struct tv_error *err)
{
    struct tv_vector *const out = search->call->out;
    switch (search->call->bound->variant) {
    case COUNT:
        out->i64[search->row] = 0;
        while (next_match(search))
            out->i64[search->row]++;
        return TV_OK;
    case LOCATE:
        if (next_match(search))
            out->i64[search->row] =
                1 + (int64_t)tv_utf8_length(search->text.data, search->matcher->offsets[0]);
        else
            TV_NEED(tv_vector_set_null(out, search->row), err);
        return TV_OK;
    case EXTRACT:
    case MATCH:
        return extract(search, err);
    case EXTRACT_ALL:
        return extract_all(search, err);
    case REPLACE:
    case REPLACE_ALL:
        return replace(search, err);
    case SPLIT:
        return split(search, err);
    case SPLIT_ALL:
        return split_all(search, err);
    default: {
        const int found = tv_matcher_find(search->matcher, 0);
        out->u8[search->row] = found > 0;
        search->failure = TV_MIN(found, 0);
        return TV_OK;
    }
    }
}

/* Writes SQL's pattern as PCRE2's. A % at either end becomes a missing anchor. An inner one takes the
 * shortest run and keeps it, unless the text must end with what follows, so that LIKE cannot run away. */
static enum tv_anchors translate_like(struct tv_bytes *out, struct tv_span like, const char *given_escape)
{
    const char escape = (char)(given_escape ? *given_escape : '\\');
    const bool starts_open = like.size > 0 && like.data[0] == '%' && escape != '%';
    unsigned anchors = starts_open ? TV_AT_END : TV_AT_BOTH;
    bool in_group = false;
    size_t run_start = SIZE_MAX; /* of the last %'s translation */
    for (size_t i = starts_open; i < like.size; i++) {
        const bool escaped = escape && like.data[i] == escape && i + 1 < like.size &&
                             (given_escape || like.data[i + 1] == '%' || like.data[i + 1] == '_' ||
                              like.data[i + 1] == escape);
        const char c = like.data[i += escaped];
        if (!escaped && c == '%' && i + 1 == like.size) {
            anchors &= ~(unsigned)TV_AT_END;
        } else if (!escaped && c == '%') {
            if (in_group) tv_bytes_add_char(out, ')');
            run_start = out->size;
            tv_bytes_add_text(out, "(?>(?s:.*?)");
            in_group = true;
        } else if (!escaped && c == '_') {
            tv_bytes_add_text(out, "(?s:.)");
        } else {
            if (c && strchr(TV_REGEX_SIGNS, c)) tv_bytes_add_char(out, '\\');
            tv_bytes_add_char(out, c);
        }
    }
    if (in_group) tv_bytes_add_char(out, ')');
    if (in_group && anchors & TV_AT_END && !out->failed) out->data[run_start + strlen("(?")] = ':';
    return (enum tv_anchors)anchors;
}

/* As in stringr, an empty pattern counts letters or splits into them. */
static bool means_letters(const struct tv_bound *call, struct tv_span pattern)
{
    return pattern.size == 0 &&
           (call->variant == COUNT || call->variant == SPLIT || call->variant == SPLIT_ALL);
}

static tv_status compile(struct tv_arena *arena, const struct tv_bound *call, struct tv_span pattern,
                         const struct tv_regex **out, struct tv_error *err)
{
    enum tv_anchors anchors = call->variant == STARTS ? TV_AT_START : TV_ANYWHERE;
    if (call->variant == ENDS) anchors = TV_AT_END;
    TV_AUTO_BYTES struct tv_bytes translated = {0};
    if (means_letters(call, pattern)) pattern = (struct tv_span){"\\X", 2};
    if (call->variant == LIKE) {
        TV_NEED(tv_bytes_reserve(&translated, 1), err);
        anchors =
            translate_like(&translated, pattern, call->n_args > 2 ? call->args[2]->cell.str.bytes : NULL);
        TV_NEED(!translated.failed, err);
        pattern = (struct tv_span){translated.data, translated.size};
    }
    return tv_regex_compile(arena, pattern, anchors, call->args[1]->kind == TV_BOUND_CONSTANT, out, err);
}

/* A pattern that varies is compiled again whenever it changes. */
static tv_status prepare(struct search *search, struct tv_arena *arena, struct tv_error *err)
{
    const struct tv_call *const call = search->call;
    const struct constant_pattern *const constant = call->bound->data;
    const struct tv_regex *regex = constant ? constant->regex : NULL;
    search->by_letters = means_letters(call->bound, tv_arg_text(call, 1, search->row));
    tv_arena_release(arena);
    if (!regex) {
        const tv_status status = compile(arena, call->bound, tv_arg_text(call, 1, search->row), &regex, err);
        if (status == TV_ERR_SYNTAX) err->row = tv_scope_row(call->scope, search->row);
        TV_TRY(status);
    }
    return tv_matcher_new(arena, regex, &search->matcher, err);
}

static tv_status fail_search(const struct search *search, struct tv_error *err)
{
    if (search->failure == PCRE2_ERROR_NOMEMORY) return tv_fail_memory(err);
    tv_call_fail(search->call, search->row, 1, TV_ERR_CAPACITY, "takes the pattern too much work", err);
    return tv_hint(err, "repeats that can take the same text, as in (a+)+ or a*a*, try countless ways; so "
                        "does a repeat that is tried from every place, unless ^ ties it to the start");
}

/* Whether a row was ruled out first depends on the others in its batch, and its result must not. */
static bool lacks_required(const struct tv_required_texts *required, struct tv_span text)
{
    for (size_t i = 0; i < required->count; i++)
        if (!memmem(text.data, text.size, required->at[i].data, required->at[i].size)) return true;
    return false;
}

static tv_status search_plain(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    const struct constant_pattern *const constant = call->bound->data;
    tv_search_texts(call->args[0]->str, call->n_rows, constant->regex->written.pattern, call->out->u8);
    return TV_OK;
}

static tv_status search_rows(const struct tv_call *call, struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    TV_AUTO_BYTES struct tv_bytes result = {0};
    if (call->bound->variant == EXTRACT || call->bound->variant == MATCH || call->bound->variant == SPLIT)
        TV_NEED(tv_vector_keep(call->out, &call->args[0]->shared), err);
    struct search search = {.call = call, .result = &result};
    const tv_str *prepared = NULL;
    const struct constant_pattern *const constant = call->bound->data;
    const struct tv_span *const required =
        constant ? tv_rarest_text(&constant->required, call->args[0]->str, call->n_rows) : NULL;
    if (required) tv_search_texts(call->args[0]->str, call->n_rows, *required, call->out->u8);
    TV_EACH_ROW (call, row) {
        if (required && !call->out->u8[row]) continue;
        search.row = row;
        const tv_str *const pattern = &TV_ARG(call, 1, str, row);
        if (!prepared || (pattern != prepared && !tv_str_equal(pattern, prepared)))
            TV_TRY(prepare(&search, &arena, err));
        prepared = pattern;
        search.text = tv_arg_text(call, 0, row);
        search.next = 0;
        tv_matcher_start(search.matcher, search.text);
        TV_TRY(search_row(&search, err));
        if (search.failure && constant && lacks_required(&constant->required, search.text))
            search.failure = 0;
        if (search.failure) return fail_search(&search, err);
    }
    return TV_OK;
}

/* A pattern that is tried only at the start fails sooner than a search of the whole text does. */
static void speed_up_test(struct tv_bound *call, struct constant_pattern *constant)
{
    const struct tv_regex *const regex = constant->regex;
    if (!regex->written.code) {
        call->can_fail = false;
        if (regex->anchors == TV_ANYWHERE && regex->written.pattern.size > 0) call->kernel = search_plain;
    } else if (!regex->is_tried_once && call->variant == LIKE) {
        const char escape = (char)(call->n_args > 2 ? call->args[2]->cell.str.bytes[0] : '\\');
        constant->required = tv_like_required_texts(tv_span_of(&call->args[1]->cell.str), escape);
    } else if (!regex->is_tried_once) {
        constant->required = tv_regex_required_texts(regex->written.pattern);
    }
}

static tv_status bind_pattern(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    if (call->variant == LIKE && call->n_args > 2 && tv_str_size(&call->args[2]->cell.str) > 1)
        return tv_fail_constant(call, 2, "one ASCII character", err);
    if (call->field.type.id == TV_STR) call->field.text = tv_text_facts_after_edit(&call->args[0]->field);
    if (call->variant == MATCH) call->field.text = tv_text_facts_of_piece(&call->args[0]->field);
    if (call->variant == SPLIT_ALL) {
        const struct tv_shape piece = tv_shape_of_value(&call->field);
        TV_TRY(tv_field_list_of(binder->arena, &piece, &call->field, err));
    }
    if (call->args[1]->kind != TV_BOUND_CONSTANT) return TV_OK;
    struct constant_pattern *const constant = TV_NEW(binder->arena, struct constant_pattern);
    TV_NEED(call->data = constant, err);
    TV_TRY(compile(binder->arena, call, tv_span_of(&call->args[1]->cell.str), &constant->regex, err));
    if (call->field.type.id == TV_BOOL) speed_up_test(call, constant);
    return TV_OK;
}

static const struct tv_scalar_class test_class = {"ssS", TV_BOOL, .bind = bind_pattern,
                                                  .kernel = search_rows};
static const struct tv_scalar_class count_class = {"s", TV_INT, .bind = bind_pattern, .kernel = search_rows};
static const struct tv_scalar_class rewrite_class = {"s", TV_STR, .bind = bind_pattern,
                                                     .kernel = search_rows};
static const struct tv_scalar_class part_class = {"ssi", TV_STR, .makes_nulls = true, .bind = bind_pattern,
                                                  .kernel = search_rows};

static const struct tv_scalar_class locate_class = {"s", TV_INT, .makes_nulls = true, .bind = bind_pattern,
                                                    .kernel = search_rows};
TV_FORM_CLASS(remove, "s", TV_STR,
              call->variant == REPLACE ? "str_replace(a, b, '')" : "str_replace_all(a, b, '')");
TV_FORM_CLASS(escape, "s", TV_STR, "str_replace_all(a, '[][.^$\\\\|*+?{}()]', '\\\\\\0')");

static const struct tv_function functions[] = {
    {"str_detect", "x, pattern", "whether the pattern matches anywhere", TV_SCALAR, 2, 2,
     TV_CAN_FAIL | TV_TESTS_PATTERN, &test_class, DETECT},
    {"str_starts", "x, pattern", "whether it matches at the start", TV_SCALAR, 2, 2,
     TV_CAN_FAIL | TV_TESTS_PATTERN, &test_class, STARTS},
    {"str_ends", "x, pattern", "whether it matches at the end", TV_SCALAR, 2, 2,
     TV_CAN_FAIL | TV_TESTS_PATTERN, &test_class, ENDS},
    {"str_like", "x, pattern, escape",
     "SQL's LIKE: % is any text and _ any character, unless escaped, by default with a backslash; letter "
     "case counts",
     TV_SCALAR, 2, 3, TV_CAN_FAIL | TV_TESTS_PATTERN, &test_class, LIKE},
    {"str_count", "x, pattern", "the number of matches", TV_SCALAR, 2, 2, TV_CAN_FAIL, &count_class, COUNT},
    {"str_extract", "x, pattern, group", "the first match, or one of its groups; null if there is none",
     TV_SCALAR, 2, 3, TV_CAN_FAIL, &part_class, EXTRACT},
    {"str_match", "x, pattern, group", "the same, but a value without a match is an error", TV_SCALAR, 2, 3,
     TV_CAN_FAIL, &part_class, MATCH},
    {"str_extract_all", "x, pattern, sep", "all matches, joined by sep, which is a comma unless given",
     TV_SCALAR, 2, 3, TV_CAN_FAIL, &rewrite_class, EXTRACT_ALL},
    {"str_replace", "x, pattern, replacement",
     "x with the first match replaced; \\1 stands for its first group", TV_SCALAR, 3, 3, TV_CAN_FAIL,
     &rewrite_class, REPLACE},
    {"str_replace_all", "x, pattern, replacement", "x with every match replaced", TV_SCALAR, 3, 3,
     TV_CAN_FAIL, &rewrite_class, REPLACE_ALL},
    {"str_remove", "x, pattern", "x without the first match", TV_SCALAR, 2, 2, TV_CAN_FAIL, &remove_class,
     REPLACE},
    {"str_remove_all", "x, pattern", "x without any match", TV_SCALAR, 2, 2, TV_CAN_FAIL, &remove_class,
     REPLACE_ALL},
    {"str_locate", "x, pattern", "where the first match starts; null if there is none", TV_SCALAR, 2, 2,
     TV_CAN_FAIL, &locate_class, LOCATE},
    {"str_escape", "x", "the pattern that matches x as plain text", TV_SCALAR, 1, 1, TV_CAN_FAIL,
     &escape_class, 0},
    {"str_split", "x, pattern", "the list of the pieces of x, split at the matches", TV_SCALAR, 2, 2,
     TV_CAN_FAIL, &rewrite_class, SPLIT_ALL},
    {"str_split_i", "x, pattern, i",
     "piece i of x, split at the matches; -1 is the last; null if there is none", TV_SCALAR, 3, 3,
     TV_CAN_FAIL, &part_class, SPLIT},
    {"str_piece", "x, sep, i, n, too_few, too_many",
     "piece i of exactly n between the plain text sep; the last two are as in tv-separate", TV_SCALAR, 4, 6,
     TV_CAN_FAIL, &tv_piece_class, 0},
};

const struct tv_family tv_pattern_family = {"Pattern", TV_COUNT(functions), functions};
