#include "feeds/fake_service.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/arena.h"
#include "support/check.h"

enum { HEAD_SIZE = 8192 };

typedef struct entry {
    const char *text;  /* A part of a head to match, or in the log a whole head. */
    const char *bytes; /* NULL to say nothing. */
    int held_socket;   /* In the log: one that was left without an answer, or -1. */
    struct entry *earlier;
} entry;

struct fake_service {
    int listener;
    const char *url;
    pthread_t thread;
    pthread_mutex_t lock; /* For all below. */
    arena *memory;
    entry *routes, *log;
};

static entry *push(fake_service *service, entry **list, const char *text)
{
    entry *added = arena_calloc(service->memory, 1, sizeof *added);
    *added = (entry){arena_strdup(service->memory, text), .held_socket = -1, .earlier = *list};
    return *list = added;
}

static void answer(fake_service *service, int connection)
{
    char head[HEAD_SIZE] = "";
    size_t length = 0;
    for (ssize_t got = 1; got > 0 && !strstr(head, "\r\n\r\n"); length += got > 0 ? (size_t)got : 0)
        got = recv(connection, head + length, sizeof head - 1 - length, 0);

    pthread_mutex_lock(&service->lock);
    const entry *route = service->routes;
    while (!strstr(head, route->text))
        route = route->earlier;
    push(service, &service->log, head)->held_socket = route->bytes ? -1 : connection;
    pthread_mutex_unlock(&service->lock);
    if (route->bytes) {
        send(connection, route->bytes, strlen(route->bytes), MSG_NOSIGNAL);
        close(connection);
    }
}

static void *run(void *a_service)
{
    fake_service *service = a_service;
    for (int connection; (connection = accept4(service->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
        answer(service, connection);
    return NULL;
}

fake_service *fake_service_start(void)
{
    setenv("no_proxy", "*", 1);
    fake_service *service = must_calloc(1, sizeof *service);
    service->memory = arena_new();
    service->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    assert_int_equal(bind(service->listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(service->listener, SOMAXCONN), 0);
    assert_int_equal(getsockname(service->listener, (struct sockaddr *)&address, &size), 0);
    service->url = arena_format(service->memory, "http://127.0.0.1:%d", ntohs(address.sin_port));
    pthread_mutex_init(&service->lock, NULL);
    fake_reply(service, "", 404, "");
    assert_int_equal(pthread_create(&service->thread, NULL, run, service), 0);
    return service;
}

void fake_service_stop(fake_service *service)
{
    shutdown(service->listener, SHUT_RDWR);
    pthread_join(service->thread, NULL);
    close(service->listener);
    for (const entry *request = service->log; request; request = request->earlier)
        if (request->held_socket >= 0)
            close(request->held_socket);
    arena_free(service->memory);
    free(service);
}

const char *fake_service_url(const fake_service *service)
{
    return service->url;
}

void fake_raw_reply(fake_service *service, const char *part, const char *bytes)
{
    pthread_mutex_lock(&service->lock);
    push(service, &service->routes, part)->bytes =
        bytes ? arena_strdup(service->memory, bytes) : NULL;
    pthread_mutex_unlock(&service->lock);
}

void fake_reply(fake_service *service, const char *part, int status, const char *body)
{
    char *bytes =
        must_format("HTTP/1.1 %d Fake\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
                    status, strlen(body), body);
    fake_raw_reply(service, part, bytes);
    free(bytes);
}

void fake_silence(fake_service *service, const char *part)
{
    fake_raw_reply(service, part, NULL);
}

size_t fake_seen(fake_service *service, const char *part)
{
    size_t count = 0;
    pthread_mutex_lock(&service->lock);
    for (const entry *request = service->log; request; request = request->earlier)
        count += strstr(request->text, part) != NULL;
    pthread_mutex_unlock(&service->lock);
    return count;
}
