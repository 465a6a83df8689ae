/* Finds the tokens whose text a state can read, and adds them to the cache's mask: slices by proof
 * where one is found, and by a walk of the trie where not. */
#ifndef LSV_GRAMMAR_PARSER_WALK_H
#define LSV_GRAMMAR_PARSER_WALK_H

#include "grammar/parser/cache.h"

/* A node of a slice's trie at which a token's text can leave a terminal. */
typedef struct lsv_exit {
    uint32_t node;
    uint16_t shape;
    uint16_t first_byte; /* of the text */
} lsv_exit;

enum {
    LSV_MOST_EXITS = 2048
};

/* What a walk from a terminal alone collects besides tokens. */
typedef struct lsv_exits {
    const uint32_t *following; /* the bytes that can come after the terminal */
    bool anywhere;             /* between any two characters, and not only where it can end */
    lsv_exit *items;
    size_t n; /* above LSV_MOST_EXITS if they are too many to list */
} lsv_exits;

void lsv_walk_clear(lsv_cache *cache);

/* The tokens that a walk is for. */
typedef enum lsv_walked {
    LSV_WALK_ALL,
    LSV_WALK_SHAPELESS,
    LSV_WALK_SPACED, /* those that start with a space */
    LSV_WALK_UNSPACED
} lsv_walked;

/* Both may empty the cache. `exits` may be null. */
lsv_status lsv_walk_tokens(lsv_cache *cache, lsv_root root, lsv_walked walked, lsv_exits *exits);

/* Walks on from exits, where `root` is what follows their terminal. If `item` is not null, it is
 * that terminal's, and an exit counts only if the terminal can end there. */
lsv_status lsv_walk_exits(lsv_cache *cache, lsv_root root, const lsv_exit *exits, size_t n,
                          const lsv_parse_item *item);

/* Finds the tokens that start with 1 to `most` bytes of white space, if `root` can read
 * the rest. */
lsv_status lsv_walk_past_spaces(lsv_cache *cache, lsv_root root, size_t most);

#endif
