/* llama.cpp's infill stage: goes on with a text that the model is sure of, or else ends. */
#include "stages/plain.h"
#include "vocab/vocab.h"

enum {
    MOST_CHOICES = 256 /* merging is quadratic, and the tokens beyond weigh little */
};

/* The likeliest tokens, greatest first. */
typedef struct infill_choices {
    int32_t n;
    float z[MOST_CHOICES + LSV_BLOCK];
    int32_t indices[MOST_CHOICES + LSV_BLOCK]; /* among the candidates */
    lsv_text texts[MOST_CHOICES];
    uint64_t masses[MOST_CHOICES]; /* 0 once it has been merged into another, or for an end */
} infill_choices;

static bool is_infill_end(const lsv_stage *stage, const lsv_step *step, lsv_token token) {
    return (stage->singles && lsv_mask_has(stage->singles, token)) ||
           (step->vocab && lsv_mask_has(lsv_vocab_eog_mask(step->vocab), token));
}

static uint64_t mass_at(const lsv_candidates *candidates, int32_t i, float max) {
    return lsv_mass_of(lsv_weight(candidates->z[i] - max));
}

/* Lists the indices of the ends that are present in the workspace's weights, each once. */
static lsv_tally list_ends(const lsv_stage *stage, const lsv_step *step,
                           lsv_candidates *candidates) {
    lsv_list lists[] = {stage->list, {0}};
    if (step->vocab)
        lists[1].tokens = lsv_vocab_eog(step->vocab, &lists[1].count);
    int32_t *indices = (int32_t *)step->work->weights;
    float *logits = step->work->spare.keys;
    candidates->weighed = false;
    lsv_tally ends = {0, 0};
    for (const lsv_list *list = lists; list < lists + 2; list++) {
        for (size_t j = 0; j < list->count; j++) {
            const int32_t i = lsv_index_of(candidates, list->tokens[j]);
            if (i < 0 || candidates->z[i] < LSV_LOWEST)
                continue;
            ends.mass += mass_at(candidates, i, candidates->summary.max);
            logits[ends.count] = candidates->z[i];
            indices[ends.count++] = i;
            candidates->z[i] = -INFINITY; /* for now, so that a repeat passes it by */
        }
    }
    for (int32_t j = 0; j < ends.count; j++)
        candidates->z[indices[j]] = logits[j];
    return ends;
}

static void keep_ends_and_choices(lsv_candidates *candidates, int32_t n_ends,
                                  const infill_choices *choices) {
    const int32_t *ends = (const int32_t *)candidates->work->weights;
    float *logits = candidates->work->spare.keys;
    float *z = candidates->z;
    for (int32_t j = 0; j < n_ends; j++)
        logits[j] = z[ends[j]];
    for (int32_t i = 0, n = candidates->n; i < n; i++)
        z[i] = -INFINITY;
    for (int32_t j = 0; j < n_ends; j++)
        z[ends[j]] = logits[j];
    for (int32_t j = 0; j < choices->n; j++)
        if (choices->masses[j] > 0)
            z[choices->indices[j]] = choices->z[j];
    lsv_candidates_thinned(candidates);
}

static void list_choices(const lsv_candidates *candidates, infill_choices *choices) {
    const lsv_workspace *work = candidates->work;
    const lsv_edge edge = lsv_count_present(candidates) > MOST_CHOICES
                              ? lsv_top_edge(candidates, MOST_CHOICES)
                              : (lsv_edge){LSV_LOWEST, 0, {MOST_CHOICES, 0}};
    const int32_t n =
        work->kernels->keep(candidates->z, NULL, 0, candidates->n, edge.key, FLT_MAX, work->spare);
    const int32_t *indices = work->spare.payloads;
    choices->n = 0;
    for (int32_t i = 0, n_ties = 0; i < n; i++) {
        if (work->spare.keys[i] > edge.key || n_ties++ < edge.rest.count) {
            choices->z[choices->n] = work->spare.keys[i];
            choices->indices[choices->n++] = indices[i];
        }
    }
    lsv_sort(work->kernels, (lsv_pairs){choices->z, choices->indices}, choices->n, work->spare);
}

static lsv_text text_to_merge(const lsv_vocab *vocab, lsv_token token) {
    lsv_text text = {0};
    const uint32_t *control = vocab ? lsv_vocab_control_mask(vocab) : NULL;
    if (vocab && !(control && lsv_mask_has(control, token)))
        text.bytes = lsv_vocab_piece(vocab, token, &text.length);
    return text;
}

static inline bool is_start_of(lsv_text start, lsv_text whole) {
    return start.length <= whole.length &&
           start.bytes[start.length - 1] == whole.bytes[start.length - 1] &&
           memcmp(start.bytes, whole.bytes, start.length) == 0;
}

