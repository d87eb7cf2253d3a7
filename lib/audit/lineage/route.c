#include "audit/lineage/route.h"

#include "audit/receipt/checks.h"
#include "base/list.h"
#include "base/member.h"
#include "base/path.h"
#include "dataset/archive.h"

#include <inttypes.h>

static void mark_row(struct tv_stop *stop, uint64_t row)
{
    struct tv_bytes *const marks = &stop->marks;
    if (row / 8 >= marks->size) {
        const size_t n_more = row / 8 + 1 - marks->size;
        char *const more = tv_bytes_reserve(marks, n_more);
        if (!more) return;
        memset(more, 0, n_more);
        marks->size += n_more;
    }
    ((uint8_t *)marks->data)[row / 8] |= (uint8_t)(1U << row % 8);
}

uint64_t tv_stop_next(const struct tv_stop *stop, uint64_t first)
{
    for (uint64_t row = first; row < tv_stop_extent(stop); row = (row | 7) + 1) {
        const unsigned bits = (unsigned)(uint8_t)stop->marks.data[row / 8] >> row % 8;
        if (bits) return row + (uint64_t)__builtin_ctz(bits);
    }
    return 0;
}

static bool has_marks(const struct tv_stop *stop)
{
    return stop->marks.size > 0 || stop->asked_row > 0;
}

bool tv_stop_has(const struct tv_stop *stop, uint64_t row)
{
    return row < tv_stop_extent(stop) && ((uint8_t)stop->marks.data[row / 8] >> row % 8 & 1);
}

static struct tv_traced_file from_here(const struct tv_stop *stop)
{
    struct tv_traced_file file = *stop->reading;
    file.path = stop->name;
    return file;
}

tv_status tv_stop_scan(const struct tv_stop *stop, const struct tv_node **out, struct tv_error *err)
{
    const struct tv_traced_file file = from_here(stop);
    return tv_traced_file_scan(stop->reader->route->audit->arena, &file, out, err);
}

tv_status tv_stop_count(const struct tv_stop *stop, uint64_t *n_rows, struct tv_error *err)
{
    const struct tv_traced_file file = from_here(stop);
    return tv_traced_file_count(stop->reader->route->audit->context, &file, n_rows, err);
}

static void release_bytes(void *bytes)
{
    tv_bytes_release(bytes);
}

static tv_status add_stop(struct tv_route *route, const char *key, struct tv_stop stop, struct tv_stop **out,
                          struct tv_error *err)
{
    struct tv_arena *const arena = route->audit->arena;
    stop.number = tv_text_set_add(arena, &route->keys, key);
    TV_NEED(stop.number != TV_NO_TEXT, err);
    if (stop.number == route->stops.count) {
        struct tv_stop *const copy = tv_arena_copy(arena, &stop, 1, sizeof stop);
        TV_NEED(copy && (copy->name = tv_arena_printf(arena, "%s", stop.name)) &&
                    tv_arena_defer(arena, release_bytes, &copy->marks) && TV_PUSH(arena, route->stops, copy),
                err);
    }
    *out = route->stops.at[stop.number];
    return TV_OK;
}

/* The stop of a path from a folder, which is the working one. */
static tv_status find_stop(struct tv_route *route, const char *folder, const char *path, struct tv_stop **out,
                           struct tv_error *err)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    struct tv_chain_file *file = NULL;
    const char *const tidy = tv_path_tidy(&arena, folder, path), *key = tidy;
    TV_NEED(tidy, err);
    TV_TRY(tv_chain_find(&route->chain, folder, path, &file, err));
    const char *const sheets = file && file->maker ? tv_path_member(file->maker->name) : NULL;
    if (file && file->maker && !(sheets && strchr(sheets, '{'))) {
        key = file->now.path; /* it holds one table, by whatever name */
    } else if (sheets && !tv_path_member(path)) {
        struct tv_strings all = {0};
        TV_TRY(tv_archive_match(route->audit->context, &arena, path, "*", &all, err));
        TV_NEED(all.count == 0 || (key = tv_path_tidy(&arena, folder, all.at[0])), err);
    }
    return add_stop(route, key, (struct tv_stop){.name = *folder ? tidy : path, .file = file}, out, err);
}

