/* Plans as tv-* commands that a person can read and paste. */
#ifndef TV_VERBS_SPELL_H
#define TV_VERBS_SPELL_H

#include "plan/nodes.h"

/* A leaf for the table on standard input, which no command stands for. Its spec is a schema with the names,
 * or NULL if they are unknown. It has no rows. */
extern const struct tv_node_class tv_piped_node;

/* Whether all the nodes of one stage, from its last one down, are of classes that commands spell. */
bool tv_stage_has_spelling(const struct tv_node *node, size_t stage);

/* Appends a pipeline, without a newline, whose stream is the plan's table. If `options` is not NULL, each
 * command ends with options[stage - 1] of its node. A node that no command spells is TV_ERR_UNSUPPORTED. */
TV_MUST_CHECK tv_status tv_plan_spell(struct tv_bytes *out, const struct tv_node *root,
                                      const char *const *options, struct tv_error *err);

#endif
