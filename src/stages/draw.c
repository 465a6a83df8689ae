/* The draw is a race: each token gets an Exp(1) variate E, and the greatest (z - max) - ln E wins.
 *
 * Exact scores cost three logarithms, so they are worked out only for tokens whose cheap upper
 * bound is at least the best score so far. Anything skipped would have lost outright, so the order
 * in which tokens are tried cannot change the winner. */
#include "stages/draw.h"

#include "kernels/noise.h"
#include "stages/plain.h"

/* E never exceeds 23.3, so the greatest logit scores more than this. */
#define LOSING_SCORE (-3.2)

/* Where the greatest logit may be out of the race, the bounds are trusted down to this score. */
#define LOWEST_SCORE (-30.0)

typedef struct standings {
    const lsv_kernels *kernels;
    const lsv_race *rules;
    float max;
    double best;
    double second;
    float to_beat;  /* a token whose bound is below this does not come within the margin */
    int32_t winner; /* an index, which orders tokens as their ids do */
} standings;

static inline standings start_race(const lsv_kernels *kernels, const lsv_race *rules, float max) {
    const bool has_max = !rules->gate || rules->running.high >= rules->gate->max;
    const double best = has_max ? LOSING_SCORE : LOWEST_SCORE;
    return (standings){kernels, rules, max, best, -INFINITY, (float)(best - rules->margin), -1};
}

static inline int32_t clear_winner(const standings *race) {
    const double margin = race->rules->margin;
    return margin == 0.0 || race->best - race->second > margin ? race->winner : -1;
}

static double variate_of(uint64_t noise, uint32_t token) {
    const uint32_t block = token / LSV_BLOCK;
    const double shared = lsv_exponential(lsv_noise_word(noise, LSV_FOR_BLOCK, block)) / LSV_BLOCK;
    const uint32_t leader = lsv_noise_word(noise, LSV_FOR_LEADER, block) >> LSV_LEADER_SHIFT;
    if (token % LSV_BLOCK == leader)
        return shared;
    return shared + lsv_exponential(lsv_noise_word(noise, LSV_FOR_TOKEN, token));
}

static inline double score_of(uint64_t noise, lsv_token token, float z, float max) {
    return ((double)z - max) - lsv_log(variate_of(noise, (uint32_t)token));
}

LSV_HOT static void challenge(standings *race, int32_t index, lsv_token token, float z) {
    const lsv_race *rules = race->rules;
    const float gated = rules->gate ? lsv_row_at(rules->gate, token) : 0.0f;
    if (rules->gate && (gated < rules->running.low || gated > rules->running.high))
        return;
    const double score = score_of(rules->noise, token, z, race->max);
    if (score > race->best || (score == race->best && index < race->winner)) {
        race->second = race->best;
        race->best = score;
        race->to_beat = (float)(score - rules->margin);
        race->winner = index;
    } else if (score > race->second) {
        race->second = score;
    }
}

/* Strikes entry i off, and returns the next that could still matter, or n. *resume is where the
 * search goes on. */
static inline int32_t next_contender(const standings *race, float *bounds, int32_t n, int32_t i,
                                     int32_t *resume) {
    bounds[i] = -INFINITY;
    *resume += race->kernels->find(bounds + *resume, n - *resume, race->to_beat);
    return *resume;
}

/* Up to a block of tokens, the first of which has the index `first`. The highest bound goes first,
 * here and among blocks, because its score usually rules out all the rest. */
LSV_HOT static void run_heat(standings *race, const float *z, const lsv_token *ids, int32_t first,
                             int32_t n) {
    _Alignas(64) float bounds[LSV_BLOCK];
    const float top =
        race->kernels->bound_tokens(z, ids, first, n, race->max, race->rules->noise, bounds);
    if (top < race->to_beat)
        return;
    for (int32_t i = race->kernels->find(bounds, n, top), resume = 0; i < n;
         i = next_contender(race, bounds, n, i, &resume))
        challenge(race, first + i, ids ? ids[i] : first + i, z[i]);
}

LSV_HOT int32_t lsv_race_candidates(lsv_candidates *candidates, const lsv_race *rules) {
    if (candidates->n == 1 && !rules->gate)
        return 0;
    const float max = lsv_summarise(candidates, LSV_KNOW_MAX)->max;
    standings race = start_race(candidates->work->kernels, rules, max);
    for (int32_t first = 0; first < candidates->n; first += LSV_BLOCK) {
        const float *z = candidates->z + first;
        const lsv_token *ids = candidates->ids ? candidates->ids + first : NULL;
        const int32_t n = lsv_smaller(LSV_BLOCK, candidates->n - first);
        /* Once there is a score to beat, one hash of the three usually settles a heat. */
        _Alignas(64) float bounds[LSV_BLOCK];
        if (first == 0 || !ids ||
            race.kernels->bound_blocks(z, ids, n, max, rules->noise, bounds) >= race.to_beat)
            run_heat(&race, z, ids, first, n);
    }
    return clear_winner(&race);
}

