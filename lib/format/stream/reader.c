/* Reading the stream. From a file, only the heads are read in turn; each thread fetches its own columns. */
#include "format/openers.h"
#include "format/stream/batch_frame.h"
#include "format/stream/index.h"
#include "format/stream/records.h"

struct stream_reader;

struct stream_source {
    struct tv_source source;
    struct stream_reader *reader;
    const struct tv_read_hints *hints;
    struct tv_batch_reading reading;
    struct tv_frames frames;
    struct tv_end_head seen;
    uint64_t n_given; /* selected rows */
    bool begun;
    bool ended;
    bool searched;       /* the index has ruled batches out, so `seen` does not cover the file */
    uint64_t n_in_range; /* then, the batches still to read */
};

struct stream_reader {
    struct tv_reader reader;
    struct tv_context *context;
    struct tv_arena *arena;
    const struct tv_schema *stored_schema;
    struct tv_frames frames; /* just after the schema */
    struct tv_end_head end;  /* known beforehand only for a file */
    struct tv_last_dictionary *last_dictionaries;
    bool is_restarted; /* the writer has taken all back, and a new schema is next */
    struct stream_source source;
};

static const struct tv_batch_head *head_of(const struct tv_frame *frame)
{
    return (const struct tv_batch_head *)frame->head.data;
}

static tv_status search_index(struct stream_source *source, struct tv_error *err)
{
    const struct stream_reader *const reader = source->reader;
    const struct tv_read_hints *const hints = source->hints;
    if (hints->n_tests == 0 || reader->end.index_offset == 0) return TV_OK;
    struct tv_batch_range range;
    TV_TRY(tv_index_search(source->frames, &reader->end, reader->stored_schema, hints->tests, hints->n_tests,
                           &range, err));
    source->n_in_range = range.end - range.first;
    if (source->n_in_range == reader->end.n_batches) return TV_OK;
    source->searched = true;
    source->frames.offset = range.offset;
    tv_meter_add(hints->meter, TV_BATCHES_SKIPPED, reader->end.n_batches - source->n_in_range);
    tv_meter_strategy(hints->meter, "binary search");
    return TV_OK;
}

static bool may_pass(const struct stream_source *source, const struct tv_batch_head *head)
{
    for (size_t i = 0; i < source->hints->n_tests; i++) {
        const struct tv_zone_test *const test = &source->hints->tests[i];
        const enum tv_storage storage =
            tv_type_storage(&source->reader->stored_schema->fields[test->column].type);
        const struct tv_zone zone = tv_chunk_zone(&head->chunks[test->column], storage, head->n_rows);
        if (!tv_zone_may_pass(&zone, storage, test)) return false;
    }
    return true;
}

static tv_status accept_batch(struct stream_source *source, const struct tv_frame *frame, bool *found,
                              struct tv_error *err)
{
    const struct tv_batch_head *const head = head_of(frame);
    if (!tv_batch_head_is_sound(&frame->header, head, source->reading.schema->n_fields) ||
        head->n_rows == 0 || head->n_rows > TV_MAX_BATCH_ROWS)
        return tv_fail_damaged(source->reading.input_name, "the head of a batch", err);
    tv_end_count(&source->seen, &frame->header, head);
    if (source->searched && --source->n_in_range == 0)
        source->frames.offset = source->reader->end.after_batches;
    /* From a pipe the bytes have come anyway, and the filter can account for every row. */
    *found = !source->frames.seekable || may_pass(source, head);
    tv_meter_add(source->hints->meter, *found ? TV_BATCHES_READ : TV_BATCHES_SKIPPED, 1);
    if (*found) source->n_given += head->n_selected;
    if (!*found) tv_meter_strategy(source->hints->meter, "zone maps");
    return TV_OK;
}

static tv_status accept_restart(struct stream_reader *reader, struct tv_error *err)
{
    reader->is_restarted = reader->reader.is_unread = true;
    return tv_signal(err, TV_WRONG_GUESS);
}

/* A writer may find only after its last row that its guess was wrong. */
static tv_status expect_end(struct stream_source *source, struct tv_error *err)
{
    const char *bytes = NULL;
    size_t n_bytes = 0;
    if (source->reader->reader.guessed)
        TV_TRY(tv_input_peek(source->frames.input, sizeof(uint32_t), &bytes, &n_bytes, err));
    if (n_bytes < sizeof(uint32_t) ||
        (tv_load_u32(bytes) != TV_FRAME_RESTART && tv_load_u32(bytes) != TV_FRAME_ABORT))
        return tv_frames_expect_end(&source->frames, err);
    TV_AUTO_FRAME struct tv_frame frame = {0};
    TV_TRY(tv_frames_next(&source->frames, &frame, err));
    return accept_restart(source->reader, err);
}

