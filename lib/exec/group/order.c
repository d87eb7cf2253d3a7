/* Orders groups by their first rows. It is a sample sort: a sample cuts the positions into buckets that fit
 * the cache, each part's groups are scattered to their buckets, and each bucket is sorted on its own. */
#include "base/parallel.h"
#include "column/table.h"
#include "exec/group/results.h"
#include "keys/sort.h"

#define SAMPLE_STEP 512
#define SAMPLES_PER_BUCKET 64

struct ordering {
    struct tv_group_results *results;
    size_t n_buckets;
    uint64_t *bounds;  /* bucket w has the positions from bounds[w] up to bounds[w + 1] */
    uint32_t *cursors; /* by part, then bucket */
    uint32_t *starts;  /* of each bucket in the order */
    bool scattering;   /* else counting */
};

static tv_status for_each(const struct tv_context *context, size_t n_tasks, tv_task *task,
                          struct ordering *ordering, struct tv_error *err)
{
    if (context) return tv_parallel_for(context, n_tasks, task, ordering, err);
    for (size_t i = 0; i < n_tasks; i++)
        TV_TRY(task(ordering, i, 0, err));
    return TV_OK;
}

static tv_status seal_part(void *argument, size_t part, size_t worker, struct tv_error *err)
{
    (void)worker;
    struct tv_group_results *const results = ((struct ordering *)argument)->results;
    return tv_groups_seal(results->grouping, &results->parts[part], err);
}

/* Gives the positions of some groups in *positions, and their sorted order in `order`. */
static tv_status sort_groups(const struct tv_group_results *results, const uint32_t *groups, size_t count,
                             struct tv_vector **positions, uint32_t *order, struct tv_error *err)
{
    TV_NEED(*positions = tv_vector_new(TV_STORE_I64, count), err);
    for (size_t i = 0; i < count; i++)
        (*positions)->i64[i] = (int64_t)tv_group_position(results, groups[i]);
    return tv_sort_rows(NULL, &(struct tv_sort_key){*positions, false}, 1, count, order, err);
}

static tv_status choose_bounds(struct ordering *ordering, struct tv_error *err)
{
    const size_t n_samples = (ordering->n_buckets - 1) * SAMPLES_PER_BUCKET;
    TV_AUTO_FREE uint32_t *samples = tv_alloc(n_samples, 2 * sizeof *samples);
    TV_NEED(samples, err);
    uint32_t *const order = samples + n_samples;
    for (size_t i = 0; i < n_samples; i++)
        samples[i] = (uint32_t)(i * ordering->results->starts[ordering->results->n_parts] / n_samples);
    TV_AUTO_VECTOR struct tv_vector *positions = NULL;
    TV_TRY(sort_groups(ordering->results, samples, n_samples, &positions, order, err));
    ordering->bounds[0] = 0;
    for (size_t w = 1; w < ordering->n_buckets; w++)
        ordering->bounds[w] = (uint64_t)positions->i64[order[w * n_samples / ordering->n_buckets]];
    ordering->bounds[ordering->n_buckets] = TV_MERGED_GROUP;
    return TV_OK;
}

static size_t bucket_of(const struct ordering *ordering, uint64_t position)
{
    size_t bucket = 0;
    for (size_t length = ordering->n_buckets; length > 1; length -= length / 2)
        bucket += ordering->bounds[bucket + length / 2] <= position ? length / 2 : 0;
    return bucket;
}

