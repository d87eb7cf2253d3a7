#include "format/json/items.h"

#include "base/list.h"
#include "base/memory.h"

#include <stdlib.h>

/* Beside those of enum tv_json_kind. */
enum {
    OBJECT = TV_JSON_ANY + 1,
    ODD_OBJECT = 2 * OBJECT, /* with a key twice, or a NUL in one */
    NUMBER_WORD = 4 * OBJECT /* "NaN" or "Inf", as we write them: a number among numbers */
};

/* The values at one place within the arrays. */
struct tv_json_item {
    /* Objects mostly repeat their keys in order, so the next is guessed, and compared as it was last written.
     */
    char lead[2 * sizeof(tv_lanes)];
    uint32_t lead_bits;
    uint32_t lead_bytes;
    struct tv_json_item *follower;
    struct tv_json_item *leader; /* of its own members */
    uint64_t last_object;
    unsigned kinds;
    uint32_t n_spans;
    struct tv_span *spans; /* TV_MAX_CELLS of them, once it has had a value */
    bool is_filled;
    struct tv_json_item *next_filled;

    struct tv_json_item *item;    /* of its arrays */
    struct tv_json_item *members; /* of its objects, linked by `sibling` */
    struct tv_json_item *sibling;
    const char *name;
    uint64_t first_offset;
    struct tv_profile profile;
};

/* Its functions return NULL on a fault, without memory, and once the tree is text. */
struct walk {
    struct tv_json_items *items;
    struct tv_json_lexer *lexer;
    struct tv_json_tree *tree;
    unsigned max_depth;
};

static struct tv_json_item *new_node(struct tv_json_items *items, struct tv_json_tree *tree,
                                     struct tv_text name, uint64_t offset)
{
    tree->is_text |= ++tree->n_nodes > TV_JSON_MAX_ITEM_KEYS;
    if (tree->is_text) return NULL;
    items->n_nodes++;
    struct tv_json_item *const node = TV_NEW(&items->arena, struct tv_json_item);
    items->lacks_memory |= !node || !(node->name = tv_arena_text(&items->arena, name.bytes, name.size));
    if (items->lacks_memory) return NULL;
    node->first_offset = offset;
    return node;
}

static struct tv_json_item *member_named(struct tv_json_items *items, struct tv_json_tree *tree,
                                         struct tv_json_item *parent, struct tv_text name, uint64_t offset)
{
    struct tv_json_item **link = &parent->members;
    while (*link && !tv_text_is(name, (*link)->name))
        link = &(*link)->sibling;
    if (!*link) *link = new_node(items, tree, name, offset);
    return *link;
}

/* No later item can change that, so none needs a look. */
static bool is_plain_text(const struct tv_json_item *node)
{
    return (node->kinds & TV_JSON_STRING) && tv_profile_is_text(&node->profile);
}

/* A value's place is its offset in the input. */
static void profile_spans(const struct tv_json_items *items, struct tv_json_item *node)
{
    uint32_t starts[TV_MAX_CELLS];
    struct tv_cells cells;
    cells.text = items->text;
    cells.count = is_plain_text(node) ? 0 : node->n_spans;
    cells.first_place = items->offset + 1;
    cells.lines = starts;
    for (size_t i = 0; i < cells.count; i++) {
        cells.spans[i] = node->spans[i];
        starts[i] = node->spans[i].start;
    }
    if (cells.count > 0) tv_profile_add_cells(&node->profile, &cells, items->simd);
    node->n_spans = 0;
}

void tv_json_items_flush(struct tv_json_items *items)
{
    for (; items->filled; items->filled = items->filled->next_filled) {
        profile_spans(items, items->filled);
        items->filled->is_filled = false;
    }
}

static bool make_room(struct tv_json_items *items, struct tv_json_item *node)
{
    if (!node->spans) node->spans = tv_arena_array(&items->arena, TV_MAX_CELLS, sizeof *node->spans);
    items->lacks_memory |= !node->spans;
    if (items->lacks_memory) return false;
    profile_spans(items, node);
    if (node->is_filled) return true;
    node->is_filled = true;
    node->next_filled = items->filled;
    items->filled = node;
    return true;
}

