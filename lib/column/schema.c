#include "column/schema.h"

#include "base/memory.h"
#include "base/suggest.h"

#include <stdlib.h>
#include <unistd.h>
#include <utf8proc.h>

void tv_spelling_inherit(struct tv_spelling *into, const struct tv_spelling *operand)
{
    if (!operand->float_like) return;
    const bool is_fixed_point = into->is_fixed_point || operand->is_fixed_point;
    const uint8_t min_decimals = TV_MAX(into->float_like ? into->min_decimals : 0, operand->min_decimals);
    *into = TV_FLOAT_LIKE_SPELLING;
    into->min_decimals = min_decimals;
    into->is_fixed_point = is_fixed_point;
}

bool tv_spelling_equal(const struct tv_spelling *a, const struct tv_spelling *b)
{
    const bool same_layout =
        a->layout && b->layout ? strcmp(a->layout, b->layout) == 0 : a->layout == b->layout;
    return same_layout && a->kept == b->kept && a->min_decimals == b->min_decimals &&
           a->offset_minutes == b->offset_minutes && a->has_exponents == b->has_exponents &&
           a->is_single == b->is_single && a->float_like == b->float_like &&
           a->is_fixed_point == b->is_fixed_point;
}

struct tv_schema *tv_schema_new(struct tv_arena *arena, size_t capacity)
{
    struct tv_schema *const schema = TV_NEW(arena, struct tv_schema);
    if (!schema) return NULL;
    schema->fields = tv_arena_array(arena, capacity, sizeof *schema->fields);
    schema->capacity = capacity;
    return schema->fields ? schema : NULL;
}

struct tv_schema *tv_schema_copy(struct tv_arena *arena, const struct tv_schema *schema,
                                 size_t extra_capacity)
{
    struct tv_schema *const copy = tv_schema_new(arena, schema->n_fields + extra_capacity);
    for (size_t i = 0; copy && i < schema->n_fields; i++)
        tv_schema_add(copy, &schema->fields[i]);
    return copy;
}

struct tv_field *tv_schema_add(struct tv_schema *schema, const struct tv_field *field)
{
    struct tv_field *const copy = &schema->fields[schema->n_fields++];
    *copy = *field;
    return copy;
}

/* Consumes one character and gives it in lower case. A byte that starts no character stands for itself. */
static int32_t next_folded(const char **text)
{
    const uint8_t *const bytes = (const uint8_t *)*text;
    utf8proc_int32_t character = bytes[0];
    const utf8proc_ssize_t length = character < 0x80 ? 0 : utf8proc_iterate(bytes, -1, &character);
    *text += TV_MAX(length, 1);
    if (length > 0) return utf8proc_tolower(character);
    return bytes[0] >= 'A' && bytes[0] <= 'Z' ? bytes[0] - 'A' + 'a' : bytes[0];
}

static int compare_folded(const char *a, const char *b)
{
    for (;;) {
        const int32_t left = next_folded(&a);
        const int32_t right = next_folded(&b);
        if (left != right || left == 0) return left - right;
    }
}

size_t tv_schema_place(const struct tv_schema *schema, tv_column_id id)
{
    for (size_t i = 0; i < schema->n_fields; i++)
        if (schema->fields[i].id == id) return i;
    return TV_NO_COLUMN;
}

size_t *tv_schema_places(struct tv_arena *arena, const struct tv_schema *schema,
                         const struct tv_schema *wanted)
{
    tv_column_id first = wanted->n_fields > 0 ? wanted->fields[0].id : 0, last = first;
    for (size_t i = 0; i < wanted->n_fields; i++) {
        first = TV_MIN(first, wanted->fields[i].id);
        last = TV_MAX(last, wanted->fields[i].id);
    }
    TV_AUTO_FREE size_t *numbers =
        tv_alloc_zeroed((size_t)(last - first) + 1, sizeof *numbers); /* from 1, by id */
    size_t *const places = numbers ? tv_arena_array(arena, wanted->n_fields, sizeof *places) : NULL;
    for (size_t i = schema->n_fields; places && i-- > 0;)
        if (schema->fields[i].id >= first && schema->fields[i].id <= last)
            numbers[schema->fields[i].id - first] = i + 1;
    for (size_t i = 0; places && i < wanted->n_fields; i++) {
        const size_t number = numbers[wanted->fields[i].id - first];
        places[i] = number > 0 ? number - 1 : TV_NO_COLUMN;
    }
    return places;
}

