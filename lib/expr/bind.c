#include "expr/literal.h"

/* `between` and `in` use an argument more than once, so nesting them multiplies the work. */
#define MAX_NODES ((size_t)10000000)

struct tv_bound *tv_bound_new_call(struct tv_arena *arena, const struct tv_expr *expr,
                                   const struct tv_bound *const *args, size_t n_args)
{
    struct tv_bound call = {.kind = TV_BOUND_CALL, .expr = expr, .n_args = n_args};
    call.args = (const struct tv_bound **)tv_arena_copy(arena, (const void *)args, n_args, sizeof *args);
    return call.args ? tv_arena_copy(arena, &call, 1, sizeof call) : NULL;
}

/* A NULL cell makes it null. */
static tv_status become_constant(struct tv_arena *arena, struct tv_bound *call, const union tv_cell *cell,
                                 struct tv_error *err)
{
    struct tv_bound *const constant = tv_bound_new_constant(arena, call->expr, &call->field.type, cell);
    TV_NEED(constant, err);
    if (cell && tv_type_storage(&call->field.type) == TV_STORE_STR)
        TV_NEED(tv_str_own(&constant->cell.str, arena), err);
    constant->field.spelling = call->field.spelling;
    constant->field.text.list = call->field.text.list;
    constant->reads_void = call->reads_void;
    *call = *constant;
    return TV_OK;
}

static tv_status fold(struct tv_arena *arena, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_scope one_row = {.n_rows = 1};
    TV_AUTO_VECTOR struct tv_vector *value = NULL;
    const tv_status status = tv_scope_evaluate(call, &one_row, &value, err);
    /* A call that fails stays, and will fail again if a row reaches it. */
    if (status != TV_OK) return status == TV_ERR_MEMORY ? status : TV_OK;
    union tv_cell cell = {.i128 = 0};
    return become_constant(arena, call, tv_vector_get(value, 0, &cell) ? &cell : NULL, err);
}

tv_status tv_bound_finish(struct tv_arena *arena, struct tv_bound *call, struct tv_error *err)
{
    static atomic_uint_fast64_t n_ids;
    if (call->kind != TV_BOUND_CALL) return TV_OK;
    call->id = atomic_fetch_add(&n_ids, 1) + 1;
    call->column = TV_NO_COLUMN;
    call->n_nodes = 1;
    bool is_null = call->field.type.id == TV_NULL;
    for (size_t i = 0; i < call->n_args; i++) {
        const struct tv_bound *const arg = call->args[i];
        if (arg->column != TV_NO_COLUMN && arg->column != call->column)
            call->column = call->column == TV_NO_COLUMN ? arg->column : TV_MANY_COLUMNS;
        call->n_nodes += arg->n_nodes;
        call->can_fail |= arg->can_fail;
        call->reads_void |= arg->reads_void;
        is_null |= !call->evaluate && tv_bound_is_null(arg);
    }
    if (call->n_nodes > MAX_NODES)
        return tv_fail(err, TV_ERR_CAPACITY, "the expression takes more than %zu steps a row", MAX_NODES);
    if (is_null) return become_constant(arena, call, NULL, err);
    return call->column == TV_NO_COLUMN ? fold(arena, call, err) : TV_OK;
}

static tv_status apply(const struct tv_binder *binder, const struct tv_expr *expr,
                       const struct tv_function *function, const struct tv_bound *const *args, size_t n_args,
                       const struct tv_bound **out, struct tv_error *err)
{
    const struct tv_scalar_class *const class = function->implementation;
    struct tv_bound *const call = tv_bound_new_call(binder->arena, expr, args, n_args);
    TV_NEED(call, err);
    call->field = (struct tv_field){.type.id = class->result, .nullable = class->makes_nulls};
    call->can_fail = function->traits & TV_CAN_FAIL;
    call->variant = function->variant;
    call->kernel = class->kernel;
    call->evaluate = class->evaluate;

    bool has_null = false;
    const char *letter = class->takes;
    for (size_t i = 0; i < n_args; i++) {
        TV_TRY(tv_bound_expect(binder->arena, expr, &call->args[i], *letter, err));
        letter += letter[1] != '\0';
        call->field.nullable |= call->args[i]->field.nullable;
        has_null |= tv_bound_is_null(call->args[i]);
    }
    if (class->bind && (class->evaluate || !has_null)) TV_TRY(class->bind(binder, call, err));
    *out = call;
    return tv_bound_finish(binder->arena, call, err);
}

