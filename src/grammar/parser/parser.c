#include "grammar/parser/parser.h"

#include "base/memory.h"
#include "grammar/parser/cache.h"
#include "grammar/parser/forced_text.h"
#include "grammar/parser/walk.h"

#include <string.h>

enum {
    FIRST_STORE_BYTES = 16 << 10,
    LARGE_STORE_BYTES = 1 << 20, /* a smaller one is worth keeping for the next text */
    SPARE_ITEMS = 512,
    /* Room for tokens that are only tried. A distinct text takes several records a byte. */
    SPARE_STEPS = 64,
    SPARE_BYTES = 8 << 10,
    SPARE_BYTES_IF_DISTINCT = 64 << 10
};

typedef struct step {
    lsv_ref state;
    uint32_t used; /* how much of the store this step and those before it need */
} step;

struct lsv_parser {
    lsv_allocator allocator;
    lsv_worklist list;
    lsv_automaton sequence;
    lsv_cache cache;
    step *steps; /* the start, then one for each token */
    size_t n_tokens;
    size_t capacity;
    bool is_trying;
    uint32_t tally[]; /* the worklist's */
};

static lsv_ref current(const lsv_parser *parser) {
    return parser->steps[parser->n_tokens].state;
}

static size_t height(const lsv_parser *parser) {
    return lsv_record_at(&parser->sequence.store, current(parser))->height;
}

/* Words the failure of a lower layer. */
static lsv_status explain(const lsv_parser *parser, lsv_status status, lsv_error *error) {
    if (status == LSV_OK)
        return LSV_OK;
    if (status == LSV_ERROR_MEMORY)
        return LSV_FAIL_MEMORY(error);
    if (status == LSV_ERROR_BUFFER)
        return LSV_FAIL(
            error, LSV_ERROR_LIMIT,
            "the grammar's parse states pass the limit of %zu MB (memory_limit): the text nests too "
            "deeply, or the grammar is too ambiguous",
            parser->sequence.store.max_bytes >> 20);
    if (parser->list.work > parser->list.most_work)
        return LSV_FAIL(error, LSV_ERROR_LIMIT,
                        "the grammar is too ambiguous here: one step passes the limit of %zu units "
                        "of work (work_limit)",
                        parser->list.most_work);
    return LSV_FAIL(error, LSV_ERROR_LIMIT,
                    "the grammar has too many ways to go on here: a parse state passes the limit "
                    "of %zu items (memory_limit)",
                    parser->list.most_items);
}

static lsv_status reserve_steps(lsv_parser *parser, size_t n_tokens) {
    const size_t used = parser->steps ? parser->n_tokens + 1 : 0;
    const size_t n_more = parser->is_trying ? 1 : 1 + SPARE_STEPS;
    if (n_tokens > SIZE_MAX - n_more ||
        !LSV_GROW(&parser->allocator, parser->steps, parser->capacity, used, n_tokens + n_more))
        return LSV_ERROR_MEMORY;
    return LSV_OK;
}

static size_t spare_bytes(const lsv_parser *parser) {
    return parser->sequence.program->has_distinct ? SPARE_BYTES_IF_DISTINCT : SPARE_BYTES;
}

/* The items that the mask of a state should need room for. */
static size_t items_after(const lsv_parser *parser, lsv_ref state) {
    const size_t grown = (size_t)8 * lsv_record_at(&parser->sequence.store, state)->n_items;
    const size_t usual = parser->sequence.program->width + SPARE_ITEMS;
    return grown > usual ? grown : usual;
}

/* Takes now what the mask of `state` will need, so that sampling does not allocate. */
static lsv_status prepare_for_mask(lsv_parser *parser, lsv_ref state) {
    LSV_TRY(lsv_store_make_room(&parser->sequence.store, spare_bytes(parser)));
    const lsv_record *record = lsv_record_at(&parser->sequence.store, state);
    LSV_TRY(lsv_worklist_reserve(&parser->list, items_after(parser, state)));
    return lsv_cache_keep_up(&parser->cache, record->height);
}

