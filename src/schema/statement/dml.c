#include "schema/statement/dml.h"

#include <ctype.h>

#include "base/text.h"
#include "schema/statement/tokens.h"

#define MOST_PARTS 3       /* database.table.column */
#define MOST_REFERENCES 64 /* a server joins 61 tables at most */

static const char NO_ALIAS[] = "SET|WHERE|ON|USING|JOIN|STRAIGHT_JOIN|INNER|CROSS|LEFT|RIGHT|"
                               "NATURAL|USE|FORCE|IGNORE|FOR|ORDER|LIMIT";

struct dotted_name {
    const char *parts[MOST_PARTS];
    size_t count;
};

struct reference {
    struct zt_dml_target name;
    const char *alias; /* or else the table's name */
    bool is_written;
};

struct reader {
    struct zt_arena *arena;
    struct zt_tokens tokens;
    struct reference references[MOST_REFERENCES]; /* derived tables are left out */
    size_t count;
    bool deletes_all;
};

static bool take(struct reader *reader, const char *phrase)
{
    return zt_tokens_take(&reader->tokens, phrase);
}

static bool at(const struct reader *reader, const char *phrase)
{
    return zt_tokens_at(&reader->tokens, phrase);
}

static bool at_end(const struct reader *reader)
{
    return reader->tokens.kind == ZT_TOKEN_END;
}

static bool skip_to(struct reader *reader, const char *phrase)
{
    while (!at_end(reader) && !at(reader, phrase)) {
        zt_tokens_skip(&reader->tokens);
    }
    return !at_end(reader);
}

/* A server writes some statements itself, in UTF-8, and labels them with the client's set. */
static bool is_ambiguous(const struct zt_tokens *tokens)
{
    for (size_t i = 0; i < tokens->text.size; i++) {
        if (!isascii(tokens->text.data[i])) {
            return strncmp(tokens->input->charset, "utf8", strlen("utf8")) != 0;
        }
    }
    return false;
}

static bool take_dotted_name(struct reader *reader, struct dotted_name *name)
{
    name->count = 0;
    do {
        if (name->count == MOST_PARTS || is_ambiguous(&reader->tokens) ||
            !(name->parts[name->count++] = zt_tokens_take_name(&reader->tokens, reader->arena))) {
            return false;
        }
    } while (!take(reader, ". *") && take(reader, "."));
    return true;
}

static bool add_reference(struct reader *reader, const struct dotted_name *name)
{
    struct zt_bytes session = reader->tokens.input->database;
    if (name->count == MOST_PARTS || reader->count == MOST_REFERENCES ||
        (name->count == 1 && session.size == 0)) {
        return false;
    }
    const char *table = name->parts[name->count - 1];
    const char *database =
        name->count > 1 ? name->parts[0] : zt_arena_copy(reader->arena, session.data, session.size);
    reader->references[reader->count++] = (struct reference){{database, table}, table, false};
    return true;
}

static bool take_table(struct reader *reader)
{
    struct dotted_name name;
    return take_dotted_name(reader, &name) && add_reference(reader, &name);
}

/* NULL stands for any. False if none goes by that name. */
static bool mark_written(struct reader *reader, const char *alias)
{
    bool has_found = false;
    for (size_t i = 0; i < reader->count; i++) {
        if (!alias || zt_text_same_name(reader->references[i].alias, alias)) {
            reader->references[i].is_written = has_found = true;
        }
    }
    return has_found;
}

static bool take_aliased_table(struct reader *reader)
{
    if (!take_table(reader)) {
        return false;
    }
    if (take(reader, "PARTITION")) {
        zt_tokens_skip(&reader->tokens);
    }
    if (take(reader, "AS") || !at(reader, NO_ALIAS)) {
        struct reference *last = &reader->references[reader->count - 1];
        const char *alias = zt_tokens_take_name(&reader->tokens, reader->arena);
        last->alias = alias ? alias : last->alias;
    }
    return true;
}

/* Steps over a piece of a join's condition or hints. False where a keyword may be glued to a
 * number, as in 1.0JOIN. */
