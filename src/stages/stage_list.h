/* A chain's stages, each with its own copy of its list. */
#ifndef LSV_STAGES_STAGE_LIST_H
#define LSV_STAGES_STAGE_LIST_H

#include "stages/table.h"

typedef struct lsv_stage_list {
    lsv_stage *items;
    size_t count;
    size_t capacity;
} lsv_stage_list;

/* A stage to append, which runs as the one at `index` does and shares its list. */
static inline lsv_stage lsv_stage_list_repeat_of(const lsv_stage_list *list, size_t index) {
    lsv_stage stage = list->items[index];
    if (stage.repeats == 0 && stage.list.count > 0)
        stage.repeats = (uint32_t)index + 1;
    return stage;
}

/* Checks a stage, and appends a copy of it. */
lsv_status lsv_stage_list_append(lsv_stage_list *list, lsv_stage stage, lsv_workspace *work);

/* Fills an empty list. On failure too, the caller frees it. */
lsv_status lsv_stage_list_copy(lsv_stage_list *to, const lsv_stage_list *from, lsv_workspace *work);

/* Makes the room that the stages need to run over a history of that length. Derived state
 * starts here, as that of an empty history. */
lsv_status lsv_stage_list_fit(lsv_stage_list *list, size_t length, lsv_workspace *work);

/* These keep derived state right, and cannot fail. Follow after tokens are accepted or rewound,
 * before any rewound one is overwritten. Rebuild after any other change to the history. */
void lsv_stage_list_follow(const lsv_stage_list *list, lsv_past past);
void lsv_stage_list_rebuild(const lsv_stage_list *list, lsv_past past, int32_t n_vocab);

void lsv_stage_list_pop(lsv_stage_list *list, const lsv_allocator *allocator);
void lsv_stage_list_free(lsv_stage_list *list, const lsv_allocator *allocator);

bool lsv_stage_equal(const lsv_stage *a, const lsv_stage *b);
bool lsv_stage_list_equal(const lsv_stage_list *a, const lsv_stage_list *b);

/* The last stage if it has state, which only a selecting stage can, or null. */
static inline const lsv_stage *lsv_stage_list_stateful(const lsv_stage_list *list) {
    const lsv_stage *last = list->count > 0 ? &list->items[list->count - 1] : NULL;
    return last && last->kind->next_state ? last : NULL;
}

#endif
