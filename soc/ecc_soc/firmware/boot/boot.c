/* The boot ROM: takes an image from the UART, verifies it on the coprocessor, and runs it or halts.
 *
 * The image is signed whole, and is run from the RAM in which it was hashed. Nothing else that
 * arrives is trusted. ecc_soc/riscv/key.py makes the key's record, and images.py the frame.
 *
 * A stamped image is signed with SYSTEM_STAMP_MARK and its version in front. No image may itself
 * begin with that mark, so no signature is valid in both kinds of frame.
 */
#include "ecc_internal.h"
#include "sha2.h"
#include "system.h"

#define ED25519_BYTES 32
#define SHARED __attribute__((noinline)) /* copies of such a function would not fit the ROM */

typedef struct {
    uint32_t min_version;
    uint16_t scheme;
    uint16_t digest_bytes;
    uint16_t bits;
    uint16_t bytes;
    uint8_t numbers[8][SYSTEM_NUMBER_BYTES]; /* the public key's x and y; p, a, b, n, gx and gy */
} key_record;

static const key_record *const key = (const key_record *)SYSTEM_KEY_BASE;
static uint8_t *const image = (uint8_t *)SYSTEM_RAM_BASE;

SHARED static uint32_t receive_word(void) {
    uint32_t word = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        word |= (uint32_t)uart_get() << shift;
    return word;
}

SHARED static void receive(uint8_t *bytes, uint32_t length) {
    while (length--)
        *bytes++ = uart_get();
}

/* The digest of a prefix and the image: by the hash engine, or in software if there is none.
 * A ROM is compiled for one or the other, since it has no room for both. */
static ecc_status hash(ecc_device *device, const uint8_t *prefix, uint32_t prefix_bytes,
                       uint32_t length, uint8_t *digest) {
    const ecc_number parts[] = {{prefix, prefix_bytes}, {image, length}};
    if (BOOT_HAS_SHA2)
        return ecc_hash(device, key->digest_bytes, parts, 2, digest);
    sha2_prefixed(digest, key->digest_bytes, prefix, prefix_bytes, image, length);
    return ECC_OK;
}

static ecc_status verify_ecdsa(ecc_device *device, ecc_number stamp, uint32_t length,
                               const uint8_t *signature) {
    const uint8_t(*numbers)[SYSTEM_NUMBER_BYTES] = key->numbers;
    const ecc_curve curve = {
        key->bits,  key->bytes, 0,          numbers[2], numbers[3],
        numbers[4], numbers[5], numbers[6], numbers[7],
    };
    uint8_t digest[64];
    ecc_status status = hash(device, stamp.bytes, stamp.length, length, digest);
    if (status == ECC_OK)
        status = ecc_load_numbers(device, &curve); /* it was checked when the ROM was made */
    if (status != ECC_OK)
        return status;
    return ecc_verify(device, numbers[0], numbers[1], digest, key->digest_bytes, signature,
                      signature + key->bytes);
}

static ecc_status verify_ed25519(ecc_device *device, ecc_number stamp, uint32_t length,
                                 const uint8_t *signature) {
    uint8_t prefix[2 * ED25519_BYTES + SYSTEM_STAMP_BYTES], challenge[64];
    for (unsigned index = 0; index < ED25519_BYTES; index++) {
        prefix[index] = signature[index];
        prefix[ED25519_BYTES + index] = key->numbers[0][index];
    }
    ecc_copy(prefix + 2 * ED25519_BYTES, stamp.bytes, stamp.length);
    ecc_status status = hash(device, prefix, 2 * ED25519_BYTES + stamp.length, length, challenge);
    if (status == ECC_OK)
        status = ecc_load_25519(device);
    return status == ECC_OK ? ecc_ed25519_verify(device, key->numbers[0], challenge, signature)
                            : status;
}

SHARED static int refuse(const char *reason) {
    uart_print("boot: refused: ");
    uart_print(reason);
    return 1;
}

int main(void) {
    uint8_t signature[2 * SYSTEM_NUMBER_BYTES];
    ecc_device device;

    if (key->scheme != SYSTEM_SCHEME_ECDSA && key->scheme != SYSTEM_SCHEME_ED25519)
        return refuse("the ROM has no key\n");
    uart_print("boot: waiting for an image\n");
    uint32_t mark = 0;
    while (mark != SYSTEM_FRAME_MARK && mark != SYSTEM_STAMPED_FRAME_MARK)
        mark = mark >> 8 | (uint32_t)uart_get() << 24;
    uint32_t length = receive_word();
    if (length == 0 || length > SYSTEM_MAX_IMAGE_BYTES)
        return refuse("the image is empty or too large\n");
    if (receive_word() != 2u * key->bytes)
        return refuse("the signature is malformed, or for another kind of key\n");
    const int is_stamped = mark != SYSTEM_FRAME_MARK;
    const uint32_t version = is_stamped ? receive_word() : 0;
    const uint32_t stamp_words[] = {SYSTEM_STAMP_MARK, version};
    const ecc_number stamp = {(const uint8_t *)stamp_words, is_stamped ? SYSTEM_STAMP_BYTES : 0};
    receive(signature, 2u * key->bytes);
    receive(image, length);
    if (length >= sizeof mark && ecc_word_at(image) == SYSTEM_STAMP_MARK)
        return refuse("the stamp is misplaced\n");
    if (version < key->min_version || version < MIN_VERSION)
        return refuse("the version is too old\n");

    ecc_status status = ecc_init(&device, SYSTEM_ECC_BASE);
    if (status == ECC_OK)
        status = key->scheme == SYSTEM_SCHEME_ECDSA
                     ? verify_ecdsa(&device, stamp, length, signature)
                     : verify_ed25519(&device, stamp, length, signature);
    if (status == ECC_ERROR_BAD_SIGNATURE)
        return refuse("the signature is not valid\n");
    if (status != ECC_OK) {
        refuse("the coprocessor gave the error 0x");
        uart_print_hex(status, 3);
        uart_put('\n');
        return 1;
    }
    uart_print("boot: verified\n");
    ((void (*)(void))SYSTEM_RAM_BASE)();
    return 0;
}
