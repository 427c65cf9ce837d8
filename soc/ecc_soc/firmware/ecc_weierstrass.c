/* ECDH and ECDSA. */
#include "ecc_checksums.h"
#include "ecc_internal.h"

/* Starts a command on the loaded curve. Every operand but a digest gets the curve's length. */
static ecc_status start(ecc_device *device, uint32_t command, ecc_operand *operands, size_t count) {
    if (device->curve == NULL)
        return ECC_ERROR_NO_CURVE;
    for (size_t index = 0; index < count; index++)
        if (operands[index].slot != ECC_SLOT_DIGEST)
            operands[index].length = device->curve->bytes;
    return ecc_start(device, command, device->curve->bits, operands, count);
}

static ecc_status then_finish(ecc_status started, ecc_device *device, uint8_t *x, uint8_t *y) {
    return started == ECC_OK ? ecc_leave_no_secret(device, ecc_finish(device, x, y)) : started;
}

size_t ecc_order_bits(const ecc_curve *curve) {
    size_t zeros = 0; /* before n's first one */
    while (zeros < 8u * curve->bytes && !(curve->n[zeros / 8] & 0x80 >> zeros % 8))
        zeros++;
    return 8u * curve->bytes - zeros;
}

void ecc_leftmost_bits(uint8_t *number, const uint8_t *string, size_t bits) {
    uint32_t window = 0;
    for (size_t index = 0; 8 * index < bits; index++) {
        window = window << 8 | string[index];
        number[index] = (uint8_t)(window >> (0 - bits) % 8);
    }
}

/* Starts a command whose first operand is a digest, truncated to as many bits as n has. */
static ecc_status start_with_digest(ecc_device *device, uint32_t command, ecc_operand *operands,
                                    size_t count) {
    uint8_t shifted[ECC_MAX_CURVE_BYTES];
    if (device->curve == NULL)
        return ECC_ERROR_NO_CURVE;
    if (!ecc_fit_digest(operands, device->curve, shifted))
        return ECC_ERROR_BAD_OPERAND;
    return start(device, command, operands, count);
}

static int is_other(ecc_device *device, const ecc_curve *curve) {
    const uint64_t own = ecc_curve_id(device);
    if (own == 0)
        return ecc_no_core_takes(device, curve);
    return !ecc_is_consistent(curve) || curve->bits != device->max_bits ||
           ecc_curve_checksum(curve) != own;
}

int ecc_takes_curve(ecc_device *device, const ecc_curve *curve) {
    return ecc_supports(device, ECC_COMMAND_LOAD_CURVE) && ecc_is_consistent(curve) &&
           curve->bits <= ecc_curve_bits(device) && !is_other(device, curve);
}

ecc_status ecc_load_numbers(ecc_device *device, const ecc_curve *curve) {
    size_t bytes = curve->bytes;
    const ecc_operand operands[] = {
        {ECC_LOAD_CURVE_P, curve->p, bytes},
        {ECC_LOAD_CURVE_A, curve->a, bytes},
        {ECC_LOAD_CURVE_B, curve->b, bytes},
        {ECC_LOAD_CURVE_N, curve->n, bytes},
        {ECC_LOAD_CURVE_GX, curve->gx, bytes},
        {ECC_LOAD_CURVE_GY, curve->gy, bytes},
    };
    /* A size of 0 is refused, and unloads the old curve. */
    uint32_t bits = ecc_is_consistent(curve) ? curve->bits : 0;
    ecc_status status =
        ecc_run(device, ECC_COMMAND_LOAD_CURVE, bits, operands, COUNT(operands), NULL, 0);
    if (status == ECC_OK)
        device->curve = curve;
    device->curve_checksum = 0;
    return status;
}

ecc_status ecc_load_checked_curve(ecc_device *device, const ecc_curve *curve) {
    return is_other(device, curve) ? ECC_ERROR_OTHER_CURVE : ecc_load_numbers(device, curve);
}

/* Shifts `nibbles` times four zero bits into a CRC-32 register. */
static uint32_t advance_crc(uint32_t crc, unsigned nibbles) {
    static const uint32_t table[] = {ECC_CRC_NIBBLES};
    while (nibbles--)
        crc = crc >> 4 ^ table[crc & 15];
    return crc;
}

