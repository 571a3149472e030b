#include "undo/script.h"

#include "base/text.h"
#include "sql/portable.h"
#include "sql/quote.h"

static const struct {
    const char *name, *value;
} settings[] = {
    {"character_set_client", "'utf8mb4'"},
    {"collation_connection", "'utf8mb4_general_ci'"},
    {"time_zone", "'+00:00'"},
    {"sql_mode",
     "'STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO," ZT_PORTABLE_MODES "'"},
    {"autocommit", "1"},
    {"foreign_key_checks", "0"},
    {"unique_checks", "1"},
    {"sql_safe_updates", "0"},
    {"sql_big_selects", "1"},
    {"sql_auto_is_null", "0"},
    {"sql_select_limit", "18446744073709551615"},
    {"group_concat_max_len", "1048576"},
};

void zt_script_free(struct zt_script *script)
{
    zt_buf_free(&script->sql);
    zt_arena_free(&script->arena);
}

static void end_line(struct zt_script *script)
{
    struct zt_buf *out = zt_output_buffer(script->output);
    zt_buf_add_byte(out, '\n');
    if (script->has_failed || !zt_output_drain(script->output, script->err)) {
        script->has_failed = true;
        out->size = 0;
    }
}

void zt_script_comment(struct zt_script *script, const char *text)
{
    struct zt_buf *out = zt_output_buffer(script->output);
    zt_buf_add_text(out, "-- ");
    zt_text_add_printable(out, zt_bytes_text(text));
    end_line(script);
}

/* With no look at its outcome. */
static void end_statement(struct zt_script *script, const char *rest)
{
    struct zt_buf *out = zt_output_buffer(script->output);
    zt_sql_add_portable(out, zt_buf_bytes(&script->sql));
    zt_buf_printf(out, "%s;", rest);
    script->sql.size = 0;
    end_line(script);
}

void zt_script_add(struct zt_script *script, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    zt_sql_vformat(&script->sql, format, args);
    va_end(args);
}

void zt_script_run(struct zt_script *script, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    zt_sql_vformat(&script->sql, format, args);
    va_end(args);
    end_statement(script, "");
    end_statement(script, "SET @ziptail_failed = @ziptail_failed OR @@error_count");
}

const char *zt_script_text(struct zt_script *script, const char *format, ...)
{
    ZT_LOCAL_BUF(text);
    va_list args;
    va_start(args, format);
    zt_sql_vformat(&text, format, args);
    va_end(args);
    return zt_arena_text(&script->arena, zt_buf_text(&text));
}

void zt_script_execute(struct zt_script *script)
{
    zt_script_run(script, "PREPARE ziptail_undo FROM @ziptail_sql");
    zt_script_run(script, "EXECUTE ziptail_undo");
    end_statement(script, "DEALLOCATE PREPARE ziptail_undo");
}

void zt_script_set_up(struct zt_script *script)
{
    zt_script_add(script, "SET @ziptail_failed = 0");
    for (size_t i = 0; i < ZT_COUNT(settings); i++) {
        zt_script_add(script, ",\n  @ziptail_%s = @@%s", settings[i].name, settings[i].name);
    }
    end_statement(script, "");
    for (size_t i = 0; i < ZT_COUNT(settings); i++) {
        zt_script_add(script, "%s%s = %s", i ? ",\n  " : "SET ", settings[i].name,
                      settings[i].value);
    }
    end_statement(script, "");
}

/* A run that failed may have left it in the session. */
static void drop(struct zt_script *script, const char *name)
{
    zt_script_add(script, "DROP TEMPORARY TABLE IF EXISTS %s", name);
    end_statement(script, "");
}

const char *zt_script_create(struct zt_script *script, const char *database, const char *purpose)
{
    const char *name = zt_script_text(script, "%N.ziptail_undo_%U_%s", database,
                                      (uint64_t)script->temporary_count + 1, purpose);
    *ZT_APPEND(&script->arena, script->temporaries, script->temporary_count) = name;
    drop(script, name);
    zt_script_add(script, "CREATE TEMPORARY TABLE %s ", name);
    return name;
}

/* Every read locks, so that what the script has checked holds until it commits. Without
 * autocommit, a deadlock's rollback does not leave the later statements to commit one by one. */
void zt_script_begin(struct zt_script *script)
{
    end_statement(script, "SET autocommit = 0");
    end_statement(script, "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE");
    end_statement(script, "START TRANSACTION");
}

void zt_script_commit(struct zt_script *script)
{
    end_statement(script, "SET @ziptail_sql = IF(@ziptail_failed = 0, 'DO 0', 'ROLLBACK')");
    zt_script_execute(script);
    zt_script_run(script, "COMMIT");
    end_statement(script, "SET autocommit = 1");
}

void zt_script_clean_up(struct zt_script *script)
{
    for (size_t i = 0; i < script->temporary_count; i++) {
        drop(script, script->temporaries[i]);
    }
    for (size_t i = 0; i < ZT_COUNT(settings); i++) {
        zt_script_add(script, "%s%s = @ziptail_%s", i ? ",\n  " : "SET ", settings[i].name,
                      settings[i].name);
    }
    end_statement(script, "");
}
