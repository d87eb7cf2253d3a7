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
struct meeting {
    const struct tv_reading *readings[N_FAMILIES];
    const char *inputs[N_FAMILIES];
    bool is_text;
    struct tv_field text;
};

static void attend(const struct group *group, enum family family, struct meeting *meetings)
{
    for (const struct tv_text_member *member = group->members; member < group->members + group->count;
         member++)
        for (size_t i = 0; i < member->reader->schema->n_fields; i++) {
            struct meeting *const meeting = &meetings[member->position[i]];
            if (!member->wanted[i] || meeting->readings[family]) continue;
            meeting->readings[family] = &group->readings(member->reader)[i];
            meeting->inputs[family] = member->reader->history.inputs[0];
        }
}

static bool decide(struct tv_arena *arena, struct meeting *meeting)
{
    if (!meeting->readings[DELIMITED] || !meeting->readings[JSON] || meeting->readings[JSON]->is_declared)
        return true;
    const struct tv_field *const a = &meeting->readings[DELIMITED]->field;
    const struct tv_field *const b = &meeting->readings[JSON]->field;
    struct tv_field joint = *a;
    if (tv_field_stack(&joint, b)) return true;
    meeting->is_text = true;
    meeting->text = (struct tv_field){
        .type.id = TV_STR, .nullable = a->nullable || b->nullable, .text.kind = TV_TEXT_UNORDERED};
    const struct tv_field *const explained = a->text.cause ? a : b;
    meeting->text.text.hint = explained->text.hint;
    meeting->text.text.cause =
        explained->text.cause
            ? explained->text.cause
            : tv_arena_printf(arena, "it is %s in %s, but %s in %s", tv_type_name(a->type.id),
                              meeting->inputs[DELIMITED], tv_type_name(b->type.id), meeting->inputs[JSON]);
    return meeting->text.text.cause != NULL;
}

static void adopt_text(const struct group *group, const struct meeting *meetings)
{
    for (const struct tv_text_member *member = group->members; member < group->members + group->count;
         member++)
        for (size_t i = 0; i < member->reader->schema->n_fields; i++) {
            const struct meeting *const meeting = &meetings[member->position[i]];
            if (meeting->is_text)
                group->readings(member->reader)[i] = (struct tv_reading){.field = meeting->text};
        }
}

static tv_status reconcile(struct tv_arena *arena, const struct group *groups, size_t n_positions,
                           struct tv_error *err)
{
    TV_AUTO_FREE struct meeting *meetings = tv_alloc_zeroed(n_positions, sizeof *meetings);
    TV_NEED(meetings, err);
    for (enum family family = 0; family < N_FAMILIES; family++)
        attend(&groups[family], family, meetings);
    for (size_t i = 0; i < n_positions; i++)
        TV_NEED(decide(arena, &meetings[i]), err);
    for (enum family family = 0; family < N_FAMILIES; family++)
        adopt_text(&groups[family], meetings);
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
