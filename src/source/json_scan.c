/* The text of a scalar leaves at most one other type possible, so the server is asked one
 * yes-or-no question about each such scalar. */
#include "source/json_scan.h"

#include "base/text.h"
#include "model/json/document.h"
#include "model/json/opaque.h"
#include "model/json/parse.h"
#include "model/json/print.h"
#include "sql/quote.h"

/* Before this version, a whole DOUBLE below the limit prints as an integer. */
#define POINT_ZERO_VERSION 80004
#define WHOLE_DOUBLE_LIMIT UINT64_C(1000000000000000)

#define STATEMENT_SIZE (256 * ZT_KIB)
#define STATEMENT_SELECTS 32

struct question {
    size_t doubt;
    size_t offset; /* of the scalar in its document */
    enum zt_json_kind other_kind;
    bool is_other;
};

struct inquiry {
    struct zt_sql *sql;
    struct zt_bytes table;
    const struct zt_json_doubt *doubts;
    size_t current;
    struct zt_buf path, statement, scratch;
    size_t selects;
    bool is_in_select;
    size_t wildcards; /* in the path */
    struct zt_arena arena;
    struct question *questions;
    size_t question_count;
};

/* In a pattern, 0 stands for any digit. */
static bool has_shape(struct zt_bytes text, const char *pattern)
{
    bool matches = text.size == strlen(pattern);
    for (size_t i = 0; matches && i < text.size; i++) {
        matches = pattern[i] == '0' ? text.data[i] >= '0' && text.data[i] <= '9'
                                    : text.data[i] == (uint8_t)pattern[i];
    }
    return matches;
}

static enum zt_json_kind other_kind_of_string(struct zt_bytes text)
{
    struct zt_reader in = zt_reader_of(text);
    if (zt_read_if(&in, ZT_JSON_OPAQUE_PREFIX)) {
        return ZT_JSON_OPAQUE;
    }
    zt_read_if(&in, "-");
    if (zt_read_digits(&in).size > 0 && has_shape(zt_read_rest(&in), ":00:00.000000")) {
        return ZT_JSON_TIME;
    }
    return has_shape(text, "0000-00-00")                   ? ZT_JSON_DATE
           : has_shape(text, "0000-00-00 00:00:00.000000") ? ZT_JSON_DATETIME
                                                           : ZT_JSON_STRING;
}

/* What else would print as this token does; its own kind if nothing would. */
static enum zt_json_kind other_kind(const struct zt_json_token *token,
                                    const struct zt_server *server, struct zt_buf *scratch)
{
    switch (token->kind) {
    case ZT_JSON_STRING:
        return other_kind_of_string(token->text);
    case ZT_JSON_DOUBLE:
        scratch->size = 0;
        zt_json_print_double(scratch, token->real);
        return memchr(scratch->data, 'e', scratch->size) ? token->kind : ZT_JSON_DECIMAL;
    case ZT_JSON_UNSIGNED:
    case ZT_JSON_NEGATIVE:
        return server->version < POINT_ZERO_VERSION && token->magnitude < WHOLE_DOUBLE_LIMIT
                   ? ZT_JSON_DOUBLE
                   : token->kind;
    default:
        return token->kind;
    }
}

bool zt_json_scan_text(const struct zt_server *server, struct zt_buf *document,
                       struct zt_bytes text, bool *is_sure, struct zt_error *err)
{
    size_t start = document->size;
    if (!zt_json_parse(document, text, err)) {
        return false;
    }
    ZT_LOCAL_BUF(scratch);
    struct zt_reader in = zt_reader_of(zt_bytes_of(document->data + start, document->size - start));
    for (*is_sure = true; *is_sure && in.left > 0;) {
        struct zt_json_token token = zt_json_read(&in);
        *is_sure = other_kind(&token, server, &scratch) == token.kind;
    }
    return true;
}

/* A row is the number of a question, and a digit for it and for each of the next. The digits are
 * NULL if the document has changed its shape meanwhile. */
