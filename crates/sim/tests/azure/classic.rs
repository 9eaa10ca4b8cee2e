//! Service Management.

use fastrand::Rng;
use reqwest::blocking::Client;
use reqwest::{Certificate, Identity, Method};

use crate::common::{Reply, send};
use crate::lab::Lab;

const SERVICE: &str = "<CreateHostedService xmlns='http://schemas.microsoft.com/windowsazure'>\
    <ServiceName>lab</ServiceName><Label>bGFi</Label><Location>West Europe</Location></CreateHostedService>";

const NETWORKS: &str = "<NetworkConfiguration \
    xmlns='http://schemas.microsoft.com/ServiceHosting/2011/07/NetworkConfiguration'><VirtualNetworkConfiguration>\
    <VirtualNetworkSites><VirtualNetworkSite name='net' Location='West Europe'>\
    <AddressSpace><AddressPrefix>10.1.0.0/16</AddressPrefix></AddressSpace>\
    <Subnets><Subnet name='apps'><AddressPrefix>10.1.1.0/24</AddressPrefix></Subnet></Subnets>\
    </VirtualNetworkSite></VirtualNetworkSites></VirtualNetworkConfiguration></NetworkConfiguration>";

const ROLE: &str = "<RoleName>NAME</RoleName><RoleType>PersistentVMRole</RoleType><ConfigurationSets>\
    <ConfigurationSet><ConfigurationSetType>LinuxProvisioningConfiguration</ConfigurationSetType>\
    <HostName>NAME</HostName><UserName>ops</UserName><SSH><PublicKeys><PublicKey>\
    <Fingerprint>0123456789ABCDEF0123456789ABCDEF01234567</Fingerprint><Path>/k</Path></PublicKey></PublicKeys></SSH>\
    </ConfigurationSet><ConfigurationSet><ConfigurationSetType>NetworkConfiguration</ConfigurationSetType>\
    <NetworkSecurityGroup>guard</NetworkSecurityGroup></ConfigurationSet></ConfigurationSets>\
    <OSVirtualHardDisk><MediaLink>https://disks.blob.core.windows.net/vhds/NAME.vhd</MediaLink>\
    <SourceImageName>sim__Ubuntu-14_04-LTS-20170101</SourceImageName></OSVirtualHardDisk><RoleSize>Small</RoleSize>";

fn deployment() -> String {
    format!(
        "<Deployment xmlns='http://schemas.microsoft.com/windowsazure'><Name>main</Name>\
         <DeploymentSlot>Production</DeploymentSlot><Label>bGFi</Label><RoleList><Role>{}</Role></RoleList></Deployment>",
        ROLE.replace("NAME", "web")
    )
}

struct Classic {
    lab: Lab,
    http: Client,
}

impl Classic {
    /// With the hosted service `lab`.
    fn in_world(world: &str) -> Self {
        let lab = Lab::in_world(world);
        let authority = Certificate::from_pem(&fs_err::read(&lab.env["SSL_CERT_FILE"]).unwrap()).unwrap();
        let identity = Identity::from_pem(lab.env["VMUSTER_SIM_MANAGEMENT_CERTIFICATE"].as_bytes()).unwrap();
        let http = Client::builder().no_proxy().tls_certs_only([authority]).identity(identity).build().unwrap();
        let classic = Self { lab, http };
        classic.send(Method::POST, "hostedservices", SERVICE).ok();
        classic
    }

    fn send(&self, method: Method, path: &str, body: &str) -> Reply {
        let url = format!("{}/{}/services/{path}", self.lab.origin, self.lab.env["AZURE_SUBSCRIPTION_ID"]);
        let media_type = if path.ends_with("/media") { "text/plain" } else { "application/xml" };
        let request = self.http.request(method, url).header("x-ms-version", "2014-10-01");
        send(request.header("content-type", media_type).body(body.to_owned()))
    }

    fn deploy(&self, body: &str) -> Reply {
        self.send(Method::POST, "hostedservices/lab/deployments", body)
    }
}

#[test]
fn a_role_needs_all_that_it_names() {
    let world = "[classic]\nstorage_accounts = ['mine']\nsecurity_groups = ['mine']\nservice_certificates = ['mine']";
    let (bare, mut body) = (Classic::in_world(""), deployment());
    for (usual, key) in [
        ("disks", "storage_accounts"),
        ("guard", "security_groups"),
        ("0123456789ABCDEF0123456789ABCDEF01234567", "service_certificates"),
    ] {
        let reply = bare.deploy(&deployment().replace(usual, "mine"));
        assert!(reply.status == 400 && reply.text.contains(key), "{}", reply.text);
        body = body.replace(usual, "mine");
    }
    Classic::in_world(world).deploy(&body).ok();
}

