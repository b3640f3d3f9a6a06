//! The baseline: a tree of boxes, walked once for each row, with `std`'s functions.

use symdistill::{Binary, Expr, Unary, View};

pub struct Tree {
    root: Node,
    parameters: Vec<f64>,
}

struct Node {
    kind: Kind,
    /// On the row that was walked last.
    value: f64,
}

enum Kind {
    Input(usize),
    Parameter(usize),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<Node>, Box<Node>),
}

impl Tree {
    pub fn new(expr: &Expr) -> Self {
        let root = expr.fold(|view: View<Node>| {
            let kind = match view {
                View::Input(index) => Kind::Input(index),
                View::Parameter { index, .. } => Kind::Parameter(index),
                View::Unary(primitive, a) => Kind::Unary(primitive, a.into()),
                View::Binary(primitive, a, b) => Kind::Binary(primitive, a.into(), b.into()),
                View::Exact(_) | View::Custom(..) => unreachable!("the benchmark makes none"),
            };
            Node { kind, value: 0.0 }
        });
        Self { root, parameters: expr.parameters().to_vec() }
    }

    pub fn loss(&mut self, rows: &[[f64; 5]], target: &[f64]) -> f64 {
        let errors =
            rows.iter().zip(target).map(|(row, y)| y - self.root.forward(row, &self.parameters));
        errors.map(|error| error * error).sum::<f64>() / rows.len() as f64
    }

    /// Levenberg–Marquardt with reverse-mode derivatives, one pass a step. Returns the loss.
    pub fn fit(&mut self, rows: &[[f64; 5]], target: &[f64], steps: usize) -> f64 {
        let (mut loss, mut system) = self.normal_equations(rows, target);
        let mut damping = 1e-4;
        for _ in 0..steps {
            let before = self.parameters.clone();
            for (value, step) in self.parameters.iter_mut().zip(solve(system.clone(), damping)) {
                *value += step;
            }
            if self.parameters == before {
                break;
            }
            match self.normal_equations(rows, target) {
                better if better.0 < loss => ((loss, system), damping) = (better, damping / 10.0),
                _ => (self.parameters, damping) = (before, damping * 30.0),
            }
        }
        loss
    }

    /// The loss, and the rows of `[JᵀJ | Jᵀr]`.
    fn normal_equations(&mut self, rows: &[[f64; 5]], target: &[f64]) -> (f64, Vec<Vec<f64>>) {
        let count = self.parameters.len();
        let (mut squares, mut system) = (0.0, vec![vec![0.0; count + 1]; count]);
        let mut slopes = vec![0.0; count + 1];
        for (row, y) in rows.iter().zip(target) {
            slopes[count] = y - self.root.forward(row, &self.parameters);
            self.root.backward(1.0, &mut slopes);
            squares += slopes[count] * slopes[count];
            for (equation, own) in system.iter_mut().zip(&slopes) {
                equation.iter_mut().zip(&slopes).for_each(|(entry, other)| *entry += own * other);
            }
        }
        (squares / rows.len() as f64, system)
    }
}

impl Node {
    fn forward(&mut self, row: &[f64], parameters: &[f64]) -> f64 {
        self.value = match &mut self.kind {
            Kind::Input(index) => row[*index],
            Kind::Parameter(index) => parameters[*index],
            Kind::Unary(primitive, a) => primitive.value(a.forward(row, parameters)),
            Kind::Binary(primitive, a, b) => {
                primitive.value(a.forward(row, parameters), b.forward(row, parameters))
            }
        };
        self.value
    }

    fn backward(&self, seed: f64, slopes: &mut [f64]) {
        match &self.kind {
            Kind::Input(_) => {}
            Kind::Parameter(index) => slopes[*index] = seed,
            Kind::Unary(primitive, a) => {
                let slope = match primitive {
                    Unary::Sqrt => 0.5 / self.value,
                    Unary::Exp => self.value,
                    Unary::Log => 1.0 / a.value,
                    Unary::Sin => a.value.cos(),
                    _ => -a.value.sin(),
                };
                a.backward(seed * slope, slopes);
            }
            Kind::Binary(primitive, a, b) => {
                let (by_a, by_b) = match primitive {
                    Binary::Add => (1.0, 1.0),
                    Binary::Sub => (1.0, -1.0),
                    Binary::Mul => (b.value, a.value),
                    _ => (1.0 / b.value, -self.value / b.value),
                };
                a.backward(seed * by_a, slopes);
                b.backward(seed * by_b, slopes);
            }
        }
    }
}

fn solve(mut system: Vec<Vec<f64>>, damping: f64) -> Vec<f64> {
    let count = system.len();
    (0..count).for_each(|i| system[i][i] = system[i][i] * (1.0 + damping) + 1e-300);
    for i in 0..count {
        let pivot: Vec<f64> = system[i].iter().map(|entry| entry / system[i][i]).collect();
        for equation in &mut system {
            let multiple = equation[i];
            equation.iter_mut().zip(&pivot).for_each(|(entry, own)| *entry -= multiple * own);
        }
        system[i] = pivot;
    }
    system.iter().map(|equation| equation[count]).collect()
}
