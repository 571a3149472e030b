/* Each operation goes to a scratch store, under its new key, its step in time and its old key. So
 * it comes back beside those of the other old chains that have had the new key, oldest first. */
#include "reconcile/refile.h"

#include "base/log.h"
#include "base/stop.h"
#include "base/wire.h"
#include "model/key.h"
#include "store/scratch.h"
#include "zipper/chain.h"

#define SIGN_BIT (UINT64_C(1) << 63)
#define STEP_BYTES 9
#define SIZE_BYTES 4

/* An import's sequences run key by key, so its operations are ordered by their times. */
enum era {
    IMPORTED,
    CAPTURED,
};

struct place {
    struct zt_bytes key, step, old_key;
};

struct held {
    bool is_present;
    struct zt_operation operation;
    struct zt_buf row; /* and what it carries */
};

struct refiler {
    const struct zt_refile *job;
    struct zt_misfit *misfit;
    struct zt_scratch scratch;
    struct zt_buf name;
    uint64_t first_import; /* the lowest sequence of those */
    uint64_t count;

    /* Of the old chain that is being split: */
    struct zt_chain chain;
    struct zt_buf last_key, next_key;

    /* Of the new chain that is being joined: */
    struct zt_buf key, step;
    struct zt_buf owner; /* the old key of its live row; empty if there is none */
    uint64_t next_sequence;
    /* And of its present step: */
    struct held opening, ending;
    struct zt_buf opener;
    bool has_owner_left;
};

static bool note_misfit(struct refiler *refiler, const struct zt_column *column,
                        const struct zt_operation *operation)
{
    *refiler->misfit = (struct zt_misfit){true, column, zt_moment_instant(operation->time)};
    return false;
}

static bool send(struct refiler *refiler, struct zt_bytes key, struct zt_bytes old_key,
                 const struct zt_operation *operation, struct zt_error *err)
{
    struct zt_buf *name = &refiler->name;
    bool is_imported = operation->origin == ZT_ORIGIN_IMPORT;
    zt_buf_set(name, key);
    zt_buf_add_byte(name, is_imported ? IMPORTED : CAPTURED);
    zt_write_be(name,
                is_imported ? (uint64_t)zt_moment_instant(operation->time) ^ SIGN_BIT
                            : operation->sequence,
                STEP_BYTES - 1);
    zt_buf_add_bytes(name, old_key);
    zt_write_be(name, key.size, SIZE_BYTES);
    if (is_imported) {
        refiler->first_import = ZT_MIN(refiler->first_import, operation->sequence);
    }
    return zt_writer_put_loaded(refiler->scratch.writer, refiler->scratch.table, zt_buf_bytes(name),
                                operation, err);
}

static struct place read_place(struct zt_bytes name)
{
    struct zt_reader tail =
        zt_reader_of(zt_bytes_of(name.data + name.size - SIZE_BYTES, SIZE_BYTES));
    struct zt_reader in = zt_reader_of(zt_bytes_of(name.data, name.size - SIZE_BYTES));
    struct place place;
    place.key = zt_read_bytes(&in, zt_read_be(&tail, SIZE_BYTES));
    place.step = zt_read_bytes(&in, STEP_BYTES);
    place.old_key = zt_read_rest(&in);
    return place;
}

static bool split_operation(struct refiler *refiler, struct zt_bytes old_key,
                            struct zt_operation operation, struct zt_error *err)
{
    const struct zt_schema *schema = &refiler->job->table->schemas[operation.schema];
    bool was_live = refiler->chain.live.image.is_present;
    struct zt_link link;
    bool counts = zt_chain_judge(&refiler->chain, &operation, &link);
    if (counts) {
        zt_chain_add(&refiler->chain, &link);
    }
    struct zt_bytes last_key = zt_buf_bytes(&refiler->last_key);
    if (operation.kind == ZT_OP_CLOSE) {
        return !was_live || send(refiler, last_key, old_key, &operation, err);
    }
    const struct zt_column *lacking =
        zt_key_of_earlier_row(&refiler->next_key, refiler->job->schema, schema, operation.row);
    if (lacking) {
        return !counts || note_misfit(refiler, lacking, &operation);
    }
    struct zt_bytes key = zt_buf_bytes(&refiler->next_key);
    bool moves = !zt_bytes_equal(key, last_key);
    bool is_fill = operation.sequence > 0 && operation.sequence == schema->fill_sequence;
    if (was_live && !moves && is_fill) {
        return true; /* cursors make it up again */
    }
    /* Readers keep a chain from running backwards, and the next chain knows nothing of this one. */
    if (moves && operation.sequence > 0 &&
        zt_moment_instant(operation.time) < refiler->chain.time) {
        operation.time = (struct zt_moment){refiler->chain.time, false};
    }
    struct zt_operation close = operation;
    close.kind = ZT_OP_CLOSE;
    close.row = close.carried = (struct zt_bytes){0};
    bool ok = (!was_live || !moves || send(refiler, last_key, old_key, &close, err)) &&
              send(refiler, key, old_key, &operation, err);
    zt_buf_swap(&refiler->last_key, &refiler->next_key);
    return ok;
}

static bool go_on(struct refiler *refiler, const char *activity, struct zt_error *err)
{
    if (++refiler->count % 1024 != 0) {
        return true;
    }
    zt_log_progress("refiling %s.%s: %llu operations %s", refiler->job->table->database,
                    refiler->job->table->name, (unsigned long long)refiler->count, activity);
    return zt_keep_going(err);
}

