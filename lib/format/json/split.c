#include "format/json/split.h"

#include "base/context.h"
#include "column/text_facts.h"
#include "format/json/join.h"
#include "format/json/token.h"
#include "format/text/reading.h"

/* What is done with a node's next value. */
enum action { SKIP, KEEP_JSON, TAKE_TEXT, TAKE_NUMBER, TAKE_OTHER, OPEN_LIST, OPEN_STRUCT };

/* The rows of one node so far. */
struct node {
    char lead[sizeof(tv_lanes)]; /* its key as it is mostly written, with the colon */
    uint32_t lead_bits;          /* one for each of those bytes; all, if that can match nothing */
    uint32_t lead_bytes;
    enum action action;
    const struct tv_shape *shape;
    struct node *next; /* member of the same struct, the first following the last */
    size_t n_members;
    size_t n_rows;
    size_t capacity;
    /* Of a value its text, and of a list its items. A null starts at 0, which nothing else does. */
    struct tv_span *spans;
    bool has_nulls;
};

/* Its functions return NULL on a failure. */
struct splitter {
    char *text; /* a zero, then each list followed by one */
    struct tv_json_lexer lexer;
    const struct node *misfit;
    const char *why;
    bool lacks_memory;
};

static char *refuse(struct splitter *splitter, const struct node *node, const char *why)
{
    splitter->misfit = node;
    splitter->why = why;
    return NULL;
}

static bool grow(struct splitter *splitter, struct node *node)
{
    splitter->lacks_memory |=
        !tv_reserve(&node->spans, &node->capacity, node->n_rows + 1, sizeof *node->spans);
    return !splitter->lacks_memory;
}

TV_INLINE bool add_span(struct splitter *splitter, struct node *node, size_t start, size_t end)
{
    if (TV_UNLIKELY(node->n_rows == node->capacity) && !grow(splitter, node)) return false;
    node->spans[node->n_rows++] = (struct tv_span){(uint32_t)start, (uint32_t)end};
    return true;
}

TV_INLINE bool add_text(struct splitter *splitter, struct node *node, const char *start, const char *end)
{
    return add_span(splitter, node, (size_t)(start - splitter->text), (size_t)(end - splitter->text));
}

static bool add_null(struct splitter *splitter, struct node *node)
{
    if (node->action == SKIP) return ++node->n_rows;
    node->has_nulls = true;
    if (node->action == OPEN_STRUCT)
        TV_EACH_CHILD (member, node->shape)
            if (!add_null(splitter, node + (member - node->shape))) return false;
    return add_span(splitter, node, 0, node->action == OPEN_LIST ? node[1].n_rows : 0);
}

static char *keep_json(struct splitter *splitter, struct node *node, char *at)
{
    splitter->lexer.has_space = false;
    char *const end = tv_json_skip(&splitter->lexer, at, 0);
    return end && add_text(splitter, node, at, splitter->lexer.has_space ? tv_json_compact(at, end) : end)
               ? end
               : NULL;
}

TV_INLINE char *take_string(struct splitter *splitter, struct node *node, char *at)
{
    char *content_end = NULL;
    char *const end = tv_json_string(&splitter->lexer, at, &content_end);
    return end && add_text(splitter, node, at + 1, content_end) ? end : NULL;
}

static char *take_list(struct splitter *splitter, struct node *node, char *at);
static char *take_struct(struct splitter *splitter, struct node *node, char *at);

static char *take_rare_value(struct splitter *splitter, struct node *node, char *at)
{
    at = tv_json_space(&splitter->lexer, at);
    if (memcmp(at, "null", strlen("null")) == 0) return add_null(splitter, node) ? at + strlen("null") : NULL;
    if (node->action == SKIP) {
        node->n_rows++;
        return tv_json_skip(&splitter->lexer, at, 0);
    }
    if (node->action == OPEN_LIST)
        return *at == '[' ? take_list(splitter, node, at) : refuse(splitter, node, "is not a list");
    if (node->action == OPEN_STRUCT)
        return *at == '{' ? take_struct(splitter, node, at) : refuse(splitter, node, "is not an object");
    if (node->action == KEEP_JSON || (node->action == TAKE_TEXT && *at != '"'))
        return keep_json(splitter, node, at);
    const enum tv_type_id id = tv_field_shown(&node->shape->field).type.id;
    if (*at == '"' && (id == TV_STR || id == TV_DATE || id == TV_TIME || id == TV_FLOAT))
        return take_string(splitter, node, at);
    if (id == TV_BOOL && (*at == 't' || *at == 'f')) return keep_json(splitter, node, at);
    if (node->action != TAKE_NUMBER || *at == '"' || *at >= '[')
        return refuse(splitter, node, "has another type");
    char *const end = tv_json_number(&splitter->lexer, at);
    return end && add_text(splitter, node, at, end) ? end : NULL;
}