static tv_status place_row(struct tv_row_placer *placer, const char *path, struct tv_error *err)
{
    struct tv_leg *const leg = (struct tv_leg *)placer;
    const size_t known = *leg->recipe->folder ? TV_NO_TEXT : tv_text_set_find(&leg->route->keys, path);
    struct tv_stop *stop = known == TV_NO_TEXT ? NULL : leg->route->stops.at[known];
    if (!stop) TV_TRY(find_stop(leg->route, leg->recipe->folder, path, &stop, err));
    const uint32_t number = (uint32_t)stop->number;
    tv_bytes_add(&leg->places, &number, sizeof number);
    TV_NEED(!leg->places.failed, err);
    return TV_OK;
}

static void forget_places(struct tv_row_placer *placer)
{
    ((struct tv_leg *)placer)->places.size = 0;
}

static bool may_shift_rows(const struct tv_read_options *options)
{
    return options->from || options->skip.given || options->skip_after_header.given || options->no_header ||
           options->names || options->comment || options->range || options->quote;
}

static tv_status find_output(struct tv_leg *leg, struct tv_error *err)
{
    struct tv_route *const route = leg->route;
    const struct tv_recipe *const recipe = leg->recipe;
    const struct tv_stage *const last = tv_pipeline_last(&leg->trace->rerun.pipeline);
    if (route->chain.recipes.count == 0) {
        leg->output = route->target;
    } else if (last->verb->place_rows) {
        leg->placer.place = place_row;
        leg->trace->placer = &leg->placer;
        leg->trace->forget_places = forget_places;
        TV_NEED(tv_arena_defer(route->audit->arena, release_bytes, &leg->places), err);
    } else if (last->verb->run || recipe->receipt.outputs.count != 1) {
        return tv_fail(err, TV_ERR_USAGE, "%s holds no rows to trace", recipe->name);
    } else {
        TV_TRY(find_stop(route, "", recipe->outputs[0]->now.path, &leg->output, err));
        leg->output->may_be_shifted |= last->lowering.invocation->common.destination.options.no_header;
    }
    return TV_OK;
}

static tv_status open_leg(void *state, struct tv_recipe *recipe, struct tv_error *err)
{
    struct tv_leg *const leg = state;
    const struct tv_audit *const audit = leg->route->audit;
    if (leg->trace) return TV_OK;
    TV_TRY(tv_trace_new(audit, recipe->receipt.pipeline, &leg->trace, err));
    TV_NEED(leg->inputs = tv_arena_array(audit->arena, leg->trace->files.count, sizeof(struct tv_stop *)),
            err);
    for (size_t i = 0; i < leg->trace->files.count; i++) {
        const struct tv_traced_file *const file = &leg->trace->files.at[i];
        TV_TRY(find_stop(leg->route, recipe->folder, file->path, &leg->inputs[i], err));
        struct tv_stop *const stop = leg->inputs[i];
        const bool may_shift = may_shift_rows(&tv_node_dataset(file->scan)->options);
        stop->may_be_shifted |= may_shift;
        if (stop->reading && !may_shift) continue;
        stop->reading = file;
        stop->reader = leg;
    }
    return find_output(leg, err);
}

static uint64_t count_result(const struct tv_leg *leg)
{
    const struct tv_trace *const trace = leg->trace;
    const struct tv_count most =
        tv_pipeline_last(&trace->rerun.pipeline)->lowering.invocation->common.destination.options.max_rows;
    const uint64_t n_rows = trace->marks.tables[trace->result].n_marks;
    return most.given && leg->route->chain.recipes.count > 0 ? TV_MIN(n_rows, most.value) : n_rows;
}

/* Gives the stop of each row of the result in turn, and counts the row in its `n_written`. */
static struct tv_stop *write_row(const struct tv_leg *leg, uint64_t row)
{
    struct tv_stop *const stop =
        leg->output ? leg->output : leg->route->stops.at[((const uint32_t *)leg->places.data)[row - 1]];
    stop->n_written++;
    return stop;
}

static tv_status seed_result(void *state, struct tv_trace *trace, struct tv_error *err)
{
    (void)err;
    const struct tv_leg *const leg = state;
    const uint64_t n_rows = count_result(leg);
    for (uint64_t row = 1; row <= n_rows; row++) {
        const struct tv_stop *const stop = write_row(leg, row);
        if (stop->n_written == stop->asked_row || tv_stop_has(stop, stop->n_written))
            tv_mark(&trace->marks, tv_row_id(trace->result, row));
    }
    return TV_OK;
}

