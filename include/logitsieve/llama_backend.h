/* Backend sampling in llama.cpp: the logits stay on the device, and the token is the one that
 * lsv_chain_sample would give for the whole row.
 *
 * At each step the chain's plan goes up, ggml operations make the record of device.h, and that
 * comes down. If it does not prove the token, the row is fetched. All of it is in this header. It
 * takes its memory from malloc, and needs ggml-base and libm. docs/llama-cpp.md shows its use. */
#ifndef LOGITSIEVE_LLAMA_BACKEND_H
#define LOGITSIEVE_LLAMA_BACKEND_H

#include <float.h>
#include <logitsieve/device.h>
#include <logitsieve/llama_adapter.h>
#include <math.h>

typedef struct lsv_llama_backend lsv_llama_backend;

/* Becomes the backend sampler of one sequence, for which llama_get_logits_ith then gives no row.
 * The chain stays yours, and may be changed at any time. `raw` and `final` are null, or are filled
 * at each step, as by lsv_chain_sample_ex. All four must outlive the result.
 *
 * LSV_ERROR_VOCAB: the chain's n_vocab is not the model's. LSV_ERROR_ARGUMENT: the sequence is not
 * below n_seq_max. LSV_ERROR_UNSUPPORTED: the context allows a sequence several outputs in one
 * batch, or cannot sample on its device, or is b9222's and the sequence is not below 32. */
static inline lsv_status lsv_llama_backend_new(lsv_chain *chain, struct llama_context *context,
                                               llama_seq_id sequence, lsv_logprobs *raw,
                                               lsv_logprobs *final, lsv_llama_backend **out);

/* The sequence gives rows again. Free a backend before its context, and before making the next for
 * its sequence. */
static inline void lsv_llama_backend_free(lsv_llama_backend *backend);

/* lsv_chain_sample for the sequence's latest output. Accept the token before the next decode, which
 * plans from the chain as it is then. LSV_ERROR_ORDER means that no output has been decoded for
 * this position; lsv_chain_error describes any other failure. */
static inline lsv_status lsv_llama_backend_sample(lsv_llama_backend *backend, lsv_token *out);

/* Fetches that output's row, which is valid until the next decode. Null if there is none. */
static inline const float *lsv_llama_backend_row(lsv_llama_backend *backend);

typedef struct lsv_llama_traffic {
    uint64_t n_steps;  /* tokens sampled */
    uint64_t n_proved; /* those that did not need the row */
    uint64_t bytes_up;
    uint64_t bytes_down;
} lsv_llama_traffic;

static inline lsv_llama_traffic lsv_llama_backend_traffic(const lsv_llama_backend *backend);

/* ---- The rest is implementation. Names that end in an underscore may change. ---- */

/* llama.cpp reuses its graph from step to step, so the sizes are fixed. They keep a record in 4 KB.
 * A step with more edits, or one that needs longer lists, fetches the row. */
enum {
    LSV_LLAMA_TOP_ = 256,   /* the greatest z */
    LSV_LLAMA_RAW_ = 32,    /* the greatest logits, for raw log-probabilities */
    LSV_LLAMA_NAMED_ = 416, /* the ids that the plan names */
    LSV_LLAMA_EDITS_ = 4096,
    LSV_LLAMA_LISTED_ = LSV_LLAMA_TOP_ + LSV_LLAMA_RAW_ + LSV_LLAMA_NAMED_,
    LSV_LLAMA_LINE_ = 512 /* the device holds the row as lines of this length */
};

/* What the device says of one row. With d = (z - greatest) / temperature: */
typedef struct lsv_llama_summary_ {
    float greatest;
    float least_listed;
    float mass;   /* the sum of exp(d) */
    float moment; /* the sum of d exp(d) */
} lsv_llama_summary_;

/* The record as it comes down. Ids are floats, which hold every token exactly. */
typedef struct lsv_llama_packet_ {
    float sum; /* of z. With the padding, it is NaN if a logit is NaN or +INFINITY */
    float variance;
    lsv_llama_summary_ edited;
    lsv_llama_summary_ raw;
    float lists[LSV_LLAMA_TOP_ + LSV_LLAMA_RAW_ + LSV_LLAMA_LISTED_]; /* ids, then logits */
} lsv_llama_packet_;