static tv_status accept_end(struct stream_source *source, const struct tv_frame *frame, struct tv_error *err)
{
    const struct tv_end_head *const end = (const struct tv_end_head *)frame->head.data;
    source->ended = true;
    const struct tv_end_head *const seen = &source->seen;
    if (source->searched ? source->n_in_range != 0 || end->n_selected < seen->n_selected
                         : end->n_batches != seen->n_batches || end->order_check != seen->order_check ||
                               end->n_rows != seen->n_rows || end->n_selected != seen->n_selected)
        return tv_fail_damaged(source->reading.input_name, "the number or order of its batches", err);
    tv_meter_add(source->hints->meter, TV_ROWS_SKIPPED, end->n_selected - source->n_given);
    return expect_end(source, err);
}

/* In a copy that was kept, they would be the files of another time or machine. */
static bool accept_files(const struct stream_source *source, const struct tv_frame *frame)
{
    if (!tv_input_is_live(source->frames.input)) return true;
    const struct tv_history *const history = &source->reader->reader.history;
    if (history->n_stages > 0) history->stages[history->n_stages - 1].trusts_reader = true;
    return tv_file_ids_add(&source->reader->context->inputs, (const struct tv_file_id *)frame->head.data,
                           frame->head.size / sizeof(struct tv_file_id));
}

static tv_status next_piece(struct tv_source *base, void *local, bool *found, struct tv_error *err)
{
    struct stream_source *const source = (struct stream_source *)base;
    struct tv_frame *const frame = local;
    const char *const name = source->reading.input_name;
    if (!source->begun) TV_TRY(search_index(source, err));
    source->begun = true;
    source->reader->reader.is_unread = false;
    while (!*found && !source->ended) {
        source->ended = tv_frames_next(&source->frames, frame, err) != TV_OK;
        if (source->ended) return err->status;
        const uint32_t kind = frame->header.kind;
        if (kind == TV_FRAME_SCHEMA || kind == TV_FRAME_LIVE)
            return tv_fail_damaged(name, "the order of its frames", err);
        if (kind == TV_FRAME_RESTART) return accept_restart(source->reader, err);
        if (kind == TV_FRAME_BATCH) TV_TRY(accept_batch(source, frame, found, err));
        if (kind == TV_FRAME_FILES) TV_NEED(accept_files(source, frame), err);
        if (kind == TV_FRAME_COUNTS)
            TV_TRY(tv_counts_frame_read(&frame->head, name, &source->reader->reader.history, err));
        if (kind == TV_FRAME_END) TV_TRY(accept_end(source, frame, err));
    }
    return TV_OK;
}

/* Reads the wanted chunks, with one call for each run of neighbours. */
static tv_status fetch_body(const struct stream_source *source, struct tv_frame *frame, struct tv_error *err)
{
    const struct tv_chunk *const chunks = head_of(frame)->chunks;
    const size_t n_chunks = source->reading.schema->n_fields + TV_EXTRA_CHUNKS;
    size_t n_bytes = 0;
    for (size_t i = 0; i < n_chunks; i++)
        n_bytes += tv_chunk_is_wanted(&source->reading, i) ? chunks[i].n_bytes : 0;
    frame->body = tv_buffer_new(n_bytes);
    TV_NEED(frame->body, err);
    tv_meter_add(source->hints->meter, TV_BYTES_READ, n_bytes);

    char *to = frame->body->bytes;
    uint64_t offset = frame->body_offset;
    for (size_t i = 0; i < n_chunks; i++) {
        size_t n_run = 0;
        for (; i < n_chunks && tv_chunk_is_wanted(&source->reading, i); i++)
            n_run += chunks[i].n_bytes;
        if (n_run > 0) TV_TRY(tv_input_read_at(source->reader->frames.input, offset, to, n_run, err));
        to += n_run;
        offset += n_run + (i < n_chunks ? chunks[i].n_bytes : 0);
    }
    return TV_OK;
}