static tv_status seed_inputs(void *state, struct tv_trace *trace, struct tv_error *err)
{
    (void)err;
    const struct tv_leg *const leg = state;
    for (size_t i = 0; i < trace->files.count; i++) {
        const struct tv_traced_file *const file = &trace->files.at[i];
        const struct tv_stop *const stop = leg->inputs[i];
        if (stop->asked_row > 0 && stop->asked_row <= file->n_rows)
            tv_mark(&trace->marks, tv_row_id(file->table, file->n_before + stop->asked_row));
        for (uint64_t row = 0; (row = tv_stop_next(stop, row + 1)) && row <= file->n_rows;)
            tv_mark(&trace->marks, tv_row_id(file->table, file->n_before + row));
    }
    return TV_OK;
}

static tv_status follow(struct tv_leg *leg, bool backward, struct tv_error *err)
{
    const struct tv_receipt *const receipt = &leg->recipe->receipt;
    leg->trace->reads_all = !backward;
    leg->is_followed = true;
    TV_TRY(tv_trace_follow(leg->trace, backward ? seed_result : seed_inputs, leg, backward, err));
    const uint64_t n_rows = leg->trace->marks.tables[leg->trace->result].n_marks;
    const struct tv_count recorded =
        receipt->n_stages > 0 ? receipt->stages[receipt->n_stages - 1].rows_out : (struct tv_count){0};
    if (!recorded.given || recorded.value == n_rows) return TV_OK;
    return tv_fail(err, TV_ERR_CHECK_FAILED,
                   "%s no longer verifies: its pipeline gives %" PRIu64 " rows, not %" PRIu64,
                   leg->recipe->name, n_rows, recorded.value);
}

static tv_status follow_leg_back(void *state, struct tv_recipe *recipe, struct tv_error *err)
{
    struct tv_leg *const leg = state;
    TV_TRY(open_leg(leg, recipe, err));
    TV_TRY(follow(leg, true, err));
    const struct tv_trace *const trace = leg->trace;
    for (size_t i = 0; i < trace->files.count; i++) {
        const struct tv_traced_file *const file = &trace->files.at[i];
        const uint64_t last = file->n_rows == UINT64_MAX ? UINT64_MAX : file->n_before + file->n_rows;
        for (uint64_t row = file->n_before;
             (row = tv_next_marked(&trace->marks, file->table, row + 1, last));)
            mark_row(leg->inputs[i], row - file->n_before);
        TV_NEED(!leg->inputs[i]->marks.failed, err);
    }
    return TV_OK;
}

static bool is_on_the_way(const struct tv_route *route, const struct tv_stop *stop)
{
    /* Of a workbook at the end, only one sheet is. */
    return stop == route->target || (stop->file && stop->file != route->target->file);
}

static tv_status follow_leg_on(void *state, struct tv_recipe *recipe, struct tv_error *err)
{
    struct tv_leg *const leg = state;
    bool has_seed = false;
    TV_TRY(open_leg(leg, recipe, err));
    for (size_t i = 0; i < leg->trace->files.count; i++)
        has_seed |= has_marks(leg->inputs[i]);
    if (!has_seed) return TV_OK;
    TV_TRY(follow(leg, false, err));
    const uint64_t n_rows = count_result(leg);
    for (uint64_t row = 1; row <= n_rows; row++) {
        struct tv_stop *const stop = write_row(leg, row);
        if (!tv_is_marked(&leg->trace->marks, tv_row_id(leg->trace->result, row))) continue;
        mark_row(stop, stop->n_written);
        TV_NEED(!stop->marks.failed, err);
        if (is_on_the_way(leg->route, stop))
            leg->passes_marks_on = true;
        else if (!leg->went_to)
            leg->went_to = stop;
    }
    return TV_OK;
}

static tv_status visit(struct tv_leg *leg, tv_recipe_work *work, struct tv_error *err)
{
    if (tv_recipe_visit(leg->route->audit->context, leg->recipe, work, leg, err) == TV_OK) return TV_OK;
    const bool is_bare = !leg->recipe->name || err->status == TV_ERR_CHECK_FAILED;
    return is_bare ? err->status : tv_error_prefix(err, "the recipe of %s: ", leg->recipe->name);
}

