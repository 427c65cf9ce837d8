/* The job queue: the list of jobs that the driver holds, and their words on the bus. */
#include "ecc_internal.h"

#define FIELD(word, name) (((word) & ECC_##name##_MASK) >> ECC_##name##_SHIFT)
#define BITS_25519 256u

static uint32_t get(ecc_device *device, uint32_t offset) {
    return device->read(device->context, offset);
}

static void put(ecc_device *device, uint32_t offset, uint32_t value) {
    device->write(device->context, offset, value);
}

/* Returns the low word of a big-endian number. */
static uint32_t low_word(const uint8_t *number, size_t length) {
    uint32_t word = 0;
    for (size_t index = length < 4 ? 0 : length - 4; index < length; index++)
        word = word << 8 | number[index];
    return word;
}

static uint32_t name_of(const ecc_curve *curve) {
    return low_word(curve->n, curve->bytes) ^ low_word(curve->gy, curve->bytes);
}

uint32_t ecc_queue_shape(ecc_device *device) {
    if (device->queue_shape == 0 && ecc_features(device) & ECC_FEATURES_QUEUE_MASK)
        device->queue_shape = get(device, ECC_QUEUE_SHAPE);
    return device->queue_shape;
}

uint32_t ecc_cores(ecc_device *device) {
    const uint32_t shape = ecc_queue_shape(device);
    return shape != 0 ? FIELD(shape, QUEUE_SHAPE_CORES) : device->max_bits != 0;
}

int ecc_no_core_takes(ecc_device *device, const ecc_curve *curve) {
    const uint32_t shape = ecc_queue_shape(device);
    if (shape == 0 || curve->bits <= FIELD(shape, QUEUE_SHAPE_ANY_BITS))
        return 0;
    uint32_t index = 0, name;
    for (; index < ECC_FIXED_CURVES_WORDS && (name = get(device, ECC_FIXED_CURVES + 4 * index)); index++)
        if (ecc_is_consistent(curve) && name == name_of(curve))
            return 0;
    return index != 0;
}

static void set_level(ecc_device *device) {
    const uint8_t level = device->job_level, queued = device->queued_jobs;
    put(device, ECC_QUEUE_LEVEL, level < queued ? level : queued);
}

void ecc_interrupt_at(ecc_device *device, uint8_t level) {
    device->job_level = level;
    if (ecc_queue_shape(device) != 0)
        set_level(device);
}

ecc_job *ecc_oldest_queued(ecc_device *device) {
    ecc_job *job = device->jobs;
    while (job != NULL && job->status != ECC_ERROR_BUSY)
        job = job->next;
    return job;
}

/* Gives up the queued jobs, and throws away whatever results the queue has or will have. */
static void start_afresh(ecc_device *device) {
    for (ecc_job *job = ecc_oldest_queued(device); job != NULL; job = job->next)
        job->status = ECC_ERROR_ABORTED;
    device->queued_jobs = 0;
    set_level(device);
    for (uint32_t poll = 0; poll < device->max_polls; poll++) {
        const uint32_t status = get(device, ECC_QUEUE_STATUS);
        if (FIELD(status, QUEUE_STATUS_ROOM) == FIELD(device->queue_shape, QUEUE_SHAPE_ENTRIES))
            return;
        if (FIELD(status, QUEUE_STATUS_RESULTS) != 0)
            put(device, ECC_ACKNOWLEDGE, 0);
    }
}

/* Returns QUEUE_STATUS. If the queue has other jobs than the driver's, it was reset, or an earlier
 * program has left them. */
static uint32_t checked_status(ecc_device *device) {
    const uint32_t status = get(device, ECC_QUEUE_STATUS), queued = device->queued_jobs;
    const uint32_t entries = FIELD(device->queue_shape, QUEUE_SHAPE_ENTRIES);
    const int is_empty = FIELD(status, QUEUE_STATUS_READY) && !FIELD(status, QUEUE_STATUS_RESULTS);
    if (FIELD(status, QUEUE_STATUS_ROOM) + queued == entries && is_empty == (queued == 0))
        return status;
    start_afresh(device);
    return get(device, ECC_QUEUE_STATUS);
}

/* Returns the place of a slot's number in a result, or ECC_MAX_JOB_RESULTS if it has none. */
static uint32_t place_of(uint32_t slot) {
    static const uint32_t slots[] = {ECC_SLOT_RESULT_X, ECC_SLOT_RESULT_Y, ECC_SLOT_S};
    uint32_t place = 0;
    while (place < COUNT(slots) && slots[place] != (slot & ~ECC_LITTLE_ENDIAN))
        place++;
    return place;
}

/* Writes the operands in the order of their slots. */
static void put_operands(ecc_device *device, const ecc_operand *operands, size_t count,
                         uint32_t bits) {
    for (uint32_t slot = ECC_SLOT_P; slot <= ECC_SLOT_S; slot += ECC_SLOT_A - ECC_SLOT_P)
        for (const ecc_operand *each = operands; each < operands + count; each++)
            if ((each->slot & ~ECC_LITTLE_ENDIAN) == slot) {
                const uint32_t place = ECC_JOB_DATA | (each->slot & ECC_LITTLE_ENDIAN);
                ecc_put_number(device, (ecc_operand){place, each->bytes, each->length}, bits);
            }
}

