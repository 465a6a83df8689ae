/* Little-endian writing and reading, for saved state. */
#ifndef LSV_BASE_BYTES_H
#define LSV_BASE_BYTES_H

#include "base/text.h"

/* The newest format, which docs/saved-state.md describes. */
#define LSV_FORMAT_VERSION 2

/* Counts every byte, and stores those that fit: one pass measures, a second writes. */
typedef struct lsv_writer {
    unsigned char *data;
    size_t capacity;
    size_t size;
} lsv_writer;

void lsv_write_bytes(lsv_writer *writer, const void *bytes, size_t n);
void lsv_write_u32(lsv_writer *writer, uint32_t value);
void lsv_write_u64(lsv_writer *writer, uint64_t value);
/* An array of tokens, floats or other 32-bit values. */
void lsv_write_words(lsv_writer *writer, const void *words, size_t n);

/* A 32-bit length, and the bytes. */
void lsv_write_text(lsv_writer *writer, lsv_text text);

/* Reading past the end gives zeros and sets `overrun`, so one check after many reads is enough. */
typedef struct lsv_reader {
    const unsigned char *data;
    size_t left;
    bool overrun;
} lsv_reader;

/* The next n bytes in place, or null. */
const void *lsv_read_bytes(lsv_reader *reader, size_t n);
uint32_t lsv_read_u32(lsv_reader *reader);
uint64_t lsv_read_u64(lsv_reader *reader);
void lsv_read_words(lsv_reader *reader, void *words, size_t n);
/* A 32-bit count of items that take at least `item_size` bytes each; 0 if they cannot
 * all follow. */
size_t lsv_read_count(lsv_reader *reader, size_t item_size);

/* It stays in the reader's data. */
lsv_text lsv_read_text(lsv_reader *reader);

#define LSV_HASH_START UINT64_C(0xcbf29ce484222325)

/* 64-bit FNV-1a, continued from `hash`. */
uint64_t lsv_hash_bytes(uint64_t hash, const void *bytes, size_t n);

#endif
