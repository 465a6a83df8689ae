/* The constants of saved state. docs/saved-state.md describes the layout. */
#ifndef LSV_CHAIN_FORMAT_H
#define LSV_CHAIN_FORMAT_H

#include "base/bytes.h"

#define LSV_FORMAT_MAGIC "LSVCHAIN"
#define LSV_FORMAT_MAGIC_SIZE 8
#define LSV_FORMAT_CHECKSUM_SIZE 8

/* Records come in this order. The first three are required, and only stages repeat. */
typedef enum lsv_record_tag {
    LSV_RECORD_VOCAB = 1,
    LSV_RECORD_SEEDING = 2,
    LSV_RECORD_HISTORY = 3,
    LSV_RECORD_STAGE = 4,
    LSV_RECORD_SELECTOR = 5,
    LSV_RECORD_CONSTRAINTS = 6,
    LSV_RECORD_OUTPUT = 7
} lsv_record_tag;

#endif
