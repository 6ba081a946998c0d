#include "base/expr/big.h"

#include <math.h>

#include "base/expr/calendar.h"
#include "base/expr/forms.h"

enum {
    LIMB_DIGITS = 9,
    BASE = 1000000000,
    QUOTIENT_DIGITS = 16, /* the fewest that a quotient gets */
    MAX_QUOTIENT_SCALE = 1000,
};

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static void drop_leading_zeros(struct gvds_big *big)
{
    while (big->count && !big->limbs[big->count - 1])
        big->count--;
}

static void push_limb(struct gvds_big *big, uint32_t limb)
{
    if (big->count == GVDS_BIG_LIMBS)
        big->overflowed = true;
    else
        big->limbs[big->count++] = limb;
}

/* `factor` is at most BASE, and `addend` is below it. */
static void multiply_add(struct gvds_big *big, uint32_t factor, uint32_t addend)
{
    uint64_t carry = addend;
    for (int i = 0; i < big->count; i++, carry /= BASE)
        big->limbs[i] = (uint32_t)((carry += (uint64_t)big->limbs[i] * factor) % BASE);
    if (carry)
        push_limb(big, (uint32_t)carry);
}

static void divide_by_limb(struct gvds_big *big, uint32_t divisor)
{
    uint64_t rest = 0;
    for (int i = big->count - 1; i >= 0; i--) {
        rest = rest * BASE + big->limbs[i];
        big->limbs[i] = (uint32_t)(rest / divisor);
        rest %= divisor;
    }
    drop_leading_zeros(big);
}

static int digit_count(const struct gvds_big *big)
{
    int top = big->count - 1;
    return top < 0 ? 0 : top * LIMB_DIGITS + gvds_digit_count(big->limbs[top]);
}

int gvds_big_order(const struct gvds_big *big)
{
    return digit_count(big) - big->scale;
}

struct gvds_big gvds_big_of(__int128 unscaled, int scale)
{
    struct gvds_big big = {.scale = scale, .negative = unscaled < 0};
    unsigned __int128 rest =
        big.negative ? -(unsigned __int128)unscaled : (unsigned __int128)unscaled;
    for (; rest; rest /= BASE)
        push_limb(&big, (uint32_t)(rest % BASE));
    return big;
}

struct gvds_big gvds_big_from_value(const struct gvds_value *value)
{
    if (!value->is_wide)
        return gvds_big_of(value->integer, value->scale);
    struct gvds_big big = {.scale = gvds_decimal_scale(value), .negative = value->bytes[0] == '-'};
    for (uint32_t i = 0; i < value->size && !big.overflowed; i++)
        if (gvds_ascii_is_digit(value->bytes[i]))
            multiply_add(&big, 10, (uint32_t)(value->bytes[i] - '0'));
    drop_leading_zeros(&big);
    return big;
}

bool gvds_big_to_value(struct gvds_big big, struct gvds_value *value, struct gvds_arena *arena,
                       struct gvds_diag *diag)
{
    while (digit_count(&big) > GVDS_DECIMAL_DIGITS && big.scale > 0 && big.limbs[0] % 10 == 0)
        big = gvds_big_cut(big, big.scale - 1);
    if (big.overflowed || digit_count(&big) > GVDS_DECIMAL_DIGITS ||
        big.scale > GVDS_DECIMAL_MAX_SCALE)
        return gvds_fail(diag, GVDS_STATE_OUT_OF_RANGE,
                         "numeric out of range: arithmetic is limited to %d digits",
                         GVDS_DECIMAL_DIGITS);
    struct gvds_decimal_parts parts = {.scale = big.scale, .negative = big.negative};
    for (int i = big.count - 1; i >= 0; i--)
        parts.magnitude = parts.magnitude * BASE + big.limbs[i];
    return gvds_decimal_from_parts(parts, value, arena);
}

double gvds_big_estimate(struct gvds_big big)
{
    double real = 0;
    for (int i = big.count - 1; i >= 0; i--)
        real = real * BASE + big.limbs[i];
    return (big.negative ? -real : real) / pow(10, big.scale);
}

struct gvds_big gvds_big_cut(struct gvds_big big, int scale)
{
    for (int left = scale - big.scale; left > 0 && big.count && !big.overflowed;
         left -= LIMB_DIGITS)
        multiply_add(&big, gvds_powers_of_ten[left < LIMB_DIGITS ? left : LIMB_DIGITS], 0);
    for (int left = big.scale - scale; left > 0 && big.count; left -= LIMB_DIGITS)
        divide_by_limb(&big, gvds_powers_of_ten[left < LIMB_DIGITS ? left : LIMB_DIGITS]);
    drop_leading_zeros(&big);
    big.scale = scale;
    return big;
}

struct gvds_big gvds_big_round(struct gvds_big big, int scale)
{
    if (scale < big.scale) {
        big = gvds_big_cut(big, scale + 1);
        multiply_add(&big, 1, 5);
    }
    return gvds_big_cut(big, scale);
}

struct gvds_big gvds_big_fit(struct gvds_big big, int scale)
{
    int most = larger(GVDS_DECIMAL_DIGITS - gvds_big_order(&big), 0);
    return gvds_big_round(big, scale < most || !big.count ? scale : most);
}

static uint32_t limb_at(const struct gvds_big *big, int index)
{
    return index >= 0 && index < big->count ? big->limbs[index] : 0;
}

