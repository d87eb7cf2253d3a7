#include "column/selectors.h"

#include "base/memory.h"
#include "column/text_facts.h"
#include "value/parse.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

static tv_status choose_type(const char *name, const struct tv_schema *schema, bool *chosen,
                             struct tv_error *err)
{
    const bool is_number = strcmp(name, "number") == 0;
    const bool is_list = strcmp(name, "list") == 0;
    enum tv_type_id id = TV_NULL;
    while (id < TV_BYTES && strcmp(name, tv_type_name(id)) != 0)
        id++;
    if (id == TV_BYTES && !is_number && !is_list) {
        tv_fail(err, TV_ERR_USAGE, "no type %s", tv_quote_text(name).text);
        return tv_hint(err,
                       "is() takes number, int, dec, float, bool, str, factor, date, time, list or null");
    }
    for (size_t i = 0; i < schema->n_fields; i++) {
        const struct tv_field *const field = &schema->fields[i];
        if (field->type.id == TV_NULL && !field->has_run_type) return tv_signal(err, TV_SCHEMA_UNKNOWN);
        const struct tv_type type = {.id = field->has_run_type ? field->run_type
                                                               : tv_field_shown(field).type.id};
        chosen[i] = field->text.list ? is_list : is_number ? tv_type_is_number(&type) : type.id == id;
    }
    return TV_OK;
}

static tv_status choose_place(const char *number, const struct tv_schema *schema, bool *chosen,
                              struct tv_error *err)
{
    const int64_t count = (int64_t)schema->n_fields;
    int64_t place = 0;
    if (!tv_parse_int(number, strlen(number), &place) || place == 0) {
        tv_fail(err, TV_ERR_SYNTAX, "at() takes a whole number other than 0, not %s",
                tv_quote_text(number).text);
        return tv_hint(err, "at(1) is the first column and at(-1) the last; a range is at(2):at(4)");
    }
    if (place > count || place < -count)
        return tv_fail(err, TV_ERR_COLUMN_NOT_FOUND, "no column at(%s): there are %zu", number,
                       schema->n_fields);
    chosen[place > 0 ? place - 1 : count + place] = true;
    return TV_OK;
}

static void *allocate(size_t n_bytes, void *state)
{
    (void)state;
    return tv_alloc(n_bytes, 1);
}

static void deallocate(void *block, void *state)
{
    (void)state;
    tv_free(block);
}

struct pattern {
    pcre2_general_context *memory;
    pcre2_compile_context *context;
    pcre2_code *code;
    pcre2_match_data *match;
};

static void release_pattern(struct pattern *pattern)
{
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    pcre2_compile_context_free(pattern->context);
    pcre2_general_context_free(pattern->memory);
}

static tv_status fail_pattern(const char *text, int code, struct tv_error *err)
{
    PCRE2_UCHAR reason[128];
    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED) return tv_fail_memory(err);
    pcre2_get_error_message(code, reason, sizeof reason);
    return tv_fail(err, code < 0 ? TV_ERR_CAPACITY : TV_ERR_SYNTAX, "the pattern %s: %s",
                   tv_quote_text(text).text, (const char *)reason);
}

static tv_status choose_matches(const char *text, const struct tv_schema *schema, bool *chosen,
                                struct tv_error *err)
{
    __attribute__((cleanup(release_pattern))) struct pattern pattern = {
        .memory = pcre2_general_context_create(allocate, deallocate, NULL)};
    TV_NEED(pattern.memory && (pattern.context = pcre2_compile_context_create(pattern.memory)), err);
    int code = 0;
    PCRE2_SIZE offset = 0;
    pattern.code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                                 PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF | PCRE2_CASELESS, &code,
                                 &offset, pattern.context);
    if (!pattern.code) return fail_pattern(text, code, err);
    TV_NEED(pattern.match = pcre2_match_data_create_from_pattern(pattern.code, pattern.memory), err);
    for (size_t i = 0; i < schema->n_fields; i++) {
        code = pcre2_match(pattern.code, (PCRE2_SPTR)schema->fields[i].name, PCRE2_ZERO_TERMINATED, 0, 0,
                           pattern.match, NULL);
        if (code < 0 && code != PCRE2_ERROR_NOMATCH) return fail_pattern(text, code, err);
        chosen[i] = code >= 0;
    }
    return TV_OK;
}

static const struct selector {
    const char *start;
    tv_status (*choose)(const char *argument, const struct tv_schema *schema, bool *chosen,
                        struct tv_error *err);
} selectors[] = {{"is(", choose_type}, {"at(", choose_place}, {"matches(", choose_matches}};

static const struct selector *find_selector(const char *item)
{
    for (size_t i = 0; i < TV_COUNT(selectors); i++)
        if (strncmp(item, selectors[i].start, strlen(selectors[i].start)) == 0 &&
            item[strlen(item) - 1] == ')')
            return &selectors[i];
    return NULL;
}

bool tv_is_selector(const char *item)
{
    return find_selector(item) != NULL;
}

tv_status tv_selector_apply(struct tv_arena *scratch, const char *item, const struct tv_schema *schema,
                            bool *chosen, struct tv_error *err)
{
    const struct selector *const selector = find_selector(item);
    const char *start = item + strlen(selector->start), *end = item + strlen(item) - 1;
    start += strspn(start, " ");
    while (end > start && end[-1] == ' ')
        end--;
    const bool is_quoted = end - start >= 2 && strchr("\"'", *start) && end[-1] == *start;
    char *const argument = tv_arena_array(scratch, (size_t)(end - start) + 1, 1);
    TV_NEED(argument, err);
    char *to = argument;
    for (const char *at = start + is_quoted; at < end - is_quoted; at += 1 + (is_quoted && *at == *start))
        *to++ = *at;
    return selector->choose(argument, schema, chosen, err);
}
