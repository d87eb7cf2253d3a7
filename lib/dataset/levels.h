/* Makes factors of the text columns that are declared so, with their levels in first-seen order. */
#ifndef TV_DATASET_LEVELS_H
#define TV_DATASET_LEVELS_H

#include "format/text/declare.h"

/* Puts a reader on top of *reader, if any of its columns is declared a factor. That one needs no closing. */
TV_MUST_CHECK tv_status tv_levels_open(struct tv_arena *arena, const struct tv_declaration *declarations,
                                       struct tv_reader **reader, struct tv_error *err);

#endif
