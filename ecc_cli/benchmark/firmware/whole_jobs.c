/* Runs the jobs of jobs.h through the C driver, and prints each one's cycles and results. */
#include "ecc_curves.h"
#include "ecc_hash.h"
#include "ecc_jobs.h"
#include "sha2.h"
#include "system.h"

#define MOST_STEPS 2
#define MOST_RESULT_BYTES 256

/* With neither a curve nor an RSA key, a step is on Curve25519. A pair is one array. */
typedef struct {
    enum { END, ECDH, SIGN, VERIFY } action;
    const ecc_curve *curve;
    const ecc_rsa_key *rsa;
    uint32_t message_bytes;
    int is_known;
    const uint8_t *private_key, *public_key, *signature;
} step;

typedef struct {
    uint8_t bytes[MOST_RESULT_BYTES];
    size_t length;
} result;

#include "jobs.h"

static ecc_device device;
static ecc_hasher sha256 = {ecc_sha256, &device, ECC_HASHER_SHA256};
static ecc_hasher sha512 = {ecc_sha512, &device, ECC_HASHER_SHA512};
static ecc_ed25519_key expanded;
static uint8_t message[LONGEST] __attribute__((aligned(4)));

/* It stands in for the register of a true source, which takes as long to read. */
static int entropy(void *context, uint32_t *word) {
    (void)context;
    *word = cycle_count() * 0x9e3779b9u;
    return 1;
}

/* The hash of a core without the engine. Only the last part can be long, and then few bytes come
 * before it. */
static ecc_status in_software(void *hasher, const ecc_number *parts, size_t count,
                              uint8_t *digest) {
    const uint32_t digest_bytes = ((const ecc_hasher *)hasher)->digest_bytes;
    const ecc_number last = parts[count - 1];
    const int is_in_place = last.bytes == message;
    uint8_t joined[512];
    uint32_t length = 0;
    for (const ecc_number *part = parts; part < parts + count - is_in_place; part++)
        for (size_t index = 0; index < part->length; index++)
            joined[length++] = part->bytes[index];
    if (is_in_place)
        sha2_prefixed(digest, digest_bytes, joined, length, last.bytes, last.length);
    else
        sha2(digest, digest_bytes, joined, length);
    return ECC_OK;
}

static ecc_status load(const step *now) {
    if (now->curve != NULL)
        return device.curve == now->curve ? ECC_OK : ecc_load_curve(&device, now->curve);
    return now->rsa != NULL || device.has_25519 ? ECC_OK : ecc_load_25519(&device);
}

static ecc_status build_tables(const step *now) {
    const uint8_t *key = now->public_key;
    if (now->is_known)
        return now->curve != NULL ? ecc_build_key_table(&device, key, key + now->curve->bytes)
                                  : ecc_ed25519_build_key_table(&device, key);
    if (now->curve != NULL)
        return ecc_supports(&device, ECC_COMMAND_BUILD_TABLE) ? ecc_build_table(&device) : ECC_OK;
    return ecc_supports(&device, ECC_COMMAND_ED25519_TABLE) ? ecc_ed25519_build_table(&device)
                                                            : ECC_OK;
}

/* What a program does once: the load, the tables, and an Ed25519 key's expansion. */
static ecc_status prepare(const step *now) {
    ecc_status status = load(now);
    if (status != ECC_OK || now->action == ECDH || now->rsa != NULL)
        return status;
    status = build_tables(now);
    if (status == ECC_OK && now->curve == NULL && now->action == SIGN)
        status = ecc_ed25519_expand(&device, &sha512, now->private_key, &expanded);
    return status;
}

static ecc_status on_25519(const step *now, result *out) {
    out->length = now->action == ECDH ? 32 : 64;
    if (now->action == ECDH)
        return ecc_x25519(&device, now->private_key, now->public_key, out->bytes);
    if (now->action == SIGN)
        return ecc_ed25519_sign_message(&device, &sha512, &expanded, message, now->message_bytes,
                                        out->bytes);
    return ecc_ed25519_verify_message(&device, &sha512, now->public_key, message,
                                      now->message_bytes, now->signature);
}

static ecc_status by_rsa(const step *now, ecc_number digest, result *out) {
    out->length = now->rsa->n.length;
    if (now->action == SIGN)
        return ecc_pkcs1_sign(&device, &sha256, now->rsa, digest, out->bytes);
    return ecc_pkcs1_verify(&device, &sha256, now->rsa, digest,
                            (ecc_number){now->signature, out->length});
}

static ecc_status on_curve(const step *now, ecc_number digest, result *out) {
    const size_t bytes = now->curve->bytes;
    const uint8_t *x = now->public_key, *y = x + bytes;
    out->length = now->action == ECDH ? now->curve->secret_bytes : 2 * bytes;
    if (now->action == ECDH)
        return ecc_ecdh(&device, now->private_key, x, y, out->bytes);
    if (now->action == SIGN)
        return ecc_ecdsa_sign(&device, &sha256, now->private_key, digest.bytes, digest.length,
                              out->bytes, out->bytes + bytes);
    return ecc_verify(&device, x, y, digest.bytes, digest.length, now->signature,
                      now->signature + bytes);
}

static ecc_status take(const step *now, result *out) {
    uint8_t hashed[32];
    const ecc_number whole = {message, now->message_bytes}, digest = {hashed, sizeof hashed};
    ecc_status status = load(now);
    if (status != ECC_OK)
        return status;
    if (now->curve == NULL && now->rsa == NULL)
        return on_25519(now, out);
    if (now->action != ECDH && (status = sha256.hash(sha256.context, &whole, 1, hashed)) != ECC_OK)
        return status;
    return now->rsa != NULL ? by_rsa(now, digest, out) : on_curve(now, digest, out);
}

/* Prints a step's result, which for a verification is the byte 1. */
static void print(const step *now, const result *out) {
    uart_put(' ');
    if (now->action == VERIFY)
        uart_print("01");
    for (size_t index = 0; now->action != VERIFY && index < out->length; index++)
        uart_print_hex(out->bytes[index], 2);
}

static ecc_status run(const step *job, size_t count) {
    static result results[MOST_STEPS];
    ecc_status status = count <= MOST_STEPS ? ecc_abort(&device) : ECC_ERROR_BAD_SIZE;
    for (size_t index = 0; status == ECC_OK && index < count; index++)
        status = prepare(&job[index]);
    const uint32_t start = cycle_count();
    for (size_t index = 0; status == ECC_OK && index < count; index++)
        status = take(&job[index], &results[index]);
    const uint32_t cycles = cycle_count() - start;
    uart_print(status == ECC_OK ? "cycles " : "error ");
    uart_print_hex(status == ECC_OK ? cycles : status, 8);
    for (size_t index = 0; status == ECC_OK && index < count; index++)
        print(&job[index], &results[index]);
    uart_put('\n');
    return status;
}

int main(void) {
    for (size_t index = 0; index < sizeof message; index++)
        message[index] = (uint8_t)index;
    ecc_status status = ecc_init(&device, SYSTEM_ECC_BASE);
    device.entropy = entropy;
    if (!(ecc_features(&device) & ECC_FEATURES_SHA2_MASK)) {
        sha256.hash = sha512.hash = in_software;
        sha256.context = &sha256;
        sha512.context = &sha512;
    }
    const step *job = steps, *const last = steps + sizeof steps / sizeof *steps;
    for (const step *end = job; status == ECC_OK && end < last; end++)
        if (end->action == END) {
            status = run(job, (size_t)(end - job));
            job = end + 1;
        }
    return 0;
}
