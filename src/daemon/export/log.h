/* How exports went, for the listener and the log. Safe from any thread. */
#ifndef ZT_DAEMON_EXPORT_LOG_H
#define ZT_DAEMON_EXPORT_LOG_H

#include <pthread.h>

#include "daemon/export/listener.h"
#include "target/digest.h"
#include "target/target.h"

/* What the log last said of one thing's problem. {0}: nothing. The log's lock guards it. */
struct zt_complaint {
    bool is_made;
    int64_t repeat_at;
    char digest[ZT_DIGEST_LENGTH + 1];
};

/* Set the first two members, and `lock` to its initializer. */
struct zt_export_log {
    struct zt_export_listener listener;
    /* For a command: it logs every result, and keeps back one failure for the command's error. */
    bool is_once;

    pthread_mutex_t lock;
    struct zt_complaint about_all;
    unsigned lines; /* of problems, until `lines_until` */
    int64_t lines_until;
    bool has_failed; /* in this round */
    struct zt_error failure;
};

void zt_export_log_begin_round(struct zt_export_log *log);

/* `complaint` is the mapping's own, in all of these. */
void zt_export_log_success(struct zt_export_log *log, const struct zt_mapping *mapping,
                           struct zt_complaint *complaint, const struct zt_export_result *result);
void zt_export_log_wait(struct zt_export_log *log, const struct zt_mapping *mapping,
                        struct zt_complaint *complaint, const char *cause);
/* With a NULL complaint, the cause is one that all mappings share, and is logged once for all. */
void zt_export_log_failure(struct zt_export_log *log, const struct zt_mapping *mapping,
                           struct zt_complaint *complaint, const struct zt_error *error);

#endif
