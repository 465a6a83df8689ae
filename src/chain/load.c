/* Reading saved state. It is built aside and checked as if a caller had made each call, so even
 * bytes with a right checksum cannot give a chain that is unsafe to use. */
#include "base/memory.h"
#include "chain/chain.h"
#include "chain/format.h"
#include "vocab/vocab.h"

typedef struct loader {
    lsv_chain *chain;
    lsv_sequence sequence;
    uint32_t version;
    lsv_reader body; /* of the record being read */
} loader;

static lsv_status fail_corrupt(lsv_chain *chain, const char *what) {
    return LSV_FAIL(&chain->work.error, LSV_ERROR_CORRUPT, "the saved state is corrupt: %s", what);
}

/* A value that the API would refuse is damage here. */
static lsv_status as_corruption(lsv_chain *chain, lsv_status status) {
    if (status == LSV_OK || status == LSV_ERROR_MEMORY)
        return status;
    return fail_corrupt(chain, chain->work.error.text);
}

static lsv_status read_vocab(loader *in) {
    lsv_chain *chain = in->chain;
    lsv_error *error = &chain->work.error;
    const uint32_t n_vocab = lsv_read_u32(&in->body);
    const bool had_vocab = lsv_read_u32(&in->body);
    const uint64_t fingerprint = lsv_read_u64(&in->body);
    if (n_vocab != (uint32_t)chain->work.n_vocab)
        return LSV_FAIL(error, LSV_ERROR_VOCAB,
                        "the state was saved for a vocabulary of %u tokens, not %d", n_vocab,
                        chain->work.n_vocab);
    if (had_vocab && !chain->vocab)
        return LSV_FAIL(error, LSV_ERROR_VOCAB,
                        "the state was saved with a vocabulary: call lsv_chain_set_vocab first");
    if (had_vocab && fingerprint != lsv_vocab_fingerprint(chain->vocab))
        return LSV_FAIL(error, LSV_ERROR_VOCAB, "the state was saved with another vocabulary");
    return LSV_OK;
}

static lsv_status read_seeding(loader *in) {
    lsv_seeding *seeding = &in->sequence.seeding;
    seeding->seed = lsv_read_u64(&in->body);
    seeding->stream = lsv_read_u64(&in->body);
    seeding->position_offset = lsv_read_u64(&in->body);
    seeding->has_own_seed = lsv_read_u32(&in->body);
    seeding->own_seed = lsv_read_u64(&in->body);
    return LSV_OK;
}

static lsv_status read_history(loader *in) {
    lsv_chain *chain = in->chain;
    lsv_history *history = &in->sequence.history;
    history->dropped = lsv_read_u64(&in->body);
    history->prompt_end = lsv_read_u64(&in->body);
    const size_t length = lsv_read_count(&in->body, sizeof(lsv_token));
    if (history->dropped > INT64_MAX || history->prompt_end > history->dropped + length)
        return fail_corrupt(chain, "the prompt ends after the history");
    const size_t room = length > chain->reserved ? length : chain->reserved;
    LSV_TRY(lsv_sequence_fit(&in->sequence, &in->sequence.stages, room, &chain->work));
    lsv_read_words(&in->body, history->tokens, length);
    history->length = length;
    return as_corruption(chain, lsv_check_tokens(history->tokens, length, chain->work.n_vocab,
                                                 "the history", &chain->work.error));
}

static const lsv_stage_kind *kind_named(const char *name, size_t length) {
#define KIND(name) &lsv_##name##_kind,
#define KIND_OF_ROW(name, parameters, arguments) KIND(name)
    static const lsv_stage_kind *const kinds[] = {LSV_STAGE_TABLE(KIND_OF_ROW, KIND) NULL};
    for (size_t i = 0; kinds[i]; i++)
        if (strlen(kinds[i]->name) == length && memcmp(kinds[i]->name, name, length) == 0)
            return kinds[i];
    return NULL;
}

/* The nth saved callback is the chain's own nth. */
static lsv_status take_callback(const loader *in, lsv_stage *stage) {
    size_t earlier = 0;
    for (size_t i = 0; i < in->sequence.stages.count; i++)
        earlier += in->sequence.stages.items[i].kind == stage->kind;
    const lsv_stage_list *own = &in->chain->sequence.stages;
    for (size_t i = 0; i < own->count; i++) {
        if (own->items[i].kind == stage->kind && earlier-- == 0) {
            *stage = lsv_callback_stage(own->items[i].callback, own->items[i].user);
            return LSV_OK;
        }
    }
    return LSV_FAIL(&in->chain->work.error, LSV_ERROR_CALLBACK,
                    "the saved chain has a callback stage that this one lacks: add it first");
}

