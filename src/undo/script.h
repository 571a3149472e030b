/* A script: one transaction, in a session that it sets up and puts back. */
#ifndef ZT_UNDO_SCRIPT_H
#define ZT_UNDO_SCRIPT_H

#include "base/memory.h"
#include "files/output.h"

/* Set `output` and `err`, which it borrows, and zero the rest. The owner frees it. */
struct zt_script {
    struct zt_arena arena; /* for whatever is needed until it is freed */
    struct zt_buf sql;     /* the statement so far, as sql/quote.h makes them */
    struct zt_output *output;
    bool has_failed; /* to write: `err` says why, and nothing more is written */
    struct zt_error *err;
    const char **temporaries;
    size_t temporary_count;
};

void zt_script_free(struct zt_script *script);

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
