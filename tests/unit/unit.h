/* cmocka, with the headers that it needs before it. */
#ifndef ZT_TESTS_UNIT_H
#define ZT_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define UNIT_TEST(name) static void name(__attribute__((unused)) void **state)

/* A string literal as a struct zt_bytes, with any NULs inside it. */
#define LITERAL_BYTES(literal) zt_bytes_of(literal, sizeof(literal) - 1)

/* splitmix64, so that a property test is the same on every run. */
static inline uint64_t unit_random(uint64_t *seed)
{
    uint64_t z = *seed += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

#endif
