/* Whole ECDSA signatures: the nonce, and the check on a signature whose nonce can repeat. */
#include "ecc_keys.h"
#include "ecc_rfc6979.h"

#define FRESH_BYTES 32

typedef uint8_t number[ECC_MAX_CURVE_BYTES];

/* The state of one signature. The caller's key and digest are copied here once, and one erasure
 * removes every secret. Each number is as long as the curve's. */
typedef struct {
    ecc_device *device;
    const ecc_curve *curve;
    ecc_nonces nonces;
    uint32_t fresh[FRESH_BYTES / 4];
    size_t fresh_bytes;
    number key, digest, nonce, r, s, x, y;
    uint8_t low_s, recovery_id;
} signing;

/* Subtracts n from `value` unless `value` is below n, in constant time. */
static void subtract_order(uint8_t *value, const ecc_curve *curve) {
    volatile uint32_t hidden = ecc_is_less(value, curve->n, curve->bytes) - 1;
    const uint32_t mask = hidden;
    uint32_t difference = 0;
    for (size_t index = curve->bytes; index--; value[index] = (uint8_t)difference)
        difference = (uint32_t)value[index] - (curve->n[index] & mask) - (difference >> 31);
}

/* Takes the random bytes for a nonce from the CPU's source, or else from the core's generator. With
 * neither, `fresh_bytes` stays 0. */
static ecc_status take_fresh_bytes(signing *job) {
    ecc_device *device = job->device;
    if (!ecc_has_source(device) && !ecc_supports(device, ECC_COMMAND_RANDOM))
        return ECC_OK;
    job->fresh_bytes = sizeof job->fresh;
    if (!ecc_has_source(device))
        return ecc_random(device, (uint8_t *)job->fresh, sizeof job->fresh);
    for (size_t index = 0; index < COUNT(job->fresh); index++)
        if (!ecc_source_word(device, &job->fresh[index]))
            return ECC_ERROR_NO_ENTROPY;
    return ECC_OK;
}

/* Returns whether the nonce is from 1 to n - 1. */
static int is_in_range(const signing *job) {
    static const number zero = {0};
    const size_t bytes = job->curve->bytes;
    int is_good = (int)(ecc_is_less(zero, job->nonce, bytes) &
                        ecc_is_less(job->nonce, job->curve->n, bytes));
    ECC_DECLASSIFY(is_good);
    return is_good;
}

/* Signs with each of RFC 6979's candidate nonces in turn, until the core accepts one. With a
 * `queued` job, it submits the first that is in range. The signature goes to r and s. */
static ecc_status sign(signing *job, const ecc_hasher *hasher, int is_recoverable, ecc_job *queued,
                       uint8_t *r, uint8_t *s) {
    const size_t bytes = job->curve->bytes, order_bits = ecc_order_bits(job->curve);
    const size_t zeros = bytes - (order_bits + 7) / 8;
    const ecc_number seed[] = {
        {job->key + zeros, bytes - zeros},
        {job->digest + zeros, bytes - zeros},
        {(const uint8_t *)job->fresh, job->fresh_bytes},
    };
    /* These are SIGN_RECOVERABLE's operands and results. SIGN lacks the last of each. */
    const ecc_operand operands[] = {
        {ECC_SIGN_RECOVERABLE_DIGEST, job->digest, bytes},
        {ECC_SIGN_RECOVERABLE_KEY, job->key, bytes},
        {ECC_SIGN_RECOVERABLE_NONCE, job->nonce, bytes},
        {ECC_SIGN_RECOVERABLE_LOW_S, &job->low_s, 1},
    };
    const ecc_result results[] = {
        {ECC_SIGN_RECOVERABLE_R, r, bytes},
        {ECC_SIGN_RECOVERABLE_S, s, bytes},
        {ECC_SIGN_RECOVERABLE_RECOVERY_ID, &job->recovery_id, 1},
    };
    const uint32_t command = is_recoverable ? ECC_COMMAND_SIGN_RECOVERABLE : ECC_COMMAND_SIGN;
    const size_t unused = !is_recoverable;
    ecc_seed_nonces(&job->nonces, hasher, seed);
    ecc_status status = ECC_ERROR_BAD_NONCE;
    for (int tried = 0; tried < ECC_NONCE_ATTEMPTS && status == ECC_ERROR_BAD_NONCE; tried++) {
        if (ecc_draw_nonce(&job->nonces, job->nonce + zeros, order_bits) != ECC_OK)
            return job->nonces.status;
        if (queued == NULL)
            status = ecc_run(job->device, command, job->curve->bits, operands,
                             COUNT(operands) - unused, results, COUNT(results) - unused);
        else if (is_in_range(job))
            return ecc_submit(job->device, queued, job->curve, command, operands,
                              COUNT(operands) - unused, results, 2);
    }
    return status == ECC_ERROR_TIMEOUT ? ecc_withhold(job->device, status) : status;
}

