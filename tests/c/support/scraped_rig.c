#include "support/scraped_rig.h"

#include <stdlib.h>

scraped_rig scraped;

int scraped_setup(void **state)
{
    int result = rig_setup(state);
    rig *r = *state;
    scraped.serve_port = redis_server_reserve(r->dir);
    scraped.prometheus_port = redis_server_reserve(r->dir);
    r->listen_address = scraped.serve_port.address;
    scraped.service = fake_service_start();
    return result;
}

int scraped_teardown(void **state)
{
    background_stop(&scraped.prometheus, SIGKILL);
    redis_server_release(&scraped.serve_port);
    redis_server_release(&scraped.prometheus_port);
    int result = rig_teardown(state);
    fake_service_stop(scraped.service);
    free(scraped.body);
    scraped = (scraped_rig){0};
    return result;
}

long scraped_get(const char *path)
{
    return loopback_get(scraped.serve_port.address, path, NULL, &scraped.body);
}

double scraped_metric(const char *series_name)
{
    char *line = must_format("\n%s ", series_name);
    const char *found = scraped_get("/metrics") == 200 ? strstr(scraped.body, line) : NULL;
    double value = found ? strtod(found + strlen(line), NULL) : NAN;
    free(line);
    return value;
}
