//! The spectral layer on whole sessions, `calibrate`, `report` and `graph`.

mod browser;
mod calibrate;
mod motifs;
mod recordings;
mod report;
mod steps;