static lsv_status start(lsv_parser *parser, size_t cache_bytes) {
    lsv_automaton *sequence = &parser->sequence;
    lsv_ref state;
    LSV_TRY(lsv_worklist_reserve(&parser->list, sequence->program->width + SPARE_ITEMS));
    LSV_TRY(lsv_store_resize(&sequence->store, FIRST_STORE_BYTES));
    LSV_TRY(reserve_steps(parser, 63));
    LSV_TRY(lsv_automaton_start(sequence, &state));
    parser->steps[0] = (step){state, sequence->store.used};
    LSV_TRY(lsv_cache_init(&parser->cache, sequence, cache_bytes));
    return prepare_for_mask(parser, state);
}

lsv_status lsv_parser_new(const lsv_program *program, size_t cache_bytes, size_t state_bytes,
                          const lsv_allocator *allocator, lsv_parser **out, lsv_error *error) {
    *out = NULL;
    lsv_parser *parser = lsv_allocate(
        allocator, 1, sizeof *parser + program->most_tally_words * sizeof *parser->tally);
    if (!parser)
        return LSV_FAIL_MEMORY(error);
    *parser = (lsv_parser){
        .allocator = *allocator,
        .list = {.allocator = &parser->allocator,
                 .most_items = lsv_most_items(program->limits),
                 .most_work = lsv_step_work_limit(program->limits),
                 .tally = parser->tally},
        .sequence = {.program = program,
                     .list = &parser->list,
                     .store = {.allocator = &parser->allocator, .max_bytes = state_bytes},
                     .horizon = LSV_UNBOUNDED},
    };
    const lsv_status status = explain(parser, start(parser, cache_bytes), error);
    if (status == LSV_OK)
        *out = parser;
    else
        lsv_parser_free(parser);
    return status;
}

void lsv_parser_free(lsv_parser *parser) {
    if (!parser)
        return;
    lsv_cache_release(&parser->cache);
    lsv_store_release(&parser->sequence.store);
    lsv_worklist_release(&parser->list);
    lsv_release(&parser->allocator, parser->steps);
    lsv_release(&parser->allocator, parser);
}

lsv_status lsv_parser_set_cache(lsv_parser *parser, size_t cache_bytes, lsv_error *error) {
    return explain(parser, lsv_cache_set_budget(&parser->cache, height(parser), cache_bytes),
                   error);
}

lsv_status lsv_parser_mask(lsv_parser *parser, const uint32_t **mask, lsv_error *error) {
    parser->list.work = 0;
    lsv_status status = lsv_cache_mask(&parser->cache, current(parser), mask);
    if (status == LSV_OK && parser->sequence.program->has_distinct)
        status = lsv_cache_bar_repeats(&parser->cache, &parser->sequence, current(parser), mask);
    return explain(parser, status, error);
}

lsv_status lsv_parser_mask_past_spaces(lsv_parser *parser, size_t most, const uint32_t **mask,
                                       bool *is_exact, lsv_error *error) {
    const lsv_root root = {current(parser), LSV_ROOT_REST, 0};
    parser->list.work = 0;
    lsv_walk_clear(&parser->cache);
    *mask = parser->cache.mask;
    *is_exact = !parser->sequence.program->has_distinct;
    return explain(parser, lsv_walk_past_spaces(&parser->cache, root, most), error);
}

static lsv_status refuse(const lsv_parser *parser, lsv_token token, lsv_error *error) {
    const lsv_vocab *vocab = parser->sequence.program->vocab;
    if (lsv_vocab_is_eog(vocab, token))
        return LSV_FAIL(error, LSV_ERROR_FORBIDDEN,
                        "the grammar does not allow end-of-generation token %d here, because the "
                        "text is not complete",
                        token);
    size_t length;
    const char *text = lsv_vocab_piece(vocab, token, &length);
    return LSV_FAIL(error, LSV_ERROR_FORBIDDEN, "the grammar does not allow token %d (%s) here",
                    token, lsv_show_text(text, length).text);
}

static lsv_status push_step(lsv_parser *parser, lsv_token token, size_t trim, lsv_error *error) {
    lsv_ref state;
    parser->list.work = 0;
    LSV_TRY(explain(
        parser, lsv_automaton_read_token(&parser->sequence, current(parser), token, trim, &state),
        error));
    if (state == LSV_DEAD)
        return parser->is_trying ? LSV_ERROR_FORBIDDEN : refuse(parser, token, error);
    LSV_TRY(explain(parser, reserve_steps(parser, parser->n_tokens + 1), error));
    if (!parser->is_trying)
        LSV_TRY(explain(parser, prepare_for_mask(parser, state), error));
    parser->steps[++parser->n_tokens] = (step){state, parser->sequence.store.used};
    return LSV_OK;
}

