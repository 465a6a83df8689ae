/* Decides a whole slice of the vocabulary at once, by a breadth-first search of the pairs of a
 * parse state and a shape. Level n holds the pairs that n whole characters lead to. */
#include "grammar/parser/cache.h"

/* Past this many, trying the tokens is no dearer. */
enum {
    MOST_PAIRS = 1024
};

typedef struct pair {
    lsv_ref state;
    uint8_t shape;
    uint8_t level;
} pair;

typedef struct proof {
    lsv_cache *cache;
    pair *pairs;
    size_t n_pairs;
    bool gave_up;
    bool layered;  /* each level so far holds all that so many characters lead to */
    bool refused;  /* some character cannot follow this level */
    bool accepted; /* and some can */
} proof;

static lsv_record *state_at(const proof *p, lsv_ref state) {
    return lsv_record_at(&p->cache->automaton.store, state);
}

static void visit(proof *p, pair met) {
    lsv_record *state = state_at(p, met.state);
    const uint32_t shape = UINT32_C(1) << met.shape;
    if (state->cached.safe_shapes & shape) {
        p->accepted = true;
        p->layered = false;
        return;
    }
    if (state->cached.proof != p->cache->n_proofs) {
        state->cached.proof = p->cache->n_proofs;
        state->cached.shapes_met = 0;
        state->cached.level = met.level;
    }
    if (state->cached.shapes_met & shape) {
        p->layered = p->layered && state->cached.level == met.level;
    } else if (p->n_pairs == MOST_PAIRS) {
        p->gave_up = true;
    } else {
        state->cached.shapes_met |= shape;
        p->pairs[p->n_pairs++] = met;
    }
}

static bool is_lost(const proof *p) {
    return p->gave_up || (p->refused && (p->accepted || !p->layered));
}

static void expand(proof *p, pair from) {
    const uint8_t *last_in_class = p->cache->automaton.program->last_in_class;
    for (const lsv_shape_edge *edge = lsv_shape_edges((lsv_shape)from.shape); edge->to; edge++) {
        const bool ends_character = edge->to < LSV_SHAPE_FIRST_INSIDE;
        pair to = {LSV_NO_REF, edge->to, (uint8_t)(from.level + ends_character)};
        for (int byte = edge->low; byte <= edge->high && !is_lost(p);
             byte = last_in_class[byte] + 1) {
            /* The walk that follows will meet a failure again, and deal with it. */
            if (lsv_cache_next(p->cache, from.state, (uint8_t)byte, &to.state) != LSV_OK) {
                p->gave_up = true;
            } else if (to.state == LSV_DEAD) {
                p->refused = true;
            } else {
                p->accepted = p->accepted || ends_character;
                visit(p, to);
            }
        }
    }
}

int lsv_cache_prove(lsv_cache *cache, lsv_shape shape, uint32_t longest) {
    pair pairs[MOST_PAIRS];
    proof p = {.cache = cache, .pairs = pairs, .layered = true};
    cache->n_proofs++;
    visit(&p, (pair){cache->path[0], (uint8_t)shape, 0});

    size_t first = 0;
    for (uint32_t level = 0; first < p.n_pairs; level++) {
        if (level == longest)
            return (int)longest;
        const size_t first_of_next = p.n_pairs;
        p.accepted = false;
        /* Pairs inside a character join this level as they are found, among those of the next. */
        for (size_t i = first; i < p.n_pairs; i++) {
            if (pairs[i].level == level)
                expand(&p, pairs[i]);
            if (is_lost(&p))
                return LSV_UNPROVEN;
        }
        if (p.refused)
            return (int)level;
        first = first_of_next;
    }
    /* Nothing was refused and nothing is left to try, so any text can follow any of the pairs. */
    for (size_t i = 0; i < p.n_pairs; i++)
        state_at(&p, pairs[i].state)->cached.safe_shapes |= UINT32_C(1) << pairs[i].shape;
    return (int)longest;
}
