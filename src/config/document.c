/* libyaml's own loader has no limit on nesting or aliases, so this builds on its events. */
#include "config/document.h"

#include <yaml.h>

#include "base/index.h"

#define MAX_DEPTH 16
/* A node weighs its text and NODE_WEIGHT more. */
#define MAX_ALIASED (16 * ZT_MIB)
#define NODE_WEIGHT 16
#define QUOTE_IT "put the value in quotes"

struct builder {
    struct zt_config_reader *reader;
    struct zt_bytes text;
    yaml_parser_t parser;
    yaml_event_t event;
    struct zt_index anchors;
    size_t aliased;
};

static size_t event_line(const struct builder *builder)
{
    return builder->event.start_mark.line + 1;
}

static struct zt_node *refuse(struct builder *builder, size_t line, const char *why)
{
    zt_config_problem_at(builder->reader, line, "%s", why);
    return NULL;
}

static struct zt_node *refuse_depth(struct builder *builder, size_t line)
{
    zt_config_problem_at(builder->reader, line,
                         "lists and sections nest more than %d deep, which no setting needs",
                         MAX_DEPTH);
    return NULL;
}

static void report_syntax(struct builder *builder)
{
    const yaml_parser_t *parser = &builder->parser;
    const char *problem = parser->problem ? parser->problem : "it cannot be read";
    if (parser->error == YAML_READER_ERROR) {
        size_t line = 1;
        for (size_t i = 0; i < ZT_MIN(parser->problem_offset, builder->text.size); i++) {
            line += builder->text.data[i] == '\n';
        }
        zt_config_problem_at(builder->reader, line, "not text (%s); save the file as UTF-8",
                             problem);
        return;
    }
    const char *fix = "write each setting as 'key: value', line it up with its neighbours, and "
                      "put a value with special characters in quotes";
    /* What was left open is at fault, more than the place where that was noticed. */
    bool blames_start = parser->context && !strstr(parser->context, "block");
    if (strstr(problem, "tab character")) {
        fix = "indent with spaces";
        blames_start = false;
    } else if (strstr(problem, "cannot start any token")) {
        fix = "indent with spaces, not tabs, and put a value that starts with `, @ or % in quotes";
    } else if (strstr(problem, "escape") || strstr(problem, "hexdecimal")) {
        fix = "put a value with backslashes in single quotes";
    } else if (parser->context && strstr(parser->context, "quoted scalar")) {
        fix = "close the quotes";
    }
    zt_config_problem_at(builder->reader,
                         (blames_start ? parser->context_mark : parser->problem_mark).line + 1,
                         "not valid YAML (%s); %s", problem, fix);
}

static bool advance(struct builder *builder)
{
    yaml_event_delete(&builder->event);
    if (!yaml_parser_parse(&builder->parser, &builder->event)) {
        report_syntax(builder);
        return false;
    }
    return true;
}

static struct zt_node *follow_alias(struct builder *builder, size_t depth)
{
    struct zt_node *node =
        zt_index_get(&builder->anchors, (const char *)builder->event.data.alias.anchor);
    if (!node) {
        return refuse(builder, event_line(builder),
                      "* starts an alias, and no anchor of that name ends before it; if it is "
                      "text, " QUOTE_IT);
    }
    builder->aliased += node->weight;
    if (builder->aliased > MAX_ALIASED) {
        zt_config_problem_at(builder->reader, event_line(builder),
                             "aliases repeat more than %zu MiB in all; use fewer",
                             MAX_ALIASED / ZT_MIB);
        return NULL;
    }
    return depth + node->height > MAX_DEPTH ? refuse_depth(builder, event_line(builder)) : node;
}

static bool spells_null(const char *text)
{
    return !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
}

