/* Planning one held pod, or one job. */
#ifndef LIBSCORE_PLAN_HOLD_HOLD_H
#define LIBSCORE_PLAN_HOLD_HOLD_H

#include "plan/limit/limit.h"

/* Planned on when nothing says how long it runs. */
#define SWI_ASSUMED_RUN_S SWI_HOUR_S
/* A job keeps a scale, and a pause, for at least so long, so that its plan does not flap. */
#define SWI_DWELL_S 600

/* holds.c. Adds the hold or gives it new terms, and plans it. The job is NULL for a lone pod. */
sw_status swi_hold_plan(sw_cluster *cluster, const sw_request *request, const sw_hold_terms *terms,
                        const swi_job *job, swi_hold **out);
bool swi_hold_terms_read(const sw_hold_terms *given, sw_hold_terms *terms);

/* jobs.c */
bool swi_job_read(const sw_job *given, swi_job *job);

/* growth.c. The banks that a hold may be planned on. Do not copy it. */
typedef struct {
    const swi_bank *banks;
    size_t count;
    bool grows; /* An autoscaler adds nodes to one of them. */

    /* A pool that has no node gets this bank, whose one entry stands for those to come. */
    swi_bank empty_bank;
    swi_node to_come, *to_come_list;
} swi_venues;

void swi_find_venues(const swi_question *question, swi_hold *hold, swi_venues *venues);
/* Then it has room at any time. */
bool swi_bank_grows(const swi_hold *hold, const swi_bank *bank);

/* starts.c. What the pool as a whole says of each start. */
typedef struct {
    swi_starts starts;
    bool possible[SWI_CELLS_MAX]; /* It has the room, and the policy's limit allows one more. */
    bool prudent[SWI_CELLS_MAX];  /* And there is room left for pods yet to come. */
    size_t in_time;               /* So many starts leave time to queue for room. */
} swi_openings;

void swi_find_openings(const swi_question *question, const swi_hold *hold, swi_openings *openings);
/* How many times the hold's pods fit in the pool, in each of so many cells from the present one:
 * at all, and with room left for pods yet to come. */
void swi_pool_scales(const sw_cluster *cluster, const swi_hold *hold,
                     const swi_offered_load *offered, size_t count, float *possible,
                     float *prudent);
/* Clears the starts at which the site's nodes lack room for all of a job's pods. */
void swi_keep_within_site(const sw_cluster *cluster, const swi_hold *hold, const swi_site *site,
                          const swi_starts *starts, bool *open);
/* How long a pod may have to wait for its room. */
double swi_queue_s(const swi_offered_load *offered);
/* Clears the starts at which the hold would take the site of such a node past its import limit. If
 * prudent, also those on the ramp after one, and those too late to sit out one that is not known.
 */
void swi_keep_under_limit(const swi_question *question, const swi_hold *hold, const swi_node *like,
                          const swi_starts *starts, bool prudent, bool *open);
/* Whether it would, if it started now. */
bool swi_limit_bars_start(const swi_question *question, const swi_hold *hold, const swi_node *like);

/* room.c. One pod's search for a node. */
typedef struct {
    const swi_question *question;
    const swi_hold *hold;
    const swi_starts *starts;
    swi_node *last_node;  /* Of its last plan, or NULL. */
    uint64_t likeness;    /* The same for its tenant's pods of about its size and length. */
    const swi_bank *full; /* The last that was found to have no room at any time. */
    int failed_trials;    /* Of a job's starts. */
} swi_room_search;

swi_room_search swi_room_search_for(const swi_question *question, const swi_hold *hold,
                                    const swi_starts *starts);
/* Some node of the bank that has room for start k, or NULL. */
swi_node *swi_any_room(swi_room_search *search, const swi_bank *bank, size_t k);
/* The node to reserve, once swi_any_room has found one. */
swi_node *swi_best_room(swi_room_search *search, const swi_bank *bank, size_t k);

