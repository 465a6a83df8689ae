#include "constraints/turn.h"

#include "base/mask.h"
#include "base/memory.h"
#include "kernels/hot.h"
#include "vocab/pieces.h"
#include "vocab/vocab.h"

#include <stdlib.h>
#include <string.h>

/* ---- What a token is ---- */

LSV_HOT const lsv_turn *lsv_turn_of(const lsv_context *context) {
    static const lsv_turn empty = {.generation_prompt = {"", 0}};
    const lsv_turn *turn = LSV_CONSTRAINT(context->constraints, turn);
    return turn ? turn : &empty;
}

static int compare_tokens(const void *a, const void *b) {
    return ((const lsv_token_roles *)a)->token - ((const lsv_token_roles *)b)->token;
}

LSV_HOT static uint32_t roles_of(const lsv_context *context, lsv_token token) {
    const lsv_turn *turn = lsv_turn_of(context);
    const lsv_token_roles key = {token, 0};
    const lsv_token_roles *listed =
        turn->n_tokens > 0 ? bsearch(&key, turn->tokens, turn->n_tokens, sizeof key, compare_tokens)
                           : NULL;
    uint32_t roles = listed ? listed->roles : 0;
    if (context->vocab && lsv_mask_has(lsv_vocab_eog_mask(context->vocab), token))
        roles |= turn->ignores_vocab_ends ? LSV_ROLE_IGNORED_END : LSV_ROLE_FINISHES;
    return roles;
}

bool lsv_is_end_token(const lsv_context *context, lsv_token token) {
    return roles_of(context, token) & LSV_ROLE_ENDS;
}

LSV_HOT bool lsv_token_finishes(const lsv_context *context, lsv_token token) {
    return roles_of(context, token) & LSV_ROLE_FINISHES;
}

lsv_text lsv_piece_of(const lsv_context *context, lsv_token token) {
    return context->vocab ? lsv_piece(lsv_vocab_pieces(context->vocab), token) : (lsv_text){"", 0};
}

bool lsv_adds_text(const lsv_context *context, lsv_token token) {
    const uint32_t roles = roles_of(context, token);
    const uint32_t *control = context->vocab ? lsv_vocab_control_mask(context->vocab) : NULL;
    const bool is_hidden = control && lsv_mask_has(control, token) && !(roles & LSV_ROLE_PRESERVED);
    return !is_hidden && !(roles & LSV_ROLE_ENDS);
}

lsv_text lsv_output_text_of(const lsv_context *context, lsv_token token) {
    return lsv_adds_text(context, token) ? lsv_piece_of(context, token) : (lsv_text){"", 0};
}

/* ---- The generation prompt ---- */

bool lsv_prompt_opens_reply(const lsv_context *context, lsv_text_place *start) {
    uint64_t place = context->history->prompt_end;
    lsv_text wanted = lsv_turn_of(context)->generation_prompt;
    while (wanted.length > 0 && place > context->history->dropped) {
        const lsv_text piece = lsv_piece_of(context, lsv_token_at_place(context->history, --place));
        const size_t n = piece.length < wanted.length ? piece.length : wanted.length;
        wanted.length -= n;
        if (memcmp(piece.bytes + piece.length - n, wanted.bytes + wanted.length, n) != 0)
            return false;
        if (wanted.length == 0) {
            *start = (lsv_text_place){place, piece.length - n};
            return true;
        }
    }
    return false;
}

bool lsv_find_generation_prompt(const lsv_context *context, uint64_t first, lsv_text_place *start) {
    const lsv_phrases *reversed = lsv_turn_of(context)->reversed;
    uint32_t state = 0;
    size_t n_early = 0; /* bytes read in the tokens before `first` */
    for (uint64_t place = context->history->prompt_end;
         reversed && place-- > context->history->dropped;) {
        if (place < first && lsv_phrases_depth(reversed, state) <= n_early)
            break;
        const lsv_text piece = lsv_piece_of(context, lsv_token_at_place(context->history, place));
        for (size_t offset = piece.length; offset-- > 0;) {
            state = lsv_phrases_next(reversed, state, piece.bytes[offset]);
            n_early += place < first;
            if (reversed->states[state].match != LSV_NO_PHRASE && n_early < reversed->longest) {
                *start = (lsv_text_place){place, offset};
                return true;
            }
        }
    }
    return false;
}

/* ---- Making one ---- */

static lsv_status set_reversed(lsv_turn *turn, const lsv_context *context) {
    const lsv_text text = turn->generation_prompt;
    char bytes[LSV_MAX_STRING];
    if (text.length > sizeof bytes) /* only saved state is unchecked */
        return lsv_fail_saved(context, &turn->constraint);
    for (size_t i = 0; i < text.length; i++)
        bytes[i] = text.bytes[text.length - 1 - i];
    turn->reversed = lsv_phrases_new(&(lsv_text){bytes, text.length}, 1, false, context->allocator);
    return turn->reversed ? LSV_OK : LSV_FAIL_MEMORY(context->error);
}

static void release(lsv_constraint *self, const lsv_allocator *allocator) {
    lsv_release(allocator, ((lsv_turn *)self)->reversed);
}

