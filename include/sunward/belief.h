/* What is believed of a pod's statements. Whatever it could not do on its node is ignored, in plans
 * and in the books alike. Thread-safe. */
#ifndef SUNWARD_BELIEF_H
#define SUNWARD_BELIEF_H

#include <sunward/cluster.h>

/* A start takes at most what the whole node draws at full load in this time. One tenant's starts
 * on a node share that, and it comes back at the node's full power. */
#define SW_STARTUP_MAX_S 1800

/* Moving bytes takes cores, so a pod's rates follow its requests, up to a card of 200 Gbit/s. No
 * pod's limit hangs on another's statement. The network rate and the sum of the links each have
 * this limit, and the disk rate twice as much. */
#define SW_RATE_BASE_MB_PER_S 125
#define SW_RATE_MB_PER_S_PER_CPU 1000
#define SW_RATE_CPU_MAX 25
#define SW_RATE_MB_PER_S_PER_GPU 2500

/* The most that a node can give to a pod. */
typedef struct {
    double cpu, memory_gib, gpu;
    double full_w;
} sw_host;

/* Takes a checked model. Memory of 0 is unknown, and a node may have GPUs that nobody reports. */
sw_host sw_host_of(const sw_node_model *model, double cpu, double memory_gib, double gpu);

typedef enum {
    SW_DOUBT_REQUESTS = 1, /* They count as the whole node. The rest count as nothing. */
    SW_DOUBT_STARTUP = 2,
    SW_DOUBT_STARTS = 4, /* Its start-up energy, after its tenant's other starts on the node. */
    SW_DOUBT_DISK = 8,
    SW_DOUBT_NETWORK = 16,
    SW_DOUBT_LINKS = 32
} sw_doubt;

#define SW_DOUBTS_TEXT_SIZE 768
#define SW_DOUBT_STARTS_TEXT                                                                     \
    "Ignored its start-up energy: with its namespace's other recent starts there, that is more " \
    "than its node can draw."

/* Takes from a valid pod what is not believed, and gives the sum of those doubts. Without a host,
 * only its rates are judged. Unless NULL, `text` gets a sentence for each doubt. */
unsigned sw_pod_believe(sw_pod *pod, const sw_host *host, char text[SW_DOUBTS_TEXT_SIZE]);

/* The same for a pod that the cluster counts, on its node. Only this can find SW_DOUBT_STARTS, so
 * whoever books the pod must then leave its start-up energy out. */
sw_status sw_cluster_pod_doubts(sw_cluster *cluster, const sw_pod *pod, unsigned *doubts,
                                char text[SW_DOUBTS_TEXT_SIZE]);

#endif
