#include "vocab/slices.h"

#include "base/error.h"
#include "base/mask.h"
#include "base/memory.h"
#include "base/utf8.h"

#include <string.h>

typedef struct shape_table {
    uint8_t next[LSV_N_SHAPES][256];
} shape_table;

static void tabulate(shape_table *table) {
    memset(table, LSV_SHAPE_NONE, sizeof *table);
    for (int shape = 0; shape < LSV_N_SHAPES; shape++)
        for (const lsv_shape_edge *edge = lsv_shape_edges((lsv_shape)shape); edge->to; edge++)
            memset(&table->next[shape][edge->low], edge->to, edge->high - edge->low + 1U);
}

static int shape_of(const shape_table *table, const char *text) {
    for (int shape = LSV_SHAPE_NONE + 1; shape < LSV_N_SLICES; shape++) {
        int at = shape;
        for (const char *c = text; *c && at != LSV_SHAPE_NONE; c++)
            at = table->next[at][(unsigned char)*c];
        if (at != LSV_SHAPE_NONE && at < LSV_SHAPE_FIRST_INSIDE)
            return shape;
    }
    return LSV_SHAPE_NONE;
}

/* 0 unless the text is all whole characters. */
static uint32_t count_characters(const char *text, size_t length) {
    uint32_t count = 0;
    for (size_t at = 0; at < length; count++) {
        uint32_t code;
        const size_t n = lsv_utf8_decode(text + at, length - at, &code);
        if (n == 0)
            return 0;
        at += n;
    }
    return count;
}

static lsv_status allocate_masks(lsv_slices *slices, const lsv_allocator *allocator) {
    const size_t n_masks = 2 + LSV_N_SLICES + LSV_LONGEST_SHAPED;
    uint32_t *mask = lsv_allocate(allocator, n_masks * slices->n_words, sizeof *mask);
    if (!mask)
        return LSV_ERROR_MEMORY;
    memset(mask, 0, n_masks * slices->n_words * sizeof *mask);
    slices->whole = mask;
    slices->shaped.mask = mask += slices->n_words;
    for (int i = 0; i < LSV_N_SLICES; i++)
        slices->by_shape[i].mask = mask += slices->n_words;
    for (int i = 0; i < LSV_LONGEST_SHAPED; i++)
        slices->up_to[i] = mask += slices->n_words;
    return LSV_OK;
}

/* An empty token joins no slice, so no mask ever allows it. */
static void classify(lsv_slices *slices, const shape_table *table, const char *text,
                     lsv_token token) {
    const size_t length = strlen(text);
    if (length == 0)
        return;
    if (length > slices->longest)
        slices->longest = (uint32_t)length;
    const uint32_t characters = count_characters(text, length);
    if (characters > 0)
        lsv_mask_add(slices->whole, token);
    if (characters > 0 && characters < LSV_LONGEST_SHAPED)
        lsv_mask_add(slices->up_to[characters], token);

    const int shape = characters <= LSV_LONGEST_SHAPED ? shape_of(table, text) : LSV_SHAPE_NONE;
    lsv_slice *slice = &slices->by_shape[shape];
    lsv_mask_add(slice->mask, token);
    if (characters > slice->longest)
        slice->longest = characters;
}

/* How many of its nodes a text shares with the one sorted before it. Its last is always its own. */
static size_t shared_nodes(const char *previous, const char *text) {
    size_t n = 0;
    while (text[n + 1] && previous[n] == text[n])
        n++;
    return n;
}

#define NO_NODE UINT32_MAX

/* While a node is open, `after` holds its parent. Returns the deepest node that stays open. */
static uint32_t close_nodes(lsv_slice *slice, uint32_t open, size_t depth) {
    while (open != NO_NODE && slice->nodes[open].depth >= depth) {
        const uint32_t parent = slice->nodes[open].after;
        slice->nodes[open].after = slice->n_nodes;
        open = parent;
    }
    return open;
}

