/* A demand as words that each end in a NUL, as tv-stream(5) gives them. */
#include "base/backchannel.h"
#include "base/list.h"
#include "plan/bind.h"
#include "plan/demand.h"
#include "value/parse.h"

#include <inttypes.h>

/* More would cost a writer more time than they could save. */
#define MAX_EXPRESSIONS 64

static const struct {
    const char *word;
    size_t offset;
} flags[] = {
    {"no-history", offsetof(struct tv_demand, ignores_history)},
    {"no-origins", offsetof(struct tv_demand, ignores_origins)},
    {"no-nullable", offsetof(struct tv_demand, ignores_nullable)},
    {"restart", offsetof(struct tv_demand, can_restart)},
};

struct printer {
    struct tv_bytes *out;
    struct tv_arena arena;
    const struct tv_schema *table;
    size_t n_arguments;
};

/* Columns and values of --arg go by number, since the names of several tools may clash. */
static tv_status number_leaf(void *state, const struct tv_expr *node, const struct tv_expr **replacement,
                             struct tv_error *err)
{
    struct printer *const printer = state;
    struct tv_expr leaf = {node->kind, .value = node->value, .depth = 1};
    if (node->kind == TV_EXPR_COLUMN) {
        leaf.text =
            tv_arena_printf(&printer->arena, "c%zu", tv_schema_place(printer->table, node->column->id) + 1);
    } else if (node->kind == TV_EXPR_ARGUMENT) {
        leaf.text = tv_arena_printf(&printer->arena, "a%zu", ++printer->n_arguments);
        tv_bytes_printf(printer->out, "arg a%zu=%s%c", printer->n_arguments, node->value, '\0');
    } else {
        return TV_OK;
    }
    TV_NEED(leaf.text && (*replacement = tv_arena_copy(&printer->arena, &leaf, 1, sizeof leaf)), err);
    return TV_OK;
}

static tv_status print_expr(struct printer *printer, const char *kind, const struct tv_expr *expr,
                            struct tv_error *err)
{
    TV_TRY(tv_expr_rewrite(&printer->arena, expr, number_leaf, printer, &expr, err));
    tv_bytes_printf(printer->out, "%s ", kind);
    tv_expr_print(printer->out, expr);
    tv_bytes_add_char(printer->out, '\0');
    return TV_OK;
}

static tv_status print_rows(struct printer *printer, const struct tv_row_demand *rows, struct tv_error *err)
{
    for (size_t i = 0; i < rows->conditions.count; i++)
        TV_TRY(print_expr(printer, "where", rows->conditions.at[i], err));
    for (size_t i = 0; i < rows->keys.count; i++)
        TV_TRY(print_expr(printer, "by", rows->keys.at[i].expr, err));
    for (size_t i = 0; i < rows->order.count; i++)
        TV_TRY(
            print_expr(printer, rows->order.at[i].descending ? "desc" : "asc", rows->order.at[i].expr, err));
    if (rows->n_kept.given) tv_bytes_printf(printer->out, "limit %" PRIu64 "%c", rows->n_kept.value, '\0');
    return TV_OK;
}

tv_status tv_demand_print(struct tv_bytes *out, const struct tv_demand *demand, const struct tv_schema *table,
                          struct tv_error *err)
{
    for (size_t i = 0; i < TV_COUNT(flags); i++)
        if (*((const bool *)demand + flags[i].offset))
            tv_bytes_add(out, flags[i].word, strlen(flags[i].word) + 1);
    if (demand->columns) {
        tv_bytes_add_text(out, "columns ");
        for (size_t i = 0, n_wanted = 0; i < table->n_fields; i++) {
            const bool is_wanted = n_wanted < demand->columns->n_fields &&
                                   demand->columns->fields[n_wanted].id == table->fields[i].id;
            tv_bytes_add_char(out, is_wanted ? '1' : '0');
            n_wanted += is_wanted;
        }
        tv_bytes_add_char(out, '\0');
    }
    const size_t size_without_rows = out->size;
    struct printer printer = {out, .table = table};
    const tv_status status = print_rows(&printer, &demand->rows, err);
    tv_arena_release(&printer.arena);
    TV_NEED(!out->failed, err);
    if (out->size > TV_MAX_MESSAGE_BYTES) out->size = size_without_rows;
    return status;
}

struct parser {
    struct tv_plan *plan;
    const struct tv_schema *table;
    struct tv_demand *demand;
    struct tv_strings arguments;
    size_t n_expressions;
};

static tv_status refuse(struct tv_error *err)
{
    return tv_signal(err, TV_ENOUGH);
}

static tv_status bind_leaf(void *state, const struct tv_expr *node, const struct tv_expr **replacement,
                           struct tv_error *err)
{
    const struct parser *const parser = state;
    if (node->kind != TV_EXPR_COLUMN) return TV_OK;
    int64_t number = 0;
    if (node->text[0] != 'c' || !tv_parse_int(node->text + 1, strlen(node->text + 1), &number) ||
        number < 1 || (uint64_t)number > parser->table->n_fields)
        return refuse(err);
    TV_NEED(*replacement = tv_expr_column(parser->plan->arena, &parser->table->fields[number - 1]), err);
    return TV_OK;
}