TV_INLINE bool add_value(const struct walk *walk, struct tv_json_item *node, unsigned kind, const char *start,
                         const char *end)
{
    if (TV_UNLIKELY(node->n_spans % TV_MAX_CELLS == 0) && !make_room(walk->items, node)) return false;
    const char *const text = walk->items->text;
    node->kinds |= kind;
    node->spans[node->n_spans++] = (struct tv_span){(uint32_t)(start - text), (uint32_t)(end - text)};
    return true;
}

TV_INLINE unsigned kind_of_string(const struct tv_json_item *node, struct tv_text text)
{
    const bool is_word = !(node->kinds & TV_JSON_STRING) &&
                         (tv_text_is(text, "NaN") || tv_text_is(text, "Inf") || tv_text_is(text, "-Inf"));
    return is_word ? NUMBER_WORD : TV_JSON_STRING;
}

static char *take_array(const struct walk *walk, struct tv_json_item *node, char *at, unsigned depth);
static char *take_object(const struct walk *walk, struct tv_json_item *node, char *at, unsigned depth);

/* Escapes stay as they are: no number or date is written with one. */
TV_INLINE char *take_value(const struct walk *walk, struct tv_json_item *node, char *at, unsigned depth)
{
    if (*at == '"') {
        char *const end = tv_json_string(walk->lexer, at, NULL);
        if (!end) return NULL;
        const struct tv_text text = {at + 1, (size_t)(end - at) - 2};
        return add_value(walk, node, kind_of_string(node, text), at + 1, end - 1) ? end : NULL;
    }
    if (*at < '[') {
        char *const end = tv_json_number(walk->lexer, at);
        return end && add_value(walk, node, TV_JSON_NUMBER, at, end) ? end : NULL;
    }
    if (*at == '{') return take_object(walk, node, at, depth);
    if (*at == '[') return take_array(walk, node, at, depth);
    char *const end = tv_json_skip(walk->lexer, at, depth);
    return end && (*at == 'n' || add_value(walk, node, TV_JSON_BOOL, at, end)) ? end : NULL;
}

static char *too_deep(const struct walk *walk)
{
    walk->tree->is_text = true;
    return NULL;
}

static char *take_array(const struct walk *walk, struct tv_json_item *node, char *at, unsigned depth)
{
    if (depth == walk->max_depth) return too_deep(walk);
    node->kinds |= TV_JSON_ARRAY;
    if (!node->item && !(node->item = new_node(walk->items, walk->tree, (struct tv_text){"", 0}, 0)))
        return NULL;
    at = tv_json_space(walk->lexer, at + 1);
    if (*at == ']') return at + 1;
    for (;; at = tv_json_space(walk->lexer, at + 1)) {
        at = take_value(walk, node->item, at, depth + 1);
        if (!at) return NULL;
        if (*at == ',') continue;
        at = tv_json_space(walk->lexer, at);
        if (*at != ',') return *at == ']' ? at + 1 : NULL;
    }
}

/* Reads a key up to its value, and sets *guess. */
__attribute__((noinline)) static char *take_unforeseen_key(const struct walk *walk,
                                                           struct tv_json_item *parent, char *start,
                                                           struct tv_json_item **guess)
{
    struct tv_json_lexer *const lexer = walk->lexer;
    const uint32_t line = lexer->line;
    char *const quote = tv_json_space(lexer, start);
    char *const end = *quote == '"' ? tv_json_string(lexer, quote, NULL) : NULL;
    char *at = end ? tv_json_space(lexer, end) : NULL;
    if (!at || *at++ != ':') return NULL;
    at += *at == ' ';

