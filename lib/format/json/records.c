#include "format/json/records.h"

/* What is left of the path after the key that has just ended, or NULL. */
static const char *follow_key(struct tv_json_finder *finder, const char *rest)
{
    char *end = finder->key + 1;
    if (!rest || finder->n_key_bytes > TV_JSON_MAX_NAME_BYTES) return NULL;
    memset(finder->key + finder->n_key_bytes, 0, TV_JSON_END_BYTES);
    if (!tv_json_string(&(struct tv_json_lexer){0}, finder->key, &end)) return NULL;
    const size_t size = (size_t)(end - finder->key) - 1;
    if (strlen(rest) < size || memcmp(rest, finder->key + 1, size) != 0) return NULL;
    rest += size;
    while (strncmp(rest, "[]", 2) == 0) /* as jq writes a step through an array */
        rest += 2;
    return *rest == '\0' ? rest : *rest == '.' && rest[1] ? rest + 1 : NULL;
}

static void take_in_string(struct tv_json_finder *finder, char c)
{
    finder->in_string = finder->in_escape || c != '"';
    finder->in_escape = !finder->in_escape && c == '\\';
    if (!finder->expects_key) return;
    if (finder->n_key_bytes <= TV_JSON_MAX_NAME_BYTES) finder->key[finder->n_key_bytes++] = c;
    if (!finder->in_string) finder->value_rest = follow_key(finder, finder->frames[finder->depth - 1].rest);
}

/* An array on the way is passed through, so the path goes on in each of its items. */
static tv_status start_value(struct tv_json_finder *finder, char c, struct tv_error *err)
{
    const struct tv_json_frame *const around = finder->depth > 0 ? &finder->frames[finder->depth - 1] : NULL;
    const char *rest = !around ? finder->path : around->closer == ']' ? around->rest : finder->value_rest;
    finder->value_rest = NULL;
    if (rest && !*rest) {
        finder->was_found = true;
        if (c != '[' && c != 'n')
            return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not an array of records",
                           tv_quote_text(finder->path).text);
        if (c == '[') finder->records_depth = finder->depth + 1;
        rest = NULL;
    }
    finder->in_string = c == '"';
    if (c != '{' && c != '[')
        return around || (uint8_t)c >= 0x80
                   ? TV_OK
                   : tv_fail(err, TV_ERR_BAD_INPUT, "expected an object or an array");
    if (finder->depth == TV_JSON_MAX_DEPTH)
        return tv_fail(err, TV_ERR_CAPACITY, "values nest more than %d deep", TV_JSON_MAX_DEPTH);
    finder->frames[finder->depth++] = (struct tv_json_frame){c == '{' ? '}' : ']', rest};
    finder->expects_key = c == '{' && finder->records_depth == 0;
    return TV_OK;
}

static tv_status take(struct tv_json_finder *finder, char c, struct tv_error *err)
{
    const char closer = finder->depth > 0 ? finder->frames[finder->depth - 1].closer : (char)'\0';
    if (c == '}' || c == ']') {
        if (c != closer) return tv_fail(err, TV_ERR_BAD_INPUT, "%c closes nothing that is open", c);
        if (finder->depth-- == finder->records_depth) finder->records_depth = 0;
        finder->expects_key = false;
    } else if (closer && (c == ',' || c == ':')) {
        finder->expects_key = c == ',' && closer == '}' && finder->records_depth == 0;
    } else if (finder->expects_key) {
        if (c != '"') return tv_fail(err, TV_ERR_BAD_INPUT, "expected a key in double quotes");
        finder->in_string = true;
        finder->key[0] = c;
        finder->n_key_bytes = 1;
    } else {
        return start_value(finder, c, err);
    }
    return TV_OK;
}

static tv_status end_document(const struct tv_json_finder *finder, struct tv_error *err)
{
    if (finder->depth > 0)
        return tv_fail(err, TV_ERR_TRUNCATED, "the input ends where %c should be",
                       finder->frames[finder->depth - 1].closer);
    if (finder->was_found) return TV_OK;
    tv_fail(err, TV_ERR_COLUMN_NOT_FOUND, "the input ends without a key %s",
            tv_quote_text(finder->path).text);
    return tv_hint(err, "without --records, tv-audit schema shows each array as a column");
}

tv_status tv_json_find_records(struct tv_json_finder *finder, char *text, size_t n_bytes,
                               struct tv_error *err)
{
    if (n_bytes == 0) return end_document(finder, err);
    for (char *at = text; at < text + n_bytes; at++) {
        const bool was_in_records = finder->records_depth > 0;
        if (finder->in_string)
            take_in_string(finder, *at);
        else if (!tv_json_is_space(*at))
            TV_TRY(take(finder, *at, err));
        finder->n_line_feeds += *at == '\n';
        if (!was_in_records && finder->records_depth == 0 && *at != '\n') *at = ' ';
    }
    return TV_OK;
}
