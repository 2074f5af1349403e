/* A live rig whose serve listens, with a fake service and a port for a Prometheus. A test program
 * has one at a time. */
#ifndef TESTS_SUPPORT_SCRAPED_RIG_H
#define TESTS_SUPPORT_SCRAPED_RIG_H

#include "feeds/fake_service.h"
#include "support/live_rig.h"
#include "support/prometheus.h"

typedef struct {
    redis_server serve_port, prometheus_port; /* Only reserved. */
    pid_t prometheus;                         /* If the test starts one. */
    fake_service *service;
    char *body; /* Of the last reply. */
} scraped_rig;

extern scraped_rig scraped;

/* The state is the rig, as with rig_setup. */
int scraped_setup(void **state);
int scraped_teardown(void **state);
#define scraped_test(test) cmocka_unit_test_setup_teardown(test, scraped_setup, scraped_teardown)

/* From serve. Returns the status, or 0 if there was no answer. */
long scraped_get(const char *path);
/* Of one series, spelt as in the text. NaN if there is none. */
double scraped_metric(const char *series_name);

#endif