/* A row has one number for its maker and its reader only if both see the same rows. */
static tv_status check_numbering(const struct tv_route *route, struct tv_error *err)
{
    for (struct tv_stop *const *at = route->stops.at; at != TV_END(route->stops); at++) {
        const struct tv_stop *const stop = *at;
        if (stop->marks.size == 0 || !stop->reading || !stop->file || !stop->file->maker) continue;
        uint64_t n_rows = 0;
        if (stop->may_be_shifted) TV_TRY(tv_stop_count(stop, &n_rows, err));
        if (stop->may_be_shifted ? n_rows == stop->n_written : !tv_stop_next(stop, stop->n_written + 1))
            continue;
        tv_fail(err, TV_ERR_UNSUPPORTED,
                "rows cannot be followed through %s, which is not read as the %" PRIu64
                " rows that were written",
                stop->name, stop->n_written);
        return tv_hint(err, "read it without the options that skip lines or change the header");
    }
    return TV_OK;
}

static bool makes_marked_rows(const struct tv_leg *leg)
{
    const struct tv_route *const route = leg->route;
    for (struct tv_stop *const *stop = route->stops.at; stop != TV_END(route->stops); stop++)
        if (has_marks(*stop) && (!(*stop)->file || (*stop)->file->maker == leg->recipe)) return true;
    return false;
}

tv_status tv_route_follow_back(struct tv_route *route, uint64_t row, struct tv_error *err)
{
    struct tv_stop *const target = route->target;
    target->asked_row = row;
    for (size_t i = route->n_legs; i-- > 0;) {
        if (makes_marked_rows(&route->legs[i])) TV_TRY(visit(&route->legs[i], follow_leg_back, err));
        if (row > target->n_written)
            return tv_fail(err, TV_ERR_USAGE, "row %" PRIu64 " is out of range: %s has %" PRIu64 " row%s",
                           row, target->name, target->n_written, target->n_written == 1 ? "" : "s");
    }
    return check_numbering(route, err);
}

/* Whether it reads this file or, with NULL, one that has marks. */
static bool reads(const struct tv_leg *leg, const char *path, const bool *is_marked)
{
    const struct tv_recipe *const recipe = leg->recipe;
    for (size_t i = 0; i < recipe->receipt.inputs.count; i++)
        if (path ? tv_same_file(recipe->inputs[i]->now.path, path) : is_marked[recipe->inputs[i]->number])
            return true;
    return leg->route->chain.recipes.count == 0;
}

static bool is_same_member(const char *a, const char *b)
{
    const char *const of_a = tv_path_member(a), *const of_b = tv_path_member(b);
    return of_a && of_b ? strcmp(of_a, of_b) == 0 : of_a == of_b;
}

/* A workbook's name alone stands for the first of its sheets that is read. */
static tv_status ask_for_row(struct tv_leg *leg, const char *path, uint64_t row, struct tv_stop **start,
                             struct tv_error *err)
{
    TV_TRY(visit(leg, open_leg, err));
    for (size_t i = 0; i < leg->trace->files.count; i++) {
        struct tv_stop *const stop = leg->inputs[i];
        if (!tv_same_file(stop->name, path)) continue;
        if (*start ? !is_same_member(stop->name, (*start)->name)
                   : tv_path_member(path) && !is_same_member(stop->name, path))
            continue;
        stop->asked_row = row;
        if (!*start) *start = stop;
    }
    return TV_OK;
}

static tv_status fail_unread(const struct tv_route *route, const char *path, struct tv_error *err)
{
    const bool is_chain = route->chain.recipes.count > 0;
    if (is_chain) {
        tv_fail(err, TV_ERR_USAGE, "%s is not made from %s", route->target->name, path);
        return tv_hint(err, "tv-audit graph lists what it is made from");
    }
    const struct tv_trace *const trace = route->legs->trace;
    tv_fail(err, TV_ERR_USAGE, "the pipeline does not read %s", path);
    if (trace->files.count == 0) return err->status;
    return tv_hint(err, "it reads %s%s", trace->files.at[0].path,
                   trace->files.count > 1 ? " and others" : "");
}

