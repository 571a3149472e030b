/* The two sides order keys differently, so rows are not matched one to one. Each row's SHA-256 is
 * added to its key's bucket for the store, and subtracted for the target. A second pass does the
 * same key by key, within the buckets that did not come to zero. */
#include "target/verify.h"

#include "model/value_text.h"
#include "sql/codes.h"
#include "target/balance.h"
#include "target/digest.h"
#include "target/loss.h"
#include "target/readback.h"
#include "target/ties.h"
#include "target/union.h"

#define BUCKETS 65536
#define MOST_EXAMINED_ROWS 200000
#define MOST_NAMED_KEYS 100
#define FIX "; run `ziptail export`"

struct bucket {
    struct zt_balance balance;
    uint64_t row_count;
    bool is_examined;
};

struct examined_key {
    struct zt_balance balance;
    const char *text;
    struct examined_key *next;
};

struct verifier {
    struct zt_job *job;
    struct zt_arena *arena; /* the verdict's */
    struct zt_target_verdict *verdict;
    struct zt_index ties;
    struct bucket *buckets;
    bool is_second_pass, is_target;
    struct zt_index keys;
    struct examined_key *first_key, **last_key;
    struct zt_buf key, row;
};

static const char *key_text(struct zt_job *job, const struct zt_target_row *row)
{
    ZT_LOCAL_BUF(out);
    for (size_t i = 0; i < job->shape.key_count; i++) {
        zt_buf_add_text(&out, i ? ", " : "");
        zt_value_add_labelled(&out, &row->form->columns[job->shape.key[i]],
                              &row->values[job->shape.key[i]]);
    }
    return zt_arena_text(&job->arena, zt_buf_text(&out));
}

static struct zt_balance *balance_of_key(struct verifier *verifier, const struct zt_target_row *row)
{
    ZT_LOCAL_ARENA(arena);
    const char *id = zt_digest_text(&arena, &verifier->key);
    struct examined_key *key = zt_index_get(&verifier->keys, id);
    if (!key) {
        key = zt_arena_alloc(&verifier->job->arena, 1, sizeof *key);
        key->text = key_text(verifier->job, row);
        zt_index_put(&verifier->keys, id, key);
        *verifier->last_key = key;
        verifier->last_key = &key->next;
    }
    return &key->balance;
}

/* FNV-1a: it only has to spread the keys. */
static size_t bucket_of(const struct zt_buf *key)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < key->size; i++) {
        hash = (hash ^ key->data[i]) * 16777619U;
    }
    return (hash ^ hash >> 16) % BUCKETS;
}

static bool take_row(void *context, const struct zt_target_row *row, struct zt_error *err)
{
    struct verifier *verifier = context;
    if (!verifier->is_target && !zt_job_advance(verifier->job, false, 0, err)) {
        return false;
    }
    const struct zt_shape *shape = &verifier->job->shape;
    const struct zt_server *server = zt_sql_server(verifier->job->target->sql);
    const struct zt_column *columns = row->form->columns;
    verifier->key.size = 0;
    for (size_t i = 0; i < shape->key_count; i++) {
        zt_readback_add_comparable(&verifier->key, server, &columns[shape->key[i]],
                                   &row->values[shape->key[i]]);
    }
    struct bucket *bucket = &verifier->buckets[bucket_of(&verifier->key)];
    if ((verifier->is_second_pass && !bucket->is_examined) ||
        (!verifier->is_target && zt_tie_of(&verifier->ties, row) == ZT_TIE_HIDDEN)) {
        return true;
    }
    zt_balance_enter(verifier->is_second_pass ? balance_of_key(verifier, row) : &bucket->balance,
                     server, row, verifier->is_target, &verifier->row);
    bucket->row_count++;
    return true;
}

static bool read_both_sides(struct verifier *verifier, struct zt_error *err)
{
    struct zt_job *job = verifier->job;
    struct zt_target_rows rows = {job->view, &job->shape, &job->layout, take_row, verifier};
    verifier->is_target = false;
    bool ok = zt_target_rows_of_all(&rows, job->published.sequence, err);
    verifier->is_target = true;
    for (size_t i = 0; ok && i < job->inventory.count; i++) {
        const struct zt_item *table = &job->inventory.entries[i];
        /* A table that has lost a column counts as empty. */
        ok = !zt_item_is_published(table) ||
             zt_readback(job->target, table, &job->layout.forms[table->place.kind], take_row,
                         verifier, err) ||
             err->sql_code == ZT_SQL_UNKNOWN_COLUMN;
    }
    return ok;
}

