/* A file, the receipt of the run that made it, the files that this run read, and so on back to the sources. */
#ifndef TV_AUDIT_RECEIPT_CHAIN_H
#define TV_AUDIT_RECEIPT_CHAIN_H

#include "audit/receipt/receipt_text.h"
#include "audit/rerun.h"
#include "base/text_set.h"

#define TV_MAX_CHAIN_DEPTH 1000

struct tv_chain_file {
    struct tv_receipt_file now; /* its path is from here; the rest is set by tv_chain_check */
    struct tv_recipe *maker;    /* NULL for a source */
    size_t number;
};

/* One run, as its receipt has it. */
struct tv_recipe {
    const char *path;   /* of the receipt */
    const char *folder; /* where it ran, from here: empty, or ending in a slash */
    const char *name;   /* its output, or the template of its outputs; set by tv_chain_check */
    struct tv_receipt receipt;
    /* For each of the receipt's files. An output that is no part of the chain is NULL. */
    struct tv_chain_file **inputs;
    struct tv_chain_file **outputs;
    struct tv_text_set output_paths;
    enum { TV_RECIPE_UNSEEN, TV_RECIPE_OPEN, TV_RECIPE_LISTED } state;
    bool reads_the_same; /* set by tv_chain_check */
};

struct tv_recipes {
    size_t count;
    struct tv_recipe **at;
};

/* It lives in the audit's arena. Set the first member, and leave the rest zero. */
struct tv_chain {
    const struct tv_audit *audit;
    struct tv_recipes recipes; /* each after those that made its inputs */
    struct tv_text_set paths;
    struct {
        size_t count;
        struct tv_chain_file **at;
    } files;                    /* by the number of their path */
    struct tv_text_set folders; /* of receipts, whose sets of files have been loaded */
    struct tv_recipes sets;
    size_t depth;
};

/* Adds a file, and all that it was made from as far as TV_RECEIPTS tells. */
TV_MUST_CHECK tv_status tv_chain_add_file(struct tv_chain *chain, const char *path, struct tv_chain_file **out,
                                          struct tv_error *err);
/* Adds one receipt with all its files, and goes no further back. */
TV_MUST_CHECK tv_status tv_chain_add_receipt(struct tv_chain *chain, const char *path, struct tv_error *err);
/* The chain's file that holds a path from this recipe's folder, or NULL. */
TV_MUST_CHECK tv_status tv_chain_find(const struct tv_chain *chain, const char *folder, const char *path,
                                      struct tv_chain_file **out, struct tv_error *err);
/* The error for a file without a maker. */
tv_status tv_chain_fail_unproved(const struct tv_chain *chain, const char *path, struct tv_error *err);

/* Calls `work` in the recipe's folder, and with its clock. */
typedef tv_status tv_recipe_work(void *state, struct tv_recipe *recipe, struct tv_error *err);
TV_MUST_CHECK tv_status tv_recipe_visit(struct tv_context *context, struct tv_recipe *recipe, tv_recipe_work *work,
                                        void *state, struct tv_error *err);

#endif