/* A part's groups are nearly in order, so most are in the bucket of the one before. */
static tv_status scatter_part(void *argument, size_t index, size_t worker, struct tv_error *err)
{
    (void)worker, (void)err;
    const struct ordering *const ordering = argument;
    const struct tv_groups *const part = &ordering->results->parts[index];
    uint32_t *const cursors = ordering->cursors + index * ordering->n_buckets;
    uint32_t *const order = ordering->scattering ? ordering->results->order : NULL;
    const uint32_t first = ordering->results->starts[index];
    for (size_t id = 0; id < part->count;) {
        if (part->firsts[id] == TV_MERGED_GROUP) {
            id++;
            continue;
        }
        const size_t bucket = bucket_of(ordering, part->firsts[id]);
        const uint64_t least = ordering->bounds[bucket];
        const uint64_t span = ordering->bounds[bucket + 1] - least;
        uint32_t cursor = cursors[bucket];
        do {
            if (order) order[cursor] = first + (uint32_t)id;
            cursor++;
        } while (++id < part->count && part->firsts[id] - least < span);
        cursors[bucket] = cursor;
    }
    return TV_OK;
}

static void place_buckets(struct ordering *ordering)
{
    uint32_t total = 0;
    for (size_t bucket = 0; bucket < ordering->n_buckets; bucket++) {
        for (size_t part = 0; part < ordering->results->n_parts; part++) {
            uint32_t *const cursor = &ordering->cursors[part * ordering->n_buckets + bucket];
            total += *cursor;
            *cursor = total - *cursor;
        }
        ordering->starts[bucket + 1] = total;
    }
    ordering->scattering = true;
}

static tv_status sort_bucket(void *argument, size_t bucket, size_t worker, struct tv_error *err)
{
    (void)worker;
    const struct ordering *const ordering = argument;
    uint32_t *const groups = ordering->results->order + ordering->starts[bucket];
    const size_t count = ordering->starts[bucket + 1] - ordering->starts[bucket];
    TV_AUTO_FREE uint32_t *order = tv_alloc(count, sizeof *order);
    TV_AUTO_VECTOR struct tv_vector *positions = NULL;
    TV_NEED(order, err);
    TV_TRY(sort_groups(ordering->results, groups, count, &positions, order, err));
    for (size_t i = 0; i < count; i++)
        order[i] = groups[order[i]];
    memcpy(groups, order, count * sizeof *order);
    return TV_OK;
}

static tv_status number_groups(struct tv_group_results *results, struct tv_error *err)
{
    size_t count = 0;
    for (size_t p = 0; p < TV_GROUP_PARTITIONS; p++) {
        count += results->parts[p].count;
        results->n_merged += results->parts[p].n_merged;
        results->starts[p + 1] = (uint32_t)count;
    }
    if (count <= TV_TABLE_MAX_ROWS) return TV_OK;
    tv_fail(err, TV_ERR_CAPACITY, "more than %zu groups in memory at once", TV_TABLE_MAX_ROWS);
    return tv_hint(err, "a lower --memory keeps some of them on disk");
}

tv_status tv_group_results_order(struct tv_group_results *results, const struct tv_context *context,
                                 struct tv_error *err)
{
    struct ordering ordering = {.results = results};
    TV_TRY(for_each(context, results->n_parts, seal_part, &ordering, err));
    TV_TRY(number_groups(results, err));
    const size_t n_buckets = ordering.n_buckets =
        tv_group_results_count(results) / SAMPLE_STEP / SAMPLES_PER_BUCKET + 1;
    TV_AUTO_FREE uint64_t *bounds = ordering.bounds = tv_alloc(n_buckets + 1, sizeof *bounds);
    TV_AUTO_FREE uint32_t *starts = ordering.starts =
        tv_alloc_zeroed((results->n_parts + 1) * n_buckets + 1, sizeof *starts);
    TV_NEED(bounds && starts &&
                (results->order = tv_alloc(tv_group_results_count(results), sizeof *results->order)),
            err);
    ordering.cursors = starts + n_buckets + 1;
    TV_TRY(choose_bounds(&ordering, err));
    TV_TRY(for_each(context, results->n_parts, scatter_part, &ordering, err));
    place_buckets(&ordering);
    TV_TRY(for_each(context, results->n_parts, scatter_part, &ordering, err));
    return for_each(context, n_buckets, sort_bucket, &ordering, err);
}