size_t tv_schema_index(const struct tv_schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->n_fields; i++)
        if (strcmp(schema->fields[i].name, name) == 0) return i;
    return TV_NO_COLUMN;
}

size_t tv_schema_match(const struct tv_schema *schema, const char *name)
{
    size_t found = tv_schema_index(schema, name);
    if (found != TV_NO_COLUMN) return found;
    for (size_t i = 0; i < schema->n_fields; i++) {
        if (compare_folded(schema->fields[i].name, name) != 0) continue;
        if (found != TV_NO_COLUMN) return TV_NO_COLUMN;
        found = i;
    }
    return found;
}

tv_status tv_schema_check_new_name(const struct tv_schema *schema, const char *name, struct tv_error *err)
{
    for (size_t i = 0; i < schema->n_fields; i++) {
        const char *const other = schema->fields[i].name;
        if (compare_folded(other, name) != 0 || strcmp(other, name) == 0) continue;
        tv_fail(err, TV_ERR_DUPLICATE_COLUMN, "the new column %s would stand beside %s",
                tv_quote_text(name).text, tv_quote_text(other).text);
        return tv_hint(err,
                       "write %s to mean that column, or choose a name that differs in more than letter case",
                       tv_quote_text(other).text);
    }
    return TV_OK;
}

static tv_status hint_columns(const struct tv_schema *schema, struct tv_error *err)
{
    enum { N_SHOWN = 7 };
    char list[N_SHOWN * (sizeof(struct tv_quoted) + 2)];
    char *end = list;
    for (size_t i = 0; i < TV_MIN(schema->n_fields, N_SHOWN); i++) {
        const char *const name = schema->fields[i].name;
        const struct tv_quoted quoted = tv_quote_text(name);
        end = stpcpy(stpcpy(end, i > 0 ? ", " : ""), quoted.text);
    }
    if (schema->n_fields == 0) return tv_hint(err, "the table has no columns");
    if (schema->n_fields <= N_SHOWN) return tv_hint(err, "the columns are %s", list);
    return tv_hint(err, "the columns are %s and %zu more", list, schema->n_fields - N_SHOWN);
}

tv_status tv_schema_find(const struct tv_schema *schema, const char *name, size_t *column,
                         struct tv_error *err)
{
    *column = tv_schema_match(schema, name);
    if (*column != TV_NO_COLUMN) return TV_OK;

    struct tv_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < schema->n_fields; i++)
        tv_suggestion_offer(&suggestion, schema->fields[i].name);
    tv_fail(err, TV_ERR_COLUMN_NOT_FOUND, "no column %s", tv_quote_text(name).text);
    /* In an expression, user-agent is a subtraction. */
    const size_t length = strlen(name);
    for (size_t i = 0; i < schema->n_fields; i++) {
        const char *const whole = schema->fields[i].name;
        if (strncmp(whole, name, length) == 0 && whole[length] && strchr("-/%", whole[length]))
            return tv_hint(err, "did you mean %s? In an expression, such a name goes in backticks",
                           tv_quote_text(whole).text);
        if (strncmp(whole, name, length) == 0 && whole[length] == '.')
            return tv_hint(
                err, "did you mean %s? In a list of columns, a glob that ends in .* chooses all members",
                tv_quote_text(whole).text);
    }
    if (suggestion.best) return tv_hint(err, "did you mean %s?", tv_quote_text(suggestion.best).text);
    if (access(name, F_OK) == 0)
        return tv_hint(err, "that is a file: quote a glob, as in 'v*', so that the shell leaves it alone, or "
                            "give the input with -i FILE");
    return hint_columns(schema, err);
}

static int compare_names(const char *a, const char *b)
{
    const int order = compare_folded(a, b);
    return order != 0 ? order : strcmp(a, b);
}

static int compare_columns(const void *a, const void *b, void *fields)
{
    const uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    const struct tv_field *const all = fields;
    const int order = compare_names(all[left].name, all[right].name);
    return order != 0 ? order : (left > right) - (left < right);
}

