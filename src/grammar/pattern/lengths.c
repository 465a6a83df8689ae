#include "grammar/pattern/lengths.h"

#include "base/mask.h"

#include <string.h>

static size_t words_in_row(const lsv_dfa *dfa) {
    return ((size_t)dfa->n_states + 31) / 32;
}

static bool is_near(const lsv_length_band *band, uint32_t state, uint32_t count) {
    const uint32_t distance = band->distances[state];
    return distance != LSV_NEVER && (band->last == LSV_NEVER || distance <= band->last - count);
}

static void step_back(const lsv_dfa *dfa, const uint32_t *later, uint32_t *row) {
    memset(row, 0, words_in_row(dfa) * sizeof *row);
    for (uint32_t state = 0; state < dfa->n_states; state++) {
        const lsv_dfa_edge *edge = lsv_dfa_edges(dfa, state);
        const lsv_dfa_edge *end = lsv_dfa_edges(dfa, state + 1);
        while (edge < end && !lsv_mask_has(later, (lsv_token)edge->to))
            edge++;
        if (edge < end)
            lsv_mask_add(row, (lsv_token)state);
    }
}

static lsv_status fill_rows(lsv_arena *scratch, lsv_arena *kept, const lsv_dfa *dfa,
                            lsv_length_band *band) {
    const size_t n_words = words_in_row(dfa);
    lsv_interner rows = {0};
    uint32_t *row = NULL;
    LSV_TRY(LSV_ROOM(scratch, row, n_words));
    for (uint32_t state = 0; state < dfa->n_states; state++)
        if (is_near(band, state, band->first))
            lsv_mask_add(row, (lsv_token)state);
    for (uint32_t n = 0;; n++) {
        LSV_TRY(lsv_intern(scratch, &rows, row, n_words, &band->loop));
        if (band->loop < n || n == band->first)
            break;
        LSV_TRY(lsv_arena_spend(scratch, dfa->n_states + dfa->n_edges / 2));
        step_back(dfa, lsv_interned(&rows, n), row);
    }
    band->n_rows = rows.n;
    LSV_TRY(LSV_ROOM(kept, band->rows, rows.n * n_words));
    memcpy(band->rows, rows.words, rows.n * n_words * sizeof *row);
    return LSV_OK;
}

static lsv_status add_band(lsv_arena *scratch, lsv_arena *kept, const lsv_dfa_sources *sources,
                           uint32_t index, lsv_language *language) {
    const lsv_dfa *dfa = &language->dfa;
    lsv_length_band *band = &language->bands[language->n_bands++];
    band->first = index > 0 ? dfa->cuts[index - 1] : 0;
    band->last = index < dfa->n_cuts ? dfa->cuts[index] - 1 : LSV_NEVER;
    LSV_TRY(lsv_arena_spend(scratch, dfa->n_edges));
    LSV_TRY(LSV_ROOM(kept, band->distances, dfa->n_states));
    for (uint32_t state = 0; state < dfa->n_states; state++)
        band->distances[state] = dfa->states[state].accepts >> index & 1 ? 0 : LSV_NEVER;
    band->farthest = lsv_dfa_measure(sources, band->distances);
    return band->first > 0 ? fill_rows(scratch, kept, dfa, band) : LSV_OK;
}

lsv_status lsv_lengths_prepare(lsv_arena *scratch, lsv_arena *kept, lsv_language *language) {
    const lsv_dfa *dfa = &language->dfa;
    lsv_dfa_sources sources;
    LSV_TRY(lsv_dfa_reverse(scratch, dfa, &sources));
    uint32_t used = 0;
    language->n_bands = 0; /* an earlier try may have run out of memory */
    for (uint32_t state = 0; dfa->n_cuts > 0 && state < dfa->n_states; state++)
        used |= dfa->states[state].accepts;
    if (used)
        LSV_TRY(LSV_ROOM(kept, language->bands, dfa->n_cuts + 1));
    for (uint32_t i = 0; i <= dfa->n_cuts; i++)
        if (used >> i & 1)
            LSV_TRY(add_band(scratch, kept, &sources, i, language));

    LSV_TRY(LSV_ROOM(kept, language->to_stuck, dfa->n_states));
    const uint32_t *distances = used ? language->bands[language->n_bands - 1].distances : NULL;
    for (uint32_t state = 1; state < dfa->n_states; state++)
        language->to_stuck[state] = distances && distances[state] == LSV_NEVER ? 0 : LSV_NEVER;
    lsv_dfa_measure(&sources, language->to_stuck);
    return LSV_OK;
}

bool lsv_lengths_allow(const lsv_language *language, uint32_t state, uint32_t count) {
    for (uint32_t i = 0; i < language->n_bands; i++) {
        const lsv_length_band *band = &language->bands[i];
        if (count >= band->first) {
            if (count <= band->last && is_near(band, state, count))
                return true;
            continue;
        }
        uint32_t row = band->first - count;
        if (row >= band->n_rows)
            row = band->loop + (row - band->loop) % (band->n_rows - band->loop);
        if (lsv_mask_has(band->rows + row * words_in_row(&language->dfa), (lsv_token)state))
            return true;
    }
    return false;
}

bool lsv_lengths_are_far(const lsv_language *language, uint32_t count, uint32_t horizon) {
    const uint64_t latest = (uint64_t)count + horizon;
    for (uint32_t i = 0; i < language->n_bands; i++) {
        const lsv_length_band *band = &language->bands[i];
        if (count < band->first) {
            if (band->loop + 1 < band->n_rows || latest + band->loop >= band->first)
                return false;
        } else if (count <= band->last && band->last != LSV_NEVER) {
            if (latest + band->farthest > band->last)
                return false;
        }
    }
    return true;
}