static tv_status shift_origins(struct tv_batch *batch, size_t first_input, struct tv_error *err)
{
    if (first_input == 0 || !batch->origins) return TV_OK;
    TV_TRY(tv_vector_unpack(&batch->origins, err));
    struct tv_vector *const shifted = tv_vector_new(TV_STORE_I64, batch->n_rows);
    TV_NEED(shifted, err);
    const uint64_t *const origins = batch->origins->values;
    for (size_t i = 0; i < batch->n_rows; i++)
        shifted->i64[i] =
            origins[i] ? (int64_t)(origins[i] + ((uint64_t)first_input << TV_ORIGIN_ROW_BITS)) : 0;
    tv_vector_release(batch->origins);
    batch->origins = shifted;
    return TV_OK;
}

static tv_status push_in_parts(struct tv_batch *batch, size_t max_rows, struct tv_receiver *next,
                               struct tv_error *err)
{
    if (batch->n_rows <= max_rows) return next->push(next, batch, err);
    TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED, err));
    for (size_t first = 0; first < batch->n_rows; first += max_rows) {
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_part(batch, first, TV_MIN(max_rows, batch->n_rows - first), &part), err);
        TV_TRY(next->push(next, &part, err));
    }
    return TV_OK;
}

static tv_status decode(struct tv_source *base, void *local, struct tv_receiver *next, struct tv_error *err)
{
    const struct stream_source *const source = (struct stream_source *)base;
    struct tv_frame *const frame = local;
    if (source->reading.only_wanted) TV_TRY(fetch_body(source, frame, err));
    TV_AUTO_BATCH struct tv_batch batch = {0};
    const tv_status status =
        tv_batch_frame_decode(&source->reading, head_of(frame), frame->body, frame->body->bytes, &batch, err);
    tv_shared_release(&frame->body->shared);
    frame->body = NULL;
    TV_TRY(status);
    TV_TRY(shift_origins(&batch, source->hints->first_input, err));
    return push_in_parts(&batch, source->reader->context->settings.batch_rows, next, err);
}

static void release_frame(void *local)
{
    tv_frame_release(local);
}

static tv_status read_schema(struct stream_reader *reader, struct tv_frame *frame,
                             const struct tv_schema **schema, struct tv_history *history,
                             struct tv_error *err)
{
    const char *const name = tv_input_name(reader->frames.input);
    reader->reader.guessed = false;
    for (;;) {
        TV_TRY(tv_frames_next(&reader->frames, frame, err));
        const uint32_t kind = frame->header.kind;
        if (kind == TV_FRAME_SCHEMA)
            return tv_schema_frame_read(reader->arena, &frame->head, name, schema, history, err);
        if (kind == TV_FRAME_LIVE) {
            reader->reader.is_live = !reader->frames.seekable;
            continue;
        }
        if (kind != TV_FRAME_GUESS && kind != TV_FRAME_RESTART)
            return tv_fail_damaged(name, "the order of its frames", err);
        reader->reader.guessed = kind == TV_FRAME_GUESS;
        /* A guess is followed to its end even after a failure, so no frame may be left half read. */
        tv_input_set_patience(reader->frames.input, reader->reader.guessed);
    }
}

static tv_status read_new_types(struct stream_reader *reader, struct tv_error *err)
{
    TV_AUTO_FRAME struct tv_frame frame = {0};
    const struct tv_schema *schema = NULL;
    struct tv_history same_history;
    reader->is_restarted = false;
    TV_TRY(read_schema(reader, &frame, &schema, &same_history, err));
    if (schema->n_fields != reader->stored_schema->n_fields)
        return tv_fail_damaged(tv_input_name(reader->frames.input), "its second schema", err);
    reader->stored_schema = schema;
    reader->source.ended = false;
    return TV_OK;
}

static tv_status skip_rows(struct stream_reader *reader, struct tv_error *err)
{
    TV_AUTO_FRAME struct tv_frame frame = {0};
    reader->source = (struct stream_source){.reader = reader, .frames = reader->frames, .ended = true};
    reader->reader.is_unread = false;
    while (frame.header.kind != TV_FRAME_END) {
        TV_TRY(tv_frames_next(&reader->source.frames, &frame, err));
        if (frame.header.kind == TV_FRAME_RESTART) return accept_restart(reader, err);
    }
    return expect_end(&reader->source, err);
}