/* These have a buffer of their own, since llama.cpp's graph may be rebuilt at any decode. */
typedef struct lsv_llama_tensors_ {
    struct ggml_tensor *row; /* padded with -INFINITY, to whole lines and a place for each edit */
    struct ggml_tensor *packet;
    struct ggml_tensor *mask_bytes, *byte_biases;
    struct ggml_tensor *edit_ids, *edits;
    struct ggml_tensor *named, *temperature;
} lsv_llama_tensors_;

struct lsv_llama_backend {
    lsv_chain *chain;
    lsv_logprobs *raw, *final;
    struct llama_context *context;
    llama_seq_id sequence;
    int32_t n_vocab, n_padded;
    lsv_llama_traffic traffic;

    struct llama_sampler *sampler; /* a llama.cpp chain, as llama_set_sampler demands */
    struct ggml_context *tensor_context;
    ggml_backend_buffer_t buffer;
    lsv_status setup;
    lsv_llama_tensors_ device;
    bool makes_records; /* false if llama.cpp's graph had no room */

    /* What the device holds, so that only changes go up. */
    uint32_t *sent_mask;
    size_t n_sent_edits;
    float sent_temperature;

    /* The latest output. */
    bool is_decoded, is_planned, is_fetched, is_sampled;
    uint64_t sampled_at;
    lsv_device_plan plan;
    lsv_token named[LSV_LLAMA_NAMED_];
    lsv_token_edit edits[LSV_LLAMA_EDITS_];
    float *row;
    int32_t *words; /* scratch for what goes up */
};

/* b9222 ends its table at backend_set_input. It has one output for a sequence, and a graph that
 * does not grow with the samplers. */
static inline bool lsv_llama_is_early_(void) {
    return sizeof(struct llama_sampler_i) <= offsetof(lsv_llama_table_, ours.backend_reset);
}

enum {
    LSV_LLAMA_EARLY_SEQUENCES_ = 32 /* so many rows can be kept in b9222's smallest graph */
};

/* ---- The graph ---- */

typedef struct ggml_tensor *lsv_llama_node_;

static inline lsv_llama_node_ lsv_llama_column_(struct ggml_context *g, lsv_llama_node_ values) {
    return ggml_reshape_2d(g, values, 1, ggml_nelements(values));
}

static inline lsv_llama_node_ lsv_llama_take_(struct ggml_context *g, lsv_llama_node_ values,
                                              lsv_llama_node_ ids) {
    return ggml_reshape_1d(g, ggml_get_rows(g, lsv_llama_column_(g, values), ids), ids->ne[0]);
}

/* Line by line. Vulkan sums a line in as few as eight floats, and over a whole row these would
 * round away more small weights than LSV_DEVICE_TOLERANCE allows. */
static inline lsv_llama_node_ lsv_llama_sum_(struct ggml_context *g, lsv_llama_node_ lines) {
    return ggml_sum(g, ggml_sum_rows(g, lines));
}

/* Leaves out null parts. The first is not null. */
static inline lsv_llama_node_ lsv_llama_join_(struct ggml_context *g, const lsv_llama_node_ *parts,
                                              size_t n) {
    lsv_llama_node_ joined = parts[0];
    for (size_t i = 1; i < n; i++)
        joined = parts[i] ? ggml_concat(g, joined, parts[i], 0) : joined;
    return joined;
}

/* ggml cannot test a bit, so each byte of the mask looks up its eight biases. */
static inline lsv_llama_node_ lsv_llama_masked_(struct ggml_context *g, const lsv_llama_tensors_ *t,
                                                lsv_llama_node_ row) {
    return ggml_add(g, row, ggml_reshape(g, ggml_get_rows(g, t->byte_biases, t->mask_bytes), row));
}

static inline lsv_llama_node_ lsv_llama_field_(struct ggml_context *g, lsv_llama_node_ edits,
                                               size_t offset) {
    return ggml_view_2d(g, edits, 1, LSV_LLAMA_EDITS_, sizeof(lsv_token_edit), offset);
}

