#include "sql/upload.h"

#include <errmsg.h>
#include <stdio.h>

#include "base/wire.h"
#include "sql/handle.h"

static int open_data(void **handle, const char *file, void *data)
{
    (void)file;
    *handle = data;
    return data == NULL;
}

static int read_data(void *handle, char *out, unsigned room)
{
    struct zt_reader *data = handle;
    struct zt_bytes part = zt_read_bytes(data, ZT_MIN(data->left, room));
    if (part.size > 0) {
        memcpy(out, part.data, part.size);
    }
    return (int)part.size;
}

static void close_data(void *handle)
{
    (void)handle;
}

static int explain(void *handle, char *out, unsigned room)
{
    (void)handle;
    snprintf(out, room, "it wants a local file, and ziptail sends none");
    return CR_UNKNOWN_ERROR;
}

static void offer(MYSQL *mysql, struct zt_reader *data)
{
    mysql_set_local_infile_handler(mysql, open_data, read_data, close_data, explain, data);
}

void zt_sql_enable_uploads(struct zt_sql *sql)
{
    mysql_options(sql->mysql, MYSQL_OPT_LOCAL_INFILE, &(unsigned){1});
    offer(sql->mysql, NULL);
}

bool zt_sql_upload(struct zt_sql *sql, struct zt_bytes statement, struct zt_bytes data,
                   struct zt_error *err)
{
    struct zt_reader reader = zt_reader_of(data);
    offer(sql->mysql, &reader);
    bool ok = zt_sql_run(sql, statement, err);
    offer(sql->mysql, NULL);
    return ok;
}
