/* Where a folder of receipts keeps the one of an output. Every tool must know that, since whatever replaces
 * an output removes its receipt. */
#ifndef TV_BASE_RECEIPT_PLACE_H
#define TV_BASE_RECEIPT_PLACE_H

#include "base/context.h"

/* The receipt of a set of files goes by their template, so its name holds this. */
#define TV_RECEIPT_SET_MARK '{'

/* NULL without memory. */
TV_MUST_CHECK const char *tv_receipt_place(struct tv_arena *arena, const char *folder, const char *output);
/* Removes the output's receipt, if the settings name a folder that has one. Takes NULL. */
TV_MUST_CHECK tv_status tv_receipt_remove(const struct tv_context *context, const char *output,
                                          struct tv_error *err);

#endif
