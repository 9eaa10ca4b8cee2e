//! The README's picture is drawn from the bold rows of the table in `docs/speed.md`.

use std::env;
use std::fmt::Write;
use std::path::Path;

use fs_err as fs;

const WIDTH: usize = 760;
const HEAD: usize = 58;
const ROW: usize = 62;
/// Of the peer's bar. Each row has a scale of its own.
const BAR: f64 = 560.0;
const PEER_COLOUR: &str = "#afb8c1";
const OUR_COLOUR: &str = "#0969da";

struct Row {
    work: String,
    peer: f64,
    ours: f64,
}

/// The table's columns begin with the area, the work, the peer's time and ours.
fn headline(page: &str) -> Vec<Row> {
    let seconds = |cell: &str| cell.split_once(" s").and_then(|(number, _)| number.replace(',', "").parse().ok());
    let row = |line: &str| {
        let cells: Vec<_> = line.split('|').skip(1).map(str::trim).collect();
        let work = cells.get(1)?.strip_prefix("**")?.replace(['*', '`'], "");
        let [peer, ours] = [cells[2], cells[3]].map(|cell| seconds(cell).expect("a bold row gives seconds"));
        Some(Row { work: format!("{}: {work}", cells[0]), peer, ours })
    };
    page.lines().filter_map(row).collect()
}

fn draw(rows: &[Row]) -> Result<String, std::fmt::Error> {
    let height = HEAD + ROW * rows.len();
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>
<text x="16" y="28" font-size="16" font-weight="bold">Time to wait, simulated</text>
<rect x="520" y="17" width="12" height="12" fill="{PEER_COLOUR}"/><text x="538" y="28">official provider</text>
<rect x="660" y="17" width="12" height="12" fill="{OUR_COLOUR}"/><text x="678" y="28">vmuster</text>
"##
    );
    for (place, Row { work, peer, ours }) in rows.iter().enumerate() {
        writeln!(svg, r#"<g transform="translate(16 {})"><text>{work}</text>"#, HEAD + ROW * place)?;
        for (top, seconds, colour) in [(7, peer, PEER_COLOUR), (23, ours, OUR_COLOUR)] {
            let length = BAR * seconds / peer;
            write!(svg, r#"<rect y="{top}" width="{length:.0}" height="13" fill="{colour}"/>"#)?;
            writeln!(svg, r#"<text x="{:.0}" y="{}">{seconds:.0} s</text>"#, length + 6.0, top + 11)?;
        }
        let style = format!(r#"text-anchor="end" font-size="22" font-weight="bold" fill="{OUR_COLOUR}""#);
        writeln!(svg, r#"<text x="{}" y="30" {style}>{:.1}x</text></g>"#, WIDTH - 32, peer / ours)?;
    }
    Ok(svg + "</svg>\n")
}

#[test]
fn the_picture_shows_the_table() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    let rows = headline(&fs::read_to_string(docs.join("speed.md")).unwrap());
    assert!(!rows.is_empty(), "the table has no bold row");
    let (picture, file) = (draw(&rows).unwrap(), docs.join("speed.svg"));
    if env::var_os("VMUSTER_UPDATE_DOCS").is_some() {
        fs::write(&file, &picture).unwrap();
    }
    assert!(fs::read_to_string(file).unwrap() == picture, "set VMUSTER_UPDATE_DOCS=1 to draw docs/speed.svg again");
}
