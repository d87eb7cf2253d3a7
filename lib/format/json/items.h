/* What a survey learns of the arrays under one key: the tree of their items, and from that their shape. */
#ifndef TV_FORMAT_JSON_ITEMS_H
#define TV_FORMAT_JSON_ITEMS_H

#include "column/shape.h"
#include "format/json/token.h"
#include "format/text/reading.h"

/* Arrays whose items have more different keys than this, which are then data, stay text. */
#define TV_JSON_MAX_ITEM_KEYS 1000

/* A zeroed one has seen no array. */
struct tv_json_tree {
    struct tv_json_item *root;
    size_t n_nodes;
    bool is_text; /* it has too many keys, or is too deep */
};

/* The trees of one thread. A zeroed one is ready. */
struct tv_json_items {
    struct tv_arena arena;
    size_t n_nodes;
    uint64_t n_objects;
    bool lacks_memory;
    struct tv_json_item *filled; /* those with values to be profiled */

    /* The piece being read. */
    struct tv_json_lexer *lexer;
    const char *text;
    uint64_t offset;
    enum tv_simd_level simd;
};

/* Checks an array as tv_json_skip does, and adds it to a tree. */
char *tv_json_items_add(struct tv_json_items *items, struct tv_json_tree *tree, char *at, unsigned depth);
/* Call it before the piece's text changes or goes. */
void tv_json_items_flush(struct tv_json_items *items);

/* New nodes belong to `items`. False without memory. */
TV_MUST_CHECK bool tv_json_tree_merge(struct tv_json_items *items, struct tv_json_tree *into,
                                      const struct tv_json_tree *other);
/* Gives NULL for arrays that stay text, as those of mixed items do. False without memory. */
TV_MUST_CHECK bool tv_json_tree_shape(struct tv_arena *arena, const struct tv_json_tree *tree,
                                      const struct tv_evidence *column, const struct tv_shape **out);

#endif
