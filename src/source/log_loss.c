#include "source/log_loss.h"

#include <string.h>

/* A loss travels in an error's sql_code, above the servers' own numbers. */
#define FIRST_LOSS_CODE 0x10000U

static const char way_out[] =
    ". Point ziptail at a server that has that log; failing all else, run "
    "`ziptail run --resync` to rescan the tables and record a gap";

size_t zt_lost_log_cause_size(const struct zt_error *err)
{
    const char *end = strstr(err->message, way_out);
    return end ? (size_t)(end - err->message) : strlen(err->message);
}

bool zt_fail_as_lost_log(struct zt_error *err, enum zt_log_loss loss)
{
    zt_error_set(err, ZT_NEEDS_FIX, "%s%s", err->message, way_out);
    err->sql_code = FIRST_LOSS_CODE + loss;
    return false;
}

enum zt_log_loss zt_log_loss_of(const struct zt_error *err)
{
    bool is_loss = err->kind == ZT_NEEDS_FIX && err->sql_code > FIRST_LOSS_CODE;
    return is_loss ? (enum zt_log_loss)(err->sql_code - FIRST_LOSS_CODE) : ZT_LOG_NOT_LOST;
}

bool zt_is_lost_log(const struct zt_error *err)
{
    return zt_log_loss_of(err) != ZT_LOG_NOT_LOST;
}
