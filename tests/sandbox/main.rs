//! Compiled plugins that misbehave, in each way that G4 to G10 could be broken. Each is contained and reported.
//! Guards are tried only against the suite's own listeners on loopback.

mod floods;
mod limits;
mod network;
mod packages;
mod reach;

use capw_tests::steps::*;
use capw_tests::*;
