/* The nonces of RFC 6979. It is no part of the API, and may change. */
#ifndef ECC_RFC6979_H
#define ECC_RFC6979_H

#include "ecc_internal.h"

/* The state of the nonce generator. It holds secrets, which its owner must erase. */
typedef struct {
    const ecc_hasher *hasher;
    ecc_status status; /* the hasher's first error, after which nothing is hashed */
    int has_drawn;
    uint32_t key[ECC_MAX_BLOCK_BYTES / 4]; /* the RFC's K, padded with zeros */
    uint8_t value[ECC_MAX_DIGEST_BYTES];   /* its V */
    uint8_t inner[ECC_MAX_DIGEST_BYTES];
    uint32_t block[ECC_MAX_BLOCK_BYTES / 4];
} ecc_nonces;

/* Steps b to g of section 3.2. `seed` is the key's octets, the digest's, and any added data. */
void ecc_seed_nonces(ecc_nonces *g, const ecc_hasher *hasher, const ecc_number seed[3]);

/* Step h: the next candidate, in (bits + 7) / 8 bytes. The core checks its range. */
ecc_status ecc_draw_nonce(ecc_nonces *g, uint8_t *candidate, size_t bits);

#endif
