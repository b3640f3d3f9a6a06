//! Each primitive on tensors, with the domain that it has everywhere else.
//!
//! Where a primitive has a value but no finite slope, its gradient is 0 rather than NaN.

use burn::tensor::Tensor;
use symcore::{Binary, Unary};

pub(super) fn unary(primitive: Unary, a: Tensor<2>) -> Tensor<2> {
    match primitive {
        Unary::Neg => -a,
        Unary::Sqrt => flat_at_zero(a, Tensor::sqrt),
        Unary::Exp if !a.is_autodiff() => a.exp(),
        Unary::Exp => {
            // An infinity must stay out of the gradient, as in a saturated sigmoid.
            let overflows = a.clone().detach().exp().is_inf();
            a.mask_fill(overflows.clone(), 0.0).exp().mask_fill(overflows, f32::INFINITY)
        }
        Unary::Log => a.log(),
        Unary::Sin => a.sin(),
        Unary::Cos => a.cos(),
        Unary::Tan => a.tan(),
        Unary::Tanh => a.tanh(),
        // Vulkan lets its own arcsine be wrong in the fourth digit.
        Unary::Asin => {
            let cosine = flat_at_zero((1.0 - a.clone()) * (a.clone() + 1.0), Tensor::sqrt);
            unary(Unary::Atan, a / (cosine + 1.0)) * 2.0
        }
        Unary::Acos => std::f64::consts::FRAC_PI_2 - unary(Unary::Asin, a),
        Unary::Atan => keeping_nan(a, Tensor::atan),
        Unary::Abs => a.abs(),
        Unary::Step => {
            let (above, rest) = (a.clone().greater_scalar(0.0), a.clone().lower_equal_scalar(0.0));
            a.mask_fill(above, 1.0).mask_fill(rest, 0.0)
        }
    }
}

/// But for arithmetic, both must have one shape.
pub(super) fn binary(primitive: Binary, a: Tensor<2>, b: Tensor<2>) -> Tensor<2> {
    let first_is_nan = || a.clone().is_nan();
    match primitive {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div if !b.is_autodiff() => a / b,
        Binary::Div => {
            // burn squares the divisor for its gradient, which f32 cannot do for 1e-20 or 1e20.
            let size = b.clone().detach();
            let size =
                size.clone().mask_fill(size.clone().equal_scalar(0.0).bool_or(size.is_inf()), 1.0);
            (a / size.clone()) / (b / size)
        }
        Binary::Pow => {
            let is_zero = a.clone().equal_scalar(0.0);
            let vanishes = is_zero.clone().bool_and(b.clone().greater_scalar(0.0));
            let pole = is_zero.clone().bool_and(b.clone().lower_scalar(0.0));
            let undefined = first_is_nan().bool_or(b.clone().is_nan());
            a.mask_fill(is_zero, 1.0)
                .powf(b)
                .mask_fill(vanishes, 0.0)
                .mask_fill(pole, f32::INFINITY)
                .mask_fill(undefined, f32::NAN)
        }
        Binary::Min => b.clone().mask_where(a.clone().lower(b).bool_or(first_is_nan()), a),
        Binary::Max => b.clone().mask_where(a.clone().greater(b).bool_or(first_is_nan()), a),
    }
}

/// For an exponent other than 0.
pub(super) fn power(base: Tensor<2>, exponent: f64) -> Tensor<2> {
    let raise = |base| keeping_nan(base, |base| base.powf_scalar(exponent));
    match exponent {
        ..0.0 => {
            // A GPU's power of 0 may be anything.
            let is_pole = base.clone().equal_scalar(0.0);
            raise(base.mask_fill(is_pole.clone(), 1.0)).mask_fill(is_pole, f32::INFINITY)
        }
        ..1.0 => flat_at_zero(base, raise),
        2.0 => base.square(),
        _ => raise(base),
    }
}

/// For the functions that turn a NaN into a number on Vulkan.
fn keeping_nan(a: Tensor<2>, function: impl Fn(Tensor<2>) -> Tensor<2>) -> Tensor<2> {
    function(a.clone()).mask_fill(a.is_nan(), f32::NAN)
}

/// A root, which is 0 at 0 and infinitely steep there.
fn flat_at_zero(a: Tensor<2>, root: impl Fn(Tensor<2>) -> Tensor<2>) -> Tensor<2> {
    if !a.is_autodiff() {
        return root(a);
    }
    let is_zero = a.clone().equal_scalar(0.0);
    root(a.mask_fill(is_zero.clone(), 1.0)).mask_fill(is_zero, 0.0)
}
