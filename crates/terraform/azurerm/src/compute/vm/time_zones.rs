//! The names of the Windows time zones that a VM can be given.

use crate::common::must;
use crate::compute::Check;

/// Each is followed by " Standard Time".
const REGIONS: &str = "\
    AUS Central|AUS Eastern|Afghanistan|Alaskan|Arab|Arabian|Arabic|Argentina|Atlantic|Azerbaijan|Azores|Bahia|\
    Bangladesh|Belarus|Canada Central|Cape Verde|Caucasus|Cen. Australia|Central|Central America|Central Asia|\
    Central Brazilian|Central Europe|Central European|Central Pacific|China|Dateline|E. Africa|E. Australia|\
    E. Europe|E. South America|Eastern|Egypt|Ekaterinburg|FLE|Fiji|GMT|GTB|Georgian|Greenland|Greenwich|Hawaiian|\
    India|Iran|Israel|Jordan|Kaliningrad|Korea|Libya|Line Islands|Magadan|Mauritius|Middle East|Montevideo|Morocco|\
    Mountain|Myanmar|N. Central Asia|Namibia|Nepal|New Zealand|Newfoundland|North Asia|North Asia East|Pacific|\
    Pacific SA|Pakistan|Paraguay|Romance|Russian|SA Eastern|SA Pacific|SA Western|SE Asia|Samoa|Singapore|\
    South Africa|Sri Lanka|Syria|Taipei|Tasmania|Tokyo|Tonga|Turkey|US Eastern|US Mountain|Ulaanbaatar|Venezuela|\
    Vladivostok|W. Australia|W. Central Africa|W. Europe|West Asia|West Pacific|Yakutsk";
const OTHERS: &str = "\
    Central Standard Time (Mexico)|Eastern Standard Time (Mexico)|Mountain Standard Time (Mexico)|\
    Pacific Standard Time (Mexico)|Russia Time Zone 10|Russia Time Zone 11|Russia Time Zone 3|UTC|UTC+12|UTC-02|\
    UTC-11";

pub(super) fn time_zone(name: &str) -> Check {
    let (known, part) = name.strip_suffix(" Standard Time").map_or((OTHERS, name), |region| (REGIONS, region));
    let is_known = name.is_empty() || known.split('|').any(|it| it == part);
    must(is_known, "be a Windows time zone, such as `UTC` or `W. Europe Standard Time`")
}
