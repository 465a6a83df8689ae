/* The subset construction, with anchors and lookahead.
 *
 * A thread is a node and a condition: the states of the lookaheads that it has passed and that are
 * not yet decided. A state is what came before, and the threads just after it. Lookaheads get their
 * states first, in the same automaton, so a condition moves on by looking them up. */
#include "grammar/pattern/nfa.h"

/* What is on one side of a place in the text. Without \b every character is OTHER. */
typedef enum side {
    EDGE,
    OTHER,
    DISPUTED, /* a word character to some engines */
    WORD,
    N_SIDES
} side;

enum {
    REFUSED, /* the first two states */
    MATCHED
};

/* A condition is the id of a list of tests. Each is twice a state, plus 1 if it must not match. */
#define ALWAYS 0
#define FAILED UINT32_MAX

/* A thread is a condition above a node. These make lists of them, which end at index 0. */
typedef struct thread_link {
    uint64_t thread;
    uint32_t next;
} thread_link;

typedef struct visit {
    uint32_t closure; /* the last to meet this node, */
    uint32_t met;     /* and the threads that it met here */
    uint32_t kernel;  /* the last to take a node of this family */
} visit;

typedef struct class_slot {
    side side;
    uint32_t moved; /* the threads that it leads to */
    uint32_t to;    /* and their state */
    uint32_t condition;
    uint32_t stepped; /* where that condition last went */
} class_slot;

typedef struct subsets {
    lsv_arena *arena;
    lsv_dfa *draft;
    lsv_nfa nfa;
    lsv_alphabet alphabet;
    lsv_interner states;
    lsv_interner conditions;
    uint32_t *lookahead_states; /* for each lookahead and each side before it */
    class_slot *classes;
    visit *visits;
    uint32_t clock;
    thread_link *met;
    uint32_t n_met;
    thread_link *moved;
    uint64_t *sorted;
    uint32_t *key;
} subsets;

static uint64_t thread_of(uint32_t condition, uint32_t node) {
    return (uint64_t)condition << 32 | node;
}

/* ---- Conditions ---- */

/* Of the n tests in s->sorted. */
static lsv_status make_condition(subsets *s, size_t n, uint32_t *out) {
    LSV_TRY(LSV_ROOM(s->arena, s->key, n));
    n = lsv_sort_distinct(s->sorted, n);
    size_t n_open = 0;
    *out = FAILED;
    for (size_t i = 0; i < n; i++) {
        const uint32_t test = (uint32_t)s->sorted[i];
        if (test == 2 * REFUSED || test == 2 * MATCHED + 1)
            return LSV_OK;
        if (test / 2 > MATCHED)
            s->key[n_open++] = test;
    }
    return lsv_intern(s->arena, &s->conditions, s->key, n_open, out);
}

static lsv_status add_test(subsets *s, uint32_t test, uint32_t *condition) {
    const uint32_t n = lsv_interned_length(&s->conditions, *condition);
    LSV_TRY(LSV_ROOM(s->arena, s->sorted, n + 1));
    for (uint32_t i = 0; i < n; i++)
        s->sorted[i] = lsv_interned(&s->conditions, *condition)[i];
    s->sorted[n] = test;
    return make_condition(s, n + 1, condition);
}

static lsv_status step_condition(subsets *s, uint32_t condition, uint32_t code, uint32_t *out) {
    const uint32_t n = lsv_interned_length(&s->conditions, condition);
    const uint32_t *tests = lsv_interned(&s->conditions, condition);
    LSV_TRY(lsv_arena_spend(s->arena, 4 * (uint64_t)n));
    LSV_TRY(LSV_ROOM(s->arena, s->sorted, n));
    for (uint32_t i = 0; i < n; i++)
        s->sorted[i] = 2 * lsv_dfa_find(s->draft, tests[i] / 2, code)->to + tests[i] % 2;
    return make_condition(s, n, out);
}

static bool holds_at_end(const subsets *s, uint32_t condition) {
    const uint32_t *tests = lsv_interned(&s->conditions, condition);
    for (uint32_t i = 0; i < lsv_interned_length(&s->conditions, condition); i++)
        if (s->draft->states[tests[i] / 2].accepts == tests[i] % 2)
            return false;
    return true;
}

/* ---- Closures ---- */

static lsv_status meet(subsets *s, uint32_t condition, uint32_t node) {
    visit *v = &s->visits[node];
    if (v->closure != s->clock)
        v->met = 0;
    v->closure = s->clock;
    uint64_t work = 2;
    uint32_t same = v->met;
    for (; same && s->met[same].thread >> 32 != condition; work++)
        same = s->met[same].next;
    if (!same && condition != FAILED) {
        LSV_TRY(LSV_ROOM(s->arena, s->met, s->n_met + 1));
        s->met[s->n_met] = (thread_link){thread_of(condition, node), v->met};
        v->met = s->n_met++;
    }
    return lsv_arena_spend(s->arena, work);
}

