#include "grammar/pattern/dfa.h"

static uint32_t all_bands(const lsv_dfa *dfa) {
    return UINT32_MAX >> (LSV_MAX_CUTS - dfa->n_cuts);
}

static uint32_t n_edges_of(const lsv_dfa *dfa, uint32_t state) {
    return dfa->states[state + 1].first_edge - dfa->states[state].first_edge;
}

lsv_status lsv_dfa_add_state(lsv_arena *arena, lsv_dfa *draft, uint32_t accepts,
                             size_t most_edges) {
    LSV_TRY(lsv_arena_spend(arena, 4 + most_edges));
    LSV_TRY(LSV_ROOM(arena, draft->states, draft->n_states + 2));
    LSV_TRY(LSV_ROOM(arena, draft->edges, draft->n_edges + most_edges));
    draft->states[draft->n_states++] = (lsv_dfa_state){draft->n_edges, accepts};
    draft->states[draft->n_states].first_edge = draft->n_edges;
    return LSV_OK;
}

void lsv_dfa_limit(lsv_dfa *draft, uint32_t min, uint32_t max) {
    if (min > 0)
        draft->cuts[draft->n_cuts++] = min;
    const uint32_t band = draft->n_cuts;
    if (max >= min && max < UINT32_MAX)
        draft->cuts[draft->n_cuts++] = max + 1;
    for (uint32_t i = 0; i < draft->n_states; i++)
        draft->states[i].accepts = max < min ? 0 : draft->states[i].accepts << band;
}

void lsv_dfa_negate(lsv_dfa *draft) {
    for (uint32_t i = 0; i < draft->n_states; i++)
        draft->states[i].accepts ^= all_bands(draft);
}

/* ---- NUL ---- */

static bool is_lone_nul(const lsv_dfa_edge *edge) {
    return edge[1].first == 1 && edge->to != LSV_DFA_DEAD;
}

bool lsv_dfa_has_lone_nul(const lsv_dfa *dfa) {
    for (uint32_t state = 0; state < dfa->n_states; state++)
        if (is_lone_nul(lsv_dfa_edges(dfa, state)))
            return true;
    return false;
}

lsv_status lsv_dfa_drop_lone_nuls(lsv_arena *arena, const lsv_dfa *dfa, lsv_dfa *draft) {
    *draft = *dfa;
    draft->edges = NULL;
    LSV_TRY(LSV_ROOM(arena, draft->edges, dfa->n_edges));
    for (uint32_t i = 0; i < dfa->n_edges; i++) {
        const lsv_dfa_edge *edge = &dfa->edges[i];
        draft->edges[i] = (lsv_dfa_edge){edge->first, is_lone_nul(edge) ? LSV_DFA_DEAD : edge->to};
    }
    return LSV_OK;
}

/* ---- Going backwards ---- */

lsv_status lsv_dfa_reverse(lsv_arena *arena, const lsv_dfa *dfa, lsv_dfa_sources *sources) {
    *sources = (lsv_dfa_sources){.n_states = dfa->n_states};
    LSV_TRY(lsv_arena_spend(arena, dfa->n_edges));
    LSV_TRY(LSV_ROOM(arena, sources->heads, 2 * dfa->n_states));
    LSV_TRY(LSV_ROOM(arena, sources->links, 4 * dfa->n_states));
    sources->queue = sources->heads + dfa->n_states;
    uint32_t *heads = sources->heads;
    for (uint32_t state = 0, n = 1; state < dfa->n_states; state++) {
        const uint32_t own = n;
        const lsv_dfa_edge *end = lsv_dfa_edges(dfa, state + 1);
        LSV_TRY(LSV_ROOM(arena, sources->links, n + n_edges_of(dfa, state)));
        for (const lsv_dfa_edge *edge = lsv_dfa_edges(dfa, state); edge < end; edge++) {
            if (heads[edge->to] < own) {
                sources->links[n] = (lsv_dfa_source){state, heads[edge->to]};
                heads[edge->to] = n++;
            }
        }
    }
    return LSV_OK;
}