/* Of a workbook between two recipes, only the sheets that are read are on the way. */
static void find_dead_end(struct tv_leg *leg)
{
    const struct tv_route *const route = leg->route;
    const struct tv_stop *unread = NULL;
    for (struct tv_stop *const *at = route->stops.at; at != TV_END(route->stops); at++) {
        const struct tv_stop *const stop = *at;
        if (stop->marks.size == 0 || !stop->file || stop->file->maker != leg->recipe) continue;
        if (stop == route->target || stop->reading) return;
        if (!unread) unread = stop;
    }
    if (!unread) return;
    leg->passes_marks_on = false;
    if (!leg->went_to) leg->went_to = unread;
}

tv_status tv_route_follow_on(struct tv_route *route, const char *path, uint64_t row, struct tv_stop **start,
                             struct tv_error *err)
{
    bool *const is_marked = tv_arena_array(route->audit->arena, route->chain.files.count, sizeof *is_marked);
    TV_NEED(is_marked, err);
    *start = NULL;
    for (struct tv_leg *leg = route->legs; leg < route->legs + route->n_legs; leg++)
        if (reads(leg, path, NULL)) TV_TRY(ask_for_row(leg, path, row, start, err));
    if (!*start) return fail_unread(route, path, err);
    for (struct tv_leg *leg = route->legs; leg < route->legs + route->n_legs; leg++) {
        for (struct tv_stop *const *stop = route->stops.at; stop != TV_END(route->stops); stop++)
            if ((*stop)->file && has_marks(*stop)) is_marked[(*stop)->file->number] = true;
        if (reads(leg, NULL, is_marked)) TV_TRY(visit(leg, follow_leg_on, err));
    }
    for (struct tv_leg *leg = route->legs; leg < route->legs + route->n_legs; leg++)
        if (leg->passes_marks_on) find_dead_end(leg);
    return check_numbering(route, err);
}

static tv_status add_legs(struct tv_route *route, struct tv_recipes recipes, struct tv_error *err)
{
    route->n_legs = recipes.count;
    TV_NEED(route->legs = tv_arena_array(route->audit->arena, recipes.count, sizeof *route->legs), err);
    for (size_t i = 0; i < recipes.count; i++)
        route->legs[i] = (struct tv_leg){.route = route, .recipe = recipes.at[i]};
    return TV_OK;
}

static struct tv_route *new_route(const struct tv_audit *audit)
{
    return tv_arena_copy(audit->arena, &(struct tv_route){audit, .chain.audit = audit}, 1,
                         sizeof(struct tv_route));
}

tv_status tv_route_of_pipeline(const struct tv_audit *audit, const char *pipeline, struct tv_route **out,
                               struct tv_error *err)
{
    struct tv_recipe *recipe = TV_NEW(audit->arena, struct tv_recipe);
    TV_NEED(recipe && (*out = new_route(audit)), err);
    *recipe = (struct tv_recipe){.folder = "", .receipt.pipeline = pipeline};
    TV_TRY(add_stop(*out, "", (struct tv_stop){.name = "the result"}, &(*out)->target, err));
    return add_legs(*out, (struct tv_recipes){1, &recipe}, err);
}

tv_status tv_route_to_file(const struct tv_audit *audit, const char *path, struct tv_route **out,
                           struct tv_error *err)
{
    struct tv_route *const route = *out = new_route(audit);
    struct tv_chain_file *file = NULL;
    struct tv_findings checks = {0};
    TV_NEED(route, err);
    TV_TRY(tv_chain_add_file(&route->chain, path, &file, err));
    if (!file->maker) return tv_chain_fail_unproved(&route->chain, path, err);
    TV_TRY(tv_chain_check(&route->chain, &checks, err));
    if (checks.first_failed) {
        tv_fail(err, TV_ERR_CHECK_FAILED, "%s no longer verifies: %s %s %s", path,
                tv_quote_text(checks.first_failed->name).text, tv_finding_complaint(checks.first_failed),
                checks.first_failed->recipe->path);
        return tv_hint(err, "make it again; tv-audit verify lists every difference");
    }
    for (size_t i = 0; i < route->chain.recipes.count; i++) {
        if (route->chain.recipes.at[i]->receipt.version > 1) continue;
        tv_fail(err, TV_ERR_UNSUPPORTED, "%s is of version 1 and holds no hash of the output",
                route->chain.recipes.at[i]->path);
        return tv_hint(err, "make the file again, or give its pipeline in place of its name");
    }
    TV_TRY(find_stop(route, "", path, &route->target, err));
    return add_legs(route, route->chain.recipes, err);
}
