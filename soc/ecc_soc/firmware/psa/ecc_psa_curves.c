/* Keys on curves: generation, public keys, ECDH, X25519 and ECDSA. */
#include "ecc_psa_internal.h"

/* The hash of a randomised nonce, which need not be the message's. */
#if defined(PSA_WANT_ALG_SHA_256)
#define HEDGING_HASH PSA_ALG_SHA_256
#elif defined(PSA_WANT_ALG_SHA_384)
#define HEDGING_HASH PSA_ALG_SHA_384
#else
#define HEDGING_HASH PSA_ALG_SHA_512
#endif

/* Submits the job of the function's `turn`, and waits for it. */
#define JOB(submit, ...) ecc_psa_await(&turn, submit(turn.device, &turn.job, __VA_ARGS__))

/* Plans a turn for `command`, or for X25519 if `on_25519` and the key is on that curve. Returns the
 * length of a private key, or 0 if no core can take the turn. */
static size_t plan(ecc_psa_turn *turn, const psa_key_attributes_t *attributes, uint32_t command,
                   int on_25519) {
    psa_key_type_t type = psa_get_key_type(attributes);
    if (!PSA_KEY_TYPE_IS_ECC(type))
        return 0;
    for (const ecc_psa_curve *curve = ecc_psa_curves; curve->bits != 0; curve++)
        if (curve->family == PSA_KEY_TYPE_ECC_GET_FAMILY(type) &&
            curve->bits == psa_get_key_bits(attributes) && (curve->numbers != NULL || on_25519)) {
            *turn = (ecc_psa_turn){.command = curve->numbers ? command : ECC_COMMAND_X25519,
                                   .curve = curve};
            return ecc_psa_can(turn) ? (curve->bits + 7u) / 8 : 0;
        }
    return 0;
}

static int is_pair(const psa_key_attributes_t *attributes) {
    return PSA_KEY_TYPE_IS_KEY_PAIR(psa_get_key_type(attributes));
}

/* Draws a uniform scalar from 1 to n - 1. The time shows only how many candidates were rejected. */
static psa_status_t random_scalar(uint8_t *scalar, const ecc_curve *curve) {
    static const uint8_t zero[ECC_PSA_MAX_BYTES] = {0};
    for (int tried = 0; tried < ECC_NONCE_ATTEMPTS; tried++) {
        psa_status_t status = psa_generate_random(scalar, curve->bytes);
        if (status != PSA_SUCCESS)
            return status;
        ecc_leftmost_bits(scalar, scalar, curve->bits);
        if (ecc_is_less(zero, scalar, curve->bytes) & ecc_is_less(scalar, curve->n, curve->bytes))
            return PSA_SUCCESS;
    }
    return PSA_ERROR_INSUFFICIENT_ENTROPY;
}

/* A private key is only a random number, so no command runs until its public key is wanted. */
psa_status_t ecc_psa_transparent_generate_key(const psa_key_attributes_t *attributes,
                                              ECC_PSA_OUTPUT) {
    ecc_psa_turn turn;
    size_t bytes = plan(&turn, attributes, ECC_COMMAND_PUBLIC_KEY, 1);
    if (bytes == 0 || !is_pair(attributes))
        return PSA_ERROR_NOT_SUPPORTED;
    if (output_size < bytes)
        return PSA_ERROR_BUFFER_TOO_SMALL;
    const ecc_curve *curve = turn.curve->numbers;
    psa_status_t status = curve ? random_scalar(output, curve) : psa_generate_random(output, bytes);
    if (status != PSA_SUCCESS) {
        ecc_erase(output, bytes);
        return status;
    }
    if (curve == NULL)
        ecc_clamp(output);
    *output_length = bytes;
    return PSA_SUCCESS;
}

psa_status_t ecc_psa_transparent_export_public_key(ECC_PSA_KEY, ECC_PSA_OUTPUT) {
    static const uint8_t base[32] = {9};
    ecc_psa_turn turn;
    size_t bytes = plan(&turn, attributes, ECC_COMMAND_PUBLIC_KEY, 1);
    if (bytes == 0 || !is_pair(attributes))
        return PSA_ERROR_NOT_SUPPORTED;
    int is_25519 = turn.curve->numbers == NULL;
    size_t length = is_25519 ? bytes : 1 + 2 * bytes;
    if (key_size != bytes)
        return PSA_ERROR_INVALID_ARGUMENT;
    if (output_size < length)
        return PSA_ERROR_BUFFER_TOO_SMALL;
    const ecc_operand scalar = {ECC_PUBLIC_KEY_KEY, key, bytes};
    const ecc_result point[] = {
        {ECC_PUBLIC_KEY_RESULT_X, output + 1, bytes},
        {ECC_PUBLIC_KEY_RESULT_Y, output + length - bytes, bytes},
    };
    while (ecc_psa_ready(&turn))
        turn.status = is_25519 ? JOB(ecc_submit_x25519, key, base, output)
                               : JOB(ecc_submit, turn.curve->numbers, ECC_COMMAND_PUBLIC_KEY,
                                     &scalar, 1, point, COUNT(point));
    if (turn.status == ECC_OK && !is_25519)
        *output = ECC_PSA_UNCOMPRESSED;
    return ecc_psa_ended(turn.status, length, output_length);
}

