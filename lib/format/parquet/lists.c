#include "format/parquet/lists.h"

#include <inttypes.h>

#define LEVELS_AT_ONCE ((size_t)1024)
#define SKIPPED_AT_ONCE ((uint64_t)4096)
/* The row of a leaf that must start again. */
#define LOST UINT64_MAX

/* The column chunk of one value node. */
struct leaf {
    struct tv_pq_cursor cursor;
    struct tv_pq_open_chunk chunk;
    uint64_t row;               /* the next of the group */
    struct tv_pq_levels levels; /* of the rows last read */
    size_t n_ahead;             /* repetitions that follow those */
    size_t repetition_capacity, definition_capacity;
    struct tv_batch runs; /* as its columns, the values of those rows from each page */
};

struct tv_pq_list {
    const struct tv_pq_file *file;
    const struct tv_stored *column;
    const struct tv_pq_depth *depths;
    pthread_mutex_t lock; /* which the chunks ask for, though one thread has them */
    size_t group;
    uint64_t first_row;
    size_t n_rows;
    struct tv_arrays arrays;
    bool *is_read;        /* by node */
    struct leaf **leaves; /* by node */
};

static void release_leaf(struct leaf *leaf)
{
    if (!leaf) return;
    tv_pq_cursor_release(&leaf->cursor);
    tv_pq_chunk_release(&leaf->chunk);
    tv_pq_levels_release(&leaf->levels);
    tv_batch_release(&leaf->runs);
    tv_free(leaf);
}

void tv_pq_list_free(struct tv_pq_list *list)
{
    if (!list) return;
    for (size_t node = 0; list->leaves && node < list->column->list->n_nodes; node++)
        release_leaf(list->leaves[node]);
    tv_arrays_release(&list->arrays);
    tv_free(list->is_read);
    tv_free((void *)list->leaves);
    pthread_mutex_destroy(&list->lock);
    tv_free(list);
}

struct tv_pq_list *tv_pq_list_new(const struct tv_pq_cursor *like)
{
    struct tv_pq_list *const list = tv_alloc(1, sizeof *list);
    if (!list) return NULL;
    const struct tv_stored *const column = &like->file->columns[like->column];
    const size_t n_nodes = column->list->n_nodes;
    *list = (struct tv_pq_list){like->file, column, like->file->leaves[like->column].depths,
                                .is_read = tv_alloc_zeroed(n_nodes, sizeof *list->is_read),
                                .leaves = (struct leaf **)tv_alloc_zeroed(n_nodes, sizeof *list->leaves)};
    pthread_mutex_init(&list->lock, NULL);
    bool ok = list->is_read && list->leaves && tv_arrays_init(&list->arrays, n_nodes);
    for (size_t node = 0, item = like->file->n_columns + column->first_item; ok && node < n_nodes; node++) {
        if (column->list[node].kind != TV_SHAPE_VALUE) continue;
        struct leaf *const leaf = list->leaves[node] = tv_alloc_zeroed(1, sizeof *leaf);
        if (!(ok = leaf != NULL)) break;
        leaf->cursor = *like;
        leaf->cursor.column = item++;
    }
    if (!ok) tv_pq_list_free(list);
    return ok ? list : NULL;
}

void tv_pq_list_attach(struct tv_pq_list *list, size_t group)
{
    list->group = group;
    for (size_t node = 0; node < list->arrays.count; node++) {
        struct leaf *const leaf = list->leaves[node];
        if (!leaf) continue;
        tv_pq_chunk_release(&leaf->chunk);
        leaf->chunk = (struct tv_pq_open_chunk){.group = group, .lock = &list->lock};
        leaf->row = LOST;
    }
}

void tv_pq_list_move(struct tv_pq_list *list, uint64_t first_row, size_t n_rows)
{
    list->first_row = first_row;
    list->n_rows = n_rows;
    for (size_t node = 0; node < list->arrays.count; node++) {
        tv_array_release(&list->arrays.at[node]);
        list->is_read[node] = false;
    }
}

static tv_status fail_levels(struct tv_error *err)
{
    return tv_fail_corrupt(err, "the levels of a list do not fit its rows");
}

static bool decode_levels(struct tv_hybrid *hybrid, size_t n, uint8_t *levels)
{
    if (hybrid->width == 1) return tv_hybrid_read_flags(hybrid, n, 1, levels);
    uint32_t wide[LEVELS_AT_ONCE + TV_PADDING];
    for (size_t first = 0; first < n; first += LEVELS_AT_ONCE) {
        const size_t count = TV_MIN(LEVELS_AT_ONCE, n - first);
        if (!tv_hybrid_read(hybrid, count, wide)) return false;
        for (size_t i = 0; i < count; i++)
            levels[first + i] = (uint8_t)wide[i];
    }
    return true;
}

