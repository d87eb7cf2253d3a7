/* The parts of a join's residual that can be judged from values of single rows, and so can rule out pairs
 * without listing them. Every expression here is compiled against both sides, and reads only one. */
#ifndef TV_EXEC_JOIN_CLAUSES_H
#define TV_EXEC_JOIN_CLAUSES_H

#include "expr/bind.h"

enum { TV_LEFT, TV_RIGHT };

#define TV_MAX_INEQUALITIES 6

/* The operand of side `lesser` is at most the other, or below it. */
struct tv_inequality {
    const struct tv_bound *operands[2]; /* of one storage, unless it is approximate */
    size_t lesser;
    bool is_strict;
    bool holds_for_nan;
    /* Compared as floats, of days for dates and seconds for times, so generously that no rounding rules out a
     * pair. Only then may there be a margin, by which the lesser can exceed the greater. */
    bool is_approximate;
    const struct tv_bound *margin;
    size_t margin_side;
    bool negates_margin;
};

struct tv_bounds {
    size_t count;
    const struct tv_bound **at;
};

struct tv_join_clauses {
    size_t n_inequalities;
    struct tv_inequality inequalities[TV_MAX_INEQUALITIES]; /* the first two are indexed */
    struct tv_bounds keys[2];    /* pairs of one storage that must be equal, and cannot fail */
    struct tv_bounds filters[2]; /* predicates on one side */
    bool are_exact;              /* the residual says no more */
    bool can_fail;               /* the residual */
};

/* As tv_bound_mark_columns. Folding may have left the residual with fewer. */
void tv_clause_mark_columns(const struct tv_join_clauses *clauses, bool *reads);

/* Rows of one side that are being judged. An expression that fails on a row rules out nothing: whether that
 * is an error is left to the residual. */
struct tv_clause_rows {
    size_t side;
    struct tv_evaluator *evaluator;
    struct tv_batch *batch; /* with rows, without a selection, and with the columns where a pair has them */
    uint32_t *groups;       /* set to TV_NULL_ROW for rows that can match nothing */
    bool has_failed;
};

TV_MUST_CHECK tv_status tv_clause_apply_filters(const struct tv_join_clauses *clauses,
                                                struct tv_clause_rows *rows, struct tv_error *err);
/* Gives a flat vector for each key. Release them either way. */
TV_MUST_CHECK tv_status tv_clause_keys(const struct tv_join_clauses *clauses, struct tv_clause_rows *rows,
                                       struct tv_vector **out, struct tv_error *err);

struct tv_operand {
    struct tv_vector *values; /* flat */
    uint8_t *passes;          /* set for a row whose value rules out nothing */
};

void tv_operand_release(struct tv_operand *operand);
#define TV_AUTO_OPERAND __attribute__((cleanup(tv_operand_release)))

TV_MUST_CHECK tv_status tv_clause_operand(const struct tv_inequality *inequality, struct tv_clause_rows *rows,
                                          struct tv_operand *out, struct tv_error *err);
/* Changes words in the order of the values, so that a pair is ruled out if its right word is the greater. */
void tv_clause_orient(const struct tv_inequality *inequality, const struct tv_clause_rows *rows,
                      const struct tv_operand *operand, uint64_t *words);

/* The same right rows, after n_left NULL columns. Release `out` either way. */
TV_MUST_CHECK bool tv_clause_view_right(const struct tv_batch *right, size_t n_left, struct tv_batch *out);

#endif
