/* A script on standard output: one transaction, in a session that it sets up and puts back. The
 * first failure to write sticks, and zt_script_close() returns it. */
#ifndef ZT_UNDO_SCRIPT_H
#define ZT_UNDO_SCRIPT_H

#include "base/memory.h"
#include "files/output.h"

struct zt_script {
    struct zt_arena arena; /* for whatever is needed until it is closed */
    struct zt_buf sql;     /* the statement so far, as sql/quote.h makes them */
    struct zt_output *output;
    bool has_failed;
    struct zt_error *err;
    const char **temporaries;
    size_t temporary_count;
};

/* Close it unless this fails. It borrows `err`. */
ZT_MUST_CHECK bool zt_script_open(struct zt_script *script, struct zt_error *err);
ZT_MUST_CHECK bool zt_script_close(struct zt_script *script);

void zt_script_comment(struct zt_script *script, const char *text);

/* These take the formats of zt_sql_format(). The first adds to the statement, the second ends it
 * too, and the third gives text that lasts as long as the script. */
void zt_script_add(struct zt_script *script, const char *format, ...);
void zt_script_run(struct zt_script *script, const char *format, ...);
const char *zt_script_text(struct zt_script *script, const char *format, ...);
/* Runs the statement that the variable @ziptail_sql holds. */
void zt_script_execute(struct zt_script *script);

/* Comes before all statements. */
void zt_script_set_up(struct zt_script *script);
/* Begins the statement that creates a temporary table, and gives its quoted name. MySQL 5.7 takes
 * none inside a transaction, and no MySQL takes one twice in a statement. */
const char *zt_script_create(struct zt_script *script, const char *database, const char *purpose);
void zt_script_begin(struct zt_script *script);
/* Rolls back instead if a client has gone on after an error. @ziptail_failed tells. */
void zt_script_commit(struct zt_script *script);
/* Comes after all statements. */
void zt_script_clean_up(struct zt_script *script);

#endif