static ecc_status check(uint32_t bits, const ecc_operand *operands, size_t operand_count,
                        const ecc_result *results, size_t result_count) {
    for (const ecc_operand *each = operands; operand_count--; each++) {
        if (each->length > (bits + 7) / 8)
            return ECC_ERROR_BAD_SIZE;
        if (each->length != 0 && each->bytes == NULL)
            return ECC_ERROR_BAD_OPERAND;
    }
    for (const ecc_result *each = results; result_count--; each++) {
        if (each->length > (bits + 7) / 8)
            return ECC_ERROR_BAD_SIZE;
        if (place_of(each->slot) == ECC_MAX_JOB_RESULTS)
            return ECC_ERROR_BAD_OPERAND;
    }
    return ECC_OK;
}

ecc_status ecc_submit(ecc_device *device, ecc_job *job, const ecc_curve *curve, uint32_t command,
                      const ecc_operand *operands, size_t operand_count, const ecc_result *results,
                      size_t result_count) {
    const uint32_t bits = curve != NULL ? curve->bits : BITS_25519;
    ecc_job **end = &device->jobs;
    while (*end != NULL && *end != job)
        end = &(*end)->next;
    if (device->max_bits == 0)
        return ECC_ERROR_UNKNOWN_CORE;
    if (job == NULL || *end == job)
        return ECC_ERROR_BAD_OPERAND;
    if (command > ECC_MAX_COMMAND)
        return ECC_ERROR_UNKNOWN_COMMAND;
    if (curve != NULL && !ecc_is_consistent(curve))
        return ECC_ERROR_BAD_SIZE;
    ecc_status status = check(bits, operands, operand_count, results, result_count);
    if (status != ECC_OK)
        return status;

    if (ecc_queue_shape(device) == 0) {
        status = curve != NULL && curve != device->curve
                     ? ECC_ERROR_NO_CURVE
                     : ecc_run(device, command, bits, operands, operand_count, results, result_count);
        if (status == ECC_ERROR_BUSY)
            return status;
        job->status = status;
    } else {
        if (FIELD(checked_status(device), QUEUE_STATUS_ROOM) == 0)
            return ECC_ERROR_BUSY;
        for (size_t place = 0; place < ECC_MAX_JOB_RESULTS; place++)
            job->results[place].bytes = NULL;
        for (size_t index = 0; index < result_count; index++)
            job->results[place_of(results[index].slot)] = results[index];
        job->status = ECC_ERROR_BUSY;
        job->header = command << ECC_JOB_COMMAND_SHIFT | (bits + 31) / 32 << ECC_JOB_WORDS_SHIFT |
                      (uint32_t)device->next_tag++ << ECC_JOB_TAG_SHIFT;
        put_operands(device, operands, operand_count, bits);
        put(device, ECC_JOB_CURVE, curve != NULL ? name_of(curve) : 0);
        put(device, ECC_JOB, job->header);
        if (device->queued_jobs++ < device->job_level)
            set_level(device);
    }
    job->next = NULL;
    *end = job;
    return ECC_OK;
}

int ecc_answer_oldest(ecc_device *device) {
    ecc_job *job = ecc_oldest_queued(device);
    if (job == NULL || FIELD(checked_status(device), QUEUE_STATUS_RESULTS) == 0)
        return job != NULL && job->status != ECC_ERROR_BUSY;
    const uint32_t header = get(device, ECC_RESULTS), words = FIELD(job->header, JOB_WORDS);
    const ecc_status outcome = (ecc_status)FIELD(header, RESULT_OUTCOME);
    if (FIELD(header, RESULT_TAG) != FIELD(job->header, JOB_TAG)) {
        start_afresh(device);
        return 1;
    }
    for (uint32_t place = 0; outcome == ECC_OK && place < ECC_MAX_JOB_RESULTS; place++) {
        ecc_result result = job->results[place];
        if (result.bytes == NULL || place * words >= FIELD(header, RESULT_LENGTH))
            continue;
        result.slot = (ECC_RESULTS + 4 + 4 * place * words) | (result.slot & ECC_LITTLE_ENDIAN);
        ecc_get_number(device, result);
    }
    /* A reset that has struck meanwhile has made the last words zero. */
    if (get(device, ECC_RESULTS) != header || outcome == ECC_ERROR_NO_OUTCOME) {
        for (size_t place = 0; place < ECC_MAX_JOB_RESULTS; place++)
            ecc_erase(job->results[place].bytes, job->results[place].length);
        start_afresh(device);
        return 1;
    }
    put(device, ECC_ACKNOWLEDGE, 0);
    job->status = outcome;
    if (--device->queued_jobs < device->job_level)
        set_level(device);
    return 1;
}

/* Takes a job out of the list. Returns 0 if it was not there. */
static int hand_back(ecc_device *device, const ecc_job *job) {
    for (ecc_job **link = &device->jobs; *link != NULL; link = &(*link)->next)
        if (*link == job) {
            *link = job->next;
            return 1;
        }
    return 0;
}

ecc_job *ecc_next_job(ecc_device *device) {
    ecc_job *job = device->jobs;
    if (job == NULL || (job->status == ECC_ERROR_BUSY && !ecc_answer_oldest(device)))
        return NULL;
    hand_back(device, job);
    return job;
}

ecc_status ecc_wait_for_job(ecc_device *device, ecc_job *job) {
    uint32_t polls = device->max_polls;
    while (job != NULL && job->status == ECC_ERROR_BUSY && device->queued_jobs != 0) {
        if (ecc_answer_oldest(device))
            continue;
        if (polls-- <= 1)
            return ECC_ERROR_TIMEOUT;
        if (device->wait != NULL)
            device->wait(device->context);
    }
    return hand_back(device, job) ? job->status : ECC_ERROR_NO_OUTCOME;
}