#[test]
fn what_is_not_simulated_or_too_large_is_refused_by_name() {
    let classic = Classic::in_world("");
    let before_disk = |more: &str| deployment().replace("<OSVirtualHardDisk>", &format!("{more}<OSVirtualHardDisk>"));
    let entities = "<!DOCTYPE a [<!ENTITY b 'x'><!ENTITY c '&b;&b;'>]><a>&c;</a>";
    let deep = format!("{}{}", "<Label>".repeat(50_000), "</Label>".repeat(50_000));
    for (body, complaint) in [
        (before_disk("<AvailabilitySetName>a</AvailabilitySetName>"), "NOT_SIMULATED"),
        (before_disk("<DataVirtualHardDisks><DataVirtualHardDisk/></DataVirtualHardDisks>"), "NOT_SIMULATED"),
        (deployment().replace("<Label>bGFi</Label>", &deep), "NOT_SIMULATED"),
        (before_disk(&" ".repeat(1 << 20)), "over 1 MB"),
        (entities.into(), "DTD"),
    ] {
        let reply = classic.deploy(&body);
        assert!(reply.status == 400 && reply.text.contains(complaint), "{}", reply.text);
    }
    assert!(classic.send(Method::GET, "storageservices", "").text.contains("NOT_SIMULATED"));
}

#[test]
fn a_disk_outlasts_its_role_unless_the_deletion_asks_for_it() {
    let classic = Classic::in_world("");
    for (query, left) in [("?comp=media", 0), ("", 1)] {
        classic.lab.finish(classic.deploy(&deployment()));
        classic.lab.finish(classic.send(Method::DELETE, &format!("hostedservices/lab/deployments/main{query}"), ""));
        assert_eq!(classic.lab.look("/condition")["classic"]["loose_disks"], left);
    }
    assert!(classic.deploy(&deployment()).text.contains("in use by another disk"));
}

/// Drops, doubles or replaces one of the pieces between these marks.
fn spoil(dice: &mut Rng, text: &str, marks: &[char]) -> String {
    let mut pieces: Vec<_> = text.split_inclusive(marks).map(str::to_owned).collect();
    let Some(place) = dice.choice(0..pieces.len()) else { return "<".into() };
    let mark = pieces[place].matches(marks).next().unwrap_or_default().to_owned();
    match dice.u8(..4) {
        0 => drop(pieces.remove(place)),
        1 => pieces.insert(place, pieces[place].clone()),
        2 => pieces[place] = pieces[place].to_uppercase(),
        _ => {
            pieces[place] =
                format!("{}{mark}", dice.choice(["", "é", "-1", "0.0.0.0/0", "%ff", "%E2%84%AA", "web"]).unwrap());
        }
    }
    pieces.concat()
}

#[test]
fn no_sequence_of_requests_breaks_the_classic_side() {
    let classic = Classic::in_world("");
    let rooted = |root: &str, inside: &str| {
        format!("<{root} xmlns='http://schemas.microsoft.com/windowsazure'>{inside}</{root}>")
    };
    let role = rooted("PersistentVMRole", &ROLE.replace("NAME", "db"));
    let in_network = deployment().replace("</RoleList>", "</RoleList><VirtualNetworkName>net</VirtualNetworkName>");
    let start = rooted("StartRoleOperation", "<OperationType>StartRoleOperation</OperationType>");
    let guard = rooted("NetworkSecurityGroup", "<Name>guard</Name>");
    let seeds = [
        (Method::POST, "hostedservices", SERVICE),
        (Method::PUT, "networking/media", NETWORKS),
        (Method::POST, "networking/virtualnetwork/net/subnets/apps/networksecuritygroups", &guard),
        (Method::DELETE, "networking/virtualnetwork/net/subnets/apps/networksecuritygroups/guard", ""),
        (Method::POST, "hostedservices/lab/deployments", &in_network),
        (Method::POST, "hostedservices/lab/deployments/main/roles", &role),
        (Method::PUT, "hostedservices/lab/deployments/main/roles/db", &role),
        (Method::POST, "hostedservices/lab/deployments/main/roleinstances/web/Operations", &start),
        (Method::DELETE, "hostedservices/lab/deployments/main/roles/db?comp=media", ""),
        (Method::DELETE, "hostedservices/lab/deployments/main?comp=media", ""),
        (Method::GET, "hostedservices/lab?embed-detail=true", ""),
    ];
    classic.lab.control(Method::PUT, "/faults", &serde_json::json!({"task-failure": 0.1})).ok();
    let (mut dice, mut accepted) = (Rng::with_seed(1), 0);
    for _ in 0..600 {
        let (method, path, body) = dice.choice(&seeds).unwrap();
        let path = if dice.u8(..8) == 0 { spoil(&mut dice, path, &['/']) } else { (*path).into() };
        let body = if dice.bool() { spoil(&mut dice, body, &['<', '\'']) } else { (*body).into() };
        let before = classic.lab.look("/condition");
        let reply = classic.send(method.clone(), &path, &body);
        assert!(
            reply.status < 300 || classic.lab.look("/condition") == before,
            "{method} {path} {body}: {}",
            reply.text
        );
        accepted += u32::from(reply.status == 202);
        classic.lab.advance(dice.choice([0, 90, 90]).unwrap());
    }
    assert!(accepted > 50, "only {accepted} were accepted");
}