/* b9222 clamps in place, so nothing else may read `values`. */
static inline lsv_llama_node_ lsv_llama_saturated_(struct ggml_context *g, lsv_llama_node_ values) {
    return ggml_clamp(g, values, -FLT_MAX, FLT_MAX);
}

/* 0 for each finite value, and any other as it is. */
static inline lsv_llama_node_ lsv_llama_excess_(struct ggml_context *g, lsv_llama_node_ values) {
    return ggml_sub(g, values, lsv_llama_saturated_(g, ggml_cont(g, values)));
}

/* Each result stops at FLT_MAX, as in the stages, so what was infinite is put back at the end. Of
 * the two parts that are scaled, one is 0, so their sum is exact. */
static inline lsv_llama_node_ lsv_llama_apply_edits_(struct ggml_context *g, lsv_llama_node_ edits,
                                                     lsv_llama_node_ z) {
    lsv_llama_node_ before = lsv_llama_field_(g, edits, offsetof(lsv_token_edit, before));
    lsv_llama_node_ scale = lsv_llama_field_(g, edits, offsetof(lsv_token_edit, scale));
    lsv_llama_node_ after = lsv_llama_field_(g, edits, offsetof(lsv_token_edit, after));
    lsv_llama_node_ last = lsv_llama_field_(g, edits, offsetof(lsv_token_edit, last));
    lsv_llama_node_ excess = ggml_add(g, lsv_llama_excess_(g, z), lsv_llama_excess_(g, before));
    z = lsv_llama_saturated_(g, ggml_add(g, z, before));
    lsv_llama_node_ positive = ggml_relu(g, z), negative = ggml_sub(g, z, positive);
    z = ggml_add(g, ggml_div(g, positive, scale), ggml_mul(g, negative, scale));
    z = ggml_add(g, lsv_llama_saturated_(g, z), after);
    z = ggml_add(g, lsv_llama_saturated_(g, z), last);
    return ggml_add(g, lsv_llama_saturated_(g, z), excess);
}

/* Writes over `masked`. Unused edits each go to a place of their own in the padding. */
static inline lsv_llama_node_ lsv_llama_edited_(struct ggml_context *g, const lsv_llama_tensors_ *t,
                                                lsv_llama_node_ masked) {
    lsv_llama_node_ column = lsv_llama_column_(g, masked);
    lsv_llama_node_ z = lsv_llama_apply_edits_(g, t->edits, ggml_get_rows(g, column, t->edit_ids));
    return ggml_reshape(g, ggml_set_rows(g, column, z, t->edit_ids), masked);
}

typedef struct lsv_llama_list_ {
    lsv_llama_node_ ids;
    lsv_llama_node_ summary;
    lsv_llama_node_ shifted; /* z - greatest, with -FLT_MAX for -INFINITY */
} lsv_llama_list_;

/* ggml_top_k does not sort. Raising d to -60 keeps 0 * -INFINITY out, and adds under 1e-19 to the
 * mass. With no temperature, b9222 raises `shifted` too. */
static inline lsv_llama_list_ lsv_llama_list_of_(struct ggml_context *g, lsv_llama_node_ z,
                                                 int32_t length, lsv_llama_node_ temperature) {
    lsv_llama_list_ list;
    list.ids = ggml_top_k(g, ggml_reshape_1d(g, z, ggml_nelements(z)), length);
    lsv_llama_node_ top = lsv_llama_take_(g, z, list.ids);
    top = lsv_llama_take_(g, top, ggml_argsort(g, top, GGML_SORT_ORDER_DESC));
    lsv_llama_node_ greatest = ggml_view_1d(g, top, 1, 0);
    lsv_llama_node_ least = ggml_view_1d(g, top, 1, (size_t)(length - 1) * sizeof(float));
    list.shifted = lsv_llama_saturated_(g, ggml_sub(g, z, greatest));
    lsv_llama_node_ d = temperature ? ggml_div(g, list.shifted, temperature) : list.shifted;
    d = ggml_clamp(g, d, -60.0f, 0.0f);
    lsv_llama_node_ weights = ggml_exp(g, d);
    const lsv_llama_node_ fields[] = {greatest, least, lsv_llama_sum_(g, weights),
                                      lsv_llama_sum_(g, ggml_mul(g, weights, d))};
    list.summary = lsv_llama_join_(g, fields, sizeof fields / sizeof(lsv_llama_node_));
    return list;
}

