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

register!(formula: "square(x) = x^2");
register!(formula: "cube(x) = x^3");
register!(formula: "inv(x) = 1/x");
register!(formula: "ln(x) = log(x)");
register!(formula: "log10(x) = log(x)/log(10)");
register!(formula: "sinh(x) = (exp(x) - exp(-x))/2");
register!(formula: "cosh(x) = (exp(x) + exp(-x))/2");
register!(formula: "relu(x) = max(x, 0)");
register!(formula: "sigmoid(x) = 1/(1 + exp(-x))");
