/* What the ways of signing share: the choice of s, and withholding a signature. */
#include "ecc_checksums.h"
#include "ecc_internal.h"

static int is_secp256k1(const ecc_device *device, const ecc_curve *curve) {
    const int is_known = curve == device->curve && device->curve_checksum != 0;
    return (is_known ? device->curve_checksum : ecc_curve_checksum(curve)) == ECC_SECP256K1_CHECKSUM;
}

ecc_status ecc_choose_s(ecc_device *device, const ecc_curve *curve, uint32_t options,
                        int wants_recovery_id, uint8_t *low_s) {
    uint8_t half_p[ECC_MAX_CURVE_BYTES];
    const uint32_t choice = options & ~ECC_DETERMINISTIC;
    if (choice != 0 && choice != ECC_LOW_S && choice != ECC_PLAIN_S)
        return ECC_ERROR_BAD_OPERAND;
    *low_s = choice != 0 ? choice == ECC_LOW_S : is_secp256k1(device, curve);
    if ((*low_s || wants_recovery_id) && !ecc_supports(device, ECC_COMMAND_SIGN_RECOVERABLE))
        return ECC_ERROR_UNKNOWN_COMMAND;
    if (!wants_recovery_id)
        return ECC_OK;
    ecc_leftmost_bits(half_p, curve->p, 8u * curve->bytes - 1);
    return ecc_is_less(half_p, curve->n, curve->bytes) ? ECC_OK : ECC_ERROR_NO_RECOVERY_ID;
}

ecc_status ecc_withhold(ecc_device *device, ecc_status status) {
    static const ecc_operand zeros[] = {{ECC_SLOT_R, NULL, 0}, {ECC_SLOT_S, NULL, 0}};
    const uint32_t bits = device->curve != NULL ? device->curve->bits : 256; /* or Ed25519's */
    if (status == ECC_ERROR_TIMEOUT ||
        ecc_run(device, ECC_COMMAND_WIPE, bits, zeros, COUNT(zeros), NULL, 0) != ECC_OK) {
        ecc_stop(device);
        ecc_run(device, ECC_COMMAND_WIPE, device->max_bits, zeros, COUNT(zeros), NULL, 0);
    }
    device->running_bits = 0; /* so that ecc_finish cannot take that WIPE for the signature */
    const int is_verdict = status == ECC_ERROR_BAD_SIGNATURE || status == ECC_ERROR_BAD_POINT ||
                           status == ECC_ERROR_NOT_IN_SUBGROUP || status == ECC_ERROR_BAD_SCALAR ||
                           status == ECC_ERROR_BAD_OPERAND || status == ECC_ERROR_BAD_CURVE;
    return is_verdict ? ECC_ERROR_FAULT : status;
}
