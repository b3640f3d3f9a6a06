//! Equations of motion, through the library.

#![cfg(feature = "dynamics")]

mod finding;
mod given;
mod lab;
mod rigs;
mod simulating;
