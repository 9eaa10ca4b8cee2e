//! External BOSH CPI executables.
