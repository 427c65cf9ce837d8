/* SHA-512 on the engine, beside Aumasson and Bernstein's SipHash-2-4 on the CPU. */
#include "ecc_tagged_hash.h"

#define ROTATE(x, n) ((x) << (n) | (x) >> (64 - (n)))

static uint64_t little_endian(const uint8_t bytes[8]) {
    return (uint64_t)ecc_word_at(bytes + 4) << 32 | ecc_word_at(bytes);
}

/* Mixes words into the state, with two rounds for each. */
static void absorb(uint64_t state[4], const uint8_t *bytes, size_t words) {
    uint64_t a = state[0], b = state[1], c = state[2], d = state[3];
    for (; words != 0; words--, bytes += 8) {
        const uint64_t word = little_endian(bytes);
        d ^= word;
        for (int round = 0; round < 2; round++) {
            a += b, b = ROTATE(b, 13) ^ a, a = ROTATE(a, 32);
            c += d, d = ROTATE(d, 16) ^ c;
            a += d, d = ROTATE(d, 21) ^ a;
            c += b, b = ROTATE(b, 17) ^ c, c = ROTATE(c, 32);
        }
        a ^= word;
    }
    state[0] = a, state[1] = b, state[2] = c, state[3] = d;
}

static void begin(ecc_tagging *tagging, const uint8_t key[16]) {
    static const uint64_t initial[] = {0x736f6d6570736575, 0x646f72616e646f6d, 0x6c7967656e657261,
                                       0x7465646279746573};
    ecc_copy(tagging->piece, key, 16);
    for (size_t index = 0; index < COUNT(initial); index++)
        tagging->state[index] = initial[index] ^ little_endian(tagging->piece + index % 2 * 8);
}

/* Takes the last piece, which has `filled` bytes and is not full. The four closing rounds are those
 * of two words of zeros. */
static void end(ecc_tagging *tagging, size_t filled, size_t length) {
    uint64_t *state = tagging->state;
    const size_t words = filled / 8 + 1;
    ecc_erase(tagging->piece + filled, 8 * words - filled);
    tagging->piece[8 * words - 1] = (uint8_t)length;
    absorb(state, tagging->piece, words);
    state[2] ^= 0xff;
    ecc_erase(tagging->piece, 16);
    absorb(state, tagging->piece, 2);
    tagging->tag = state[0] ^ state[1] ^ state[2] ^ state[3];
}

/* Each piece is copied, and the copy goes both to the engine and into the tag. */
static ecc_status take(ecc_device *device, ecc_tagging *tagging, ecc_number message) {
    const volatile uint8_t *next = message.bytes;
    for (size_t left = message.length;; left -= sizeof tagging->piece) {
        const size_t filled = left < sizeof tagging->piece ? left : sizeof tagging->piece;
        for (size_t index = 0; index < filled; index++)
            tagging->piece[index] = *next++;
        const ecc_status status = ecc_hash_update(device, tagging->piece, filled);
        if (status != ECC_OK || filled < sizeof tagging->piece) {
            end(tagging, filled % sizeof tagging->piece, message.length);
            return status;
        }
        absorb(tagging->state, tagging->piece, sizeof tagging->piece / 8);
    }
}

ecc_status ecc_tagged_sha512(ecc_device *device, ecc_tagging *tagging, const uint8_t key[16],
                             ecc_number start, ecc_number message, uint8_t digest[ECC_SHA512]) {
    const uint8_t displaces = device->hash_is_open;
    device->hash_is_open = 0;
    begin(tagging, key);
    ecc_status status = ecc_hash_start(device, ECC_SHA512);
    if (status == ECC_OK)
        status = ecc_hash_update(device, start.bytes, start.length);
    if (status == ECC_OK)
        status = take(device, tagging, message);
    if (status == ECC_OK)
        status = ecc_hash_finish(device, digest, ECC_SHA512);
    device->hash_is_open = displaces;
    return status;
}