/* Takes the repetitions of the loaded page, up to its end or to where one more row than *n_rows_left starts.
 */
static tv_status take_repetitions(struct leaf *leaf, size_t *n_rows_left, struct tv_error *err)
{
    struct tv_pq_levels *const levels = &leaf->levels;
    for (const size_t end = levels->count + leaf->cursor.n_left; levels->count < end;) {
        if (levels->count > TV_MAX_ITEMS) return tv_fail_items(err);
        if (leaf->n_ahead == 0) {
            leaf->n_ahead = TV_MIN(LEVELS_AT_ONCE, end - levels->count);
            TV_NEED(tv_reserve(&levels->repetitions, &leaf->repetition_capacity,
                               levels->count + leaf->n_ahead, 1),
                    err);
            if (!decode_levels(&leaf->cursor.repetitions, leaf->n_ahead, levels->repetitions + levels->count))
                return fail_levels(err);
        }
        const uint8_t *const ahead = levels->repetitions + levels->count;
        const size_t n_starts = leaf->n_ahead - tv_pq_count_defined(ahead, leaf->n_ahead, 1);
        size_t n_taken = n_starts <= *n_rows_left ? leaf->n_ahead : 0;
        if (n_taken > 0) *n_rows_left -= n_starts;
        for (; n_taken < leaf->n_ahead && (ahead[n_taken] != 0 || *n_rows_left > 0); n_taken++)
            *n_rows_left -= ahead[n_taken] == 0;
        levels->count += n_taken;
        leaf->n_ahead -= n_taken;
        if (leaf->n_ahead > 0) break;
    }
    return TV_OK;
}

/* The row, among those being read, of the value that so many come before. */
static size_t row_of_value(const struct tv_pq_levels *levels, size_t first_entry, size_t value,
                           uint8_t defined)
{
    size_t entry = first_entry;
    while (levels->definitions[entry] < defined || value-- > 0)
        entry++;
    return entry - tv_pq_count_defined(levels->repetitions, entry + 1, 1);
}

/* Reads the definitions and values of the entries from `first` on, which are all in the loaded page. */
static tv_status take_values(struct leaf *leaf, size_t first, uint8_t defined, struct tv_misfit *misfit,
                             struct tv_error *err)
{
    struct tv_pq_levels *const levels = &leaf->levels;
    struct tv_pq_cursor *const cursor = &leaf->cursor;
    const size_t count = levels->count - first;
    if (count == 0) return TV_OK;
    TV_NEED(tv_reserve(&levels->definitions, &leaf->definition_capacity, levels->count, 1), err);
    if (!decode_levels(&cursor->levels, count, levels->definitions + first)) return fail_levels(err);
    const size_t n_values = tv_pq_count_defined(levels->definitions + first, count, defined);
    if (n_values > 0 && cursor->file->columns[cursor->column].wire.type.id != TV_NULL) {
        TV_AUTO_VECTOR struct tv_vector *run = NULL;
        struct tv_misfit own = {0};
        TV_TRY(tv_pq_cursor_read_values(cursor, n_values, &run, &own, err));
        if (own.why)
            tv_misfit_note(misfit, own.column, row_of_value(levels, first, own.row, defined), own.why);
        TV_NEED(tv_batch_add_column(&leaf->runs, tv_vector_move(&run)), err);
    }
    cursor->n_left -= count;
    return TV_OK;
}

static tv_status read_rows(struct leaf *leaf, size_t n_rows, uint8_t defined, struct tv_misfit *misfit,
                           struct tv_error *err)
{
    struct tv_pq_levels *const levels = &leaf->levels;
    if (leaf->n_ahead > 0) memmove(levels->repetitions, levels->repetitions + levels->count, leaf->n_ahead);
    levels->count = 0;
    tv_batch_release(&leaf->runs);
    leaf->row += n_rows;
    do {
        bool has_page = true;
        if (leaf->cursor.n_left == 0) TV_TRY(tv_pq_cursor_next_page(&leaf->cursor, &has_page, err));
        if (!has_page) break;
        const size_t first = levels->count;
        TV_TRY(take_repetitions(leaf, &n_rows, err));
        if (levels->count > 0 && levels->repetitions[0] != 0) return fail_levels(err);
        TV_TRY(take_values(leaf, first, defined, misfit, err));
    } while (leaf->n_ahead == 0);
    const bool is_last = leaf->row == leaf->cursor.file->groups[leaf->chunk.group].n_rows;
    return n_rows > 0 || (is_last && leaf->n_ahead > 0) ? fail_levels(err) : TV_OK;
}

