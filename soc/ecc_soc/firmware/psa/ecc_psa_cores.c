/* The attached cores: which can do what, their locks, and what each has loaded. */
#include "ecc_psa_internal.h"

#if defined(MBEDTLS_THREADING_C)
#include <mbedtls/threading.h>
#endif

#define ATTEMPTS 2

/* The fixed-base table costs about what three uses of it save, so it is built after three. */
#define USES_WITHOUT_TABLE 3

/* These words go into the operand slot GY after each load. Any later load of a curve overwrites
 * them, so they show whether other code has loaded one. */
static const uint32_t seal[] = {0x5053412eu, 0x5345414cu};

typedef struct ecc_psa_core {
    ecc_device *device;
    uint32_t commands[2];             /* they never change, so they are read without the lock */
    uint32_t curves;                  /* likewise: which of ecc_psa_curves it takes */
    const ecc_psa_curve *loaded[2];   /* Curve25519, and the Weierstrass curve */
    unsigned generator_uses;
    int is_locked;
    ecc_psa_random random; /* while it is locked */
#if defined(MBEDTLS_THREADING_C)
    mbedtls_threading_mutex_t mutex, turnstile;
#endif
} ecc_psa_core;

static ecc_psa_core cores[ECC_PSA_MAX_CORES];
static size_t attached;
static int started;

#if defined(MBEDTLS_THREADING_C)
#define MUTEX(action, core, which) mbedtls_mutex_##action(&(core)->which)
#else
static int no_mutex(const ecc_psa_core *core) {
    (void)core;
    return 0;
}
#define MUTEX(action, core, which) no_mutex(core)
#endif

psa_status_t ecc_psa_init(void) {
    for (size_t index = 0; !started && index < COUNT(cores); index++)
        MUTEX(init, &cores[index], mutex), MUTEX(init, &cores[index], turnstile);
    started = 1;
    return PSA_SUCCESS;
}

void ecc_psa_free(void) {
    for (size_t index = 0; started && index < COUNT(cores); index++)
        MUTEX(free, &cores[index], mutex), MUTEX(free, &cores[index], turnstile);
    started = 0;
}

static ecc_psa_core *core_of(const ecc_device *device) {
    for (size_t index = 0; index < attached; index++)
        if (cores[index].device == device)
            return &cores[index];
    return NULL;
}

/* Makes the next operation on any curve load it again. */
static void distrust(ecc_psa_core *core) {
    core->loaded[0] = core->loaded[1] = NULL;
}

/* A program without threads may use an attached core with no lock. */
static int random_word(ecc_device *device, uint32_t *word) {
    ecc_psa_core *core = core_of(device);
    if (core != NULL && core->is_locked)
        return ecc_psa_random_word(&core->random, word);
    return psa_generate_random((uint8_t *)word, sizeof *word) == PSA_SUCCESS;
}

static int takes(ecc_device *device, const ecc_psa_curve *curve) {
    return curve->numbers != NULL ? ecc_takes_curve(device, curve->numbers)
                                  : ecc_supports(device, ECC_COMMAND_LOAD_25519);
}

psa_status_t ecc_psa_attach(ecc_device *device) {
    if (device == NULL || device->max_bits == 0)
        return PSA_ERROR_HARDWARE_FAILURE;
    ecc_psa_core *core = core_of(device);
    if (core == NULL && attached == COUNT(cores))
        return PSA_ERROR_INSUFFICIENT_MEMORY;
    if (core == NULL)
        core = &cores[attached++];
    device->spare_entropy = random_word;
    core->device = device;
    core->commands[0] = device->read(device->context, ECC_COMMANDS);
    core->commands[1] = device->read(device->context, ECC_COMMANDS_1);
    core->curves = 0;
    for (unsigned index = 0; ecc_psa_curves[index].bits != 0; index++)
        core->curves |= (uint32_t)takes(device, &ecc_psa_curves[index]) << index;
    distrust(core);
    return PSA_SUCCESS;
}

/* Whoever waits for the mutex holds the turnstile, so a thread that polls cannot overtake it. */
static int take_mutex(ecc_psa_core *core) {
    if (MUTEX(lock, core, turnstile) != 0)
        return 0;
    const int is_taken = MUTEX(lock, core, mutex) == 0;
    MUTEX(unlock, core, turnstile);
    return is_taken;
}

static psa_status_t lock(ecc_psa_core *core, int draws) {
    ecc_psa_random random = {0};
    if (!started || core == NULL)
        return PSA_ERROR_BAD_STATE;
    if (draws)
        ecc_psa_seed(&random);
    const int is_taken = take_mutex(core);
    if (is_taken) {
        core->is_locked = 1;
        core->random = random;
    }
    ecc_erase(&random, sizeof random);
    return is_taken ? PSA_SUCCESS : PSA_ERROR_BAD_STATE;
}

psa_status_t ecc_psa_lock(ecc_device *device) {
    return lock(core_of(device), 1);
}

psa_status_t ecc_psa_unlock(ecc_device *device) {
    ecc_psa_core *core = core_of(device);
    if (!started || core == NULL)
        return PSA_ERROR_BAD_STATE;
    core->is_locked = 0;
    ecc_erase(&core->random, sizeof core->random);
    return MUTEX(unlock, core, mutex) == 0 ? PSA_SUCCESS : PSA_ERROR_BAD_STATE;
}

static int has(const ecc_psa_core *core, uint32_t command) {
    return core->commands[command / 32] >> command % 32 & 1;
}

static ecc_psa_core *core_for(const ecc_psa_turn *turn) {
    for (ecc_psa_core *core = cores; core < cores + attached; core++) {
        int fits = turn->curve != NULL ? (core->curves >> (turn->curve - ecc_psa_curves) & 1) != 0
                                       : turn->modulus_bytes <= core->device->max_bits / 8;
        if (fits && has(core, turn->command) && (!turn->device || turn->device == core->device))
            return core;
    }
    return NULL;
}

