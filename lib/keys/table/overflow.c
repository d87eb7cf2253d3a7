/* An AA tree: a left child is one level below its parent, and no two right links in a row keep the level. */
#include "keys/table/table.h"

enum { LEFT, RIGHT };

/* The slots that can hold long text come first. */
int tv_entry_compare(const struct tv_key_table *table, const uint64_t *a, const uint64_t *b)
{
    const struct tv_records *const entries = &table->entries;
    size_t n_compared = 0;
    for (const struct tv_slot *slot = entries->slots; slot < entries->slots + entries->n_slots; slot++) {
        if (slot->width < sizeof(tv_str)) continue;
        const tv_str *const texts[] = {(const tv_str *)((const char *)a + slot->offset),
                                       (const tv_str *)((const char *)b + slot->offset)};
        const int order = slot->storage == TV_STORE_STR
                              ? tv_str_compare(texts[0], texts[1])
                              : memcmp(texts[0]->bytes, texts[1]->bytes, sizeof(tv_str));
        if (order != 0) return order;
        n_compared += sizeof(tv_str);
    }
    return memcmp((const char *)a + n_compared, (const char *)b + n_compared, entries->stride - n_compared);
}

static uint32_t rotate(struct tv_overflow_node *nodes, uint32_t parent, int side)
{
    const uint32_t child = nodes[parent].children[side];
    nodes[parent].children[side] = nodes[child].children[!side];
    nodes[child].children[!side] = parent;
    return child;
}

static uint32_t insert_below(const struct tv_key_table *table, uint32_t at, uint32_t fresh)
{
    struct tv_overflow_node *const nodes = table->hashed.overflow.nodes;
    if (at == 0) return fresh;
    const int side =
        tv_entry_compare(table, tv_key_entry(table, nodes[fresh].id), tv_key_entry(table, nodes[at].id)) > 0;
    nodes[at].children[side] = insert_below(table, nodes[at].children[side], fresh);
    if (nodes[nodes[at].children[LEFT]].level == nodes[at].level) at = rotate(nodes, at, LEFT);
    if (nodes[nodes[nodes[at].children[RIGHT]].children[RIGHT]].level == nodes[at].level) {
        at = rotate(nodes, at, RIGHT);
        nodes[at].level++;
    }
    return at;
}

bool tv_overflow_insert(struct tv_key_table *table, uint32_t id)
{
    struct tv_overflow *const tree = &table->hashed.overflow;
    if (!tv_reserve(&tree->nodes, &tree->capacity, tree->n_nodes + 2, sizeof *tree->nodes)) return false;
    tree->nodes[0] = (struct tv_overflow_node){0};
    tree->nodes[++tree->n_nodes] = (struct tv_overflow_node){.level = 1, .id = id};
    tree->root = insert_below(table, tree->root, (uint32_t)tree->n_nodes);
    return true;
}

uint32_t tv_overflow_find(const struct tv_key_table *table, const uint64_t *row)
{
    const struct tv_overflow *const tree = &table->hashed.overflow;
    for (uint32_t at = tree->root; at != 0;) {
        const int order = tv_entry_compare(table, row, tv_key_entry(table, tree->nodes[at].id));
        if (order == 0) return tree->nodes[at].id;
        at = tree->nodes[at].children[order > 0];
    }
    return TV_NULL_ROW;
}
