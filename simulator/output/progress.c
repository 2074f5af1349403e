#include "output/progress.h"

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "text/number_text.h"

#define BAR_EVERY_S 0.2
#define LINE_EVERY_S 10.0
#define ERASE_LINE "\r\033[K"

struct progress {
    FILE *to;
    bool on_terminal;
    const char *activity;
    const atomic_size_t *done;
    size_t total;
    double start_s, quiet_s;

    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping;
};

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void draw(const progress *display)
{
    static const char full[] = "##############################";
    const int width = sizeof full - 1;

    double share = fmin((double)atomic_load(display->done) / fmax((double)display->total, 1), 1);
    if (display->on_terminal)
        fprintf(display->to, ERASE_LINE "%s [%-*.*s]", display->activity, width,
                (int)(share * width), full);
    else
        fprintf(display->to, "%s:", display->activity);
    fprintf(display->to, " %d%%", (int)(share * 100));
    if (share > 0) {
        double left_s = (now_s() - display->start_s) * (1 - share) / share;
        fprintf(display->to, ", about %s left", number_duration(ceil(left_s)).text);
    }
    if (!display->on_terminal)
        fputc('\n', display->to);
    fflush(display->to);
}

/* False once the display is to stop. */
static bool sleep_for(progress *display, double duration_s)
{
    double until_s = now_s() + duration_s;
    struct timespec until = {(time_t)until_s, (long)((until_s - floor(until_s)) * 1e9)};
    pthread_mutex_lock(&display->lock);
    while (!display->stopping)
        if (pthread_cond_timedwait(&display->wake, &display->lock, &until) != 0)
            break;
    bool go_on = !display->stopping;
    pthread_mutex_unlock(&display->lock);
    return go_on;
}

static void *watch(void *argument)
{
    progress *display = argument;
    if (!sleep_for(display, display->quiet_s))
        return NULL;
    do
        draw(display);
    while (sleep_for(display, display->on_terminal ? BAR_EVERY_S : LINE_EVERY_S));
    if (display->on_terminal)
        fputs(ERASE_LINE, display->to);
    return NULL;
}

progress *progress_start(FILE *to, const char *activity, const atomic_size_t *done, size_t total,
                         double quiet_s)
{
    progress *display = must_calloc(1, sizeof *display);
    *display = (progress){.to = to,
                          .on_terminal = isatty(fileno(to)),
                          .activity = activity,
                          .done = done,
                          .total = total,
                          .start_s = now_s(),
                          .quiet_s = quiet_s};
    pthread_mutex_init(&display->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&display->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    display->has_thread = pthread_create(&display->thread, NULL, watch, display) == 0;
    return display;
}

void progress_stop(progress *display)
{
    pthread_mutex_lock(&display->lock);
    display->stopping = true;
    pthread_cond_signal(&display->wake);
    pthread_mutex_unlock(&display->lock);
    if (display->has_thread)
        pthread_join(display->thread, NULL);
    pthread_cond_destroy(&display->wake);
    pthread_mutex_destroy(&display->lock);
    free(display);
}
