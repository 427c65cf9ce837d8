/* A core under Linux, through the kernel's UIO driver. */
#ifndef ECC_UIO_H
#define ECC_UIO_H

#include "../ecc.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    ecc_device device; /* for every other call of the driver */

    /* The driver's. */
    int descriptor;
    volatile uint32_t *words;
} ecc_uio;

/* Takes a turn on the core at `path`, such as /dev/uio0. It waits until no other process or thread
 * has one, and erases what the last has left, except stored keys. Calls then sleep until the
 * interrupt, and draw random numbers from the kernel.
 *
 * If the system refuses, it gives ECC_ERROR_UNKNOWN_CORE and sets errno, which is otherwise 0.
 * `uio` must not be moved until it is closed. */
ecc_status ecc_uio_open(ecc_uio *uio, const char *path);

/* Erases the core, except its stored keys, and ends the turn. */
ecc_status ecc_uio_close(ecc_uio *uio);

#ifdef __cplusplus
}
#endif

#endif