static struct zt_node *fill_scalar(struct builder *builder, struct zt_node *node)
{
    const yaml_event_t *event = &builder->event;
    size_t size = event->data.scalar.length;
    node->text = zt_arena_copy(builder->reader->arena, event->data.scalar.value, size);
    if (strlen(node->text) != size) {
        return refuse(builder, node->line, "a value has a NUL character; remove it");
    }
    node->is_plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !event->data.scalar.tag;
    node->runs_on = node->is_plain && event->end_mark.line > event->start_mark.line &&
                    !event->data.scalar.anchor;
    node->kind = node->is_plain && spells_null(node->text) ? ZT_NODE_NULL : ZT_NODE_TEXT;
    node->weight += size;
    return node;
}

/* YAML's `<<`: the entries of one section, or of a list of them. */
static bool merge(struct builder *builder, struct zt_node *into, const struct zt_node_entry *merged)
{
    const struct zt_node *value = merged->value;
    bool is_list = value->kind == ZT_NODE_LIST;
    for (size_t i = 0; i < (is_list ? value->count : 1); i++) {
        const struct zt_node *from = is_list ? value->entries[i].value : value;
        if (from->kind != ZT_NODE_SECTION) {
            return refuse(builder, merged->key->line,
                          "'<<' merges sections; give it an alias of one, like *shared");
        }
        for (size_t j = 0; j < from->count; j++) {
            *ZT_APPEND(builder->reader->arena, into->entries, into->count) = from->entries[j];
        }
    }
    return true;
}

static struct zt_node *build(struct builder *builder, size_t depth);

static struct zt_node *build_child(struct builder *builder, struct zt_node *parent, size_t depth)
{
    struct zt_node *child = build(builder, depth + 1);
    if (!child || !advance(builder)) {
        return NULL;
    }
    parent->weight += child->weight;
    parent->height = ZT_MAX(parent->height, child->height + 1);
    return child;
}

static struct zt_node *fill_collection(struct builder *builder, struct zt_node *node, size_t depth)
{
    bool is_section = builder->event.type == YAML_MAPPING_START_EVENT;
    node->kind = is_section ? ZT_NODE_SECTION : ZT_NODE_LIST;
    node->height = 1;
    if (depth >= MAX_DEPTH) {
        return refuse_depth(builder, node->line);
    }
    if (!advance(builder)) {
        return NULL;
    }
    struct zt_node_entry merged = {0};
    while (builder->event.type != (is_section ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
        struct zt_node_entry entry = {.written_in = node};
        entry.key = is_section ? build_child(builder, node, depth) : NULL;
        entry.value = entry.key || !is_section ? build_child(builder, node, depth) : NULL;
        if (!entry.value) {
            return NULL;
        }
        if (!entry.key || strcmp(entry.key->text, "<<") != 0) {
            *ZT_APPEND(builder->reader->arena, node->entries, node->count) = entry;
        } else if (merged.key) {
            return refuse(builder, entry.key->line, "'<<' is repeated; write <<: [*one, *other]");
        } else {
            merged = entry;
        }
    }
    return !merged.key || merge(builder, node, &merged) ? node : NULL;
}

/* From the event that starts a node to the one that ends it. */
static struct zt_node *build(struct builder *builder, size_t depth)
{
    const yaml_event_t *event = &builder->event;
    if (event->type == YAML_ALIAS_EVENT) {
        return follow_alias(builder, depth);
    }
    const yaml_char_t *anchor = event->data.scalar.anchor;
    const yaml_char_t *tag = event->data.scalar.tag;
    if (event->type == YAML_MAPPING_START_EVENT) {
        anchor = event->data.mapping_start.anchor;
        tag = event->data.mapping_start.tag;
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = event->data.sequence_start.anchor;
        tag = event->data.sequence_start.tag;
    }
    if (tag && strcmp((const char *)tag, YAML_STR_TAG) != 0) {
        return refuse(builder, event_line(builder),
                      "! starts a YAML tag, which no setting takes; if it is text, " QUOTE_IT);
    }
    struct zt_arena *arena = builder->reader->arena;
    const char *name = anchor ? zt_arena_text(arena, (const char *)anchor) : NULL;
    struct zt_node *node = zt_arena_alloc(arena, 1, sizeof *node);
    *node = (struct zt_node){.line = event_line(builder), .text = "", .weight = NODE_WEIGHT};
    node = event->type == YAML_SCALAR_EVENT ? fill_scalar(builder, node)
                                            : fill_collection(builder, node, depth);
    /* Only now, so that no node can contain itself. */
    if (node && name) {
        zt_index_put(&builder->anchors, name, node);
    }
    return node;
}

static struct zt_node *build_only_document(struct builder *builder)
{
    struct zt_node *root = NULL;
    while (advance(builder)) {
        if (builder->event.type == YAML_STREAM_END_EVENT) {
            return root
                       ? root
                       : refuse(builder, 1, "the file has no settings; `ziptail init` prints some");
        }
        if (builder->event.type != YAML_DOCUMENT_START_EVENT) {
            continue;
        }
        size_t line = event_line(builder);
        struct zt_node *node = advance(builder) ? build(builder, 0) : NULL;
        if (!node) {
            return NULL;
        }
        if (node->kind != ZT_NODE_NULL && root) {
            return refuse(builder, line, "a second YAML document starts here; remove the ---");
        }
        root = node->kind == ZT_NODE_NULL ? root : node;
    }
    return NULL;
}

static void start_parser(yaml_parser_t *parser, struct zt_bytes text)
{
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, text.size ? text.data : (const uint8_t *)"", text.size);
}