/* Python's \B does not match the empty text. */
static bool anchor_holds(const lsv_nfa_node *node, side before, side after) {
    const bool is_boundary = node->kind == LSV_TREE_BOUNDARY;
    if (node->kind == LSV_TREE_AT_START || node->kind == LSV_TREE_AT_END)
        return (node->kind == LSV_TREE_AT_START ? before : after) == EDGE;
    if (before == DISPUTED || after == DISPUTED || (!is_boundary && before + after == EDGE))
        return node->wide;
    return ((before == WORD) != (after == WORD)) == is_boundary;
}

/* Fills s->met with the threads that the state's lead to without reading. */
static lsv_status close_over(subsets *s, uint32_t state, side after, bool *saw_end) {
    const uint32_t *key = lsv_interned(&s->states, state);
    const side before = (side)key[0];
    s->clock++;
    s->n_met = 1;
    for (uint32_t i = 1; i < lsv_interned_length(&s->states, state); i += 2)
        LSV_TRY(meet(s, key[i], key[i + 1]));
    for (uint32_t i = 1; i < s->n_met; i++) {
        uint32_t condition = (uint32_t)(s->met[i].thread >> 32);
        const lsv_nfa_node *node = &s->nfa.nodes[(uint32_t)s->met[i].thread];
        *saw_end = *saw_end || node->kind == LSV_TREE_AT_END;
        if (node->kind == LSV_TREE_GROUP) {
            LSV_TRY(meet(s, condition, node->other));
        } else if (lsv_is_lookahead(node->kind)) {
            const uint32_t start = s->lookahead_states[node->other * N_SIDES + before];
            LSV_TRY(add_test(s, 2 * start + (node->kind == LSV_TREE_NOT_AHEAD), &condition));
        } else if (node->kind == LSV_TREE_SET || !anchor_holds(node, before, after)) {
            continue;
        }
        LSV_TRY(meet(s, condition, node->next));
    }
    return LSV_OK;
}

static bool has_matched(const subsets *s) {
    const visit *v = &s->visits[LSV_NFA_MATCHED];
    for (uint32_t i = v->closure == s->clock ? v->met : 0; i; i = s->met[i].next)
        if (holds_at_end(s, (uint32_t)(s->met[i].thread >> 32)))
            return true;
    return false;
}

/* ---- States ---- */

/* Of the n threads in s->sorted. */
static lsv_status make_state(subsets *s, side before, size_t n, uint32_t *state) {
    LSV_TRY(lsv_arena_spend(s->arena, n < 16 ? n : 8 * (uint64_t)n));
    n = n > 1 ? lsv_sort_distinct(s->sorted, n) : n;
    *state = MATCHED;
    if (s->sorted[0] == thread_of(ALWAYS, LSV_NFA_MATCHED))
        return LSV_OK;
    LSV_TRY(LSV_ROOM(s->arena, s->key, 2 * n + 1));
    size_t length = 0;
    s->key[length++] = before;
    for (size_t i = n; i-- > 0;) {
        const uint32_t family = s->nfa.nodes[(uint32_t)s->sorted[i]].family;
        s->clock += i + 1 == n || s->sorted[i] >> 32 != s->sorted[i + 1] >> 32;
        if (family && s->visits[family].kernel == s->clock)
            continue;
        s->visits[family].kernel = s->clock;
        s->key[length++] = (uint32_t)(s->sorted[i] >> 32);
        s->key[length++] = (uint32_t)s->sorted[i];
    }
    return lsv_intern(s->arena, &s->states, s->key, length, state);
}

/* Lists, for each class on this side, where it takes the threads that were met. */
static lsv_status move_threads(subsets *s, side after) {
    uint32_t n_moved = 1;
    for (uint32_t i = 1; i < s->n_met; i++) {
        const uint32_t condition = (uint32_t)(s->met[i].thread >> 32);
        const lsv_nfa_node *node = &s->nfa.nodes[(uint32_t)s->met[i].thread];
        if (node->kind != LSV_TREE_SET)
            continue;
        const uint32_t *starts = s->alphabet.starts + node->other;
        LSV_TRY(lsv_arena_spend(s->arena, starts[1] - starts[0]));
        LSV_TRY(LSV_ROOM(s->arena, s->moved, n_moved + starts[1] - starts[0]));
        for (uint32_t j = starts[0]; j < starts[1]; j++) {
            class_slot *slot = &s->classes[s->alphabet.classes[j]];
            if (slot->condition != condition) {
                const uint32_t code = s->alphabet.examples[s->alphabet.classes[j]];
                LSV_TRY(step_condition(s, condition, code, &slot->stepped));
                slot->condition = condition;
            }
            if (slot->side == after && slot->stepped != FAILED) {
                s->moved[n_moved] =
                    (thread_link){thread_of(slot->stepped, node->next), slot->moved};
                slot->moved = n_moved++;
            }
        }
    }
    return LSV_OK;
}

