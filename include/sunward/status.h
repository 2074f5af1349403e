/* Conventions shared by every libscore header.
 *
 * A function that fails changes nothing. None aborts, and none keeps a pointer that it was given
 * unless it says so. A struct that begins with `size` may grow at its end: start from its
 * SW_*_INIT value, and fields that an older caller lacks take their defaults. A newer caller's
 * struct is accepted while the fields that this library lacks are zero. */
#ifndef SUNWARD_STATUS_H
#define SUNWARD_STATUS_H

#define SW_VERSION "0.2.0"

/* Bytes in the longest name or UID, with its terminator. Kubernetes allows 253 characters. */
#define SW_NAME_SIZE 254

typedef enum {
    SW_OK,
    SW_EINVAL,     /* An argument is missing, out of range or not a number. */
    SW_ENOMEM,     /* Out of memory. */
    SW_ENOTFOUND,  /* No such node, pod, policy or parameter. */
    SW_ELIMIT,     /* More nodes, sites or pods than the library holds. */
    SW_ENOFIT,     /* No node has room for the pod. */
    SW_ESTALE,     /* No candidate node has fresh site data. */
    SW_ENOOPINION, /* The policy leaves the choice to the stock scheduler. */
    SW_EIO,        /* Redis could not be reached, or refused. */
} sw_status;

/* Static text; never free it. */
const char *sw_strerror(sw_status status);

#endif