static lsv_status append(loader *in, lsv_stage stage) {
    lsv_workspace *work = &in->chain->work;
    LSV_TRY(as_corruption(in->chain, lsv_stage_list_append(&in->sequence.stages, stage, work)));
    return lsv_sequence_fit(&in->sequence, &in->sequence.stages, 0, work);
}

static lsv_status append_with_list(loader *in, lsv_stage stage) {
    lsv_reader *body = &in->body;
    const lsv_allocator *allocator = &in->chain->work.allocator;
    const size_t count = lsv_read_count(body, sizeof(lsv_token));
    /* Room for the lengths, and then for every word that the record has left. */
    size_t *lengths = lsv_allocate(allocator, count * sizeof(size_t) + body->left, 1);
    if (!lengths)
        return LSV_FAIL_MEMORY(&in->chain->work.error);
    uint64_t n_tokens = 0;
    for (size_t i = 0; i < count; i++)
        n_tokens += lengths[i] = stage.kind->has_lengths ? lsv_read_u32(body) : 1;
    float *values = (void *)(lengths + count);
    const size_t n_values = stage.kind->has_values ? count : 0;
    lsv_read_words(body, values, n_values);
    lsv_token *tokens = (void *)(values + n_values);

    lsv_status status;
    if (lsv_read_count(body, sizeof *tokens) != n_tokens || body->overrun) {
        status = fail_corrupt(in->chain, "a stage's list does not add up");
    } else {
        lsv_read_words(body, tokens, (size_t)n_tokens);
        stage.list = (lsv_list){tokens, lengths, values, count};
        status = append(in, stage);
    }
    lsv_release(allocator, lengths);
    return status;
}

static lsv_status read_repeat(loader *in) {
    const lsv_stage_list *stages = &in->sequence.stages;
    const size_t index = lsv_read_u32(&in->body);
    if (index >= stages->count || stages->items[index].list.count == 0)
        return fail_corrupt(in->chain, "a stage repeats none that has a list");
    return append(in, lsv_stage_list_repeat_of(stages, index));
}

static lsv_status read_stage(loader *in) {
    const size_t length = lsv_read_count(&in->body, 1);
    if (length == 0 && in->version > 1)
        return read_repeat(in);
    const char *name = lsv_read_bytes(&in->body, length);
    lsv_stage stage = {.kind = kind_named(name, length)};
    if (!stage.kind)
        return LSV_FAIL(&in->chain->work.error, LSV_ERROR_UNSUPPORTED,
                        "the saved state has a stage %s, which logitsieve " LSV_VERSION " lacks",
                        lsv_show_text(name, length).text);
    if (stage.kind->needs_callback)
        LSV_TRY(take_callback(in, &stage));
    for (int i = 0; i < LSV_STAGE_PARAMS && stage.kind->reals[i].name; i++)
        lsv_read_words(&in->body, &stage.reals[i], 1);
    for (int i = 0; i < LSV_STAGE_PARAMS && stage.kind->ints[i].name; i++)
        lsv_read_words(&in->body, &stage.ints[i], 1);
    return stage.kind->list_name ? append_with_list(in, stage) : append(in, stage);
}

/* Returns whether it is finite. */
static bool read_state(lsv_reader *body, lsv_stage_state *state) {
    uint64_t bits[2];
    bits[0] = lsv_read_u64(body);
    bits[1] = lsv_read_u64(body);
    memcpy(state->values, bits, sizeof bits);
    return isfinite(state->values[0]) && isfinite(state->values[1]);
}

static lsv_status read_selector(loader *in) {
    lsv_sequence *sequence = &in->sequence;
    const lsv_history *history = &sequence->history;
    sequence->pending.is_set = lsv_read_u32(&in->body);
    sequence->pending.token = (lsv_token)lsv_read_u32(&in->body);
    bool sound = read_state(&in->body, &sequence->pending.state);
    const size_t count = lsv_read_count(&in->body, 3 * sizeof(uint64_t));
    sound = sound && lsv_stage_list_stateful(&sequence->stages) && count <= history->length + 1;

    /* Places rise, and only the first can lie before the history. */
    uint64_t earliest = 0;
    for (size_t i = 0; sound && i < count; i++) {
        lsv_selector_entry *entry = &sequence->selector_log.items[sequence->selector_log.count++];
        entry->place = lsv_read_u64(&in->body);
        sound = read_state(&in->body, &entry->state) && entry->place >= earliest &&
                entry->place < lsv_history_end(history);
        earliest = entry->place < history->dropped ? history->dropped : entry->place + 1;
    }
    return sound ? LSV_OK : fail_corrupt(in->chain, "the selecting stage's state is impossible");
}

static lsv_status read_constraints(loader *in) {
    const lsv_context context = lsv_context_of(in->chain, &in->sequence);
    return lsv_constraints_load(&context, &in->body, in->version);
}

