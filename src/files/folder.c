#include "files/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/log.h"
#include "files/output.h"
#include "files/printer.h"
#include "files/spool.h"

#define SPOOL_BYTES (16 * ZT_MIB)

struct filling {
    struct zt_printer *printer;
    struct zt_spool *spool;
    struct zt_row_file *open_rows; /* most rows are open, and these need no sorting */
    struct zt_buf row;
};

static bool take_lock(const struct zt_folder *folder)
{
    if (flock(folder->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
        /* Some network file systems cannot lock a folder. */
        return true;
    }
    zt_log_info("waiting for another export into %s", folder->path);
    return flock(folder->lock, LOCK_EX) == 0;
}

static void note_entry(struct zt_folder *folder, const char *name)
{
    size_t size = strlen(folder->partition_column);
    int64_t day = 0;
    struct zt_error ignored;
    folder->has_partitions |= strchr(name, '=') != NULL;
    if (strncmp(name, folder->partition_column, size) == 0 && name[size] == '=' &&
        zt_day_parse(name + size + 1, &day, &ignored) &&
        strcmp(name + size + 1, zt_day_text(day).text) == 0) {
        *ZT_APPEND(&folder->arena, folder->days, folder->day_count) = day;
    }
}

bool zt_folder_open(struct zt_folder *folder, const char *path, const char *partition_column,
                    enum zt_format format, struct zt_error *err)
{
    *folder =
        (struct zt_folder){.partition_column = partition_column, .format = format, .lock = -1};
    char real[PATH_MAX];
    if (!zt_folder_create(path, ACCESSPERMS) || !realpath(path, real)) {
        return zt_fail_on_file(err, "create the folder", path);
    }
    folder->path = zt_arena_text(&folder->arena, real);
    folder->lock = open(real, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const char **names =
        folder->lock >= 0 && take_lock(folder) ? zt_folder_list(&folder->arena, real) : NULL;
    if (!names) {
        return zt_fail_on_file(err, "open the folder", path);
    }
    for (; *names; names++) {
        note_entry(folder, *names);
    }
    return true;
}

void zt_folder_close(struct zt_folder *folder)
{
    zt_file_close(&folder->lock);
    zt_arena_free(&folder->arena);
}

const char *zt_folder_format_name(enum zt_format format)
{
    return format == ZT_FORMAT_PARQUET ? "parquet" : "jsonl";
}

const char *zt_folder_path(struct zt_folder *folder, const char *name)
{
    return zt_arena_printf(&folder->arena, "%s/%s", folder->path, name);
}

bool zt_folder_mark(struct zt_folder *folder, bool is_whole, struct zt_error *err)
{
    const char *path = zt_folder_path(folder, "_SUCCESS");
    if (is_whole) {
        return zt_output_write_file(path, (struct zt_bytes){0}, err);
    }
    return ((unlink(path) == 0 || errno == ENOENT) && zt_path_sync(folder->path)) ||
           zt_fail_on_file(err, "remove", path);
}

static const char *partition_path(struct zt_folder *folder, int64_t day)
{
    return zt_arena_printf(&folder->arena, "%s/%s=%s", folder->path, folder->partition_column,
                           zt_day_text(day).text);
}

static const char *data_file(struct zt_folder *folder)
{
    return zt_arena_printf(&folder->arena, "part-00000.%s", zt_folder_format_name(folder->format));
}

static bool clear_partition(struct zt_folder *folder, int64_t day, bool keeps_data,
                            struct zt_error *err)
{
    const char *path = partition_path(folder, day);
    return (keeps_data ? zt_folder_clear(path, data_file(folder)) : zt_folder_remove(path)) ||
           zt_fail_on_file(err, "clear", path);
}

bool zt_folder_has_day(const struct zt_folder *folder, int64_t day)
{
    for (size_t i = 0; i < folder->day_count; i++) {
        if (folder->days[i] == day) {
            return true;
        }
    }
    return false;
}

bool zt_folder_remove_before(struct zt_folder *folder, int64_t day, struct zt_error *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < folder->day_count; i++) {
        if (folder->days[i] >= day) {
            folder->days[kept++] = folder->days[i];
        } else if (!clear_partition(folder, folder->days[i], false, err)) {
            return false;
        }
    }
    folder->day_count = kept;
    return true;
}

static struct zt_row_file *begin_partition(struct zt_folder *folder, struct zt_printer *printer,
                                           int64_t day, struct zt_error *err)
{
    const char *path = partition_path(folder, day);
    if (mkdir(path, ACCESSPERMS) != 0 && errno != EEXIST) {
        zt_fail_on_file(err, "create the folder", path);
        return NULL;
    }
    const char *file = zt_arena_printf(&folder->arena, "%s/%s", path, data_file(folder));
    return clear_partition(folder, day, true, err) ? zt_row_file_open(printer, file, err) : NULL;
}

static bool file_row(void *context, const struct zt_typed_value *row, int64_t day,
                     struct zt_error *err)
{
    struct filling *filling = context;
    if (day == ZT_OPEN_PARTITION) {
        return zt_printer_add_row(filling->printer, zt_row_file_buffer(filling->open_rows), row,
                                  err) &&
               zt_row_file_end_row(filling->open_rows, err);
    }
    filling->row.size = 0;
    return zt_printer_add_row(filling->printer, &filling->row, row, err) &&
           zt_spool_add(filling->spool, day, zt_buf_bytes(&filling->row), err);
}

static bool copy_row(void *file, struct zt_bytes row, struct zt_error *err)
{
    zt_buf_add_bytes(zt_row_file_buffer(file), row);
    return zt_row_file_end_row(file, err);
}

static int compare_days(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a;
    int64_t second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static bool write_days(struct zt_folder *folder, const struct filling *filling,
                       struct zt_selection selection, struct zt_error *err)
{
    const int64_t *days = NULL;
    size_t count = zt_spool_days(filling->spool, &days);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct zt_row_file *file = begin_partition(folder, filling->printer, days[i], err);
        ok = file && zt_spool_read(filling->spool, i, copy_row, file, err) &&
             zt_row_file_finish(file, err);
        zt_row_file_close(file);
    }
    for (size_t i = 0; ok && i < folder->day_count; i++) {
        int64_t day = folder->days[i];
        if (day >= selection.first_day && day <= selection.last_day && day != ZT_OPEN_PARTITION &&
            (count == 0 || !bsearch(&day, days, count, sizeof day, compare_days))) {
            ok = clear_partition(folder, day, false, err);
        }
    }
    return ok;
}

bool zt_folder_fill(struct zt_folder *folder, const struct zt_listing *listing,
                    struct zt_selection selection, struct zt_error *err)
{
    bool has_open_rows = selection.last_day >= ZT_OPEN_PARTITION;
    struct filling filling = {
        .printer = zt_printer_new(listing, folder->format),
        .spool = zt_spool_new(folder->path, SPOOL_BYTES),
    };
    if (has_open_rows) {
        filling.open_rows = begin_partition(folder, filling.printer, ZT_OPEN_PARTITION, err);
    }
    bool ok = (!has_open_rows || filling.open_rows) &&
              listing->walk(listing, file_row, &filling, err) &&
              (!has_open_rows || zt_row_file_complete(filling.open_rows, err)) &&
              write_days(folder, &filling, selection, err) &&
              (!has_open_rows || zt_row_file_finish(filling.open_rows, err));
    if (ok) {
        zt_printer_warn(filling.printer);
    }
    zt_row_file_close(filling.open_rows);
    zt_spool_free(filling.spool);
    zt_printer_free(filling.printer);
    zt_buf_free(&filling.row);
    return ok;
}