tv_status tv_bind_function(const struct tv_binder *binder, const struct tv_expr *call, const char *name,
                           const struct tv_bound *const *args, size_t n_args, const struct tv_bound **out,
                           struct tv_error *err)
{
    return apply(binder, call, tv_function_named(name, n_args), args, n_args, out, err);
}

tv_status tv_bind_as(const struct tv_binder *binder, struct tv_bound *call, const char *name,
                     const struct tv_bound *const *args, size_t n_args, struct tv_error *err)
{
    const struct tv_bound *other = NULL;
    TV_TRY(tv_bind_function(binder, call->expr, name, args, n_args, &other, err));
    *call = *other;
    return TV_OK;
}

static tv_status raise_mismatch(const struct tv_bound *bound, const struct tv_scope *scope,
                                struct tv_vector **out, struct tv_error *err)
{
    *out = NULL;
    *err = *(const struct tv_error *)bound->data;
    err->row = tv_scope_row(scope, 0);
    return err->status;
}

/* A column of type null may stand for one of any type, and then a type found with its help is only a guess,
 * as in coalesce(day, "2024-01-01") + 1. So a mismatch with such a type waits for a row. */
static tv_status defer_mismatch(struct tv_arena *arena, const struct tv_expr *expr,
                                const struct tv_bound *const *args, size_t n_args,
                                const struct tv_bound **out, struct tv_error *err)
{
    bool guessed = false;
    for (size_t i = 0; i < n_args; i++)
        guessed |= args[i]->reads_void && args[i]->field.type.id != TV_NULL;
    if (!guessed) return TV_ERR_TYPE_MISMATCH;
    const struct tv_bound deferred = {.kind = TV_BOUND_CALL,
                                      .expr = expr,
                                      .field.nullable = true,
                                      .column = TV_MANY_COLUMNS,
                                      .can_fail = true,
                                      .data = tv_arena_copy(arena, err, 1, sizeof *err),
                                      .evaluate = raise_mismatch};
    *out = tv_arena_copy(arena, &deferred, 1, sizeof deferred);
    TV_NEED(deferred.data && *out, err);
    return TV_OK;
}

static tv_status bind_column(struct tv_arena *arena, const struct tv_expr *expr,
                             const struct tv_lookup *columns, const struct tv_bound **out,
                             struct tv_error *err)
{
    const struct tv_schema *const schema = columns->schema;
    struct tv_bound column = {.kind = TV_BOUND_COLUMN, .expr = expr, .n_nodes = 1};
    column.column =
        expr->column ? tv_lookup_place(columns, expr->column->id) : tv_lookup_name(columns, expr->text);
    if (column.column == TV_NO_COLUMN && !expr->column)
        TV_TRY(tv_schema_find(schema, expr->text, &column.column, err));
    if (column.column == TV_NO_COLUMN)
        return tv_fail(err, TV_ERR_COLUMN_NOT_FOUND, "no column %s", tv_quote_text(expr->text).text);
    column.field = schema->fields[column.column];
    column.field.id = 0; /* what is computed from it is another column */
    column.reads_void = column.field.type.id == TV_NULL;
    *out = tv_arena_copy(arena, &column, 1, sizeof column);
    TV_NEED(*out, err);
    return TV_OK;
}

static tv_status fail_not_scalar(const struct tv_expr *expr, struct tv_error *err)
{
    const bool is_aggregate = expr->function->kind == TV_AGGREGATE;
    tv_fail(err, TV_ERR_USAGE, "%s is %s, which cannot stand here", tv_expr_brief(expr).text,
            is_aggregate ? "an aggregate" : "a window function");
    return tv_hint(err, "it may stand in %stv-mutate or tv-filter", is_aggregate ? "tv-group, " : "");
}