/* Over the z that are not -INFINITY, and about their mean, so that nothing cancels. */
static inline lsv_llama_node_ lsv_llama_variance_(struct ggml_context *g, lsv_llama_node_ z,
                                                  lsv_llama_node_ shifted) {
    lsv_llama_node_ present = ggml_step(g, ggml_scale_bias(g, z, 0.25f, FLT_MAX / 2));
    lsv_llama_node_ count = lsv_llama_sum_(g, present);
    lsv_llama_node_ values = ggml_mul(g, shifted, present);
    lsv_llama_node_ mean = ggml_div(g, lsv_llama_sum_(g, values), count);
    lsv_llama_node_ deviations = ggml_mul(g, ggml_sub(g, values, mean), present);
    return ggml_div(g, lsv_llama_sum_(g, ggml_sqr(g, deviations)), count);
}

/* `kept` is a view of the row's tensor. A longer view of it takes in the padding, and still waits
 * for the copy. */
static inline lsv_llama_node_ lsv_llama_packed_(struct ggml_context *g, const lsv_llama_backend *b,
                                                lsv_llama_node_ kept) {
    const lsv_llama_tensors_ *const t = &b->device;
    lsv_llama_node_ row = ggml_view_2d(g, kept, LSV_LLAMA_LINE_, b->n_padded / LSV_LLAMA_LINE_,
                                       LSV_LLAMA_LINE_ * sizeof(float), 0);
    lsv_llama_node_ z = lsv_llama_edited_(g, t, lsv_llama_masked_(g, t, row));
    const lsv_llama_list_ top = lsv_llama_list_of_(g, z, LSV_LLAMA_TOP_, t->temperature);
    const lsv_llama_list_ raw = b->raw ? lsv_llama_list_of_(g, row, LSV_LLAMA_RAW_, NULL) : top;
    const lsv_llama_node_ fields[] = {lsv_llama_sum_(g, z),
                                      lsv_llama_variance_(g, z, top.shifted),
                                      top.summary,
                                      raw.summary,
                                      ggml_cast(g, top.ids, GGML_TYPE_F32),
                                      b->raw ? ggml_cast(g, raw.ids, GGML_TYPE_F32) : NULL,
                                      lsv_llama_take_(g, row, top.ids),
                                      b->raw ? lsv_llama_take_(g, row, raw.ids) : NULL,
                                      lsv_llama_take_(g, row, t->named)};
    return ggml_cpy(g, lsv_llama_join_(g, fields, sizeof fields / sizeof(lsv_llama_node_)),
                    t->packet);
}

/* b9222 aborts if its graph fills up. A record takes under 128 tensors, and keeping a row takes 6,
 * as each later sequence may. The weights and the cache count too, and are under a sixth. */
static inline bool lsv_llama_has_room_(const lsv_llama_backend *b, const struct ggml_context *g,
                                       struct ggml_cgraph *graph) {
    if (!lsv_llama_is_early_())
        return true;
    const int n_most = (int)llama_n_seq_max(b->context);
    const int n = n_most < LSV_LLAMA_EARLY_SEQUENCES_ ? n_most : (int)LSV_LLAMA_EARLY_SEQUENCES_;
    const int n_needed = 128 + 6 * (n - b->sequence) + ggml_graph_size(graph) / 6;
    return ggml_used_mem(g) + (size_t)n_needed * ggml_tensor_overhead() <= ggml_get_mem_size(g);
}

/* llama.cpp downloads data->logits, so that becomes one float. All the rest hangs from it, and so
 * is skipped in a batch that has no output for this sequence. */