static tv_status parse_expr(struct parser *parser, const char *text, const struct tv_expr **out,
                            struct tv_error *err)
{
    struct tv_arena *const arena = parser->plan->arena;
    if (++parser->n_expressions > MAX_EXPRESSIONS) return refuse(err);
    TV_TRY(tv_expr_parse(arena, text, &(struct tv_arguments){parser->arguments.count, parser->arguments.at},
                         out, err));
    TV_TRY(tv_expr_rewrite(arena, *out, bind_leaf, parser, out, err));
    struct tv_field type;
    return tv_expr_is_row_local(*out) ? tv_plan_type(parser->plan, *out, &type, err) : refuse(err);
}

static tv_status parse_columns(struct parser *parser, const char *digits, struct tv_error *err)
{
    const struct tv_schema *const table = parser->table;
    if (parser->demand->columns || strspn(digits, "01") != table->n_fields || digits[table->n_fields])
        return refuse(err);
    struct tv_schema *const columns = tv_schema_new(parser->plan->arena, table->n_fields);
    TV_NEED(parser->demand->columns = columns, err);
    for (size_t i = 0; i < table->n_fields; i++)
        if (digits[i] == '1') tv_schema_add(columns, &table->fields[i]);
    return TV_OK;
}

static tv_status parse_argument(struct parser *parser, const char *text, struct tv_error *err)
{
    if (!strchr(text, '=') || parser->arguments.count == MAX_EXPRESSIONS * MAX_EXPRESSIONS)
        return refuse(err);
    TV_NEED(TV_PUSH(parser->plan->arena, parser->arguments, text), err);
    return TV_OK;
}

/* A row on which a condition fails is kept, for the reader to fail on. So no later step may drop it, or count
 * it. */
static tv_status parse_condition(struct parser *parser, const char *text, struct tv_error *err)
{
    const struct tv_expr *condition = NULL;
    TV_TRY(parse_expr(parser, text, &condition, err));
    TV_NEED(TV_PUSH(parser->plan->arena, parser->demand->rows.conditions, condition), err);
    return tv_expr_can_fail(condition) ? refuse(err) : TV_OK;
}

static tv_status parse_key(struct parser *parser, const char *text, struct tv_terms *keys, bool descending,
                           struct tv_error *err)
{
    const struct tv_expr *key = NULL;
    TV_TRY(parse_expr(parser, text, &key, err));
    if (tv_expr_can_fail(key)) return refuse(err);
    TV_TRY(tv_terms_add_key(parser->plan, keys, key->text, key, err));
    keys->at[keys->count - 1].descending = descending;
    return TV_OK;
}

/* It comes last, so that a demand that is cut short has none. */
static tv_status parse_limit(struct parser *parser, const char *text, struct tv_error *err)
{
    struct tv_row_demand *const rows = &parser->demand->rows;
    int64_t count = 0;
    if (tv_parse_int(text, strlen(text), &count) && count >= 0 &&
        (rows->keys.count == 0 || rows->order.count == 0))
        rows->n_kept = (struct tv_count){true, (uint64_t)count};
    return refuse(err);
}

static tv_status parse_word(struct parser *parser, char *word, struct tv_error *err)
{
    struct tv_row_demand *const rows = &parser->demand->rows;
    const char *rest = word;
    const char *const kind = strsep((char **)&rest, " ");
    for (size_t i = 0; i < TV_COUNT(flags); i++) {
        if (strcmp(kind, flags[i].word) != 0) continue;
        *((bool *)parser->demand + flags[i].offset) = true;
        return TV_OK;
    }
    if (rest && strcmp(kind, "columns") == 0) return parse_columns(parser, rest, err);
    if (!rest || !parser->demand->ignores_history) return refuse(err);
    if (strcmp(kind, "arg") == 0) return parse_argument(parser, rest, err);
    if (strcmp(kind, "where") == 0) return parse_condition(parser, rest, err);
    if (strcmp(kind, "by") == 0) return parse_key(parser, rest, &rows->keys, false, err);
    if (strcmp(kind, "asc") == 0 || strcmp(kind, "desc") == 0)
        return parse_key(parser, rest, &rows->order, kind[0] == 'd', err);
    return strcmp(kind, "limit") == 0 ? parse_limit(parser, rest, err) : refuse(err);
}

tv_status tv_demand_parse(struct tv_plan *plan, const struct tv_bytes *message, const struct tv_schema *table,
                          struct tv_demand *out, struct tv_error *err)
{
    *out = (struct tv_demand){0};
    struct parser parser = {plan, table, .demand = out};
    char *word = tv_arena_copy(plan->arena, message->data, message->size, 1);
    TV_NEED(word, err);
    for (char *const end = word + message->size, *stop = NULL;
         (stop = memchr(word, '\0', (size_t)(end - word))); word = stop + 1) {
        const tv_status status = parse_word(&parser, word, err);
        if (status != TV_OK) return status == TV_ERR_MEMORY ? status : TV_OK;
    }
    return TV_OK;
}
