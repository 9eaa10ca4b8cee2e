//! Read-only descriptions of organizations, VDCs, catalogs, policies and networks.
