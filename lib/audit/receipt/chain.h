/* A file, the receipt of the run that made it, the files that this run read, and so on back to the sources.
 */
#ifndef TV_AUDIT_RECEIPT_CHAIN_H
#define TV_AUDIT_RECEIPT_CHAIN_H

#include "audit/receipt/makers.h"
#include "audit/rerun.h"
#include "base/text_set.h"

#define TV_MAX_CHAIN_DEPTH 1000

struct tv_chain_file {
    struct tv_receipt_file now; /* its path is from here; the rest is set by tv_chain_check */
    struct tv_recipe *maker;    /* NULL for a source */
    size_t number;
};

/* It lives in the audit's arena. Set the first member, and leave the rest zero. */
struct tv_chain {
    const struct tv_audit *audit;
    struct tv_recipes recipes; /* each after those that made its inputs */
    struct tv_text_set paths;
    struct {
        size_t count;
        struct tv_chain_file **at;
    } files; /* by the number of their path */
    struct tv_makers makers;
    size_t depth;
};

/* Adds a file, and all that it was made from as far as TV_RECEIPTS tells. */
TV_MUST_CHECK tv_status tv_chain_add_file(struct tv_chain *chain, const char *path,
                                          struct tv_chain_file **out, struct tv_error *err);
/* Adds one receipt with all its files, and goes no further back. */
TV_MUST_CHECK tv_status tv_chain_add_receipt(struct tv_chain *chain, const char *path, struct tv_error *err);
/* The chain's file that holds a path from this recipe's folder, or NULL. */
TV_MUST_CHECK tv_status tv_chain_find(const struct tv_chain *chain, const char *folder, const char *path,
                                      struct tv_chain_file **out, struct tv_error *err);
/* The error for a file without a maker. */
tv_status tv_chain_fail_unproved(const struct tv_chain *chain, const char *path, struct tv_error *err);

/* Calls `work` in the recipe's folder, and with its clock. */
typedef tv_status tv_recipe_work(void *state, struct tv_recipe *recipe, struct tv_error *err);
TV_MUST_CHECK tv_status tv_recipe_visit(struct tv_context *context, struct tv_recipe *recipe,
                                        tv_recipe_work *work, void *state, struct tv_error *err);

#endif
