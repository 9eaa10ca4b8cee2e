//! The packets that a gateway sends and passes on, for IPv4 and IPv6. Anything malformed gives `None`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use smoltcp::phy::ChecksumCapabilities;
use smoltcp::wire::{
    ArpOperation, ArpPacket, ArpRepr, ETHERNET_HEADER_LEN, EthernetAddress, EthernetFrame, EthernetProtocol,
    EthernetRepr, Icmpv4DstUnreachable, Icmpv4Message, Icmpv4Packet, Icmpv4Repr, Icmpv6DstUnreachable, Icmpv6Packet,
    Icmpv6Repr, IpProtocol, Ipv4Packet, Ipv4Repr, Ipv6Packet, Ipv6Repr, NdiscNeighborFlags, NdiscRepr,
};

/// Every subnet's gateway has it.
pub(super) const ROUTER_MAC: EthernetAddress = EthernetAddress([0x06, 0, 0, 0, 0, 0x01]);
/// Neighbour discovery accepts no other.
const HOP_LIMIT: u8 = 255;
/// How much of a packet an error quotes: enough for the sender to find its socket.
const QUOTED_BYTES: usize = 64;

type Frame<'a> = EthernetFrame<&'a [u8]>;

enum Packet<'a> {
    V4(Ipv4Packet<&'a [u8]>),
    V6(Ipv6Packet<&'a [u8]>),
}

fn packet<'a>(frame: &Frame<'a>) -> Option<Packet<'a>> {
    match frame.ethertype() {
        EthernetProtocol::Ipv4 => Ipv4Packet::new_checked(frame.payload()).ok().map(Packet::V4),
        EthernetProtocol::Ipv6 => Ipv6Packet::new_checked(frame.payload()).ok().map(Packet::V6),
        _ => None,
    }
}

fn icmpv6<'a>(packet: &Ipv6Packet<&'a [u8]>) -> Option<Icmpv6Repr<'a>> {
    let message = Icmpv6Packet::new_checked(packet.payload()).ok();
    let message = message.filter(|_| packet.next_header() == IpProtocol::Icmpv6)?;
    Icmpv6Repr::parse(&packet.src_addr(), &packet.dst_addr(), &message, &ChecksumCapabilities::default()).ok()
}

fn icmpv4<'a>(packet: &Ipv4Packet<&'a [u8]>) -> Option<Icmpv4Packet<&'a [u8]>> {
    Icmpv4Packet::new_checked(packet.payload()).ok().filter(|_| packet.next_header() == IpProtocol::Icmp)
}

pub(super) fn destination(frame: &Frame) -> Option<IpAddr> {
    Some(match packet(frame)? {
        Packet::V4(packet) => packet.dst_addr().into(),
        Packet::V6(packet) => packet.dst_addr().into(),
    })
}

/// Answers ARP and neighbour solicitations for the addresses that the router stands in for.
pub(super) fn answer_neighbour_query(frame: &Frame, is_ours: impl Fn(IpAddr) -> bool) -> Option<Vec<u8>> {
    if frame.ethertype() == EthernetProtocol::Arp {
        return answer_arp(frame, is_ours);
    }
    let Packet::V6(packet) = packet(frame)? else { return None };
    let Icmpv6Repr::Ndisc(NdiscRepr::NeighborSolicit { target_addr, .. }) = icmpv6(&packet)? else { return None };
    let flags = NdiscNeighborFlags::ROUTER | NdiscNeighborFlags::SOLICITED | NdiscNeighborFlags::OVERRIDE;
    let advert = Icmpv6Repr::Ndisc(NdiscRepr::NeighborAdvert { flags, target_addr, lladdr: Some(ROUTER_MAC.into()) });
    let is_due = is_ours(target_addr.into()) && !packet.src_addr().is_unspecified();
    is_due.then(|| reply_v6(frame, target_addr, packet.src_addr(), &advert))
}

fn answer_arp(frame: &Frame, is_ours: impl Fn(IpAddr) -> bool) -> Option<Vec<u8>> {
    let query = ArpPacket::new_checked(frame.payload()).ok()?;
    let ArpRepr::EthernetIpv4 {
        operation: ArpOperation::Request,
        source_hardware_addr,
        source_protocol_addr,
        target_protocol_addr,
        ..
    } = ArpRepr::parse(&query).ok()?
    else {
        return None;
    };
    let answer = ArpRepr::EthernetIpv4 {
        operation: ArpOperation::Reply,
        source_hardware_addr: ROUTER_MAC,
        source_protocol_addr: target_protocol_addr,
        target_hardware_addr: source_hardware_addr,
        target_protocol_addr: source_protocol_addr,
    };
    is_ours(target_protocol_addr.into())
        .then(|| reply(frame, answer.buffer_len(), |bytes| answer.emit(&mut ArpPacket::new_unchecked(bytes))))
}

