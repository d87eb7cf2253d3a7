#include "plan/terms.h"

bool tv_terms_are_row_local(struct tv_terms terms)
{
    for (size_t i = 0; i < terms.count; i++)
        if (terms.at[i].expr ? !tv_expr_is_row_local(terms.at[i].expr) : terms.at[i].kind == TV_TERM_ACROSS)
            return false;
    return true;
}

bool tv_terms_can_fail(struct tv_terms terms)
{
    for (size_t i = 0; i < terms.count; i++)
        if (terms.at[i].expr ? tv_expr_can_fail(terms.at[i].expr) : terms.at[i].kind == TV_TERM_ACROSS)
            return true;
    return false;
}

bool tv_terms_read(struct tv_terms terms, size_t first, tv_column_id id)
{
    for (size_t i = first; i < terms.count; i++)
        if (tv_expr_reads(terms.at[i].expr, id)) return true;
    return false;
}
