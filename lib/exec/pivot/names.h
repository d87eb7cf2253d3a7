/* The names of a wide table's new columns, numbered as they are met. */
#ifndef TV_EXEC_PIVOT_NAMES_H
#define TV_EXEC_PIVOT_NAMES_H

#include "exec/pivot/pivot.h"

/* It goes with the arena. */
struct tv_pivot_names;

/* Replaces the columns between the ids and the last one by an int, the number of their combination from 0. */
TV_MUST_CHECK tv_status tv_flow_number_names(const struct tv_exec *exec, struct tv_flow **flow,
                                             const struct tv_wider_request *request,
                                             struct tv_pivot_names **out, struct tv_error *err);

/* These are for when the flow has ended. */
size_t tv_pivot_names_count(const struct tv_pivot_names *names);
/* Lists their numbers in the order of their values. */
TV_MUST_CHECK tv_status tv_pivot_names_sort(const struct tv_exec *exec, const struct tv_pivot_names *names,
                                            size_t *numbers, struct tv_error *err);
/* The printed values, joined as the request says, in the arena. */
TV_MUST_CHECK tv_status tv_pivot_name(const struct tv_pivot_names *names, uint32_t number, const char **out,
                                      struct tv_error *err);

#endif