/* Verifies (r, s) under the job's x and y. A `digest` of NULL is zero. */
static ecc_status verify(signing *job, const uint8_t *digest, const uint8_t *r, const uint8_t *s) {
    const size_t bytes = job->curve->bytes;
    const ecc_operand operands[] = {
        {ECC_VERIFY_DIGEST, digest, digest != NULL ? bytes : 0},
        {ECC_VERIFY_X, job->x, bytes},
        {ECC_VERIFY_Y, job->y, bytes},
        {ECC_VERIFY_R, r, bytes},
        {ECC_VERIFY_S, s, bytes},
    };
    return ecc_run(job->device, ECC_COMMAND_VERIFY, job->curve->bits, operands, COUNT(operands),
                   NULL, 0);
}

/* Checks that the job's x is r modulo n. That holds exactly if (r, r) is a signature of zero. */
static ecc_status check_x(signing *job, const uint8_t *r) {
    return ecc_difference(job->x, r, job->curve->bytes) == 0 ? ECC_OK : verify(job, NULL, r, r);
}

/* Reads the digest back from its operand slot, where SIGN has left it. */
static ecc_status check_digest(signing *job) {
    uint32_t word = 0;
    for (uint32_t index = 0; index < job->curve->bytes; index++, word >>= 8) {
        if (index % 4 == 0)
            word = job->device->read(job->device->context, ECC_SIGN_DIGEST + index);
        if ((uint8_t)word != job->digest[job->curve->bytes - 1 - index])
            return ECC_ERROR_FAULT;
    }
    return ECC_OK;
}

static int digest_is_readable(ecc_device *device) {
    const uint32_t slot = (ECC_SIGN_DIGEST - ECC_SLOT_P) / (ECC_SLOT_A - ECC_SLOT_P);
    return !(device->read(device->context, ECC_SECRET_SLOTS) >> slot & 1);
}

/* Checks that the job's x and y, which came through the operand slot KEY, are the public key.
 *
 * The key goes through the operand slot NONCE too: signing zero with the key as the nonce gives
 * r = s = x modulo n, which tells nothing secret. A bit that flips in both operand slots would pass
 * that, but would also turn the key zero into one that the core accepts. */
static ecc_status check_key(signing *job) {
    const size_t bytes = job->curve->bytes;
    uint8_t *r = job->nonce, *s = job->key; /* the results replace secrets that have served */
    const ecc_operand operands[] = {
        {ECC_SIGN_KEY, job->key, bytes},
        {ECC_SIGN_NONCE, job->key, bytes},
        {ECC_SIGN_DIGEST, NULL, 0},
    };
    const ecc_result results[] = {{ECC_SIGN_R, r, bytes}, {ECC_SIGN_S, s, bytes}};
    ecc_erase(r, bytes);
    ecc_status status = ecc_public_key(job->device, r, NULL, NULL);
    if (status != ECC_ERROR_BAD_SCALAR)
        return status == ECC_OK ? ECC_ERROR_FAULT : status;
    status = ecc_run(job->device, ECC_COMMAND_SIGN, job->curve->bits, operands, COUNT(operands),
                     results, COUNT(results));
    if (status == ECC_ERROR_BAD_NONCE) { /* r is zero, so x must be zero or n */
        const int is_right = ecc_difference(job->x, r, bytes) == 0 ||
                             ecc_difference(job->x, job->curve->n, bytes) == 0;
        return is_right ? ECC_OK : ECC_ERROR_FAULT;
    }
    if (status != ECC_OK)
        return status;
    return ecc_difference(r, s, bytes) == 0 ? check_x(job, r) : ECC_ERROR_FAULT;
}

/* Runs check_key, unless the last key to pass it was this one, with the same public x. */
static ecc_status check_new_key(signing *job, const ecc_hasher *hasher) {
    const ecc_number parts[] = {{job->x, job->curve->bytes}, {job->key, job->curve->bytes}};
    uint8_t fingerprint[ECC_MAX_DIGEST_BYTES], *known = job->device->checked_key;
    ecc_erase(fingerprint, sizeof fingerprint);
    ecc_status status = hasher->hash(hasher->context, parts, COUNT(parts), fingerprint);
    int is_new = ecc_difference(fingerprint, known, sizeof job->device->checked_key) != 0;
    ECC_DECLASSIFY(is_new);
    if (status == ECC_OK && is_new)
        status = check_key(job);
    if (status == ECC_OK)
        ecc_copy(known, fingerprint, sizeof job->device->checked_key);
    return status;
}

/* One right signature and one with a flipped bit in its nonce, key or digest reveal the key.
 *
 * Verifying alone is not enough. A damaged nonce gives a valid signature, and a stuck bit damages
 * the operands of SIGN and of the check alike. So the digest is read back, and the nonce and the
 * key each go through two operand slots. The Python driver makes the same check. */
