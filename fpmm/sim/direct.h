// What a model that was translated straight from its netlist is made of.

#include <stdint.h>
#include <string.h>

#define INLINE __attribute__((always_inline)) inline

// Each of these defines a limb, `u64`, and a chunk of state, `u32`, with what acts on them.
#if defined(MANY_LANES) && defined(__AVX2__)
#include "vector_limbs.h"
#else
#include "limbs.h"
#endif

// `s` is the state, and `n` has the registers' next values. functions.py explains the others.
typedef void Function(u32 *s, u32 *n, u64 *w, bool *asleep);
#define PART(name)                                                                                 \
    __attribute__((noinline)) static void name(u32 *__restrict s, u32 *__restrict n,               \
                                               u64 *__restrict w, bool *__restrict asleep)

// How many bits this edge has changed so far: in RAMs, and in the registers that NOTE counts.
#define TOGGLES n[-1]

INLINE u64 merged(u64 old, u64 value, u64 mask) { return old ^ ((old ^ value) & mask); }

// Each list ends with an entry of zeros.
struct Name {
    const char *path;
    uint32_t start, width, depth;
    bool stored;
};
struct Chunk {
    uint32_t position, value;
};

template <int Size, int Registers, int Links, int Sleepers, int Clock, Function *Edge,
          Function *Settle, const Name *Names, const Chunk *FirstState>
struct Direct {
    static constexpr int clock = Clock;
    u32 state[Size] = {}, next[1 + Registers] = {};
    u64 links[1 + Links];
    bool asleep[1 + Sleepers];

    Direct() {
        for (const Chunk *chunk = FirstState; chunk->value; chunk++)
            state[chunk->position] += chunk->value;
        settle();
    }

    template <class Visitor> void each_signal(Visitor visit) {
        for (const Name *name = Names; name->path; name++)
            visit(name->path, name->width, name->depth, state + name->start, nullptr, name->stored);
    }

    // The caller may change any state after this, so all parts wake.
    void settle() {
        Settle(state, next + 1, links, asleep);
        memset(asleep, 0, sizeof asleep);
    }

    void fall() { state[Clock] = u32{}; }

    void rise() {
        Edge(state, next + 1, links, asleep);
        latch();
    }

    u32 rise_and_count() {
        next[0] = u32{};
        Edge(state, next + 1, links, asleep);
        u32 toggles = next[0] + (LANES > 1 ? u32{} : distance(state, next + 1, Registers));
        latch();
        return toggles;
    }

    void latch() {
        memcpy(state, next + 1, sizeof next - sizeof *next);
        state[Clock] = u32{} + 1;
    }
};