TV_INLINE char *take_value(struct splitter *splitter, struct node *node, char *at)
{
    const bool is_number = (uint8_t)(*at - '-') <= '9' - '-';
    if (node->action == TAKE_TEXT && *at == '"') return take_string(splitter, node, at);
    if (node->action == TAKE_NUMBER && is_number) {
        char *const end = tv_json_number(&splitter->lexer, at);
        return end && add_text(splitter, node, at, end) ? end : NULL;
    }
    if (node->action == SKIP && (is_number || *at == '"')) {
        node->n_rows++;
        return is_number ? tv_json_number(&splitter->lexer, at) : tv_json_string(&splitter->lexer, at, NULL);
    }
    if (node->action == OPEN_STRUCT && *at == '{') return take_struct(splitter, node, at);
    if (node->action == OPEN_LIST && *at == '[') return take_list(splitter, node, at);
    return take_rare_value(splitter, node, at);
}

static char *take_list(struct splitter *splitter, struct node *node, char *at)
{
    at = tv_json_space(&splitter->lexer, at + 1);
    for (bool has_more = *at != ']'; has_more; at += has_more) {
        at = take_value(splitter, node + 1, at);
        if (!at) return NULL;
        if (*at != ',') at = tv_json_space(&splitter->lexer, at);
        has_more = *at == ',';
    }
    return *at == ']' && add_span(splitter, node, 1, node[1].n_rows) ? at + 1 : NULL;
}

/* Reads a key that is not the one in *member, and sets that. */
static char *find_member(struct splitter *splitter, const struct node *parent, char *at, struct node **member)
{
    char *const quote = tv_json_space(&splitter->lexer, at), *name_end = NULL;
    at = *quote == '"' ? tv_json_string(&splitter->lexer, quote, &name_end) : NULL;
    if (!at || *(at = tv_json_space(&splitter->lexer, at)) != ':') return NULL;
    const struct tv_text name = {quote + 1, (size_t)(name_end - quote) - 1};
    for (size_t i = 0; i < parent->n_members; i++, *member = (*member)->next)
        if (tv_text_is(name, (*member)->shape->field.name)) return at + 1;
    return refuse(splitter, parent, "has a key that the list's type lacks");
}

static char *take_struct(struct splitter *splitter, struct node *node, char *at)
{
    size_t n_taken = 0;
    struct node *member = node + 1;
    at = tv_json_space(&splitter->lexer, at + 1);
    if (node->n_members == 0 && *at != '}') return refuse(splitter, node, "is not empty");
    for (bool has_more = *at != '}'; has_more; at += has_more, n_taken++, member = member->next) {
        if (TV_LIKELY(
                !(member->lead_bits & ~tv_lanes_bits(tv_lanes_load(at) == tv_lanes_load(member->lead)))))
            at += member->lead_bytes;
        else if (!(at = find_member(splitter, node, at, &member)))
            return NULL;
        if (TV_UNLIKELY(member->n_rows > node->n_rows)) return refuse(splitter, member, "comes twice");
        at = take_value(splitter, member, at);
        if (!at) return NULL;
        if (*at != ',') at = tv_json_space(&splitter->lexer, at);
        has_more = *at == ',';
    }
    for (; TV_UNLIKELY(n_taken < node->n_members); member = member->next) {
        if (member->n_rows > node->n_rows) continue;
        if (!add_null(splitter, member)) return NULL;
        n_taken++;
    }
    return *at == '}' && add_span(splitter, node, 1, 0) ? at + 1 : NULL;
}

static enum action action_for(const struct tv_shape *shape, enum tv_part part)
{
    if (part != TV_PART_APART) return part == TV_PART_NONE ? SKIP : KEEP_JSON;
    if (shape->kind != TV_SHAPE_VALUE) return shape->kind == TV_SHAPE_LIST ? OPEN_LIST : OPEN_STRUCT;
    const struct tv_type type = tv_field_shown(&shape->field).type;
    return type.id == TV_STR ? TAKE_TEXT : tv_type_is_number(&type) ? TAKE_NUMBER : TAKE_OTHER;
}

