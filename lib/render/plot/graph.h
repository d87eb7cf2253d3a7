/* Pictures of a graph without cycles, whose edges all lead towards one node. */
#ifndef TV_RENDER_PLOT_GRAPH_H
#define TV_RENDER_PLOT_GRAPH_H

#include "base/bytes.h"

struct tv_graph_edge {
    size_t from;
    size_t to;
    const char *label;
    bool is_broken;
};

/* An edge comes before those that leave its end. Texts are UTF-8. */
struct tv_graph {
    size_t n_nodes;
    const char *const *names;
    size_t n_edges;
    const struct tv_graph_edge *edges;
};

void tv_graph_draw_dot(struct tv_bytes *out, const struct tv_graph *graph);
void tv_graph_draw_svg(struct tv_bytes *out, const struct tv_graph *graph);

#endif
