/* Compiler attributes and small macros that every module uses. */
#ifndef ZT_BASE_MACROS_H
#define ZT_BASE_MACROS_H

#define ZT_MUST_CHECK __attribute__((warn_unused_result))
#define ZT_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Calls release(&variable) when the variable leaves its scope. */
#define ZT_SCOPED(release) __attribute__((cleanup(release)))

#define ZT_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ZT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ZT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define ZT_KIB ((size_t)1024)
#define ZT_MIB (1024 * ZT_KIB)

#endif