static inline void lsv_llama_build_(struct llama_sampler *sampler, struct ggml_context *g,
                                    struct ggml_cgraph *graph, struct llama_sampler_data *data) {
    lsv_llama_backend *const b = (lsv_llama_backend *)sampler->ctx;
    lsv_llama_node_ place = ggml_view_1d(g, b->device.row, b->n_vocab, 0);
    /* llama.cpp counts the nodes on a made-up row of another length. */
    const bool is_probe = ggml_nelements(data->logits) != b->n_vocab;
    lsv_llama_node_ kept = ggml_cpy(g, is_probe ? ggml_dup_tensor(g, place) : data->logits, place);
    b->makes_records = lsv_llama_has_room_(b, g, graph);
    if (b->makes_records)
        kept = lsv_llama_packed_(g, b, kept);
    data->logits = ggml_cont(g, ggml_view_1d(g, kept, 1, 0));
}

/* ---- Sending the plan ---- */

static inline void lsv_llama_send_(lsv_llama_backend *b, struct ggml_tensor *to, const void *from,
                                   size_t size) {
    if (size > 0)
        ggml_backend_tensor_set(to, from, 0, size);
    b->traffic.bytes_up += size;
}

static inline void lsv_llama_send_mask_(lsv_llama_backend *b) {
    const size_t size = b->plan.n_mask_words * sizeof *b->plan.mask;
    if (!b->plan.has_mask)
        memset(b->plan.mask, 0xff, size);
    if (memcmp(b->plan.mask, b->sent_mask, size) == 0)
        return;
    memcpy(b->sent_mask, b->plan.mask, size);
    for (size_t i = 0; i < size; i++)
        b->words[i] = (int32_t)(b->sent_mask[i / 4] >> i % 4 * 8 & 0xff);
    lsv_llama_send_(b, b->device.mask_bytes, b->words, size * sizeof *b->words);
}

static inline void lsv_llama_send_edits_(lsv_llama_backend *b) {
    const size_t n = b->plan.n_edits, n_changed = n > b->n_sent_edits ? n : b->n_sent_edits;
    for (size_t i = 0; i < n_changed; i++)
        b->words[i] = i < n ? b->edits[i].token : b->n_vocab + (int32_t)i;
    lsv_llama_send_(b, b->device.edit_ids, b->words, n_changed * sizeof *b->words);
    lsv_llama_send_(b, b->device.edits, b->edits, n * sizeof *b->edits);
    b->n_sent_edits = n;
}

/* A plan that fails leaves the step to the row, which reports any fault again. */
static inline void lsv_llama_send_plan_(struct llama_sampler *sampler) {
    lsv_llama_backend *const b = (lsv_llama_backend *)sampler->ctx;
    b->is_decoded = true;
    b->is_fetched = b->is_sampled = false;
    b->is_planned = b->makes_records &&
                    lsv_chain_plan(b->chain, &b->plan, b->raw, b->final) == LSV_OK &&
                    b->plan.length > 0;
    if (!b->is_planned)
        return;
    lsv_llama_send_mask_(b);
    lsv_llama_send_edits_(b);
    lsv_llama_send_(b, b->device.named, b->named, b->plan.n_ids * sizeof *b->named);
    if (b->plan.sum_temperature != b->sent_temperature)
        lsv_llama_send_(b, b->device.temperature, &b->plan.sum_temperature, sizeof(float));
    b->sent_temperature = b->plan.sum_temperature;
}

/* ---- Reading the record ---- */

/* Floats are judged by their bits, since a host built with -ffast-math may assume them finite. */
#define LSV_LLAMA_MINUS_INFINITY_ 0xff800000u

static inline bool lsv_llama_is_logit_(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits & 0x7f800000u) != 0x7f800000u || bits == LSV_LLAMA_MINUS_INFINITY_;
}

static inline void lsv_llama_fetch_(lsv_llama_backend *b, const struct ggml_tensor *from, void *to,
                                    size_t size) {
    llama_synchronize(b->context);
    ggml_backend_tensor_get(from, to, 0, size);
    b->traffic.bytes_down += size;
}