/* job_room.c. Books the job's pods at the bank's site, or else nothing. */
bool swi_book_stretch(swi_overlay *overlay, const swi_question *question, const swi_hold *hold,
                      const swi_bank *bank, swi_stretch stretch);
/* Books only their watts, for pods whose nodes are yet to come. It is for a site with a limit. */
void swi_book_watts(swi_overlay *overlay, const swi_question *question, const swi_hold *hold,
                    const swi_bank *bank, swi_stretch stretch);
/* One of the nodes that its pods would take for that stretch, or NULL if not all have room. */
swi_node *swi_room_for_job(const swi_question *question, const swi_hold *hold, const swi_bank *bank,
                           swi_stretch stretch);
/* Lowers each cell's scale, from the present one, to what the site's nodes have room for. */
void swi_limit_to_room(const sw_cluster *cluster, const swi_hold *hold, const swi_site *site,
                       size_t count, float *scales);

/* planner.c */
typedef struct {
    const swi_bank *bank; /* NULL if no start has room. */
    swi_node *node;       /* NULL too if its node is yet to come. */
    double start_s;
    bool for_room;           /* Chosen for being the first with room, not for its cost. */
    bool over_limit;         /* No start keeps under the import limit. */
    bool unpriced;           /* Chosen for a limit alone, as a signal is missing. */
    const swi_node *at_once; /* On a first plan: the best with room now, reservations aside. */
} swi_start_choice;

/* The hold must have no reservation. False if no candidate has fresh site data or a known limit. */
bool swi_choose_start(swi_question *question, const swi_hold *hold, const swi_venues *venues,
                      swi_start_choice *choice);
/* The first start under the limit, however late. Moves the hold's latest start to the horizon. */
bool swi_choose_late_start(swi_question *question, swi_hold *hold, const swi_venues *venues,
                           swi_start_choice *choice);
/* What all of the hold's pods add on such nodes, by swi_likely_added_w or swi_most_added_w. */
float swi_hold_added_w(const swi_question *question, const swi_hold *hold, const swi_node *node,
                       float (*of_pod)(const sw_cluster *, const swi_resources *,
                                       const swi_node *));

/* course.c. Writes the job's row, or else returns false: no row with prudent room ends in time. */
bool swi_choose_course(swi_question *question, swi_hold *hold, const swi_bank *bank);
/* The same for a job that is not to wait for a price. False if no limit is in its way. */
bool swi_choose_course_for_limit(swi_question *question, swi_hold *hold, const swi_bank *bank,
                                 bool congested);

/* ceiling.c. The largest scale that is worth asking for. */
int swi_scale_ceiling(const swi_question *question, swi_job *job);
/* When the pods that it was asked to have should be running. */
double swi_pods_due_s(sw_cluster *cluster, const swi_job *job);
bool swi_any_job_is_large(const sw_cluster *cluster);
/* Has the jobs that are above their own size there reviewed, and brought back to it. */
void swi_shrink_jobs_in(sw_cluster *cluster, const swi_pool *pool);

/* job_review.c */
double swi_work_left_s(double expected_s, double done_s);
/* The resume that it must still sit through, to work at the scale that it was asked to take. */
double swi_job_owed_s(const swi_job *job, double now_s);
/* Gives it a row of one stretch. */
void swi_job_run_through(swi_job *job, double start_s, int scale, double now_s);
int swi_job_scale_without_course(const swi_question *question, swi_hold *hold, bool informed);
/* Holds it or lets it run, as its row says, and keeps it under review. */
void swi_job_follow_row(const swi_question *question, swi_hold *hold, sw_hold_reason if_it_runs);
/* Books its row. The bank may be NULL. */
void swi_job_reserve(const swi_question *question, swi_hold *hold, const swi_bank *bank);

/* review.c. Plans the hold, or releases it. */
void swi_review(sw_cluster *cluster, swi_hold *hold, double wall_s);

#endif
