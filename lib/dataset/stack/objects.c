/* An object that is null throughout one file is a plain column there. Beside a file that has its members, it
 * is no column: its nulls are read as those of one member, its heir. */
#include "column/objects.h"
#include "base/memory.h"
#include "dataset/stack/members.h"

/* What is known of one name of the stack. */
struct column {
    bool has_values;
    bool has_heir;
    size_t heir;
    size_t new_position;
};

static bool is_all_null(const struct tv_reader *reader, size_t column)
{
    if (!reader->is_text) return reader->schema->fields[column].type.id == TV_NULL;
    return reader->is_all_null && reader->is_all_null[column];
}

/* Makes a column the heir of the null objects around it, and gives it a path in which they may be null. */
static bool find_objects(struct tv_arena *arena, const struct tv_field *own, size_t position,
                         struct tv_name_index *names, struct column *columns)
{
    struct tv_field *const joint = &names->schema.fields[position];
    const size_t n_bytes = tv_path_holding_bytes(own->path, own->name);
    if (n_bytes == 0 || joint->path) return true;
    char *const path = tv_arena_text(arena, own->path, n_bytes);
    char *const object = tv_arena_text(arena, own->name, n_bytes);
    if (!path || !object) return false;
    for (size_t i = n_bytes; i-- > 0;) {
        if (path[i] == object[i]) continue;
        object[i] = '\0';
        const size_t null = tv_name_index_exact(names, object);
        if (null == TV_NO_COLUMN || columns[null].has_values) continue;
        if (!columns[null].has_heir) columns[null] = (struct column){.has_heir = true, .heir = position};
        path[i] = TV_PATH_NULLABLE_OBJECT;
        joint->path = path;
    }
    return true;
}

/* Whether a file has a flat column such as a.b beside its a, so that the two might share a position. */
static bool has_dotted_kin(const struct tv_schema *own, const char *name)
{
    const size_t n_bytes = strlen(name);
    for (size_t i = 0; i < own->n_fields; i++)
        if (strncmp(own->fields[i].name, name, n_bytes) == 0 && own->fields[i].name[n_bytes] == '.')
            return true;
    return false;
}

static bool renumber(const struct tv_stack *stack, struct tv_name_index *names, struct column *columns)
{
    TV_AUTO_NAME_INDEX struct tv_name_index old = *names;
    *names = (struct tv_name_index){0};
    for (size_t i = 0; i < old.schema.n_fields; i++) {
        columns[i].new_position = names->schema.n_fields;
        if (!columns[i].has_heir && !tv_name_index_add(names, &old.schema.fields[i])) return false;
    }
    for (const struct tv_stack_member *member = stack->members; member < stack->members + stack->n_members;
         member++) {
        for (size_t i = 0; i < member->opened.reader->schema->n_fields; i++) {
            const struct column *column = &columns[member->position[i]];
            while (column->has_heir) /* whose name is longer */
                column = &columns[column->heir];
            member->position[i] = column->new_position;
        }
    }
    return true;
}

bool tv_stack_drop_null_objects(const struct tv_stack *stack, struct tv_name_index *names)
{
    const struct tv_stack_member *const end = stack->members + stack->n_members;
    TV_AUTO_FREE struct column *columns = tv_alloc_zeroed(names->schema.n_fields, sizeof *columns);
    if (!columns) return false;
    size_t n_with_values = 0;
    for (const struct tv_stack_member *member = stack->members; member < end; member++) {
        for (size_t i = 0; i < member->opened.reader->schema->n_fields; i++) {
            if (columns[member->position[i]].has_values || is_all_null(member->opened.reader, i)) continue;
            columns[member->position[i]].has_values = true;
            n_with_values++;
        }
    }
    if (n_with_values == names->schema.n_fields) return true;
    for (const struct tv_stack_member *member = stack->members; member < end; member++) {
        const struct tv_schema *const own = member->opened.reader->schema;
        for (size_t i = 0; i < own->n_fields; i++)
            if (!find_objects(stack->arena, &own->fields[i], member->position[i], names, columns))
                return false;
    }
    for (const struct tv_stack_member *member = stack->members; member < end; member++) {
        const struct tv_schema *const own = member->opened.reader->schema;
        for (size_t i = 0; i < own->n_fields; i++) {
            struct column *const column = &columns[member->position[i]];
            column->has_heir = column->has_heir && !has_dotted_kin(own, own->fields[i].name);
        }
    }
    return renumber(stack, names, columns);
}