/// Readdresses a frame whose [`destination`] is known, and counts the hop. A packet with no hop left is dropped.
pub(super) fn pass_on(mut bytes: Vec<u8>, to: EthernetAddress) -> Option<Vec<u8>> {
    let one_less = |hops: u8| (hops > 1).then(|| hops - 1);
    let mut frame = EthernetFrame::new_unchecked(&mut bytes[..]);
    frame.set_src_addr(ROUTER_MAC);
    frame.set_dst_addr(to);
    if frame.ethertype() == EthernetProtocol::Ipv4 {
        let mut packet = Ipv4Packet::new_unchecked(frame.payload_mut());
        packet.set_hop_limit(one_less(packet.hop_limit())?);
        packet.fill_checksum();
    } else {
        let mut packet = Ipv6Packet::new_unchecked(frame.payload_mut());
        packet.set_hop_limit(one_less(packet.hop_limit())?);
    }
    Some(bytes)
}

pub(super) fn answer_ping(frame: &Frame) -> Option<Vec<u8>> {
    match packet(frame)? {
        Packet::V4(packet) => {
            let request = Icmpv4Repr::parse(&icmpv4(&packet)?, &ChecksumCapabilities::default()).ok()?;
            let Icmpv4Repr::EchoRequest { ident, seq_no, data } = request else { return None };
            Some(reply_v4(frame, packet.dst_addr(), packet.src_addr(), &Icmpv4Repr::EchoReply { ident, seq_no, data }))
        }
        Packet::V6(packet) => {
            let Icmpv6Repr::EchoRequest { ident, seq_no, data } = icmpv6(&packet)? else { return None };
            Some(reply_v6(frame, packet.dst_addr(), packet.src_addr(), &Icmpv6Repr::EchoReply { ident, seq_no, data }))
        }
    }
}

/// Makes a connection to nowhere fail at once, instead of timing out. An error is never answered with another.
pub(super) fn report_unreachable(frame: &Frame, gateway: IpAddr) -> Option<Vec<u8>> {
    fn quote(payload: &[u8]) -> &[u8] {
        &payload[..payload.len().min(QUOTED_BYTES)]
    }
    match (packet(frame)?, gateway) {
        (Packet::V4(packet), IpAddr::V4(gateway)) => {
            let header = Ipv4Repr::parse(&packet, &ChecksumCapabilities::default()).ok()?;
            let (reason, data) = (Icmpv4DstUnreachable::HostUnreachable, quote(packet.payload()));
            let is_due = icmpv4(&packet).is_none_or(|message| message.msg_type() == Icmpv4Message::EchoRequest);
            let error = Icmpv4Repr::DstUnreachable { reason, header, data };
            is_due.then(|| reply_v4(frame, gateway, header.src_addr, &error))
        }
        (Packet::V6(packet), IpAddr::V6(gateway)) => {
            let header = Ipv6Repr::parse(&packet).ok()?;
            let (reason, data) = (Icmpv6DstUnreachable::AddrUnreachable, quote(packet.payload()));
            let is_due = header.next_header != IpProtocol::Icmpv6
                || matches!(icmpv6(&packet), Some(Icmpv6Repr::EchoRequest { .. }));
            let error = Icmpv6Repr::DstUnreachable { reason, header, data };
            is_due.then(|| reply_v6(frame, gateway, header.src_addr, &error))
        }
        _ => None,
    }
}

fn reply(to: &Frame, length: usize, fill: impl FnOnce(&mut [u8])) -> Vec<u8> {
    let mut frame = EthernetFrame::new_unchecked(vec![0; ETHERNET_HEADER_LEN + length]);
    EthernetRepr { src_addr: ROUTER_MAC, dst_addr: to.src_addr(), ethertype: to.ethertype() }.emit(&mut frame);
    fill(frame.payload_mut());
    frame.into_inner()
}

fn reply_v4(to: &Frame, src_addr: Ipv4Addr, dst_addr: Ipv4Addr, message: &Icmpv4Repr) -> Vec<u8> {
    let payload_len = message.buffer_len();
    let header = Ipv4Repr { src_addr, dst_addr, next_header: IpProtocol::Icmp, payload_len, hop_limit: HOP_LIMIT };
    reply(to, header.buffer_len() + payload_len, |bytes| {
        let (mut packet, checksums) = (Ipv4Packet::new_unchecked(bytes), ChecksumCapabilities::default());
        header.emit(&mut packet, &checksums);
        message.emit(&mut Icmpv4Packet::new_unchecked(packet.payload_mut()), &checksums);
    })
}

fn reply_v6(to: &Frame, src_addr: Ipv6Addr, dst_addr: Ipv6Addr, message: &Icmpv6Repr) -> Vec<u8> {
    let payload_len = message.buffer_len();
    let header = Ipv6Repr { src_addr, dst_addr, next_header: IpProtocol::Icmpv6, payload_len, hop_limit: HOP_LIMIT };
    reply(to, header.buffer_len() + payload_len, |bytes| {
        let mut packet = Ipv6Packet::new_unchecked(bytes);
        header.emit(&mut packet);
        let mut payload = Icmpv6Packet::new_unchecked(packet.payload_mut());
        message.emit(&src_addr, &dst_addr, &mut payload, &ChecksumCapabilities::default());
    })
}
