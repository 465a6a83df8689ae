/* ggml's softmax operator on one thread, through its public API. */
#include <ggml-cpu.h>
#include <ggml.h>
#include <stdlib.h>

#include "peers.h"

typedef struct softmax_graph {
    struct ggml_tensor *input;
    struct ggml_tensor *output;
    struct ggml_cgraph *graph;
    struct ggml_cplan plan;
} softmax_graph;

static void run_softmax(void *opened, void *row) {
    softmax_graph *self = opened;
    self->input->data = self->output->data = row;
    if (ggml_graph_compute(self->graph, &self->plan) != GGML_STATUS_SUCCESS)
        die("ggml's softmax failed");
}

double time_ggml_softmax(const workload *work) {
    const size_t room = 2 * ggml_tensor_overhead() + ggml_graph_overhead();
    struct ggml_context *context = ggml_init((struct ggml_init_params){room, NULL, true});
    struct ggml_threadpool_params one_thread = ggml_threadpool_params_default(1);
    struct ggml_threadpool *pool = ggml_threadpool_new(&one_thread);

    softmax_graph self = {.input = ggml_new_tensor_1d(context, GGML_TYPE_F32, work->n_vocab)};
    self.output = ggml_soft_max_inplace(context, self.input);
    self.graph = ggml_new_graph(context);
    ggml_build_forward_expand(self.graph, self.output);
    self.plan = ggml_graph_plan(self.graph, 1, pool);
    self.plan.work_data = NEW_ARRAY(uint8_t, self.plan.work_size);

    const timed_task task = {.self = &self, .run = run_softmax};
    const double time = time_task(&task, work->row, row_size(work), work->n_positions);
    free(self.plan.work_data);
    ggml_threadpool_free(pool);
    ggml_free(context);
    return time;
}

const char *name_of_ggml(void) {
    if (ggml_cpu_has_avx512())
        return "ggml with AVX-512";
    if (ggml_cpu_has_avx2())
        return "ggml with AVX2";
    return ggml_cpu_has_neon() ? "ggml with NEON" : "ggml built without AVX2";
}