/* Every E in a block is at least its A / 64, so one hash and the block's maximum bound them all. */
LSV_HOT static void run_blocks(standings *race, const lsv_row *row) {
    float *bounds = row->memory->block_values;
    const int32_t n = row->n_blocks;
    const float top =
        row->kernels->bound_blocks(row->maxima, NULL, n, race->max, race->rules->noise, bounds);
    for (int32_t block = row->kernels->find(bounds, n, top), resume = 0; block < n;
         block = next_contender(race, bounds, n, block, &resume)) {
        _Alignas(64) float buffer[LSV_BLOCK];
        run_heat(race, lsv_row_open(row, block, buffer), NULL, block * LSV_BLOCK, LSV_BLOCK);
    }
}

LSV_HOT lsv_token lsv_race_row(const lsv_row *row, const lsv_race *rules) {
    standings race = start_race(row->kernels, rules, row->max);
    run_blocks(&race, row);
    return clear_winner(&race);
}

/* The score stands as the last token's, so a tie goes to the row. */
bool lsv_beats_row(double score, const lsv_row *row, uint64_t noise, float max) {
    const lsv_race rules = {.noise = noise};
    standings race = {row->kernels, &rules, max, score, -INFINITY, (float)score, INT32_MAX};
    run_blocks(&race, row);
    return race.winner == INT32_MAX;
}

LSV_HOT int32_t lsv_draw_candidate(lsv_candidates *candidates, uint64_t noise) {
    return lsv_race_candidates(candidates, &(lsv_race){.noise = noise});
}

LSV_HOT lsv_token lsv_draw_from_row(const lsv_row *row, uint64_t noise) {
    return lsv_race_row(row, &(lsv_race){.noise = noise});
}

double lsv_draw_score(uint64_t noise, lsv_token token, float z, float max) {
    return score_of(noise, token, z, max);
}

/* Packs the tokens of a level row whose scores reach the floor, with those scores. */
static int32_t gather_scores(const lsv_row *row, uint64_t noise, float floor, float *scores,
                             lsv_token *ids) {
    const lsv_kernels *kernels = row->kernels;
    float *block_bounds = row->memory->block_values;
    kernels->bound_blocks(row->maxima, NULL, row->n_blocks, 0.0f, noise, block_bounds);
    int32_t n = 0;
    for (int32_t block = 0; block < row->n_blocks; block++) {
        if (block_bounds[block] < floor)
            continue;
        _Alignas(64) float buffer[LSV_BLOCK];
        _Alignas(64) float bounds[LSV_BLOCK];
        const int32_t first = block * LSV_BLOCK;
        kernels->bound_tokens(lsv_row_open(row, block, buffer), NULL, first, LSV_BLOCK, 0.0f, noise,
                              bounds);
        n += kernels->keep(bounds, NULL, first, LSV_BLOCK, floor, FLT_MAX,
                           (lsv_pairs){scores + n, ids + n});
    }
    for (int32_t i = 0; i < n; i++)
        scores[i] = (float)score_of(noise, ids[i], 0.0f, 0.0f);
    return kernels->keep(scores, ids, 0, n, floor, FLT_MAX, (lsv_pairs){scores, ids});
}

/* A share s of the variates is below -ln(1 - s). It looks for a few more than are wanted, and
 * finding fewer does no harm. */
int32_t lsv_least_variates(lsv_workspace *work, uint64_t noise, const uint32_t *mask, int32_t most,
                           lsv_token *out) {
    lsv_row level;
    lsv_row_fill(&level, work->kernels, &work->row, work->n_vocab, mask, 0.0f);
    const double share = (1.1 * most + 8.0) / lsv_count_allowed(mask, work->n_vocab);
    const float floor = share < 0.9 ? (float)-lsv_log(-lsv_log(1.0 - share)) : (float)LOSING_SCORE;
    lsv_candidates found = {.work = work, .z = work->z, .ids = work->ids, .n_vocab = work->n_vocab};
    found.n = gather_scores(&level, noise, floor, found.z, found.ids);
    if (found.n > most)
        lsv_keep_reach(&found, lsv_reach_of_count(most));
    memcpy(out, found.ids, (size_t)found.n * sizeof *out);
    return found.n;
}

uint64_t lsv_noise(uint64_t seed, uint64_t stream, uint64_t position) {
    return lsv_noise_at(seed, stream, position);
}

double lsv_coin(uint64_t noise, uint32_t nth) {
    return lsv_uniform(lsv_noise_word(noise, LSV_FOR_COIN, nth));
}

static bool shapes_nothing(const lsv_stage *stage) {
    (void)stage;
    return true;
}

/* Every chain ends in the draw, so as a stage it only closes the chain. */
const lsv_stage_kind lsv_draw_kind = {
    .name = "draw",
    .is_off = shapes_nothing,
    .selects = true,
};

lsv_status lsv_draw(lsv_workspace *work, const float *logits, int32_t n, uint64_t noise,
                    lsv_token *out) {
    lsv_row row;
    LSV_TRY(lsv_plain_read(work, logits, n, &row));
    if (!out)
        return LSV_FAIL_NULL(&work->error, "out");
    *out = lsv_draw_from_row(&row, noise);
    return LSV_OK;
}
