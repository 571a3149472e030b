#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sysexits.h>

ZT_PRINTF(2, 0)
static struct zt_error make_error(enum zt_failure kind, const char *format, va_list args)
{
    struct zt_error made = {.kind = kind};
    vsnprintf(made.message, sizeof made.message, format, args);
    return made;
}

void zt_error_set(struct zt_error *err, enum zt_failure kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    *err = make_error(kind, format, args);
    va_end(args);
}

void zt_error_prefix(struct zt_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct zt_error context = make_error(err->kind, format, args);
    va_end(args);

    zt_error_set(&context, err->kind, "%s: %s", context.message, err->message);
    memcpy(err->message, context.message, sizeof err->message);
}

int zt_exit_status(const struct zt_error *err)
{
    switch (err->kind) {
    case ZT_USAGE:
        return 2;
    case ZT_INCOMPLETE:
        return EX_TEMPFAIL;
    case ZT_NEEDS_FIX:
        return EX_CONFIG;
    default:
        return 1;
    }
}

void zt_findings_add(struct zt_findings *findings, const struct zt_error *problem)
{
    if (findings->problems++ == 0) {
        findings->first = *problem;
    }
    if (findings->show) {
        findings->show(problem->message, false);
    }
}

void zt_findings_problem(struct zt_findings *findings, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct zt_error problem = make_error(ZT_NEEDS_FIX, format, args);
    va_end(args);
    zt_findings_add(findings, &problem);
}

void zt_findings_warning(struct zt_findings *findings, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct zt_error warning = make_error(ZT_NEEDS_FIX, format, args);
    va_end(args);
    if (findings->show) {
        findings->show(warning.message, true);
    }
}
