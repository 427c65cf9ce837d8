/* Ed25519 on messages, as in RFC 8032, section 5.1. */
#include "ecc_soft_sha512.h"
#include "ecc_tagged_hash.h"

#define BYTES 32

static ecc_status hash(const ecc_hasher *sha512, const ecc_number *parts, size_t count,
                       uint8_t digest[2 * BYTES]) {
    if (!ecc_is_hasher(sha512) || sha512->digest_bytes != 2 * BYTES)
        return ECC_ERROR_BAD_OPERAND;
    for (size_t index = 0; index < count; index++)
        if (parts[index].bytes == NULL && parts[index].length != 0)
            return ECC_ERROR_BAD_OPERAND;
    return sha512->hash(sha512->context, parts, count, digest);
}

/* Masks a key's prefix with its public key, or removes that mask. Two signatures with one nonce and
 * two public keys reveal the scalar, so a changed public key must change every nonce. */
static void mask_prefix(ecc_ed25519_key *key) {
    for (size_t index = 0; index < BYTES; index++)
        key->secret[BYTES + index] ^= key->public_key[index];
}

ecc_status ecc_ed25519_expand(ecc_device *device, const ecc_hasher *sha512, const uint8_t seed[32],
                              ecc_ed25519_key *key) {
    if (key == NULL)
        return ECC_ERROR_BAD_OPERAND;
    ecc_status status = hash(sha512, &(ecc_number){seed, BYTES}, 1, key->secret);
    if (status == ECC_OK) {
        ecc_clamp(key->secret);
        status = ecc_ed25519_point(device, key->secret, BYTES, key->public_key);
    }
    if (status == ECC_OK)
        mask_prefix(key);
    else
        ecc_erase(key, sizeof *key);
    return status;
}

/* The state of one signature. The key is copied here once, and the signature is built here, where
 * nothing else can change either. One erasure removes every secret. */
typedef struct {
    ecc_ed25519_key key;
    uint8_t nonce[2 * BYTES], challenge[2 * BYTES], signature[2 * BYTES], scratch[2 * BYTES];
    union {
        struct {
            ecc_soft_sha512 nonce, challenge;
        } soft;
        ecc_tagging tagging;
    } hashes;
} signing;

static int is_hardened(ecc_device *device) {
    return (ecc_features(device) & ECC_FEATURES_HARDENED_MASK) != 0;
}

static ecc_status unless_changed(uint32_t difference) {
    int has_changed = difference != 0;
    ECC_DECLASSIFY(has_changed);
    return has_changed ? ECC_ERROR_MESSAGE_CHANGED : ECC_OK;
}

/* Two challenges for one nonce reveal the key. An ecc_hasher reads the caller's memory for itself,
 * and what it saw there cannot be known afterwards. So each piece of the message is copied, and the
 * copy goes both into the challenge and into the nonce again, which must come out the same. */
static ecc_status hash_in_software(signing *job, ecc_number message) {
    ecc_soft_sha512 *nonce_hash = &job->hashes.soft.nonce;
    ecc_soft_sha512 *challenge_hash = &job->hashes.soft.challenge;
    ecc_soft_start(nonce_hash);
    ecc_soft_update(nonce_hash, job->key.secret + BYTES, BYTES);
    ecc_soft_start(challenge_hash);
    ecc_soft_update(challenge_hash, job->signature, BYTES);
    ecc_soft_update(challenge_hash, job->key.public_key, BYTES);
    const volatile uint8_t *next = message.bytes;
    for (size_t left = message.length, piece; left != 0; left -= piece) {
        for (piece = 0; piece < left && piece < sizeof job->scratch; piece++)
            job->scratch[piece] = *next++;
        ecc_soft_update(nonce_hash, job->scratch, piece);
        ecc_soft_update(challenge_hash, job->scratch, piece);
    }
    ecc_soft_finish(nonce_hash, job->scratch);
    ecc_soft_finish(challenge_hash, job->challenge);
    return unless_changed(ecc_difference(job->scratch, job->nonce, sizeof job->nonce));
}

