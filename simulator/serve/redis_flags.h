/* The flags by which a command is told how to reach Redis. */
#ifndef SIMULATOR_SERVE_REDIS_FLAGS_H
#define SIMULATOR_SERVE_REDIS_FLAGS_H

#include <sunward/redis.h>

#include "base/failure.h"

/* Start from zero. */
typedef sw_redis_options redis_flags;

/* Rows for a command's table of flags. */
/* clang-format off */
#define REDIS_FLAGS(flags)                                                                       \
    {"redis", "HOST:PORT", "Where Redis listens, or its sentinels, joined by commas",            \
     .text = &(flags)->address},                                                                 \
    {"redis-sentinel-master", "NAME", "Ask the sentinels for the master of this name",           \
     .text = &(flags)->sentinel_master},                                                         \
    {"redis-username", "NAME", "Log in as this ACL user", .text = &(flags)->username},           \
    {"redis-password-file", "FILE", "Holds the password (default: $SUNWARD_REDIS_PASSWORD)",     \
     .text = &(flags)->password_file},                                                           \
    {"redis-sentinel-password-file", "FILE", "Holds the sentinels' password",                    \
     .text = &(flags)->sentinel_password_file},                                                  \
    {"redis-tls", NULL, "Use TLS, and check the certificate and host name", .on = &(flags)->tls},\
    {"redis-ca-file", "FILE", "Trust these authorities, not the system's",                       \
     .text = &(flags)->ca_file},                                                                 \
    {"redis-cert-file", "FILE", "Holds a client certificate", .text = &(flags)->cert_file},      \
    {"redis-key-file", "FILE", "Holds its key", .text = &(flags)->key_file}
/* clang-format on */

/* Does not connect yet. The caller owns *out. */
bool redis_flags_client(const redis_flags *flags, sw_redis **out, failure *why);
/* Turns the outcome of a call on the client into a failure. */
bool redis_ok(const sw_redis *redis, sw_status status, failure *why);
/* Says on standard error how many malformed values the client has skipped, if any. */
void redis_print_refusals(const sw_redis *redis);

#endif
