/* Writes text so that a terminal, or the parser of a format, cannot take it for anything else. */
#pragma once

#include "base/buffer.h"

/*
 * Spells out control characters and invalid bytes, as in \n and \x1b. Returns the number of
 * terminal cells that the result takes.
 */
size_t gvds_escape_terminal(struct gvds_buffer *out, const char *text, size_t size);
/* A whole field, quoted if it needs to be. An empty one is quoted, to tell it from NULL. */
void gvds_escape_csv(struct gvds_buffer *out, const char *text, size_t size);
/* A whole string, with its quotes. */
void gvds_escape_json(struct gvds_buffer *out, const char *text, size_t size);
/* Text that is valid JSON already, on one line and free of control characters. */
void gvds_escape_json_document(struct gvds_buffer *out, const char *text, size_t size);
/*
 * For an element or an attribute. Returns false if the text has characters that XML cannot hold,
 * which become U+FFFD.
 */
bool gvds_escape_xml(struct gvds_buffer *out, const char *text, size_t size);