static inline void lsv_llama_read_sums_(const lsv_llama_packet_ *packet,
                                        const lsv_device_plan *plan, lsv_device_record *record) {
    const lsv_llama_summary_ edited = packet->edited, raw = packet->raw;
    const double temperature = plan->sum_temperature;
    /* An absent token lies only FLT_MAX down, so at a vast temperature it would have a weight. */
    const uint32_t are_good = temperature < 1e30 ? ~(uint32_t)LSV_SUM_AHEAD : (uint32_t)LSV_SUM_RAW;
    record->sums = plan->sums & are_good;
    record->log_total = (float)(edited.greatest / temperature + log((double)edited.mass));
    record->entropy = logf(edited.mass) - edited.moment / edited.mass;
    record->sigma = (float)(sqrt((double)packet->variance) / temperature);
    record->raw_log_total = (float)(raw.greatest + log((double)raw.mass));
    record->raw_entropy = logf(raw.mass) - raw.moment / raw.mass;
}

static inline size_t lsv_llama_n_chosen_(const lsv_llama_backend *b) {
    return (size_t)LSV_LLAMA_TOP_ + (b->raw ? (size_t)LSV_LLAMA_RAW_ : 0);
}

static inline lsv_status lsv_llama_prove_(lsv_llama_backend *b, lsv_token *out) {
    const size_t n_chosen = lsv_llama_n_chosen_(b), n = n_chosen + b->plan.n_ids;
    lsv_llama_packet_ packet;
    lsv_llama_fetch_(b, b->device.packet, &packet,
                     offsetof(lsv_llama_packet_, lists) + (n_chosen + n) * sizeof(float));
    if (!lsv_llama_is_logit_(packet.sum))
        return LSV_ERROR_LOGIT;

    /* When few tokens are left, padding fills out the lists. */
    lsv_device_record record = LSV_DEVICE_RECORD_INIT;
    lsv_token ids[LSV_LLAMA_LISTED_];
    float *const logits = packet.lists + n_chosen;
    for (size_t i = 0; i < n; i++) {
        ids[record.n_ids] = i < n_chosen ? (lsv_token)packet.lists[i] : b->named[i - n_chosen];
        logits[record.n_ids] = logits[i];
        record.n_ids += ids[record.n_ids] < b->n_vocab;
    }
    record.ticket = b->plan.ticket;
    record.ids = ids;
    record.logits = logits;
    record.omitted_max = packet.edited.least_listed;
    if (b->raw)
        record.raw_omitted_max = packet.raw.least_listed;
    lsv_llama_read_sums_(&packet, &b->plan, &record);
    return lsv_chain_sample_record(b->chain, &record, out, b->raw, b->final);
}

static inline const float *lsv_llama_backend_row(lsv_llama_backend *backend) {
    if (!backend || !backend->is_decoded)
        return NULL;
    if (!backend->is_fetched)
        lsv_llama_fetch_(backend, backend->device.row, backend->row,
                         (size_t)backend->n_vocab * sizeof(float));
    backend->is_fetched = true;
    return backend->row;
}

/* Whatever stops a record, such as a chain that changed after the plan, the row settles it. */
static inline lsv_status lsv_llama_backend_sample(lsv_llama_backend *backend, lsv_token *out) {
    if (!backend)
        return LSV_ERROR_NULL;
    const uint64_t position = lsv_chain_position(backend->chain);
    if (!backend->is_decoded || (backend->is_sampled && backend->sampled_at != position))
        return LSV_ERROR_ORDER;
    const bool is_proved = backend->is_planned && lsv_llama_prove_(backend, out) == LSV_OK;
    if (!is_proved) {
        lsv_input input = LSV_INPUT_INIT;
        input.logits = lsv_llama_backend_row(backend);
        const lsv_status status =
            lsv_chain_sample_ex(backend->chain, &input, out, backend->raw, backend->final);
        if (status != LSV_OK)
            return status;
    }
    backend->is_sampled = true;
    backend->sampled_at = position;
    backend->traffic.n_steps++;
    backend->traffic.n_proved += is_proved;
    return LSV_OK;
}

static inline lsv_llama_traffic lsv_llama_backend_traffic(const lsv_llama_backend *backend) {
    const lsv_llama_traffic none = {0, 0, 0, 0};
    return backend ? backend->traffic : none;
}

