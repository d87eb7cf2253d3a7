#include "dataset/together.h"

#include "column/unify.h"
#include "format/csv/reader.h"
#include "format/json/reader.h"

enum family { DELIMITED, JSON, N_FAMILIES };

/* The members of one family. */
struct group {
    struct tv_text_member *members;
    size_t count;
    struct tv_reading *(*readings)(struct tv_reader *reader);
};

/* How each family reads a column of the stack, if it has it. */
struct shared_column {
    const struct tv_reading *readings[N_FAMILIES];
    const char *inputs[N_FAMILIES];
    bool is_text;
    struct tv_field text;
};

static void collect_readings(const struct group *group, enum family family, struct shared_column *columns)
{
    for (const struct tv_text_member *member = group->members; member < group->members + group->count;
         member++)
        for (size_t i = 0; i < member->reader->schema->n_fields; i++) {
            struct shared_column *const column = &columns[member->position[i]];
            if (!member->wanted[i] || column->readings[family]) continue;
            column->readings[family] = &group->readings(member->reader)[i];
            column->inputs[family] = member->reader->history.inputs[0];
        }
}

static bool decide(struct tv_arena *arena, struct shared_column *column)
{
    if (!column->readings[DELIMITED] || !column->readings[JSON] || column->readings[JSON]->is_declared)
        return true;
    const struct tv_field *const a = &column->readings[DELIMITED]->field;
    const struct tv_field *const b = &column->readings[JSON]->field;
    struct tv_field joint = *a;
    if (tv_field_stack(&joint, b)) return true;
    column->is_text = true;
    column->text = (struct tv_field){
        .type.id = TV_STR, .nullable = a->nullable || b->nullable, .text.kind = TV_TEXT_UNORDERED};
    const struct tv_field *const explained = a->text.cause ? a : b;
    column->text.text.hint = explained->text.hint;
    column->text.text.cause =
        explained->text.cause
            ? explained->text.cause
            : tv_arena_printf(arena, "it is %s in %s, but %s in %s", tv_type_name(a->type.id),
                              column->inputs[DELIMITED], tv_type_name(b->type.id), column->inputs[JSON]);
    return column->text.text.cause != NULL;
}

static void adopt_text(const struct group *group, const struct shared_column *columns)
{
    for (const struct tv_text_member *member = group->members; member < group->members + group->count;
         member++)
        for (size_t i = 0; i < member->reader->schema->n_fields; i++) {
            const struct shared_column *const column = &columns[member->position[i]];
            if (column->is_text)
                group->readings(member->reader)[i] = (struct tv_reading){.field = column->text};
        }
}

static tv_status reconcile(struct tv_arena *arena, const struct group *groups, size_t n_positions,
                           struct tv_error *err)
{
    TV_AUTO_FREE struct shared_column *columns = tv_alloc_zeroed(n_positions, sizeof *columns);
    TV_NEED(columns, err);
    for (enum family family = 0; family < N_FAMILIES; family++)
        collect_readings(&groups[family], family, columns);
    for (size_t i = 0; i < n_positions; i++)
        TV_NEED(decide(arena, &columns[i]), err);
    for (enum family family = 0; family < N_FAMILIES; family++)
        adopt_text(&groups[family], columns);
    return TV_OK;
}

tv_status tv_type_together(struct tv_arena *arena, const struct tv_text_member *members, size_t n_members,
                           size_t n_positions, struct tv_error *err)
{
    TV_AUTO_FREE struct tv_text_member *sorted = tv_alloc(N_FAMILIES * n_members, sizeof *sorted);
    TV_NEED(sorted, err);
    struct group groups[N_FAMILIES] = {
        [DELIMITED] = {sorted, 0, tv_csv_readings}, [JSON] = {sorted + n_members, 0, tv_json_readings}};
    struct group *const csv = &groups[DELIMITED], *const json = &groups[JSON];
    for (size_t i = 0; i < n_members; i++) {
        if (tv_reader_is_csv(members[i].reader)) csv->members[csv->count++] = members[i];
        if (tv_reader_is_json(members[i].reader)) json->members[json->count++] = members[i];
    }
    const bool is_mixed = csv->count > 0 && json->count > 0;
    const struct tv_share *const share = csv->count > 0 ? csv->members->share : NULL;
    if (is_mixed || csv->count > 1 || (share && share->typing != TV_SHARE_GUESS))
        TV_TRY(tv_csv_type_together(csv->members, csv->count, n_positions, err));
    if (json->count > 1) TV_TRY(tv_json_type_together(json->members, json->count, n_positions, err));
    return is_mixed ? reconcile(arena, groups, n_positions, err) : TV_OK;
}
