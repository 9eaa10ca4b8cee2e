use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use super::*;

/// Answers one request with `head`, and then repeats `body` for as long as the client listens.
async fn server(head: String, body: &'static [u8]) -> (Client, Url) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = Url::parse(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
    tokio::spawn(async move {
        let mut stream = listener.accept().await.unwrap().0;
        _ = stream.read(&mut vec![0; 1 << 16]).await;
        stream.write_all(format!("HTTP/1.1 {head}").as_bytes()).await.unwrap();
        while !body.is_empty() && stream.write_all(body).await.is_ok() {}
        _ = stream.read_to_end(&mut Vec::new()).await;
    });
    (Pool::plain().unwrap().client(&url), url)
}

async fn refusal(headers: &str, body: &'static [u8]) -> String {
    let (client, url) = server(format!("200 OK\r\n{headers}\r\n\r\n"), body).await;
    match client.send(client.request(Method::GET, url)).await {
        Err(Error::Unusable(message)) => message,
        other => panic!("{:?}", other.map(|reply| reply.status)),
    }
}

#[tokio::test]
async fn a_reply_past_the_limit_is_refused_whether_it_says_so_or_never_ends() {
    static ZEROS: [u8; 1 << 16] = [0; 1 << 16];
    assert!(refusal("content-length: 134217729", b"").await.contains("limit of 128 MiB"));
    assert!(refusal("connection: close", &ZEROS).await.contains("limit of 128 MiB"));
}

#[tokio::test]
async fn a_compressed_reply_is_refused_unread() {
    assert!(refusal("content-encoding: gzip\r\ncontent-length: 9", b"").await.contains("compressed"));
}

#[tokio::test]
async fn no_redirect_is_followed_and_no_other_origin_is_reached() {
    let other = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    other.set_nonblocking(true).unwrap();
    let elsewhere = Url::parse(&format!("http://{}", other.local_addr().unwrap())).unwrap();
    let (client, url) = server(format!("307 Go\r\nlocation: {elsewhere}\r\ncontent-length: 0\r\n\r\n"), b"").await;

    assert_eq!(client.send(client.request(Method::POST, url)).await.unwrap().status, 307);
    let refused = client.send(client.request(Method::GET, elsewhere.clone())).await.unwrap_err();
    assert!(refused.to_string().contains("where credentials are not sent"), "{refused}");
    assert!(client.open(client.request(Method::GET, elsewhere)).await.is_err());
    assert!(other.accept().is_err());
}

#[tokio::test]
async fn a_refusal_loses_the_secrets_that_it_quotes() {
    const SECRET: &str = "a&b<c>d";
    let requests: [fn(RequestBuilder) -> RequestBuilder; 6] = [
        |it| it.basic_auth("ann", Some(SECRET)),
        |it| it.bearer_auth(SECRET),
        |it| it.header("x-cloud-authorization", SECRET),
        |it| it.form(&[("user", "anne"), ("client_secret", SECRET)]),
        |it| it.json(&json!({"all": [{"user": "anne", "adminPassword": SECRET}]})),
        |it| it.body("<All><User>anne</User><Password>a&amp;b&lt;c&gt;d</Password></All>"),
    ];
    for complete in requests {
        let quote = format!("anne: {SECRET} a%26b%3Cc%3Ed");
        let (client, url) = server(format!("400 No\r\ncontent-length: {}\r\n\r\n{quote}", quote.len()), b"").await;
        let reply = client.send(complete(client.request(Method::POST, url))).await.unwrap();
        assert_eq!(String::from_utf8_lossy(&reply.body), "anne: (secret) (secret)");
    }
}
