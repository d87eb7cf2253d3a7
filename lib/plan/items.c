/* Parsing and resolving lists of columns and named expressions. */
#include "plan/items.h"

#include "column/cols.h"
#include "expr/function.h"
#include "expr/resolve.h"

#define PLACEHOLDER "{col}"

/* The place of the = in NAME=EXPR, or 0 if the text has another form. */
static size_t assignment_at(const char *text)
{
    const size_t at = tv_cols_span(text, "=");
    if (at == 0 || text[at] != '=' || text[at + 1] == '=' || strchr("<>!", text[at - 1])) return 0;
    return at;
}

static tv_status parse_assignment(struct tv_arena *arena, const char *text, const char *across,
                                  const struct tv_arguments *arguments, struct tv_item *item,
                                  struct tv_error *err)
{
    const size_t at = assignment_at(text);
    if (at == 0) {
        tv_fail(err, TV_ERR_SYNTAX, "%s is not of the form NAME=EXPR", tv_quote_text(text).text);
        return tv_hint(err, "name the result and put it all in quotes, as in 'total=sum(x)'");
    }
    *item = (struct tv_item){.kind = TV_ITEM_EXPR, .text = text + at + 1, .arguments = arguments};
    TV_NEED(item->name = tv_cols_unquote(arena, text, at), err);
    if (item->name[0] == '\0') return tv_fail(err, TV_ERR_SYNTAX, "%s has no name", tv_quote_text(text).text);
    if (!across || !strstr(text, PLACEHOLDER))
        return tv_expr_parse(arena, item->text, arguments, &item->expr, err);
    item->kind = TV_ITEM_ACROSS;
    item->across = across;
    return TV_OK;
}

tv_status tv_items_parse_assignments(struct tv_arena *arena, const char *const *texts, size_t n_texts,
                                     const char *across, const struct tv_arguments *arguments,
                                     struct tv_items *out, struct tv_error *err)
{
    struct tv_item *const items = tv_arena_array(arena, n_texts, sizeof *items);
    TV_NEED(items, err);
    bool repeats = false;
    for (size_t i = 0; i < n_texts; i++) {
        TV_TRY(parse_assignment(arena, texts[i], across, arguments, &items[i], err));
        repeats |= items[i].kind == TV_ITEM_ACROSS;
    }
    if (across && !repeats) {
        tv_fail(err, TV_ERR_USAGE, "--across is given, but no NAME=EXPR holds " PLACEHOLDER);
        return tv_hint(err, "write, say, '{col}_mean=mean({col})'");
    }
    *out = (struct tv_items){n_texts, items};
    return TV_OK;
}

static tv_status parse_list(struct tv_arena *arena, const char *text, bool of_keys,
                            const struct tv_arguments *arguments, struct tv_items *out, struct tv_error *err)
{
    *out = (struct tv_items){0};
    if (!text) return TV_OK;
    size_t capacity = 1;
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        capacity++;
    struct tv_item *const items = tv_arena_array(arena, capacity, sizeof *items);
    TV_NEED(items, err);
    out->at = items;
    for (bool more = true; more; out->count++) {
        const size_t length = tv_cols_span(text, ",");
        const char *const one = tv_arena_text(arena, text, length);
        TV_NEED(one, err);
        items[out->count] = (struct tv_item){.kind = TV_ITEM_COLS, .text = one};
        if (assignment_at(one))
            TV_TRY(parse_assignment(arena, one, NULL, arguments, &items[out->count], err));
        items[out->count].is_key = of_keys;
        more = text[length] == ',';
        text += length + more;
    }
    return TV_OK;
}

tv_status tv_items_parse_keys(struct tv_arena *arena, const char *text, const struct tv_arguments *arguments,
                              struct tv_items *out, struct tv_error *err)
{
    return parse_list(arena, text, true, arguments, out, err);
}

tv_status tv_items_parse_columns(struct tv_arena *arena, const char *text,
                                 const struct tv_arguments *arguments, struct tv_items *out,
                                 struct tv_error *err)
{
    return parse_list(arena, text, false, arguments, out, err);
}

struct resolving {
    struct tv_arena *arena;
    const struct tv_schema *schema;
    struct tv_term *terms;
    size_t n_terms;
    size_t capacity;
    bool *listed;          /* by column: a list gives each once */
    struct tv_schema made; /* the new names so far */
    size_t *made_by;       /* for each, the rank of its term */
    size_t made_by_capacity;
};

