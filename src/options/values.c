/* Copying a value's list, and merging the values that one document gives an option. */
#include "base/memory.h"
#include "options/store.h"

#include <string.h>

bool lsv_copy_items(const lsv_allocator *allocator, lsv_items from, lsv_items *to) {
    *to = (lsv_items){NULL, 0};
    if (from.n == 0)
        return true;
    uint64_t n_tokens = 0;
    uint64_t n_bytes = 0;
    for (size_t i = 0; i < from.n; i++) {
        n_tokens += from.items[i].n_tokens;
        n_bytes += from.items[i].text ? (uint64_t)from.items[i].length + 1 : 0;
    }
    const uint64_t size = from.n * sizeof(lsv_item) + n_tokens * sizeof(lsv_token) + n_bytes;
    lsv_item *items = size == (size_t)size ? lsv_allocate(allocator, (size_t)size, 1) : NULL;
    if (!items)
        return false;

    lsv_token *tokens = (lsv_token *)(items + from.n);
    char *text = (char *)(tokens + n_tokens);
    for (size_t i = 0; i < from.n; i++) {
        const lsv_item *item = &from.items[i];
        items[i] = (lsv_item){.size = sizeof(lsv_item), .number = item->number};
        if (item->text) {
            items[i].text = memcpy(text, item->text, item->length);
            items[i].length = item->length;
            text += item->length;
            *text++ = '\0';
        } else if (item->n_tokens > 0) {
            items[i].tokens = memcpy(tokens, item->tokens, item->n_tokens * sizeof *tokens);
            items[i].n_tokens = item->n_tokens;
            tokens += item->n_tokens;
        }
    }
    *to = (lsv_items){items, from.n};
    return true;
}

static bool items_agree(const lsv_item *a, const lsv_item *b) {
    if (a->number != b->number || a->length != b->length || a->n_tokens != b->n_tokens)
        return false;
    return a->text ? memcmp(a->text, b->text, a->length) == 0
                   : a->n_tokens == 0 ||
                         memcmp(a->tokens, b->tokens, a->n_tokens * sizeof *a->tokens) == 0;
}

static bool values_agree(const lsv_value *a, const lsv_value *b, lsv_option_type type) {
    if ((a->state == VALUE_FAULTY) != (b->state == VALUE_FAULTY))
        return false;
    if (type == LSV_OPTION_NUMBER)
        return (float)a->number == (float)b->number;
    if (a->number != b->number || a->seed != b->seed || a->list.n != b->list.n)
        return false;
    for (size_t i = 0; i < a->list.n; i++)
        if (!items_agree(&a->list.items[i], &b->list.items[i]))
            return false;
    return true;
}

static lsv_status fail_disagreement(lsv_error *error, const lsv_value *a, const lsv_value *b,
                                    lsv_option_type type) {
    if (a->spelling == b->spelling && lsv_is_scalar(type))
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "%s is %s here and %s elsewhere, but the two must agree", b->spelling,
                        lsv_show_digits(b->given, 15).text, lsv_show_digits(a->given, 15).text);
    if (a->spelling == b->spelling)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "%s has one value here and another elsewhere, but the two must agree",
                        b->spelling);
    if (lsv_is_scalar(type))
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "%s is %s and %s is %s, but they are one option and must agree",
                        a->spelling, lsv_show_digits(a->given, 15).text, b->spelling,
                        lsv_show_digits(b->given, 15).text);
    return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                    "%s and %s differ, but they are one option and must agree", a->spelling,
                    b->spelling);
}

/* Each join copies the list so far, so their number must be bounded. */
static lsv_status join_lists(lsv_options *options, lsv_value *earlier, const lsv_value *later) {
    enum {
        MOST_JOINS = 16
    };
    if (earlier->n_joins == MOST_JOINS)
        return LSV_FAIL(&options->error, LSV_ERROR_LIMIT, "%s is given more than %d times",
                        later->spelling, MOST_JOINS);
    const lsv_items a = earlier->list;
    const lsv_items b = later->list;
    lsv_item *both = lsv_allocate(&options->allocator, a.n + b.n, sizeof *both);
    for (size_t i = 0; both && i < a.n + b.n; i++)
        both[i] = i < a.n ? a.items[i] : b.items[i - a.n];
    lsv_items joined;
    const bool copied =
        both && lsv_copy_items(&options->allocator, (lsv_items){both, a.n + b.n}, &joined);
    lsv_release(&options->allocator, both);
    if (!copied)
        return LSV_FAIL_MEMORY(&options->error);
    lsv_release(&options->allocator, (void *)a.items);
    earlier->list = joined;
    earlier->n_joins++;
    return LSV_OK;
}

/* A null or an empty value under one alias says nothing against a value under another, and a fault
 * outlasts both. */
typedef enum rank {
    RANK_ABSENT,
    RANK_NULL,
    RANK_EMPTY,
    RANK_YIELDING,
    RANK_VALUE,
    RANK_FAULT
} rank;

static rank rank_of(const lsv_option_row *row, const lsv_value *value) {
    if (value->state == VALUE_ABSENT || value->state == VALUE_UNSET)
        return value->state == VALUE_ABSENT ? RANK_ABSENT : RANK_NULL;
    if (value->yields)
        return RANK_YIELDING;
    if (value->state == VALUE_FAULTY || value->state == VALUE_BARRED)
        return RANK_FAULT;
    const bool is_empty = row->may_be_empty && !lsv_is_scalar(row->type) && value->list.n == 0;
    return is_empty ? RANK_EMPTY : RANK_VALUE;
}

/* `value` differs from `earlier`, and does not outrank it. */
static lsv_status settle(lsv_options *options, const lsv_option_row *row, lsv_value *earlier,
                         const lsv_value *value) {
    if (row->is_joined && row->type == LSV_OPTION_FLAG && earlier->state == VALUE_SET &&
        value->state == VALUE_SET) {
        if (value->number != 0)
            *earlier = *value;
        return LSV_OK;
    }
    if (rank_of(row, value) == RANK_YIELDING)
        return lsv_store_remark(options, options->document_layer, value->spelling,
                                "has no effect: another name of the same option beats it");
    if (rank_of(row, value) != RANK_VALUE || rank_of(row, earlier) != RANK_VALUE)
        return LSV_OK;
    return row->is_joined ? join_lists(options, earlier, value)
                          : fail_disagreement(&options->error, earlier, value, row->type);
}

lsv_status lsv_merge_value(lsv_options *options, const lsv_option_row *row, lsv_value *earlier,
                           lsv_value value) {
    if (rank_of(row, &value) > rank_of(row, earlier)) {
        const lsv_value beaten = *earlier;
        *earlier = value;
        value = beaten;
    }
    const lsv_status status =
        values_agree(earlier, &value, row->type) ? LSV_OK : settle(options, row, earlier, &value);
    lsv_release(&options->allocator, (void *)value.list.items);
    return status;
}
