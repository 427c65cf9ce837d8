/* The curves, as PSA names them. */
#include "../ecc_curves.h"
#include "ecc_psa_internal.h"

const ecc_psa_curve ecc_psa_curves[] = {
#if defined(PSA_WANT_ECC_SECP_R1_192)
    {PSA_ECC_FAMILY_SECP_R1, 192, &ecc_p192},
#endif
#if defined(PSA_WANT_ECC_SECP_R1_224)
    {PSA_ECC_FAMILY_SECP_R1, 224, &ecc_p224},
#endif
#if defined(PSA_WANT_ECC_SECP_R1_256)
    {PSA_ECC_FAMILY_SECP_R1, 256, &ecc_p256},
#endif
#if defined(PSA_WANT_ECC_SECP_R1_384)
    {PSA_ECC_FAMILY_SECP_R1, 384, &ecc_p384},
#endif
#if defined(PSA_WANT_ECC_SECP_R1_521)
    {PSA_ECC_FAMILY_SECP_R1, 521, &ecc_p521},
#endif
#if defined(PSA_WANT_ECC_SECP_K1_192)
    {PSA_ECC_FAMILY_SECP_K1, 192, &ecc_secp192k1},
#endif
#if defined(PSA_WANT_ECC_SECP_K1_256)
    {PSA_ECC_FAMILY_SECP_K1, 256, &ecc_secp256k1},
#endif
#if defined(PSA_WANT_ECC_BRAINPOOL_P_R1_256)
    {PSA_ECC_FAMILY_BRAINPOOL_P_R1, 256, &ecc_brainpoolp256r1},
#endif
#if defined(PSA_WANT_ECC_BRAINPOOL_P_R1_384)
    {PSA_ECC_FAMILY_BRAINPOOL_P_R1, 384, &ecc_brainpoolp384r1},
#endif
#if defined(PSA_WANT_ECC_BRAINPOOL_P_R1_512)
    {PSA_ECC_FAMILY_BRAINPOOL_P_R1, 512, &ecc_brainpoolp512r1},
#endif
#if defined(PSA_WANT_ECC_MONTGOMERY_255)
    {PSA_ECC_FAMILY_MONTGOMERY, 255, NULL},
#endif
    {0, 0, NULL},
};