/* Returns a number's CRC-32. The register starts at zero, so leading zeros change nothing. */
static uint32_t crc_of(const uint8_t *number, size_t length) {
    uint32_t crc = 0;
    for (size_t index = 0; index < length; index++)
        crc = advance_crc(crc ^ number[index], 2);
    return crc;
}

uint64_t ecc_curve_checksum(const ecc_curve *curve) {
    const uint8_t *const others[] = {curve->p, curve->a, curve->b, curve->gx, curve->gy};
    uint32_t crc = 0;
    for (size_t index = 0; index < COUNT(others); index++)
        crc = advance_crc(crc ^ crc_of(others[index], curve->bytes), 8);
    return (uint64_t)crc << 32 | crc_of(curve->n, curve->bytes);
}

ecc_status ecc_load_curve(ecc_device *device, const ecc_curve *curve) {
    static const uint64_t named[] = {ECC_NAMED_CHECKSUMS};
    ecc_status status = ecc_load_checked_curve(device, curve);
    if (status != ECC_OK)
        return status;
    /* A core's own curve was checked when the core was built, and has just been compared. */
    if ((device->curve_checksum = ecc_curve_id(device)) != 0)
        return ECC_OK;
    device->curve_checksum = ecc_curve_checksum(curve);
    for (size_t index = 0; index < COUNT(named); index++)
        if (device->curve_checksum == named[index])
            return ECC_OK;
    status = ecc_run(device, ECC_COMMAND_CHECK_CURVE, curve->bits, NULL, 0, NULL, 0);
    if (status != ECC_OK)
        device->curve = NULL;
    return status;
}

ecc_status ecc_finish(ecc_device *device, uint8_t *first, uint8_t *second) {
    size_t bytes = (device->running_bits + 7) / 8;
    const ecc_result results[] = {
        {ECC_SLOT_RESULT_X, first, bytes},
        {ECC_SLOT_RESULT_Y, second, bytes},
    };
    return ecc_collect(device, results, COUNT(results));
}

ecc_status ecc_build_table(ecc_device *device) {
    return then_finish(start(device, ECC_COMMAND_BUILD_TABLE, NULL, 0), device, NULL, NULL);
}

ecc_status ecc_build_key_table(ecc_device *device, const uint8_t *x, const uint8_t *y) {
    ecc_operand point[] = {{ECC_BUILD_KEY_TABLE_X, x, 0}, {ECC_BUILD_KEY_TABLE_Y, y, 0}};
    ecc_status started = start(device, ECC_COMMAND_BUILD_KEY_TABLE, point, COUNT(point));
    return then_finish(started, device, NULL, NULL);
}

ecc_status ecc_public_key(ecc_device *device, const uint8_t *private_key, uint8_t *x, uint8_t *y) {
    ecc_operand key = {ECC_PUBLIC_KEY_KEY, private_key, 0};
    return then_finish(start(device, ECC_COMMAND_PUBLIC_KEY, &key, 1), device, x, y);
}

ecc_status ecc_start_multiply(ecc_device *device, const uint8_t *scalar, const uint8_t *x,
                              const uint8_t *y) {
    const int is_public_key = x == NULL && y == NULL;
    if (is_public_key && device->curve != NULL) {
        x = device->curve->gx;
        y = device->curve->gy;
    }
    ecc_operand operands[] = {
        {ECC_MULTIPLY_X, x, 0},
        {ECC_MULTIPLY_Y, y, 0},
        {ECC_MULTIPLY_KEY, scalar, 0},
    };
    ecc_status status = start(device, ECC_COMMAND_MULTIPLY, operands, COUNT(operands));
    if (status == ECC_OK && is_public_key)
        device->running_secret = 0;
    return status;
}

ecc_status ecc_multiply(ecc_device *device, const uint8_t *scalar, const uint8_t *x,
                        const uint8_t *y, uint8_t *result_x, uint8_t *result_y) {
    return then_finish(ecc_start_multiply(device, scalar, x, y), device, result_x, result_y);
}