/* The engine holds one hash at a time. So it hashes the nonce again and then the challenge, and two
 * tags show that both saw one message. Each hash is also made without a tag, and must come out the
 * same, since a bit that flips on its way to the engine is as bad as a changed message. */
static ecc_status hash_on_engine(ecc_device *engine, signing *job, ecc_number message) {
    ecc_tagging *tagging = &job->hashes.tagging;
    const uint8_t *prefix = job->key.secret + BYTES;
    const ecc_number parts[] = {{job->scratch, 2 * BYTES}, message};
    ecc_status status = ecc_tagged_sha512(engine, tagging, prefix, (ecc_number){prefix, BYTES},
                                          message, job->scratch);
    if (status != ECC_OK)
        return status;
    uint32_t difference = ecc_difference(job->scratch, job->nonce, sizeof job->nonce);
    const uint64_t tag = tagging->tag;
    ecc_copy(job->scratch, job->signature, BYTES);
    ecc_copy(job->scratch + BYTES, job->key.public_key, BYTES);
    status = ecc_tagged_sha512(engine, tagging, prefix, parts[0], message, job->challenge);
    if (status == ECC_OK)
        status = ecc_hash(engine, ECC_SHA512, parts, COUNT(parts), job->scratch);
    if (status != ECC_OK)
        return status;
    difference |= ecc_difference(job->scratch, job->challenge, sizeof job->challenge);
    difference |= (uint32_t)(tag ^ tagging->tag) | (uint32_t)((tag ^ tagging->tag) >> 32);
    return unless_changed(difference);
}

/* A hardened core must withstand a stuck bit, which would damage the engine's hashes alike. */
static ecc_status hash_challenge(ecc_device *device, const ecc_hasher *sha512, signing *job,
                                 ecc_number message) {
    if (sha512->hash == ecc_sha512 && !is_hardened(device))
        return hash_on_engine(sha512->context, job, message);
    return hash_in_software(job, message);
}

/* A nonce whose bit flips in every write gives a valid signature, which reveals the key beside a
 * right one. So the nonce is written once more, one bit further right. If that gives the point H,
 * and the bit that fell off is b, then R must be b·B + 2·H: the equation of ED25519_VERIFY for the
 * public key -H and the challenge 2. */
static ecc_status check_nonce(ecc_device *device, signing *job) {
    static const uint8_t two[2 * BYTES] = {2};
    uint8_t half[BYTES], *scratch = job->scratch;
    uint32_t window = 0;
    for (size_t index = sizeof job->nonce; index--; scratch[index] = (uint8_t)(window >> 1))
        window = window << 8 | job->nonce[index];
    ecc_status status = ecc_ed25519_point(device, scratch, sizeof job->nonce, half);
    if (status != ECC_OK)
        return status;
    half[BYTES - 1] ^= 0x80;
    ecc_copy(scratch, job->signature, BYTES);
    ecc_erase(scratch + BYTES, BYTES);
    scratch[BYTES] = job->nonce[0] & 1;
    return ecc_ed25519_verify(device, half, two, scratch);
}

/* A stuck bit would damage the challenge of ED25519_SIGN and of ED25519_VERIFY alike, and a core
 * with RSA does not let the bus read it back. So the challenge is also sent as the nonce, and the
 * core subtracts the copies: ED25519_SIGN gives nonce + challenge·key, and the key is n - 1. */
static ecc_status check_challenge(ecc_device *device, signing *job) {
    static const uint8_t zero[BYTES] = {0};
    uint8_t *minus_one = job->scratch, *difference = job->scratch + BYTES;
    for (size_t index = 0; index < BYTES; index++)
        minus_one[index] = ecc_25519_order[BYTES - 1 - index];
    minus_one[0] &= 0xfe;
    ecc_status status =
        ecc_ed25519_sign(device, minus_one, job->challenge, job->challenge, difference);
    const int differs = status == ECC_OK && ecc_difference(difference, zero, BYTES) != 0;
    return differs ? ECC_ERROR_FAULT : status;
}