/* `like` with another generation prompt, and with room for more tokens. One block holds both. */
static lsv_status create(const lsv_turn *like, lsv_text generation_prompt, size_t n_more,
                         const lsv_context *context, lsv_constraint **out) {
    const size_t room = like->n_tokens + n_more;
    const size_t size = sizeof(lsv_turn) + room * sizeof *like->tokens + generation_prompt.length;
    LSV_TRY(lsv_constraint_new(&lsv_turn_constraint, size, context, out));
    lsv_turn *turn = (lsv_turn *)*out;
    turn->ignores_vocab_ends = like->ignores_vocab_ends;
    turn->tokens = (lsv_token_roles *)(turn + 1);
    for (; turn->n_tokens < like->n_tokens; turn->n_tokens++)
        turn->tokens[turn->n_tokens] = like->tokens[turn->n_tokens];
    turn->generation_prompt =
        (lsv_text){memcpy(turn->tokens + room, generation_prompt.bytes, generation_prompt.length),
                   generation_prompt.length};
    return generation_prompt.length > 0 ? set_reversed(turn, context) : LSV_OK;
}

static void sort_and_merge(lsv_turn *turn) {
    qsort(turn->tokens, turn->n_tokens, sizeof *turn->tokens, compare_tokens);
    size_t n = 0;
    for (size_t i = 0; i < turn->n_tokens; i++) {
        if (n > 0 && turn->tokens[n - 1].token == turn->tokens[i].token)
            turn->tokens[n - 1].roles |= turn->tokens[i].roles;
        else
            turn->tokens[n++] = turn->tokens[i];
    }
    turn->n_tokens = n;
}

lsv_status lsv_turn_with_tokens(const lsv_context *context, const lsv_token *tokens, size_t n,
                                uint32_t role, lsv_constraint **out) {
    const lsv_turn *old = lsv_turn_of(context);
    LSV_TRY(create(old, old->generation_prompt, n, context, out));
    lsv_turn *turn = (lsv_turn *)*out;
    turn->ignores_vocab_ends |= role == LSV_ROLE_IGNORED_END;
    for (size_t i = 0; i < n; i++)
        turn->tokens[turn->n_tokens++] = (lsv_token_roles){tokens[i], role};
    sort_and_merge(turn);
    return LSV_OK;
}

lsv_status lsv_turn_with_generation_prompt(const lsv_context *context, lsv_text text,
                                           lsv_constraint **out) {
    return create(lsv_turn_of(context), text, 0, context, out);
}

/* ---- Copying and saving ---- */

static bool equal(const lsv_constraint *first, const lsv_constraint *second) {
    const lsv_turn *a = (const lsv_turn *)first;
    const lsv_turn *b = (const lsv_turn *)second;
    return a->ignores_vocab_ends == b->ignores_vocab_ends && a->n_tokens == b->n_tokens &&
           memcmp(a->tokens, b->tokens, a->n_tokens * sizeof *a->tokens) == 0 &&
           lsv_text_equal(a->generation_prompt, b->generation_prompt);
}

static lsv_status duplicate(const lsv_constraint *from, const lsv_context *context,
                            lsv_constraint **out) {
    const lsv_turn *turn = (const lsv_turn *)from;
    return create(turn, turn->generation_prompt, 0, context, out);
}

static void save(const lsv_constraint *self, const lsv_context *context, lsv_writer *writer) {
    (void)context;
    const lsv_turn *turn = (const lsv_turn *)self;
    lsv_write_text(writer, turn->generation_prompt);
    lsv_write_u32(writer, turn->ignores_vocab_ends);
    lsv_write_u32(writer, (uint32_t)turn->n_tokens);
    lsv_write_words(writer, turn->tokens, 2 * turn->n_tokens);
}

static lsv_status load(lsv_reader *reader, uint32_t version, const lsv_context *context,
                       lsv_constraint **out) {
    (void)version;
    const lsv_text generation_prompt = lsv_read_text(reader);
    const uint32_t ignores_vocab_ends = lsv_read_u32(reader);
    const size_t n = lsv_read_count(reader, sizeof(lsv_token_roles));
    LSV_TRY(create(lsv_turn_of(context), generation_prompt, n, context, out));
    lsv_turn *turn = (lsv_turn *)*out;
    turn->ignores_vocab_ends = ignores_vocab_ends;
    turn->n_tokens = n;
    lsv_read_words(reader, turn->tokens, 2 * n);

    bool is_sound = ignores_vocab_ends <= 1;
    for (size_t i = 0; is_sound && i < n; i++) {
        const lsv_token_roles *each = &turn->tokens[i];
        is_sound = each->token > (i > 0 ? each[-1].token : -1) && each->token < context->n_vocab &&
                   each->roles > 0 && each->roles < 2 * LSV_ROLE_PRESERVED;
    }
    return is_sound ? LSV_OK : lsv_fail_saved(context, *out);
}

const lsv_constraint_kind lsv_turn_constraint = {
    .name = "turn",
    .slot = lsv_slot_of_turn,
    .equal = equal,
    .duplicate = duplicate,
    .save = save,
    .load = load,
    .release = release,
};