ecc_status ecc_ecdh(ecc_device *device, const uint8_t *private_key, const uint8_t *peer_x,
                    const uint8_t *peer_y, uint8_t *secret) {
    if (peer_x == NULL)
        return ECC_ERROR_BAD_POINT; /* the generator would make the public key the secret */
    ecc_status status = ecc_start_multiply(device, private_key, peer_x, peer_y);
    if (status != ECC_OK)
        return status;
    const ecc_result result = {ECC_MULTIPLY_RESULT_X, secret, device->curve->secret_bytes};
    return ecc_leave_no_secret(device, ecc_collect(device, &result, 1));
}

ecc_status ecc_start_sign(ecc_device *device, const uint8_t *private_key, const uint8_t *nonce,
                          const uint8_t *digest, size_t digest_bytes) {
    ecc_operand operands[] = {
        {ECC_SIGN_DIGEST, digest, digest_bytes},
        {ECC_SIGN_KEY, private_key, 0},
        {ECC_SIGN_NONCE, nonce, 0},
    };
    return start_with_digest(device, ECC_COMMAND_SIGN, operands, COUNT(operands));
}

ecc_status ecc_sign(ecc_device *device, const uint8_t *private_key, const uint8_t *nonce,
                    const uint8_t *digest, size_t digest_bytes, uint8_t *r, uint8_t *s) {
    ecc_status started = ecc_start_sign(device, private_key, nonce, digest, digest_bytes);
    return then_finish(started, device, r, s);
}

ecc_status ecc_start_verify(ecc_device *device, const uint8_t *x, const uint8_t *y,
                            const uint8_t *digest, size_t digest_bytes, const uint8_t *r,
                            const uint8_t *s) {
    ecc_operand operands[] = {
        {ECC_VERIFY_DIGEST, digest, digest_bytes},
        {ECC_VERIFY_X, x, 0},
        {ECC_VERIFY_Y, y, 0},
        {ECC_VERIFY_R, r, 0},
        {ECC_VERIFY_S, s, 0},
    };
    return start_with_digest(device, ECC_COMMAND_VERIFY, operands, COUNT(operands));
}

ecc_status ecc_verify(ecc_device *device, const uint8_t *x, const uint8_t *y, const uint8_t *digest,
                      size_t digest_bytes, const uint8_t *r, const uint8_t *s) {
    ecc_status started = ecc_start_verify(device, x, y, digest, digest_bytes, r, s);
    return then_finish(started, device, NULL, NULL);
}

ecc_status ecc_submit_verify(ecc_device *device, ecc_job *job, const ecc_curve *curve,
                             const uint8_t *x, const uint8_t *y, const uint8_t *digest,
                             size_t digest_bytes, const uint8_t *r, const uint8_t *s) {
    uint8_t shifted[ECC_MAX_CURVE_BYTES];
    if (curve == NULL || !ecc_is_consistent(curve))
        return ECC_ERROR_NO_CURVE;
    ecc_operand operands[] = {
        {ECC_VERIFY_DIGEST, digest, digest_bytes},
        {ECC_VERIFY_X, x, curve->bytes},
        {ECC_VERIFY_Y, y, curve->bytes},
        {ECC_VERIFY_R, r, curve->bytes},
        {ECC_VERIFY_S, s, curve->bytes},
    };
    if (!ecc_fit_digest(operands, curve, shifted))
        return ECC_ERROR_BAD_OPERAND;
    return ecc_submit(device, job, curve, ECC_COMMAND_VERIFY, operands, COUNT(operands), NULL, 0);
}

ecc_status ecc_submit_ecdh(ecc_device *device, ecc_job *job, const ecc_curve *curve,
                           const uint8_t *private_key, const uint8_t *peer_x,
                           const uint8_t *peer_y, uint8_t *secret) {
    if (curve == NULL)
        return ECC_ERROR_NO_CURVE;
    const ecc_operand operands[] = {
        {ECC_MULTIPLY_KEY, private_key, curve->bytes},
        {ECC_MULTIPLY_X, peer_x, curve->bytes},
        {ECC_MULTIPLY_Y, peer_y, curve->bytes},
    };
    const ecc_result result = {ECC_MULTIPLY_RESULT_X, secret, curve->secret_bytes};
    return ecc_submit(device, job, curve, ECC_COMMAND_MULTIPLY, operands, COUNT(operands), &result,
                      1);
}
