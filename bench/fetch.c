/* Fetches a binlog's events and drops them: no reader can be faster.
 *
 * usage: fetch CONFIGURATION FILE */
#include <stdio.h>

#include "config/config.h"
#include "model/position.h"
#include "sql/dump.h"

static bool fetch(const struct zt_endpoint *source, const char *file, struct zt_error *err)
{
    struct zt_dump_request request = {.file = file, .offset = ZT_LOG_FIRST_OFFSET};
    struct zt_sql *sql = zt_sql_connect(source, 0, err);
    struct zt_bytes event;
    bool has_checksums = false;
    size_t bytes = 0;
    enum zt_step step = ZT_STEP_ERROR;
    if (sql && zt_dump_start(sql, &request, &has_checksums, err)) {
        while ((step = zt_dump_next(sql, &event, err)) == ZT_STEP_ITEM) {
            bytes += event.size;
        }
    }
    zt_sql_close(sql);
    printf("%zu\n", bytes);
    return step == ZT_STEP_END;
}

int main(int argc, char **argv)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_settings settings;
    struct zt_findings findings = {.first.message = "usage: fetch CONFIGURATION FILE"};
    zt_sql_init();
    if (argc != 3 || !zt_config_load(&arena, argv[1], true, &settings, &findings) ||
        !fetch(&settings.source, argv[2], &findings.first)) {
        fprintf(stderr, "%s\n", findings.first.message);
        return 1;
    }
    return 0;
}
