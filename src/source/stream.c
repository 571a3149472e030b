#include "source/stream.h"

#include <libdeflate.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "source/log_loss.h"
#include "source/refusal.h"
#include "source/resume.h"
#include "sql/dump.h"

/* Ten heartbeats. */
#define SILENCE_SECONDS 10
#define PROOF_BYTES 128
#define CHECKSUM_BYTES 4
/* Time, type and server id: the server edits the rest of a format description. */
#define FORMAT_PROOF_BYTES 9

struct zt_stream {
    const struct zt_source *source;
    struct zt_feed *feed;
    struct zt_decoder *decoder;
    struct zt_resume_plan plan;
    uint32_t server_id;
    struct zt_position position;

    struct zt_log_place here; /* after the last event; its proof is filled in by a mark */
    bool is_in_new_file;
    struct zt_bytes provable; /* of the last event; empty if it is not in the file */
    bool is_skipping;         /* up to the position, from an earlier start */
    bool needs_proof;
    bool is_in_payload;
};

struct zt_stream *zt_stream_open(struct zt_source *source, const struct zt_position *from,
                                 uint32_t server_id, struct zt_error *err)
{
    struct zt_resume_plan plan = {0};
    if (!zt_resume_plan(source, from, &plan, err)) {
        return NULL;
    }
    /* The request has only 32 bits for an offset. */
    uint64_t start = from->place.proof_offset ? from->place.proof_offset : from->place.offset;
    struct zt_dump_request request = {
        .server_id = server_id,
        .after = plan.by_gtids ? &from->gtids : NULL,
        .file = from->place.file,
        .offset = start > UINT32_MAX ? ZT_LOG_FIRST_OFFSET : (uint32_t)start,
    };
    bool has_checksums = false;
    /* Looking for a GTID in a large file can keep the server silent for longer. */
    struct zt_sql *sql = zt_source_connect_again(
        source, plan.by_gtids ? ZT_SOURCE_TIMEOUT_SECONDS : SILENCE_SECONDS, err);
    if (!sql || !zt_dump_start(sql, &request, &has_checksums, err)) {
        zt_sql_close(sql);
        return NULL;
    }
    struct zt_stream *stream = zt_alloc(1, sizeof *stream);
    *stream = (struct zt_stream){
        .source = source,
        .feed = zt_feed_start(sql),
        .decoder = zt_decoder_new(has_checksums),
        .plan = plan,
        .server_id = server_id,
        .here = zt_log_place_at(plan.by_gtids ? "" : from->place.file, request.offset),
        .is_skipping = !plan.by_gtids && request.offset < from->place.offset,
        .needs_proof = !plan.by_gtids && from->place.proof_offset != 0,
    };
    zt_position_copy(&stream->position, from);
    if (plan.by_gtids) {
        stream->position.server[0] = '\0';
        stream->position.place = (struct zt_log_place){0};
    }
    return stream;
}

void zt_stream_close(struct zt_stream *stream)
{
    if (stream) {
        zt_feed_stop(stream->feed);
        zt_decoder_free(stream->decoder);
        zt_position_free(&stream->position);
        free(stream);
    }
}

const struct zt_position *zt_stream_position(const struct zt_stream *stream)
{
    return &stream->position;
}

static uint32_t proof_of(struct zt_bytes provable)
{
    return libdeflate_crc32(0, provable.data, provable.size);
}

void zt_stream_mark(struct zt_stream *stream, const struct zt_gtid *gtid)
{
    struct zt_position *position = &stream->position;
    if (gtid && position->has_gtids && gtid->number == 0) {
        position->has_gtids = false;
        zt_gtid_set_free(&position->gtids);
    } else if (gtid && position->has_gtids) {
        zt_gtid_set_insert(&position->gtids, gtid);
    }
    if (stream->provable.size > 0) {
        if (stream->is_in_new_file) {
            memcpy(position->place.file, stream->here.file, sizeof position->place.file);
            stream->is_in_new_file = false;
        }
        position->place.proof_offset = stream->here.proof_offset;
        position->place.proof_hash = proof_of(stream->provable);
    } else if (stream->is_in_new_file) {
        return; /* a place needs an event of its file as proof */
    }
    position->place.offset = stream->here.offset;
    /* Until then, transactions that we already have may lie after the place. */
    if (!position->server[0] && zt_log_place_compare(&position->place, &stream->plan.end) >= 0) {
        snprintf(position->server, sizeof position->server, "%s", stream->source->identity);
    }
}

void zt_stream_adopt_gtids(struct zt_stream *stream, const struct zt_gtid_set *gtids)
{
    zt_gtid_set_copy(&stream->position.gtids, gtids);
    stream->position.has_gtids = true;
}

static bool fail_proof(const struct zt_stream *stream, struct zt_error *err)
{
    const struct zt_log_place *place = &stream->position.place;
    zt_error_set(err, ZT_FAILED,
                 "the source's binlog was reset or replaced: %s no longer holds, before offset "
                 "%llu, what ziptail read there",
                 place->file, (unsigned long long)place->offset);
    return zt_fail_as_lost_log(err, ZT_LOG_DIVERGED);
}

bool zt_stream_reject(const struct zt_stream *stream, struct zt_error *err)
{
    if (stream->needs_proof) {
        return fail_proof(stream, err);
    }
    zt_error_prefix(err, "cannot read the binlog near %s:%llu", stream->here.file,
                    (unsigned long long)stream->here.offset);
    return zt_fail_as_lost_log(err, ZT_LOG_UNREADABLE);
}