static lsv_status read_output(loader *in) {
    const lsv_context context = lsv_context_of(in->chain, &in->sequence);
    return lsv_output_load(&in->sequence.output, &context, &in->body)
               ? LSV_OK
               : fail_corrupt(in->chain, "the output does not fit the history");
}

static bool may_follow(uint32_t tag, uint32_t previous) {
    if (previous < LSV_RECORD_HISTORY)
        return tag == previous + 1;
    return tag > previous || (tag == previous && tag == LSV_RECORD_STAGE);
}

static lsv_status read_records(loader *in, lsv_reader records) {
    static lsv_status (*const readers[])(loader *) = {
        [LSV_RECORD_VOCAB] = read_vocab,       [LSV_RECORD_SEEDING] = read_seeding,
        [LSV_RECORD_HISTORY] = read_history,   [LSV_RECORD_STAGE] = read_stage,
        [LSV_RECORD_SELECTOR] = read_selector, [LSV_RECORD_CONSTRAINTS] = read_constraints,
        [LSV_RECORD_OUTPUT] = read_output,
    };
    uint32_t previous = 0;
    while (records.left > 0 || previous < LSV_RECORD_HISTORY) {
        const uint32_t tag = lsv_read_u32(&records);
        const uint64_t size = lsv_read_u64(&records);
        const bool is_whole = !records.overrun && size <= records.left;
        if (is_whole && (tag >= sizeof readers / sizeof *readers || !readers[tag]))
            return LSV_FAIL(
                &in->chain->work.error, LSV_ERROR_UNSUPPORTED,
                "the saved state has a record with tag %u, which logitsieve " LSV_VERSION " lacks",
                tag);
        if (!is_whole || !may_follow(tag, previous))
            return fail_corrupt(in->chain, "a record is missing or out of place");
        in->body = (lsv_reader){lsv_read_bytes(&records, (size_t)size), (size_t)size, false};
        LSV_TRY(readers[tag](in));
        if (in->body.overrun || in->body.left > 0)
            return fail_corrupt(in->chain, "a record has the wrong length");
        previous = tag;
    }
    if (previous != LSV_RECORD_OUTPUT) {
        const lsv_context context = lsv_context_of(in->chain, &in->sequence);
        in->sequence.output = lsv_output_untouched(&context);
    }
    return LSV_OK;
}

/* Checks the header and the checksum, and yields what lies between them. */
static lsv_status open_envelope(loader *in, const void *data, size_t size, lsv_reader *records) {
    lsv_chain *chain = in->chain;
    lsv_error *error = &chain->work.error;
    if (memcmp(data, LSV_FORMAT_MAGIC,
               size < LSV_FORMAT_MAGIC_SIZE ? size : LSV_FORMAT_MAGIC_SIZE) != 0)
        return fail_corrupt(chain, "it does not start as saved state does");
    *records = (lsv_reader){data, size, false};
    lsv_read_bytes(records, LSV_FORMAT_MAGIC_SIZE);
    const uint32_t version = in->version = lsv_read_u32(records);
    if (!records->overrun && version > LSV_FORMAT_VERSION)
        return LSV_FAIL(error, LSV_ERROR_UNSUPPORTED,
                        "the state was saved in format version %u, which is newer than %d", version,
                        LSV_FORMAT_VERSION);
    const uint64_t total = lsv_read_u64(records);
    if (records->overrun || records->left < LSV_FORMAT_CHECKSUM_SIZE || size < total)
        return LSV_FAIL(error, LSV_ERROR_CORRUPT, "the saved state is truncated at %zu bytes",
                        size);
    if (size > total)
        return fail_corrupt(chain, "more bytes follow its end");

    const size_t summed = size - LSV_FORMAT_CHECKSUM_SIZE;
    lsv_reader checksum = {(const unsigned char *)data + summed, LSV_FORMAT_CHECKSUM_SIZE, false};
    if (version == 0 || lsv_read_u64(&checksum) != lsv_hash_bytes(LSV_HASH_START, data, summed))
        return fail_corrupt(chain, "its checksum does not match");
    records->left -= LSV_FORMAT_CHECKSUM_SIZE;
    return LSV_OK;
}

lsv_status lsv_chain_load(lsv_chain *chain, const void *data, size_t size) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (!data)
        return LSV_FAIL_NULL(&chain->work.error, "data");
    lsv_reader records;
    loader in = {.chain = chain};
    LSV_TRY(open_envelope(&in, data, size, &records));
    const lsv_status status = read_records(&in, records);
    if (status == LSV_OK) {
        const lsv_sequence old = chain->sequence;
        chain->sequence = in.sequence;
        in.sequence = old;
        chain->notes.count = 0;
        lsv_chain_rebuild_stages(chain);
    }
    lsv_sequence_free(&in.sequence, &chain->work.allocator);
    return status;
}
