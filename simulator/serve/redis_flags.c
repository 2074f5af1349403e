#include "serve/redis_flags.h"

#include <stdio.h>
#include <stdlib.h>

bool redis_flags_client(const redis_flags *flags, sw_redis **out, failure *why)
{
    if (!flags->address)
        return fail_input(why, "--redis HOST:PORT is missing");
    sw_redis_options options = *flags;
    options.size = sizeof options;
    options.password = getenv("SUNWARD_REDIS_PASSWORD");

    char problem[SW_PROBLEM_SIZE];
    if (sw_redis_options_check(&options, problem) != SW_OK)
        return fail_input(why, "%s", problem);
    sw_status status = sw_redis_new(&options, out);
    return redis_ok(*out, status, why);
}

bool redis_ok(const sw_redis *redis, sw_status status, failure *why)
{
    return status == SW_OK ||
           fail_system(why, "%s", status == SW_EIO ? sw_redis_problem(redis) : sw_strerror(status));
}

void redis_print_refusals(const sw_redis *redis)
{
    const sw_refusals *refusals = sw_redis_refusals(redis);
    if (refusals->count)
        fprintf(stderr, "sunward: values refused: %llu; the last was %s\n",
                (unsigned long long)refusals->count, refusals->last);
}
