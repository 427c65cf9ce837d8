/* What a program needs to know of the RISC-V system. */
#ifndef SYSTEM_H
#define SYSTEM_H

#include <stdint.h>

#include "system_map.h"

#define UART (*(volatile int32_t *)SYSTEM_UART_BASE)
#define MIN_VERSION (*(volatile uint32_t *)SYSTEM_MIN_VERSION_BASE)

static inline void uart_put(char character) {
    UART = character;
}

static inline uint8_t uart_get(void) {
    int32_t received;
    while ((received = UART) < 0) {
    }
    return (uint8_t)received;
}

static inline void uart_print(const char *text) {
    while (*text)
        uart_put(*text++);
}

/* Prints the lowest `digits` hex digits of a value, from 1 to 8. */
static inline void uart_print_hex(uint32_t value, unsigned digits) {
    while (digits--)
        uart_put("0123456789abcdef"[value >> 4 * digits & 15]);
}

/* Returns the clock cycles since the reset, modulo 2^32. */
static inline uint32_t cycle_count(void) {
    uint32_t cycles;
    __asm__ volatile("rdcycle %0" : "=r"(cycles) : : "memory");
    return cycles;
}

#endif
