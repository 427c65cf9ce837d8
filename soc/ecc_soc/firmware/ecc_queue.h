/* Jobs that run side by side, on a peripheral with ECC_FEATURES_QUEUE_MASK.
 *
 * Load the curve and build any tables first, with the calls of ecc.h, which reach every core. Those
 * calls also work while jobs are running, and then wait for them.
 *
 * A submission copies its inputs and returns at once. If it gives ECC_OK, the job and its output
 * buffers are the driver's until ecc_next_job or ecc_wait_for_job hands that job back. If the queue
 * is full it gives ECC_ERROR_BUSY: take a job back, and submit again. Jobs end in the order of
 * their submission. Without a queue, a submission does the whole job before it returns. */
#ifndef ECC_QUEUE_H
#define ECC_QUEUE_H

#include "ecc_jobs.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ECC_MAX_JOB_RESULTS 3

typedef struct ecc_job {
    void *context; /* yours: the driver never touches it */

    /* ECC_ERROR_BUSY until the job has ended, and then what the single call would have given. A job
     * that an abort or a reset has cut short gets ECC_ERROR_ABORTED. */
    ecc_status status;

    /* The driver's. */
    struct ecc_job *next;
    ecc_result results[ECC_MAX_JOB_RESULTS];
    uint32_t header;
} ecc_job;

/* Returns how many cores the peripheral has. */
uint32_t ecc_cores(ecc_device *device);

/* ---- Submitting. Each is like its namesake in ecc.h or ecc_jobs.h, on a loaded `curve`. ---- */

ecc_status ecc_submit_verify(ecc_device *device, ecc_job *job, const ecc_curve *curve,
                             const uint8_t *x, const uint8_t *y, const uint8_t *digest,
                             size_t digest_bytes, const uint8_t *r, const uint8_t *s);
ecc_status ecc_submit_ecdh(ecc_device *device, ecc_job *job, const ecc_curve *curve,
                           const uint8_t *private_key, const uint8_t *peer_x,
                           const uint8_t *peer_y, uint8_t *secret);

/* The nonce must be randomised, so the device needs its `entropy`, and ECC_DETERMINISTIC is
 * refused. A job that ends in ECC_ERROR_BAD_NONCE, as on a tiny curve, can be submitted again. */
ecc_status ecc_submit_ecdsa_sign(ecc_device *device, ecc_job *job, const ecc_curve *curve,
                                 const ecc_hasher *hasher, const uint8_t *private_key,
                                 const uint8_t *digest, size_t digest_bytes, uint32_t options,
                                 uint8_t *r, uint8_t *s);

ecc_status ecc_submit_x25519(ecc_device *device, ecc_job *job, const uint8_t private_key[32],
                             const uint8_t peer[32], uint8_t secret[32]);
ecc_status ecc_submit_ed25519_verify(ecc_device *device, ecc_job *job, const ecc_hasher *sha512,
                                     const uint8_t public_key[32], const uint8_t *message,
                                     size_t message_bytes, const uint8_t signature[64]);

/* Any command that can be a job, as for ecc_run. A `curve` of NULL is Curve25519. */
ecc_status ecc_submit(ecc_device *device, ecc_job *job, const ecc_curve *curve, uint32_t command,
                      const ecc_operand *operands, size_t operand_count, const ecc_result *results,
                      size_t result_count);

/* ---- Collecting. A result is erased from the queue once it is in its buffers. ---- */

/* Hands back the oldest job if it has ended, or else returns NULL. It never waits for a core. */
ecc_job *ecc_next_job(ecc_device *device);

/* Waits for a job as ecc_collect does, hands it back, and returns its status. After
 * ECC_ERROR_TIMEOUT the job is still the driver's: wait again, perhaps after ecc_abort. */
ecc_status ecc_wait_for_job(ecc_device *device, ecc_job *job);

/* Makes the interrupt high while `level` jobs have ended, or all that were submitted, until
 * ecc_next_job has taken enough. 0 turns that off. ecc_enable_interrupt sets it to 1 or 0. */
void ecc_interrupt_at(ecc_device *device, uint8_t level);

#ifdef __cplusplus
}
#endif

#endif
