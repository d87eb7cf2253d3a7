#include "expr/scalar/real.h"

#include <sleef.h>

static double log_to_base(double x, double base)
{
    if (base == 2) return Sleef_cinz_log2d1_u10purec(x);
    if (base == 10) return Sleef_cinz_log10d1_u10purec(x);
    return Sleef_cinz_logd1_u10purec(x) / Sleef_cinz_logd1_u10purec(base);
}

static double raise_to(double x, double y)
{
    /* SLEEF may be a unit in the last place away from these. */
    if (y == 2) return x * x;
    if (y == 0.5 && x > 0) return sqrt(x);
    return Sleef_cinz_powd1_u10purec(x, y);
}

/* No table of pointers: for clang, sleef.h gives these functions a type that differs from that of sqrt. */
static double of_one(enum tv_real_function function, double x)
{
    switch (function) {
    case TV_EXP:
        return x == 1 ? M_E : Sleef_cinz_expd1_u10purec(x); /* SLEEF's e is a unit too high */
    case TV_LOG:
        return Sleef_cinz_logd1_u10purec(x);
    case TV_LOG2:
        return Sleef_cinz_log2d1_u10purec(x);
    case TV_LOG10:
        return Sleef_cinz_log10d1_u10purec(x);
    case TV_SIN:
        return Sleef_cinz_sind1_u10purec(x);
    case TV_COS:
        return Sleef_cinz_cosd1_u10purec(x);
    case TV_TAN:
        return Sleef_cinz_tand1_u10purec(x);
    case TV_ASIN:
        return Sleef_cinz_asind1_u10purec(x);
    case TV_ACOS:
        return Sleef_cinz_acosd1_u10purec(x);
    case TV_ATAN:
        return Sleef_cinz_atand1_u10purec(x);
    case TV_CBRT:
        return Sleef_cinz_cbrtd1_u10purec(x);
    default:
        return sqrt(x);
    }
}

static double of_two(enum tv_real_function function, double x, double y)
{
    if (function == TV_POWER) return raise_to(x, y);
    return function == TV_LOG ? log_to_base(x, y) : Sleef_cinz_atan2d1_u10purec(x, y);
}

static void compute_from(const struct tv_call *call, size_t first)
{
    const enum tv_real_function function = (enum tv_real_function)call->bound->variant;
    for (size_t row = tv_call_next_row(call, first); row < call->n_rows;
         row = tv_call_next_row(call, row + 1)) {
        const double x = TV_ARG(call, 0, f64, row);
        call->out->f64[row] = tv_canonical(
            call->bound->n_args == 1 ? of_one(function, x) : of_two(function, x, TV_ARG(call, 1, f64, row)));
    }
}

static tv_status compute(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    compute_from(call, 0);
    return TV_OK;
}

#if defined(__x86_64__)
static tv_status compute_by_fours(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    const size_t n_done = call->n_rows - call->n_rows % 4;
    tv_real_avx2((enum tv_real_function)call->bound->variant, call->args[0]->f64,
                 call->bound->n_args > 1 ? call->args[1]->f64[0] : 0, n_done, call->out->f64);
    for (size_t row = 0; call->bound->variant == TV_EXP && row < n_done; row++)
        if (call->args[0]->f64[row] == 1) call->out->f64[row] = of_one(TV_EXP, 1);
    compute_from(call, n_done);
    return TV_OK;
}

/* Whether every row goes to the same function of SLEEF's. */
static bool is_uniform(const struct tv_bound *call)
{
    if (call->n_args == 1) return call->variant != TV_CBRT;
    const struct tv_bound *const y = call->args[1];
    return y->kind == TV_BOUND_CONSTANT && call->variant != TV_LOG && y->cell.f64 != 2 && y->cell.f64 != 0.5;
}
#endif

static tv_status bind(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder, (void)err;
    call->kernel = compute;
#if defined(__x86_64__)
    if (binder->context->settings.simd == TV_SIMD_AVX2 && is_uniform(call)) call->kernel = compute_by_fours;
#endif
    return TV_OK;
}

const struct tv_scalar_class tv_real_class = {"f", TV_FLOAT, .bind = bind};
