#include "format/json/nest.h"

#include "column/objects.h"
#include "format/json/join.h"

struct nesting_writer {
    struct tv_writer base;
    struct tv_writer_class class;
    struct tv_writer *inner;
    struct tv_write_request request; /* the inner one's */
    struct tv_nesting nesting;
};

static tv_status join_object(const struct tv_shape *object, const size_t *columns,
                             const struct tv_batch *batch, struct tv_vector **out, struct tv_error *err)
{
    TV_AUTO_ARRAYS struct tv_arrays arrays = {0};
    TV_NEED(tv_arrays_init(&arrays, object->n_nodes), err);
    for (size_t node = object->n_nodes; node-- > 0;) {
        arrays.at[node].n_rows = batch->n_rows;
        if (columns[node] != TV_NO_COLUMN)
            arrays.at[node].values = tv_vector_retain(batch->columns[columns[node]]);
        else
            TV_NEED(tv_object_find_nulls(&object[node], &arrays.at[node]), err);
    }
    return tv_json_join(object, arrays.at, NULL, batch->n_rows, out, err);
}

static tv_status encode(struct tv_writer *base, void *local, struct tv_batch *batch, struct tv_bytes *out,
                        struct tv_error *err)
{
    const struct nesting_writer *const writer = (struct nesting_writer *)base;
    const struct tv_shape *const table = writer->nesting.shape;
    TV_AUTO_BATCH struct tv_batch nested = {0};
    TV_NEED(tv_batch_init(&nested, writer->request.schema->n_fields, batch->n_rows), err);
    struct tv_vector **column = nested.columns;
    TV_EACH_CHILD (member, table) {
        const size_t *const columns = writer->nesting.columns + (member - table);
        if (member->kind == TV_SHAPE_STRUCT)
            TV_TRY(join_object(member, columns, batch, column++, err));
        else
            *column++ = tv_vector_retain(batch->columns[*columns]);
    }
    return writer->inner->class->encode(writer->inner, local, &nested, out, err);
}

static tv_status emit(struct tv_writer *base, struct tv_bytes *encoded, struct tv_error *err)
{
    struct tv_writer *const inner = ((struct nesting_writer *)base)->inner;
    return inner->class->emit(inner, encoded, err);
}

static tv_status finish(struct tv_writer *base, struct tv_error *err)
{
    struct tv_writer *const inner = ((struct nesting_writer *)base)->inner;
    return inner->class->finish(inner, err);
}

static void release(struct tv_writer *base)
{
    struct tv_writer *const inner = ((struct nesting_writer *)base)->inner;
    if (inner->class->release) inner->class->release(inner);
}

tv_status tv_open_nesting_objects(tv_writer_opener *open, const struct tv_write_request *request,
                                  struct tv_writer **out, struct tv_error *err)
{
    bool has_paths = false;
    for (size_t c = 0; c < request->schema->n_fields; c++)
        has_paths |= request->schema->fields[c].path != NULL;
    if (!has_paths) return open(request, out, err);

    struct nesting_writer *const writer = TV_NEW(request->arena, struct nesting_writer);
    struct tv_schema *const schema = tv_schema_new(request->arena, request->schema->n_fields);
    TV_NEED(writer && schema, err);
    TV_TRY(tv_nesting_of(request->arena, request->schema, &writer->nesting, err));
    TV_EACH_CHILD (member, writer->nesting.shape) {
        struct tv_field *const field = tv_schema_add(schema, &member->field);
        if (member->kind == TV_SHAPE_STRUCT)
            *field = (struct tv_field){field->name, {.id = TV_STR}, .nullable = true, .text.list = member};
    }
    writer->request = *request;
    writer->request.schema = schema;
    TV_TRY(open(&writer->request, &writer->inner, err));
    const struct tv_writer_class *const inner = writer->inner->class;
    writer->class = (struct tv_writer_class){
        TV_ACCEPTS_ENCODED, inner->local_size, encode, emit, finish, inner->release_local, release};
    writer->base.class = &writer->class;
    *out = &writer->base;
    return TV_OK;
}
