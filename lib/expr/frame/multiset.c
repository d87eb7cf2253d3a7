/* An AVL tree in an array. */
#include "expr/frame/multiset.h"

#include "base/memory_manager.h"
#include "expr/aggregate/kinds.h"

typedef struct tv_multiset_node node;

static node value_at(const struct tv_cursor *row)
{
    const struct tv_vector *const input = row->inputs[0];
    node value = {.count = 1, .total = 1, .highest = 1, .height = 1};
    if (input->storage == TV_STORE_STR)
        value.text = input->str[row->at];
    else if (input->storage == TV_STORE_I128)
        value.word = (tv_u128)input->i128[row->at] ^ TV_WIDE_SIGN_BIT;
    else if (input->storage == TV_STORE_F64 && input->f64[row->at] == 0)
        value.word = TV_SIGN_BIT; /* of either sign */
    else
        value.word = tv_order_word(input->storage, input->values, row->at);
    return value;
}

static int compare(const struct tv_multiset *set, const node *a, const node *b)
{
    return set->is_text ? tv_str_compare(&a->text, &b->text) : (a->word > b->word) - (a->word < b->word);
}

static void summarise(node *nodes, uint32_t at)
{
    node *const parent = &nodes[at];
    const node *const left = &nodes[parent->children[0]], *const right = &nodes[parent->children[1]];
    parent->total = left->total + parent->count + right->total;
    parent->highest = TV_MAX(parent->count, TV_MAX(left->highest, right->highest));
    parent->height = 1 + TV_MAX(left->height, right->height);
}

/* Lifts the child on one side, and returns it. */
static uint32_t rotate(node *nodes, uint32_t at, bool side)
{
    const uint32_t child = nodes[at].children[side];
    nodes[at].children[side] = nodes[child].children[!side];
    nodes[child].children[!side] = at;
    summarise(nodes, at);
    summarise(nodes, child);
    return child;
}

static int lean(const node *nodes, uint32_t at)
{
    return nodes[nodes[at].children[1]].height - nodes[nodes[at].children[0]].height;
}

static uint32_t balance(node *nodes, uint32_t at)
{
    const int leaning = lean(nodes, at);
    if (leaning >= -1 && leaning <= 1) {
        summarise(nodes, at);
        return at;
    }
    const bool side = leaning > 0;
    uint32_t *const child = &nodes[at].children[side];
    if (lean(nodes, *child) * leaning < 0) *child = rotate(nodes, *child, !side);
    return rotate(nodes, at, side);
}

/* Links the fresh node in, unless its value is there already. */
static uint32_t insert(const struct tv_multiset *set, uint32_t at, uint32_t fresh, uint64_t *count)
{
    if (!at) return fresh;
    node *const here = &set->nodes[at];
    const int order = compare(set, &set->nodes[fresh], here);
    if (order == 0)
        *count = ++here->count;
    else
        here->children[order > 0] = insert(set, here->children[order > 0], fresh, count);
    return balance(set->nodes, at);
}

static bool owns_text(const struct tv_multiset *set, const node *value)
{
    return set->is_text && tv_str_is_long(&value->text);
}

static void discard(struct tv_multiset *set, uint32_t at)
{
    if (owns_text(set, &set->nodes[at])) tv_free((char *)set->nodes[at].text.pointer);
    set->nodes[at] = (node){.children[0] = set->first_free};
    set->first_free = at;
}

static tv_status add_free_node(struct tv_multiset *set, const struct tv_framed *framed, struct tv_error *err)
{
    const size_t n_nodes = TV_MAX(set->n_nodes, 1) + 1, n_bytes = set->capacity * sizeof(node);
    if (n_nodes > UINT32_MAX ||
        !tv_memory_allows(framed->context, TV_MEMORY_WHOLE, n_bytes, n_nodes > set->capacity ? n_bytes : 0))
        return tv_fail_limit(framed->context, "holding the different values of a frame", err);
    TV_NEED(tv_reserve(&set->nodes, &set->capacity, n_nodes, sizeof(node)), err);
    set->nodes[0] = set->nodes[n_nodes - 1] = (node){.count = 0};
    set->n_nodes = n_nodes;
    set->first_free = (uint32_t)n_nodes - 1;
    return TV_OK;
}

tv_status tv_multiset_add(struct tv_multiset *set, const struct tv_framed *framed,
                          const struct tv_cursor *row, uint64_t *count, struct tv_error *err)
{
    set->is_text = row->inputs[0]->storage == TV_STORE_STR;
    if (!set->first_free) TV_TRY(add_free_node(set, framed, err));
    node value = value_at(row);
    if (owns_text(set, &value)) {
        char *const copy = tv_alloc(tv_str_size(&value.text), 1);
        TV_NEED(copy, err);
        value.text.pointer = memcpy(copy, value.text.pointer, tv_str_size(&value.text));
    }
    const uint32_t fresh = set->first_free;
    set->first_free = set->nodes[fresh].children[0];
    set->nodes[fresh] = value;
    *count = 1;
    set->root = insert(set, set->root, fresh, count);
    if (*count > 1) discard(set, fresh);
    return TV_OK;
}

static uint32_t unlink_least(node *nodes, uint32_t at, uint32_t *least)
{
    if (!nodes[at].children[0]) {
        *least = at;
        return nodes[at].children[1];
    }
    nodes[at].children[0] = unlink_least(nodes, nodes[at].children[0], least);
    return balance(nodes, at);
}

static uint32_t erase(struct tv_multiset *set, uint32_t at, const node *value, uint64_t *count)
{
    node *const nodes = set->nodes, *const here = &nodes[at];
    const int order = compare(set, value, here);
    if (order != 0) here->children[order > 0] = erase(set, here->children[order > 0], value, count);
    if (order != 0 || (*count = --here->count) > 0) return balance(nodes, at);
    const uint32_t left = here->children[0], right = here->children[1];
    discard(set, at);
    if (!right) return left;
    uint32_t next = 0;
    const uint32_t rest = unlink_least(nodes, right, &next);
    nodes[next].children[0] = left;
    nodes[next].children[1] = rest;
    return balance(nodes, next);
}

uint64_t tv_multiset_remove(struct tv_multiset *set, const struct tv_cursor *row)
{
    const node value = value_at(row);
    uint64_t count = 0;
    set->root = erase(set, set->root, &value, &count);
    return count;
}

void tv_multiset_clear(struct tv_multiset *set)
{
    for (uint32_t at = 1; set->is_text && at < set->n_nodes; at++)
        discard(set, at);
    set->n_nodes = set->root = set->first_free = 0;
}

void tv_multiset_release(struct tv_multiset *set)
{
    tv_multiset_clear(set);
    tv_free(set->nodes);
}

const node *tv_multiset_at(const struct tv_multiset *set, uint64_t rank)
{
    for (const node *here = &set->nodes[set->root];;) {
        const uint64_t n_less = set->nodes[here->children[0]].total;
        const bool goes_right = rank >= n_less + here->count;
        if (rank >= n_less && !goes_right) return here;
        if (goes_right) rank -= n_less + here->count;
        here = &set->nodes[here->children[goes_right]];
    }
}

const node *tv_multiset_commonest(const struct tv_multiset *set)
{
    for (const node *here = &set->nodes[set->root];;) {
        const bool goes_left = set->nodes[here->children[0]].highest == here->highest;
        if (!goes_left && here->count == here->highest) return here;
        here = &set->nodes[here->children[!goes_left]];
    }
}
