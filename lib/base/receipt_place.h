/* Where a folder of receipts keeps the one of an output. Every tool must know that, since whatever replaces
 * an output removes its receipt. */
#ifndef TV_BASE_RECEIPT_PLACE_H
#define TV_BASE_RECEIPT_PLACE_H

#include "base/context.h"

/* The receipt of a set of files goes by their template, so its name holds this. */
#define TV_RECEIPT_SET_MARK '{'

/* A build may change its folder, with cd or make -C. A receipt stays in the folder of its run if a look along
 * the output's path will find it there, and otherwise goes to the folder in which the build started. */
struct tv_receipt_place {
    const char *home; /* the folder that the receipt is kept for, from here: empty, or ending in a slash */
    const char *way_back; /* from there to here, likewise */
    const char *receipts; /* from here */
    const char *path;     /* of the receipt */
};

/* Tells the programs that this one starts where the build began, unless it is part of one. False without
 * memory. */
TV_MUST_CHECK bool tv_receipt_mark_start(const struct tv_context *context, struct tv_arena *arena);
/* That folder, absolute and ending in a slash. NULL without memory. */
TV_MUST_CHECK const char *tv_receipt_start(const struct tv_context *context, struct tv_arena *arena);

/* The receipt in a folder of receipts, of an output whose path is tidy. NULL without memory. */
TV_MUST_CHECK const char *tv_receipt_path(struct tv_arena *arena, const char *receipts, const char *output);
/* The reverse, from the receipt's base name, for any path that was not too long to spell. */
TV_MUST_CHECK const char *tv_receipt_named_output(struct tv_arena *arena, const char *name);
/* False without memory. */
TV_MUST_CHECK bool tv_receipt_place(const struct tv_context *context, struct tv_arena *arena,
                                    const char *receipts, const char *output, struct tv_receipt_place *out);
/* Removes the output's receipt, if the settings name a folder that has one. Takes NULL. */
TV_MUST_CHECK tv_status tv_receipt_remove(const struct tv_context *context, const char *output,
                                          struct tv_error *err);

#endif
