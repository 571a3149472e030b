#include "store/erasures.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/files.h"
#include "store/shards.h"
#include "store/state_fields.h"

#define HASH_DIGITS 32

void zt_erasures_free(struct zt_erasures *list)
{
    zt_arena_free(&list->arena);
    *list = (struct zt_erasures){0};
}

const struct zt_erasure_line *zt_erasures_find(const struct zt_erasures *list, const char *id)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->lines[i].erasure.id, id) == 0) {
            return &list->lines[i];
        }
    }
    return NULL;
}

void zt_erasure_line_write(struct zt_buf *out, const struct zt_erasure_line *line)
{
    zt_fields_write(out, zt_erasure_line_fields, line);
}

static void add(struct zt_erasures *list, struct zt_erasure_line line)
{
    if (zt_erasures_find(list, line.erasure.id)) {
        return;
    }
    struct zt_erasure_line *at = ZT_APPEND(&list->arena, list->lines, list->count);
    for (; at > list->lines && at[-1].erasure.time > line.erasure.time; at--) {
        at[0] = at[-1];
    }
    *at = line;
}

static bool is_whole(const struct zt_erasure_line *line)
{
    const struct zt_erasure *erasure = &line->erasure;
    size_t digits = line->hashes ? strlen(line->hashes) : 0;
    struct zt_gtid_set gtids = {0};
    struct zt_error ignored;
    bool has_position = !erasure->gtids || zt_gtid_set_parse(&gtids, erasure->gtids, &ignored);
    zt_gtid_set_free(&gtids);
    return erasure->id && erasure->id[0] && erasure->source.database && erasure->source.table &&
           erasure->time > 0 && erasure->column_count > 0 && has_position && line->hashes &&
           strspn(line->hashes, "0123456789abcdef") == digits && digits % HASH_DIGITS == 0 &&
           (digits == 0) == erasure->is_of_columns;
}

bool zt_erasures_take_line(struct zt_erasures *list, struct zt_bytes text, struct zt_error *err)
{
    struct zt_erasure_line line = {0};
    if (!zt_fields_read(text, zt_erasure_line_fields, &line, &list->arena, err) ||
        !is_whole(&line)) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "it is no erasure as this release records them: put back an unaltered copy");
    }
    add(list, line);
    return true;
}

bool zt_erasures_read_file(struct zt_erasures *list, const char *path, struct zt_error *err)
{
    ZT_LOCAL_BUF(contents);
    if (!zt_file_read(path, 1024 * ZT_MIB, &contents, err)) {
        return false;
    }
    struct zt_reader in = zt_reader_of(zt_buf_bytes(&contents));
    zt_read_if(&in, "\xEF\xBB\xBF");
    for (size_t number = 1; in.left > 0; number++) {
        const uint8_t *end = memchr(in.at, '\n', in.left);
        struct zt_bytes text = zt_read_bytes(&in, end ? (size_t)(end - in.at) + 1 : in.left);
        if (text.data[0] != '\r' && text.data[0] != '\n' &&
            !zt_erasures_take_line(list, text, err)) {
            return ZT_FAIL_IN(err, "%s, line %zu", path, number);
        }
    }
    return true;
}

static const char *path_in(struct zt_arena *arena, const char *folder)
{
    return zt_arena_printf(arena, "%s/" ZT_ERASURES_FILE, folder);
}

bool zt_erasures_read(struct zt_erasures *list, const char *folder, struct zt_error *err)
{
    const char *path = path_in(&list->arena, folder);
    return (access(path, F_OK) != 0 && errno == ENOENT) || zt_erasures_read_file(list, path, err);
}

bool zt_erasures_save(const char *folder, const struct zt_erasure_line *lines, size_t count,
                      struct zt_error *err)
{
    if (count == 0) {
        return true;
    }
    ZT_SCOPED(zt_file_close) int lock = zt_folder_lock(folder, LOCK_EX);
    ZT_LOCAL_ERASURES(all);
    if (!(lock >= 0 || zt_file_failure("open", folder, err)) ||
        !zt_erasures_read(&all, folder, err)) {
        return false;
    }
    size_t known = all.count;
    for (size_t i = 0; i < count; i++) {
        add(&all, lines[i]);
    }
    if (all.count == known) {
        return true;
    }
    ZT_LOCAL_BUF(contents);
    ZT_LOCAL_BUF(text);
    for (size_t i = 0; i < all.count; i++) {
        zt_erasure_line_write(&text, &all.lines[i]);
        zt_buf_printf(&contents, "%s\n", zt_buf_text(&text));
    }
    const char *path = path_in(&all.arena, folder);
    struct zt_owner owner;
    return zt_file_replace(folder, ZT_ERASURES_FILE, zt_buf_bytes(&contents), err) &&
           (!zt_find_other_owner(folder, &owner) || lchown(path, owner.user, owner.group) == 0 ||
            zt_file_failure("give away", path, err));
}

uint64_t zt_erasures_size(const char *folder)
{
    ZT_LOCAL_ARENA(arena);
    struct stat status;
    return stat(path_in(&arena, folder), &status) == 0 ? (uint64_t)status.st_size : 0;
}

const struct zt_table *zt_erasure_find_part(const struct zt_erasure *erasure,
                                            const struct zt_store_state *state,
                                            const struct zt_table *table)
{
    ZT_LOCAL_ARENA(arena);
    for (size_t i = 0; i < zt_table_part_count(table); i++) {
        const struct zt_table *part = zt_table_part(table, i);
        if (zt_erasure_concerns(erasure, zt_erasure_history(&arena, state->id, part), part)) {
            return part;
        }
    }
    return NULL;
}

bool zt_erasures_check(const struct zt_erasures *list, const struct zt_store_state *state,
                       const struct zt_table *table, struct zt_error *err)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct zt_erasure *erasure = &list->lines[i].erasure;
        const struct zt_table *part = zt_table_find_erasure(table, erasure->id)
                                          ? NULL
                                          : zt_erasure_find_part(erasure, state, table);
        if (part) {
            return zt_fail_for_erasure(part, err);
        }
    }
    return zt_table_has_erased_all(table) || zt_fail_for_erasure(table, err);
}
