#include "files/manifest.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/time.h"
#include "files/output.h"

#define PATH_FORMAT "%s/_ziptail.json"

static bool unpack(struct zt_arena *arena, json_t *document, struct zt_manifest *manifest)
{
    json_int_t table_id = 0;
    json_int_t revision = 0;
    json_int_t last_gap_end = 0;
    json_int_t last_repair = 0;
    const char *day = NULL;
    struct zt_manifest found = {.format = "jsonl"};
    struct zt_error ignored;
    if (json_unpack(document, "{s:s, s:s, s:s, s:s, s:I, s:I, s:s, s?s, s?I, s?I, s?s, s?s}",
                    "store", &found.store, "source", &found.source, "rows", &found.rows,
                    "partition_column", &found.partition_column, "table_id", &table_id, "revision",
                    &revision, "form", &found.form, "complete_through", &day, "last_gap_end",
                    &last_gap_end, "last_repair", &last_repair, "format", &found.format, "shards",
                    &found.shards) != 0) {
        return false;
    }
    *manifest = (struct zt_manifest){
        .store = zt_arena_text(arena, found.store),
        .source = zt_arena_text(arena, found.source),
        .rows = zt_arena_text(arena, found.rows),
        .partition_column = zt_arena_text(arena, found.partition_column),
        .format = zt_arena_text(arena, found.format),
        .table_id = table_id,
        .shards = found.shards ? zt_arena_text(arena, found.shards) : NULL,
        .revision = revision,
        .form = zt_arena_text(arena, found.form),
        .complete_through = ZT_NO_DAY,
        .last_gap_end = last_gap_end,
        .last_repair = last_repair,
        .retained_from = ZT_NO_DAY,
    };
    const char *first_day = json_string_value(json_object_get(document, "retained_from"));
    return (!day || zt_day_parse(day, &manifest->complete_through, &ignored)) &&
           (!first_day || zt_day_parse(first_day, &manifest->retained_from, &ignored));
}

bool zt_manifest_read(struct zt_arena *arena, const char *folder, struct zt_manifest *manifest,
                      struct zt_error *err)
{
    const char *path = zt_arena_printf(arena, PATH_FORMAT, folder);
    *manifest = (struct zt_manifest){.complete_through = ZT_NO_DAY, .retained_from = ZT_NO_DAY};
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return errno == ENOENT || zt_fail_on_file(err, "read", path);
    }
    json_t *document = json_loadf(file, 0, NULL);
    fclose(file);
    bool ok = document && unpack(arena, document, manifest);
    json_decref(document);
    return ok ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "%s is damaged; move the folder away, and the next export writes it anew", path);
}

bool zt_manifest_write(const char *folder, const struct zt_manifest *manifest, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    bool has_day = manifest->complete_through != ZT_NO_DAY;
    struct zt_time_text day = zt_day_text(has_day ? manifest->complete_through : 0);
    json_t *document = json_pack(
        "{s:s, s:s, s:s, s:I, s:s*, s:s, s:s, s:I, s:s, s:o*, s:o*, s:s*}", "source",
        manifest->source, "rows", manifest->rows, "format", manifest->format, "revision",
        (json_int_t)manifest->revision, "complete_through", has_day ? day.text : NULL,
        "partition_column", manifest->partition_column, "store", manifest->store, "table_id",
        (json_int_t)manifest->table_id, "form", manifest->form, "last_gap_end",
        manifest->last_gap_end ? json_integer(manifest->last_gap_end) : NULL, "last_repair",
        manifest->last_repair ? json_integer(manifest->last_repair) : NULL, "shards",
        manifest->shards);
    if (document && manifest->retained_from != ZT_NO_DAY) {
        json_object_set_new(document, "retained_from",
                            json_string(zt_day_text(manifest->retained_from).text));
    }
    char *text = json_dumps(document, JSON_INDENT(2));
    json_decref(document);
    const char *path = zt_arena_printf(&arena, PATH_FORMAT, folder);
    bool ok =
        text ? zt_output_write_file(path, zt_bytes_text(zt_arena_printf(&arena, "%s\n", text)), err)
             : ZT_FAIL(err, ZT_FAILED, "cannot write %s: a name in it is not UTF-8", path);
    free(text);
    return ok;
}
