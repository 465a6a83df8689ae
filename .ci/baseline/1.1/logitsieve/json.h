/* Options from and to JSON. Link with logitsieve-json, which rests on json-c.
 * These calls take their working memory from malloc, as json-c does. */
#ifndef LOGITSIEVE_JSON_H
#define LOGITSIEVE_JSON_H

#include <logitsieve/options.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LSV_MAX_JSON_BYTES (64 * 1024 * 1024)
#define LSV_MAX_JSON_DEPTH 64

/* Reads a request or a settings file, in UTF-8, into one layer. The text need not end in NUL.
 * Options that it does not name keep their values, and null unsets one. On failure nothing changes.
 * docs/settings.md says what becomes of each key; read the notes afterwards. It also gives the
 * options their compiler of schemas and tools, so read "{}" if you set those by other calls. */
LSV_API lsv_status lsv_options_read_json(lsv_options *options, lsv_layer layer, const char *text,
                                         size_t length);

/* Writes the values in force, defaults aside, as text that ends in NUL. Read into new options of
 * the same dialect, it gives the same values. *size counts the NUL; LSV_ERROR_BUFFER if that is
 * above `capacity`. Pass a null buffer to ask for the size. */
LSV_API lsv_status lsv_options_write_json(lsv_options *options, char *buffer, size_t capacity,
                                          size_t *size);

/* The same for the values of one layer, including those that a later layer beats. */
LSV_API lsv_status lsv_options_write_layer_json(lsv_options *options, lsv_layer layer, char *buffer,
                                                size_t capacity, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