static ecc_status check(signing *job, const ecc_hasher *hasher) {
    ecc_status status = digest_is_readable(job->device) ? check_digest(job) : ECC_OK;
    if (status == ECC_OK)
        status = ecc_public_key(job->device, job->nonce, job->x, job->y);
    if (status == ECC_OK)
        status = check_x(job, job->r);
    if (status == ECC_OK)
        status = ecc_public_key(job->device, job->key, job->x, job->y);
    if (status == ECC_OK)
        status = check_new_key(job, hasher);
    if (status == ECC_OK)
        status = verify(job, job->digest, job->r, job->s);
    return status == ECC_OK ? status : ecc_withhold(job->device, status);
}

static void release(uint8_t *output, const uint8_t *value, size_t length) {
    if (output != NULL)
        ecc_copy(output, value, length);
}

/* Checks the arguments, and copies them into an erased `job`, which is then to be erased again. */
static ecc_status prepare(signing *job, ecc_device *device, const ecc_curve *curve,
                          const ecc_hasher *hasher, const uint8_t *private_key, ecc_operand digest,
                          uint32_t options, int wants_recovery_id) {
    ecc_erase(job, sizeof *job);
    if (curve == NULL || !ecc_is_consistent(curve))
        return ECC_ERROR_NO_CURVE;
    if (!ecc_is_hasher(hasher) || private_key == NULL || !ecc_fit_digest(&digest, curve, job->x))
        return ECC_ERROR_BAD_OPERAND;
    job->device = device;
    job->curve = curve;
    ecc_copy(job->key, private_key, curve->bytes);
    ecc_copy(job->digest + curve->bytes - digest.length, digest.bytes, digest.length);
    subtract_order(job->digest, curve); /* as in the RFC's bits2octets */
    ecc_status status = ecc_choose_s(device, curve, options, wants_recovery_id, &job->low_s);
    return status == ECC_OK && !(options & ECC_DETERMINISTIC) ? take_fresh_bytes(job) : status;
}

ecc_status ecc_submit_ecdsa_sign(ecc_device *device, ecc_job *queued, const ecc_curve *curve,
                                 const ecc_hasher *hasher, const uint8_t *private_key,
                                 const uint8_t *digest, size_t digest_bytes, uint32_t options,
                                 uint8_t *r, uint8_t *s) {
    const ecc_operand given = {ECC_SIGN_DIGEST, digest, digest_bytes};
    signing job;
    if (queued == NULL || options & ECC_DETERMINISTIC)
        return ECC_ERROR_BAD_OPERAND;
    ecc_status status = prepare(&job, device, curve, hasher, private_key, given, options, 0);
    if (status == ECC_OK && job.fresh_bytes == 0)
        status = ECC_ERROR_NO_ENTROPY;
    if (status == ECC_OK)
        status = sign(&job, hasher, job.low_s, queued, r, s);
    ecc_erase(&job, sizeof job);
    return status;
}

ecc_status ecc_ecdsa_sign_with(ecc_device *device, const ecc_hasher *hasher,
                               const uint8_t *private_key, const uint8_t *digest,
                               size_t digest_bytes, uint32_t options, uint8_t *r, uint8_t *s,
                               uint8_t *recovery_id) {
    const ecc_curve *curve = device->curve;
    const ecc_operand given = {ECC_SIGN_DIGEST, digest, digest_bytes};
    signing job;
    ecc_status status =
        prepare(&job, device, curve, hasher, private_key, given, options, recovery_id != NULL);
    if (status == ECC_OK)
        status = sign(&job, hasher, job.low_s || recovery_id != NULL, NULL, job.r, job.s);
    if (status == ECC_OK && job.fresh_bytes == 0)
        status = check(&job, hasher);
    if (status == ECC_OK) {
        release(r, job.r, curve->bytes);
        release(s, job.s, curve->bytes);
        release(recovery_id, &job.recovery_id, 1);
    }
    ecc_erase(&job, sizeof job);
    return status;
}

ecc_status ecc_ecdsa_sign(ecc_device *device, const ecc_hasher *hasher, const uint8_t *private_key,
                          const uint8_t *digest, size_t digest_bytes, uint8_t *r, uint8_t *s) {
    return ecc_ecdsa_sign_with(device, hasher, private_key, digest, digest_bytes, 0, r, s, NULL);
}

ecc_status ecc_sign_deterministic(ecc_device *device, const ecc_hasher *hasher,
                                  const uint8_t *private_key, const uint8_t *digest,
                                  size_t digest_bytes, uint8_t *r, uint8_t *s) {
    return ecc_ecdsa_sign_with(device, hasher, private_key, digest, digest_bytes, ECC_DETERMINISTIC,
                               r, s, NULL);
}