/* ---- Setting up ---- */

static inline bool lsv_llama_allocate_(lsv_llama_backend *b, ggml_backend_buffer_type_t type) {
    const size_t n_tensors = sizeof b->device / sizeof(lsv_llama_node_);
    const struct ggml_init_params params = {n_tensors * ggml_tensor_overhead(), NULL, true};
    struct ggml_context *const g = b->tensor_context = ggml_init(params);
    const int64_t n_scalars = offsetof(lsv_llama_packet_, lists) / sizeof(float);
    const int64_t n_fields = sizeof(lsv_token_edit) / sizeof(int32_t);
    const int64_t n_lists = 2 * (int64_t)lsv_llama_n_chosen_(b) + LSV_LLAMA_NAMED_;
    lsv_llama_tensors_ *const t = &b->device;
    t->row = ggml_new_tensor_1d(g, GGML_TYPE_F32, b->n_padded);
    t->packet = ggml_new_tensor_1d(g, GGML_TYPE_F32, n_scalars + n_lists);
    t->mask_bytes = ggml_new_tensor_1d(g, GGML_TYPE_I32, b->n_padded / 8);
    t->byte_biases = ggml_new_tensor_2d(g, GGML_TYPE_F32, 8, 256);
    t->edit_ids = ggml_new_tensor_1d(g, GGML_TYPE_I32, LSV_LLAMA_EDITS_);
    t->edits = ggml_new_tensor_1d(g, GGML_TYPE_F32, n_fields * LSV_LLAMA_EDITS_);
    t->named = ggml_new_tensor_1d(g, GGML_TYPE_I32, LSV_LLAMA_NAMED_);
    t->temperature = ggml_new_tensor_1d(g, GGML_TYPE_F32, 1);
    b->buffer = ggml_backend_alloc_ctx_tensors_from_buft(g, type);
    return b->buffer != NULL;
}

static inline void lsv_llama_pad_(lsv_llama_backend *b) {
    const uint32_t absent = LSV_LLAMA_MINUS_INFINITY_;
    const size_t n = (size_t)(b->n_padded - b->n_vocab);
    for (size_t i = 0; i < n; i++)
        memcpy(&b->words[i], &absent, sizeof absent);
    ggml_backend_tensor_set(b->device.row, b->words, (size_t)b->n_vocab * sizeof(float),
                            n * sizeof(float));
}

/* The graph also runs at steps that have no plan, so its inputs are valid from the start. */
static inline void lsv_llama_fill_(lsv_llama_backend *b) {
    uint32_t biases[256][8];
    for (unsigned byte = 0; byte < 256; byte++)
        for (unsigned bit = 0; bit < 8; bit++)
            biases[byte][bit] = byte >> bit & 1 ? 0 : LSV_LLAMA_MINUS_INFINITY_;
    ggml_backend_buffer_clear(b->buffer, 0);
    lsv_llama_pad_(b);
    lsv_llama_send_(b, b->device.byte_biases, biases, sizeof biases);
    for (size_t i = 0; i < LSV_LLAMA_EDITS_; i++)
        b->edits[i].scale = 1.0f;
    lsv_llama_send_(b, b->device.edits, b->edits, sizeof b->edits);
    lsv_llama_send_mask_(b);
    b->n_sent_edits = LSV_LLAMA_EDITS_;
    lsv_llama_send_edits_(b);
    b->sent_temperature = 1.0f;
    lsv_llama_send_(b, b->device.temperature, &b->sent_temperature, sizeof(float));
    b->traffic.bytes_up = 0;
}

/* An early llama.cpp does not pass the last argument. */
static inline bool lsv_llama_set_up_(struct llama_sampler *sampler, ggml_backend_buffer_type_t type,
                                     uint32_t n_outputs) {
    lsv_llama_backend *const b = (lsv_llama_backend *)sampler->ctx;
    if (!lsv_llama_is_early_() && n_outputs != 1)
        return false;
    b->setup = lsv_llama_allocate_(b, type) ? LSV_OK : LSV_ERROR_MEMORY;
    if (b->setup == LSV_OK)
        lsv_llama_fill_(b);
    return b->setup == LSV_OK;
}

