//! Which Azure to use, and as whom.

use std::path::PathBuf;


#[derive(Clone, Debug)]
pub struct Settings {
    pub partner_id: Option<String>,
    pub correlates: bool,
    pub registers_on_demand: bool,
    pub register: Vec<String>,
    pub journal: PathBuf,
}
