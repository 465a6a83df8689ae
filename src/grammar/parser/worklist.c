#include "grammar/parser/worklist.h"

#include "base/memory.h"

#include <string.h>

enum {
    FIRST_SLOTS = 64,
    QUEUE_WORK = 12 /* a trip through the heap, counted in probes of the table */
};

lsv_status lsv_worklist_reserve(lsv_worklist *list, size_t n_items) {
    size_t capacity = list->capacity > 0 ? list->capacity : FIRST_SLOTS;
    while (capacity < n_items && capacity < list->most_items)
        capacity *= 2;
    if (capacity == list->capacity)
        return LSV_OK;

    lsv_worklist grown = *list;
    grown.capacity = capacity;
    grown.met =
        lsv_allocate(list->allocator, capacity,
                     2 * sizeof(lsv_parse_item) + sizeof(lsv_queued) + 2 * sizeof(uint32_t));
    if (!grown.met)
        return LSV_ERROR_MEMORY;
    grown.taken = grown.met + capacity;
    grown.queue = (lsv_queued *)(grown.taken + capacity);
    grown.slots = (uint32_t *)(grown.queue + capacity);
    if (list->met) {
        memcpy(grown.met, list->met, list->n_met * sizeof *list->met);
        memcpy(grown.queue, list->queue, list->n_queued * sizeof *list->queue);
        memcpy(grown.slots, list->slots, list->n_slots * sizeof *list->slots);
    }
    lsv_worklist_release(list);
    *list = grown;
    return LSV_OK;
}

void lsv_worklist_release(lsv_worklist *list) {
    lsv_release(list->allocator, list->met);
}

void lsv_worklist_shrink(lsv_worklist *list, size_t n_items) {
    lsv_worklist smaller = *list;
    smaller.met = NULL;
    smaller.capacity = smaller.n_met = smaller.n_queued = smaller.n_slots = 0;
    if (list->capacity / 2 < n_items || lsv_worklist_reserve(&smaller, n_items) != LSV_OK)
        return;
    lsv_worklist_release(list);
    *list = smaller;
}

void lsv_worklist_begin(lsv_worklist *list) {
    list->status = LSV_OK;
    list->n_met = 0;
    list->n_queued = 0;
    list->n_slots = FIRST_SLOTS;
    memset(list->slots, 0, FIRST_SLOTS * sizeof *list->slots);
}

static inline bool has_room(lsv_worklist *list, size_t n_used) {
    if (list->status != LSV_OK)
        return false;
    if (n_used == list->most_items || list->work > list->most_work)
        list->status = LSV_ERROR_LIMIT;
    else if (n_used == list->capacity)
        list->status = lsv_worklist_reserve(list, n_used + 1);
    return list->status == LSV_OK;
}

static bool same_place(const lsv_parse_item *a, const lsv_parse_item *b) {
    return a->op == b->op && a->frame == b->frame &&
           (!lsv_item_is_in_terminal(*a) || (a->min == b->min && a->max == b->max));
}

/* The empty slot where an item belongs, or null if an item there covers its counts. That also ends
 * a loop whose body can be empty: such a body comes back with a narrower range. */
static inline uint32_t *find_slot(lsv_worklist *list, const lsv_parse_item *item) {
    uint64_t place = (uint64_t)item->frame << 29 ^ item->op;
    if (lsv_item_is_in_terminal(*item))
        place ^= (uint64_t)item->max << 40 ^ (uint64_t)item->min << 12;
    for (size_t i = (size_t)(place * UINT64_C(0x9e3779b97f4a7c15) >> 40);; i++) {
        list->work++;
        uint32_t *slot = &list->slots[i & (list->n_slots - 1)];
        if (*slot == 0)
            return slot;
        const lsv_parse_item *met = &list->met[*slot - 1];
        if (same_place(met, item) && met->min <= item->min && met->max >= item->max)
            return NULL;
    }
}

static void enter(lsv_worklist *list, size_t index) {
    uint32_t *slot = find_slot(list, &list->met[index]);
    if (slot)
        *slot = (uint32_t)index + 1;
}

void lsv_worklist_meet(lsv_worklist *list, lsv_parse_item item) {
    if (!has_room(list, list->n_met))
        return;
    if (2 * list->n_met == list->n_slots) {
        list->n_slots *= 2;
        memset(list->slots, 0, list->n_slots * sizeof *list->slots);
        for (size_t i = 0; i < list->n_met; i++)
            enter(list, i);
    }
    uint32_t *slot = find_slot(list, &item);
    if (!slot)
        return;
    list->met[list->n_met++] = item;
    *slot = (uint32_t)list->n_met;
}

static inline bool precedes(const lsv_queued *a, const lsv_queued *b) {
    if (a->group != b->group)
        return a->group < b->group;
    if (a->item.op != b->item.op)
        return a->item.op < b->item.op;
    if (a->item.frame != b->item.frame)
        return a->item.frame < b->item.frame;
    return a->item.min != b->item.min ? a->item.min < b->item.min : a->item.max < b->item.max;
}

void lsv_worklist_queue(lsv_worklist *list, uint32_t group, lsv_parse_item item) {
    list->work += QUEUE_WORK;
    if (!has_room(list, list->n_queued))
        return;
    const lsv_queued added = {group, item};
    size_t hole = list->n_queued++;
    for (; hole > 0 && precedes(&added, &list->queue[(hole - 1) / 2]); hole = (hole - 1) / 2)
        list->queue[hole] = list->queue[(hole - 1) / 2];
    list->queue[hole] = added;
}

static inline lsv_parse_item pop(lsv_worklist *list) {
    lsv_queued *heap = list->queue;
    const lsv_parse_item first = heap[0].item;
    const lsv_queued moved = heap[--list->n_queued];
    size_t hole = 0;
    for (size_t child = 1; child < list->n_queued; hole = child, child = 2 * child + 1) {
        if (child + 1 < list->n_queued && precedes(&heap[child + 1], &heap[child]))
            child++;
        if (!precedes(&heap[child], &moved))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = moved;
    return first;
}

/* Items that differ only in ranges that touch allow exactly what the joined range does. Joining
 * them keeps ("a" | "aa"){1000} as small as "a"{1000}. */
size_t lsv_worklist_take(lsv_worklist *list) {
    const uint32_t group = list->queue[0].group;
    lsv_parse_item *last = list->taken;
    *last = pop(list);
    while (list->n_queued > 0 && list->queue[0].group == group) {
        const lsv_parse_item item = pop(list);
        if (!same_place(last, &item) ||
            (item.min > last->max + UINT64_C(1) && !lsv_item_is_in_terminal(item)))
            *++last = item;
        else if (item.max > last->max)
            last->max = item.max;
    }
    return (size_t)(last - list->taken) + 1;
}
