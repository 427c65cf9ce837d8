// Limbs and chunks that are plain integers, for one copy of a design.

enum { LANES = 1 };
typedef unsigned long long u64;
typedef uint32_t u32;
typedef u64 __attribute__((may_alias, aligned(4))) two_chunks;

#define SHORT(array, chunk) array[chunk]
#define LONG(array, chunk) *(two_chunks *)(array + chunk)
#define CHOSEN(condition, if_true, if_false) ((condition) ? (if_true) : (if_false))
#define SET_IF(condition, word, value) word = value
#define STORE(word, value, mask)                                                                   \
    if (const u64 bits = mask)                                                                     \
    TOGGLES += __builtin_popcountll((word ^ value) & bits), word = merged(word, value, bits)

// Most runs count no toggles, and comparing a part's registers is quicker than counting.
#define NOTE(first, chunks)
#define UNCHANGED(toggles, first, chunks)                                                          \
    (TOGGLES == toggles && !memcmp(s + first, n + first, 4 * chunks))

INLINE u64 parity(u64 limb) { return __builtin_parityll(limb); }

// The number of bits in which two runs of chunks differ.
INLINE u32 distance(const u32 *a, const u32 *b, int chunks) {
    u32 bits = chunks % 2 ? __builtin_popcount(a[chunks - 1] ^ b[chunks - 1]) : 0;
#pragma GCC unroll 8
    for (int chunk = 0; chunk + 1 < chunks; chunk += 2)
        bits += __builtin_popcountll(LONG(a, chunk) ^ LONG(b, chunk));
    return bits;
}

// The 64 bits from a position in a number, which goes on with 0 below and with `above` above.
template <int Limbs> INLINE u64 window(const u64 (&limbs)[Limbs], u64 above, int64_t position) {
    int64_t index = position >> 6, bit = position & 63;
    u64 low = index < 0 ? 0 : index < Limbs ? limbs[Limbs > 1 ? index : 0] : above;
    u64 high = index < -1 ? 0 : index + 1 < Limbs ? limbs[Limbs > 1 ? index + 1 : 0] : above;
    return low >> bit | high << 1 << (63 - bit);
}
