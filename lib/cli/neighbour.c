#include "cli/neighbour.h"

#include "base/backchannel.h"
#include "base/parallel.h"
#include "dataset/pipe.h"
#include "format/stream/stream.h"
#include "plan/compute.h"

#include <unistd.h>

/* The reader may wait for an input that comes only after this output. This is longer than it waits for its
 * own reader. */
#define DEMAND_MILLISECONDS 3000

tv_status tv_hear_demand(struct tv_plan *plan, struct tv_output *output, const struct tv_schema *table,
                         struct tv_demand *out, struct tv_error *err)
{
    *out = (struct tv_demand){0};
    TV_AUTO_BYTES struct tv_bytes names = {0};
    TV_AUTO_BYTES struct tv_bytes answer = {0};
    tv_names_message(&names, plan->context, table);
    TV_NEED(!names.failed, err);
    int backchannel = -1;
    TV_TRY(tv_stream_greet(output, &backchannel, err));
    if (backchannel < 0) return TV_OK;
    enum tv_delivery delivery = tv_backchannel_send(backchannel, &names, DEMAND_MILLISECONDS);
    if (delivery == TV_DELIVERED)
        delivery = tv_backchannel_receive(backchannel, &answer, DEMAND_MILLISECONDS);
    close(backchannel);
    TV_NEED(!answer.failed, err);
    if (delivery == TV_PEER_LEFT) return tv_signal(err, TV_OUTPUT_CLOSED);
    tv_share_cores();
    return tv_demand_parse(plan, &answer, table, out, err);
}

tv_status tv_flow_pad(const struct tv_exec *exec, struct tv_flow **flow, const struct tv_schema *table,
                      struct tv_error *err)
{
    if ((*flow)->schema->n_fields == table->n_fields) return TV_OK;
    const size_t *const places = tv_schema_places(exec->arena, (*flow)->schema, table);
    TV_NEED(places, err);
    TV_TRY(tv_flow_pick(exec, flow, (struct tv_columns){table->n_fields, places}, NULL, err));
    return tv_flow_label(exec, flow, 0, table, err);
}
