/* SHA-512 on the core's engine, with a tag of the very bytes that it took. Equal tags show that two
 * hashes saw one message. It is no part of the API, and may change. */
#ifndef ECC_TAGGED_HASH_H
#define ECC_TAGGED_HASH_H

#include "ecc_internal.h"

/* Room for the work. It holds secrets, which its owner must erase. */
typedef struct {
    uint64_t state[4];
    uint8_t piece[128];
    uint64_t tag; /* the message's SipHash-2-4 */
} ecc_tagging;

/* Hashes `start` and then `message`, of which it reads each byte once. The tag's `key` must be
 * secret from whoever could change the message. As ecc_hash does, it spoils any open hash. */
ecc_status ecc_tagged_sha512(ecc_device *device, ecc_tagging *tagging, const uint8_t key[16],
                             ecc_number start, ecc_number message, uint8_t digest[ECC_SHA512]);

#endif
