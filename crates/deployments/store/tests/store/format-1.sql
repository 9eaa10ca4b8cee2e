-- A store of format 1, with every kind of record and every variant in them.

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

INSERT INTO store VALUES ('00000000-0000-4000-8000-000000000001', 1);
INSERT INTO deployments VALUES ('shop', '00000000-0000-4000-8000-000000000002', '{"name":"shop","cloud":{"name":"cpi:/opt/cpi","options":{"timeout":"60"}},"default_image":"/images/linux.qcow2","images":{"other":"stemcell-1"},"releases":["/releases/web"],"vms_only":false,"manifest":"name: shop\n","cloud_configs":["azs: []\n"],"client_key":{"private":"not a real key","public":"ssh-ed25519 client"},"render_inputs":"inputs"}');
INSERT INTO instances VALUES ('00000000-0000-4000-8000-000000000010', 'shop', '{"id":"00000000-0000-4000-8000-000000000010","group":"web","index":0,"zone":"z1","az_index":0,"bootstrap":true,"ignore":true,"state":"started","leaving":false,"updating":false,"vm_type":"small","addresses":[{"network":"net","ip":"10.0.1.2"},{"network":"public","ip":"203.0.113.7"}],"vm":{"agent_id":"00000000-0000-4000-8000-000000000020","cid":"vm-20","spec":{"stemcell":{"name":"linux","version":"1.2","image":"/images/linux.qcow2"},"cloud_properties":{"cpu":2,"price":0.30000000000000004,"tags":["é"]},"resources":null,"env":{"bosh":{"keep_root_password":true}},"nics":[{"network":"net","addressing":{"manual":{"ip":"10.0.1.2","prefix_len":24,"gateway":"10.0.1.1"}},"dns":["10.0.1.53"],"default_for":["dns","gateway"],"cloud_properties":{"name":"net"}},{"network":"dhcp","addressing":"dynamic","dns":[],"default_for":[],"cloud_properties":{"name":"dhcp"}},{"network":"public","addressing":{"vip":{"ip":"203.0.113.7"}},"dns":[],"default_for":[],"cloud_properties":{"name":"public"}}]},"host_public_key":"ssh-ed25519 host-20","dynamic_addresses":{"dhcp":"192.0.2.9"},"created_at":"2027-01-02T03:04:05.678Z","doomed":false,"jobs":{"digest":"files-20","run":"running","post_deploy_due":true}},"spare":null,"disks":[{"token":"00000000-0000-4000-8000-000000000030","cid":"disk-30","name":null,"size_mib":1024,"cloud_properties":{"type":"ssd"},"role":"active","attachment":"mounted","filesystem":"present"},{"token":"00000000-0000-4000-8000-000000000031","cid":"disk-31","name":null,"size_mib":1024,"cloud_properties":{"type":"ssd"},"role":"replaced","attachment":"attached","filesystem":"present"}]}');
INSERT INTO addresses VALUES ('10.0.1.2', 'shop');
INSERT INTO address_uses VALUES ('00000000-0000-4000-8000-000000000010', '10.0.1.2');
INSERT INTO addresses VALUES ('203.0.113.7', 'shop');
INSERT INTO address_uses VALUES ('00000000-0000-4000-8000-000000000010', '203.0.113.7');
INSERT INTO instances VALUES ('00000000-0000-4000-8000-000000000011', 'shop', '{"id":"00000000-0000-4000-8000-000000000011","group":"web","index":1,"zone":"z2","az_index":0,"bootstrap":false,"ignore":false,"state":"stopped","leaving":false,"updating":true,"vm_type":"small","addresses":[{"network":"six","ip":"fd00::3"}],"vm":{"agent_id":"00000000-0000-4000-8000-000000000021","cid":"vm-21","spec":{"stemcell":{"name":"linux","version":"1.2","image":"/images/linux.qcow2"},"cloud_properties":{"cpu":2,"price":0.30000000000000004,"tags":["é"]},"resources":null,"env":{"bosh":{"keep_root_password":true}},"nics":[{"network":"six","addressing":{"manual":{"ip":"fd00::2","prefix_len":64,"gateway":"fd00::1"}},"dns":["10.0.1.53"],"default_for":["dns","gateway"],"cloud_properties":{"name":"six"}}]},"host_public_key":"ssh-ed25519 host-21","dynamic_addresses":{},"created_at":"2027-01-02T03:04:05.678Z","doomed":true,"jobs":{"digest":"files-21","run":"unsure","post_deploy_due":false}},"spare":{"agent_id":"00000000-0000-4000-8000-000000000022","cid":null,"spec":{"stemcell":{"name":"linux","version":"1.2","image":"/images/linux.qcow2"},"cloud_properties":{"cpu":2,"price":0.30000000000000004,"tags":["é"]},"resources":{"cpu":2,"ram_mib":2048,"ephemeral_disk_mib":4096},"env":{"bosh":{"keep_root_password":true}},"nics":[{"network":"six","addressing":{"manual":{"ip":"fd00::3","prefix_len":64,"gateway":"fd00::1"}},"dns":["10.0.1.53"],"default_for":["dns","gateway"],"cloud_properties":{"name":"six"}}]},"host_public_key":"ssh-ed25519 host-22","dynamic_addresses":{},"created_at":null,"doomed":false,"jobs":{"digest":null,"run":"stopped","post_deploy_due":false}},"disks":[{"token":"00000000-0000-4000-8000-000000000032","cid":"disk-32","name":"data","size_mib":1024,"cloud_properties":{"type":"ssd"},"role":"active","attachment":"maybe_mounted","filesystem":"outgrown"},{"token":"00000000-0000-4000-8000-000000000033","cid":"disk-33","name":"data","size_mib":1024,"cloud_properties":{"type":"ssd"},"role":"incoming","attachment":"maybe_attached","filesystem":"blank"}]}');
INSERT INTO addresses VALUES ('fd00::2', 'shop');
INSERT INTO address_uses VALUES ('00000000-0000-4000-8000-000000000011', 'fd00::2');
INSERT INTO addresses VALUES ('fd00::3', 'shop');
INSERT INTO address_uses VALUES ('00000000-0000-4000-8000-000000000011', 'fd00::3');
INSERT INTO instances VALUES ('00000000-0000-4000-8000-000000000012', 'shop', '{"id":"00000000-0000-4000-8000-000000000012","group":"web","index":2,"zone":null,"az_index":0,"bootstrap":false,"ignore":false,"state":"detached","leaving":true,"updating":false,"vm_type":null,"addresses":[{"network":"net","ip":"10.0.1.3"}],"vm":null,"spare":null,"disks":[{"token":"00000000-0000-4000-8000-000000000034","cid":null,"name":null,"size_mib":1024,"cloud_properties":{"type":"ssd"},"role":"active","attachment":"detached","filesystem":"blank"}]}');
INSERT INTO addresses VALUES ('10.0.1.3', 'shop');
INSERT INTO address_uses VALUES ('00000000-0000-4000-8000-000000000012', '10.0.1.3');
INSERT INTO orphans VALUES ('00000000-0000-4000-8000-000000000035', '{"disk":{"token":"00000000-0000-4000-8000-000000000035","cid":"disk-35","name":"logs","size_mib":1024,"cloud_properties":{"type":"ssd"},"role":"active","attachment":"detached","filesystem":"present"},"cloud":{"name":"cpi:/opt/cpi","options":{"timeout":"60"}},"deployment":"gone","group":"db","instance":"00000000-0000-4000-8000-000000000019","zone":"z1","orphaned_at":"2027-01-01T00:00:00Z"}');
INSERT INTO stemcells VALUES ('cpi:/opt/cpi', 'bosh-linux', '1.2', '{"cloud":"cpi:/opt/cpi","name":"bosh-linux","os":"linux","version":"1.2","cid":"stemcell-1","api_version":2}');
