/* Whole signatures: the driver derives nonces and pads, with a hash that you give it.
 *
 * A call's time shows nothing of a secret but how many nonces were out of range, and whether an RSA
 * key's primes are of one size. It erases the secrets that it held on the stack. */
#ifndef ECC_JOBS_H
#define ECC_JOBS_H

#include "ecc.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- A hash function, such as {my_sha256, NULL, ECC_HASHER_SHA256} ---- */

#define ECC_MAX_DIGEST_BYTES 64
#define ECC_MAX_BLOCK_BYTES 144

typedef struct {
    /* Hashes the parts, one after another, and gives ECC_OK. Any other status ends the job. A part
     * may be secret, or empty with NULL for its bytes. None overlaps `digest`. */
    ecc_status (*hash)(void *context, const ecc_number *parts, size_t count, uint8_t *digest);
    void *context;

    uint8_t digest_bytes, block_bytes;
    uint8_t oid_bytes, oid[9]; /* the content of its object identifier, for PKCS#1 v1.5 */
} ecc_hasher;

#define ECC_NIST_OID(last) 9, {0x60, 0x86, 0x48, 0x01, 0x65, 0x03, 0x04, 0x02, last}
#define ECC_HASHER_SHA1 20, 64, 5, {0x2b, 0x0e, 0x03, 0x02, 0x1a}
#define ECC_HASHER_SHA224 28, 64, ECC_NIST_OID(4)
#define ECC_HASHER_SHA256 32, 64, ECC_NIST_OID(1)
#define ECC_HASHER_SHA384 48, 128, ECC_NIST_OID(2)
#define ECC_HASHER_SHA512 64, 128, ECC_NIST_OID(3)
#define ECC_HASHER_SHA3_224 28, 144, ECC_NIST_OID(7)
#define ECC_HASHER_SHA3_256 32, 136, ECC_NIST_OID(8)
#define ECC_HASHER_SHA3_384 48, 104, ECC_NIST_OID(9)
#define ECC_HASHER_SHA3_512 64, 72, ECC_NIST_OID(10)

/* ---- ECDSA, after ecc_load_curve (ecc_ecdsa.c) ----
 *
 * `digest` is a whole hash, of any length. A signature whose nonce can repeat is checked on the
 * core before it is released, and gives ECC_ERROR_FAULT if a bit has flipped on the way. */

/* Signs a digest. The nonce is RFC 6979's, with 32 random bytes added: from the device's `entropy`,
 * or else from the core's generator. If that source fails, so does the call. With neither source,
 * the nonce can repeat, and the signature is checked. */
ecc_status ecc_ecdsa_sign(ecc_device *device, const ecc_hasher *hasher, const uint8_t *private_key,
                          const uint8_t *digest, size_t digest_bytes, uint8_t *r, uint8_t *s);

/* Signs as ecc_ecdsa_sign does, with the options of ecc.h. Unless `recovery_id` is NULL, it gets a
 * number from 0 to 3: bit 0 is the parity of R's y, and bit 1 is set if R's x is n or more. */
ecc_status ecc_ecdsa_sign_with(ecc_device *device, const ecc_hasher *hasher,
                               const uint8_t *private_key, const uint8_t *digest,
                               size_t digest_bytes, uint32_t options, uint8_t *r, uint8_t *s,
                               uint8_t *recovery_id);

/* Signs as ecc_ecdsa_sign_with does, with the option ECC_DETERMINISTIC. */
ecc_status ecc_sign_deterministic(ecc_device *device, const ecc_hasher *hasher,
                                  const uint8_t *private_key, const uint8_t *digest,
                                  size_t digest_bytes, uint8_t *r, uint8_t *s);

/* ---- Ed25519, after ecc_load_25519 (ecc_ed25519.c) ---- */

/* An expanded Ed25519 key, from ecc_ed25519_expand. You may read `public_key`. Erase the rest when
 * you are done. */
typedef struct {
    uint8_t secret[64];
    uint8_t public_key[32];
} ecc_ed25519_key;

/* Expands `seed`, which is RFC 8032's private key, and computes its public key. */
ecc_status ecc_ed25519_expand(ecc_device *device, const ecc_hasher *sha512, const uint8_t seed[32],
                              ecc_ed25519_key *key);

/* Signs a message, which is read more than once: through `sha512`, and again by the driver. If the
 * passes saw different bytes, the call gives ECC_ERROR_MESSAGE_CHANGED. A hardened core checks the
 * signature before it is released, and gives ECC_ERROR_FAULT if a bit has flipped on the way. */
ecc_status ecc_ed25519_sign_message(ecc_device *device, const ecc_hasher *sha512,
                                    const ecc_ed25519_key *key, const uint8_t *message,
                                    size_t message_bytes, uint8_t signature[64]);

/* ECC_OK if the signature is valid. */
ecc_status ecc_ed25519_verify_message(ecc_device *device, const ecc_hasher *sha512,
                                      const uint8_t public_key[32], const uint8_t *message,
                                      size_t message_bytes, const uint8_t signature[64]);

/* ---- RSA signatures of RFC 8017 (ecc_pkcs1.c, ecc_pss.c) ----
 *
 * Each unloads the curve. A signature is as long as n without its leading zeros. Signing blinds the
 * base as ecc_rsa_sign does, and gives ECC_ERROR_BAD_SIZE if n is too short for the padding.
 * Verifying gives ECC_OK if the signature is valid. */

/* Numbers may have leading zeros, as in DER. Verifying needs only n and e. Signing uses `primes` if
 * each of its numbers fits half of n, and otherwise d, which is three to four times as slow. */
typedef struct {
    ecc_number n, e, d;
    ecc_rsa_primes primes;
} ecc_rsa_key;

/* PKCS#1 v1.5. It needs no `hasher->hash`. If `hasher` is NULL, `digest` is padded as it is. */
ecc_status ecc_pkcs1_sign(ecc_device *device, const ecc_hasher *hasher, const ecc_rsa_key *key,
                          ecc_number digest, uint8_t *signature);
ecc_status ecc_pkcs1_verify(ecc_device *device, const ecc_hasher *hasher, const ecc_rsa_key *key,
                            ecc_number digest, ecc_number signature);

/* PSS, with MGF1 on the same hash. The salt is usually random, and as long as the digest. */
#define ECC_ANY_SALT SIZE_MAX
ecc_status ecc_pss_sign(ecc_device *device, const ecc_hasher *hasher, const ecc_rsa_key *key,
                        ecc_number digest, ecc_number salt, uint8_t *signature);
ecc_status ecc_pss_verify(ecc_device *device, const ecc_hasher *hasher, const ecc_rsa_key *key,
                          ecc_number digest, size_t salt_bytes, ecc_number signature);

#ifdef __cplusplus
}
#endif

#endif