static bool take_answers(void *context, const struct zt_bytes *cells, struct zt_error *err)
{
    struct inquiry *inquiry = context;
    uint64_t first = 0;
    if (!zt_text_to_number(cells[0], &first) || first > inquiry->question_count ||
        cells[1].size > inquiry->question_count - first) {
        return ZT_FAIL(err, ZT_FAILED, "the source gave more JSON types than it was asked for");
    }
    for (size_t i = 0; i < cells[1].size; i++) {
        inquiry->questions[first + i].is_other = cells[1].data[i] == '1';
    }
    return true;
}

static void end_select(struct inquiry *inquiry)
{
    if (inquiry->is_in_select) {
        zt_buf_add_text(&inquiry->statement, ") FROM ");
        zt_buf_add_bytes(&inquiry->statement, inquiry->table);
        zt_buf_add_text(&inquiry->statement, " WHERE ");
        zt_buf_add_bytes(&inquiry->statement, inquiry->doubts[inquiry->current].where);
        inquiry->is_in_select = false;
    }
}

static bool send_statement(struct inquiry *inquiry, struct zt_error *err)
{
    end_select(inquiry);
    bool ok =
        inquiry->selects == 0 || zt_sql_each_row(inquiry->sql, zt_buf_bytes(&inquiry->statement),
                                                 take_answers, inquiry, err);
    inquiry->statement.size = inquiry->selects = 0;
    return ok;
}

static const char *condition_for(enum zt_json_kind kind)
{
    switch (kind) {
    case ZT_JSON_DOUBLE:
        return "='DOUBLE'";
    case ZT_JSON_DECIMAL:
        return "='DECIMAL'";
    case ZT_JSON_DATE:
        return "='DATE'";
    case ZT_JSON_TIME:
        return "='TIME'";
    case ZT_JSON_DATETIME:
        return " IN('DATETIME','TIMESTAMP')";
    default:
        return "<>'STRING'";
    }
}

/* About the scalar at the current path. */
static bool ask(struct inquiry *inquiry, size_t offset, enum zt_json_kind kind,
                struct zt_error *err)
{
    struct zt_buf *statement = &inquiry->statement;
    if (inquiry->is_in_select) {
        zt_buf_add_byte(statement, ',');
    } else {
        zt_sql_format(statement, "%sSELECT %U, CONCAT(", inquiry->selects++ ? " UNION ALL " : "",
                      (uint64_t)inquiry->question_count);
        inquiry->is_in_select = true;
    }
    zt_buf_add_text(statement, inquiry->wildcards ? "JSON_TYPE(JSON_EXTRACT(" : "JSON_TYPE(");
    zt_buf_add_bytes(statement, inquiry->doubts[inquiry->current].column);
    zt_buf_add_text(statement, "->");
    zt_sql_add_string(statement, zt_buf_bytes(&inquiry->path));
    zt_sql_format(statement, "%s)%s", inquiry->wildcards ? ",'$[0]')" : "", condition_for(kind));
    *ZT_APPEND(&inquiry->arena, inquiry->questions, inquiry->question_count) =
        (struct question){inquiry->current, offset, kind, false};
    return statement->size < STATEMENT_SIZE || send_statement(inquiry, err);
}

