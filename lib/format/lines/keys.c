#include "format/lines/keys.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "format/lines/pairs.h"

#include <stdlib.h>

#define RANGE_BYTES ((size_t)256 << 10)
#define READ_AHEAD_BYTES ((size_t)1 << 10)

void tv_logfmt_keys_release(void *object)
{
    struct tv_logfmt_keys *const keys = object;
    tv_free(keys->at);
    tv_free(keys->sorted);
    tv_arena_release(&keys->names);
}

static int compare_names(struct tv_text a, struct tv_text b)
{
    return a.size != b.size ? (a.size > b.size) - (a.size < b.size) : memcmp(a.bytes, b.bytes, a.size);
}

static size_t lower_bound(const struct tv_logfmt_keys *keys, struct tv_text name)
{
    size_t low = 0;
    for (size_t high = keys->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_names(keys->at[keys->sorted[middle]].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t tv_logfmt_keys_search(const struct tv_logfmt_keys *keys, struct tv_text name)
{
    const size_t at = lower_bound(keys, name);
    const bool is_found = at < keys->count && compare_names(keys->at[keys->sorted[at]].name, name) == 0;
    return is_found ? keys->sorted[at] : TV_NO_KEY;
}

tv_status tv_logfmt_keys_add(struct tv_logfmt_keys *keys, struct tv_logfmt_key key, struct tv_error *err)
{
    if (tv_logfmt_keys_search(keys, key.name) != TV_NO_KEY) return TV_OK;
    if (keys->count == TV_LOGFMT_MAX_KEYS) {
        tv_fail(err, TV_ERR_CAPACITY, "logfmt has more than %zu different keys", TV_LOGFMT_MAX_KEYS);
        return tv_hint(err, "--ragged --names A,B,C reads only those");
    }
    TV_NEED((key.name.bytes = tv_arena_text(&keys->names, key.name.bytes, key.name.size)) &&
                tv_reserve(&keys->at, &keys->capacity, keys->count + 1, sizeof *keys->at) &&
                tv_reserve(&keys->sorted, &keys->sorted_capacity, keys->count + 1, sizeof *keys->sorted),
            err);
    const size_t at = lower_bound(keys, key.name);
    memmove(keys->sorted + at + 1, keys->sorted + at, (keys->count - at) * sizeof *keys->sorted);
    keys->sorted[at] = (uint32_t)keys->count;
    keys->at[keys->count++] = key;
    return TV_OK;
}

tv_status tv_logfmt_keys_add_line(struct tv_logfmt_keys *keys, struct tv_text line, uint64_t offset,
                                  struct tv_error *err)
{
    struct tv_text rest = tv_text_trim(line);
    struct tv_pair pair;
    for (size_t key = 0; rest.size > 0 && tv_pair_take(&rest, &pair, err) == TV_OK; key++) {
        key = tv_logfmt_keys_find(keys, pair.key, key);
        if (key != TV_NO_KEY) continue;
        key = keys->count;
        TV_TRY(tv_logfmt_keys_add(
            keys, (struct tv_logfmt_key){pair.key, offset + (size_t)(pair.key.bytes - line.bytes)}, err));
    }
    return TV_OK;
}

struct search {
    struct tv_input *input;
    uint64_t offset;
    const char *comment;
    struct worker {
        struct tv_logfmt_keys keys;
        struct tv_bytes text;
    } * workers;
};

/* Ends the text with a line feed where the input ends. */
static tv_status read_more(struct tv_input *input, uint64_t offset, size_t n_wanted, struct tv_bytes *text,
                           struct tv_error *err)
{
    const size_t n_bytes = TV_MIN(n_wanted, tv_input_size(input) - offset - text->size);
    char *const space = tv_bytes_reserve(text, n_bytes + 1);
    TV_NEED(space, err);
    TV_TRY(tv_input_read_at(input, offset + text->size, space, n_bytes, err));
    space[n_bytes] = '\n';
    text->size += n_bytes + (n_bytes < n_wanted);
    return TV_OK;
}

/* A range has the lines that start in it, so it looks for line feeds from one byte before. */
static tv_status search_range(void *argument, size_t range, size_t thread, struct tv_error *err)
{
    const struct search *const search = argument;
    struct worker *const worker = &search->workers[thread];
    struct tv_bytes *const text = &worker->text;
    const bool looks_back = range > 0;
    const uint64_t offset = search->offset + range * RANGE_BYTES - looks_back;
    text->size = 0;
    TV_TRY(read_more(search->input, offset, RANGE_BYTES + READ_AHEAD_BYTES, text, err));
    const size_t limit = TV_MIN(RANGE_BYTES + looks_back, text->size);
    const char *const first = looks_back ? memchr(text->data, '\n', limit) : NULL;
    if (looks_back && !first) return TV_OK;
    for (size_t start = looks_back ? (size_t)(first + 1 - text->data) : 0; start < limit;) {
        const char *const end = memchr(text->data + start, '\n', text->size - start);
        if (!end) {
            TV_TRY(read_more(search->input, offset, text->size, text, err));
            continue;
        }
        const struct tv_text line = tv_line_between(text->data + start, end);
        if (!tv_line_is_skipped(line, search->comment, false))
            TV_TRY(tv_logfmt_keys_add_line(&worker->keys, line, offset + start, err));
        start = (size_t)(end + 1 - text->data);
    }
    return TV_OK;
}

static int by_first_offset(const void *a, const void *b)
{
    const uint64_t x = ((const struct tv_logfmt_key *)a)->first_offset;
    const uint64_t y = ((const struct tv_logfmt_key *)b)->first_offset;
    return (x > y) - (x < y);
}

static tv_status merge(struct tv_logfmt_keys *keys, const struct worker *workers, size_t n_workers,
                       struct tv_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < n_workers; i++)
        count += workers[i].keys.count;
    TV_AUTO_FREE struct tv_logfmt_key *all = tv_alloc(count, sizeof *all);
    TV_NEED(all, err);
    for (size_t i = 0, at = 0; i < n_workers; i++)
        for (size_t k = 0; k < workers[i].keys.count; k++)
            all[at++] = workers[i].keys.at[k];
    qsort(all, count, sizeof *all, by_first_offset);
    for (size_t i = 0; i < count; i++)
        TV_TRY(tv_logfmt_keys_add(keys, all[i], err));
    return TV_OK;
}

tv_status tv_logfmt_keys_add_input(struct tv_logfmt_keys *keys, const struct tv_context *context,
                                   struct tv_input *input, uint64_t offset, const char *comment,
                                   struct tv_error *err)
{
    const size_t n_workers = context->settings.n_threads;
    TV_AUTO_FREE struct worker *workers = tv_alloc_zeroed(n_workers, sizeof *workers);
    TV_NEED(workers, err);
    struct search search = {input, offset, comment, workers};
    const size_t n_ranges = (tv_input_size(input) - offset + RANGE_BYTES - 1) / RANGE_BYTES;
    tv_status status = tv_parallel_for(context, n_ranges, search_range, &search, err);
    if (status == TV_OK) status = merge(keys, workers, n_workers, err);
    for (size_t i = 0; i < n_workers; i++) {
        tv_logfmt_keys_release(&workers[i].keys);
        tv_bytes_release(&workers[i].text);
    }
    return status;
}
