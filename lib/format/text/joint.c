#include "format/text/joint.h"

#include "format/text/cause.h"

struct tv_joint_part {
    size_t position;
    struct tv_evidence evidence;
    struct tv_reading *reading;
    struct tv_joint_part *next;        /* of the same column */
    const struct tv_joint_part *model; /* the first of the files that settle the way in which it is read */
};

bool tv_joint_add(struct tv_joint_columns *joint, size_t position, const struct tv_evidence *evidence,
                  struct tv_reading *reading)
{
    if (!tv_reserve(&joint->parts, &joint->capacity, joint->count + 1, sizeof *joint->parts)) return false;
    joint->parts[joint->count++] = (struct tv_joint_part){position, *evidence, reading, NULL, NULL};
    return true;
}

void tv_joint_release(struct tv_joint_columns *joint)
{
    tv_free(joint->parts);
}

static bool is_dates(const struct tv_profile *profile)
{
    return profile->witnesses[TV_FIRST_VALUE].place && tv_profile_count_orders(profile) > 0;
}

/* Whether its values depend on a decimal mark or on the order of dates. */
static bool needs_way(const struct tv_joint_part *part)
{
    const struct tv_profile *const profile = part->evidence.profile;
    return is_dates(profile) || (profile->witnesses[TV_FIRST_MARKED].place &&
                                 tv_profile_allows_mark(profile, tv_profile_best_mark(profile)));
}

static bool settles_way(const struct tv_joint_part *part)
{
    const struct tv_profile *const profile = part->evidence.profile;
    if (!needs_way(part)) return false;
    if (is_dates(profile)) return tv_profile_count_orders(profile) == 1;
    return tv_profile_allows_mark(profile, 0) != tv_profile_allows_mark(profile, 1) ||
           (part->evidence.doubt == TV_POINT_IS_SHOWN && !tv_evidence_has_two_marks(&part->evidence));
}

static bool are_one_family(const struct tv_profile *a, const struct tv_profile *b)
{
    return is_dates(a) == is_dates(b) &&
           (!is_dates(a) || memcmp(&a->family, &b->family, sizeof a->family) == 0);
}

static bool read_alike(const struct tv_joint_part *a, const struct tv_joint_part *b)
{
    const struct tv_profile *const ours = a->evidence.profile, *const theirs = b->evidence.profile;
    return are_one_family(ours, theirs) &&
           (is_dates(ours) ? tv_profile_best_order(ours) == tv_profile_best_order(theirs)
                           : tv_profile_best_mark(ours) == tv_profile_best_mark(theirs));
}

/* The files that first settle some way, with each separator. There are few, however many files there are. */
struct models {
    const struct tv_joint_part **at;
    size_t count;
};

static void offer_model(struct models *models, struct tv_joint_part *part)
{
    part->model = part;
    for (size_t i = 0; i < models->count; i++) {
        if (!read_alike(models->at[i], part)) continue;
        part->model = models->at[i]->model;
        if (models->at[i]->evidence.separator == part->evidence.separator) return;
    }
    models->at[models->count++] = part;
}

/* A file that settles nothing is read as its siblings are, and else by the default. False if that leaves it
 * two readings. A decimal mark goes with a separator, so it says nothing for files with another. */
static bool find_model(struct models *models, struct tv_joint_part *part)
{
    const struct tv_evidence *const own = &part->evidence;
    bool has_seen_comma = false;
    for (size_t i = 0; i < models->count; i++) {
        const struct tv_joint_part *const other = models->at[i];
        if (!settles_way(other) || !are_one_family(other->evidence.profile, own->profile)) continue;
        has_seen_comma |= tv_profile_best_mark(other->evidence.profile) == 1;
        if (!is_dates(own->profile) && other->evidence.separator != own->separator) continue;
        if (part->model && part->model != other->model) return false;
        part->model = other->model;
    }
    if (part->model) return true;
    if (is_dates(own->profile) || tv_evidence_has_two_marks(own) || (has_seen_comma && own->separator == ';'))
        return false;
    offer_model(models, part);
    return true;
}

