/* Failures. A function that can fail returns false (or NULL) and fills its last argument.
 * A message names the cause and, where a person can act, the fix. */
#ifndef ZT_BASE_ERROR_H
#define ZT_BASE_ERROR_H

#include <stdbool.h>

#include "base/macros.h"

enum zt_failure {
    ZT_FAILED = 1,  /* exit 1 */
    ZT_USAGE,       /* exit 2 */
    ZT_NEEDS_FIX,   /* exit 78: nothing changes until a person acts */
    ZT_UNREACHABLE, /* exit 1, but the daemon tries again: a server or a link is down */
    ZT_DISK_FULL,   /* likewise, once there is room */
    ZT_INCOMPLETE,  /* exit 75: the day is not complete yet */
    ZT_STOPPED,     /* a signal asked us to stop */
};

struct zt_error {
    enum zt_failure kind;
    unsigned sql_code;     /* the server's or client library's error number, or 0 */
    bool is_refused_login; /* see sql/connection.h */
    char message[2048];
};

/* The result of stepping an iterator. */
enum zt_step {
    ZT_STEP_ITEM,
    ZT_STEP_END,
    ZT_STEP_ERROR,
};

/* The arguments may point into err->message. */
void zt_error_set(struct zt_error *err, enum zt_failure kind, const char *format, ...)
    ZT_PRINTF(3, 4);

/* Puts "context: " before the message and keeps the rest. */
void zt_error_prefix(struct zt_error *err, const char *format, ...) ZT_PRINTF(2, 3);

/* For `return ZT_FAIL(err, kind, format, ...)` and `return ZT_FAIL_IN(err, format, ...)`. */
#define ZT_FAIL(...) (zt_error_set(__VA_ARGS__), false)
#define ZT_FAIL_IN(...) (zt_error_prefix(__VA_ARGS__), false)

int zt_exit_status(const struct zt_error *err);

/* Where a check sends its findings, so that one run can show them all. */
struct zt_findings {
    unsigned problems;
    struct zt_error first; /* set once problems > 0 */
    /* Optional. Sees each finding; a warning does not count as a problem. */
    void (*show)(const char *message, bool is_warning);
};

void zt_findings_add(struct zt_findings *findings, const struct zt_error *problem);
void zt_findings_problem(struct zt_findings *findings, const char *format, ...) ZT_PRINTF(2, 3);
void zt_findings_warning(struct zt_findings *findings, const char *format, ...) ZT_PRINTF(2, 3);

#endif
