/* A result's schema and batches as structs of Arrow's C data interface. */
#ifndef TV_API_RESULT_H
#define TV_API_RESULT_H

#include "base/bytes.h"
#include "format/columnar/nested.h"
#include "tidyview.h"

/* What the batches of a result share: a copy of the shape, and the factors' levels as arrays. */
struct tv_result;

/* NULL without memory. Structs made from a result outlive it. */
TV_MUST_CHECK struct tv_result *tv_result_new(const struct tv_nested *nested);
void tv_result_release(struct tv_result *result); /* takes NULL */

TV_MUST_CHECK bool tv_result_schema(struct tv_result *result, struct ArrowSchema *out);

/* Any number of threads may encode flat batches at once. `out` is empty. */
TV_MUST_CHECK tv_status tv_result_encode(const struct tv_nested *nested, const struct tv_batch *batch,
                                         struct tv_bytes *out, struct tv_error *err);
/* Takes over what tv_result_encode made. */
TV_MUST_CHECK bool tv_result_array(struct tv_result *result, struct tv_bytes *encoded,
                                   struct ArrowArray *out);

#endif
