/* Puts the columns that came from nested objects together again, for a writer of JSON. */
#ifndef TV_FORMAT_JSON_NEST_H
#define TV_FORMAT_JSON_NEST_H

#include "format/writer.h"

/* Opens a writer that sees each outermost object as one column, which it writes as it does a list. */
TV_MUST_CHECK tv_status tv_open_nesting_objects(tv_writer_opener *open,
                                                const struct tv_write_request *request,
                                                struct tv_writer **out, struct tv_error *err);

#endif
