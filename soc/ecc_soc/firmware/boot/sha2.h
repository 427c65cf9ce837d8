#ifndef SHA2_H
#define SHA2_H

#include <stdint.h>

/* Hashes a message by the SHA-2 function whose digest has `digest_bytes`: 28, 32, 48 or 64. */
void sha2(uint8_t *digest, uint32_t digest_bytes, const uint8_t *message, uint32_t length);

/* Hashes `prefix` and then `message`. The prefix is no longer than a block. */
void sha2_prefixed(uint8_t *digest, uint32_t digest_bytes, const uint8_t *prefix,
                   uint32_t prefix_bytes, const uint8_t *message, uint32_t length);

#endif
