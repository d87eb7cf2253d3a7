#include "format/source.h"

void tv_source_free_local(const struct tv_source_class *class, void *local)
{
    if (local && class->release_local) class->release_local(local);
    tv_free(local);
}

tv_status tv_source_drain(struct tv_source *source, struct tv_receiver *next, struct tv_error *err)
{
    void *const local = tv_alloc_zeroed(1, source->class->local_size);
    TV_NEED(local, err);
    tv_status status = TV_OK;
    for (bool found = true; found && status == TV_OK;) {
        found = false;
        status = source->class->next_piece(source, local, &found, err);
        if (status == TV_OK && found) status = source->class->decode(source, local, next, err);
    }
    tv_source_free_local(source->class, local);
    return status;
}
