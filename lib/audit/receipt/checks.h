/* Holding a chain against its files as they are now, by their hashes and the listings of folders. */
#ifndef TV_AUDIT_RECEIPT_CHECKS_H
#define TV_AUDIT_RECEIPT_CHECKS_H

#include "audit/receipt/chain.h"

struct tv_finding {
    const struct tv_recipe *recipe;
    const char *part;
    const char *name;
    const char *recorded;
    const char *found;
    const char *how;
};

struct tv_findings {
    size_t count;
    struct tv_finding *at;
    const struct tv_finding *first_failed; /* a copy, or NULL */
};

static inline bool tv_finding_holds(const struct tv_finding *check)
{
    return strcmp(check->recorded, check->found) == 0;
}

/* A text that is NULL means no memory. */
TV_MUST_CHECK tv_status tv_findings_add(struct tv_arena *arena, struct tv_findings *checks,
                                        struct tv_finding check, struct tv_error *err);
/* What `recorded` and `found` say of a file. Takes NULL. */
TV_MUST_CHECK const char *tv_finding_describe(struct tv_arena *arena, const struct tv_receipt_file *file);
#define TV_FINDING_NO_RECEIPT "no receipt"
/* The words between a failed check's name and that of its receipt. */
const char *tv_finding_complaint(const struct tv_finding *check);

/* Appends a check for each file of each recipe, from the last recipe back, and for each file that has since
 * come into a glob or folder. It runs no pipeline. */
TV_MUST_CHECK tv_status tv_chain_check(struct tv_chain *chain, struct tv_findings *checks,
                                       struct tv_error *err);

/* Lowers a recipe's pipeline, in its folder. */
TV_MUST_CHECK tv_status tv_recipe_prepare(const struct tv_audit *audit, const struct tv_recipe *recipe,
                                          struct tv_rerun *rerun, struct tv_error *err);

#endif
