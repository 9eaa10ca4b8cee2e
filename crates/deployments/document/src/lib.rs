//! YAML with positions, ops files and variables, as the BOSH CLI reads them.