static void add_finding(struct verifier *verifier, struct zt_names *list, const char *text)
{
    *ZT_APPEND(verifier->arena, list->items, list->count) = zt_arena_text(verifier->arena, text);
    verifier->verdict->differences++;
}

static bool compare_rows(struct verifier *verifier, struct zt_error *err)
{
    struct zt_target_verdict *verdict = verifier->verdict;
    if (!read_both_sides(verifier, err)) {
        return false;
    }
    uint64_t examined_rows = 0;
    for (size_t i = 0; i < BUCKETS; i++) {
        struct bucket *bucket = &verifier->buckets[i];
        if (zt_balance_is_zero(&bucket->balance)) {
            continue;
        }
        bucket->is_examined = examined_rows < MOST_EXAMINED_ROWS;
        examined_rows += bucket->row_count;
        verdict->differences += !bucket->is_examined; /* at the least */
    }
    verifier->is_second_pass = true;
    if (examined_rows > 0 && !read_both_sides(verifier, err)) {
        return false;
    }
    for (const struct examined_key *key = verifier->first_key; key; key = key->next) {
        if (zt_balance_is_zero(&key->balance)) {
            continue;
        }
        if (verdict->keys.count < MOST_NAMED_KEYS) {
            add_finding(verifier, &verdict->keys, key->text);
        } else {
            verdict->differences++;
        }
    }
    return true;
}

static bool add_fault(struct verifier *verifier, const char *fault)
{
    add_finding(verifier, &verifier->verdict->faults, fault);
    return true;
}

static bool verify(struct verifier *verifier, struct zt_error *err)
{
    struct zt_job *job = verifier->job;
    const struct zt_target_state *published = &job->published;
    if (!zt_loss_check_origins(job, err)) {
        return add_fault(verifier, err->message);
    }
    bool continues = false;
    const char *fault = NULL;
    if (!zt_job_continues(job, &continues, err) || !zt_union_recognize(job, err)) {
        return false;
    }
    if (!continues || published->is_rebuilding || !zt_job_look_back(job)) {
        return add_fault(verifier, "the target holds no finished export of this store" FIX);
    }
    if (!zt_job_plan(job, published->pinned_to, err)) {
        return false;
    }
    if (strcmp(published->form_digest, job->next.form_digest) != 0) {
        return add_fault(
            verifier,
            "its settings have changed, or history was erased, since its last export" FIX);
    }
    if (published->retained_from != job->next.retained_from ||
        published->sequence < job->table->retention.last_pruned) {
        return add_fault(verifier, "`retain` has been applied since its last export" FIX);
    }
    if (strcmp(published->inventory_digest, job->next.inventory_digest) != 0) {
        fault = "its tables are not those of its last export" FIX;
    } else if (!zt_union_probe(job, published, &fault, err)) {
        return false;
    }
    if (fault) {
        add_fault(verifier, fault);
    }
    verifier->buckets = zt_arena_alloc(&job->arena, BUCKETS, sizeof *verifier->buckets);
    zt_ties_index(&verifier->ties, published->ties);
    return compare_rows(verifier, err);
}

bool zt_target_verify(const struct zt_target *target, zt_store_getter *get_store, void *context,
                      struct zt_arena *arena, struct zt_target_verdict *verdict,
                      struct zt_error *err)
{
    *verdict = (struct zt_target_verdict){0};
    struct zt_job job;
    struct verifier verifier = {
        .job = &job, .arena = arena, .verdict = verdict, .last_key = &verifier.first_key};
    bool ok = zt_job_begin(&job, target, get_store, context, err) &&
              (!job.table || verify(&verifier, err));
    zt_index_free(&verifier.ties);
    zt_index_free(&verifier.keys);
    zt_buf_free(&verifier.key);
    zt_buf_free(&verifier.row);
    zt_job_end(&job);
    return ok;
}
