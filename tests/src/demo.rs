//! `cargo xtask demo --light`: the example plugin and its toy cloud, under a real management plane on loopback.

use capw_tests::{Project, Run, World, tool_folder};

pub fn run() {
    println!("Starting etcd, the API server, Cluster API and capw, and building the example plugin.");
    let (world, project) = (World::started(), Project::new("toy", "rust"));
    project.plugin("build").text();
    println!("$ capw plugin test toy.wasm\n{}", project.plugin("test toy.wasm").text());
    let _cloud = project.provision(&world, "toy.wasm");
    for arguments in ["get providerplugins", "get toyclusters,toymachines,machines"] {
        println!("$ kubectl {arguments}\n{}", world.kubectl(arguments).text());
    }
    let (kubeconfig, kubectl) = (world.kubeconfig.display(), tool_folder().join("kubectl"));
    println!("Look around:  {} --kubeconfig {kubeconfig} get cluster-api --all-namespaces", kubectl.display());
    println!("The plugin:   {}\nStop:         press Enter", project.dir.display());
    let _ = std::io::stdin().lines().next();
}
