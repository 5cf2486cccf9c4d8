//! What a plugin's ConfigMap can hold.

use crate::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use std::io::Read;

const PLUGIN: &str = "ProviderPlugin";

fn gzip(content: impl Read) -> Vec<u8> {
    let mut zipped = Vec::new();
    flate2::read::GzEncoder::new(content, flate2::Compression::default()).read_to_end(&mut zipped).unwrap();
    zipped
}

/// Loads it beside the shared probe, which must go on serving, and returns why it is refused.
#[track_caller]
fn refused(stored: Vec<u8>) -> String {
    let (mut world, name) = (World::probe(&[]), Probe::unique().name);
    let metadata = json!({"labels": {"capw.cluster.x-k8s.io/plugin": "true"}});
    world.plugins.create(
        "ConfigMap",
        &name,
        json!({"metadata": metadata, "binaryData": {"plugin": BASE64_STANDARD.encode(stored)}}),
    );
    results(&world, "meanwhile", json!([]));
    let message = within(PATIENCE * 3, || {
        condition(&world.get(PLUGIN, &name), "Ready")["message"].as_str().map(String::from).ok_or("no report")
    });
    results(&world, "after", json!([]));
    assert!(world.host.as_mut().unwrap().is_running());
    message
}

#[test]
fn g5_a_decompression_bomb_is_refused() {
    assert_mentions(&refused(gzip(std::io::repeat(0).take(200 << 20))), &["over 64 MiB"]);
}

#[test]
fn g5_a_compile_bomb_ends_in_its_child_process() {
    let number = |value: usize| {
        (0..5).map(|index| (value >> (7 * index)) as u8 & 0x7f | if index < 4 { 0x80 } else { 0 }).collect::<Vec<_>>()
    };
    let sized = |content: Vec<u8>| [number(content.len()), content].concat();
    let section = |id: u8, content: Vec<u8>| [vec![id], sized(content)].concat();
    // Each of 50,000 locals is read after many nested loops, so each loop gets a parameter for each.
    let reads: Vec<u8> = (0..50_000).flat_map(|local| [vec![0x20], number(local), vec![0x1a]].concat()).collect();
    let body = [
        vec![1],
        number(50_000),
        vec![0x7f],
        [0x03, 0x40].repeat(20_000),
        reads,
        [0x20, 0, 0x0d, 0, 0x0b].repeat(20_000),
        vec![0x0b],
    ]
    .concat();
    let module = [
        b"\0asm\x01\0\0\0".to_vec(),
        section(1, vec![1, 0x60, 0, 0]),
        section(3, vec![1, 0]),
        section(10, [vec![1], sized(body)].concat()),
    ];
    let component = [b"\0asm\x0d\0\x01\0".to_vec(), section(1, module.concat())].concat();
    assert_mentions(&refused(gzip(&component[..])), &["does not compile", "that it may"]);
}

#[test]
fn g4_a_plugin_that_describes_anothers_kinds_does_not_get_them() {
    let (world, owner, thief) = (World::started(), Probe::unique(), Probe::unique());
    world.load(&owner, &[]);
    world.ready(PLUGIN, &owner.name);
    world.load(&thief.replacing(&thief.name.to_uppercase(), &owner.name.to_uppercase()), &[]);
    assert_mentions(&world.says(PLUGIN, &thief.name, "KindTaken"), &[&format!("plugin {}", owner.name)]);
    world.create(&owner.kind("Entry"), "a", json!({}));
    world.ready(&owner.kind("Entry"), "a");
    assert!(!world.log().contains(&format!("pass{{plugin=\"{}\"", thief.name)));
}