uint32_t lsv_dfa_measure(const lsv_dfa_sources *sources, uint32_t *distances) {
    uint32_t *queue = sources->queue;
    uint32_t n = 0;
    for (uint32_t state = 0; state < sources->n_states; state++)
        if (distances[state] == 0)
            queue[n++] = state;
    for (uint32_t next = 0; next < n && n < sources->n_states; next++) {
        const uint32_t state = queue[next];
        for (uint32_t i = sources->heads[state]; i; i = sources->links[i].next) {
            const uint32_t source = sources->links[i].state;
            if (distances[source] == LSV_NEVER) {
                distances[source] = distances[state] + 1;
                queue[n++] = source;
            }
        }
    }
    return n > 0 ? distances[queue[n - 1]] : 0;
}

/* ---- Finishing ---- */

typedef struct renumbering {
    uint32_t *to_accept; /* by the draft's state: how far it is from accepting */
    uint32_t *to_refuse;
    uint32_t *numbers; /* and its new number, or 0 */
    uint32_t *order;   /* the draft's state for each new number */
    uint32_t n;
    uint32_t everything;
} renumbering;

static uint32_t renumber(renumbering *r, uint32_t state) {
    if (r->to_accept[state] == LSV_NEVER)
        return LSV_DFA_DEAD;
    uint32_t *number = r->to_refuse[state] == LSV_NEVER ? &r->everything : &r->numbers[state];
    if (*number == 0) {
        *number = r->n;
        r->order[r->n++] = state;
    }
    return *number;
}

static lsv_status start_renumbering(lsv_arena *arena, const lsv_dfa *draft, renumbering *r) {
    const uint32_t n = draft->n_states;
    lsv_dfa_sources sources;
    LSV_TRY(lsv_dfa_reverse(arena, draft, &sources));
    LSV_TRY(LSV_ROOM(arena, r->to_accept, 4 * n + 1));
    r->to_refuse = r->to_accept + n;
    r->numbers = r->to_refuse + n;
    r->order = r->numbers + n;
    r->n = 1;
    for (uint32_t i = 0; i < n; i++) {
        r->to_accept[i] = draft->states[i].accepts != 0 ? 0 : LSV_NEVER;
        r->to_refuse[i] = draft->states[i].accepts != all_bands(draft) ? 0 : LSV_NEVER;
    }
    lsv_dfa_measure(&sources, r->to_accept);
    lsv_dfa_measure(&sources, r->to_refuse);
    return LSV_OK;
}

lsv_status lsv_dfa_finish(lsv_arena *scratch, lsv_arena *kept, lsv_dfa *draft) {
    renumbering r = {0};
    lsv_dfa_state *states = NULL;
    lsv_dfa_edge *edges = NULL;
    LSV_TRY(start_renumbering(scratch, draft, &r));
    LSV_TRY(LSV_ROOM(kept, states, draft->n_states + 2));
    LSV_TRY(LSV_ROOM(kept, edges, draft->n_edges + 2));

    /* The dead state and its one edge are zeros, as is the edge after the last. */
    const uint32_t start = renumber(&r, draft->start);
    uint32_t n_edges = 1;
    for (uint32_t i = 1; i < r.n; i++) {
        const uint32_t state = r.order[i];
        const lsv_dfa_edge *end = lsv_dfa_edges(draft, state + 1);
        states[i] = (lsv_dfa_state){n_edges, draft->states[state].accepts};
        uint32_t last = LSV_NEVER;
        for (const lsv_dfa_edge *edge = lsv_dfa_edges(draft, state); edge < end; edge++) {
            const uint32_t to = renumber(&r, edge->to);
            if (to != last)
                edges[n_edges++] = (lsv_dfa_edge){edge->first, to};
            last = to;
        }
    }
    states[r.n].first_edge = n_edges;
    draft->states = states;
    draft->edges = edges;
    draft->n_states = r.n;
    draft->n_edges = n_edges;
    draft->start = start;
    return LSV_OK;
}

/* ---- Products ---- */

typedef struct product {
    lsv_arena *arena;
    const lsv_dfa *sides[2];
    bool either;
    lsv_dfa *draft;
    uint32_t bands[2][LSV_MAX_CUTS + 1]; /* the product's bands within each of a side's */
    lsv_interner pairs;
    uint32_t *latest; /* by the larger side's state, the last pair that had it */
    int larger;
} product;

