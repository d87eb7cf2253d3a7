/* The report of --profile. */
#include "plan/explain.h"
#include "tv-plan/planner.h"

#include <inttypes.h>

static void print_figures(struct tv_bytes *out, const struct tv_meter *meter)
{
    static const struct {
        enum tv_counter counter;
        const char *name;
        enum tv_counter shown_with; /* it is shown, even as 0, where this one is not 0 */
    } details[] = {
        {TV_BYTES_READ, "bytes read", TV_BYTES_READ},
        {TV_FILES_READ, "files read", TV_FILES_SKIPPED},
        {TV_FILES_SKIPPED, "files skipped", TV_FILES_READ},
        {TV_BATCHES_READ, "batches read", TV_BATCHES_SKIPPED},
        {TV_BATCHES_SKIPPED, "batches skipped", TV_BATCHES_READ},
        {TV_KEY_COLLISIONS, "key collisions", TV_KEY_LAYOUT_HASH},
        {TV_KEY_OVERFLOWS, "key overflows", TV_KEY_LAYOUT_HASH},
        {TV_BYTES_SPILLED, "bytes spilled", TV_BYTES_SPILLED},
        {TV_PARTITIONS_SPILLED, "partitions spilled", TV_PARTITIONS_SPILLED},
        {TV_LARGEST_PARTITION_BYTES, "bytes in the largest", TV_LARGEST_PARTITION_BYTES},
    };
    const _Atomic uint64_t *const counters = meter->counters;
    tv_bytes_printf(out, "\n    %.1f ms, %.1f MB in use", (double)counters[TV_NANOSECONDS] / 1e6,
                    (double)counters[TV_PEAK_BYTES] / 1e6);
    for (size_t i = 0; i < TV_COUNT(details); i++)
        if (counters[details[i].counter] > 0 || counters[details[i].shown_with] > 0)
            tv_bytes_printf(out, ", %" PRIu64 " %s", counters[details[i].counter], details[i].name);
    if (counters[TV_KEY_LAYOUT_HASH] > 0)
        tv_bytes_printf(out, ", layout %016" PRIx64, counters[TV_KEY_LAYOUT_HASH]);
    for (size_t i = 0; i < TV_MAX_STRATEGIES && meter->strategies[i]; i++)
        tv_bytes_printf(out, "%s%s", i == 0 ? "\n    used: " : ", ", meter->strategies[i]);
    tv_bytes_add_char(out, '\n');
}

void tv_planner_profile(struct tv_bytes *out, const struct tv_plan *plan, const struct tv_pipeline *pipeline)
{
    for (size_t i = 0; i < plan->reports.count; i++) {
        const struct tv_node *const node = plan->reports.at[i]->node;
        const struct tv_meter *const meter = &plan->reports.at[i]->meter;
        tv_bytes_printf(out, "%s: ", pipeline->numbered[node->stage - 1]->label);
        tv_node_describe(out, node);
        tv_bytes_add_text(out, "\n    ");
        if (node->n_inputs > 0) tv_bytes_printf(out, "%" PRIu64 " rows in, ", meter->counters[TV_ROWS_IN]);
        tv_bytes_printf(out, "%" PRIu64 " rows out%s", meter->counters[TV_ROWS_OUT],
                        meter->cut_short ? ", stopped early" : "");
        print_figures(out, meter);
    }
    tv_bytes_printf(out, "%s: write", tv_pipeline_last(pipeline)->label);
    print_figures(out, &plan->drain_meter);
}
