-- Each `record` is a JSON document. Columns beside it are only what constraints and look-ups need.

CREATE TABLE store (
    id TEXT NOT NULL,
    format BIGINT NOT NULL
);

CREATE TABLE deployments (
    name TEXT PRIMARY KEY NOT NULL,
    revision TEXT NOT NULL,
    record TEXT NOT NULL
);

CREATE TABLE instances (
    id TEXT PRIMARY KEY NOT NULL,
    deployment TEXT NOT NULL REFERENCES deployments (name),
    record TEXT NOT NULL
);
CREATE INDEX instances_by_deployment ON instances (deployment);

CREATE TABLE addresses (
    address TEXT PRIMARY KEY NOT NULL,
    deployment TEXT NOT NULL REFERENCES deployments (name)
);

-- A static address has two users while it passes from an instance to its replacement.
CREATE TABLE address_uses (
    instance TEXT NOT NULL REFERENCES instances (id),
    address TEXT NOT NULL REFERENCES addresses (address),
    PRIMARY KEY (instance, address)
);
CREATE INDEX address_uses_by_address ON address_uses (address);

CREATE TABLE orphans (
    token TEXT PRIMARY KEY NOT NULL,
    record TEXT NOT NULL
);

CREATE TABLE stemcells (
    cloud TEXT NOT NULL,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (cloud, name, version)
);
