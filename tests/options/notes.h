/* Reading options back, for tests. */
#ifndef TESTS_OPTIONS_NOTES_H
#define TESTS_OPTIONS_NOTES_H

#include "support/support.h"

#define MODEL LSV_LAYER_MODEL
#define SERVER LSV_LAYER_SERVER
#define REQUEST LSV_LAYER_REQUEST

extern const char *const dialects[4];

lsv_options *new_options(const char *dialect);

/* Every note or warning, one to a line. The text is valid until the next call. */
const char *notes_of(const lsv_options *options);
const char *warnings_of(const lsv_options *options);

double number_of(const lsv_options *options, const char *name);
int32_t layer_of(const lsv_options *options, const char *name);

/* A list as text: items between '|', ids between ',', and "=number" where that is not 0. */
const char *list_of(const lsv_options *options, const char *name);

#endif