psa_status_t ecc_psa_transparent_key_agreement(ECC_PSA_INPUT, ECC_PSA_OUTPUT) {
    ecc_psa_turn turn;
    size_t bytes = plan(&turn, attributes, ECC_COMMAND_MULTIPLY, 1);
    if (bytes == 0 || !is_pair(attributes) || alg != PSA_ALG_ECDH)
        return PSA_ERROR_NOT_SUPPORTED;
    int is_25519 = turn.curve->numbers == NULL;
    if (key_size != bytes ||
        !(is_25519 ? input_length == bytes : ecc_psa_is_point(input, input_length, bytes)))
        return PSA_ERROR_INVALID_ARGUMENT;
    if (output_size < bytes)
        return PSA_ERROR_BUFFER_TOO_SMALL;
    while (ecc_psa_ready(&turn))
        turn.status = is_25519 ? JOB(ecc_submit_x25519, key, input, output)
                               : JOB(ecc_submit_ecdh, turn.curve->numbers, key, input + 1,
                                     input + 1 + bytes, output);
    return ecc_psa_ended(turn.status, bytes, output_length);
}

ecc_number ecc_psa_digest(const uint8_t *hash, size_t length) {
    static const uint8_t zero = 0;
    return length != 0 ? (ecc_number){hash, length} : (ecc_number){&zero, 1};
}

psa_status_t ecc_psa_ecdsa_sign(ECC_PSA_INPUT, ECC_PSA_OUTPUT) {
    ecc_psa_turn turn;
    ecc_psa_hash hash = {0};
    size_t bytes = plan(&turn, attributes, ECC_COMMAND_SIGN, 0);
    const uint32_t options = PSA_ALG_ECDSA_IS_DETERMINISTIC(alg) ? ECC_DETERMINISTIC : 0;
    const psa_algorithm_t nonce_hash = options != 0 ? PSA_ALG_SIGN_GET_HASH(alg) : HEDGING_HASH;
    if (bytes == 0 || ecc_psa_find_hash(&hash, nonce_hash) != PSA_SUCCESS)
        return PSA_ERROR_NOT_SUPPORTED;
    if (key_size != bytes)
        return PSA_ERROR_INVALID_ARGUMENT;
    if (output_size < 2 * bytes)
        return PSA_ERROR_BUFFER_TOO_SMALL;
    ecc_number digest = ecc_psa_digest(input, input_length);
    while (ecc_psa_ready(&turn))
        turn.status = options == 0 && ecc_queue_shape(turn.device) != 0
                          ? JOB(ecc_submit_ecdsa_sign, turn.curve->numbers, &hash.hasher, key,
                                digest.bytes, digest.length, options, output, output + bytes)
                          : ecc_ecdsa_sign_with(turn.device, &hash.hasher, key, digest.bytes,
                                                digest.length, options, output, output + bytes,
                                                NULL);
    *output_length = turn.status == ECC_OK ? 2 * bytes : 0;
    return ecc_psa_hashed_status(&hash, turn.status);
}

psa_status_t ecc_psa_ecdsa_verify(ECC_PSA_INPUT, ECC_PSA_SIGNATURE) {
    uint8_t point[1 + 2 * ECC_PSA_MAX_BYTES];
    ecc_psa_turn turn;
    size_t bytes = plan(&turn, attributes, ECC_COMMAND_VERIFY, 0);
    (void)alg;
    if (bytes == 0)
        return PSA_ERROR_NOT_SUPPORTED;
    if (signature_length != 2 * bytes)
        return PSA_ERROR_INVALID_SIGNATURE;
    if (is_pair(attributes)) {
        psa_status_t status = ecc_psa_transparent_export_public_key(ECC_PSA_KEY_NAMES, point,
                                                                    sizeof point, &key_size);
        if (status != PSA_SUCCESS)
            return status;
        key = point;
    }
    if (!ecc_psa_is_point(key, key_size, bytes))
        return PSA_ERROR_INVALID_ARGUMENT;
    const uint8_t *x = key + 1, *y = x + bytes, *r = signature, *s = r + bytes;
    ecc_number digest = ecc_psa_digest(input, input_length);
    while (ecc_psa_ready(&turn))
        turn.status =
            JOB(ecc_submit_verify, turn.curve->numbers, x, y, digest.bytes, digest.length, r, s);
    return ecc_psa_status(turn.status);
}
