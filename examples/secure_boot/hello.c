/* A program for the RISC-V system. It greets, and then uses the coprocessor itself. */
#include "ecc_curves.h"
#include "system.h"

int main(void) {
    static const uint8_t two[32] = {[31] = 2};
    uint8_t x[32];
    ecc_device device;

    uart_print("Hello from a signed program\n");
    if (ecc_init(&device, SYSTEM_ECC_BASE) != ECC_OK)
        return 1;
    if (!ecc_takes_curve(&device, &ecc_p256)) {
        uart_print("This core does not take P-256\n");
        return 1;
    }
    if (ecc_load_curve(&device, &ecc_p256) != ECC_OK ||
        ecc_public_key(&device, two, x, NULL) != ECC_OK)
        return 1;
    uart_print("On P-256, 2G has x = ");
    for (size_t index = 0; index < sizeof x; index++)
        uart_print_hex(x[index], 2);
    uart_put('\n');
    return 0;
}
