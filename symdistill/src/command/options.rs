//! The options that set up a search.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use symdistill::{Formula, Grammar, Move, PluginError, Search, registry};

#[derive(clap::Args)]
#[command(next_help_heading = "Formulas")]
pub struct GrammarOptions {
    /// The operators to use [default: +,-,*,/,^,sqrt,exp,log,sin,cos]
    ///
    /// There are also tan, tanh, asin, acos, atan, abs, step, min, max, square, cube, inv, relu and
    /// sigmoid.
    #[arg(long, value_name = "NAMES", value_delimiter = ',', allow_hyphen_values = true)]
    operators: Vec<String>,
    /// Define one more operator to use, such as 'inv(x)=1/x'
    #[arg(long, value_name = "DEFINITION")]
    define: Vec<Formula>,
    /// The highest complexity: the sum of the costs of a formula's nodes [default: 60]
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
    limit: Vec<(String, Vec<Option<usize>>)>,
    /// How many times one operator may be stacked inside another: sin:sin=0
    #[arg(long, value_name = "OUTER:INNER=N", value_parser = nesting, allow_hyphen_values = true)]
    nest: Vec<(String, String, usize)>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct SearchOptions {
    /// squared, absolute, huber, 'huber(0.5)', quantile, 'quantile(0.9)', poisson or logistic
    #[arg(long, value_name = "NAME", default_value = "squared")]
    loss: String,
    /// Stop after this many seconds [default: when the search is exact or has stalled]
    #[arg(long, value_name = "S", value_parser = seconds, allow_negative_numbers = true)]
    pub max_seconds: Option<Duration>,
    /// Stop after this many rounds, which gives the same result on any number of threads
    #[arg(long, value_name = "N")]
    pub rounds: Option<usize>,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// The seed of all randomness
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where islands start from: products, sums, grow, full, ramped [default: products,sums,ramped]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    init: Vec<String>,
    /// The number of islands [default: 8]
    #[arg(long, value_name = "N")]
    islands: Option<usize>,
    /// The formulas on each island [default: 32]
    #[arg(long, value_name = "N")]
    population: Option<usize>,
    /// The generations in a round, after which islands migrate [default: 4]
    #[arg(long, value_name = "N")]
    generations: Option<usize>,
    /// How often a move is made, relative to the others, such as crossover=4
    #[arg(long = "move", value_name = "NAME=WEIGHT", value_parser = move_weight)]
    moves: Vec<(Move, f64)>,
    /// The most steps in which a candidate's constants are fitted [default: 10]
    #[arg(long, value_name = "N")]
    fitting_steps: Option<usize>,
    /// What islands charge for a unit of complexity, in logarithms of the loss [default: 0]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    parsimony: Option<f64>,
}

/// Applies a setter for each value that the user gave.
trait Set: Sized {
    fn set<T>(self, values: impl IntoIterator<Item = T>, setter: impl Fn(Self, T) -> Self) -> Self {
        values.into_iter().fold(self, setter)
    }
}

impl Set for Grammar {}
impl Set for Search {}

impl GrammarOptions {
    pub fn grammar(&self) -> Result<Grammar, PluginError> {
        let is_defined =
            |name: &&str| self.define.iter().any(|f| symdistill::Operator::name(f) == *name);
        let names = self
            .operators
            .iter()
            .flat_map(|names| names.split_whitespace())
            .filter(|name| !is_defined(name));
        let grammar =
            if self.operators.is_empty() { Grammar::default() } else { Grammar::named(names)? };
        Ok(grammar
            .set(self.define.iter().cloned(), Grammar::with)
            .set(self.max_size, Grammar::max_size)
            .set(self.max_depth, Grammar::max_depth)
            .set(self.max_constants, Grammar::max_constants)
            .set(self.constant_cost, Grammar::constant_cost)
            .set(self.variable_cost, Grammar::variable_cost)
            .set(&self.cost, |grammar, (name, cost)| grammar.cost(name, *cost))
            .set(&self.limit, |grammar, (name, limits)| {
                grammar.argument_limits(name, limits.clone())
            })
            .set(&self.nest, |grammar, (outer, inner, most)| {
                grammar.nesting_limit(outer, inner, *most)
            }))
    }
}

impl SearchOptions {
    pub fn search(&self) -> Result<Search, PluginError> {
        let initializations = self.init.iter().map(|name| registry::initialization(name.trim()));
        let initializations: Vec<_> = initializations.collect::<Result<_, _>>()?;
        Ok(Search::new()
            .loss(registry::loss(&self.loss)?)
            .seed(self.seed)
            .set(Some(initializations).filter(|all| !all.is_empty()), Search::initializations)
            .set(self.max_seconds, Search::max_time)
            .set(self.rounds, Search::max_rounds)
            .set(self.threads, Search::threads)
            .set(self.islands, Search::islands)
            .set(self.population, Search::population)
            .set(self.generations, Search::generations)
            .set(self.fitting_steps, Search::fitting_steps)
            .set(self.parsimony, Search::parsimony)
            .set(&self.moves, |search, &(of, weight)| search.weight(of, weight)))
    }
}

fn assignment<T: FromStr<Err: Display>>(text: &str) -> Result<(String, T), String> {
    let (name, value) = text.split_once('=').ok_or("expected a name, = and a value")?;
    Ok((
        name.trim().to_owned(),
        value.trim().parse().map_err(|error| format!("{value:?}: {error}"))?,
    ))
}

fn limits(text: &str) -> Result<(String, Vec<Option<usize>>), String> {
    let (name, list) = assignment::<String>(text)?;
    let limit = |text: &str| match text.trim() {
        "-1" => Ok(None),
        number => {
            number.parse().map(Some).map_err(|_| format!("{number:?} is neither a size nor -1"))
        }
    };
    Ok((name, list.split(',').map(limit).collect::<Result<_, _>>()?))
}

fn nesting(text: &str) -> Result<(String, String, usize), String> {
    let (names, most) = assignment(text)?;
    let (outer, inner) = names.split_once(':').ok_or("expected two operators with : between")?;
    Ok((outer.trim().to_owned(), inner.trim().to_owned(), most))
}

fn move_weight(text: &str) -> Result<(Move, f64), String> {
    let (name, weight) = assignment(text)?;
    let names = Move::ALL.map(|of| format!("{of:?}").to_lowercase());
    let index = names.iter().position(|own| *own == name);
    Ok((Move::ALL[index.ok_or_else(|| format!("the moves are {}", names.join(", ")))?], weight))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a number of seconds, 0 or more")
}
