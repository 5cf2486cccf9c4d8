//! What an author waits for, in each language.

use super::{publish, seconds};
use capw_tests::{Project, Registry, Run, World, capw, checkout, eventually};

pub fn run() {
    let (registry, mut figures) = (Registry::start(), Vec::new());
    for (language, file, line, logging) in [
        ("rust", "src/lib.rs", "let servers = ", r#"capw_sdk::log(capw_sdk::Level::Info, "edited"); "#),
        ("python", "plugin.py", "server = servers.find()", "print('edited', flush=True); "),
        ("js", "plugin.js", "const found = servers", "console.log('edited'); "),
    ] {
        let (project, world) = (Project::new(language, language), World::started());
        let run = |arguments: &str| drop(project.plugin(arguments).text());
        let source = || {
            if language == "rust" {
                project.wasm.clone()
            } else {
                project.push(&registry, &world) + " --pull-secret registry"
            }
        };
        run("build");
        let mut time = |what: &str, work: &dyn Fn()| figures.push((format!("{language}_{what}_s"), seconds(work)));
        time("test_live", &|| run(&format!("test {} --record recording", project.wasm)));
        time("test_replay", &|| run(&format!("test {} --replay recording", project.wasm)));
        time("inspect", &|| run(&format!("inspect {}", project.wasm)));
        let first = source();
        time("install", &|| drop(project.managing(&world, &format!("install {first} --yes")).text()));
        let _backend = project.provision(&world, &first);
        time("edit_to_reconcile", &|| {
            project.edit(file, line, &format!("{logging}{line}"));
            run("build");
            project.managing(&world, &format!("install {} --yes", source())).text();
            eventually(|| world.log().contains("edited"));
        });
    }
    for name in ["ssh", "lxd", "kind"] {
        for command in ["inspect", "test"] {
            // With no compiled code from an earlier command.
            let (cache, file) = (tempfile::tempdir().unwrap(), checkout().join(format!("dist/plugins/{name}.wasm")));
            let time =
                seconds(|| drop(capw().args(["plugin", command]).arg(file).env("XDG_CACHE_HOME", cache.path()).text()));
            figures.push((format!("{name}_{command}_s"), time));
        }
    }
    let slowest = |ending: &str| figures.iter().filter(|it| it.0.ends_with(ending)).map(|it| it.1).fold(0.0, f64::max);
    let ratios = [
        ("edit_to_reconcile", 10.0 / slowest("rust_edit_to_reconcile_s")),
        ("replay", 5.0 / slowest("rust_test_replay_s").max(slowest("_test_s"))),
        ("inspect", 1.0 / slowest("_inspect_s")),
    ];
    publish("authors", &figures, &ratios);
}
