/* A batch of jobs through the C driver. It runs on the host, whose callbacks reach the RTL. */
#include "ecc_queue.h"

enum { VERIFY, ECDH, SIGN };

/* A job's numbers. Each is as long as the curve's, and the digest too. */
typedef struct {
    const uint8_t *key, *x, *y, *digest;
    uint8_t *r, *s;
    uint32_t status;
} numbers;

static ecc_device device;
static ecc_job jobs[256];

/* Loads the curve, and builds the generator's table and those of the `known` jobs' keys. */
ecc_status prepare(ecc_read read, ecc_write write, void (*wait)(void *),
                   int (*entropy)(void *, uint32_t *), const ecc_curve *curve, const numbers *known,
                   uint32_t count) {
    ecc_status status = ecc_init_bus(&device, read, write, NULL);
    device.wait = wait;
    device.entropy = entropy;
    ecc_enable_interrupt(&device, 1);
    if (status == ECC_OK)
        status = ecc_load_curve(&device, curve);
    if (status == ECC_OK && ecc_supports(&device, ECC_COMMAND_BUILD_TABLE))
        status = ecc_build_table(&device);
    for (uint32_t index = 0; status == ECC_OK && index < count; index++)
        status = ecc_build_key_table(&device, known[index].x, known[index].y);
    return status;
}

static ecc_status submit(int kind, const ecc_hasher *hasher, ecc_job *job, numbers *n) {
    const ecc_curve *curve = device.curve;
    if (kind == VERIFY)
        return ecc_submit_verify(&device, job, curve, n->x, n->y, n->digest, curve->bytes, n->r,
                                 n->s);
    if (kind == ECDH)
        return ecc_submit_ecdh(&device, job, curve, n->key, n->x, n->y, n->r);
    return ecc_submit_ecdsa_sign(&device, job, curve, hasher, n->key, n->digest, curve->bytes, 0,
                                 n->r, n->s);
}

/* Keeps the queue full until every job has its status. */
ecc_status run(int kind, ecc_status (*sha256)(void *, const ecc_number *, size_t, uint8_t *),
               numbers *all, uint32_t count) {
    const ecc_hasher hasher = {sha256, NULL, ECC_HASHER_SHA256};
    const uint32_t room = sizeof jobs / sizeof *jobs;
    for (uint32_t sent = 0, done = 0; done < count;) {
        ecc_status status = ECC_ERROR_BUSY;
        if (sent < count && sent - done < room)
            status = submit(kind, &hasher, &jobs[sent % room], &all[sent]);
        if (status == ECC_OK) {
            sent++;
        } else if (status == ECC_ERROR_BUSY) {
            all[done].status = ecc_wait_for_job(&device, &jobs[done % room]);
            done++;
        } else {
            return status;
        }
    }
    return ECC_OK;
}