bool tv_name_index_init(struct tv_name_index *index, const struct tv_schema *schema)
{
    *index = (struct tv_name_index){{schema->n_fields, schema->fields, 0},
                                    .sorted = tv_alloc(schema->n_fields, sizeof *index->sorted)};
    if (!index->sorted) return false;
    for (size_t i = 0; i < schema->n_fields; i++)
        index->sorted[i] = (uint32_t)i;
    qsort_r(index->sorted, schema->n_fields, sizeof *index->sorted, compare_columns, schema->fields);
    return true;
}

void tv_name_index_release(struct tv_name_index *index)
{
    if (index->schema.capacity > 0) tv_free(index->schema.fields);
    tv_free(index->sorted);
    *index = (struct tv_name_index){0};
}

static const char *name_at(const struct tv_name_index *index, size_t at)
{
    return index->schema.fields[index->sorted[at]].name;
}

typedef int name_order(const char *a, const char *b);

static size_t lower_bound(const struct tv_name_index *index, const char *name, name_order *compare)
{
    size_t low = 0;
    size_t high = index->schema.n_fields;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare(name_at(index, middle), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t column_if_equal(const struct tv_name_index *index, size_t at, const char *name,
                              name_order *compare)
{
    if (at >= index->schema.n_fields || compare(name_at(index, at), name) != 0) return TV_NO_COLUMN;
    return index->sorted[at];
}

bool tv_name_index_add(struct tv_name_index *index, const struct tv_field *field)
{
    struct tv_schema *const schema = &index->schema;
    const size_t count = schema->n_fields;
    if (!tv_reserve(&schema->fields, &schema->capacity, count + 1, sizeof *field) ||
        !tv_reserve(&index->sorted, &index->capacity, count + 1, sizeof *index->sorted))
        return false;
    size_t at = lower_bound(index, field->name, compare_names);
    while (column_if_equal(index, at, field->name, strcmp) != TV_NO_COLUMN)
        at++;
    memmove(&index->sorted[at + 1], &index->sorted[at], (count - at) * sizeof *index->sorted);
    index->sorted[at] = (uint32_t)count;
    tv_schema_add(schema, field);
    return true;
}

size_t tv_name_index_exact(const struct tv_name_index *index, const char *name)
{
    return column_if_equal(index, lower_bound(index, name, compare_names), name, strcmp);
}

size_t tv_name_index_match(const struct tv_name_index *index, const char *name)
{
    const size_t exact = tv_name_index_exact(index, name);
    if (exact != TV_NO_COLUMN) return exact;
    const size_t at = lower_bound(index, name, compare_folded);
    if (column_if_equal(index, at + 1, name, compare_folded) != TV_NO_COLUMN) return TV_NO_COLUMN;
    return column_if_equal(index, at, name, compare_folded);
}

bool tv_name_index_has_other_case(const struct tv_name_index *index, const char *name)
{
    for (size_t at = lower_bound(index, name, compare_folded);
         column_if_equal(index, at, name, compare_folded) != TV_NO_COLUMN; at++)
        if (strcmp(name_at(index, at), name) != 0) return true;
    return false;
}

bool tv_name_index_match_all(const struct tv_name_index *index, const struct tv_schema *other,
                             size_t *columns)
{
    TV_AUTO_NAME_INDEX struct tv_name_index theirs = {0};
    for (size_t i = 0; i < other->n_fields; i++) {
        const char *const name = other->fields[i].name;
        const size_t match = tv_name_index_match(index, name);
        columns[i] = match;
        if (match == TV_NO_COLUMN || strcmp(index->schema.fields[match].name, name) == 0) continue;
        if (!theirs.sorted && !tv_name_index_init(&theirs, other)) return false;
        if (tv_name_index_match(&theirs, index->schema.fields[match].name) != i) columns[i] = TV_NO_COLUMN;
    }
    return true;
}

tv_status tv_schema_check_names(const struct tv_schema *schema, struct tv_error *err)
{
    TV_AUTO_NAME_INDEX struct tv_name_index index = {0};
    TV_NEED(tv_name_index_init(&index, schema), err);
    size_t repeat = TV_NO_COLUMN;
    for (size_t i = 1; i < schema->n_fields; i++)
        if (strcmp(name_at(&index, i - 1), name_at(&index, i)) == 0) repeat = TV_MIN(repeat, index.sorted[i]);
    if (repeat == TV_NO_COLUMN) return TV_OK;
    return tv_fail(err, TV_ERR_DUPLICATE_COLUMN, "two columns are named %s",
                   tv_quote_text(schema->fields[repeat].name).text);
}
