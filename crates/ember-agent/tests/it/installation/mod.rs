//! `run`, `demo`, `doctor`, `service`, `completions` and `man`, with stubs for the programs that they start.

mod demo;
mod doctor;
mod launch;
mod manual;
mod routing;
mod run;
mod service;
mod terminal;
mod ways;
