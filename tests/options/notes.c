#include "options/notes.h"

const char *const dialects[4] = {"neutral", "llama.cpp", "transformers", "vllm"};

lsv_options *new_options(const char *dialect) {
    lsv_options *options;
    assert_ok(lsv_options_new(dialect, &options));
    return options;
}

static char text[1 << 14];

static void append(const char *format, ...) {
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text + used, sizeof text - used, format, arguments);
    va_end(arguments);
    assert_true(used + (size_t)length < sizeof text);
}

const char *notes_of(const lsv_options *options) {
    char note[LSV_NOTE_SIZE];
    text[0] = '\0';
    for (size_t i = 0; lsv_options_note(options, i, note); i++)
        append("%s\n", note);
    return text;
}

const char *warnings_of(const lsv_options *options) {
    char note[LSV_NOTE_SIZE];
    text[0] = '\0';
    for (size_t i = 0; lsv_options_warning(options, i, note); i++)
        append("%s\n", note);
    return text;
}

double number_of(const lsv_options *options, const char *name) {
    double value;
    assert_ok(lsv_options_get(options, name, &value));
    return value;
}

int32_t layer_of(const lsv_options *options, const char *name) {
    int32_t layer;
    assert_ok(lsv_options_get_layer(options, name, &layer));
    return layer;
}

const char *list_of(const lsv_options *options, const char *name) {
    size_t n;
    assert_ok(lsv_options_count_items(options, name, &n));
    text[0] = '\0';
    for (size_t i = 0; i < n; i++) {
        lsv_item item = LSV_ITEM_INIT;
        assert_ok(lsv_options_get_item(options, name, i, &item));
        append("%s%s", i ? "|" : "", item.text ? item.text : "#");
        for (size_t j = 0; j < item.n_tokens; j++)
            append("%s%d", j ? "," : "", item.tokens[j]);
        if (item.number != 0)
            append("=%g", item.number);
    }
    return text;
}
