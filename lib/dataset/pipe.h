/* A pipe whose writer is one of our tools. That sends its clock and the names of its columns first, and then
 * waits to hear what is needed of them. See tv-stream(5). */
#ifndef TV_DATASET_PIPE_H
#define TV_DATASET_PIPE_H

#include "dataset/dataset.h"

/* If the dataset is one such pipe, sets its `schema` and its `backchannel`. Only lists have types, and no
 * row is taken. */
TV_MUST_CHECK tv_status tv_dataset_hear_names(struct tv_context *context, struct tv_arena *arena,
                                              struct tv_dataset *dataset, struct tv_error *err);
/* Gives the writer its one answer. If that does not arrive, the whole table comes. */
void tv_dataset_send_demand(struct tv_dataset *dataset, const struct tv_bytes *demand);

/* The writer's side. A lack of memory sets out->failed. */
void tv_names_message(struct tv_bytes *out, const struct tv_context *context, const struct tv_schema *schema);

#endif