static bool skip_in_join(struct reader *reader)
{
    struct zt_tokens *tokens = &reader->tokens;
    uint64_t number = 0;
    if (take(reader, "FOR JOIN")) {
        return true;
    }
    if (isdigit(tokens->text.data[0])) {
        bool is_number = zt_text_to_number(tokens->text, &number);
        zt_tokens_next(tokens);
        take(reader, ".");
        return is_number;
    }
    take(reader, ".|@ @|@"); /* what follows is no keyword */
    if (at_end(reader) || !isdigit(tokens->text.data[0])) {
        zt_tokens_skip(tokens);
    }
    return true;
}

/* The joined tables, up to the word `end` or the statement's end. */
static bool take_references(struct reader *reader, const char *end)
{
    static const char derived[] = "( SELECT|( WITH|( VALUES|( TABLE|LATERAL|JSON_TABLE (";
    do {
        while (!at(reader, derived) && take(reader, "(")) {
        }
        if (!at(reader, derived) && !take_aliased_table(reader)) {
            return false;
        }
        while (!at_end(reader) && !at(reader, end) && !at(reader, ",|JOIN|STRAIGHT_JOIN")) {
            if (!skip_in_join(reader)) {
                return false;
            }
        }
    } while (take(reader, ",|JOIN|STRAIGHT_JOIN"));
    return true;
}

static bool read_update(struct reader *reader)
{
    while (take(reader, "LOW_PRIORITY|IGNORE")) {
    }
    if (!take_references(reader, "SET") || !take(reader, "SET")) {
        return false;
    }
    if (reader->count == 1) {
        return mark_written(reader, NULL);
    }
    do {
        struct dotted_name column;
        if (!take_dotted_name(reader, &column) || !take(reader, "=|: =") ||
            !mark_written(reader, column.count > 1 ? column.parts[column.count - 2] : NULL)) {
            return false;
        }
    } while (skip_to(reader, ",") && take(reader, ","));
    return true;
}

static bool read_delete(struct reader *reader)
{
    while (take(reader, "LOW_PRIORITY|QUICK|IGNORE")) {
    }
    bool has_from = take(reader, "FROM");
    struct dotted_name *targets = NULL;
    size_t count = 0;
    do {
        if (count == MOST_REFERENCES ||
            !take_dotted_name(reader, ZT_APPEND(reader->arena, targets, count))) {
            return false;
        }
    } while (take(reader, ","));
    if (!take(reader, has_from ? "USING" : "FROM")) {
        reader->deletes_all = at_end(reader);
        return has_from && count == 1 && add_reference(reader, targets) &&
               mark_written(reader, NULL);
    }
    bool ok = take_references(reader, "WHERE");
    for (size_t i = 0; ok && i < count; i++) {
        ok = mark_written(reader, targets[i].parts[targets[i].count - 1]);
    }
    return ok;
}

static bool read_write(struct reader *reader)
{
    if (take(reader, "WITH") && !skip_to(reader, "UPDATE|DELETE")) {
        return false;
    }
    if (take(reader, "UPDATE")) {
        return read_update(reader);
    }
    if (take(reader, "DELETE")) {
        return read_delete(reader);
    }
    if (take(reader, "INSERT|REPLACE")) {
        while (take(reader, "LOW_PRIORITY|HIGH_PRIORITY|DELAYED|IGNORE|INTO")) {
        }
    } else if (!take(reader, "LOAD DATA|LOAD XML") || !skip_to(reader, "INTO TABLE") ||
               !take(reader, "INTO TABLE")) {
        return false;
    }
    return take_table(reader) && mark_written(reader, NULL);
}

struct zt_dml zt_dml_read(struct zt_arena *arena, const struct zt_statement_input *input)
{
    struct reader reader = {.arena = arena, .tokens = zt_tokens_start(input)};
    if (at(&reader, "SELECT")) {
        return (struct zt_dml){.kind = ZT_DML_CALL};
    }
    if (!read_write(&reader) || reader.tokens.is_broken) {
        return (struct zt_dml){.kind = ZT_DML_UNKNOWN};
    }
    struct zt_dml dml = {.kind = reader.deletes_all ? ZT_DML_DELETE_ALL : ZT_DML_WRITE};
    for (size_t i = 0; i < reader.count; i++) {
        if (reader.references[i].is_written) {
            *ZT_APPEND(arena, dml.targets, dml.target_count) = reader.references[i].name;
        }
    }
    return dml;
}