static tv_status add_term(struct resolving *to, struct tv_term term, struct tv_error *err)
{
    TV_NEED(term.name && term.expr && tv_reserve(&to->terms, &to->capacity, to->n_terms + 1, sizeof term),
            err);
    term.rank = to->n_terms;
    to->terms[to->n_terms++] = term;
    return TV_OK;
}

static tv_status add_column(struct resolving *to, const char *name, size_t column, bool descending,
                            struct tv_error *err)
{
    const struct tv_expr *const leaf =
        tv_expr_leaf(to->arena, TV_EXPR_COLUMN, to->schema->fields[column].name);
    return add_term(
        to, (struct tv_term){.name = name, .expr = leaf, .descending = descending, .column = column}, err);
}

/* Notes in `reads`, as a size_t each, the earlier terms that an expression names. */
static void find_reads(struct resolving *to, const struct tv_expr *expr, bool in_aggregate,
                       struct tv_bytes *reads)
{
    for (size_t i = 0; i < expr->n_args; i++)
        find_reads(to, expr->args[i], in_aggregate || expr->function->kind == TV_AGGREGATE, reads);
    if (expr->kind != TV_EXPR_COLUMN || to->made.n_fields == 0 ||
        tv_schema_match(to->schema, expr->text) != TV_NO_COLUMN)
        return;
    const size_t field = tv_schema_match(&to->made, expr->text);
    if (field == TV_NO_COLUMN) return;
    const size_t rank = to->made_by[field];
    to->terms[rank].is_read = true;
    to->terms[rank].is_aggregated |= in_aggregate;
    tv_bytes_add(reads, &rank, sizeof rank);
}

static tv_status add_expr(struct resolving *to, const struct tv_item *item, const char *name,
                          const struct tv_expr *expr, struct tv_error *err)
{
    const enum tv_expr_role role = item->is_key || item->kind == TV_ITEM_KEY ? TV_AS_KEY : TV_AS_RESULT;
    TV_TRY(tv_expr_resolve(to->arena, expr, role, (struct tv_expr_names){to->schema, &to->made}, &expr, err));
    const size_t column =
        expr->kind == TV_EXPR_COLUMN ? tv_schema_match(to->schema, expr->text) : TV_NO_COLUMN;
    TV_TRY(column != TV_NO_COLUMN
               ? add_column(to, name, column, item->descending, err)
               : add_term(to,
                          (struct tv_term){
                              .name = name, .expr = expr, .descending = item->descending, .column = column},
                          err));
    struct tv_term *const term = &to->terms[to->n_terms - 1];
    term->is_written_key = item->kind == TV_ITEM_KEY;
    if (term->is_written_key) return TV_OK;

    TV_AUTO_BYTES struct tv_bytes reads = {0};
    find_reads(to, expr, false, &reads);
    term->reads = (struct tv_columns){reads.size / sizeof(size_t), NULL};
    TV_NEED(!reads.failed, err);
    if (reads.size > 0)
        TV_NEED(term->reads.at = tv_arena_copy(to->arena, reads.data, term->reads.count, sizeof(size_t)),
                err);
    if (tv_schema_index(to->schema, name) != TV_NO_COLUMN) return TV_OK;
    term->is_named_by_user = item->text != NULL;
    TV_NEED(
        tv_reserve(&to->made.fields, &to->made.capacity, to->made.n_fields + 1, sizeof *to->made.fields) &&
            tv_reserve(&to->made_by, &to->made_by_capacity, to->made.n_fields + 1, sizeof *to->made_by),
        err);
    to->made_by[to->made.n_fields] = term->rank;
    tv_schema_add(&to->made, &(struct tv_field){.name = name});
    return TV_OK;
}

static tv_status add_cols(struct resolving *to, const struct tv_item *item, struct tv_error *err)
{
    struct tv_columns columns;
    TV_TRY(tv_cols_resolve(to->arena, item->text, to->schema, &columns, err));
    for (size_t i = 0; i < columns.count; i++) {
        const size_t column = columns.at[i];
        if (to->listed[column] && item->kind == TV_ITEM_COLS) continue;
        to->listed[column] = true;
        TV_TRY(add_column(to, to->schema->fields[column].name, column, item->descending, err));
    }
    return TV_OK;
}

