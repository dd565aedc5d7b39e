use ui_tests::*;

struct Client(std::net::Ipv4Addr);

fn lookup(client: &Client, id: i64) -> String {
    format!("{}/{id}", client.0)
}

#[cfg(not(test))]
fn main() {
    let client = Client(std::net::Ipv4Addr::LOCALHOST);
    rows(pipeline!(orders().map(|o| lookup(&client, o.id))));
}

#[test]
fn fixed() {
    let found = pipeline!(orders().map_partitions(|rows| {
        let client = Client(std::net::Ipv4Addr::LOCALHOST);
        rows.map(move |o| lookup(&client, o.id))
    }));
    assert_eq!(rows(found), ["127.0.0.1/1", "127.0.0.1/2"]);
}
