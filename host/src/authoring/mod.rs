//! What a plugin's author does before there is a plugin to load: start one, build it, compare two versions.

pub mod build;
pub mod changes;
pub mod scaffold;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Language {
    Rust,
    Python,
    Js,
}
