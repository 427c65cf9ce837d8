/* SHA-2 and HMAC. */
#include "ecc_hash.h"

#include "ecc_internal.h"

static uint32_t get(ecc_device *device, uint32_t offset) {
    return device->read(device->context, offset);
}

static int has_engine(ecc_device *device) {
    return (ecc_features(device) & ECC_FEATURES_SHA2_MASK) != 0;
}

/* Waits for room in the engine's queue. Returns the writes that fit, or 0 after a timeout. */
static size_t await_room(ecc_device *device) {
    size_t room = 0;
    for (uint32_t poll = 0; room == 0 && poll < device->max_polls; poll++)
        room = (get(device, ECC_HASH_STATUS) & ECC_HASH_STATUS_ROOM_MASK) >>
               ECC_HASH_STATUS_ROOM_SHIFT;
    return room;
}

/* Writes bytes to a register of the hash engine, one byte in each write. */
static ecc_status put_bytes(ecc_device *device, uint32_t offset, const uint8_t *bytes,
                            size_t length) {
    for (size_t room = 0; length > 0; length--, room--) {
        if (room == 0 && (room = await_room(device)) == 0)
            return ECC_ERROR_TIMEOUT;
        device->write(device->context, offset, *bytes++);
    }
    return ECC_OK;
}

static ecc_status put_words(ecc_device *device, const uint8_t *bytes, size_t count) {
    const ecc_write write = device->write;
    void *const context = device->context;
    while (count > 0) {
        size_t burst = await_room(device);
        if (burst == 0)
            return ECC_ERROR_TIMEOUT;
        burst = burst < count ? burst : count;
        count -= burst;
        for (const uint8_t *end = bytes + 4 * burst; bytes != end; bytes += 4)
            write(context, ECC_HASH_DATA, ecc_word_at(bytes));
    }
    return ECC_OK;
}

/* Returns `status`. After an error it erases the engine, so that no key or partial message
 * stays. */
static ecc_status erase_unless_ok(ecc_device *device, ecc_status status) {
    if (status != ECC_OK)
        ecc_hash_erase(device);
    return status;
}

/* Starts a hash or an HMAC. A hash that is already open is spoiled but stays open, so that no third
 * can start before its owner has had the error. */
static ecc_status start(ecc_device *device, ecc_sha2 algorithm, uint32_t flags, ecc_number key) {
    if (!has_engine(device))
        return ECC_ERROR_UNKNOWN_COMMAND;
    if (device->hash_is_open) {
        device->write(device->context, ECC_HASH_ERASE, 1);
        return ECC_ERROR_BUSY;
    }
    if (!ecc_is_sha2(algorithm) || (key.bytes == NULL && key.length != 0))
        return erase_unless_ok(device, ECC_ERROR_BAD_OPERAND);
    device->hash_is_open = 1;
    const uint8_t code = (uint8_t)(ecc_sha2_code(algorithm) | flags);
    ecc_status status = put_bytes(device, ECC_HASH_START, &code, 1);
    if (status == ECC_OK)
        status = put_bytes(device, ECC_HASH_KEY, key.bytes, key.length);
    return erase_unless_ok(device, status);
}

ecc_status ecc_hash_start(ecc_device *device, ecc_sha2 algorithm) {
    return start(device, algorithm, 0, (ecc_number){NULL, 0});
}

ecc_status ecc_hmac_start(ecc_device *device, ecc_sha2 algorithm, const uint8_t *key,
                          size_t length) {
    return start(device, algorithm, ECC_HASH_START_HMAC_MASK, (ecc_number){key, length});
}

ecc_status ecc_hash_update(ecc_device *device, const uint8_t *bytes, size_t length) {
    if (!has_engine(device))
        return ECC_ERROR_UNKNOWN_COMMAND;
    if (bytes == NULL)
        return erase_unless_ok(device, length == 0 ? ECC_OK : ECC_ERROR_BAD_OPERAND);
    size_t head = (0 - (uintptr_t)bytes) % 4;
    head = head < length ? head : length;
    const size_t words = (length - head) / 4, tail = (length - head) % 4;
    ecc_status status = put_bytes(device, ECC_HASH_BYTE, bytes, head);
    if (status == ECC_OK)
        status = put_words(device, bytes + head, words);
    if (status == ECC_OK)
        status = put_bytes(device, ECC_HASH_BYTE, bytes + length - tail, tail);
    return erase_unless_ok(device, status);
}

static ecc_status finish(ecc_device *device, uint8_t *digest, size_t length) {
    const uint8_t any = 1;
    if (digest == NULL || length > 4 * ECC_HASH_DIGEST_WORDS)
        return ECC_ERROR_BAD_OPERAND;
    if (put_bytes(device, ECC_HASH_FINISH, &any, 1) != ECC_OK)
        return ECC_ERROR_TIMEOUT;
    for (uint32_t poll = 0; get(device, ECC_HASH_STATUS) & ECC_HASH_STATUS_BUSY_MASK; poll++)
        if (poll == device->max_polls)
            return ECC_ERROR_TIMEOUT;
    /* Each word is read twice: a digest may be a nonce, where one wrong bit reveals the key. */
    uint32_t differences = 0;
    for (uint32_t index = 0; index < length; index += 4) {
        const uint32_t word = get(device, ECC_HASH_DIGEST + index);
        differences |= word ^ get(device, ECC_HASH_DIGEST + index);
        ecc_spread(word, digest + index, 1, length - index);
    }
    /* The status comes last, since a reset or a fault may strike during the read. */
    if (differences == 0 && (get(device, ECC_HASH_STATUS) & ECC_HASH_STATUS_DONE_MASK))
        return ECC_OK;
    ecc_erase(digest, length);
    return ECC_ERROR_HASH;
}

ecc_status ecc_hash_finish(ecc_device *device, uint8_t *digest, size_t length) {
    if (!has_engine(device))
        return ECC_ERROR_UNKNOWN_COMMAND;
    ecc_status status = finish(device, digest, length);
    ecc_hash_erase(device);
    return status;
}

ecc_status ecc_hash_erase(ecc_device *device) {
    if (!has_engine(device))
        return ECC_ERROR_UNKNOWN_COMMAND;
    device->write(device->context, ECC_HASH_ERASE, 1);
    device->hash_is_open = 0;
    return ECC_OK;
}

ecc_status ecc_hash(ecc_device *device, ecc_sha2 algorithm, const ecc_number *parts, size_t count,
                    uint8_t *digest) {
    /* This hash ends erased, so the owner of one that it displaces gets an error. */
    const uint8_t displaces = device->hash_is_open;
    device->hash_is_open = 0;
    ecc_status status = ecc_hash_start(device, algorithm);
    for (size_t index = 0; status == ECC_OK && index < count; index++)
        if (parts[index].length != 0)
            status = ecc_hash_update(device, parts[index].bytes, parts[index].length);
    if (status == ECC_OK)
        status = ecc_hash_finish(device, digest, (size_t)algorithm);
    device->hash_is_open = displaces;
    return status;
}

#define CALLBACK(bits)                                                                             \
    ecc_status ecc_sha##bits(void *device, const ecc_number *parts, size_t count,                  \
                             uint8_t *digest) {                                                    \
        return ecc_hash(device, ECC_SHA##bits, parts, count, digest);                              \
    }

CALLBACK(224)
CALLBACK(256)
CALLBACK(384)
CALLBACK(512)
