#include "column/cols.h"

#include "base/memory.h"

struct resolver {
    struct tv_arena scratch;
    const struct tv_name_index *index;
    const struct tv_schema *schema;
    bool *chosen;
    size_t *at;
    size_t count;
};

static size_t span_within(const char *text, size_t limit, const char *stops)
{
    size_t depth = 0;
    bool in_expression = false;
    char quote = 0;
    size_t i = 0;
    for (; i < limit && text[i]; i++) {
        const char c = text[i];
        if (quote) {
            if (c == quote) quote = 0;
        } else if (depth == 0 && strchr(stops, c)) {
            break;
        } else if (c == '`' || ((c == '"' || c == '\'') && (depth > 0 || in_expression))) {
            quote = c;
        } else if (c == '(') {
            depth++;
        } else if (c == ')' && depth > 0) {
            depth--;
        } else if (c == '=') {
            in_expression = true;
        }
    }
    return i;
}

size_t tv_cols_span(const char *text, const char *stops)
{
    return span_within(text, SIZE_MAX, stops);
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

char *tv_cols_unquote(struct tv_arena *arena, const char *item, size_t n_bytes)
{
    for (; n_bytes > 0 && is_space(item[0]); n_bytes--)
        item++;
    while (n_bytes > 0 && is_space(item[n_bytes - 1]))
        n_bytes--;
    if (n_bytes < 2 || item[0] != '`' || item[n_bytes - 1] != '`') return tv_arena_text(arena, item, n_bytes);

    char *const name = tv_arena_bytes(arena, n_bytes);
    if (!name) return NULL;
    char *end = name;
    for (size_t i = 1; i + 1 < n_bytes; i++) {
        *end++ = item[i];
        if (item[i] == '`' && item[i + 1] == '`') i++;
    }
    *end = '\0';
    return name;
}

void tv_cols_quote(struct tv_bytes *out, const char *name)
{
    const size_t length = strlen(name);
    if (length > 0 && !strpbrk(name, ",:*()=`") && name[0] != '-' && !is_space(name[0]) &&
        !is_space(name[length - 1])) {
        tv_bytes_add(out, name, length);
        return;
    }
    tv_bytes_add_char(out, '`');
    for (const char *c = name; *c; c++) {
        if (*c == '`') tv_bytes_add_char(out, '`');
        tv_bytes_add_char(out, *c);
    }
    tv_bytes_add_char(out, '`');
}

static void choose(struct resolver *resolver, size_t column)
{
    if (!resolver->chosen[column]) resolver->at[resolver->count++] = column;
    resolver->chosen[column] = true;
}

/* Only `*` is special: names often hold the `?` and `[` that fnmatch would read as patterns. */
static bool glob_matches(const char *pattern, const char *name)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (*pattern == *name) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

static tv_status choose_glob(struct resolver *resolver, const char *pattern, struct tv_error *err)
{
    bool matched = false;
    for (size_t i = 0; i < resolver->schema->n_fields; i++) {
        if (!glob_matches(pattern, resolver->schema->fields[i].name)) continue;
        choose(resolver, i);
        matched = true;
    }
    if (matched) return TV_OK;
    return tv_fail(err, TV_ERR_COLUMN_NOT_FOUND, "no column matches %s", tv_quote_text(pattern).text);
}

static tv_status find(struct resolver *resolver, const char *item, size_t n_bytes, size_t *column,
                      struct tv_error *err)
{
    const char *const name = tv_cols_unquote(&resolver->scratch, item, n_bytes);
    TV_NEED(name, err);
    *column = tv_name_index_match(resolver->index, name);
    return *column != TV_NO_COLUMN ? TV_OK : tv_schema_find(resolver->schema, name, column, err);
}

static tv_status choose_item(struct resolver *resolver, const char *item, size_t n_bytes,
                             struct tv_error *err)
{
    const char *const name = tv_cols_unquote(&resolver->scratch, item, n_bytes);
    TV_NEED(name, err);
    const size_t colon = span_within(item, n_bytes, ":");
    /* A bare * is every column, even where one is so named. */
    const bool literal =
        (n_bytes != 1 || *item != '*') && tv_name_index_exact(resolver->index, name) != TV_NO_COLUMN;
    if (!literal && colon == n_bytes && span_within(item, n_bytes, "*") < n_bytes)
        return choose_glob(resolver, name, err);

    const bool range = !literal && colon < n_bytes;
    size_t first = 0;
    TV_TRY(find(resolver, item, range ? colon : n_bytes, &first, err));
    size_t last = first;
    if (range) TV_TRY(find(resolver, item + colon + 1, n_bytes - colon - 1, &last, err));
    for (size_t i = first; i != last; i = first < last ? i + 1 : i - 1)
        choose(resolver, i);
    choose(resolver, last);
    return TV_OK;
}

static tv_status choose_all(struct resolver *resolver, const char *cols, struct tv_error *err)
{
    const size_t n_fields = resolver->schema->n_fields;
    resolver->chosen = tv_arena_array(&resolver->scratch, n_fields, sizeof *resolver->chosen);
    resolver->at = tv_alloc(n_fields, sizeof *resolver->at);
    TV_NEED(resolver->chosen && resolver->at, err);
    for (const char *item = cols;; item++) {
        const size_t n_bytes = tv_cols_span(item, ",");
        if (strspn(item, " \t\r\n") >= n_bytes) {
            tv_fail(err, TV_ERR_SYNTAX, "a name is missing in the column list %s", tv_quote_text(cols).text);
            return tv_hint(err, "write the list as a,b or quote it, as 'a, b'");
        }
        TV_TRY(choose_item(resolver, item, n_bytes, err));
        item += n_bytes;
        if (!*item) return TV_OK;
    }
}

tv_status tv_cols_resolve_in(struct tv_arena *arena, const char *cols, const struct tv_name_index *index,
                             struct tv_columns *out, struct tv_error *err)
{
    struct resolver resolver = {.index = index, .schema = &index->schema};
    tv_status status = choose_all(&resolver, cols, err);
    if (status == TV_OK) {
        *out = (struct tv_columns){resolver.count,
                                   tv_arena_copy(arena, resolver.at, resolver.count, sizeof *out->at)};
        if (!out->at) status = tv_fail_memory(err);
    }
    tv_free(resolver.at);
    tv_arena_release(&resolver.scratch);
    return status;
}

tv_status tv_cols_resolve(struct tv_arena *arena, const char *cols, const struct tv_schema *schema,
                          struct tv_columns *out, struct tv_error *err)
{
    TV_AUTO_NAME_INDEX struct tv_name_index index = {0};
    TV_NEED(tv_name_index_init(&index, schema), err);
    return tv_cols_resolve_in(arena, cols, &index, out, err);
}
