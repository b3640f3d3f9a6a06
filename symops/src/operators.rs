//! The stock operators.

use symcore::{Binary, Unary, register};

register!(operator: Unary::Sqrt);
register!(operator: Unary::Exp);
register!(operator: Unary::Log);
register!(operator: Unary::Sin);
register!(operator: Unary::Cos);
register!(operator: Unary::Tan);
register!(operator: Unary::Tanh);
register!(operator: Unary::Asin);
register!(operator: Unary::Acos);
register!(operator: Unary::Atan);
register!(operator: Unary::Abs);
register!(operator: Unary::Step);
register!(operator: Binary::Min);
register!(operator: Binary::Max);

register!(fallback: "square(x) = x^2");
register!(fallback: "cube(x) = x^3");
register!(fallback: "inv(x) = 1/x");
register!(fallback: "ln(x) = log(x)");
register!(fallback: "log10(x) = log(x)/log(10)");
register!(fallback: "sinh(x) = (exp(x) - exp(-x))/2");
register!(fallback: "cosh(x) = (exp(x) + exp(-x))/2");
register!(fallback: "relu(x) = max(x, 0)");
register!(fallback: "sigmoid(x) = 1/(1 + exp(-x))");
register!(fallback: "gelu(x) = x*(1 + tanh(sqrt(2/pi)*(x + 0.044715*x^3)))/2");
register!(fallback: "silu(x) = x/(1 + exp(-x))");
// This spelling cannot overflow, and has the right slope at 0.
register!(fallback: "softplus(x) = (x + abs(x))/2 + log(1 + exp(-abs(x)))");

#[cfg(test)]
mod tests {
    use symcore::Expr;

    #[test]
    fn the_activations_have_their_known_values_and_slopes() {
        for (text, x, value, slope) in [
            ("gelu(x)", 1.0, 0.841_191_990_608_276_8, 1.082_964_083_845_782_8),
            ("silu(x)", -2.0, -0.238_405_844_044_235_1, -0.090_784_248_784_895_5),
            ("softplus(x)", 0.0, std::f64::consts::LN_2, 0.5),
            ("softplus(x)", -1.0, 0.313_261_687_518_222_8, 0.268_941_421_369_995_1),
            ("softplus(x)", 1000.0, 1000.0, 1.0),
        ] {
            let expr = Expr::parse(text, &["x"]).unwrap();
            assert!((expr.evaluate(&[x]) - value).abs() < 1e-12, "{text} at {x}");
            assert!((expr.derivative(0).unwrap().evaluate(&[x]) - slope).abs() < 1e-9, "{text}");
        }
    }
}
