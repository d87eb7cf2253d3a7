#include "exec/spill/spill.h"

#include "format/stream/stream.h"

tv_status tv_spill_write(const struct tv_exec *exec, struct tv_spool *spool, const struct tv_schema *schema,
                         struct tv_batch *batch, struct tv_extent *out, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    TV_TRY(tv_stream_encode_batch(schema, batch, &bytes, err));
    tv_meter_add(exec->meter, TV_BYTES_SPILLED, bytes.size);
    out->n_bytes = bytes.size;
    return tv_spool_append(spool, bytes.data, bytes.size, &out->offset, err);
}

tv_status tv_spill_read(struct tv_spool *spool, const struct tv_schema *schema, struct tv_extent extent,
                        struct tv_batch *out, struct tv_error *err)
{
    struct tv_buffer *const buffer = tv_buffer_new(extent.n_bytes);
    TV_NEED(buffer, err);
    tv_status status = tv_spool_read_at(spool, extent.offset, buffer->bytes, extent.n_bytes, err);
    if (status == TV_OK) status = tv_stream_decode_batch(schema, buffer, extent.n_bytes, out, err);
    tv_shared_release(&buffer->shared);
    return status;
}
