//! The stock standard curves.

use symcore::register;

register!(curve: "proportional = slope*x");
register!(curve: "reciprocal = A/x");
register!(curve: "line = slope*x + intercept");
register!(curve: "quadratic = a*x^2 + b*x + c");
register!(curve: "power = A*x^exponent");
register!(curve: "logarithmic = slope*log(x) + intercept");
register!(curve: "arrhenius = A*exp(-Ea_R/x)");

register!(curve: "exponential = A*exp(k*x)");
register!(curve: "decay = A*exp(-k*x) + baseline");
register!(curve: "association = plateau*(1 - exp(-k*x))");
register!(curve: "two_exponentials = A1*exp(-k1*x) + A2*exp(-k2*x)");
register!(curve: "stretched_exponential = A*exp(-(x/tau)^beta)");
register!(curve: "bateman = A*(exp(-ke*x) - exp(-ka*x))");

register!(curve: "michaelis_menten = Vmax*x/(Km + x)");
register!(curve: "substrate_inhibition = Vmax*x/(Km + x + x^2/Ki)");
register!(curve: "hill = plateau/(1 + (EC50/x)^slope)");
register!(curve: "dose_response = baseline + (plateau - baseline)/(1 + (EC50/x)^slope)");
register!(curve: "logistic = capacity/(1 + exp(-k*(x - midpoint)))");
register!(curve: "gompertz = capacity*exp(-exp(-k*(x - midpoint)))");

register!(curve: "gaussian = height*exp(-((x - centre)/width)^2/2)");
register!(curve: "lorentzian = height/(1 + ((x - centre)/width)^2)");
register!(curve: "sine = amplitude*sin(2*pi*x/period + phase) + offset");
register!(curve: "damped_sine = amplitude*exp(-k*x)*sin(2*pi*x/period + phase)");
