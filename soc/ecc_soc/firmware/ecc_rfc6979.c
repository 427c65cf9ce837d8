/* The nonces of RFC 6979, sections 3.2 and 3.6. */
#include "ecc_rfc6979.h"

static const ecc_number nothing[3] = {{NULL, 0}, {NULL, 0}, {NULL, 0}};

/* Makes one of HMAC's two hashes. The first part is `block`, which this fills with the key XOR
 * `pad`. */
static void keyed_hash(ecc_nonces *g, uint32_t pad, const ecc_number *parts, size_t count,
                       uint8_t *digest) {
    const ecc_hasher *hasher = g->hasher;
    for (size_t index = 0, words = (hasher->block_bytes + 3u) / 4; index < words; index++)
        g->block[index] = pad ^ g->key[index];
    if (g->status == ECC_OK)
        g->status = hasher->hash(hasher->context, parts, count, digest);
}

/* Computes the HMAC, under the key K, of V, a marker byte and three more parts. */
static void hmac(ecc_nonces *g, uint8_t *mac, ecc_number mark, const ecc_number more[3]) {
    const ecc_number block = {(const uint8_t *)g->block, g->hasher->block_bytes};
    const size_t bytes = g->hasher->digest_bytes;
    const ecc_number inner[] = {block, {g->value, bytes}, mark, more[0], more[1], more[2]};
    const ecc_number outer[] = {block, {g->inner, bytes}};
    keyed_hash(g, 0x36363636, inner, COUNT(inner), g->inner);
    keyed_hash(g, 0x5c5c5c5c, outer, COUNT(outer), mac);
}

static void step(ecc_nonces *g) {
    hmac(g, g->value, *nothing, nothing);
}

static void mix(ecc_nonces *g, uint8_t mark, const ecc_number more[3]) {
    hmac(g, (uint8_t *)g->key, (ecc_number){&mark, 1}, more);
    step(g);
}

void ecc_seed_nonces(ecc_nonces *g, const ecc_hasher *hasher, const ecc_number seed[3]) {
    ecc_erase(g, sizeof *g);
    g->hasher = hasher;
    g->status = ECC_OK;
    for (size_t index = 0; index < hasher->digest_bytes; index++)
        g->value[index] = 1;
    mix(g, 0, seed);
    mix(g, 1, seed);
}

ecc_status ecc_draw_nonce(ecc_nonces *g, uint8_t *candidate, size_t bits) {
    if (g->has_drawn)
        mix(g, 0, nothing);
    g->has_drawn = 1;
    const size_t bytes = (bits + 7) / 8, each = g->hasher->digest_bytes;
    for (size_t done = 0; done < bytes; done += each) {
        step(g);
        ecc_copy(candidate + done, g->value, bytes - done < each ? bytes - done : each);
    }
    ecc_leftmost_bits(candidate, candidate, bits);
    return g->status;
}
