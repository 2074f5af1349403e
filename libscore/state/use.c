#include <sunward/use.h>

#include <stdlib.h>

#include "state/state.h"

/* A smaller change is not worth a write to Redis and a new plan for the site. */
#define CHANGE_SHARE_MIN 0.05
#define CHANGE_CPU_MIN 0.005
/* A pod that is expected to use nothing would cost the same everywhere. */
#define UTILIZATION_MIN 0.01

/* A kind's share is the mean of its samples, and past this many it forgets the older ones. */
enum { SAMPLES_REMEMBERED = 256, KINDS_MAX = 20000 };

typedef struct {
    swi_fair_record record;
    double share, sampled_wall_s;
    unsigned samples;
} kind;

struct sw_use_book {
    pthread_mutex_t lock;
    swi_named *kinds;
    swi_fair_order order;
};

sw_status sw_use_book_new(sw_use_book **out)
{
    if (!out)
        return SW_EINVAL;
    *out = calloc(1, sizeof **out);
    if (!*out)
        return SW_ENOMEM;
    pthread_mutex_init(&(*out)->lock, NULL);
    return SW_OK;
}

void sw_use_book_free(sw_use_book *book)
{
    if (!book)
        return;
    swi_names_clear(&book->kinds);
    swi_names_clear(&book->order.tenants);
    pthread_mutex_destroy(&book->lock);
    free(book);
}

/* NULL if the pod is one of a kind. */
static const char *kind_name(const sw_pod *pod)
{
    const char *name = *pod->group ? pod->group : pod->owner;
    return swi_name_valid(name) ? name : NULL;
}

static bool is_forgotten(const kind *k, double wall_s)
{
    return wall_s - k->sampled_wall_s > SW_RUNS_AGE_MAX_S;
}

static sw_status learn(sw_use_book *book, const char *name, const char *tenant, double share,
                       double wall_s)
{
    kind *k = swi_names_find(book->kinds, name);
    if (!k && !(k = swi_fair_add(&book->order, &book->kinds, name, tenant, sizeof *k)))
        return SW_ENOMEM;
    if (is_forgotten(k, wall_s))
        k->samples = 0;
    k->samples += k->samples < SAMPLES_REMEMBERED;
    k->share += (share - k->share) / k->samples;
    k->sampled_wall_s = wall_s;
    swi_fair_freshen(&k->record);
    if (swi_names_count(book->kinds) > KINDS_MAX)
        swi_fair_remove(&book->order, &book->kinds, swi_fair_first_to_go(&book->order));
    return SW_OK;
}

static bool counts(const sw_use_sample *sample, double after_wall_s, double wall_s)
{
    return sample && swi_within(sample->cpu, 0, SWI_CPU_MAX) && sample->wall_s > after_wall_s &&
           fabs(wall_s - sample->wall_s) <= SW_USE_AGE_MAX_S;
}

sw_status sw_use_follow(sw_use_book *book, const sw_pod *given, double start_wall_s,
                        const sw_use_sample *sample, double wall_s, sw_pod_use *use)
{
    sw_pod pod;
    if (!book || !swi_pod_read(given, &pod) || !swi_is_time(start_wall_s) || !swi_is_time(wall_s) ||
        !use)
        return SW_EINVAL;
    if (!counts(sample, swi_max(start_wall_s, use->sampled_wall_s), wall_s)) {
        if (wall_s - use->sampled_wall_s > SW_USE_AGE_MAX_S)
            *use = (sw_pod_use){0};
        return SW_OK;
    }

    double change_min = swi_max(CHANGE_SHARE_MIN * use->cpu, CHANGE_CPU_MIN);
    if (!use->measured || fabs(sample->cpu - use->cpu) > change_min)
        use->cpu = sample->cpu;
    use->measured = true;
    use->sampled_wall_s = sample->wall_s;

    const char *name = kind_name(&pod);
    if (!name || pod.cpu < 1 / SWI_MICRO)
        return SW_OK;
    pthread_mutex_lock(&book->lock);
    sw_status status = learn(book, name, pod.tenant, sample->cpu / pod.cpu, wall_s);
    pthread_mutex_unlock(&book->lock);
    return status;
}

sw_status sw_use_expect(sw_use_book *book, const sw_pod *given, double wall_s, double *utilization)
{
    sw_pod pod;
    if (!book || !swi_pod_read(given, &pod) || !swi_is_time(wall_s) || !utilization)
        return SW_EINVAL;
    const char *name = kind_name(&pod);
    if (!name || pod.gpu > 0)
        return SW_ENOTFOUND;
    pthread_mutex_lock(&book->lock);
    const kind *k = swi_names_find(book->kinds, name);
    bool known = k && !is_forgotten(k, wall_s);
    if (known)
        *utilization = swi_clamp(k->share, UTILIZATION_MIN, 1);
    pthread_mutex_unlock(&book->lock);
    return known ? SW_OK : SW_ENOTFOUND;
}