size_t ecc_psa_index(const ecc_psa_turn *turn) {
    return (size_t)(turn->core - cores);
}

int ecc_psa_can(const ecc_psa_turn *turn) {
    return core_for(turn) != NULL;
}

static int is_sealed(ecc_device *device) {
    int same = 1;
    for (uint32_t word = 0; word < COUNT(seal); word++)
        same &= device->read(device->context, ECC_SLOT_GY + 4 * word) == seal[word];
    return same;
}

/* The device's record says whether one curve has outlived the load of the other. */
static ecc_status load(ecc_psa_core *core, const ecc_psa_curve *curve) {
    ecc_device *device = core->device;
    const int is_weierstrass = curve->numbers != NULL;
    const int believed = is_weierstrass ? device->curve == curve->numbers : device->has_25519;
    if (!is_sealed(device))
        distrust(core);
    if (core->loaded[is_weierstrass] == curve && believed)
        return ECC_OK;
    ecc_status status =
        is_weierstrass ? ecc_load_curve(device, curve->numbers) : ecc_load_25519(device);
    core->loaded[is_weierstrass] = status == ECC_OK ? curve : NULL;
    if (is_weierstrass)
        core->generator_uses = 0;
    for (uint32_t word = 0; status == ECC_OK && word < COUNT(seal); word++)
        device->write(device->context, ECC_SLOT_GY + 4 * word, seal[word]);
    return status;
}

static ecc_status prepare(ecc_psa_core *core, const ecc_psa_turn *turn) {
    ecc_status status = ecc_wait_until_idle(core->device);
    if (status != ECC_OK || turn->modulus_bytes != 0)
        distrust(core);
    if (status != ECC_OK || turn->curve == NULL)
        return status;
    status = load(core, turn->curve);
    int gains = (turn->command == ECC_COMMAND_SIGN || turn->command == ECC_COMMAND_PUBLIC_KEY) &&
                has(core, ECC_COMMAND_BUILD_TABLE);
    if (status == ECC_OK && gains && core->generator_uses <= USES_WITHOUT_TABLE &&
        core->generator_uses++ == USES_WITHOUT_TABLE)
        status = ecc_build_table(core->device);
    return status;
}

/* Lets other threads have the core for a moment. */
static void give_way(ecc_psa_core *core) {
    ecc_psa_random random = core->random;
    ecc_psa_unlock(core->device);
    if (core->device->wait != NULL)
        core->device->wait(core->device->context);
    while (!take_mutex(core)) /* the driver holds this thread's job, so there is no way out */
        ;
    core->is_locked = 1;
    core->random = random;
    ecc_erase(&random, sizeof random);
}

/* Each thread takes only its own result, so the interrupt stays high until that thread wakes. */
ecc_status ecc_psa_await(ecc_psa_turn *turn, ecc_status submitted) {
    ecc_device *device = turn->device;
    ecc_job *job = &turn->job;
    if (submitted != ECC_OK)
        return submitted;
    job->context = cores;
    for (uint32_t polls = device->max_polls; job->status == ECC_ERROR_BUSY;) {
        const ecc_job *oldest = ecc_oldest_queued(device);
        const int is_ours = oldest == job || oldest->context != cores;
        if (is_ours && ecc_answer_oldest(device))
            continue;
        if (is_ours && polls-- <= 1) {
            ecc_stop(device);
            ecc_wait_for_job(device, job);
            return ECC_ERROR_TIMEOUT;
        }
        give_way(turn->core);
    }
    return ecc_wait_for_job(device, job);
}

/* With more threads than the queue has entries, some wait here. */
static void wait_for_room(ecc_psa_core *core) {
    ecc_device *device = core->device;
    const uint32_t shape = ecc_queue_shape(device);
    const uint32_t entries =
        (shape & ECC_QUEUE_SHAPE_ENTRIES_MASK) >> ECC_QUEUE_SHAPE_ENTRIES_SHIFT;
    while (shape != 0 && device->queued_jobs == entries &&
           ecc_oldest_queued(device)->context == cores)
        give_way(core);
}

/* Returns whether a status shows that the core was reset or aborted, before or during the call. */
static int was_disturbed(ecc_status status) {
    return status == ECC_ERROR_NO_CURVE || status == ECC_ERROR_NO_OUTCOME ||
           status == ECC_ERROR_ABORTED || status == ECC_ERROR_BUSY || status == ECC_ERROR_BAD_SIZE;
}

int ecc_psa_ready(ecc_psa_turn *turn) {
    if (turn->attempts == 0) {
        turn->core = core_for(turn);
        turn->status = turn->core != NULL ? ECC_ERROR_BUSY : ECC_ERROR_UNKNOWN_COMMAND;
        /* Mbed TLS destroys a key under the lock that its generator may need. */
        int draws = turn->command != ECC_COMMAND_DESTROY_KEY;
        if (turn->core == NULL || lock(turn->core, draws) != PSA_SUCCESS)
            return 0;
        turn->device = turn->core->device;
    }
    ecc_psa_core *core = turn->core;
    while (turn->attempts < ATTEMPTS && was_disturbed(turn->status)) {
        if (turn->attempts++ != 0)
            distrust(core);
        wait_for_room(core);
        if ((turn->status = prepare(core, turn)) == ECC_OK)
            return 1;
    }
    if (turn->status == ECC_ERROR_TIMEOUT || turn->status == ECC_ERROR_FAULT) {
        ecc_stop(turn->device); /* so that it keeps neither a key nor a damaged curve */
        distrust(core);
    }
    ecc_psa_unlock(turn->device);
    return 0;
}
