//! The options that say which formulas a search may return.

use symcore::config::{GrammarSettings, NestingLimit};
use symcore::{Formula, Grammar, Operator};

use super::{Override, assignment};

#[derive(clap::Args)]
#[command(next_help_heading = "Formulas")]
pub struct GrammarOptions {
    /// The operators to use [default: +,-,*,/,^,sqrt,exp,log,sin,cos]
    ///
    /// There are also tan, tanh, asin, acos, atan, abs, step, min, max, square, cube, inv, ln, log10,
    /// sinh, cosh, relu, sigmoid, gelu, silu and softplus.
    #[arg(long, value_name = "NAMES", value_delimiter = ',', allow_hyphen_values = true)]
    operators: Vec<String>,
    /// Define one more operator to use, such as 'gauss(x)=exp(-x^2)'
    #[arg(long, value_name = "DEFINITION")]
    define: Vec<Formula>,
    /// The highest complexity: the sum of the costs of a formula's nodes [default: 60, or room for a term in each input]
    #[arg(long, value_name = "N")]
    max_size: Option<usize>,
    /// The most operators on a path from the root to a leaf
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// The most fitted constants
    #[arg(long, value_name = "N")]
    max_constants: Option<usize>,
    /// The cost of an operator, such as sin=3 [default: 1]
    #[arg(long, value_name = "NAME=N", value_parser = assignment::<usize>, allow_hyphen_values = true)]
    cost: Vec<(String, usize)>,
    /// The cost of a constant [default: 1]
    #[arg(long, value_name = "N")]
    constant_cost: Option<usize>,
    /// The cost of an input [default: 1]
    #[arg(long, value_name = "N")]
    variable_cost: Option<usize>,
    /// The highest complexity of each argument of an operator, -1 for any: sin=3, '^=-1,1'
    #[arg(long, value_name = "NAME=N[,N]", value_parser = limits, allow_hyphen_values = true)]
    limit: Vec<(String, Vec<i64>)>,
    /// How many times one operator may be stacked inside another: sin:sin=0
    #[arg(long, value_name = "OUTER:INNER=N", value_parser = nesting, allow_hyphen_values = true)]
    nest: Vec<NestingLimit>,
}

impl GrammarOptions {
    pub fn apply(&self, grammar: &mut GrammarSettings) {
        if !self.operators.is_empty() {
            let is_defined = |name: &&str| self.define.iter().any(|f| f.name() == *name);
            let names = self.operators.iter().flat_map(|names| names.split_whitespace());
            grammar.operators = Some(names.filter(|n| !is_defined(n)).map(str::to_owned).collect());
        }
        for formula in &self.define {
            let stock = || Grammar::default().operators().map(|op| op.name().to_owned()).collect();
            grammar.operators.get_or_insert_with(stock).push(formula.to_string());
        }
        grammar.max_size.take_from(&self.max_size);
        grammar.max_depth.take_from(&self.max_depth);
        grammar.max_constants.take_from(&self.max_constants);
        grammar.constant_cost.take_from(&self.constant_cost);
        grammar.variable_cost.take_from(&self.variable_cost);
        grammar.costs.extend(self.cost.iter().cloned());
        grammar.argument_limits.extend(self.limit.iter().cloned());
        let is_given = |own: &NestingLimit| {
            self.nest.iter().any(|given| given.outer == own.outer && given.inner == own.inner)
        };
        grammar.nesting_limits.retain(|own| !is_given(own));
        grammar.nesting_limits.extend(self.nest.iter().cloned());
    }
}

fn limits(text: &str) -> Result<(String, Vec<i64>), String> {
    let (name, list) = assignment::<String>(text)?;
    let limit = |text: &str| {
        let limit = text.trim().parse().ok().filter(|&limit| limit >= -1);
        limit.ok_or_else(|| format!("{:?} is neither a size nor -1", text.trim()))
    };
    Ok((name, list.split(',').map(limit).collect::<Result<_, _>>()?))
}

fn nesting(text: &str) -> Result<NestingLimit, String> {
    let (names, most) = assignment(text)?;
    let (outer, inner) = names.split_once(':').ok_or("expected two operators with : between")?;
    Ok(NestingLimit { outer: outer.trim().to_owned(), inner: inner.trim().to_owned(), most })
}
