#include "replay/outcome.h"

#include "base/memory.h"
#include "scenario/trace_file.h"

void replay_lag_add(replay_lag *lag, double lag_s)
{
    lag->count++;
    lag->sum_s += lag_s;
    lag->max_s = fmax(lag->max_s, lag_s);
}

void outcome_reserve(replay_outcome *seen, const trace *workload)
{
    size_t count = trace_pod_count(workload);
    seen->stays = must_grow(seen->stays, &seen->stay_capacity, count, sizeof *seen->stays);
    for (size_t i = 0; i < count; i++)
        seen->stays[i] = (run_stay){.start_s = NAN};
}

size_t outcome_begin_stay(replay_outcome *seen, const scenario *s, run_stay stay)
{
    seen->stays =
        must_grow(seen->stays, &seen->stay_capacity, seen->stay_count + 1, sizeof *seen->stays);
    stay.end_s = fmax(stay.end_s, s->duration_s);
    seen->stays[seen->stay_count] = stay;
    return seen->stay_count++;
}

static double mean_lag_s(const replay_lag *lag)
{
    return lag->count ? lag->sum_s / lag->count : 0;
}

static void print_lag(const char *name, const replay_lag *lag, double speed, FILE *to)
{
    double mean_s = mean_lag_s(lag);
    fprintf(to, "%-16s %8zu %11.3f %10.3f %16.1f %15.1f\n", name, lag->count, mean_s / speed,
            lag->max_s / speed, mean_s, lag->max_s);
}

void outcome_print(const replay_outcome *seen, const scenario *s, double speed, FILE *to)
{
    fprintf(to, "%-16s %8s %11s %10s %16s %15s\n", "Lag in seconds", "pods", "wall mean",
            "wall max", "simulated mean", "simulated max");
    print_lag("arrival to sent", &seen->create_lag, speed, to);
    print_lag("arrival to bound", &seen->bind_lag, speed, to);
    print_lag("end to deleted", &seen->end_lag, speed, to);
    if (seen->jobs.created) {
        print_lag("gang incomplete", &seen->gang_lag, speed, to);
        fprintf(to, "Jobs: %zu of %zu done, after %zu resumes and changes of scale\n",
                seen->jobs.done, seen->jobs.created, seen->jobs.restarts);
    }
    if (fmax(mean_lag_s(&seen->create_lag), mean_lag_s(&seen->end_lag)) > s->step_s)
        fputs(
            "The API server was over a step behind, which distorts the results. Lower the speed.\n",
            to);
    if (seen->removed_by_others)
        fprintf(to, "Pods that something else deleted before their time: %zu\n",
                seen->removed_by_others);
}
