/* A .npy file is a signature, a version, the length of a header, the header, and the values.
 * The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 5), } */
#include "files.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIGNATURE "\x93NUMPY"
enum {
    SIGNATURE_SIZE = 6,
    MAX_HEADER = 10000 /* NumPy's own limit */
};

/* Copies the header into a C string, and finds where the values start. */
static bool cut_header(const unsigned char *bytes, size_t size, char header[MAX_HEADER + 1],
                       size_t *values_at, file_error *error) {
    if (size == 0)
        return FILE_FAIL(error, "it is empty");
    if (memcmp(bytes, SIGNATURE, size < SIGNATURE_SIZE ? size : SIGNATURE_SIZE) != 0)
        return FILE_FAIL(error, "it is not a .npy file; write it with numpy.save");
    if (size < SIGNATURE_SIZE + 6)
        return FILE_FAIL(error, "it is truncated inside its header");
    const unsigned version = bytes[SIGNATURE_SIZE];
    if (version < 1 || version > 3)
        return FILE_FAIL(error, "its format version is %u, not 1, 2 or 3", version);

    const size_t length_at = SIGNATURE_SIZE + 2;
    const size_t header_at = length_at + (version == 1 ? 2 : 4);
    size_t length = 0;
    for (size_t i = header_at; i > length_at; i--)
        length = length << 8 | bytes[i - 1];
    if (length > MAX_HEADER)
        return FILE_FAIL(error, "its header has %zu bytes; the limit is %d", length, MAX_HEADER);
    if (length > size - header_at)
        return FILE_FAIL(error, "it is truncated inside its header");
    memcpy(header, bytes + header_at, length);
    header[length] = '\0';
    *values_at = header_at + length;
    return true;
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " ");
}

static bool is_quote(char c) {
    return c == '\'' || c == '"';
}

/* Where a key's value starts, or "" if the key is missing. */
static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (!found || !is_quote(found[strlen(key)]))
        return "";
    const char *colon = skip_spaces(found + strlen(key) + 1);
    return *colon == ':' ? skip_spaces(colon + 1) : "";
}

/* Finds the size of a value in bytes. */
static bool parse_type(const char *value, size_t *width, file_error *error) {
    static const char *const names[][2] = {
        {">f4", "big-endian float32"}, {"<i4", "int32"}, {"<i8", "int64"}};
    if (!*value)
        return FILE_FAIL(error, "its header names no type");
    char code[16] = "";
    const char *name = "another type";
    if (is_quote(*value) && sscanf(value + 1, "%15[<>|=A-Za-z0-9]", code) == 1)
        name = code;
    if (strcmp(code, "<f2") == 0 || strcmp(code, "<f4") == 0 || strcmp(code, "<f8") == 0) {
        *width = (size_t)(code[2] - '0');
        return true;
    }
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(code, names[i][0]) == 0)
            name = names[i][1];
    return FILE_FAIL(error, "it holds %s, not float16, 32 or 64; convert it with astype('<f4')",
                     name);
}

typedef struct shape {
    unsigned long long n_rows; /* a dimension that overflows reads as the greatest value */
    unsigned long long n_vocab;
} shape;

static bool parse_shape(const char *text, shape *out, file_error *error) {
    if (*text != '(')
        return FILE_FAIL(error, "its header gives no shape");
    shape found = {1, 1};
    int n_dimensions = 0;
    bool is_stack = false;
    for (text = skip_spaces(text + 1); *text != ')'; n_dimensions++) {
        if (*text < '0' || *text > '9')
            return FILE_FAIL(error, "its shape is malformed");
        char *end;
        if (found.n_vocab != 1) {
            is_stack |= found.n_rows != 1;
            found.n_rows = found.n_vocab;
        }
        found.n_vocab = strtoull(text, &end, 10);
        text = skip_spaces(end);
        if (*text == ',')
            text = skip_spaces(text + 1);
        else if (*text != ')')
            return FILE_FAIL(error, "its shape is malformed");
    }
    if (n_dimensions == 0)
        return FILE_FAIL(error, "its shape has 0 dimensions, not (rows, vocabulary)");
    if (is_stack)
        return FILE_FAIL(error, "its %d dimensions hold several sequences; save one of them",
                         n_dimensions);
    if (found.n_rows == 0 || found.n_vocab == 0)
        return FILE_FAIL(error, "its shape holds no values");
    if (found.n_vocab > LSV_MAX_VOCAB)
        return FILE_FAIL(error, "its rows have %llu values; the limit is %d", found.n_vocab,
                         LSV_MAX_VOCAB);
    *out = found;
    return true;
}

static bool check_order(const char *value, shape dimensions, file_error *error) {
    if (strncmp(value, "False", 5) == 0)
        return true;
    if (strncmp(value, "True", 4) != 0)
        return FILE_FAIL(error, "its header gives no order");
    if (dimensions.n_rows == 1) /* one row is the same in both orders */
        return true;
    return FILE_FAIL(error, "it is in Fortran order; convert it with numpy.ascontiguousarray");
}

static bool check_size(size_t n_bytes, shape dimensions, size_t width, file_error *error) {
    const size_t row_size = (size_t)dimensions.n_vocab * width;
    if (n_bytes / row_size < dimensions.n_rows)
        return FILE_FAIL(error, "it is truncated: it has %zu of its %llu rows", n_bytes / row_size,
                         dimensions.n_rows);
    const size_t extra = n_bytes - (size_t)dimensions.n_rows * row_size;
    if (extra > 0)
        return FILE_FAIL(error, "it has %zu bytes after its last row", extra);
    return true;
}

/* With a float16's exponent and fraction in a float32's places, only the bias differs. */
static float widen(uint16_t half) {
    const bool is_finite = (half & 0x7c00) != 0x7c00;
    const uint32_t bits = (uint32_t)(half & 0x8000) << 16 | (uint32_t)(half & 0x7fff) << 13 |
                          (is_finite ? 0 : 0x7f800000);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value * 0x1p112f;
}

static float value_at(const char *bytes, size_t width) {
    union {
        uint16_t f16;
        float f32;
        double f64;
    } value;
    memcpy(&value, bytes, width);
    if (width != sizeof(double))
        return width == sizeof(float) ? value.f32 : widen(value.f16);
    /* The least double often stands for a masked token. */
    return value.f64 < -FLT_MAX ? -INFINITY : value.f64 > FLT_MAX ? INFINITY : (float)value.f64;
}

bool npy_parse(const void *bytes, size_t size, npy_rows *out, file_error *error) {
    char header[MAX_HEADER + 1];
    size_t values_at;
    size_t width;
    shape dimensions;
    if (!cut_header(bytes, size, header, &values_at, error) ||
        !parse_type(value_of(header, "descr"), &width, error) ||
        !parse_shape(value_of(header, "shape"), &dimensions, error) ||
        !check_order(value_of(header, "fortran_order"), dimensions, error) ||
        !check_size(size - values_at, dimensions, width, error))
        return false;

    const size_t n_values = (size - values_at) / width;
    float *values = calloc(n_values, sizeof *values);
    if (!values)
        return FILE_FAIL(error, "out of memory");
    for (size_t i = 0; i < n_values; i++)
        values[i] = value_at((const char *)bytes + values_at + i * width, width);
    *out = (npy_rows){values, (size_t)dimensions.n_rows, (int32_t)dimensions.n_vocab};
    return true;
}

bool npy_read(const char *path, npy_rows *out, file_error *error) {
    char *bytes;
    size_t size;
    if (!file_read(path, &bytes, &size, error))
        return false;
    const bool ok = npy_parse(bytes, size, out, error);
    free(bytes);
    return ok;
}
