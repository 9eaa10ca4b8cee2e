use crate::common::Served;
use crate::lab::Lab;

const SAMPLE: &str = include_str!("../../../../examples/worlds/classroom.toml");

#[test]
fn the_sample_reads_the_same_when_saved_on_windows() {
    for text in [SAMPLE.to_owned(), format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))] {
        let lab = Lab::in_world(&text);
        assert_eq!([&lab.env["VCD_ORG"], &lab.env["VCD_VDC"]], ["school", "classroom"]);
        assert_eq!(lab.query("vm", "").records("memoryMB"), ["1024", "8192", "1024"]);
        assert_eq!(lab.get(&lab.network).texts("EndAddress"), ["192.168.10.99"]);
    }
}

#[test]
fn tables_left_out_keep_the_defaults() {
    let lab = Lab::in_world("[[vdc]]\nname = 'only'");
    assert_eq!(lab.query("orgVdc", "").records("name"), ["only"]);
    assert_eq!(
        lab.query("orgVdcNetwork", "").records("name"),
        ["lab-net", "lab-net-2", "lab-isolated", "lab-direct", "lab-dual"]
    );
    assert_eq!(lab.query("vAppTemplate", "").records("numberOfVMs"), ["1", "4", "1", "2"]);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let network = |rest| format!("[[network]]\nname = 'n'\nsubnet = '10.0.0.0/24'\n{rest}").into_bytes();
    for (world, complaint) in [
        (b"[server]\n\nverison = '10.5'".to_vec(), "line 3: unknown field `verison`"),
        (b"[server]\nversion = '9.7'".to_vec(), "line 2: unknown version `9.7`"),
        (b"[server]\nmissing_entity_status = 410".to_vec(), "line 2: `missing_entity_status` must be"),
        (b"[[vdc]]\nname = 'a'\n[[vdc]]\nname = 'a'".to_vec(), "line 4: there is already a VDC named `a`"),
        (b"vdc = []".to_vec(), "line 1: a world needs at least one VDC"),
        (network("pool = ['10.0.0.9', '10.0.0.5']"), "line 4: expected two addresses"),
        (network("pool = ['10.0.0.5', '10.0.1.5']"), "line 4: 10.0.1.5 is not a host address"),
        (network("pool = ['10.0.0.5', '10.0.0.9']\ndhcp = ['10.0.0.9', '10.0.0.20']"), "line 5: `dhcp` overlaps"),
        (network("pool = ['10.0.0.5', '10.0.0.9']\nvdcs = ['x']"), "line 5: there is no VDC `x`"),
        (SAMPLE.replace("8192", "8191").into_bytes(), "(8191 MB) must be a positive multiple of 4"),
        (b"```toml\n".to_vec(), "line 1: this is a Markdown code fence"),
        ("[org]\nname =\u{a0}'a'".into(), "the line has a no-break space"),
        (b"# \xff".to_vec(), "is not UTF-8"),
        (vec![b'#'; (1 << 20) + 1], "larger than the 1 MB"),
    ] {
        Served::assert_world_is_refused("vcd", &world, complaint);
    }
}
