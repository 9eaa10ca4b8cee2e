//! Frames are written byte by byte here, apart from the library that the switch reads them with.
//! That real kernels accept the router's answers is shown by the tests that boot guests.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::*;
use crate::network::Link;

const BROADCAST: [u8; 6] = [0xff; 6];

fn nic(address: &str, gateway: &str, floating: &[&str]) -> Nic {
    let link = Link { address: address.parse().unwrap(), gateway: gateway.parse().ok() };
    Nic { network: "net".to_owned(), link, floating: floating.iter().map(|ip| ip.parse().unwrap()).collect() }
}

fn fabric() -> Fabric<&'static str> {
    Fabric::new([
        ("a", nic("10.0.0.2/24", "10.0.0.1", &[])),
        ("b", nic("10.0.0.3/24", "10.0.0.1", &[])),
        ("far", nic("10.1.0.2/20", "10.1.0.1", &["10.0.0.99"])),
        ("six", nic("fd00:1::2/64", "fd00:1::1", &[])),
        ("far six", nic("fd00:2::2/64", "fd00:2::1", &[])),
    ])
}

fn mac(port: &str) -> [u8; 6] {
    fabric().nics[port].mac().0
}

fn octets(ip: &str) -> [u8; 4] {
    ip.parse::<Ipv4Addr>().unwrap().octets()
}

fn arp(target: &str) -> Vec<u8> {
    let request = [8, 6, 0, 1, 8, 0, 6, 4, 0, 1];
    [&BROADCAST[..], &mac("a"), &request, &mac("a"), &octets("10.0.0.2"), &[0; 6], &octets(target)].concat()
}

fn checksum(header: &[u8]) -> u16 {
    let sum: u32 = header.chunks(2).map(|pair| u32::from(u16::from_be_bytes([pair[0], pair[1]]))).sum();
    !u16::try_from((sum & 0xffff) + (sum >> 16)).unwrap()
}

fn udp(to: [u8; 6], destination: &str, hops: u8) -> Vec<u8> {
    let mut header =
        [&[0x45, 0, 0, 28, 0, 0, 0, 0, hops, 17, 0, 0][..], &octets("10.0.0.2"), &octets(destination)].concat();
    let sum = checksum(&header).to_be_bytes();
    header[10..12].copy_from_slice(&sum);
    [&to[..], &mac("a"), &[8, 0], &header, &[0, 9, 0, 9, 0, 8, 0, 0]].concat()
}

fn udp6(destination: &str) -> Vec<u8> {
    let [source, destination] = ["fd00:1::2", destination].map(|ip| ip.parse::<Ipv6Addr>().unwrap().octets());
    let header = [0x86, 0xdd, 0x60, 0, 0, 0, 0, 8, 17, 64];
    [&ROUTER_MAC.0[..], &mac("six"), &header, &source, &destination, &[0, 9, 0, 9, 0, 8, 0, 0]].concat()
}

fn only(from: &'static str, frame: Vec<u8>) -> (&'static str, Vec<u8>) {
    let [departure] = fabric().forward(&from, frame).try_into().unwrap();
    departure
}

#[test]
fn frames_stay_in_their_subnet() {
    assert_eq!(only("a", arp("10.0.0.3")), ("b", arp("10.0.0.3")));
    assert_eq!(only("a", udp(mac("b"), "10.0.0.3", 64)).0, "b");
    assert_eq!(fabric().forward(&"a", udp(mac("far"), "10.1.0.2", 64)), []);
}

#[test]
fn the_router_stands_in_for_the_gateway_and_for_floating_addresses() {
    for target in ["10.0.0.1", "10.0.0.99"] {
        let (port, answer) = only("a", arp(target));
        assert_eq!(
            (port, answer[21], &answer[22..28], &answer[28..32]),
            ("a", 2, &ROUTER_MAC.0[..], &octets(target)[..])
        );
    }
}

#[test]
fn routing_readdresses_a_frame_and_counts_the_hop() {
    for destination in ["10.1.0.2", "10.0.0.99"] {
        let mut expected = udp(mac("far"), destination, 63);
        expected[6..12].copy_from_slice(&ROUTER_MAC.0);
        assert_eq!(only("a", udp(ROUTER_MAC.0, destination, 64)), ("far", expected));
    }
    assert_eq!(fabric().forward(&"a", udp(ROUTER_MAC.0, "10.1.0.2", 1)), []);
    let (port, frame) = only("six", udp6("fd00:2::2"));
    assert_eq!((port, &frame[..6], frame[21]), ("far six", &mac("far six")[..], 63));
}

#[test]
fn an_unknown_destination_is_reported_once() {
    let (port, error) = only("a", udp(ROUTER_MAC.0, "10.9.9.9", 64));
    assert_eq!((port, &error[34..36]), ("a", &[3, 1][..]));
    let (port, error) = only("six", udp6("fd00:9::9"));
    assert_eq!((port, &error[54..56]), ("six", &[1, 3][..]));

    let mut bounced = error;
    bounced[..6].copy_from_slice(&ROUTER_MAC.0);
    bounced[53] = 0x77;
    assert_eq!(fabric().forward(&"six", bounced), []);
}

#[test]
fn no_frame_from_a_guest_stops_the_switch_or_leaves_twice_by_one_port() {
    let (fabric, mut random) = (fabric(), fastrand::Rng::with_seed(4));
    let samples = [
        ("a", arp("10.0.0.1")),
        ("a", udp(ROUTER_MAC.0, "10.1.0.2", 64)),
        ("a", udp(ROUTER_MAC.0, "10.0.0.1", 64)),
        ("a", udp(ROUTER_MAC.0, "10.9.9.9", 64)),
        ("six", udp6("fd00:1::1")),
        ("six", udp6("fd00:9::9")),
    ];
    for _ in 0..100_000 {
        let (from, mut frame) = random.choice(&samples).unwrap().clone();
        for _ in 0..random.usize(1..5) {
            let at = random.usize(..frame.len());
            frame[at] = [0, 1, 58, 135, random.u8(..)][random.usize(..5)];
        }
        frame.truncate(random.usize(..frame.len() * 4));
        let ports: Vec<_> = fabric.forward(&from, frame).into_iter().map(|(port, _)| port).collect();
        assert!(ports.len() <= 1, "{ports:?}");
    }
}
