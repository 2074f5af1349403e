/* A site with several generators and stores, and the dispatch matrices that run them. Every
 * function is pure. docs/reference/energy.md has the rules. */
#ifndef SUNWARD_PLANT_H
#define SUNWARD_PLANT_H

#include <stdint.h>

#include <sunward/energy.h>

#define SW_GENERATORS_MAX 4
#define SW_STORES_MAX 4
#define SW_MATRICES_MAX 4

/* A matrix's rows. Store n is SW_FIRST_STORE + n, and likewise for generators. */
enum {
    SW_FIRST_GENERATOR = 0,
    SW_FIRST_STORE = SW_FIRST_GENERATOR + SW_GENERATORS_MAX,
    SW_GRID = SW_FIRST_STORE + SW_STORES_MAX,
    SW_ELEMENT_COUNT
};

/* A matrix's columns. The load is always the first destination. */
typedef enum {
    SW_SOURCE,      /* Gives all that it can. */
    SW_DESTINATION, /* Takes all that it can. */
    SW_BACKUP,      /* Gives what the sources fall short by. */
    SW_OVERFLOW,    /* Takes what the destinations leave. */
    SW_ROLE_COUNT
} sw_role;

/* "source" and so on, as in scenarios and Redis. Static. */
const char *sw_role_name(sw_role role);

/* Elements in order of priority. */
typedef struct {
    uint8_t count;
    uint8_t elements[SW_ELEMENT_COUNT];
} sw_ranking;

/* The values strictly between two bounds, which may be infinite. */
typedef struct {
    double above, below;
} sw_band;

typedef struct {
    sw_band carbon_g_per_kwh, price_per_mwh; /* It applies while the grid is within both. */
    sw_ranking roles[SW_ROLE_COUNT];
} sw_matrix;

/* Without matrices, as when zeroed, it stands for no plant: the site follows sw_dispatch. */
typedef struct {
    size_t generator_count, store_count, matrix_count;
    sw_battery stores[SW_STORES_MAX];
    sw_matrix matrices[SW_MATRICES_MAX]; /* The first that applies holds, or else the last. */
} sw_plant;

/* What changes in a plant from step to step. */
typedef struct {
    double generator_w[SW_GENERATORS_MAX]; /* What each could give. */
    double stored_wh[SW_STORES_MAX];
} sw_plant_state;

/* The matrix of sw_dispatch, which always applies: generators are the sources, and the stores in
 * their order and then the grid are both backup and overflow. */
sw_matrix sw_matrix_default(size_t generator_count, size_t store_count);

/* Why a matrix cannot run this plant's elements, as static text, or NULL if it can. */
const char *sw_matrix_fault(const sw_matrix *matrix, const sw_plant *plant,
                            const sw_microgrid *microgrid);
sw_status sw_plant_check(const sw_plant *plant, const sw_microgrid *microgrid);

/* These take a checked plant, and sum up its stores as one battery, for those who ask no more. */
sw_battery sw_plant_battery(const sw_plant *plant);
double sw_plant_stored_wh(const sw_plant *plant, const sw_plant_state *state);

/* Runs one step, and updates the stores. Of the microgrid it uses the grid's limits, and of the
 * signals the grid's carbon and price. The flows are sums over all generators and stores. */
sw_status sw_plant_dispatch(const sw_plant *plant, const sw_microgrid *microgrid,
                            const double signals[SW_SIGNAL_COUNT], double load_w, double step_s,
                            sw_plant_state *state, sw_flows *flows);

#endif
