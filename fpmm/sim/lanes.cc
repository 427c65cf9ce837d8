// A C interface to several copies of a direct model, which run side by side in vector registers.

#define MANY_LANES
#include "model.h"

namespace {

struct Lanes {
    Model *models;
    size_t count;
};

uint32_t &in_lane(u32 &chunk, size_t lane) {
    typedef uint32_t __attribute__((may_alias)) Element;
    return ((Element *)&chunk)[lane % LANES];
}

} // namespace

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Lanes *lanes_create(size_t count) {
    return new Lanes{new Model[(count + LANES - 1) / LANES], count};
}

EXPORT void lanes_destroy(Lanes *lanes) {
    delete[] lanes->models;
    delete lanes;
}

// Copies a lane's state to or from a plain model of the same design, whose clock is at `clock`.
EXPORT void lanes_copy(Lanes *lanes, size_t lane, uint32_t *clock, bool to_lane) {
    uint32_t *plain = clock - Model::clock;
    for (u32 &chunk : lanes->models[lane / LANES].state)
        to_lane ? in_lane(chunk, lane) = *plain++ : *plain++ = in_lane(chunk, lane);
}

// Runs `cycles` cycles, and notes how many stored bits change in each, lane after lane.
EXPORT void lanes_count_toggles(Lanes *lanes, uint64_t cycles, int16_t *counts) {
    for (size_t first = 0; first < lanes->count; first += LANES) {
        Model &model = lanes->models[first / LANES];
        model.settle();
        for (uint64_t cycle = 0; cycle < cycles; cycle++) {
            u32 toggles = model.rise_and_count();
            for (size_t lane = first; lane < first + LANES && lane < lanes->count; lane++) {
                uint32_t count = in_lane(toggles, lane);
                counts[lane * cycles + cycle] = count < INT16_MAX ? count : INT16_MAX;
            }
        }
    }
}