static tv_status confirm(struct tv_reader *base, struct tv_error *err)
{
    struct stream_reader *const reader = (struct stream_reader *)base;
    const bool is_open = base->guessed && !reader->source.ended && !reader->is_restarted;
    const tv_status status = is_open ? skip_rows(reader, err) : TV_OK;
    if (!reader->is_restarted) return status;
    TV_TRY(read_new_types(reader, err));
    return tv_signal(err, TV_WRONG_GUESS);
}

static tv_status start(struct tv_reader *base, const struct tv_read_hints *hints, struct tv_source **out,
                       struct tv_error *err)
{
    static const struct tv_source_class class = {.local_size = sizeof(struct tv_frame),
                                                 .next_piece = next_piece,
                                                 .decode = decode,
                                                 .release_local = release_frame};
    struct stream_reader *const reader = (struct stream_reader *)base;
    if (reader->is_restarted) TV_TRY(read_new_types(reader, err));
    struct tv_schema *const schema = tv_schema_copy(reader->arena, reader->stored_schema, 0);
    TV_NEED(schema, err);
    for (size_t i = 0; hints->wanted && i < schema->n_fields; i++)
        if (!hints->wanted[i])
            schema->fields[i] = (struct tv_field){.name = schema->fields[i].name, .nullable = true};
    base->schema = schema;
    reader->source = (struct stream_source){
        .source.class = &class,
        .reader = reader,
        .hints = hints,
        .frames = reader->frames,
        .reading = {schema, tv_input_name(reader->frames.input), hints->origins, reader->frames.seekable,
                    reader->last_dictionaries},
    };
    reader->source.frames.meter = hints->meter;
    *out = &reader->source.source;
    return TV_OK;
}

static void close_reader(struct tv_reader *base)
{
    struct stream_reader *const reader = (struct stream_reader *)base;
    for (size_t i = 0; i < reader->stored_schema->n_fields; i++) {
        tv_vector_release(reader->last_dictionaries[i].entries);
        pthread_mutex_destroy(&reader->last_dictionaries[i].lock);
    }
}

/* A file is refused at once unless it ends well, so that even tv-head takes no cut file for a whole one. */
static tv_status find_end(struct stream_reader *reader, struct tv_frame *frame, struct tv_error *err)
{
    struct tv_frames frames = reader->frames;
    frames.offset = tv_input_size(frames.input) - sizeof frame->header - sizeof reader->end;
    if (tv_frames_next(&frames, frame, err) != TV_OK || frame->header.kind != TV_FRAME_END) {
        /* The walk from the top tells an abort, a cut and trailing bytes apart. */
        frames = reader->frames;
        do
            TV_TRY(tv_frames_next(&frames, frame, err));
        while (frame->header.kind != TV_FRAME_END);
    }
    memcpy(&reader->end, frame->head.data, sizeof reader->end);
    return tv_frames_expect_end(&frames, err);
}

tv_status tv_stream_open_reader(struct tv_context *context, struct tv_arena *arena, struct tv_input *input,
                                const struct tv_read_options *options, struct tv_reader **out,
                                struct tv_error *err)
{
    static const struct tv_reader_class class = {.start = start, .confirm = confirm, .close = close_reader};
    struct stream_reader *const reader = TV_NEW(arena, struct stream_reader);
    TV_NEED(reader, err);
    *reader = (struct stream_reader){.reader = {.class = &class,
                                                .has_zones = tv_input_is_seekable(input),
                                                .rewindable = tv_input_is_seekable(input),
                                                .is_unread = true},
                                     .context = context,
                                     .arena = arena};
    TV_TRY(tv_frames_open(&reader->frames, input, err));
    reader->frames.may_restart = options->may_restart;

    TV_AUTO_FRAME struct tv_frame frame = {0};
    TV_TRY(read_schema(reader, &frame, &reader->stored_schema, &reader->reader.history, err));
    reader->reader.schema = reader->stored_schema;
    if (reader->frames.seekable) TV_TRY(find_end(reader, &frame, err));
    const size_t n_columns = reader->stored_schema->n_fields;
    TV_NEED(reader->last_dictionaries = tv_arena_array(arena, n_columns, sizeof *reader->last_dictionaries),
            err);
    for (size_t i = 0; i < n_columns; i++)
        pthread_mutex_init(&reader->last_dictionaries[i].lock, NULL);
    *out = &reader->reader;
    return TV_OK;
}
