//! Finds the constants that vary by group, so that they can be handled as one value each.
//!
//! Such a constant is stored as `Σ cₖ·iₖ` over the indicators of a category, which every export can
//! say. Here, any subtree that reads several indicators of one category and nothing else is a *look-up*.

use super::{Expr, Node};

/// A part of an expression, with the place that each of its parameters has in the whole.
pub(crate) struct Excerpt {
    pub expr: Expr,
    pub parameters: Vec<usize>,
}

/// An expression with its look-ups taken out.
pub(crate) struct Outline {
    /// It has further inputs in their place.
    pub rest: Excerpt,
    pub look_ups: Vec<Excerpt>,
}

/// What a subtree reads.
#[derive(Clone, Copy)]
enum Reads<C> {
    Nothing,
    Indicators(C, usize),
    More,
}

impl<C: Copy + PartialEq> Reads<C> {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, either) | (either, Self::Nothing) => either,
            (Self::Indicators(a, m), Self::Indicators(b, n)) if a == b => {
                Self::Indicators(a, m + n)
            }
            _ => Self::More,
        }
    }
}

impl Expr {
    /// `None` if it has no look-ups. Those become the inputs from `first` on. `category` tells which
    /// inputs are indicators, and of what.
    pub(crate) fn outline<C: Copy + PartialEq>(
        &self,
        first: usize,
        category: impl Fn(usize) -> Option<C>,
    ) -> Option<Outline> {
        let of_input = |node: &Node| match node {
            Node::Input(input) => {
                category(*input).map_or(Reads::More, |of| Reads::Indicators(of, 1))
            }
            _ => Reads::Nothing,
        };
        self.nodes.iter().find(|node| matches!(of_input(node), Reads::Indicators(..)))?;
        let is_look_up = |(_, reads): &(_, _)| matches!(reads, Reads::Indicators(_, 2..));
        let (mut stack, mut sites) = (Vec::<(usize, Reads<C>)>::new(), Vec::new());
        for (site, node) in self.nodes.iter().enumerate() {
            let arguments = stack.split_off(stack.len() - node.arity());
            let reads = arguments.iter().fold(of_input(node), |all, (_, reads)| all.and(*reads));
            if matches!(reads, Reads::More) {
                sites.extend(arguments.into_iter().filter(is_look_up).map(|(site, _)| site));
            }
            stack.push((site, reads));
        }
        sites.extend(stack.into_iter().filter(is_look_up).map(|(site, _)| site));
        sites.sort_unstable();

        let (mut rest, mut look_ups, mut next) = (Vec::new(), Vec::new(), 0);
        for span in sites.into_iter().map(|site| self.span(site)) {
            rest.extend_from_slice(&self.nodes[next..*span.start()]);
            rest.push(Node::Input(first + look_ups.len()));
            next = span.end() + 1;
            look_ups.push(self.excerpt(&self.nodes[span]));
        }
        rest.extend_from_slice(&self.nodes[next..]);
        (!look_ups.is_empty()).then(|| Outline { rest: self.excerpt(&rest), look_ups })
    }

    fn excerpt(&self, nodes: &[Node]) -> Excerpt {
        let mut expr = Self { nodes: Vec::new(), parameters: Vec::new() };
        expr.append(nodes, &self.parameters);
        let place =
            |node: &Node| if let Node::Parameter(place) = node { Some(*place) } else { None };
        Excerpt { expr, parameters: nodes.iter().filter_map(place).collect() }
    }
}

impl Outline {
    /// Puts the look-ups back into an expression that was made from the [`rest`](Self::rest).
    pub(crate) fn filled(&self, expr: &Expr, first: usize) -> Expr {
        expr.with_leaves(|leaf| match leaf {
            Node::Input(input) => Some(self.look_ups.get(input.checked_sub(first)?)?.expr.clone()),
            _ => None,
        })
    }
}
