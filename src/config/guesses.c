#include "config/guesses.h"

#include "base/text.h"
#include "config/values.h"

/* Only marks that are NULL, 0 or the zero date on a live row. */
static const char SOFT_DELETES[] =
    "is_del, is_delete, is_deleted, isdel, isdelete, isdeleted, deleted, del_flag, delete_flag, "
    "deleted_flag, is_removed, deleted_at, deletedat, deleted_on, delete_time, deleted_time, "
    "removed_at, discarded_at";
static const char CREATION_TIMES[] =
    "create_time, created_time, created_at, createdat, created_on, create_date, gmt_create, ctime";
static const char UPDATE_TIMES[] =
    "update_time, updated_time, updated_at, updatedat, updated_on, modify_time, modified_at, "
    "last_modified, last_update, gmt_modified, mtime";

/* The first column with one of the names, or NULL. */
static const char *find_column(const struct zt_schema *schema, const char *names, bool needs_time)
{
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        bool is_time = column->type == ZT_TYPE_DATE || column->type == ZT_TYPE_DATETIME ||
                       column->type == ZT_TYPE_TIMESTAMP;
        bool is_flag = column->type == ZT_TYPE_INT || column->type == ZT_TYPE_BIT;
        if ((is_time || (is_flag && !needs_time)) &&
            zt_config_find_word(names, column->name) >= 0) {
            return column->name;
        }
    }
    return NULL;
}

struct zt_guesses zt_guess_columns(const struct zt_schema *schema)
{
    return (struct zt_guesses){
        .soft_delete = find_column(schema, SOFT_DELETES, false),
        .created = find_column(schema, CREATION_TIMES, true),
        .updated = find_column(schema, UPDATE_TIMES, true),
        .deleted = find_column(schema, SOFT_DELETES, true),
    };
}

bool zt_is_likely_secret(const struct zt_column *column)
{
    /* The short ones count only as whole words. */
    static const char *const signs[] = {
        "password", "passwd",     "passphrase",  "secret_", "token_",     "api_key",     "apikey",
        "_pwd_",    "access_key", "private_key", "_salt_",  "_otp_",      "_cvv_",       "_cvc_",
        "_ssn_",    "_pin_",      "card_number", "_pass_",  "credential", "credit_card",
    };
    bool holds_text = zt_column_is_text(column) || column->type == ZT_TYPE_BINARY ||
                      column->type == ZT_TYPE_VARBINARY || column->type == ZT_TYPE_BLOB;
    ZT_LOCAL_ARENA(arena);
    const char *name = zt_arena_printf(&arena, "_%s_", zt_text_lower(&arena, column->name));
    for (size_t i = 0; holds_text && column->label_count == 0 && i < ZT_COUNT(signs); i++) {
        if (strstr(name, signs[i])) {
            return true;
        }
    }
    return false;
}
