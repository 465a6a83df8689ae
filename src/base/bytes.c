#include "base/bytes.h"

#include <string.h>

void lsv_write_bytes(lsv_writer *writer, const void *bytes, size_t n) {
    if (n > 0 && writer->size + n <= writer->capacity)
        memcpy(writer->data + writer->size, bytes, n);
    writer->size += n;
}

void lsv_write_u32(lsv_writer *writer, uint32_t value) {
    unsigned char bytes[4];
    for (int i = 0; i < 4; i++)
        bytes[i] = (unsigned char)(value >> 8 * i);
    lsv_write_bytes(writer, bytes, sizeof bytes);
}

void lsv_write_u64(lsv_writer *writer, uint64_t value) {
    lsv_write_u32(writer, (uint32_t)value);
    lsv_write_u32(writer, (uint32_t)(value >> 32));
}

void lsv_write_words(lsv_writer *writer, const void *words, size_t n) {
    for (size_t i = 0; i < n; i++) {
        uint32_t word;
        memcpy(&word, (const char *)words + i * sizeof word, sizeof word);
        lsv_write_u32(writer, word);
    }
}

void lsv_write_text(lsv_writer *writer, lsv_text text) {
    lsv_write_u32(writer, (uint32_t)text.length);
    lsv_write_bytes(writer, text.bytes, text.length);
}

const void *lsv_read_bytes(lsv_reader *reader, size_t n) {
    if (n > reader->left) {
        reader->overrun = true;
        return NULL;
    }
    const unsigned char *bytes = reader->data;
    reader->data += n;
    reader->left -= n;
    return bytes;
}

uint32_t lsv_read_u32(lsv_reader *reader) {
    const unsigned char *bytes = lsv_read_bytes(reader, 4);
    uint32_t value = 0;
    for (int i = 0; bytes && i < 4; i++)
        value |= (uint32_t)bytes[i] << 8 * i;
    return value;
}

uint64_t lsv_read_u64(lsv_reader *reader) {
    const uint64_t low = lsv_read_u32(reader);
    return low | (uint64_t)lsv_read_u32(reader) << 32;
}

void lsv_read_words(lsv_reader *reader, void *words, size_t n) {
    for (size_t i = 0; i < n; i++) {
        const uint32_t word = lsv_read_u32(reader);
        memcpy((char *)words + i * sizeof word, &word, sizeof word);
    }
}

size_t lsv_read_count(lsv_reader *reader, size_t item_size) {
    const size_t count = lsv_read_u32(reader);
    if (count <= reader->left / item_size)
        return count;
    reader->overrun = true;
    return 0;
}

lsv_text lsv_read_text(lsv_reader *reader) {
    const size_t length = lsv_read_count(reader, 1);
    return (lsv_text){lsv_read_bytes(reader, length), length};
}

uint64_t lsv_hash_bytes(uint64_t hash, const void *bytes, size_t n) {
    for (size_t i = 0; i < n; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}