static inline const char *lsv_llama_backend_name_(const struct llama_sampler *sampler) {
    (void)sampler;
    return "logitsieve-backend";
}

/* One block holds the backend and then its arrays. */
static inline lsv_llama_backend *lsv_llama_backend_for_(int32_t n_vocab) {
    const size_t n_words = LSV_MASK_WORDS(n_vocab);
    const size_t n_items = (size_t)n_vocab + 6 * n_words + LSV_LLAMA_EDITS_ + LSV_LLAMA_LINE_;
    lsv_llama_backend *const b = (lsv_llama_backend *)calloc(1, sizeof *b + 4 * n_items);
    if (!b)
        return NULL;
    b->n_vocab = n_vocab;
    b->n_padded = ((n_vocab + LSV_LLAMA_EDITS_ - 1) / LSV_LLAMA_LINE_ + 1) * LSV_LLAMA_LINE_;
    b->row = (float *)(b + 1);
    b->sent_mask = (uint32_t *)(b->row + n_vocab);
    b->words = (int32_t *)(b->sent_mask + 2 * n_words);

    b->plan.size = sizeof b->plan;
    b->plan.mask = b->sent_mask + n_words;
    b->plan.n_mask_words = n_words;
    b->plan.edits = b->edits;
    b->plan.edits_capacity = LSV_LLAMA_EDITS_;
    b->plan.ids = b->named;
    b->plan.ids_capacity = LSV_LLAMA_NAMED_;
    return b;
}

static inline lsv_status lsv_llama_attach_(lsv_llama_backend *b) {
    static lsv_llama_table_ calls = {{lsv_llama_backend_name_, NULL, NULL, NULL, NULL, NULL,
                                      lsv_llama_set_up_, NULL, lsv_llama_build_,
                                      lsv_llama_send_plan_, NULL, NULL}};
    b->setup = LSV_ERROR_UNSUPPORTED;
    b->sampler = llama_sampler_chain_init(llama_sampler_chain_default_params());
    llama_sampler_chain_add(b->sampler, llama_sampler_init(&calls.theirs, b));
    return llama_set_sampler(b->context, b->sequence, b->sampler) ? b->setup
                                                                  : LSV_ERROR_UNSUPPORTED;
}

static inline lsv_status lsv_llama_backend_new(lsv_chain *chain, struct llama_context *context,
                                               llama_seq_id sequence, lsv_logprobs *raw,
                                               lsv_logprobs *final, lsv_llama_backend **out) {
    if (out)
        *out = NULL;
    if (!chain || !context || !out)
        return LSV_ERROR_NULL;
    const int32_t n_vocab = lsv_chain_n_vocab(chain);
    if (n_vocab != llama_vocab_n_tokens(llama_model_get_vocab(llama_get_model(context))))
        return LSV_ERROR_VOCAB;
    if (sequence < 0 || (uint32_t)sequence >= llama_n_seq_max(context))
        return LSV_ERROR_ARGUMENT;
    if (lsv_llama_is_early_() && sequence >= LSV_LLAMA_EARLY_SEQUENCES_)
        return LSV_ERROR_UNSUPPORTED;
    lsv_llama_backend *const b = lsv_llama_backend_for_(n_vocab);
    if (!b)
        return LSV_ERROR_MEMORY;
    b->chain = chain;
    b->context = context;
    b->sequence = sequence;
    b->raw = raw;
    b->final = final;
    const lsv_status status = lsv_llama_attach_(b);
    if (status == LSV_OK)
        *out = b;
    else
        lsv_llama_backend_free(b);
    return status;
}

static inline void lsv_llama_backend_free(lsv_llama_backend *backend) {
    if (!backend)
        return;
    llama_synchronize(backend->context);
    llama_set_sampler(backend->context, backend->sequence, NULL);
    llama_sampler_free(backend->sampler);
    ggml_backend_buffer_free(backend->buffer);
    ggml_free(backend->tensor_context);
    free(backend);
}

#endif