    struct tv_text name = {quote + 1, (size_t)(end - quote) - 2};
    TV_AUTO_FREE char *copy = NULL;
    if (memchr(name.bytes, '\\', name.size)) {
        walk->items->lacks_memory |= !(copy = tv_alloc_zeroed(name.size + 2 + TV_JSON_END_BYTES, 1));
        if (!copy) return NULL;
        char *content_end = copy + 1;
        tv_json_string(lexer, memcpy(copy, quote, name.size + 2), &content_end);
        name = (struct tv_text){copy + 1, strnlen(copy + 1, (size_t)(content_end - copy) - 1)};
        if (name.bytes + name.size < content_end) parent->kinds |= ODD_OBJECT;
    }
    const uint64_t offset = walk->items->offset + (uint64_t)(quote - walk->items->text);
    struct tv_json_item *const member = *guess = member_named(walk->items, walk->tree, parent, name, offset);
    if (!member) return NULL;
    const size_t n_bytes = (size_t)(at - start);
    member->lead_bytes = n_bytes <= sizeof member->lead && lexer->line == line ? (uint32_t)n_bytes : 0;
    member->lead_bits = (uint32_t)((UINT64_C(1) << member->lead_bytes) - 1);
    memcpy(member->lead, start, sizeof member->lead);
    return at;
}

TV_INLINE bool has_lead(const struct tv_json_item *guess, const char *at)
{
    if (!guess || guess->lead_bytes == 0) return false;
    const size_t half = sizeof(tv_lanes);
    uint32_t equal = tv_lanes_bits(tv_lanes_load(at) == tv_lanes_load(guess->lead));
    if (TV_LIKELY(!(guess->lead_bits & ~equal))) return true;
    equal |= tv_lanes_bits(tv_lanes_load(at + half) == tv_lanes_load(guess->lead + half)) << half;
    return !(guess->lead_bits & ~equal);
}

static char *take_object(const struct walk *walk, struct tv_json_item *node, char *at, unsigned depth)
{
    if (depth == walk->max_depth) return too_deep(walk);
    const uint64_t object = ++walk->items->n_objects;
    node->kinds |= OBJECT;
    if (TV_UNLIKELY(at[1] != '"' && at[1 + strspn(at + 1, " \t\r\n")] == '}'))
        return tv_json_space(walk->lexer, at + 1) + 1;
    for (struct tv_json_item **guess = &node->leader;;) {
        if (TV_LIKELY(has_lead(*guess, ++at)))
            at += (*guess)->lead_bytes;
        else if (!(at = take_unforeseen_key(walk, node, at, guess)))
            return NULL;
        struct tv_json_item *const member = *guess;
        if (TV_UNLIKELY(member->last_object == object)) node->kinds |= ODD_OBJECT;
        member->last_object = object;
        guess = &member->follower;
        at = take_value(walk, member, tv_json_space(walk->lexer, at), depth + 1);
        if (!at) return NULL;
        if (TV_LIKELY(*at == ',')) continue;
        at = tv_json_space(walk->lexer, at);
        if (*at != ',') return *at == '}' ? at + 1 : NULL;
    }
}

char *tv_json_items_add(struct tv_json_items *items, struct tv_json_tree *tree, char *at, unsigned depth)
{
    const struct walk walk = {items, items->lexer, tree, TV_MIN(depth + TV_MAX_NESTING, TV_JSON_MAX_DEPTH)};
    const uint32_t line = items->lexer->line;
    if (!tree->root && !tree->is_text) tree->root = new_node(items, tree, (struct tv_text){"", 0}, 0);
    char *const end = tree->root && !tree->is_text ? take_array(&walk, tree->root, at, depth) : NULL;
    if (end || items->lacks_memory) return end;
    /* This names any fault. */
    items->lexer->line = line;
    return tv_json_skip(items->lexer, at, depth);
}

static void merge_node(struct tv_json_items *items, struct tv_json_tree *tree, struct tv_json_item *into,
                       const struct tv_json_item *other)
{
    if (!into) return;
    into->kinds |= other->kinds;
    into->first_offset = TV_MIN(into->first_offset, other->first_offset);
    tv_profile_merge(&into->profile, &other->profile);
    if (other->item && !into->item) into->item = new_node(items, tree, (struct tv_text){"", 0}, 0);
    if (other->item) merge_node(items, tree, into->item, other->item);
    for (const struct tv_json_item *member = other->members; member; member = member->sibling) {
        const struct tv_text name = {member->name, strlen(member->name)};
        merge_node(items, tree, member_named(items, tree, into, name, member->first_offset), member);
    }
}

