/* What the operators do to values that are not NULL. */
#pragma once

#include "base/expr/eval.h"

/* ADD to MODULO. `kind` is that of the result. `out` may be an operand. */
bool gvds_arithmetic(struct gvds_eval *eval, enum gvds_op op, enum gvds_kind kind,
                     const struct gvds_value *a, const struct gvds_value *b,
                     struct gvds_value *out);
bool gvds_negate(struct gvds_eval *eval, struct gvds_value *value);
/* Takes the text, the pattern and the escape. */
bool gvds_like(struct gvds_eval *eval, const struct gvds_value *args, bool ignore_case,
               struct gvds_value *out);
