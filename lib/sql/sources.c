/* The inputs of a query, and their several uses. */
#include "plan/rewrite.h"
#include "sql/lower.h"

#include <sys/stat.h>

static bool is_read_again_cheaply(const struct tv_node *node)
{
    return node->class == &tv_read_node && !((const struct tv_read_spec *)node->spec)->reader &&
           tv_node_reads_files(node);
}

/* Bytes for each column stand in for rows. What cannot be measured may be endless. */
static uint64_t guess_size(const struct tv_node *node, size_t n_columns)
{
    if (!is_read_again_cheaply(node)) return UINT64_MAX;
    const struct tv_read_spec *const read = node->spec;
    uint64_t n_bytes = 0;
    for (size_t i = 0; i < read->paths.count; i++) {
        struct stat status;
        if (stat(read->paths.at[i], &status) == 0) n_bytes += (uint64_t)status.st_size;
    }
    return n_bytes / TV_MAX(n_columns, 1);
}

/* The node's place among the sources, or their count. */
static size_t find_source(const struct tv_sql *sql, const struct tv_node *node)
{
    size_t source = 0;
    while (source < sql->sources.count && sql->sources.at[source] != node)
        source++;
    return source;
}

tv_status tv_sql_open(struct tv_sql *sql, const struct tv_sql_from *from, struct tv_sql_table *out)
{
    const struct tv_sql_request *const request = sql->request;
    *out = (struct tv_sql_table){0};
    const tv_status status =
        request->open(request->state, from->name, from->kind == TV_SQL_FILE, &out->node, sql->err);
    if (status != TV_OK) return status == TV_ERR_USAGE ? tv_sql_point(sql, from->at) : status;
    if (find_source(sql, out->node) == sql->sources.count)
        TV_NEED(TV_PUSH(sql->arena, sql->sources, out->node), sql->err);
    const struct tv_schema *schema = NULL;
    TV_TRY(tv_plan_names(request->plan, out->node, &schema, sql->err));
    for (size_t i = 0; i < schema->n_fields; i++)
        TV_NEED(TV_PUSH(sql->arena, out->names, schema->fields[i].name), sql->err);
    out->size = guess_size(out->node, schema->n_fields);
    return TV_OK;
}

struct uses {
    size_t n_all;
    size_t n_separated;
    struct tv_sql_kept *kept;
};

/* Gives up once the tree would be past the limit, which building it then reports. */
static void count_uses(const struct tv_sql *sql, const struct tv_node *node, struct uses *uses,
                       size_t *n_nodes)
{
    const size_t source = find_source(sql, node);
    if (source < sql->sources.count) {
        uses[source].n_all++;
        return;
    }
    ++*n_nodes;
    for (size_t i = 0; i < node->n_inputs && *n_nodes <= TV_SQL_MAX_NODES; i++)
        count_uses(sql, node->inputs[i], uses, n_nodes);
}

static tv_status separate_source(struct tv_sql *sql, struct uses *uses, const struct tv_node **node)
{
    const bool is_first = uses->n_separated++ == 0;
    if (is_read_again_cheaply(*node))
        return is_first ? TV_OK
                        : tv_sql_node(sql, &tv_read_node, (*node)->spec, sizeof(struct tv_read_spec), NULL, 0,
                                      node);
    if (uses->n_all == 1) return TV_OK;
    if (!is_first)
        return tv_sql_node(sql, &tv_sql_replay_node, (void *)&uses->kept, sizeof(void *), NULL, 0, node);
    TV_NEED(uses->kept = TV_NEW(sql->arena, struct tv_sql_kept), sql->err);
    TV_TRY(tv_plan_names(sql->request->plan, *node, &uses->kept->names, sql->err));
    return tv_sql_node(sql, &tv_sql_keep_node, (void *)&uses->kept, sizeof(void *), node, 1, node);
}

/* Goes through the inputs in the order in which a run builds them. */
static tv_status separate(struct tv_sql *sql, struct uses *uses, const struct tv_node **node)
{
    const struct tv_node *const shared = *node;
    const size_t source = find_source(sql, shared);
    if (source < sql->sources.count) return separate_source(sql, &uses[source], node);
    const struct tv_node *inputs[2];
    for (size_t i = 0; i < shared->n_inputs; i++) {
        inputs[i] = shared->inputs[i];
        TV_TRY(separate(sql, uses, &inputs[i]));
    }
    return tv_sql_node(sql, shared->class, shared->spec, 0, inputs, shared->n_inputs, node);
}

tv_status tv_sql_separate_uses(struct tv_sql *sql, const struct tv_node **root)
{
    struct uses *const uses = tv_arena_array(sql->arena, sql->sources.count, sizeof *uses);
    TV_NEED(uses, sql->err);
    size_t n_nodes = 0;
    count_uses(sql, *root, uses, &n_nodes);
    sql->n_nodes = 0;
    return separate(sql, uses, root);
}