static void index_bytes(lsv_slice *slice) {
    uint32_t byte = 0;
    for (uint32_t i = 0; i < slice->n_nodes; i++) {
        const lsv_trie_node *node = &slice->nodes[i];
        lsv_byte_set_add(node->depth == 0 ? slice->first_bytes : slice->later_bytes, node->byte,
                         node->byte);
        while (node->depth == 0 && byte <= node->byte)
            slice->nodes_before[byte++] = i;
    }
    while (byte <= 256)
        slice->nodes_before[byte++] = slice->n_nodes;
}

static lsv_status build_trie(lsv_slice *slice, const lsv_pieces *pieces, const lsv_token *tokens,
                             size_t n, lsv_token no_token, const lsv_allocator *allocator) {
    size_t n_nodes = 0;
    const char *previous = "";
    for (size_t i = 0; i < n; i++) {
        const char *text = lsv_piece_text(pieces, tokens[i]);
        n_nodes += strlen(text) - shared_nodes(previous, text);
        previous = text;
    }
    slice->nodes = lsv_allocate(allocator, n_nodes, sizeof *slice->nodes);
    if (!slice->nodes)
        return LSV_ERROR_MEMORY;

    uint32_t open = NO_NODE;
    previous = "";
    for (size_t i = 0; i < n; i++) {
        const char *text = lsv_piece_text(pieces, tokens[i]);
        size_t depth = shared_nodes(previous, text);
        for (open = close_nodes(slice, open, depth); text[depth]; depth++) {
            const lsv_token token = text[depth + 1] ? no_token : tokens[i];
            slice->nodes[slice->n_nodes] =
                (lsv_trie_node){open, token, (uint16_t)depth, (uint8_t)text[depth]};
            open = slice->n_nodes++;
        }
        previous = text;
    }
    close_nodes(slice, open, 0);
    index_bytes(slice);
    return LSV_OK;
}

static void join_slice(lsv_slice *all, const lsv_slice *slice, size_t n_words) {
    for (size_t i = 0; i < n_words; i++)
        all->mask[i] |= slice->mask[i];
    for (int i = 0; i < LSV_BYTE_SET_WORDS; i++) {
        all->first_bytes[i] |= slice->first_bytes[i];
        all->later_bytes[i] |= slice->later_bytes[i];
    }
    if (slice->longest > all->longest)
        all->longest = slice->longest;
}

static lsv_status build_tries(lsv_slices *slices, const lsv_pieces *pieces,
                              const lsv_allocator *allocator) {
    lsv_token *members = lsv_allocate(allocator, (size_t)pieces->n, sizeof *members);
    lsv_status status = members ? LSV_OK : LSV_ERROR_MEMORY;
    for (int shape = 0; shape < LSV_N_SLICES && status == LSV_OK; shape++) {
        lsv_slice *slice = &slices->by_shape[shape];
        size_t n = 0;
        for (int32_t i = 0; i < pieces->n; i++)
            if (lsv_mask_has(slice->mask, pieces->sorted[i]))
                members[n++] = pieces->sorted[i];
        status = build_trie(slice, pieces, members, n, slices->no_token, allocator);
        if (shape != LSV_SHAPE_NONE)
            join_slice(&slices->shaped, slice, slices->n_words);
    }
    lsv_release(allocator, members);
    return status;
}

lsv_status lsv_slices_init(lsv_slices *slices, const lsv_pieces *pieces,
                           const lsv_allocator *allocator) {
    slices->n_words = LSV_MASK_WORDS(pieces->n);
    slices->no_token = (lsv_token)(32 * slices->n_words);
    LSV_TRY(allocate_masks(slices, allocator));

    shape_table table;
    tabulate(&table);
    for (lsv_token token = 0; token < pieces->n; token++)
        classify(slices, &table, lsv_piece_text(pieces, token), token);
    for (int length = 1; length < LSV_LONGEST_SHAPED; length++)
        for (size_t i = 0; i < slices->n_words; i++)
            slices->up_to[length][i] |= slices->up_to[length - 1][i];
    return build_tries(slices, pieces, allocator);
}

void lsv_slices_release(lsv_slices *slices, const lsv_allocator *allocator) {
    for (int shape = 0; shape < LSV_N_SLICES; shape++)
        lsv_release(allocator, slices->by_shape[shape].nodes);
    lsv_release(allocator, slices->whole);
}