static lsv_status take_token(lsv_parser *parser, lsv_token token, size_t trim, lsv_error *error) {
    const lsv_status status = push_step(parser, token, trim, error);
    if (status != LSV_OK)
        lsv_parser_pop(parser, 0);
    return status;
}

lsv_status lsv_parser_accept_trimmed(lsv_parser *parser, lsv_token token, size_t trim,
                                     lsv_error *error) {
    return take_token(parser, token, trim < LSV_NO_TEXT ? trim : LSV_NO_TEXT - 1, error);
}

lsv_status lsv_parser_accept(lsv_parser *parser, lsv_token token, lsv_error *error) {
    const bool is_barred = lsv_program_bars(parser->sequence.program, token);
    return take_token(parser, token, is_barred ? LSV_NO_TEXT : 0, error);
}

void lsv_parser_set_trying(lsv_parser *parser, bool is_trying) {
    parser->is_trying = is_trying;
}

lsv_status lsv_parser_forced_text(lsv_parser *parser, lsv_forced_text *forced, lsv_error *error) {
    parser->list.work = 0;
    const lsv_status status = lsv_find_forced_text(&parser->sequence, current(parser), forced);
    lsv_parser_pop(parser, 0);
    return explain(parser, status, error);
}

size_t lsv_parser_steps(const lsv_parser *parser) {
    return parser->n_tokens;
}

void lsv_parser_pop(lsv_parser *parser, size_t n) {
    parser->n_tokens -= n < parser->n_tokens ? n : parser->n_tokens;
    lsv_store_truncate(&parser->sequence.store, parser->steps[parser->n_tokens].used);
}

void lsv_parser_reset(lsv_parser *parser) {
    lsv_parser_pop(parser, parser->n_tokens);
}

void lsv_parser_shrink(lsv_parser *parser) {
    lsv_store *store = &parser->sequence.store;
    const size_t cache_bytes = parser->cache.automaton.store.bytes;
    const bool was_large = store->bytes > LARGE_STORE_BYTES && store->used < store->bytes / 4;
    if (!was_large && (cache_bytes <= LARGE_STORE_BYTES || cache_bytes <= parser->cache.budget))
        return;
    lsv_store_shrink(store, spare_bytes(parser));
    lsv_worklist_shrink(&parser->list, items_after(parser, current(parser)));
    lsv_cache_shrink(&parser->cache, height(parser));
}

size_t lsv_parser_work(const lsv_parser *parser) {
    return parser->list.work;
}

bool lsv_parser_is_complete(const lsv_parser *parser) {
    return lsv_state_is_complete(lsv_record_at(&parser->sequence.store, current(parser)));
}

lsv_status lsv_parser_reserve(lsv_parser *parser, size_t n_steps, lsv_error *error) {
    LSV_TRY(explain(parser, reserve_steps(parser, n_steps), error));
    return explain(parser, lsv_cache_reserve_ahead(&parser->cache, height(parser)), error);
}

lsv_status lsv_parser_copy(lsv_parser *to, const lsv_parser *from, lsv_error *error) {
    if (to == from)
        return LSV_OK;
    if (reserve_steps(to, from->n_tokens) != LSV_OK ||
        lsv_worklist_reserve(&to->list, from->list.capacity) != LSV_OK ||
        lsv_cache_keep_up(&to->cache, height(from)) != LSV_OK ||
        lsv_store_copy(&to->sequence.store, &from->sequence.store) != LSV_OK)
        return LSV_FAIL_MEMORY(error);
    memcpy(to->steps, from->steps, (from->n_tokens + 1) * sizeof *to->steps);
    to->n_tokens = from->n_tokens;
    /* The copied records refer to the other cache, by epochs that this one must never have. */
    if (to->cache.epoch <= from->cache.epoch)
        to->cache.epoch = from->cache.epoch + 1;
    return LSV_OK;
}