static void explain_refusal(const struct zt_stream *stream, struct zt_error *err)
{
    const char *mode =
        stream->source->has_gtids ? "ON" : zt_source_variable(stream->source, "gtid_mode");
    zt_explain_refusal(err, stream->server_id, stream->plan.by_gtids ? "" : mode);
    /* In a log that is not ours, our offset lies inside some event. */
    if (stream->needs_proof && zt_log_loss_of(err) == ZT_LOG_UNREADABLE) {
        fail_proof(stream, err);
    }
}

static void warn_of_unknown(const struct zt_stream *stream, const struct zt_event *event)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT; /* the log is read again and again */
    if (!atomic_flag_test_and_set(&has_warned)) {
        zt_log_warning(
            "the binlog has an event of the unknown type %u near %s:%llu; ziptail passes "
            "over it, and over all others that the source marks as ignorable",
            event->type, stream->here.file, (unsigned long long)stream->here.offset);
    }
}

/* Events carry only the low 32 bits of an offset. */
static void move_to(struct zt_stream *stream, uint32_t low_bits)
{
    stream->here.offset += (uint32_t)(low_bits - (uint32_t)stream->here.offset);
}

static void follow_place(struct zt_stream *stream, const struct zt_event *event,
                         struct zt_bytes raw)
{
    struct zt_log_place *here = &stream->here;
    stream->provable.size = 0;
    bool names_file = event->kind == ZT_EVENT_ROTATE || event->kind == ZT_EVENT_HEARTBEAT;
    struct zt_bytes file = names_file ? event->place.file : (struct zt_bytes){0};
    bool is_this_file = !names_file || zt_bytes_equal(file, zt_bytes_text(here->file));
    if (event->kind == ZT_EVENT_ROTATE) {
        if (!is_this_file) {
            snprintf(here->file, sizeof here->file, "%.*s", (int)file.size, file.data);
            here->offset = event->place.offset;
            stream->is_in_new_file = true;
        }
        return;
    }
    if (event->is_artificial) {
        /* These tell how far the server has skipped transactions that we have. */
        uint32_t skipped_to = names_file ? (uint32_t)event->place.offset : event->end_offset;
        if (stream->plan.by_gtids && is_this_file && skipped_to != 0 &&
            (int32_t)(skipped_to - (uint32_t)here->offset) > 0) {
            move_to(stream, skipped_to);
        }
        return;
    }
    /* Newer MariaDB leaves the offset out inside a transaction. */
    move_to(stream, event->end_offset ? event->end_offset : (uint32_t)(here->offset + raw.size));
    here->proof_offset = here->offset - raw.size;
    /* A CRC over an event and its own CRC would be the same for all. */
    stream->provable = zt_bytes_of(raw.data, event->kind == ZT_EVENT_FORMAT
                                                 ? FORMAT_PROOF_BYTES
                                                 : ZT_MIN(raw.size - CHECKSUM_BYTES, PROOF_BYTES));
}

/* Passes over an event before the position, and checks the one that proves it. */
static bool skip(struct zt_stream *stream, struct zt_error *err)
{
    const struct zt_log_place *place = &stream->position.place;
    if (stream->needs_proof && stream->provable.size > 0 &&
        stream->here.proof_offset == place->proof_offset) {
        stream->needs_proof = proof_of(stream->provable) != place->proof_hash;
    }
    if (stream->is_in_new_file || stream->here.offset > place->offset ||
        (stream->needs_proof && stream->here.offset > place->proof_offset)) {
        return fail_proof(stream, err);
    }
    stream->is_skipping = stream->here.offset < place->offset;
    return true;
}

static enum zt_read next_outer(struct zt_stream *stream, struct zt_event *event,
                               struct zt_error *err)
{
    for (;;) {
        struct zt_bytes raw;
        enum zt_read read = zt_feed_next(stream->feed, &raw, err);
        if (read == ZT_READ_ERROR) {
            explain_refusal(stream, err);
        } else if (read == ZT_READ_END && stream->server_id != 0) {
            zt_error_set(err, ZT_UNREACHABLE, "the source has stopped sending its log");
            read = ZT_READ_ERROR;
        }
        if (read != ZT_READ_ITEM) {
            return read;
        }
        if (!zt_decoder_read(stream->decoder, raw, event, err)) {
            zt_stream_reject(stream, err);
            return ZT_READ_ERROR;
        }
        follow_place(stream, event, raw);
        if (!stream->is_skipping) {
            return ZT_READ_ITEM;
        }
        if (!skip(stream, err)) {
            return ZT_READ_ERROR;
        }
    }
}

static enum zt_read next_event(struct zt_stream *stream, struct zt_event *event,
                               struct zt_error *err)
{
    for (;;) {
        if (stream->is_in_payload) {
            enum zt_step step = zt_decoder_next_inner(stream->decoder, event, err);
            if (step == ZT_STEP_ITEM) {
                return ZT_READ_ITEM;
            }
            if (step == ZT_STEP_ERROR) {
                zt_stream_reject(stream, err);
                return ZT_READ_ERROR;
            }
        }
        enum zt_read read = next_outer(stream, event, err);
        stream->is_in_payload = read == ZT_READ_ITEM && event->kind == ZT_EVENT_PAYLOAD;
        if (!stream->is_in_payload) {
            return read;
        }
    }
}

enum zt_read zt_stream_next(struct zt_stream *stream, struct zt_event *event, struct zt_error *err)
{
    enum zt_read read = next_event(stream, event, err);
    if (read == ZT_READ_ITEM && event->is_unknown) {
        warn_of_unknown(stream, event);
    }
    return read;
}

bool zt_stream_is_proven(const struct zt_stream *stream)
{
    return !stream->is_skipping && stream->position.place.file[0];
}
