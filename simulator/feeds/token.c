/* Sends the key, or a bearer token that a login gives and later fetches use again. */
#include <string.h>

#include "feeds/fetch.h"

bool fetch_keep_token(fetch *x, const char *key, double used_for_s)
{
    feed_session *session = x->session;
    const char *token = json_text_at(x->json, key);
    if (!*token || strlen(token) >= sizeof session->token || strpbrk(token, "\r\n"))
        return fetch_fail(x, "the login's reply has no usable token");
    snprintf(session->token, sizeof session->token, "%s", token);
    session->token_until_s = x->now_s + used_for_s;
    return true;
}

static const char *bearer(fetch *x, const char *token)
{
    return token ? fetch_format(x, "Authorization: Bearer %s", token) : NULL;
}

http_request fetch_request_with_key(fetch *x, const char *path)
{
    return x->feed->user ? (http_request){path, .as_user = true}
                         : (http_request){path, .header = bearer(x, x->key)};
}

static bool send_with_token(fetch *x, const char *path)
{
    return fetch_json(
        x, (http_request){path, .header = bearer(x, x->session->token), .unlimited = true});
}

bool fetch_logged_in(fetch *x, const char *path, bool (*log_in)(fetch *x))
{
    if (x->now_s < x->session->token_until_s) {
        bool ok = send_with_token(x, path);
        if (x->status != HTTP_UNAUTHORIZED)
            return ok;
        *x->problem = '\0';
    }
    x->session->token_until_s = 0;
    return log_in(x) && send_with_token(x, path);
}
