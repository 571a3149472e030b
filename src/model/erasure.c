#include "model/erasure.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <stdlib.h>

#include "model/renaming.h"

#define HASH_BYTES 16

static struct zt_erasure copy_erasure(struct zt_arena *arena, const struct zt_erasure *erasure)
{
    struct zt_erasure copy = *erasure;
    copy.id = zt_arena_text(arena, erasure->id);
    copy.history = zt_arena_text(arena, erasure->history);
    copy.source = zt_table_name_copy(arena, erasure->source);
    copy.log_file = zt_arena_text(arena, erasure->log_file);
    copy.gtids = erasure->gtids ? zt_arena_text(arena, erasure->gtids) : NULL;
    copy.columns = zt_arena_alloc(arena, copy.column_count, sizeof *copy.columns);
    for (size_t i = 0; i < copy.column_count; i++) {
        copy.columns[i].id = erasure->columns[i].id;
        copy.columns[i].name = zt_arena_text(arena, erasure->columns[i].name);
    }
    return copy;
}

const char *zt_erasure_history(struct zt_arena *arena, const char *store_id,
                               const struct zt_table *table)
{
    if (table->shards) {
        return zt_arena_printf(arena, ZT_MERGED_HISTORY " in store %s", store_id);
    }
    return zt_arena_printf(arena, "%" PRIu32 "-%" PRId64 " in store %s", zt_table_history_id(table),
                           table->first_run, store_id);
}

bool zt_erasure_concerns(const struct zt_erasure *erasure, const char *history,
                         const struct zt_table *table)
{
    if (strcmp(erasure->history, history) == 0) {
        return true;
    }
    /* Within one store, a name may have passed to another table that was followed all along. */
    const char *store = strchr(erasure->history, ' ');
    bool is_same_store = store && strcmp(store, strchr(history, ' ')) == 0;
    bool may_replace = !is_same_store || table->first_run >= erasure->time;
    return ((may_replace || !table->first_name.table) &&
            zt_table_name_equal(erasure->source, zt_table_mapped_name(table), false)) ||
           (may_replace && zt_table_name_equal(erasure->source, table->renaming.from, false));
}

static bool lists_history(const struct zt_table *table, const char *history)
{
    for (size_t i = 0; i < table->other_history_count; i++) {
        if (strcmp(table->other_histories[i], history) == 0) {
            return true;
        }
    }
    return false;
}

void zt_table_add_other_history(struct zt_arena *arena, struct zt_table *table,
                                const char *store_id, const struct zt_table *other)
{
    for (size_t i = 0; i <= other->other_history_count; i++) {
        const char *history = i ? zt_arena_text(arena, other->other_histories[i - 1])
                                : zt_erasure_history(arena, store_id, other);
        if (!lists_history(table, history)) {
            *ZT_APPEND(arena, table->other_histories, table->other_history_count) = history;
        }
    }
}

void zt_table_take_over(struct zt_arena *arena, struct zt_table *table, const char *store_id,
                        const struct zt_table *other)
{
    zt_table_add_other_history(arena, table, store_id, other);
    const char *history = zt_erasure_history(arena, store_id, other);
    for (size_t i = 0; i < other->erasure_count; i++) {
        const struct zt_erasure *erasure = &other->erasures[i].erasure;
        /* A copy also has those of the table that it was made from. */
        if (strcmp(erasure->history, history) == 0 && !zt_table_find_erasure(table, erasure->id)) {
            zt_table_add_erasure(arena, table, erasure);
        }
    }
}

void zt_table_disown(struct zt_table *table, const char *store_id, const struct zt_table *other)
{
    ZT_LOCAL_ARENA(arena);
    const char *history = zt_erasure_history(&arena, store_id, other);
    size_t kept = 0;
    for (size_t i = 0; i < table->other_history_count; i++) {
        if (strcmp(table->other_histories[i], history) != 0) {
            table->other_histories[kept++] = table->other_histories[i];
        }
    }
    table->other_history_count = kept;
    kept = 0;
    for (size_t i = 0; i < table->erasure_count; i++) {
        const struct zt_table_erasure *entry = &table->erasures[i];
        if (entry->is_done || strcmp(entry->erasure.history, history) != 0) {
            table->erasures[kept++] = *entry;
        }
    }
    table->erasure_count = kept;
}

bool zt_table_has_past_in(const struct zt_table *table, const char *store_id,
                          const struct zt_table *other)
{
    ZT_LOCAL_ARENA(arena);
    bool has = table->other_history_count > 0 &&
               lists_history(table, zt_erasure_history(&arena, store_id, other));
    for (size_t i = 0; !has && i < other->departure_count; i++) {
        has = zt_table_name_equal(other->departures[i].successor, zt_table_own_name(table), false);
    }
    return has && other->state != ZT_TABLE_UNLOADED;
}

