//! `capw plugin ...`.

mod author;
mod inspect;
mod install;
mod installed;
mod pack;
mod source;

pub use source::load_file;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a provider in a new folder
    New(author::New),
    /// Build the plugin in a folder, and leave NAME.wasm there
    Build(author::Build),
    /// Run the conformance kit, with no cluster
    Test(author::Test),
    /// Show a plugin's kinds, schemas, settings and the capabilities that it asks for
    Inspect(inspect::Inspect),
    /// Put a plugin in an OCI registry, and print its pinned reference
    Push(source::Push),
    /// Print the ConfigMap that loads a plugin
    Pack(pack::Pack),
    /// Load or upgrade a plugin in the management cluster, and wait for it to serve
    Install(install::Install),
    /// List the management cluster's plugins
    List(installed::List),
    /// Stop a plugin. Its CRDs, objects and machines stay
    Remove(installed::Remove),
}

impl Command {
    pub async fn run(self) -> Result<()> {
        match self {
            Self::New(command) => command.run(),
            Self::Build(command) => command.run().await,
            Self::Test(command) => command.run().await,
            Self::Inspect(command) => command.run().await,
            Self::Push(command) => command.run().await,
            Self::Pack(command) => command.run().await,
            Self::Install(command) => command.run().await,
            Self::List(command) => command.run().await,
            Self::Remove(command) => command.run().await,
        }
    }
}
