//! The search, in layers. Each uses only those before it in this table.
//!
//! | Layer | Its job |
//! | --- | --- |
//! | [`problem`] | Makes one target ready: its rows, its shifts, and what an answer must obey |
//! | [`score`] | Says how good a formula is. Nothing else does |
//! | [`refine`] | Makes one formula as good as it can be |
//! | [`propose`] | Makes candidates, from the data or from parents |
//! | [`pursuit`] | Grows one formula by many terms at a time |
//! | [`evolve`] | Keeps populations of them on islands |
//! | [`select`] | Keeps the best so far, and makes the front of them |
//! | [`driver`] | Takes all that through its rounds |

pub(crate) mod driver;
mod evolve;
pub(crate) mod problem;
pub(crate) mod propose;
mod pursuit;
mod refine;
pub(crate) mod score;
pub(crate) mod select;
