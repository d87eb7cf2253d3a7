#include "render/plot/graph.h"

#include "base/memory.h"
#include "render/markup/escape.h"
#include "render/terminal/display.h"

/* In pixels. */
#define CHAR_WIDTH 8
#define BOX_HEIGHT 28
#define ROW_HEIGHT 48
#define EDGE_WIDTH 150
#define MARGIN 12

#define BROKEN_COLOUR "#d55e00"

/* In a label, a backslash starts an escape and an ampersand an entity. */
static void add_dot_text(struct tv_bytes *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\') tv_bytes_add_char(out, '\\');
        if (*text == '&')
            tv_bytes_add_text(out, "&amp;");
        else
            tv_bytes_add_char(out, (unsigned char)*text < ' ' ? '?' : *text);
    }
}

void tv_graph_draw_dot(struct tv_bytes *out, const struct tv_graph *graph)
{
    tv_bytes_add_text(out, "digraph {\n    rankdir=LR;\n    node [shape=box];\n");
    for (size_t i = 0; i < graph->n_nodes; i++) {
        tv_bytes_printf(out, "    n%zu [label=\"", i);
        add_dot_text(out, graph->names[i]);
        tv_bytes_add_text(out, "\"];\n");
    }
    for (const struct tv_graph_edge *edge = graph->edges; edge < graph->edges + graph->n_edges; edge++) {
        tv_bytes_printf(out, "    n%zu -> n%zu [label=\"", edge->from, edge->to);
        add_dot_text(out, edge->label);
        tv_bytes_add_text(out,
                          edge->is_broken ? "\", style=dashed, color=\"" BROKEN_COLOUR "\"];\n" : "\"];\n");
    }
    tv_bytes_add_text(out, "}\n");
}

/* A node stands in the column of its longest way to the end, counted from the right. */
struct box {
    size_t column;
    size_t x, y, width;
};

struct column {
    size_t n_boxes;
    size_t x, width;
};

static void lay_out(const struct tv_graph *graph, struct box *boxes, struct column *columns, size_t *width,
                    size_t *height)
{
    for (size_t i = graph->n_edges; i-- > 0;) {
        const struct tv_graph_edge *const edge = &graph->edges[i];
        boxes[edge->from].column = TV_MAX(boxes[edge->from].column, boxes[edge->to].column + 1);
    }
    for (size_t i = 0; i < graph->n_nodes; i++) {
        struct column *const column = &columns[boxes[i].column];
        /* Every other column is lowered, so that an edge that skips one runs between its boxes. */
        boxes[i].y = MARGIN + column->n_boxes++ * ROW_HEIGHT + boxes[i].column % 2 * ROW_HEIGHT / 2;
        boxes[i].width = (tv_display_width(graph->names[i], strlen(graph->names[i])) + 2) * CHAR_WIDTH;
        column->width = TV_MAX(column->width, boxes[i].width);
        *height = TV_MAX(*height, boxes[i].y + BOX_HEIGHT + MARGIN);
    }
    *width = MARGIN;
    for (size_t c = graph->n_nodes; c-- > 0;) {
        columns[c].x = *width;
        if (columns[c].n_boxes > 0) *width += columns[c].width + (c > 0 ? EDGE_WIDTH : MARGIN);
    }
    for (size_t i = 0; i < graph->n_nodes; i++) {
        boxes[i].x = columns[boxes[i].column].x;
        boxes[i].width = columns[boxes[i].column].width;
    }
}

static void add_svg_text(struct tv_bytes *out, size_t x, size_t y, const char *text)
{
    tv_bytes_printf(out, "<text x=\"%zu\" y=\"%zu\">", x, y);
    tv_markup_escape(out, text, strlen(text));
    tv_bytes_add_text(out, "</text>\n");
}

void tv_graph_draw_svg(struct tv_bytes *out, const struct tv_graph *graph)
{
    TV_AUTO_FREE struct box *boxes = tv_alloc_zeroed(graph->n_nodes, sizeof *boxes);
    TV_AUTO_FREE struct column *columns = tv_alloc_zeroed(graph->n_nodes, sizeof *columns);
    size_t width = 0, height = 0;
    out->failed |= !boxes || !columns;
    if (!boxes || !columns) return;
    lay_out(graph, boxes, columns, &width, &height);
    tv_bytes_printf(out,
                    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\" "
                    "font-family=\"monospace\" font-size=\"13\">\n<rect width=\"100%%\" height=\"100%%\" "
                    "fill=\"white\"/>\n",
                    width, height);
    for (const struct tv_graph_edge *edge = graph->edges; edge < graph->edges + graph->n_edges; edge++) {
        const struct box *const from = &boxes[edge->from], *const to = &boxes[edge->to];
        const size_t x = from->x + from->width, y = from->y + BOX_HEIGHT / 2;
        tv_bytes_printf(out,
                        "<path d=\"M%zu %zuH%zuL%zu %zuH%zum-6 -4l6 4l-6 4\" fill=\"none\" stroke=\"%s\"/>\n",
                        x, y, to->x - 4 * MARGIN, to->x - MARGIN, to->y + BOX_HEIGHT / 2, to->x,
                        edge->is_broken ? BROKEN_COLOUR "\" stroke-dasharray=\"4" : "gray");
        add_svg_text(out, x + CHAR_WIDTH / 2, y - CHAR_WIDTH / 2, edge->label);
    }
    for (size_t i = 0; i < graph->n_nodes; i++) {
        tv_bytes_printf(out,
                        "<rect x=\"%zu\" y=\"%zu\" width=\"%zu\" height=\"%d\" rx=\"4\" fill=\"white\" "
                        "stroke=\"black\"/>\n",
                        boxes[i].x, boxes[i].y, boxes[i].width, BOX_HEIGHT);
        add_svg_text(out, boxes[i].x + CHAR_WIDTH, boxes[i].y + 2 * BOX_HEIGHT / 3, graph->names[i]);
    }
    tv_bytes_add_text(out, "</svg>\n");
}