/* Compares `a` with `b` moved up by `shift` limbs, ignoring signs and scales. */
static bool is_less(const struct gvds_big *a, const struct gvds_big *b, int shift)
{
    for (int i = larger(a->count, b->count + shift) - 1; i >= shift; i--)
        if (limb_at(a, i) != limb_at(b, i - shift))
            return limb_at(a, i) < limb_at(b, i - shift);
    return false;
}

/* Adds `times` * `b`, moved up by `shift` limbs, to the limbs of `a`, which stays positive. */
static void add_multiple(struct gvds_big *a, const struct gvds_big *b, int64_t times, int shift)
{
    int64_t carry = 0;
    for (int i = shift; (i < b->count + shift || carry) && !a->overflowed; i++) {
        while (i >= a->count && !a->overflowed)
            push_limb(a, 0);
        if (a->overflowed)
            break;
        carry += a->limbs[i] + times * limb_at(b, i - shift);
        a->limbs[i] = (uint32_t)gvds_floor_modulo(carry, BASE);
        carry = gvds_floor_divide(carry, BASE);
    }
    drop_leading_zeros(a);
}

struct gvds_big gvds_big_add(struct gvds_big a, struct gvds_big b)
{
    if (a.scale < b.scale)
        a = gvds_big_cut(a, b.scale);
    else if (b.scale < a.scale)
        b = gvds_big_cut(b, a.scale);
    a.overflowed = b.overflowed = a.overflowed || b.overflowed;
    struct gvds_big *more = is_less(&a, &b, 0) ? &b : &a;
    add_multiple(more, more == &a ? &b : &a, a.negative == b.negative ? 1 : -1, 0);
    more->negative &= more->count > 0;
    return *more;
}

struct gvds_big gvds_big_subtract(struct gvds_big a, struct gvds_big b)
{
    b.negative = !b.negative;
    return gvds_big_add(a, b);
}

struct gvds_big gvds_big_multiply(struct gvds_big a, struct gvds_big b)
{
    struct gvds_big product = {.scale = a.scale + b.scale,
                               .negative = a.negative != b.negative,
                               .overflowed = a.overflowed || b.overflowed};
    for (int i = 0; i < b.count; i++)
        add_multiple(&product, &a, b.limbs[i], i);
    return product;
}

/* The limbs from `index` up, as a number with `index` as its units. */
static double leading_part(const struct gvds_big *big, int index)
{
    return (double)limb_at(big, index + 1) * BASE + limb_at(big, index) +
           (limb_at(big, index - 1) + limb_at(big, index - 2) / (double)BASE) / BASE;
}

/* Long division. Each limb is guessed a little low in floating point, then corrected. */
struct gvds_big gvds_big_divide(struct gvds_big a, struct gvds_big b, int scale)
{
    struct gvds_big rest = gvds_big_cut(a, scale + b.scale);
    struct gvds_big quotient = {.scale = scale,
                                .negative = a.negative != b.negative,
                                .overflowed = rest.overflowed || b.overflowed};
    if (quotient.overflowed)
        return quotient;
    quotient.count = larger(rest.count - b.count + 1, 0);
    double divisor = leading_part(&b, b.count - 1);
    for (int i = quotient.count - 1; i >= 0; i--) {
        int64_t limb = (int64_t)(leading_part(&rest, i + b.count - 1) / divisor - 0.001);
        add_multiple(&rest, &b, -limb, i);
        for (; !is_less(&rest, &b, i); limb++)
            add_multiple(&rest, &b, -1, i);
        quotient.limbs[i] = (uint32_t)limb;
    }
    drop_leading_zeros(&quotient);
    return quotient;
}

/* PostgreSQL stores groups of four digits, and sizes a quotient by the first of each operand. */
static int first_group(struct gvds_big big, uint32_t *group)
{
    int weight = big.count ? (int)gvds_floor_divide(gvds_big_order(&big) - 1, 4) : 0;
    big = gvds_big_cut(big, -4 * weight);
    *group = limb_at(&big, 0);
    return weight;
}

int gvds_big_quotient_scale(struct gvds_big a, struct gvds_big b)
{
    uint32_t top, bottom;
    int weight = first_group(a, &top) - first_group(b, &bottom);
    weight -= top <= bottom;
    int scale = larger(QUOTIENT_DIGITS - 4 * weight, larger(a.scale, b.scale));
    return scale < MAX_QUOTIENT_SCALE ? scale : MAX_QUOTIENT_SCALE;
}

struct gvds_big gvds_big_quotient(struct gvds_big a, struct gvds_big b)
{
    int scale = gvds_big_quotient_scale(a, b);
    if (!a.count)
        return gvds_big_cut(a, scale);
    int most = larger(GVDS_DECIMAL_DIGITS - gvds_big_order(&a) + gvds_big_order(&b), 0);
    scale = scale < most ? scale : most;
    return gvds_big_fit(gvds_big_divide(a, b, scale + 1), scale);
}

/* Newton's method, which falls to the root from any start above it. */
struct gvds_big gvds_big_sqrt(struct gvds_big big, int scale)
{
    big = gvds_big_cut(big, 2 * scale);
    if (!big.count || big.overflowed)
        return gvds_big_cut(big, scale);
    struct gvds_big root = gvds_big_cut(gvds_big_of(1, scale - (digit_count(&big) + 1) / 2), scale);
    for (;;) {
        struct gvds_big next = gvds_big_add(root, gvds_big_divide(big, root, scale));
        divide_by_limb(&next, 2);
        if (!is_less(&next, &root, 0))
            return root;
        root = next;
    }
}
