/* The one encoding of JSON documents. The bytes are part of the store's format. */
#ifndef ZT_MODEL_JSON_DOCUMENT_H
#define ZT_MODEL_JSON_DOCUMENT_H

#include "base/buffer.h"

#define ZT_JSON_MAX_DEPTH 128

#endif