static bool split_chain(struct refiler *refiler, struct zt_cursor *cursor, struct zt_bytes old_key,
                        struct zt_error *err)
{
    struct zt_operation operation;
    enum zt_step step;
    zt_chain_reset(&refiler->chain);
    while ((step = zt_cursor_next(cursor, &operation, err)) == ZT_STEP_ITEM &&
           split_operation(refiler, old_key, operation, err) && go_on(refiler, "read", err)) {
    }
    return step == ZT_STEP_END;
}

static bool split(struct refiler *refiler, struct zt_error *err)
{
    struct zt_cursor *cursor = zt_cursor_open(refiler->job->view, refiler->job->table);
    struct zt_bytes old_key;
    enum zt_step step;
    while ((step = zt_cursor_next_key(cursor, &old_key, err)) == ZT_STEP_ITEM &&
           split_chain(refiler, cursor, old_key, err)) {
    }
    zt_cursor_close(cursor);
    return step == ZT_STEP_END;
}

static void hold(struct held *held, const struct zt_operation *operation)
{
    zt_buf_set(&held->row, operation->row);
    zt_buf_add_bytes(&held->row, operation->carried);
    struct zt_reader in = zt_reader_of(zt_buf_bytes(&held->row));
    held->is_present = true;
    held->operation = *operation;
    held->operation.row = zt_read_bytes(&in, operation->row.size);
    held->operation.carried = zt_read_rest(&in);
}

/* Writes the state that the step leaves the new key in. */
static bool end_step(struct refiler *refiler, struct zt_error *err)
{
    bool is_taken = refiler->owner.size > 0 && !refiler->has_owner_left;
    bool opens = refiler->opening.is_present;
    bool ends = refiler->ending.is_present && !is_taken;
    struct zt_operation *operation = &(opens ? &refiler->opening : &refiler->ending)->operation;
    refiler->opening.is_present = refiler->ending.is_present = refiler->has_owner_left = false;
    if (!opens && !ends) {
        return true;
    }
    struct zt_reader step = zt_reader_of(zt_buf_bytes(&refiler->step));
    operation->sequence = zt_read_byte(&step) == IMPORTED
                              ? ZT_MAX(refiler->next_sequence, refiler->first_import)
                              : zt_read_be(&step, STEP_BYTES - 1);
    if (is_taken || operation->sequence < refiler->next_sequence) {
        return note_misfit(refiler, NULL, operation);
    }
    refiler->next_sequence = operation->sequence + 1;
    refiler->owner.size = 0;
    if (operation->kind == ZT_OP_OPEN) {
        zt_buf_swap(&refiler->owner, &refiler->opener);
    }
    return zt_refiling_put(refiler->job->out, zt_buf_bytes(&refiler->key), operation, err);
}

static bool join_operation(struct refiler *refiler, struct place place,
                           const struct zt_operation *operation, struct zt_error *err)
{
    bool is_same_key = zt_bytes_equal(place.key, zt_buf_bytes(&refiler->key));
    if (!is_same_key || !zt_bytes_equal(place.step, zt_buf_bytes(&refiler->step))) {
        if (!end_step(refiler, err)) {
            return false;
        }
        zt_buf_set(&refiler->step, place.step);
    }
    if (!is_same_key) {
        zt_buf_set(&refiler->key, place.key);
        refiler->owner.size = 0;
        refiler->next_sequence = 0;
    }
    refiler->has_owner_left |= zt_bytes_equal(place.old_key, zt_buf_bytes(&refiler->owner));
    if (operation->kind == ZT_OP_OPEN || operation->kind == ZT_OP_LOADED_DELETED) {
        if (refiler->opening.is_present) {
            return note_misfit(refiler, NULL, operation);
        }
        hold(&refiler->opening, operation);
        zt_buf_set(&refiler->opener, place.old_key);
    } else if (!refiler->ending.is_present || operation->kind == ZT_OP_SOFT_DELETE) {
        hold(&refiler->ending, operation);
    }
    return true;
}

static bool join(struct refiler *refiler, struct zt_error *err)
{
    struct zt_bytes name;
    struct zt_operation operation;
    enum zt_step step;
    refiler->count = 0;
    while ((step = zt_scratch_next_key(&refiler->scratch, &name, err)) == ZT_STEP_ITEM) {
        if (zt_cursor_next(refiler->scratch.cursor, &operation, err) != ZT_STEP_ITEM ||
            !join_operation(refiler, read_place(name), &operation, err) ||
            !go_on(refiler, "written", err)) {
            return false;
        }
    }
    return step == ZT_STEP_END && end_step(refiler, err);
}

bool zt_refile_chains(const struct zt_refile *refile, struct zt_misfit *misfit,
                      struct zt_error *err)
{
    struct refiler refiler = {.job = refile, .misfit = misfit, .first_import = UINT64_MAX};
    *misfit = (struct zt_misfit){0};
    zt_chain_init(&refiler.chain, refile->table, NULL, INT64_MAX);
    bool ok = zt_scratch_open(&refiler.scratch, refile->folder, err) && split(&refiler, err) &&
              join(&refiler, err);
    zt_scratch_close(&refiler.scratch);
    zt_chain_free(&refiler.chain);
    struct zt_buf *buffers[] = {&refiler.name,   &refiler.last_key,    &refiler.next_key,
                                &refiler.key,    &refiler.step,        &refiler.owner,
                                &refiler.opener, &refiler.opening.row, &refiler.ending.row};
    for (size_t i = 0; i < ZT_COUNT(buffers); i++) {
        zt_buf_free(buffers[i]);
    }
    return ok || misfit->is_found;
}