static void set_lead(struct node *node)
{
    const char *const name = node->shape->field.name;
    const size_t n_bytes = strlen(name) + strlen("\"\":");
    node->lead_bits = UINT32_MAX;
    for (const char *at = name; *at; at++)
        if ((uint8_t)*at < ' ' || *at == '"' || *at == '\\') return;
    if (n_bytes > sizeof node->lead) return;
    node->lead[0] = '"';
    memcpy(mempcpy(node->lead + 1, name, strlen(name)), "\":", 2);
    node->lead_bytes = (uint32_t)n_bytes;
    node->lead_bits = (1U << n_bytes) - 1;
}

static void prepare(struct node *node, const struct tv_shape *shape, const uint8_t *parts)
{
    node->shape = shape;
    node->action = action_for(shape, tv_part_at(parts, 0));
    if (node->action != OPEN_LIST && node->action != OPEN_STRUCT) return;
    TV_EACH_CHILD (child, shape) {
        const size_t at = (size_t)(child - shape), after = at + child->n_nodes;
        prepare(node + at, child, parts ? parts + at : NULL);
        set_lead(node + at);
        node[at].next = node + (after < shape->n_nodes ? after : 1);
        node->n_members++;
    }
}

static tv_status explain(const struct splitter *splitter, const tv_str *list, struct tv_error *err)
{
    TV_NEED(!splitter->lacks_memory, err);
    const struct tv_quoted value = tv_quote(tv_str_data(list), tv_str_size(list));
    if (!splitter->misfit || !splitter->misfit->next)
        return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not a list", value.text);
    const char *const name = splitter->misfit->shape->field.name;
    tv_fail(err, TV_ERR_BAD_INPUT, "in the list %s, %s %s", value.text,
            *name ? tv_quote_text(name).text : "an item", splitter->why);
    return tv_hint(err, "if the type came from the first rows, raise --infer");
}

/* Each list is read in a copy, where it ends in a zero and its escapes can be resolved. */
static tv_status take_rows(struct node *nodes, const struct tv_vector *lists, size_t n_rows,
                           struct tv_buffer **text, struct tv_error *err)
{
    size_t n_bytes = 1;
    for (size_t row = 0; row < n_rows; row++)
        n_bytes += tv_str_size(&lists->str[row]) + 1;
    if (n_bytes > UINT32_MAX) return tv_fail(err, TV_ERR_CAPACITY, "%zu lists take more than 4 GiB", n_rows);
    TV_NEED(*text = tv_buffer_new(n_bytes), err);
    struct splitter splitter = {.text = (*text)->bytes};
    char *at = splitter.text;
    *at++ = '\0';
    for (size_t row = 0; row < n_rows; row++) {
        const tv_str *const list = &lists->str[row];
        if (lists->valid && !lists->valid[row]) {
            TV_NEED(add_null(&splitter, nodes), err);
            continue;
        }
        char *const end = mempcpy(at, tv_str_data(list), tv_str_size(list));
        memset(end, 0, TV_JSON_END_BYTES);
        at = take_value(&splitter, nodes, at);
        if (TV_UNLIKELY(at != end) && (!at || tv_json_space(&splitter.lexer, at) != end)) {
            const tv_status status = explain(&splitter, list, err);
            err->row = status == TV_ERR_BAD_INPUT ? row : TV_NO_ROW;
            return status;
        }
        at = end + 1;
    }
    return TV_OK;
}

static bool finish_container(const struct node *node, struct tv_array *array)
{
    if (node->has_nulls && !(array->valid = tv_alloc(node->n_rows, 1))) return false;
    for (size_t row = 0; node->has_nulls && row < node->n_rows; row++)
        array->valid[row] = node->spans[row].start != 0;
    if (node->action != OPEN_LIST) return true;
    if (!(array->offsets = tv_alloc(node->n_rows + 1, sizeof *array->offsets))) return false;
    array->offsets[0] = 0;
    for (size_t row = 0; row < node->n_rows; row++)
        array->offsets[row + 1] = node->spans[row].end;
    return true;
}