bool tv_json_tree_merge(struct tv_json_items *items, struct tv_json_tree *into,
                        const struct tv_json_tree *other)
{
    into->is_text |= other->is_text;
    if (!other->root || into->is_text) return true;
    if (!into->root) into->root = new_node(items, into, (struct tv_text){"", 0}, 0);
    merge_node(items, into, into->root, other->root);
    return !items->lacks_memory;
}

static unsigned kinds_of(const struct tv_json_item *node)
{
    const unsigned kinds = node->kinds & ~(unsigned)NUMBER_WORD;
    return kinds == node->kinds || kinds & TV_JSON_NUMBER ? kinds : kinds | TV_JSON_STRING;
}

static bool is_mixed(const struct tv_json_item *node)
{
    return (kinds_of(node) & (kinds_of(node) - 1)) != 0;
}

static bool is_list(const struct tv_json_item *node)
{
    return node->kinds == TV_JSON_ARRAY && !is_mixed(node->item);
}

static int by_first_offset(const void *a, const void *b)
{
    const uint64_t x = (*(const struct tv_json_item *const *)a)->first_offset;
    const uint64_t y = (*(const struct tv_json_item *const *)b)->first_offset;
    return (x > y) - (x < y);
}

static bool add_value_shape(struct tv_arena *arena, const struct tv_json_item *node,
                            const struct tv_evidence *column, struct tv_shape_nodes *nodes)
{
    struct tv_shape value = tv_list_of_text[1];
    if (!(node->kinds & (TV_JSON_ARRAY | OBJECT)) && !is_plain_text(node)) {
        const struct tv_declaration undeclared = {.is_live = column->declaration->is_live};
        const struct tv_evidence evidence = {&node->profile, &undeclared, .is_partial = column->is_partial,
                                             .json_kinds = kinds_of(node)};
        struct tv_reading reading;
        if (!tv_reading_decide(arena, &evidence, &reading)) return false;
        value.field = reading.field;
        value.field.nullable = true;
        value.field.text.cause = value.field.text.hint = NULL;
        value.field.text.date_order = (uint8_t)reading.order;
    }
    return TV_PUSH(arena, *nodes, value);
}

static bool add_shape(struct tv_arena *arena, const struct tv_json_item *node,
                      const struct tv_evidence *column, struct tv_shape_nodes *nodes)
{
    const size_t first = nodes->count;
    if (is_list(node)) {
        if (!TV_PUSH(arena, *nodes, tv_list_of_nulls[0]) || !add_shape(arena, node->item, column, nodes))
            return false;
    } else if (node->kinds == OBJECT && node->members) {
        size_t count = 0;
        TV_AUTO_FREE const struct tv_json_item **members =
            (const struct tv_json_item **)tv_alloc(TV_JSON_MAX_ITEM_KEYS, sizeof *members);
        if (!members || !TV_PUSH(arena, *nodes, (struct tv_shape){TV_SHAPE_STRUCT, .field.nullable = true}))
            return false;
        for (const struct tv_json_item *member = node->members; member; member = member->sibling)
            members[count++] = member;
        qsort((void *)members, count, sizeof *members, by_first_offset);
        for (size_t i = 0; i < count; i++)
            if (!add_shape(arena, members[i], column, nodes)) return false;
    } else if (!add_value_shape(arena, node, column, nodes)) {
        return false;
    }
    nodes->at[first].n_nodes = nodes->count - first;
    nodes->at[first].field.name = tv_arena_text(arena, node->name, strlen(node->name));
    return nodes->at[first].field.name != NULL;
}

bool tv_json_tree_shape(struct tv_arena *arena, const struct tv_json_tree *tree,
                        const struct tv_evidence *column, const struct tv_shape **out)
{
    struct tv_shape_nodes nodes = {0};
    if (tree->root && !tree->is_text && is_list(tree->root) && !add_shape(arena, tree->root, column, &nodes))
        return false;
    *out = nodes.at;
    return true;
}
