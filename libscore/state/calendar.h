/* The calendar: every booking of room and of watts, over time. It is the one place that knows
 * whether pods fit, now or later, and what a site is going to draw.
 *
 * A booking is laid on rows of cells when it is made, and lifted when it goes. The rows cover a
 * window that moves on every six hours, and only then is everything laid afresh. */
#ifndef LIBSCORE_STATE_CALENDAR_H
#define LIBSCORE_STATE_CALENDAR_H

#include "base/heap.h"
#include "price/outlook.h"
#include "state/resources.h"

struct swi_node;
struct swi_service;
struct swi_site;

enum {
    SWI_WINDOW_SPARE_CELLS = 78,
    SWI_WINDOW_CELLS = SWI_CELLS_MAX + SWI_WINDOW_SPARE_CELLS,
};

/* From `first` up to `end`, counted from the window's start. */
typedef struct {
    size_t first, end;
} swi_cells;

/* One amount over the window: `always` plus the cell's. They are whole numbers, so nothing drifts.
 */
typedef struct {
    double always;
    double cells[SWI_WINDOW_CELLS];
} swi_row;

/* The room that is booked on a node, or in a pool. */
typedef struct {
    swi_row of[SWI_RESOURCE_COUNT];
} swi_line;

typedef enum {
    SWI_RUNNING,
    SWI_PLANNED, /* Binds other plans only: a pod that does not wait may take the room. */
    SWI_CLAIMED, /* Kept from all pods, from its start. */
    SWI_BOOKING_KINDS,
} swi_booking_kind;

/* What follows a running pod, as far as a site's import limit goes. */
typedef enum {
    SWI_REPLACED,  /* Nothing planned it, so another like it is expected in its place. */
    SWI_AS_BOOKED, /* Its watts end with its booking. */
    SWI_LEAVING,   /* It has been told to stop. */
} swi_tenure;

/* Like pods on one node, over one interval. Nothing in it may change while it is booked. */
typedef struct swi_booking {
    swi_booking_kind kind;
    swi_resources requests; /* Of each pod. */
    int pods;               /* Negative on an overlay, for pods that it takes away. */
    double start_wall_s;
    double run_s;        /* INFINITY if unknown. A pod that overruns keeps its room. */
    double until_wall_s; /* It is cancelled then. INFINITY for never. */
    double watts;        /* That each adds at the meter. Read only if it is shifted. */
    swi_tenure tenure;
    bool daemon;
    bool shifted; /* A policy chose its start, so no other pod is expected in its place. */
    bool limited; /* That policy limits how many such pods run at once. */
    struct swi_service *service; /* That the pods are replicas of, or NULL. */

    /* The rest is the calendar's. */
    bool takes_room_now;
    struct swi_node *node; /* NULL while it is not booked. */
    swi_cells cells;
    swi_heap_entry due; /* When its cells change with nothing but time. */
    struct swi_booking *prev, *next, *kind_prev, *kind_next, *replica_prev, *replica_next;
} swi_booking;

typedef struct {
    double wall_s, now_s; /* The present, as last told. */
    double origin_s;      /* Where the window starts. */
    size_t present;       /* The cell that holds now_s. */
    swi_heap agenda;
    swi_booking *bookings[SWI_BOOKING_KINDS];
    swi_row limited; /* How many such pods run. */
} swi_calendar;

/* Call it before any question. Time may step back. */
void swi_calendar_advance(sw_cluster *cluster, double wall_s);
/* Makes the next advance lay everything afresh. */
void swi_calendar_outdate(swi_calendar *calendar);

void swi_book(sw_cluster *cluster, swi_booking *booking, struct swi_node *node);
void swi_cancel(sw_cluster *cluster, swi_booking *booking); /* Harmless if it is not booked. */
void swi_booking_set_run(sw_cluster *cluster, swi_booking *booked, double run_s);
void swi_booking_set_tenure(const sw_cluster *cluster, swi_booking *booked, swi_tenure tenure);
/* Adds the node's bookings to its site's draw (+1), or takes them off (-1). */
void swi_calendar_count_draw(const struct swi_node *node, int sign);
void swi_line_lay(swi_line *line, const swi_booking *booking, int sign);
void swi_row_add(swi_row *row, swi_cells cells, double amount);

/* The cells that a run takes, as far as the window goes. */
swi_cells swi_cells_of(const sw_cluster *cluster, double start_s, double run_s);

/* How many such pods the node has room for in all those cells, and at most `wanted`. A node's line
 * is made when it is first asked for, so this is 0 if out of memory. */
int swi_pods_that_fit(struct swi_node *node, const swi_resources *requests, swi_cells cells,
                      int wanted);
/* Adds to each of those cells' count how many such pods the node has room for then. */
void swi_add_pods_that_fit(struct swi_node *node, const swi_resources *requests, swi_cells cells,
                           float *counts);
/* False if what is booked for the whole window leaves no room for one. */
bool swi_may_ever_fit(struct swi_node *node, const swi_resources *requests);
/* As swi_pods_that_fit, for pods that start at once, which pass over what is only planned. */
int swi_pods_that_fit_now(const sw_cluster *cluster, const struct swi_node *node,
                          const swi_resources *requests, int wanted);

/* Until when the pods that are on the node by start_s keep it awake. At least start_s. */
double swi_busy_until_s(const sw_cluster *cluster, const struct swi_node *node, double start_s);

/* What the site's nodes draw at its meter, in each cell from the start of its outlook. */
void swi_booked_draw(const sw_cluster *cluster, const struct swi_site *site,
                     float draw_w[SWI_CELLS_MAX]);

#endif