static tv_status finish_values(const struct node *node, struct tv_buffer *text, struct tv_array *array,
                               struct tv_error *err)
{
    const struct tv_field *const field = &node->shape->field;
    struct tv_reading reading = {.field.type.id = TV_STR};
    if (node->action != KEEP_JSON && node->action != TAKE_TEXT)
        reading = (struct tv_reading){*field, '.', .is_declared = true, .order = field->text.date_order};
    reading.field.nullable = true;
    struct tv_vector *const values = array->values =
        tv_vector_new(tv_type_storage(&reading.field.type), node->n_rows);
    TV_NEED(values && (values->storage != TV_STORE_STR || tv_vector_keep(values, &text->shared)), err);
    const enum tv_simd_level simd = tv_simd_best();
    struct tv_cells cells = {.text = text->bytes};
    for (size_t first = 0; first < node->n_rows; first += cells.count) {
        cells.count = TV_MIN(TV_MAX_CELLS, node->n_rows - first);
        memcpy(cells.spans, node->spans + first, cells.count * sizeof *cells.spans);
        TV_TRY(tv_reading_convert(&reading, &cells, simd, NULL, values, first, err));
    }
    for (size_t row = 0; values->storage == TV_STORE_F64 && field->spelling.is_single && row < node->n_rows;
         row++)
        values->f64[row] = (float)values->f64[row];
    return TV_OK;
}

static tv_status finish(const struct node *nodes, struct tv_buffer *text, struct tv_array *arrays,
                        struct tv_error *err)
{
    for (size_t i = 0; i < nodes->shape->n_nodes; i++) {
        if (nodes[i].action == SKIP) continue;
        arrays[i].n_rows = nodes[i].n_rows;
        if (nodes[i].n_rows > TV_MAX_ITEMS) return tv_fail_items(err);
        if (nodes[i].action == OPEN_LIST || nodes[i].action == OPEN_STRUCT) {
            TV_NEED(finish_container(&nodes[i], &arrays[i]), err);
        } else if (finish_values(&nodes[i], text, &arrays[i], err) != TV_OK) {
            if (err->status != TV_ERR_BAD_INPUT) return err->status;
            err->row = tv_arrays_top_row(nodes->shape, arrays, i, err->row);
            tv_hint(err, "if the type came from the first rows, raise --infer");
            return tv_error_prefix(err, "in a list, ");
        }
    }
    return TV_OK;
}

static tv_status split_text(const struct tv_shape *shape, const uint8_t *parts, const struct tv_vector *lists,
                            size_t n_rows, struct tv_array *arrays, struct tv_error *err)
{
    TV_AUTO_FREE struct node *nodes = tv_alloc_zeroed(shape->n_nodes, sizeof *nodes);
    TV_NEED(nodes, err);
    prepare(nodes, shape, parts);
    struct tv_buffer *text = NULL;
    tv_status status = take_rows(nodes, lists, n_rows, &text, err);
    if (status == TV_OK) status = finish(nodes, text, arrays, err);
    for (size_t i = 0; i < shape->n_nodes; i++)
        tv_free(nodes[i].spans);
    if (text) tv_shared_release(&text->shared);
    return status;
}

tv_status tv_json_split(const struct tv_shape *shape, const uint8_t *parts, struct tv_vector *lists,
                        const uint32_t *rows, size_t n_rows, struct tv_array *arrays, struct tv_error *err)
{
    const struct tv_packed *const packed = lists->form == TV_PACKED ? &lists->packed : NULL;
    const struct tv_array *stored = NULL;
    TV_AUTO_ARRAYS struct tv_arrays room = {0};
    if (packed && packed->lend_arrays) TV_TRY(packed->lend_arrays(lists, shape, parts, &room, &stored, err));
    if (stored) return tv_json_take(shape, parts, stored, rows, n_rows, arrays, err);

    TV_AUTO_VECTOR struct tv_vector *texts = NULL;
    if (packed && packed->load) {
        TV_TRY(packed->load(lists, rows, n_rows, false, &texts, err));
    } else if (lists->storage == TV_STORE_NONE) {
        texts = tv_vector_constant(TV_STORE_STR, NULL, n_rows);
    } else {
        texts = tv_vector_retain(lists);
        TV_TRY(tv_vector_unpack(&texts, err));
        TV_NEED(!rows || tv_vector_replace(&texts, tv_vector_take(texts, rows, n_rows)), err);
    }
    TV_NEED(texts && tv_vector_replace(&texts, tv_vector_flatten(texts)), err);
    return split_text(shape, parts, texts, n_rows, arrays, err);
}
