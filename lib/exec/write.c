/* A writer as a sink. */
#include "exec/ops.h"

struct writing {
    struct tv_sink sink;
    struct tv_writer *writer;
};

static tv_status encode(struct tv_sink *sink, void *local, struct tv_batch *batch,
                        struct tv_sink_output *output, struct tv_error *err)
{
    struct tv_writer *const writer = ((struct writing *)sink)->writer;
    TV_TRY(writer->class->encode(writer, local, batch, &output->bytes, err));
    TV_NEED(!output->bytes.failed, err);
    return TV_OK;
}

static tv_status emit(struct tv_sink *sink, struct tv_sink_output *output, struct tv_error *err)
{
    struct tv_writer *const writer = ((struct writing *)sink)->writer;
    return writer->class->emit(writer, &output->bytes, err);
}

static tv_status run_writer(const struct tv_exec *exec, struct tv_flow *flow, struct tv_writer *writer,
                            struct tv_error *err)
{
    const struct tv_sink_class class = {.accepts = writer->class->accepts,
                                        .local_size = writer->class->local_size,
                                        .consume = encode,
                                        .deliver = emit,
                                        .release_local = writer->class->release_local};
    struct writing writing = {{&class}, writer};
    TV_TRY(writer->block.n_rows > 0 ? tv_flow_blocks(exec, &flow, writer->block, err)
                                    : tv_flow_cut_large(exec, &flow, err));
    TV_TRY(tv_flow_run(exec, flow, &writing.sink, err));
    return writer->class->finish(writer, err);
}

tv_status tv_flow_write(const struct tv_exec *exec, struct tv_flow *flow, tv_writer_opener *open,
                        const struct tv_write_request *request, struct tv_error *err)
{
    struct tv_writer *writer = NULL;
    TV_TRY(open(request, &writer, err));
    const tv_status status = run_writer(exec, flow, writer, err);
    if (writer->class->release) writer->class->release(writer);
    return status;
}
