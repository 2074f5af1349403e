#include "state/resources.h"

#include "base/checks.h"

sw_activity sw_pod_activity(const sw_pod *pod)
{
    return (sw_activity){.cpu = pod->measured ? 0 : pod->cpu * pod->utilization,
                         .measured_cpu = pod->measured ? pod->measured_cpu : 0,
                         .memory_gib = pod->memory_gib,
                         .gpu = pod->gpu * pod->utilization,
                         .disk_mb_per_s = pod->disk_mb_per_s,
                         .network_mb_per_s = pod->network_mb_per_s};
}

swi_resources swi_resources_of(double cpu, double memory_gib, double gpu)
{
    return (swi_resources){.cpu_micro = llround(cpu * SWI_MICRO),
                           .memory_kib = llround(memory_gib * SWI_KIB_PER_GIB),
                           .gpu_micro = llround(gpu * SWI_MICRO)};
}

swi_resources swi_pod_resources(const sw_pod *pod)
{
    sw_activity activity = sw_pod_activity(pod);
    swi_resources resources = swi_resources_of(pod->cpu, pod->memory_gib, pod->gpu);
    resources.used_cpu_micro = llround(activity.cpu * SWI_MICRO);
    resources.measured_cpu_micro = llround(activity.measured_cpu * SWI_MICRO);
    resources.used_gpu_micro = llround(activity.gpu * SWI_MICRO);
    resources.disk_kb_per_s = llround(activity.disk_mb_per_s * 1e3);
    resources.network_kb_per_s = llround(activity.network_mb_per_s * 1e3);
    return resources;
}

void swi_resources_add(swi_resources *sum, const swi_resources *part, int times)
{
    sum->cpu_micro += times * part->cpu_micro;
    sum->memory_kib += times * part->memory_kib;
    sum->gpu_micro += times * part->gpu_micro;
    sum->used_cpu_micro += times * part->used_cpu_micro;
    sum->measured_cpu_micro += times * part->measured_cpu_micro;
    sum->used_gpu_micro += times * part->used_gpu_micro;
    sum->disk_kb_per_s += times * part->disk_kb_per_s;
    sum->network_kb_per_s += times * part->network_kb_per_s;
}

sw_activity swi_activity_of(const swi_resources *used)
{
    return (sw_activity){.cpu = (double)used->used_cpu_micro / SWI_MICRO,
                         .measured_cpu = (double)used->measured_cpu_micro / SWI_MICRO,
                         .memory_gib = (double)used->memory_kib / SWI_KIB_PER_GIB,
                         .gpu = (double)used->used_gpu_micro / SWI_MICRO,
                         .disk_mb_per_s = (double)used->disk_kb_per_s / 1e3,
                         .network_mb_per_s = (double)used->network_kb_per_s / 1e3};
}

double swi_size_share(const swi_size *part, const swi_size *whole)
{
    double share = 0;
    for (size_t r = 0; r < SWI_RESOURCE_COUNT; r++)
        if (whole->of[r] > 0)
            share = swi_max(part->of[r] / whole->of[r], share);
    return share;
}
