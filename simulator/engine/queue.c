/* A digital search tree of the pods' shapes. Each level branches on the next bit of one resource,
 * in turn. Amounts are never negative, so their bits sort as they do, and whole branches are seen
 * to be too large. */
#include "engine/queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "engine/agenda.h"

enum {
    RESOURCES = 4, /* The last is the kind, for which there is always room. */
    DEPTH_MAX = 64 * RESOURCES,
};

typedef struct {
    uint64_t of[RESOURCES];
} bits;

typedef struct queue_shape {
    bits needs;
    bits least; /* No shape here or below needs less of any resource. */
    agenda pods;
    bool aside;
    uint32_t oldest; /* Here or below. */
    struct queue_shape *below[2];
} queue_shape;

static bits bits_of(queue_needs needs)
{
    sw_room room = needs.room;
    const double amounts[RESOURCES] = {fmax(room.cpu, 0) + 0.0, fmax(room.memory_gib, 0) + 0.0,
                                       fmax(room.gpu, 0) + 0.0,
                                       needs.kind}; /* The sum turns -0 into 0. */
    bits result;
    memcpy(result.of, amounts, sizeof amounts);
    return result;
}

static bool is_within(const bits *needs, const bits *room)
{
    return needs->of[0] <= room->of[0] && needs->of[1] <= room->of[1] &&
           needs->of[2] <= room->of[2];
}

/* Writes the shapes from the root down to that one, which is added if new. Returns their count. */
static size_t find_path(pod_queue *queue, bits needs, queue_shape *path[DEPTH_MAX + 1])
{
    queue_shape **link = &queue->root;
    for (size_t depth = 0;; depth++) {
        if (!*link) {
            *link = must_calloc(1, sizeof **link);
            **link = (queue_shape){.needs = needs, .least = needs};
        }
        queue_shape *shape = path[depth] = *link;
        if (memcmp(&shape->needs, &needs, sizeof needs) == 0)
            return depth + 1;
        for (size_t r = 0; r < RESOURCES; r++)
            shape->least.of[r] =
                needs.of[r] < shape->least.of[r] ? needs.of[r] : shape->least.of[r];
        link = &shape->below[needs.of[depth % RESOURCES] >> (63 - depth / RESOURCES) & 1];
    }
}

static uint32_t own_oldest(const queue_shape *shape)
{
    return shape->pods.count && !shape->aside ? (uint32_t)shape->pods.heap[0].item : NO_POD;
}

static void find_oldest_along(queue_shape **path, size_t count)
{
    while (count-- > 0) {
        queue_shape *shape = path[count];
        shape->oldest = own_oldest(shape);
        for (size_t side = 0; side < 2; side++)
            if (shape->below[side] && shape->below[side]->oldest < shape->oldest)
                shape->oldest = shape->below[side]->oldest;
    }
}

void queue_add(pod_queue *queue, uint32_t pod, queue_needs needs)
{
    queue_shape *path[DEPTH_MAX + 1];
    size_t count = find_path(queue, bits_of(needs), path);
    agenda_add(&path[count - 1]->pods, 0, pod);
    find_oldest_along(path, count);
}

void queue_take(pod_queue *queue, queue_needs needs)
{
    queue_shape *path[DEPTH_MAX + 1];
    size_t count = find_path(queue, bits_of(needs), path);
    agenda_take(&path[count - 1]->pods);
    find_oldest_along(path, count);
}

void queue_set_aside(pod_queue *queue, queue_needs needs, bool aside)
{
    queue_shape *path[DEPTH_MAX + 1];
    size_t count = find_path(queue, bits_of(needs), path);
    path[count - 1]->aside = aside;
    find_oldest_along(path, count);
}

uint32_t queue_oldest_within(const pod_queue *queue, sw_room room, uint32_t before)
{
    bits limit = bits_of((queue_needs){room});
    const queue_shape *pending[DEPTH_MAX + 2] = {queue->root};
    for (size_t count = 1; count > 0;) {
        const queue_shape *shape = pending[--count];
        if (!shape || shape->oldest >= before || !is_within(&shape->least, &limit))
            continue;
        if (own_oldest(shape) < before && is_within(&shape->needs, &limit))
            before = own_oldest(shape);
        pending[count++] = shape->below[1];
        pending[count++] = shape->below[0];
    }
    return before;
}

void queue_release(pod_queue *queue)
{
    queue_shape *pending[DEPTH_MAX + 2] = {queue->root};
    for (size_t count = 1; count > 0;) {
        queue_shape *shape = pending[--count];
        if (!shape)
            continue;
        pending[count++] = shape->below[0];
        pending[count++] = shape->below[1];
        agenda_release(&shape->pods);
        free(shape);
    }
    queue->root = NULL;
}
