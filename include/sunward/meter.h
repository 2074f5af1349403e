/* Books one step: each site's exact load, its dispatch, and each pod's share of the bill. */
#ifndef SUNWARD_METER_H
#define SUNWARD_METER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <sunward/storage.h>

/* A part of a site's bill. Energy includes the site's PUE. */
typedef struct {
    double energy_wh;
    double import_wh;
    double carbon_g;
    double money; /* Paid for imports; negative when prices are. */
} sw_usage;

void sw_usage_add(sw_usage *sum, const sw_usage *part);
sw_usage sw_usage_less(const sw_usage *whole, const sw_usage *part);

/* One site in one step. meter = idle + pods + other. */
typedef struct {
    sw_flows flows;
    sw_usage meter;
    sw_usage idle, pods, other;
    double export_money; /* Earned by exports, and credited to no pod. */
} sw_bill;

typedef struct {
    sw_microgrid microgrid;
    double signals[SW_SIGNAL_COUNT]; /* At the step's start. */
    double stored_wh;                /* In: at the step's start. Out: at its end. */
    sw_bill bill;                    /* Out. */
    /* NULL for the default dispatch. A plant stands in for the battery and the generation above,
     * and stored_wh comes out as the sum of its stores. */
    const sw_plant *plant;
    sw_plant_state plant_state; /* Its stores are in and out, as stored_wh is. */
    /* A meter's reading of all the nodes, before PUE. Their curves then only share it out. */
    bool nodes_measured;
    double measured_nodes_w;
    double node_factor; /* Out: the site's watts for each watt of its nodes' curves. */
} sw_meter_site;

typedef struct {
    const sw_curve *curve;
    double cpu;
    uint32_t site;   /* Index into the sites. */
    double asleep_s; /* How much of the step it slept, drawing sleep_w in place of idle power. */
    double sleep_w;
} sw_meter_node;

/* A pod's time on one node. Only the part inside the step counts. */
typedef struct {
    uint32_t node;   /* Index into the nodes. */
    double used_cpu; /* In the node's cores. */
    double start_s;
    double end_s;      /* INFINITY while it runs. */
    sw_usage usage;    /* Out: this step's alone. */
    double startup_wh; /* Drawn in the step that holds start_s. */
    double extra_w;    /* Drawn beside the node's curve. */
} sw_meter_stay;

typedef struct {
    double from_s, to_s;
    sw_meter_site *sites;
    size_t site_count;
    const sw_meter_node *nodes;
    size_t node_count;
    sw_meter_stay *stays;
    size_t stay_count;
} sw_meter_step;

/* At each instant a node's draw above idle is shared by the cores that its pods use, and a site's
 * imports are shared by the energy that each part drew in the step. Imports beyond the load, as
 * when the grid charges a store, count as `other`. Keeps no state. */
sw_status sw_meter_book(const sw_meter_step *step);

typedef struct {
    const sw_storage_orders *orders; /* NULL for none. Else the site needs a plant. */
    double taken_w[SW_STORES_MAX];   /* Out: by each store. Negative for what it gave. */
} sw_meter_storage;

/* As sw_meter_book, with two arrays by site, either of which may be NULL. With connection_w,
 * max_import_w is only a request: load that it would leave unmet is imported all the same, up to
 * connection_w[site] in all. With storage, stores follow orders and not their plant's matrices. */
sw_status sw_meter_book_ordered(const sw_meter_step *step, const double *connection_w,
                                sw_meter_storage *storage);

#endif
