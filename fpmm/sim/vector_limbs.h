// What limbs.h defines, as vectors: each lane belongs to another copy of the design.

#include <immintrin.h>

#if defined(__AVX512VPOPCNTDQ__) && defined(__AVX512VL__)
#define WITH_AVX512
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
typedef unsigned long long Wide __attribute__((vector_size(8 * LANES)));
typedef long long Signed __attribute__((vector_size(8 * LANES)));
typedef uint32_t u32 __attribute__((vector_size(4 * LANES)));

#ifdef WITH_AVX512
INLINE bool any(Wide limb) { return _mm512_test_epi64_mask((__m512i)limb, (__m512i)limb); }
INLINE bool any(u32 chunk) { return !_mm256_testz_si256((__m256i)chunk, (__m256i)chunk); }
INLINE Wide widened(u32 chunk) { return (Wide)_mm512_cvtepu32_epi64((__m256i)chunk); }
INLINE u32 ones(u32 chunk) { return (u32)_mm256_popcnt_epi32((__m256i)chunk); }
#else
INLINE bool any(Wide limb) { return !_mm256_testz_si256((__m256i)limb, (__m256i)limb); }
INLINE bool any(u32 chunk) { return !_mm_testz_si128((__m128i)chunk, (__m128i)chunk); }
INLINE Wide widened(u32 chunk) { return (Wide)_mm256_cvtepu32_epi64((__m128i)chunk); }
INLINE u32 ones(u32 chunk) {
    chunk -= chunk >> 1 & 0x55555555;
    chunk = (chunk & 0x33333333) + (chunk >> 2 & 0x33333333);
    return ((chunk + (chunk >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}
#endif
INLINE u32 narrowed(Wide limb) { return __builtin_convertvector(limb, u32); }
INLINE u32 ones(Wide limb) { return ones(narrowed(limb)) + ones(narrowed(limb >> 32)); }

// A constant is the same in each lane, and a condition holds if it does in any.
struct u64 {
    Wide lanes;
    u64() = default;
    INLINE u64(Wide lanes) : lanes(lanes) {}
    INLINE u64(unsigned long long constant) : lanes(Wide{} + constant) {}
    INLINE explicit operator bool() const { return any(lanes); }
};

#define ARITHMETIC(op)                                                                             \
    INLINE u64 operator op(u64 a, u64 b) { return a.lanes op b.lanes; }
#define COMPARISON(op)                                                                             \
    INLINE u64 operator op(u64 a, u64 b) { return a.lanes op b.lanes ? Wide{} + 1 : Wide{}; }
ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(<<) ARITHMETIC(>>)
ARITHMETIC(&) ARITHMETIC(|) ARITHMETIC(^)
COMPARISON(==) COMPARISON(!=) COMPARISON(<)
INLINE u64 operator-(u64 a) { return -a.lanes; }

// A limb that is stored in one chunk, or in two.
template <int Chunks> struct Word {
    u32 *at;

    INLINE operator u64() const {
        return Chunks == 1 ? widened(at[0]) : widened(at[0]) | widened(at[1]) << 32;
    }

    INLINE void operator=(u64 limb) const {
        for (int chunk = 0; chunk < Chunks; chunk++)
            at[chunk] = narrowed(limb.lanes >> 32 * chunk);
    }
};

// A limb of a RAM, which may be in another row for each lane. Mostly it is not.
template <int Chunks> struct Scattered {
    u32 *array;
    Wide places;

    INLINE bool is_one_word() const { return !any(places ^ places[0]); }

    INLINE operator u64() const {
        return is_one_word() ? u64(Word<Chunks>{array + places[0]}) : u64(gathered());
    }

    INLINE void operator=(u64 limb) const {
        is_one_word() ? Word<Chunks>{array + places[0]} = limb : scatter(limb.lanes);
    }

    __attribute__((noinline)) Wide gathered() const {
        Wide limb = {};
        for (int lane = 0; lane < LANES; lane++)
            for (int chunk = 0; chunk < Chunks; chunk++)
                limb[lane] |= uint64_t(array[places[lane] + chunk][lane]) << 32 * chunk;
        return limb;
    }

    __attribute__((noinline)) void scatter(Wide limb) const {
        for (int lane = 0; lane < LANES; lane++)
            for (int chunk = 0; chunk < Chunks; chunk++)
                array[places[lane] + chunk][lane] = limb[lane] >> 32 * chunk;
    }
};

template <int Chunks> INLINE Word<Chunks> stored(u32 *array, int chunk) { return {array + chunk}; }
template <int Chunks> INLINE Scattered<Chunks> stored(u32 *array, u64 chunk) {
    return {array, chunk.lanes};
}

INLINE u64 chosen(u64 condition, u64 if_true, u64 if_false) {
    return condition.lanes != 0 ? if_true.lanes : if_false.lanes;
}

#define SHORT(array, chunk) stored<1>(array, chunk)
#define LONG(array, chunk) stored<2>(array, chunk)
#define CHOSEN chosen
#define SET_IF(condition, word, value) word = chosen(condition, value, word)
#define STORE(word, value, mask)                                                                   \
    if (const u64 bits = mask) {                                                                   \
        const u64 old = word, changes = (old ^ (value)) & bits;                                    \
        TOGGLES += ones(changes.lanes), word = old ^ changes;                                      \
    }

// Every run counts toggles, so a part that adds none is unchanged.
#define NOTE(first, chunks) TOGGLES += distance(s + first, n + first, chunks)
#define UNCHANGED(toggles, first, chunks) !any(TOGGLES ^ toggles)

INLINE u64 parity(u64 limb) { return widened(ones(limb.lanes) & 1); }

INLINE u32 distance(const u32 *a, const u32 *b, int chunks) {
    u32 bits = {};
#pragma GCC unroll 4
    for (int chunk = 0; chunk < chunks; chunk++)
        bits += ones(a[chunk] ^ b[chunk]);
    return bits;
}

template <int Limbs> INLINE u64 window(const u64 (&limbs)[Limbs], u64 above, u64 position) {
    Signed index = (Signed)position.lanes >> 6;
    Wide bit = position.lanes & 63;
    Wide low = index < 0 ? Wide{} : above.lanes, high = index < -1 ? Wide{} : above.lanes;
    for (int limb = 0; limb < Limbs; limb++) {
        low = index == limb ? limbs[limb].lanes : low;
        high = index == limb - 1 ? limbs[limb].lanes : high;
    }
    return low >> bit | high << 1 << (63 - bit);
}