static lsv_status merge_cuts(product *p) {
    lsv_dfa *draft = p->draft;
    uint32_t at[2] = {0, 0};
    for (;;) {
        uint64_t cut = UINT64_MAX;
        for (int side = 0; side < 2; side++) {
            p->bands[side][at[side]] |= UINT32_C(1) << draft->n_cuts;
            if (at[side] < p->sides[side]->n_cuts && p->sides[side]->cuts[at[side]] < cut)
                cut = p->sides[side]->cuts[at[side]];
        }
        if (cut == UINT64_MAX)
            return LSV_OK;
        if (draft->n_cuts == LSV_MAX_CUTS)
            return LSV_FAIL(p->arena->cost->error, LSV_ERROR_LIMIT,
                            "one text has more than %d bounds on its length", LSV_MAX_CUTS);
        draft->cuts[draft->n_cuts++] = (uint32_t)cut;
        for (int side = 0; side < 2; side++)
            at[side] += at[side] < p->sides[side]->n_cuts && p->sides[side]->cuts[at[side]] == cut;
    }
}

static uint32_t accepts_of(const product *p, int side, uint32_t state) {
    uint32_t accepts = 0;
    for (uint32_t own = p->sides[side]->states[state].accepts, i = 0; own; own >>= 1, i++)
        accepts |= own & 1 ? p->bands[side][i] : 0;
    return accepts;
}

/* The first pair is of the two dead states. */
static lsv_status pair_of(product *p, uint32_t a, uint32_t b, uint32_t *state) {
    const uint32_t pair[2] = {a, b};
    *state = 0;
    if (p->either ? a == LSV_DFA_DEAD && b == LSV_DFA_DEAD : a == LSV_DFA_DEAD || b == LSV_DFA_DEAD)
        return LSV_OK;
    uint32_t *latest = &p->latest[pair[p->larger]];
    const uint32_t *known = lsv_interned(&p->pairs, *latest);
    if (known[0] != a || known[1] != b)
        LSV_TRY(lsv_intern(p->arena, &p->pairs, pair, 2, latest));
    *state = *latest;
    return LSV_OK;
}

static lsv_status add_pair(product *p, uint32_t left, uint32_t right) {
    const uint32_t accepts = p->either ? accepts_of(p, 0, left) | accepts_of(p, 1, right)
                                       : accepts_of(p, 0, left) & accepts_of(p, 1, right);
    LSV_TRY(lsv_dfa_add_state(p->arena, p->draft, accepts,
                              n_edges_of(p->sides[0], left) + n_edges_of(p->sides[1], right)));
    const lsv_dfa_edge *a = lsv_dfa_edges(p->sides[0], left);
    const lsv_dfa_edge *b = lsv_dfa_edges(p->sides[1], right);
    for (uint32_t last = 0, first = 0; last != UINT32_MAX; first = last + 1) {
        uint32_t to;
        LSV_TRY(pair_of(p, a->to, b->to, &to));
        lsv_dfa_add_edge(p->draft, first, to);
        /* After a state's last edge comes one that starts at 0, so its end wraps round. */
        const uint32_t a_last = a[1].first - 1;
        const uint32_t b_last = b[1].first - 1;
        last = a_last < b_last ? a_last : b_last;
        a += a_last == last;
        b += b_last == last;
    }
    return LSV_OK;
}

lsv_status lsv_dfa_combine(lsv_arena *arena, const lsv_dfa *a, const lsv_dfa *b, bool either,
                           lsv_dfa *draft) {
    static const uint32_t dead[2] = {LSV_DFA_DEAD, LSV_DFA_DEAD};
    product p = {.arena = arena, .sides = {a, b}, .either = either, .draft = draft};
    p.larger = b->n_states > a->n_states;
    LSV_TRY(LSV_ROOM(arena, p.latest, p.sides[p.larger]->n_states));
    LSV_TRY(merge_cuts(&p));
    LSV_TRY(lsv_intern(arena, &p.pairs, dead, 2, &draft->start));
    LSV_TRY(pair_of(&p, a->start, b->start, &draft->start));
    for (uint32_t i = 0; i < p.pairs.n; i++)
        LSV_TRY(add_pair(&p, lsv_interned(&p.pairs, i)[0], lsv_interned(&p.pairs, i)[1]));
    return LSV_OK;
}
