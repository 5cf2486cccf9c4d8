//! What `cargo xtask` runs beside the suites: the lab's management cluster, and the benchmarks.

mod bench;
mod demo;

use capw_tests::Plane;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["manage"] => {
            let mut plane = Plane::start(&Plane::lab_dir());
            plane.start_controllers();
            plane.leave_to_lab();
        }
        ["bench", "sandbox"] => bench::sandbox::run(),
        ["bench", "ssh"] => bench::ssh::run(),
        ["bench", "lxd"] => bench::lxd::run(),
        ["bench", "kind"] => bench::kind::run(),
        ["bench", "authors"] => bench::authors::run(),
        ["bench", "failover"] => bench::failover::run(),
        ["bench", "fleet"] => bench::fleet::run(),
        ["bench", "scale"] => bench::scale::run(),
        ["bench", "ansible"] => bench::ansible::run(),
        ["demo"] => demo::run(),
        _ => panic!("run this through cargo xtask"),
    }
}
