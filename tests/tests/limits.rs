//! Whatever a search returns uses only the allowed operators, and obeys every limit.

use integration_tests::{Rows, members, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use symdistill::{Expr, Grammar, Search, Stop, View};

const OPERATORS: [&str; 12] =
    ["+", "-", "*", "/", "^", "sin", "exp", "sqrt", "square", "inv", "max", "log"];

/// A tree that is measured without the help of `Grammar`.
struct Tree {
    name: String,
    arguments: Vec<Tree>,
}

impl Tree {
    fn new(expr: &Expr) -> Self {
        expr.fold(|view| {
            let (name, arguments) = match view {
                View::Input(_) => ("input", vec![]),
                View::Exact(_) | View::Parameter { .. } => ("constant", vec![]),
                View::Unary(primitive, a) => (primitive.name(), vec![a]),
                View::Binary(primitive, a, b) => (primitive.name(), vec![a, b]),
                View::Custom(operator, arguments) => (operator.name(), arguments),
            };
            Self { name: name.to_owned(), arguments }
        })
    }

    fn nodes(&self) -> Vec<&Self> {
        self.arguments.iter().flat_map(Self::nodes).chain([self]).collect()
    }

    fn depth(&self) -> usize {
        self.arguments.iter().map(|argument| 1 + argument.depth()).max().unwrap_or(0)
    }

    fn size(&self, constant: usize, sin: usize) -> usize {
        let cost = |node: &&Self| match node.name.as_str() {
            "constant" => constant,
            "sin" => sin,
            _ => 1,
        };
        self.nodes().iter().map(cost).sum()
    }

    fn has_inside(&self, outer: &str, inner: &str) -> bool {
        let inside = |node: &Self| {
            node.arguments.iter().flat_map(Self::nodes).any(|node| node.name == inner)
        };
        self.nodes().into_iter().any(|node| node.name == outer && inside(node))
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_member_obeys_its_grammar(
        names in prop::sample::subsequence(OPERATORS.to_vec(), 0..=12),
        (max_size, max_depth, max_constants) in (1..30usize, 0..7usize, 0..5usize),
        (constant, sin, argument) in (1..4usize, 1..4usize, 1..6usize),
    ) {
        let mut grammar = Grammar::named(&names).unwrap().max_size(max_size).max_depth(max_depth);
        grammar = grammar.max_constants(max_constants).constant_cost(constant);
        if names.contains(&"sin") {
            grammar = grammar.cost("sin", sin).argument_limits("sin", [Some(argument)]);
            grammar = grammar.nesting_limit("sin", "sin", 0);
        }
        if names.contains(&"^") {
            grammar = grammar.argument_limits("^", [None, Some(constant)]);
        }
        let data = Rows::random("2.3*sin(1.7*a + b) - a^2/sqrt(b)", [-2.0..2.0, 0.5..3.0], 60).data();
        let outcome = Search::new().grammar(grammar).islands(2).max_rounds(3).run(&data).unwrap();
        for member in members(&outcome) {
            let (tree, text) = (Tree::new(member.equation.expr()), &member.equation);
            prop_assert_eq!(member.complexity, tree.size(constant, sin), "{}", text);
            prop_assert!(member.complexity <= max_size && tree.depth() <= max_depth, "{}", text);
            prop_assert!(text.expr().parameters().len() <= max_constants, "{}", text);
            prop_assert!(!tree.has_inside("sin", "sin"), "{}", text);
            for node in tree.nodes().into_iter().filter(|node| !node.arguments.is_empty()) {
                let limit = match node.name.as_str() {
                    "sin" => argument,
                    "^" => constant,
                    _ => usize::MAX,
                };
                prop_assert!(names.contains(&node.name.as_str()), "{}", text);
                prop_assert!(node.arguments.last().unwrap().size(constant, sin) <= limit, "{}", text);
            }
        }
    }
}

#[test]
fn limits_admit_what_they_say() {
    let grammar = Grammar::default()
        .argument_limits("sin", [Some(3)])
        .argument_limits("^", [None, Some(1)])
        .nesting_limit("exp", "cos", 1);
    for text in
        ["sin(a + 1.5)", "(a + b*c)^d", "a^(3/2)", "exp(cos(a) + cos(b))", "cos(cos(exp(a)))"]
    {
        assert!(grammar.complexity(&parse(text)).is_some(), "{text}");
    }
    assert_eq!(grammar.clone().nesting_limit("exp", "-", 0).complexity(&parse("exp(-a)")), None);
    for text in ["sin(2*a + 1.5)", "a^(b + 1)", "exp(cos(1 + cos(a)))", "tanh(a)"] {
        assert_eq!(grammar.complexity(&parse(text)), None, "{text}");
    }
}

#[test]
fn the_true_law_is_not_returned_if_it_is_banned() {
    let grammar = Grammar::named(["+", "-", "*", "/", "tanh", "exp"])
        .unwrap()
        .nesting_limit("tanh", "exp", 0);
    let data = Rows::curve("tanh(exp(a))", -2.0..2.0, 60).data();
    let outcome = Search::new().grammar(grammar).max_rounds(8).run(&data).unwrap();
    assert!(
        members(&outcome)
            .iter()
            .all(|member| !Tree::new(member.equation.expr()).has_inside("tanh", "exp"))
    );
    assert!(members(&outcome).len() > 3);
}

#[test]
fn costs_that_leave_no_room_for_constants_give_a_formula_without_them() {
    let search =
        Search::new().grammar(Grammar::default().constant_cost(100).max_size(20)).max_rounds(10);
    let outcome = search.run(&Rows::curve("a^2 + a", -3.0..3.0, 50).data()).unwrap();
    assert_eq!(
        (outcome.stop, outcome.model.equation().to_string()),
        (Stop::Exact, "a + a*a".into())
    );
}

#[test]
fn powers_are_spelled_with_the_operators_at_hand() {
    let data = Rows::random("a^2/b", [1.0..3.0, 1.0..3.0], 50).data();
    for (names, expected) in
        [("* /", "a*a/b"), ("* square inv", "square(a)*inv(b)"), ("* ^", "a^2*b^(-1)")]
    {
        let search =
            Search::new().grammar(Grammar::named(names.split(' ')).unwrap()).max_rounds(10);
        assert_eq!(search.run(&data).unwrap().model.equation().to_string(), expected);
    }
}
