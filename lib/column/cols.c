#include "column/cols.h"

#include "base/memory.h"
#include "column/selectors.h"

struct resolver {
    struct tv_arena scratch;
    const struct tv_name_index *index;
    const struct tv_schema *schema;
    bool *chosen;
    size_t *at;
    size_t count;
    bool may_miss; /* within an exception, a glob or a selector may choose nothing */
    size_t depth;
    size_t n_items; /* so far */
    bool starts_with_all;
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

bool tv_cols_has_exception(const char *text)
{
    for (;; text++) {
        if (text[strspn(text, " \t\r\n")] == '!') return true;
        text += tv_cols_span(text, ",=");
        if (*text != ',') return false;
    }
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
    if (matched || resolver->may_miss) return TV_OK;
    return tv_fail(err, TV_ERR_COLUMN_NOT_FOUND, "no column matches %s", tv_quote_text(pattern).text);
}

/* Gives a flag for each column, in the resolver's scratch. */
static tv_status apply_selector(struct resolver *resolver, const char *item, bool **flags,
                                struct tv_error *err)
{
    TV_NEED(*flags = tv_arena_array(&resolver->scratch, resolver->schema->n_fields, sizeof **flags), err);
    return tv_selector_apply(&resolver->scratch, item, resolver->schema, *flags, err);
}

static tv_status choose_selected(struct resolver *resolver, const char *item, struct tv_error *err)
{
    bool *flags = NULL, matched = resolver->may_miss;
    TV_TRY(apply_selector(resolver, item, &flags, err));
    for (size_t i = 0; i < resolver->schema->n_fields; i++) {
        if (flags[i]) choose(resolver, i);
        matched |= flags[i];
    }
    return matched ? TV_OK
                   : tv_fail(err, TV_ERR_COLUMN_NOT_FOUND, "no column matches %s", tv_quote_text(item).text);
}

static tv_status find(struct resolver *resolver, const char *item, size_t n_bytes, size_t *column,
                      struct tv_error *err)
{
    const char *const name = tv_cols_unquote(&resolver->scratch, item, n_bytes);
    TV_NEED(name, err);
    *column = tv_name_index_match(resolver->index, name);
    if (*column != TV_NO_COLUMN) return TV_OK;
    if (!tv_is_selector(name) || strncmp(name, "at(", strlen("at(")) != 0)
        return tv_schema_find(resolver->schema, name, column, err);
    bool *flags = NULL;
    TV_TRY(apply_selector(resolver, name, &flags, err));
    for (*column = 0; !flags[*column];)
        ++*column;
    return TV_OK;
}

static tv_status choose_all(struct resolver *resolver, const char *cols, struct tv_error *err);

static void release_resolver(struct resolver *resolver)
{
    tv_free(resolver->at);
    tv_arena_release(&resolver->scratch);
}

/* Takes columns out of those chosen so far or, as the first item, out of all. `item` follows the mark. */
static tv_status leave_out(struct resolver *resolver, const char *item, struct tv_error *err)
{
    enum { MAX_DEPTH = 32 };
    const size_t length = strlen(item);
    if (resolver->depth == MAX_DEPTH)
        return tv_fail(err, TV_ERR_CAPACITY, "the column list nests more than %d deep", MAX_DEPTH);
    if (item[0] == '(' && item[length - 1] == ')' &&
        tv_name_index_exact(resolver->index, item) == TV_NO_COLUMN)
        TV_NEED(item = tv_arena_text(&resolver->scratch, item + 1, length - 2), err);
    __attribute__((cleanup(release_resolver))) struct resolver inner = {
        .index = resolver->index, .schema = resolver->schema, .may_miss = true, .depth = resolver->depth + 1};
    TV_TRY(choose_all(&inner, item, err));
    for (size_t i = 0, n_added = resolver->n_items == 0 ? resolver->schema->n_fields : 0; i < n_added; i++)
        choose(resolver, i);
    size_t n_kept = 0;
    for (size_t i = 0; i < resolver->count; i++)
        if ((resolver->chosen[resolver->at[i]] = !inner.chosen[resolver->at[i]]))
            resolver->at[n_kept++] = resolver->at[i];
    resolver->count = n_kept;
    resolver->starts_with_all |= resolver->n_items == 0;
    return TV_OK;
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
    const bool is_bare = !literal && item[strspn(item, " \t\r\n")] != '`';
    if (is_bare && name[0] == '!') return leave_out(resolver, name + 1, err);
    if (is_bare && colon == n_bytes && tv_is_selector(name)) return choose_selected(resolver, name, err);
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
        const size_t n_before = resolver->count;
        TV_TRY(choose_item(resolver, item, n_bytes, err));
        if (resolver->starts_with_all && resolver->count == n_before &&
            span_within(item, n_bytes, "!*(") == n_bytes) {
            tv_fail(err, TV_ERR_SYNTAX, "%s is in %s already, since ! leaves out one item",
                    tv_quote(item, n_bytes).text, tv_quote_text(cols).text);
            return tv_hint(err, "to leave out several, write !(a,b)");
        }
        resolver->n_items++;
        item += n_bytes;
        if (!*item) return TV_OK;
    }
}

tv_status tv_cols_resolve_in(struct tv_arena *arena, const char *cols, const struct tv_name_index *index,
                             struct tv_columns *out, struct tv_error *err)
{
    __attribute__((cleanup(release_resolver))) struct resolver resolver = {.index = index,
                                                                           .schema = &index->schema};
    TV_TRY(choose_all(&resolver, cols, err));
    if (resolver.count == 0)
        return tv_fail(err, TV_ERR_COLUMN_NOT_FOUND, "%s leaves no column", tv_quote_text(cols).text);
    *out = (struct tv_columns){resolver.count,
                               tv_arena_copy(arena, resolver.at, resolver.count, sizeof *out->at)};
    TV_NEED(out->at, err);
    return TV_OK;
}

tv_status tv_cols_resolve(struct tv_arena *arena, const char *cols, const struct tv_schema *schema,
                          struct tv_columns *out, struct tv_error *err)
{
    TV_AUTO_NAME_INDEX struct tv_name_index index = {0};
    TV_NEED(tv_name_index_init(&index, schema), err);
    return tv_cols_resolve_in(arena, cols, &index, out, err);
}
