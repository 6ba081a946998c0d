/* PostgreSQL's regular expressions, on PCRE2. */
#pragma once

#include "base/diag.h"
#include "base/expr/scan.h"

/*
 * A compiled pattern for the caller alone, who must give it back. Recent patterns are kept, so
 * each is compiled once. `flags` has PostgreSQL's letters; `g` is ignored.
 */
struct gvds_regex *gvds_regex_take(const struct gvds_value *pattern, const struct gvds_value *flags,
                                   struct gvds_diag *diag);
void gvds_regex_give_back(struct gvds_regex *regex);

/* Looks for the first match from byte `start` on. Fails with 54000 if that is too much work. */
bool gvds_regex_search(struct gvds_regex *regex, struct gvds_scanner text, size_t start,
                       bool *found, struct gvds_diag *diag);
/* Makes the last match the longest that starts there, as POSIX asks. */
void gvds_regex_lengthen(struct gvds_regex *regex, struct gvds_scanner text);
size_t gvds_regex_group_count(const struct gvds_regex *regex);
/* What a group of the last match took; group 0 is all of it. Null pointers if it took no part. */
struct gvds_scanner gvds_regex_group(const struct gvds_regex *regex, size_t group);