/* Decides the parts that have this model as if they were one, or with NULL all of them. */
static bool decide_as_one(struct tv_arena *arena, const struct tv_joint_part *first,
                          const struct tv_joint_part *model, const struct tv_joint_part *unsettled)
{
    while (model && first->model != model)
        first = first->next;
    struct tv_profile profile = *first->evidence.profile;
    struct tv_evidence evidence = first->evidence;
    evidence.profile = &profile;
    bool have_semicolons = true; /* all those with marks */
    for (const struct tv_joint_part *part = first; part; part = part->next) {
        if (model && part->model != model) continue;
        if (part != first) tv_profile_merge(&profile, part->evidence.profile);
        evidence.doubt = TV_MAX(evidence.doubt, part->evidence.doubt);
        evidence.is_partial |= part->evidence.is_partial;
        evidence.quotes_without_need |= part->evidence.quotes_without_need;
        evidence.json_kinds |= part->evidence.json_kinds;
        have_semicolons &= part->evidence.separator == ';' || !needs_way(part);
    }
    evidence.separator = have_semicolons ? ';' : (char)0;
    struct tv_reading joint;
    if (!tv_reading_decide(arena, &evidence, &joint)) return false;
    if (unsettled && !joint.is_declared && joint.field.text.kind != TV_TEXT_UNSETTLED) {
        const bool nullable = joint.field.nullable;
        joint = (struct tv_reading){
            .field = {.type.id = TV_STR, .nullable = nullable, .text.kind = TV_TEXT_UNSETTLED}};
        evidence = unsettled->evidence;
        evidence.doubt = TV_POINT_DOUBTFUL;
        if (!tv_text_find_cause(arena, &evidence, &joint.field.text)) return false;
        joint.field.text.hint =
            "read that file with its own --decimal or --type, and stack them with tv-bind";
    }
    for (const struct tv_joint_part *part = first; part; part = part->next) {
        if (model && part->model != model) continue;
        *part->reading = joint;
        part->reading->nulls_na &= part->evidence.profile->na_is_null;
    }
    return true;
}

/* Whether a file's values could share a column of numbers, or of dates, with those of the model. */
static bool goes_with(const struct tv_joint_part *part, const struct tv_joint_part *model)
{
    const struct tv_profile *const ours = part->evidence.profile, *const theirs = model->evidence.profile;
    if (!ours->witnesses[TV_FIRST_VALUE].place) return true;
    if (is_dates(theirs)) return is_dates(ours);
    return tv_profile_allows_mark(ours, tv_profile_best_mark(ours)) &&
           !ours->witnesses[TV_OTHER_UNIT].place &&
           (!ours->unit || !theirs->unit || ours->unit == theirs->unit);
}

/* `models` is empty, and has room for all the parts. */
static bool decide_column(struct tv_arena *arena, struct tv_joint_part *first, struct models models)
{
    for (struct tv_joint_part *part = first; part; part = part->next)
        if (settles_way(part)) offer_model(&models, part);
    const struct tv_joint_part *unsettled = NULL;
    bool differ = false, go_together = models.count > 0;
    for (struct tv_joint_part *part = first; part && go_together; part = part->next) {
        go_together = goes_with(part, models.at[0]);
        if (!part->model && needs_way(part) && !find_model(&models, part) && !unsettled) unsettled = part;
        if (!part->model) part->model = models.at[0];
        differ |= part->model != models.at[0];
    }
    if (!go_together || unsettled || !differ)
        return decide_as_one(arena, first, NULL, go_together ? unsettled : NULL);
    for (size_t i = 0; i < models.count; i++)
        if (models.at[i]->model == models.at[i] && !decide_as_one(arena, first, models.at[i], NULL))
            return false;
    return true;
}

bool tv_joint_decide(struct tv_joint_columns *joint, struct tv_arena *arena, size_t n_positions)
{
    TV_AUTO_FREE struct tv_joint_part **firsts = tv_alloc_zeroed(n_positions, sizeof *firsts);
    TV_AUTO_FREE const struct tv_joint_part **models = tv_alloc(joint->count, sizeof *models);
    if (!firsts || !models) return false;
    for (size_t i = joint->count; i-- > 0;) {
        joint->parts[i].next = firsts[joint->parts[i].position];
        firsts[joint->parts[i].position] = &joint->parts[i];
    }
    for (size_t position = 0; position < n_positions; position++)
        if (firsts[position] && !decide_column(arena, firsts[position], (struct models){models, 0}))
            return false;
    return true;
}
