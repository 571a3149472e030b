#include "config/fingerprint.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdlib.h>

#include "base/wire.h"
#include "config/mapping.h"
#include "config/names.h"

/* A fingerprint is published, and would let anyone test guesses at the mask key. Stretching
 * makes each guess this many times dearer than one against a published mask. */
#define STRETCH_ROUNDS 20000

static void add_stretched_key(struct zt_buf *out, struct zt_bytes key)
{
    /* Not UTF-8, so that no masked text has the same HMAC. */
    static const uint8_t salt[] = "\xFF ziptail fingerprint";
    if (!PKCS5_PBKDF2_HMAC((const char *)key.data, (int)key.size, salt, sizeof salt - 1,
                           STRETCH_ROUNDS, EVP_sha256(), SHA256_DIGEST_LENGTH,
                           zt_buf_reserve(out, SHA256_DIGEST_LENGTH))) {
        abort(); /* out of memory */
    }
    out->size += SHA256_DIGEST_LENGTH;
}

static void add_setting(struct zt_buf *out, const char *key, const char *value)
{
    if (value) {
        zt_buf_add_text(out, key);
        zt_write_sized(out, zt_bytes_text(value));
    }
}

/* Of the capture rules, only `include` and `exclude` reach into the past: a refile raises the
 * revision itself, a soft delete holds from then on, and first_load is over. */
static void describe(struct zt_buf *out, const struct zt_mapping *mapping, const char *time_zone)
{
    const char *texts[] = {
        time_zone,
        mapping->start_column,
        mapping->end_column,
        mapping->changes ? mapping->changes : "",
    };
    const int64_t numbers[] = {
        mapping->is_single,      mapping->is_closed, mapping->is_instant,
        mapping->instant_offset, mapping->open_end,  mapping->keep,
    };
    for (size_t i = 0; i < ZT_COUNT(texts); i++) {
        zt_write_sized(out, zt_bytes_text(texts[i]));
    }
    for (size_t i = 0; i < ZT_COUNT(numbers); i++) {
        zt_write_signed(out, numbers[i]);
    }
    zt_config_add_column_set(out, mapping->source.exclude);
    zt_config_add_column_set(out, mapping->ignore);
    zt_config_add_column_set(out, mapping->mask);
    /* A default adds nothing, so that a fingerprint outlives an upgrade. */
    zt_buf_add_text(out, mapping->backfills ? "backfill" : "");
    if (mapping->source.has_include) {
        zt_buf_add_text(out, "include");
        zt_config_add_column_set(out, mapping->source.include);
    }
    zt_buf_add_text(out, mapping->has_null_end ? "null end" : "");
    add_setting(out, "id_column", mapping->id_column);
    add_setting(out, "current_column", mapping->current_column);
}

static void describe_shards(struct zt_buf *out, const struct zt_table_pattern *pattern)
{
    add_setting(out, pattern->model.merge == ZT_MERGE_LATEST ? "latest" : "merge", pattern->text);
    add_setting(out, "shard_column", pattern->model.shard_column);
    for (size_t i = 0; i < pattern->except.count; i++) {
        add_setting(out, "except", pattern->except.items[i].database);
        add_setting(out, ".", pattern->except.items[i].table);
    }
}

void zt_config_set_fingerprints(struct zt_arena *arena, struct zt_settings *settings)
{
    ZT_LOCAL_BUF(stretched_key);
    struct zt_mapping *mapping = NULL;
    for (size_t i = 0; (mapping = zt_config_written(settings, i)); i++) {
        ZT_LOCAL_BUF(description);
        describe(&description, mapping, settings->time_zone);
        if (mapping->merge != ZT_MERGE_NONE) {
            describe_shards(&description, &settings->patterns[i - settings->written_count]);
        }
        if (mapping->mask.count > 0) {
            if (stretched_key.size == 0) {
                add_stretched_key(&stretched_key, mapping->mask_key);
            }
            zt_buf_add_bytes(&description, zt_buf_bytes(&stretched_key));
        }
        mapping->terms =
            zt_bytes_of(zt_arena_copy(arena, description.data, description.size), description.size);
        if (mapping->source.table) {
            mapping->fingerprint = zt_arena_text(
                arena, zt_mapping_fingerprint(mapping, zt_source_name(&mapping->source)).text);
        }
    }
}
