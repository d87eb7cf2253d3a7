#include "format/text/joint.h"

#include "column/text_facts.h"

struct tv_joint_part {
    size_t position;
    struct tv_evidence evidence;
    struct tv_reading *reading;
    const struct tv_joint_part *next; /* of the same column */
};

bool tv_joint_add(struct tv_joint_columns *joint, size_t position, const struct tv_evidence *evidence,
                  struct tv_reading *reading)
{
    if (!tv_reserve(&joint->parts, &joint->capacity, joint->count + 1, sizeof *joint->parts)) return false;
    joint->parts[joint->count++] = (struct tv_joint_part){position, *evidence, reading, NULL};
    return true;
}

void tv_joint_release(struct tv_joint_columns *joint)
{
    tv_free(joint->parts);
}

enum family { NO_VALUES, NUMBERS, DATES, OTHERS };

static enum family family_of(const struct tv_reading *reading)
{
    const struct tv_type type = tv_field_of_values(&reading->field).type;
    if (type.id == TV_NULL) return NO_VALUES;
    if (tv_field_text_kind(&reading->field) == TV_TEXT_RANKED) return OTHERS;
    return tv_type_is_number(&type) ? NUMBERS : type.id == TV_DATE || type.id == TV_TIME ? DATES : OTHERS;
}

static bool settles_its_way(const struct tv_joint_part *part)
{
    const enum family family = family_of(part->reading);
    return family == DATES || (family == NUMBERS && part->evidence.profile->witnesses[TV_FIRST_MARKED].place);
}

static bool read_alike(const struct tv_joint_part *a, const struct tv_joint_part *b)
{
    const struct tv_stamp_family *const ours = &a->evidence.profile->family, *const theirs =
                                                                                 &b->evidence.profile->family;
    return a->reading->decimal_mark == b->reading->decimal_mark && a->reading->order == b->reading->order &&
           memcmp(ours, theirs, sizeof *ours) == 0;
}

/* Text in which each file meant something else has no one reading, and so no order. */
static bool refuse_reading(struct tv_arena *arena, const struct tv_joint_part *first,
                           const struct tv_joint_part *odd, struct tv_reading *out)
{
    const uint64_t place = odd->evidence.profile->witnesses[TV_FIRST_VALUE].place;
    out->field = (struct tv_field){.type.id = TV_STR, .nullable = out->field.nullable};
    out->field.text.kind = TV_TEXT_UNORDERED;
    out->field.text.hint = "read each file with its own --decimal or --type, and stack them with tv-bind";
    out->field.text.cause =
        tv_arena_printf(arena, "the files write it in different ways, and %s does not show which",
                        first->evidence.inputs[place >> TV_PLACE_LINE_BITS]);
    return out->field.text.cause != NULL;
}

static bool decide_as_one(struct tv_arena *arena, const struct tv_joint_part *first, struct tv_reading *out)
{
    struct tv_profile profile = *first->evidence.profile;
    struct tv_evidence evidence = first->evidence;
    evidence.profile = &profile;
    for (const struct tv_joint_part *part = first->next; part; part = part->next) {
        tv_profile_merge(&profile, part->evidence.profile);
        evidence.doubt = TV_MAX(evidence.doubt, part->evidence.doubt);
        evidence.is_partial |= part->evidence.is_partial;
        evidence.comma_is_decimal |= part->evidence.comma_is_decimal;
        evidence.quotes_without_need |= part->evidence.quotes_without_need;
        evidence.json_kinds |= part->evidence.json_kinds;
    }
    return tv_reading_decide(arena, &evidence, out);
}

static bool decide_column(struct tv_arena *arena, const struct tv_joint_part *first)
{
    const struct tv_joint_part *settled = NULL, *unsettled = NULL;
    bool differ = false, are_one_family = true;
    for (const struct tv_joint_part *part = first; part; part = part->next) {
        struct tv_evidence alone = part->evidence;
        alone.inputs = NULL;
        if (!tv_reading_decide(arena, &alone, part->reading)) return false;
        if (family_of(part->reading) == OTHERS && !unsettled) unsettled = part;
        if (!settles_its_way(part)) continue;
        differ |= settled && !read_alike(settled, part);
        if (!settled) settled = part;
    }
    for (const struct tv_joint_part *part = first; differ && part; part = part->next)
        are_one_family &=
            family_of(part->reading) == NO_VALUES || family_of(part->reading) == family_of(settled->reading);
    if (differ && are_one_family) return true;

    struct tv_reading joint;
    if (!decide_as_one(arena, first, &joint)) return false;
    if (differ && unsettled && !joint.is_declared && family_of(&joint) != OTHERS &&
        !refuse_reading(arena, first, unsettled, &joint))
        return false;
    for (const struct tv_joint_part *part = first; part; part = part->next) {
        *part->reading = joint;
        part->reading->nulls_na &= part->evidence.profile->na_is_null;
    }
    return true;
}

bool tv_joint_decide(struct tv_joint_columns *joint, struct tv_arena *arena, size_t n_positions)
{
    TV_AUTO_FREE const struct tv_joint_part **firsts = tv_alloc_zeroed(n_positions, sizeof *firsts);
    if (!firsts) return false;
    for (size_t i = joint->count; i-- > 0;) {
        joint->parts[i].next = firsts[joint->parts[i].position];
        firsts[joint->parts[i].position] = &joint->parts[i];
    }
    for (size_t position = 0; position < n_positions; position++)
        if (firsts[position] && !decide_column(arena, firsts[position])) return false;
    return true;
}
