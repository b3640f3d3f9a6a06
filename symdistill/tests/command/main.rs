//! The command, run as users run it.

#![cfg(feature = "command")]

mod analysis;
mod basics;
mod desk;
mod dynamics;
#[cfg(unix)]
mod files;
mod instruments;
mod labels;
mod lags;
#[cfg(target_os = "linux")]
mod long_runs;
mod methods;
mod noise;
mod tables;
#[cfg(unix)]
mod tutorials;
