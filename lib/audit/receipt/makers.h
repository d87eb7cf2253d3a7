/* Finds the receipt of the run that made a file. */
#ifndef TV_AUDIT_RECEIPT_MAKERS_H
#define TV_AUDIT_RECEIPT_MAKERS_H

#include "audit/receipt/receipt_text.h"
#include "base/text_set.h"

/* One run, as its receipt has it. */
struct tv_recipe {
    const char *path;   /* of the receipt */
    const char *folder; /* where it ran, from here: empty, or ending in a slash */
    const char *name;   /* its output, or the template of its outputs; set by tv_chain_check */
    struct tv_receipt receipt;
    /* For each of the receipt's files. An output that is no part of the chain is NULL. */
    struct tv_chain_file **inputs;
    struct tv_chain_file **outputs;
    struct tv_text_set output_paths; /* from here */
    enum { TV_RECIPE_UNSEEN, TV_RECIPE_OPEN, TV_RECIPE_LISTED } state;
    bool reads_the_same; /* set by tv_chain_check */
};

struct tv_recipes {
    size_t count;
    struct tv_recipe **at;
};

/* Set the first two members, and leave the rest zero. All that it gives lives in the arena. */
struct tv_makers {
    struct tv_context *context;
    struct tv_arena *arena;
    const char *here;           /* the working folder at the first call */
    struct tv_text_set folders; /* of receipts, which have been listed */
    struct tv_recipes sets;     /* the receipts of sets of files in those */
    struct {
        size_t count;
        struct tv_kept_receipt *at;
    } others; /* which are loaded only if their names are of use */
};

/* An output of a recipe. */
struct tv_made {
    struct tv_recipe *recipe;
    size_t output; /* TV_NO_TEXT in a receipt of version 1 */
};

/* The folder of receipts, as the settings have it. */
const char *tv_makers_folder(const struct tv_context *context);
/* The one spelling of a path from a recipe's folder. NULL without memory. */
TV_MUST_CHECK const char *tv_makers_path(struct tv_makers *makers, const char *folder, const char *path);
/* Loads a receipt that is kept for the folder `home`. */
TV_MUST_CHECK tv_status tv_makers_load(struct tv_makers *makers, const char *path, const char *home,
                                       struct tv_recipe **out, struct tv_error *err);
/* By a path in that spelling; or else, if the file has been renamed or linked to, by its hash, which is taken
 * from the file if NULL. The recipe is NULL for a source. */
TV_MUST_CHECK tv_status tv_makers_find(struct tv_makers *makers, const char *path, const char *sha256,
                                       struct tv_made *out, struct tv_error *err);
/* Sets `is_made` of the files that a receipt is kept for. */
TV_MUST_CHECK tv_status tv_makers_mark(struct tv_context *context, struct tv_receipt_files files,
                                       struct tv_error *err);

#endif