/* The line of the first %TAG, or 0. libyaml's parser takes quadratic time over those. */
static size_t find_tag_directive(struct zt_bytes text)
{
    yaml_parser_t scanner;
    start_parser(&scanner, text);
    size_t line = 0;
    int depth = 0;
    bool has_ended = false;
    yaml_token_t token;
    while (!line && !has_ended && depth <= MAX_DEPTH && yaml_parser_scan(&scanner, &token)) {
        line = token.type == YAML_TAG_DIRECTIVE_TOKEN ? token.start_mark.line + 1 : 0;
        depth += token.type == YAML_FLOW_SEQUENCE_START_TOKEN ||
                 token.type == YAML_FLOW_MAPPING_START_TOKEN;
        depth -=
            token.type == YAML_FLOW_SEQUENCE_END_TOKEN || token.type == YAML_FLOW_MAPPING_END_TOKEN;
        has_ended = token.type == YAML_STREAM_END_TOKEN || depth < 0;
        yaml_token_delete(&token);
    }
    yaml_parser_delete(&scanner);
    return line;
}

struct zt_node *zt_config_parse(struct zt_config_reader *reader, struct zt_bytes text)
{
    struct builder builder = {.reader = reader, .text = text};
    size_t directive = find_tag_directive(text);
    if (directive) {
        return refuse(&builder, directive, "no setting takes a YAML tag; remove the %TAG line");
    }
    start_parser(&builder.parser, text);
    struct zt_node *root = build_only_document(&builder);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    zt_index_free(&builder.anchors);
    return root;
}

void zt_config_point_out_lookalike(struct zt_config_reader *reader, const char *text)
{
    static const struct {
        const char *sign, *advice;
    } lookalikes[] = {
        {"\u00A0", "a no-break space; type a plain space"},
        {"\u3000", "a full-width space; type a plain space"},
        {"\uFF1A", "a full-width colon; type a plain colon and a space"},
        {"\uFF0C", "a full-width comma; type a plain comma"},
        {"\u201C", "a curly quote; type a straight one"},
        {"\u2018", "a curly quote; type a straight one"},
        {"```", "a Markdown fence; remove it"},
    };
    for (size_t line = 1; text; line++) {
        size_t size = strcspn(text, "#\n");
        for (size_t i = 0; i < ZT_COUNT(lookalikes); i++) {
            if (memmem(text, size, lookalikes[i].sign, strlen(lookalikes[i].sign))) {
                zt_findings_warning(reader->findings, "%s:%zu: the cause may be %s", reader->path,
                                    line, lookalikes[i].advice);
                return;
            }
        }
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
}
