/* What parsers keep in their vocabulary's cache. Both kinds of mask there are of text alone, before
 * tokens are barred, and without token terminals or the end. These calls are for a visitor. */
#ifndef LSV_GRAMMAR_PARSER_SHARING_H
#define LSV_GRAMMAR_PARSER_SHARING_H

#include "grammar/parser/cache.h"

/* Keeps the cache's mask, or adds a kept one to it. */
lsv_entry lsv_share_mask(lsv_cache *cache);
void lsv_add_shared_mask(lsv_cache *cache, lsv_entry entry);

/* The entry for one of the cache's states with its whole stack, or 0. Its link is its mask. */
lsv_entry lsv_share_state(lsv_cache *cache, lsv_ref state);

/* Makes the cache's mask that of the sequence's `state`, mostly from its terminals' own masks. */
lsv_status lsv_mask_by_terminals(lsv_cache *cache, lsv_ref state);

/* The same for a program with no terminals. path[0] is the cache's copy of the state. */
lsv_status lsv_mask_by_spaces(lsv_cache *cache, lsv_ref state);

#endif