struct zt_table_erasure *zt_table_add_erasure(struct zt_arena *arena, struct zt_table *table,
                                              const struct zt_erasure *erasure)
{
    struct zt_table_erasure *entry = ZT_APPEND(arena, table->erasures, table->erasure_count);
    *entry = (struct zt_table_erasure){.erasure = copy_erasure(arena, erasure)};
    return entry;
}

struct zt_table_erasure *zt_table_find_erasure(const struct zt_table *table, const char *id)
{
    for (size_t i = 0; i < table->erasure_count; i++) {
        if (strcmp(table->erasures[i].erasure.id, id) == 0) {
            return &table->erasures[i];
        }
    }
    return NULL;
}

bool zt_table_has_erased_all(const struct zt_table *table)
{
    for (size_t i = 0; i < table->erasure_count; i++) {
        if (!table->erasures[i].is_done) {
            return false;
        }
    }
    return true;
}

bool zt_fail_for_erasure(const struct zt_table *table, struct zt_error *err)
{
    return ZT_FAIL(err, ZT_INCOMPLETE,
                   "an erasure is yet to be applied to %s.%s: `ziptail run` does that, once it has "
                   "read the log that far",
                   table->database, table->name);
}

struct zt_erased_keys {
    EVP_MD_CTX *digest;
    struct zt_buf subject; /* the salt, and the values so far */
    size_t salt_size;
    struct zt_buf hashes;
    bool is_sorted;
};

struct zt_erased_keys *zt_erased_keys_new(const char *erasure_id, const char *hashes)
{
    struct zt_erased_keys *keys = zt_alloc(1, sizeof *keys);
    keys->digest = EVP_MD_CTX_new();
    zt_buf_add_text(&keys->subject, erasure_id);
    keys->salt_size = keys->subject.size;
    zt_buf_reserve(&keys->hashes, HASH_BYTES);
    if (!keys->digest || !EVP_DigestInit_ex(keys->digest, EVP_sha256(), NULL) ||
        !zt_buf_add_unhex(&keys->hashes, zt_bytes_text(hashes))) {
        abort();
    }
    return keys;
}

void zt_erased_keys_free(struct zt_erased_keys **keys)
{
    if (*keys) {
        EVP_MD_CTX_free((*keys)->digest);
        zt_buf_free(&(*keys)->subject);
        zt_buf_free(&(*keys)->hashes);
        free(*keys);
    }
}

void zt_erased_keys_feed(struct zt_erased_keys *keys, const struct zt_value *value)
{
    enum zt_value_kind kind = value->kind;
    zt_buf_add_byte(&keys->subject, (uint8_t)kind);
    if (kind == ZT_VALUE_BYTES || kind == ZT_VALUE_DECIMAL || kind == ZT_VALUE_JSON) {
        zt_write_sized(&keys->subject, value->bytes);
    } else if (kind != ZT_VALUE_NULL && kind != ZT_VALUE_INVALID_ENUM) {
        zt_write_varint(&keys->subject, value->number);
    }
}

/* One context for all: OpenSSL's one-shot call looks the algorithm up each time. */
static void finish(struct zt_erased_keys *keys, uint8_t hash[EVP_MAX_MD_SIZE])
{
    if (!EVP_DigestInit_ex(keys->digest, NULL, NULL) ||
        !EVP_DigestUpdate(keys->digest, keys->subject.data, keys->subject.size) ||
        !EVP_DigestFinal_ex(keys->digest, hash, NULL)) {
        abort();
    }
    keys->subject.size = keys->salt_size;
}

static int compare_hashes(const void *a, const void *b)
{
    return memcmp(a, b, HASH_BYTES);
}

void zt_erased_keys_add(struct zt_erased_keys *keys)
{
    uint8_t hash[EVP_MAX_MD_SIZE];
    struct zt_buf *hashes = &keys->hashes;
    finish(keys, hash);
    if (hashes->size == 0 || compare_hashes(hash, hashes->data + hashes->size - HASH_BYTES) != 0) {
        zt_buf_add(hashes, hash, HASH_BYTES);
        keys->is_sorted = false;
    }
}

static void sort(struct zt_erased_keys *keys)
{
    if (!keys->is_sorted) {
        qsort(keys->hashes.data, keys->hashes.size / HASH_BYTES, HASH_BYTES, compare_hashes);
        keys->is_sorted = true;
    }
}

bool zt_erased_keys_has(struct zt_erased_keys *keys)
{
    uint8_t hash[EVP_MAX_MD_SIZE];
    finish(keys, hash);
    sort(keys);
    return bsearch(hash, keys->hashes.data, keys->hashes.size / HASH_BYTES, HASH_BYTES,
                   compare_hashes);
}

const char *zt_erased_keys_text(struct zt_erased_keys *keys, struct zt_arena *arena)
{
    ZT_LOCAL_BUF(text);
    sort(keys);
    zt_buf_add_hex(&text, zt_buf_bytes(&keys->hashes));
    return zt_arena_text(arena, zt_buf_text(&text));
}