/* Verifying also checks the scalar, since the public key came through another operand slot. */
static ecc_status check(ecc_device *device, signing *job) {
    ecc_status status = check_challenge(device, job);
    if (status == ECC_OK)
        status = check_nonce(device, job);
    if (status == ECC_OK)
        status = ecc_ed25519_verify(device, job->key.public_key, job->challenge, job->signature);
    return status;
}

static ecc_status respond(ecc_device *device, signing *job) {
    const int is_checked = is_hardened(device);
    ecc_status status = ecc_ed25519_sign(device, job->key.secret, job->nonce, job->challenge,
                                         job->signature + BYTES);
    if (status == ECC_OK && is_checked)
        status = check(device, job);
    return status != ECC_OK && is_checked ? ecc_withhold(device, status) : status;
}

ecc_status ecc_ed25519_sign_message(ecc_device *device, const ecc_hasher *sha512,
                                    const ecc_ed25519_key *key, const uint8_t *message,
                                    size_t message_bytes, uint8_t signature[64]) {
    signing job;
    if (key == NULL || signature == NULL || !(key->secret[BYTES - 1] & 0x40))
        return ECC_ERROR_BAD_OPERAND; /* clamping sets that bit, so an erased key lacks it */
    ecc_copy((uint8_t *)&job.key, (const uint8_t *)key, sizeof *key);
    mask_prefix(&job.key);
    const ecc_number parts[] = {{job.key.secret + BYTES, BYTES}, {message, message_bytes}};
    ecc_status status = hash(sha512, parts, COUNT(parts), job.nonce);
    if (status == ECC_OK)
        status = ecc_ed25519_point(device, job.nonce, sizeof job.nonce, job.signature);
    if (status == ECC_OK)
        status = hash_challenge(device, sha512, &job, parts[1]);
    if (status == ECC_OK)
        status = respond(device, &job);
    if (status == ECC_OK)
        ecc_copy(signature, job.signature, sizeof job.signature);
    ecc_erase(&job, sizeof job);
    return status;
}

/* R and the public key are copied: whoever could change one after it was hashed could forge. */
typedef struct {
    uint8_t signer[BYTES], signature[2 * BYTES], challenge[2 * BYTES];
} verifying;

static ecc_status copy_and_hash(verifying *copy, const ecc_hasher *sha512, const uint8_t *public_key,
                                ecc_number message, const uint8_t *signature) {
    if (public_key == NULL || signature == NULL)
        return ECC_ERROR_BAD_OPERAND;
    ecc_copy(copy->signer, public_key, sizeof copy->signer);
    ecc_copy(copy->signature, signature, sizeof copy->signature);
    const ecc_number parts[] = {{copy->signature, BYTES}, {copy->signer, BYTES}, message};
    return hash(sha512, parts, COUNT(parts), copy->challenge);
}

ecc_status ecc_ed25519_verify_message(ecc_device *device, const ecc_hasher *sha512,
                                      const uint8_t public_key[32], const uint8_t *message,
                                      size_t message_bytes, const uint8_t signature[64]) {
    verifying copy;
    const ecc_number signed_bytes = {message, message_bytes};
    ecc_status status = copy_and_hash(&copy, sha512, public_key, signed_bytes, signature);
    if (status != ECC_OK)
        return status;
    return ecc_ed25519_verify(device, copy.signer, copy.challenge, copy.signature);
}

ecc_status ecc_submit_ed25519_verify(ecc_device *device, ecc_job *job, const ecc_hasher *sha512,
                                     const uint8_t public_key[32], const uint8_t *message,
                                     size_t message_bytes, const uint8_t signature[64]) {
    verifying copy;
    ecc_operand operands[5];
    const ecc_number signed_bytes = {message, message_bytes};
    ecc_status status = copy_and_hash(&copy, sha512, public_key, signed_bytes, signature);
    if (status != ECC_OK)
        return status;
    ecc_ed25519_operands(operands, copy.signer, copy.challenge, copy.signature);
    return ecc_submit(device, job, NULL, ECC_COMMAND_ED25519_VERIFY, operands, 5, NULL, 0);
}