static bool are_alike(const thread_link *links, uint32_t a, uint32_t b) {
    for (; a && b && links[a].thread == links[b].thread; b = links[b].next)
        a = links[a].next;
    return !a && !b;
}

static lsv_status find_targets(subsets *s, side after) {
    LSV_TRY(move_threads(s, after));
    LSV_TRY(LSV_ROOM(s->arena, s->sorted, s->n_met));
    uint32_t last = 0; /* neighbouring classes often do the same */
    uint32_t state = REFUSED;
    for (class_slot *slot = s->classes; slot < s->classes + s->alphabet.n_classes; slot++) {
        if (slot->side != after)
            continue;
        if (slot->moved && !are_alike(s->moved, slot->moved, last)) {
            size_t n = 0;
            last = slot->moved;
            for (uint32_t i = last; i; i = s->moved[i].next)
                s->sorted[n++] = s->moved[i].thread;
            LSV_TRY(make_state(s, after, n, &state));
        }
        slot->to = slot->moved ? state : REFUSED;
        slot->moved = 0;
    }
    return LSV_OK;
}

static lsv_status expand(subsets *s, uint32_t state) {
    bool end_matters = s->nfa.has_boundary;
    bool accepts = false;
    for (int after = s->nfa.has_boundary ? WORD : OTHER; after > EDGE; after--) {
        LSV_TRY(close_over(s, state, (side)after, &end_matters));
        accepts = has_matched(s);
        LSV_TRY(find_targets(s, (side)after));
    }
    if (end_matters) {
        LSV_TRY(close_over(s, state, EDGE, &end_matters));
        accepts = has_matched(s);
    }
    const lsv_alphabet *alphabet = &s->alphabet;
    LSV_TRY(lsv_dfa_add_state(s->arena, s->draft, accepts, alphabet->n_runs));
    for (uint32_t run = 0, last = LSV_NEVER; run < alphabet->n_runs; run++) {
        const uint32_t to = s->classes[alphabet->class_of_run[run]].to;
        if (to != last)
            lsv_dfa_add_edge(s->draft, (uint32_t)alphabet->runs[run], to);
        last = to;
    }
    return LSV_OK;
}

/* Adds the state that starts at a node, and all that it leads to. */
static lsv_status explore(subsets *s, uint32_t node, side before, uint32_t *state) {
    LSV_TRY(LSV_ROOM(s->arena, s->sorted, 1));
    s->sorted[0] = thread_of(ALWAYS, node);
    LSV_TRY(make_state(s, before, 1, state));
    while (s->draft->n_states < s->states.n)
        LSV_TRY(expand(s, s->draft->n_states));
    return LSV_OK;
}

static lsv_status prepare(subsets *s) {
    static const uint32_t matched[] = {OTHER, ALWAYS, LSV_NFA_MATCHED};
    const lsv_alphabet *alphabet = &s->alphabet;
    uint32_t id;
    LSV_TRY(lsv_alphabet_build(s->arena, &s->nfa.sets, &s->alphabet));
    LSV_TRY(lsv_intern(s->arena, &s->conditions, NULL, 0, &id));
    LSV_TRY(lsv_intern(s->arena, &s->states, matched, 1, &id));
    LSV_TRY(lsv_intern(s->arena, &s->states, matched, 3, &id));
    LSV_TRY(LSV_ROOM(s->arena, s->visits, s->nfa.n_nodes));
    LSV_TRY(LSV_ROOM(s->arena, s->lookahead_states, s->nfa.n_lookaheads * N_SIDES));
    LSV_TRY(LSV_ROOM(s->arena, s->classes, alphabet->n_classes));
    /* Every class is in the first set. The two for words take it on from OTHER to WORD. */
    const uint32_t last_set = s->nfa.has_boundary ? LSV_NFA_NARROW_WORD : LSV_NFA_ANY;
    for (uint32_t i = 0; i < alphabet->starts[last_set + 1]; i++)
        s->classes[alphabet->classes[i]].side++;
    return LSV_OK;
}

lsv_status lsv_dfa_of_tree(lsv_arena *arena, lsv_tree *tree, bool whole, lsv_dfa *draft) {
    subsets s = {.arena = arena, .draft = draft};
    LSV_TRY(lsv_nfa_build(arena, tree, whole, &s.nfa));
    LSV_TRY(prepare(&s));
    for (uint32_t i = 0; i < s.nfa.n_lookaheads; i++)
        for (int before = EDGE; before <= (s.nfa.has_boundary ? WORD : OTHER); before++)
            LSV_TRY(explore(&s, s.nfa.lookaheads[i], (side)before,
                            &s.lookahead_states[i * N_SIDES + before]));
    LSV_TRY(explore(&s, s.nfa.start, EDGE, &draft->start));
    lsv_dfa_limit(draft, s.nfa.min, s.nfa.max);
    return LSV_OK;
}