static tv_status bind_tree(const struct tv_binder *binder, const struct tv_expr *expr,
                           const struct tv_lookup *columns, const struct tv_bound **out, struct tv_error *err)
{
    if (expr->kind == TV_EXPR_COLUMN) return bind_column(binder->arena, expr, columns, out, err);
    if (expr->kind != TV_EXPR_CALL || (tv_expr_is_call(expr, "neg") && expr->args[0]->kind == TV_EXPR_NUMBER))
        return tv_bind_literal(binder->arena, expr, out, err);
    if (expr->function->kind != TV_SCALAR) return fail_not_scalar(expr, err);

    TV_AUTO_FREE const struct tv_bound **args =
        (const struct tv_bound **)tv_alloc(expr->n_args, sizeof *args);
    TV_NEED(args, err);
    const struct tv_bound *deferred = NULL;
    for (size_t i = 0; i < expr->n_args; i++) {
        TV_TRY(bind_tree(binder, expr->args[i], columns, &args[i], err));
        if (!deferred && args[i]->evaluate == raise_mismatch) deferred = args[i];
    }
    if (deferred) {
        *out = deferred;
        return TV_OK;
    }
    const tv_status status = apply(binder, expr, expr->function, args, expr->n_args, out, err);
    if (status != TV_ERR_TYPE_MISMATCH) return status;
    return defer_mismatch(binder->arena, expr, args, expr->n_args, out, err);
}

tv_status tv_bind(struct tv_context *context, struct tv_arena *arena, const struct tv_expr *expr,
                  const struct tv_schema *schema, const struct tv_bound **out, struct tv_error *err)
{
    return tv_bind_in(context, arena, expr, &(struct tv_lookup){.schema = schema}, out, err);
}

tv_status tv_bind_in(struct tv_context *context, struct tv_arena *arena, const struct tv_expr *expr,
                     const struct tv_lookup *columns, const struct tv_bound **out, struct tv_error *err)
{
    const struct tv_binder binder = {context, arena};
    TV_TRY(bind_tree(&binder, expr, columns, out, err));
    if (expr->kind == TV_EXPR_COLUMN) return TV_OK;

    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_expr_print(&text, expr);
    const char *const name = tv_bytes_keep(&text, arena);
    struct tv_bound *const named = tv_arena_copy(arena, *out, 1, sizeof *named);
    TV_NEED(name && named, err);
    named->field.name = named->field.origin = name;
    *out = named;
    return TV_OK;
}

tv_status tv_bind_predicate(struct tv_context *context, struct tv_arena *arena, const struct tv_expr *expr,
                            const struct tv_schema *schema, const struct tv_bound **out, struct tv_error *err)
{
    TV_TRY(tv_bind(context, arena, expr, schema, out, err));
    TV_TRY(tv_bound_use(arena, out, TV_USE_VALUE, err));
    const enum tv_type_id id = (*out)->field.type.id;
    if (id == TV_BOOL || id == TV_NULL) return TV_OK;
    tv_fail(err, TV_ERR_PREDICATE_NOT_BOOL, "the condition %s is %s, not bool", tv_expr_brief(expr).text,
            tv_type_name(id));
    if (expr->kind == TV_EXPR_TEXT) return tv_hint(err, "the condition has one pair of quotes too many");
    return tv_hint(
        err,
        "compare it with something, and quote the whole condition so that the shell leaves < and > alone");
}

const struct tv_field *tv_bound_field(const struct tv_bound *bound)
{
    return &bound->field;
}

size_t tv_bound_column(const struct tv_bound *bound)
{
    return bound->kind == TV_BOUND_COLUMN ? bound->column : TV_NO_COLUMN;
}

bool tv_bound_constant(const struct tv_bound *bound, const union tv_cell **cell)
{
    if (bound->kind != TV_BOUND_CONSTANT) return false;
    *cell = bound->field.nullable ? NULL : &bound->cell;
    return true;
}

size_t tv_bound_zone_tests(const struct tv_bound *predicate, struct tv_zone_test *tests, size_t capacity)
{
    const size_t n_tests = TV_MIN(predicate->n_zone_tests, capacity);
    for (size_t i = 0; i < n_tests; i++)
        tests[i] = predicate->zone_tests[i];
    return n_tests;
}
