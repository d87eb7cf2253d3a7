/* A layout may lack the seconds, the day or the century. Values that were not read in it may need those. */
#ifndef TV_COLUMN_LAYOUT_FIT_H
#define TV_COLUMN_LAYOUT_FIT_H

#include "column/schema.h"

/* Each gives a column of dates or times the default spelling, unless its layout shows all of: */
/* this value, or NULL; */
TV_MUST_CHECK tv_status tv_layout_fit_value(struct tv_field *field, const union tv_cell *value,
                                            struct tv_error *err);
/* values that lie a multiple of so many units from one that it shows. */
TV_MUST_CHECK tv_status tv_layout_fit_step(struct tv_field *field, int64_t step, struct tv_error *err);

#endif