static bool ask_about_value(struct inquiry *inquiry, struct zt_reader *in, struct zt_error *err)
{
    size_t offset = inquiry->doubts[inquiry->current].document->size - in->left;
    struct zt_json_token token = zt_json_read(in);
    if (token.kind != ZT_JSON_ARRAY && token.kind != ZT_JSON_OBJECT) {
        enum zt_json_kind kind = other_kind(&token, zt_sql_server(inquiry->sql), &inquiry->scratch);
        return kind == token.kind || ask(inquiry, offset, kind, err);
    }
    struct zt_buf *path = &inquiry->path;
    size_t parent_size = path->size;
    for (uint64_t index = 0; zt_json_has_more(in); index++) {
        path->size = parent_size;
        bool is_wildcard = false;
        if (token.kind == ZT_JSON_OBJECT) {
            /* MySQL 5.7 has no path to the empty key, but that one is the first match of all. */
            struct zt_bytes key = zt_json_read(in).text;
            is_wildcard = key.size == 0;
            zt_buf_add_text(path, is_wildcard ? ".*" : ".");
            if (!is_wildcard) {
                zt_json_print_string(path, key);
            }
        } else {
            zt_sql_format(path, "[%U]", index);
        }
        inquiry->wildcards += is_wildcard;
        if (!ask_about_value(inquiry, in, err)) {
            return false;
        }
        inquiry->wildcards -= is_wildcard;
    }
    zt_json_read(in);
    return true;
}

static bool ask_about_document(struct inquiry *inquiry, struct zt_error *err)
{
    const struct zt_json_doubt *doubt = &inquiry->doubts[inquiry->current];
    doubt->document->size = 0;
    if (!zt_json_parse(doubt->document, doubt->text, err)) {
        return false;
    }
    struct zt_reader in = zt_reader_of(zt_buf_bytes(doubt->document));
    zt_buf_set(&inquiry->path, zt_bytes_text("$"));
    if (!ask_about_value(inquiry, &in, err)) {
        return false;
    }
    end_select(inquiry);
    return inquiry->selects < STATEMENT_SELECTS || send_statement(inquiry, err);
}

static void put_as(struct zt_buf *out, const struct zt_json_token *token, enum zt_json_kind kind,
                   struct zt_buf *scratch)
{
    if (kind == ZT_JSON_DOUBLE) {
        double magnitude = (double)token->magnitude;
        zt_json_put_double(out, token->kind == ZT_JSON_NEGATIVE ? -magnitude : magnitude);
    } else if (kind == ZT_JSON_DECIMAL) {
        scratch->size = 0;
        zt_json_print_double(scratch, token->real);
        zt_json_put_text(out, kind, zt_buf_bytes(scratch));
    } else {
        zt_json_put_text(out, kind, token->text);
    }
}

static void apply_answers(struct inquiry *inquiry)
{
    ZT_LOCAL_BUF(exact);
    for (size_t next = 0; next < inquiry->question_count;) {
        size_t doubt = inquiry->questions[next].doubt;
        struct zt_buf *document = inquiry->doubts[doubt].document;
        struct zt_reader in = zt_reader_of(zt_buf_bytes(document));
        exact.size = 0;
        for (; next < inquiry->question_count && inquiry->questions[next].doubt == doubt; next++) {
            const struct question *question = &inquiry->questions[next];
            if (question->is_other) {
                size_t copied = document->size - in.left;
                zt_buf_add_bytes(&exact, zt_read_bytes(&in, question->offset - copied));
                struct zt_json_token token = zt_json_read(&in);
                put_as(&exact, &token, question->other_kind, &inquiry->scratch);
            }
        }
        zt_buf_add_bytes(&exact, zt_read_rest(&in));
        zt_buf_set(document, zt_buf_bytes(&exact));
    }
}

bool zt_json_scan_exact(struct zt_sql *sql, struct zt_bytes table,
                        const struct zt_json_doubt *doubts, size_t count, struct zt_error *err)
{
    struct inquiry inquiry = {.sql = sql, .table = table, .doubts = doubts};
    bool ok = true;
    for (; ok && inquiry.current < count; inquiry.current++) {
        ok = ask_about_document(&inquiry, err);
    }
    ok = ok && send_statement(&inquiry, err);
    if (ok) {
        apply_answers(&inquiry);
    }
    zt_buf_free(&inquiry.path);
    zt_buf_free(&inquiry.statement);
    zt_buf_free(&inquiry.scratch);
    zt_arena_free(&inquiry.arena);
    return ok;
}
