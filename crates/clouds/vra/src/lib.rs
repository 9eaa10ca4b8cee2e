//! A client of vRealize Automation 7 and 8.
