/* YAML text to a tree of nodes, within fixed limits. No message quotes the text, since any part
 * of it may be a password. */
#ifndef ZT_CONFIG_DOCUMENT_H
#define ZT_CONFIG_DOCUMENT_H

#include "config/reader.h"

/* The root, in the reader's arena; NULL after one problem was reported. */
struct zt_node *zt_config_parse(struct zt_config_reader *reader, struct zt_bytes text);

/* Warns of the first thing outside comments that pasting or an input method may have put in place
 * of YAML's own signs. Any of them may be meant, so this is for a file that has a problem. */
void zt_config_point_out_lookalike(struct zt_config_reader *reader, const char *text);

#endif