/* The runs as one vector, which is coded if they all are. NULL without memory. */
static struct tv_vector *join_runs(const struct tv_batch *runs, enum tv_storage storage)
{
    if (runs->n_columns == 1) return tv_vector_retain(runs->columns[0]);
    size_t n_values = 0;
    bool are_coded = runs->n_columns > 0;
    for (size_t i = 0; i < runs->n_columns; i++) {
        n_values += runs->columns[i]->n_rows;
        are_coded &= runs->columns[i]->form == TV_DICTIONARY;
    }
    TV_AUTO_VECTOR struct tv_vector *values = are_coded
                                                  ? tv_vector_coded(runs->columns[0]->dictionary, n_values)
                                                  : tv_vector_new(storage, n_values);
    for (size_t i = 0, done = 0; values && i < runs->n_columns; done += runs->columns[i++]->n_rows) {
        struct tv_vector *const run = runs->columns[i];
        if (are_coded) {
            memcpy(values->codes + done, run->codes, run->n_rows * sizeof *run->codes);
            continue;
        }
        tv_vector_gather(run, NULL, run->n_rows, (char *)values->values + done * tv_storage_width(storage),
                         NULL);
        if (storage == TV_STORE_STR && !tv_vector_keep(values, &run->shared)) return NULL;
    }
    return tv_vector_move(&values);
}

/* Fills the arrays from a node down to a value whose levels have been read. All values must agree on them. */
static tv_status assemble(struct tv_pq_list *list, size_t node, size_t value, size_t n_rows,
                          struct tv_error *err)
{
    const struct tv_shape *const shape = list->column->list;
    const struct leaf *const leaf = list->leaves[value];
    struct tv_array *const array = &list->arrays.at[node];
    if (!list->is_read[node]) tv_array_release(array);
    if (node == value) {
        TV_NEED((array->values = join_runs(&leaf->runs, tv_type_storage(&shape[node].field.type))) &&
                    tv_pq_levels_add_nulls(&leaf->levels, list->depths[node], array),
                err);
    } else if (!list->is_read[node]) {
        TV_NEED(tv_pq_levels_to_array(&leaf->levels, &shape[node], &list->depths[node], array), err);
    }
    if (array->n_rows != n_rows || (array->offsets && array->offsets[0] != 0)) return fail_levels(err);
    TV_EACH_CHILD (child, &shape[node])
        if (child <= shape + value && shape + value < child + child->n_nodes)
            TV_TRY(assemble(list, (size_t)(child - shape), value,
                            array->offsets ? array->offsets[n_rows] : n_rows, err));
    list->is_read[node] = true;
    return TV_OK;
}

static tv_status read_leaf(struct tv_pq_list *list, size_t node, struct tv_misfit *misfit,
                           struct tv_error *err)
{
    struct leaf *const leaf = list->leaves[node];
    const uint8_t defined = list->depths[node].defined;
    if (leaf->row > list->first_row) {
        tv_pq_cursor_attach(&leaf->cursor, &leaf->chunk);
        leaf->row = leaf->n_ahead = 0;
    }
    while (leaf->row < list->first_row)
        TV_TRY(read_rows(leaf, TV_MIN(list->first_row - leaf->row, SKIPPED_AT_ONCE), defined,
                         &(struct tv_misfit){0}, err));
    TV_TRY(read_rows(leaf, list->n_rows, defined, misfit, err));
    return misfit->why ? TV_OK : assemble(list, 0, node, list->n_rows, err);
}

static tv_status read_node(struct tv_pq_list *list, size_t node, const uint8_t *parts, struct tv_error *err)
{
    const struct tv_shape *const shape = list->column->list;
    if (tv_part_at(parts, node) == TV_PART_NONE) return TV_OK;
    TV_EACH_CHILD (child, &shape[node])
        TV_TRY(read_node(list, (size_t)(child - shape),
                         tv_part_at(parts, node) == TV_PART_WHOLE ? NULL : parts, err));
    if (list->is_read[node]) return TV_OK;
    while (shape[node].kind != TV_SHAPE_VALUE)
        node++;
    struct tv_misfit misfit = {0};
    const char *const name = tv_input_name(list->file->input);
    const tv_status status = read_leaf(list, node, &misfit, err);
    if (status == TV_OK && !misfit.why) return TV_OK;
    list->leaves[node]->row = LOST;
    if (status != TV_OK) return tv_in_column(status, name, "row group", list->group, list->column, err);
    return tv_misfit_fail(&misfit, name,
                          list->file->groups[list->group].n_before + list->first_row + misfit.row + 1, err);
}

tv_status tv_pq_list_read(struct tv_pq_list *list, const uint8_t *parts, const struct tv_array **out,
                          struct tv_error *err)
{
    *out = list->arrays.at;
    return read_node(list, 0, parts, err);
}
