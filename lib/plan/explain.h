/* Plans as text for people. */
#ifndef TV_PLAN_EXPLAIN_H
#define TV_PLAN_EXPLAIN_H

#include "plan/rewrite.h"

/* Appends the plan before and after a rewrite, with what each reader is handed, then the rules' events. */
TV_MUST_CHECK tv_status tv_plan_explain(struct tv_bytes *out, const struct tv_rewrite *rewrite,
                                        const struct tv_node *before, const struct tv_node *after,
                                        struct tv_error *err);

/* Appends one node without its inputs, as `sort x:desc, top 2`. */
void tv_node_describe(struct tv_bytes *out, const struct tv_node *node);

/* Appends an item as it would be typed in COLS or as NAME=EXPR. */
void tv_item_print(struct tv_bytes *out, const struct tv_item *item);
/* Appends it as a key to sort or join by, which has no name. */
void tv_item_print_key(struct tv_bytes *out, const struct tv_item *item);
/* Whether the item only names columns, and so computes and renames none. */
bool tv_item_is_bare(const struct tv_item *item);

/* As the options of tv-sample, each after a space. */
void tv_draw_print(struct tv_bytes *out, const struct tv_draw *draw);
const char *tv_join_kind_name(const struct tv_join_spec *join); /* as its option, without the dashes */

#endif