/* The choices that have text, linked in order by their first byte. -1 ends a list. */
typedef struct infill_links {
    int16_t first[UINT8_MAX + 1];
    int16_t next[MOST_CHOICES];
} infill_links;

static void link_by_first_byte(const infill_choices *choices, infill_links *links) {
    memset(links->first, 0xff, sizeof links->first);
    for (int32_t i = choices->n; i-- > 0;) {
        if (choices->texts[i].length == 0)
            continue;
        int16_t *first = &links->first[(uint8_t)choices->texts[i].bytes[0]];
        links->next[i] = *first;
        *first = (int16_t)i;
    }
}

/* Of two tokens where one's text begins the other's, the heavier takes the mass of both. */
static void merge_prefixes(infill_choices *choices) {
    uint64_t *masses = choices->masses;
    infill_links links;
    link_by_first_byte(choices, &links);
    for (int32_t i = 0; i < choices->n; i++) {
        const lsv_text text = choices->texts[i];
        int32_t j = text.length > 0 ? links.first[(uint8_t)text.bytes[0]] : -1;
        for (; j >= 0 && masses[i] > 0; j = links.next[j]) {
            if (j == i || masses[j] == 0 || !is_start_of(text, choices->texts[j]))
                continue;
            const int32_t heavier = masses[j] > masses[i] ? j : i;
            masses[heavier] = masses[i] + masses[j];
            masses[i + j - heavier] = 0;
        }
    }
}

/* Drops those with under 1 / parts of the total, and tallies the rest. Masses are below 2^62, but
 * their multiples need not be. */
static lsv_tally drop_light_choices(infill_choices *choices, uint64_t total, int32_t parts) {
    lsv_tally left = {0, 0};
    for (int32_t i = 0; i < choices->n; i++) {
        if ((double)choices->masses[i] * parts < (double)total)
            choices->masses[i] = 0;
        left.count += choices->masses[i] > 0;
        left.mass += choices->masses[i];
    }
    return left;
}

/* Leaves a mass on the texts that stay, and returns whether there are any. */
static bool choose_texts(const lsv_stage *stage, const lsv_step *step,
                         const lsv_candidates *candidates, uint64_t end_mass,
                         infill_choices *choices) {
    const lsv_summary *summary = &candidates->summary;
    list_choices(candidates, choices);
    for (int32_t i = 0; i < choices->n; i++) {
        const lsv_token token = lsv_token_at(candidates, choices->indices[i]);
        const bool is_end = is_infill_end(stage, step, token);
        choices->masses[i] = is_end ? 0 : mass_at(candidates, choices->indices[i], summary->max);
        choices->texts[i] = text_to_merge(step->vocab, token);
    }
    merge_prefixes(choices);
    const lsv_tally likely = drop_light_choices(choices, summary->sums.mass, 5);
    return drop_light_choices(choices, likely.mass + end_mass, likely.count + 1).count > 0;
}

static lsv_status keep_sure_or_end(const lsv_stage *stage, const lsv_step *step,
                                   lsv_candidates *candidates) {
    const lsv_summary *summary = lsv_summarise(candidates, LSV_KNOW_MASS);
    const lsv_tally ends = list_ends(stage, step, candidates);
    const bool is_ending = 3.0 * lsv_count_present(candidates) * (double)ends.mass >
                           (double)(summary->sums.mass - ends.mass);
    infill_choices choices;
    choices.n = 0;
    const bool has_text = !is_ending && choose_texts(stage, step, candidates, ends.mass, &choices);
    if (has_text || ends.count > 0)
        keep_ends_and_choices(candidates, ends.count, &choices);
    return LSV_OK;
}

const lsv_stage_kind lsv_infill_kind = {
    .name = "infill",
    .list_name = "end_tokens",
    .has_sets = true,
    .takes_added_ends = true,
    .apply = keep_sure_or_end,
};

lsv_status lsv_infill(lsv_workspace *work, float *logits, int32_t n, const lsv_vocab *vocab,
                      const lsv_token *end_tokens, size_t n_end_tokens) {
    if (work && vocab && lsv_vocab_size(vocab) != n)
        return LSV_FAIL(&work->error, LSV_ERROR_VOCAB,
                        "infill: the vocabulary has %d tokens, and the row %d",
                        lsv_vocab_size(vocab), n);
    return lsv_plain_run_at(work, logits, n,
                            lsv_hold_stage(&lsv_infill_kind, 0, end_tokens, n_end_tokens),
                            (lsv_step){.vocab = vocab});
}