static tv_status add_key(struct resolving *to, const struct tv_item *item, struct tv_error *err)
{
    const size_t column = tv_schema_index(to->schema, item->text);
    if (column != TV_NO_COLUMN) return add_column(to, item->text, column, item->descending, err);
    /* `a*b` is a product, though it could be a glob. */
    const struct tv_expr *expr = NULL;
    struct tv_error as_expr;
    const bool parses = tv_expr_parse(to->arena, item->text, item->arguments, &expr, &as_expr) == TV_OK;
    if (parses && expr->kind != TV_EXPR_COLUMN && tv_schema_match(to->schema, item->text) == TV_NO_COLUMN)
        return add_expr(to, item, item->text, expr, err);
    if (!parses && as_expr.status == TV_ERR_MEMORY) return tv_fail_memory(err);
    if (add_cols(to, item, err) == TV_OK) return TV_OK;
    if (!parses && strpbrk(item->text, "(+/<>=@")) *err = as_expr;
    return err->status;
}

/* In an expression the name goes in backticks, so that it stays a name. */
static char *fill_placeholders(struct tv_arena *arena, const char *text, const char *name, bool in_expression)
{
    TV_AUTO_BYTES struct tv_bytes filled = {0};
    char quote = 0;
    while (*text) {
        if (strncmp(text, PLACEHOLDER, strlen(PLACEHOLDER)) != 0) {
            if (in_expression && (quote ? *text == quote : strchr("`'\"", *text) != NULL))
                quote = (char)(quote ? 0 : *text);
            tv_bytes_add_char(&filled, *text++);
            continue;
        }
        const bool wraps = in_expression && !quote;
        if (wraps) tv_bytes_add_char(&filled, '`');
        for (const char *c = name; *c; c++) {
            if (*c == (wraps ? '`' : quote)) tv_bytes_add_char(&filled, *c);
            tv_bytes_add_char(&filled, *c);
        }
        if (wraps) tv_bytes_add_char(&filled, '`');
        text += strlen(PLACEHOLDER);
    }
    return tv_bytes_keep(&filled, arena);
}

static tv_status add_across(struct resolving *to, const struct tv_item *item, struct tv_error *err)
{
    struct tv_columns columns;
    TV_TRY(tv_cols_resolve(to->arena, item->across, to->schema, &columns, err));
    for (size_t i = 0; i < columns.count; i++) {
        const char *const column = to->schema->fields[columns.at[i]].name;
        const char *const text = fill_placeholders(to->arena, item->text, column, true);
        TV_NEED(text, err);
        const struct tv_expr *expr = NULL;
        TV_TRY(tv_expr_parse(to->arena, text, item->arguments, &expr, err));
        TV_TRY(add_expr(to, item, fill_placeholders(to->arena, item->name, column, false), expr, err));
    }
    return TV_OK;
}

static tv_status add_item(struct resolving *to, const struct tv_item *item, struct tv_error *err)
{
    if (item->kind == TV_ITEM_COLS) return add_cols(to, item, err);
    if (item->kind == TV_ITEM_KEY) return add_key(to, item, err);
    if (item->kind == TV_ITEM_ACROSS) return add_across(to, item, err);
    return add_expr(to, item, item->name ? item->name : "", item->expr, err);
}

tv_status tv_items_resolve(struct tv_arena *arena, struct tv_items items, const struct tv_schema *schema,
                           struct tv_terms *out, struct tv_error *err)
{
    TV_AUTO_FREE bool *listed = tv_alloc_zeroed(schema->n_fields, sizeof *listed);
    TV_NEED(listed, err);
    struct resolving to = {.arena = arena, .schema = schema, .listed = listed};
    tv_status status = TV_OK;
    for (size_t i = 0; status == TV_OK && i < items.count; i++)
        status = add_item(&to, &items.at[i], err);
    *out = (struct tv_terms){to.n_terms, tv_arena_copy(arena, to.terms, to.n_terms, sizeof *to.terms)};
    tv_free(to.terms);
    tv_free(to.made.fields);
    tv_free(to.made_by);
    TV_TRY(status);
    TV_NEED(out->at, err);
    return TV_OK;
}
