/* One attempt to bring a feed up to date: a few blocking requests, and what came of them. */
#ifndef SIMULATOR_FEEDS_FETCH_H
#define SIMULATOR_FEEDS_FETCH_H

#include <stdatomic.h>

#include "base/units.h"
#include "feeds/feed.h"
#include "feeds/quota.h"
#include "text/json.h"

enum { HTTP_BAD_REQUEST = 400, HTTP_UNAUTHORIZED = 401, HTTP_FORBIDDEN = 403, HTTP_TOO_MANY = 429 };
enum { FEED_PROBLEM_SIZE = 240 };
/* Events are kept this far ahead, so that they outlast a long failure of their server. */
enum { EVENTS_AHEAD_S = 31 * DAY_S };

/* What a provider keeps from one fetch to the next. Zeroed at first. */
typedef struct {
    char token[4096];
    double token_until_s;
    /* What the key's plan has refused is not asked for again before these. */
    double no_history_until_s, no_forecast_until_s, no_horizon_until_s;
} feed_session;

typedef struct {
    const feed *feed;
    feed_session *session;
    const atomic_bool *cancelled; /* May be NULL. */
    double now_s;
    double since_s;        /* The past is wanted from then on. */
    const readings *known; /* From earlier fetches. May be NULL, like the next. */
    quota *quota;

    size_t request_count; /* Of those that the quota counts. */
    readings got;
    bool lacks_forecast;             /* It has the present, and that is all. */
    bool lacks_events;               /* Some could not be read, so none counts as withdrawn. */
    bool history_failed;             /* For a reason that may pass, so it is worth asking again. */
    double retry_at_s;               /* When the service said to come back, or 0. */
    char problem[FEED_PROBLEM_SIZE]; /* Holds no key. After a success, a lesser fault or nothing. */

    char *key;     /* NULL for none. */
    arena *memory; /* Lasts for the fetch. */
    long status;   /* This and the next two are the last reply's. */
    const char *body;
    cJSON *json; /* NULL if the body is not JSON. */
} fetch;

/* Takes a fetch with its first seven members set. On success x->got has at least one reading,
 * unless the provider lists events, and all are scaled and plausible. The caller releases x->got
 * either way. */
bool fetch_run(fetch *x);

/* The rest is for providers. */

typedef struct {
    const char *path;   /* After the feed's URL. */
    const char *header; /* "Name: value", or NULL. */
    bool as_user;       /* Sends the feed's user, with its key as the password. */
    bool unlimited;     /* The provider's limit does not count it. */
    const char *url;    /* In place of the feed's, or NULL. */
    const char *form;   /* URL-encoded, to be posted. NULL for a GET. */
} http_request;

/* Sets x->status and x->body, and fails unless a whole reply came. Follows no redirect. */
bool http_get(fetch *x, http_request r);
/* Likewise, but fails too unless the status is 200 and there is a body. */
bool fetch_text(fetch *x, http_request r);
bool fetch_json(fetch *x, http_request r);

/* A GET that sends the key as the password of the feed's user, or else as a bearer token. */
http_request fetch_request_with_key(fetch *x, const char *path);
/* As fetch_json, with the session's bearer token. Calls log_in where that is old, or is refused. */
bool fetch_logged_in(fetch *x, const char *path, bool (*log_in)(fetch *x));
/* For log_in: keeps the token that the last reply has under `key`. */
bool fetch_keep_token(fetch *x, const char *key, double used_for_s);

PRINTF_LIKE(2) void fetch_set_problem(fetch *x, const char *format, ...);
#define fetch_fail(x, ...) (fetch_set_problem(x, __VA_ARGS__), false)
/* After a request for the past has failed, which leaves the present good. */
void fetch_note_no_history(fetch *x);
/* Whether an hour has begun since the last fetch, so that the service may have revised the past. */
bool fetch_wants_history(const fetch *x);

#define fetch_format(x, ...) arena_format((x)->memory, __VA_ARGS__)
const char *fetch_escape(fetch *x, const char *text);                /* For a URL. */
const char *fetch_time(fetch *x, const char *format, double time_s); /* As strftime, in UTC. */

/* Takes a value that has been scaled. Notes why not. */
bool fetch_is_plausible(fetch *x, double value);
/* Fails, and names `what`, unless the text is a date and time. */
bool fetch_read_time(fetch *x, const char *text, const char *what, double *time_s);
/* Fails, and names the key, unless the object has a list there. */
bool fetch_read_list(fetch *x, const cJSON *object, const char *key, const cJSON **list);

#endif
