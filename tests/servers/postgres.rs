//! PostgreSQL as a source and a sink, against a real server.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use sparkrs::postgres::{Client, NoTls};
use sparkrs::prelude::*;

use crate::failure::assert_fails;
use crate::killed_writer::{this_test_again, while_writing};
use crate::peers::{Plain, plain_rows};
use crate::setting::{server, session, unique};

/// A schema of its own for one test.
struct Database {
    url: String,
    client: Client,
}

impl Database {
    fn new(name: &str, setup: &str) -> Self {
        let schema = unique(name);
        let url = format!("{}?options=-csearch_path%3D{schema}", server("DATABASE_URL"));
        let mut client = Client::connect(&url, NoTls).unwrap();
        client
            .batch_execute(&format!(
                "CREATE SCHEMA {schema}; SET TimeZone = UTC; SET DateStyle = ISO; {setup}"
            ))
            .unwrap();
        Self { url, client }
    }

    /// The rows of `query` as the server spells them, with spaces between.
    fn text(&mut self, query: &str) -> String {
        let query = format!("SELECT coalesce(string_agg(q::text, ' '), '') FROM ({query}) AS q");
        self.client.query_one(&query, &[]).unwrap().get(0)
    }

    fn tables(&mut self) -> String {
        self.text("SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1")
    }
}

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Everything {
    #[encoder(flatten)]
    plain: Plain,
    bytes: Vec<u8>,
    list: Option<Vec<Option<Decimal<9, 3>>>>,
    #[encoder(unsigned)]
    huge: u64,
}

#[test]
fn every_type_is_written_as_the_server_means_it_and_read_back() {
    let (spark, mut database) = (session(), Database::new("types", ""));
    let lists = [Some(vec![Some("-0.001".parse().unwrap()), None]), Some(Vec::new()), None];
    let rows = plain_rows().into_iter().zip(lists.into_iter().cycle());
    let rows: Vec<_> = rows
        .map(|(plain, list)| Everything { plain, bytes: vec![0, 255], list, huge: u64::MAX })
        .collect();
    spark.create_dataset(&rows).write().postgres(&database.url, "everything").unwrap();
    assert_eq!(spark.last_job().rows_written, rows.len() as u64);
    assert_eq!(
        database.text("SELECT * FROM everything WHERE id = 1"),
        "(1,t,-128,-32768,-9223372036854775808,9223372036854775807,1.5,0.30000000000000004,\"a, \"\"b\"\"\nc é😀\\\\\",\
         2026-03-01,\"2026-03-01 08:15:00.123456+00\",-9999999999.99,1234567890123456789012345678.0123456789,Paid,\
         \"\\\\x00ff\",\"{-0.001,NULL}\",18446744073709551615)"
    );
    let read =
        spark.read().postgres::<Everything>(&database.url, "SELECT * FROM everything ORDER BY id;");
    assert_eq!(read.unwrap().collect().unwrap(), rows);

    let untyped = spark.read().postgres::<Row>(&database.url, "everything").unwrap();
    assert!(untyped.schema().tree_string().contains("price: decimal(12,2)"));
    let without_huge = "SELECT id, price, list, at FROM everything";
    spark
        .read()
        .postgres::<Row>(&database.url, without_huge)
        .unwrap()
        .write()
        .postgres(&database.url, "copy")
        .unwrap();
    assert_eq!(
        database.text("TABLE copy ORDER BY id"),
        database.text(&format!("{without_huge} ORDER BY id"))
    );
}

#[derive(Debug, Clone, PartialEq, Encoder)]
struct Id {
    id: i64,
}

#[test]
fn each_save_mode_treats_an_existing_table_as_it_says() {
    let setup = "CREATE TABLE ids (n serial, \"ID\" int UNIQUE); CREATE VIEW seen AS TABLE ids";
    let (spark, mut database) = (session(), Database::new("modes", setup));
    let url = database.url.clone();
    let write = |range, mode| spark.range(range).write().mode(mode).postgres(&url, "ids");
    assert_fails(write(0..1, SaveMode::ErrorIfExists), ErrorKind::AlreadyExists, "ids");
    write(0..1, SaveMode::Ignore).unwrap();
    write(1..3, SaveMode::Append).unwrap();
    assert_fails(write(-5000..2, SaveMode::Append), ErrorKind::BadRow, "(1) already exists");
    assert_eq!(database.text("SELECT \"ID\" FROM seen ORDER BY 1"), "(1) (2)");
    write(2..4, SaveMode::Overwrite).unwrap();
    let failing = pipeline!(spark.range(0..20_000).map(|n| Id { id: 1 / (19_999 - n) }));
    assert_fails(
        failing.write().mode(SaveMode::Overwrite).postgres(&url, "ids"),
        ErrorKind::TaskFailed,
        "zero",
    );
    assert_fails(failing.write().postgres(&url, "never"), ErrorKind::TaskFailed, "zero");

    let own = spark.read().split_on("id", 2).postgres::<Id>(&url, "ids").unwrap();
    assert_fails(
        own.write().mode(SaveMode::Overwrite).postgres(&url, "ids"),
        ErrorKind::AlreadyExists,
        "\"n\"",
    );
    pipeline!(own.filter(|row| row.id > 2))
        .write()
        .mode(SaveMode::Overwrite)
        .force(true)
        .postgres(&url, "ids")
        .unwrap();
    assert_eq!(database.text("SELECT \"ID\" FROM seen"), "(3)");
    assert_eq!(database.tables(), "(ids)");
}

#[test]
fn a_value_that_its_column_would_change_is_refused() {
    let setup = "CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE ints (value int); CREATE TABLE cents (value numeric(6,2));
        CREATE TABLE days (value date); CREATE TABLE short (value varchar(2)); CREATE TABLE moods (value mood)";
    let (spark, mut database) = (session(), Database::new("exact", setup));
    let url = database.url.clone();
    macro_rules! append {
        ($value:expr, $table:expr) => {
            spark.create_dataset([$value]).write().mode(SaveMode::Append).postgres(&url, $table)
        };
    }
    assert_fails(
        append!(1.5, "ints"),
        ErrorKind::BadRow,
        "1.5 does not fit the column \"value\", of type integer",
    );
    assert_fails(append!(i64::MAX, "ints"), ErrorKind::BadRow, "out of range");
    assert_fails(append!(u64::MAX, "ints"), ErrorKind::Overflow, "`value`");
    assert_fails(append!(0.125, "cents"), ErrorKind::BadRow, "numeric(6,2)");
    assert_fails(append!(timestamp!("2026-03-01 08:15:00"), "days"), ErrorKind::BadRow, "date");
    assert_fails(append!("abc", "short"), ErrorKind::BadRow, "too long");
    assert_fails(append!("a\0", "short"), ErrorKind::BadRow, "0x00");
    assert_fails(append!((1, 2), "ints"), ErrorKind::Schema, "no column for `_1`");
    append!(2.0, "ints").and(append!(0.1, "cents")).and(append!("calm", "moods")).unwrap();
    assert_eq!(database.text("SELECT * FROM ints, cents, moods"), "(2,0.10,calm)");
}

#[test]
fn a_retried_task_adds_no_duplicate() {
    static FAILED: AtomicBool = AtomicBool::new(false);
    let (spark, mut database) = (session(), Database::new("retried", ""));
    let url = database.url.clone();
    let flaky = pipeline!(spark.parallelize(0..20_000_i64, 2).map(|id| {
        if id == 9000 && !FAILED.swap(true, SeqCst) {
            // The rows so far are staged, as they are if an attempt commits and is then lost.
            let mut client = Client::connect(&url, NoTls).unwrap();
            let find = "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()";
            let staging: String = client.query_one(find, &[]).unwrap().get(0);
            client
                .batch_execute(&format!("INSERT INTO {staging} SELECT 7, generate_series(0, 8999)"))
                .unwrap();
            panic!("the first attempt fails");
        }
        Id { id }
    }));
    flaky.write().postgres(&database.url, "ids").unwrap();
    assert!(FAILED.load(SeqCst));
    assert_eq!(database.text("SELECT count(*), count(DISTINCT id) FROM ids"), "(20000,20000)");
}

#[test]
fn a_second_writer_fails_and_a_killed_one_leaves_nothing_after_the_next() {
    if let Ok(url) = std::env::var("SPARKRS_TEST_TABLE") {
        let dying = pipeline!(session().range(0..20_000).map(|id| if id == 19_999 {
            std::process::exit(9)
        } else {
            id
        }));
        return dying.write().mode(SaveMode::Overwrite).postgres(&url, "ids").unwrap();
    }
    let (spark, mut database) = (session(), Database::new("rivals", ""));
    let url = database.url.clone();
    let second =
        || spark.parallelize([2_i64], 1).write().mode(SaveMode::Append).postgres(&url, "ids");
    let (first, refused) = while_writing(|one| one.write().postgres(&url, "ids"), second);
    first.unwrap();
    assert_fails(refused, ErrorKind::Locked, "another job is writing");

    let killed = this_test_again().env("SPARKRS_TEST_TABLE", &url).output().unwrap();
    assert_eq!(killed.status.code(), Some(9));
    assert!(database.tables().contains("_sparkrs_staging"));
    // The server frees the lock when it notices that the connection is gone.
    while second().is_err_and(|error| error.kind() == ErrorKind::Locked) {}
    assert_eq!(
        (database.text("TABLE ids ORDER BY 1"), database.tables()),
        ("(1) (2)".into(), "(ids)".into())
    );
}

#[derive(Debug, Clone, PartialEq, PartialOrd, Encoder)]
struct Event {
    id: i32,
    key: Option<i64>,
    day: Option<Date>,
    at: Timestamp,
    name: Option<String>,
}

const EVENTS: &str = "CREATE TABLE events AS SELECT id, nullif(id * id - 500, -499) AS key,
    CASE WHEN id % 7 > 0 THEN date '2026-01-01' + id END AS day, timestamp '2026-01-01' + id * interval '1 hour' AS at,
    CASE WHEN id % 5 > 0 THEN 'it''s \\' || id % 3 END AS name FROM generate_series(1, 100) AS id";

#[test]
fn a_split_read_shares_one_snapshot_and_includes_null_keys() {
    static DELETED: Mutex<bool> = Mutex::new(false);
    let database = Database::new("split", EVENTS);
    let (spark, url) = (Session::builder().master("local[1]").create().unwrap(), &database.url);
    for (column, partitions) in [("key", 7), ("day", 3), ("at", 4), ("id", 1)] {
        let events =
            spark.read().split_on(column, partitions).postgres::<Event>(url, "events").unwrap();
        let mut ids = pipeline!(events.map(|event| event.id).collect()).unwrap();
        ids.sort();
        assert_eq!((events.num_partitions(), ids), (partitions, Vec::from_iter(1..=100)));
    }
    let events = spark.read().split_on("id", 4).postgres::<Event>(url, "events").unwrap();
    let meddling = pipeline!(events.map(|event| {
        if !std::mem::replace(&mut *DELETED.lock().unwrap(), true) {
            Client::connect(url, NoTls).unwrap().batch_execute("DELETE FROM events").unwrap();
        }
        event.id
    }));
    assert_eq!((meddling.collect().unwrap().len(), events.count().unwrap()), (100, 0));
}

#[test]
fn tests_run_in_the_server_and_keep_the_rows_that_rust_would() {
    let database = Database::new("pushed", EVENTS);
    let spark = session();
    let events = spark.read().postgres::<Event>(&database.url, "events").unwrap();
    let all = events.collect().unwrap();
    macro_rules! check {
        ($rows_read:expr, |$event:ident| $test:expr) => {
            let kept = pipeline!(events.filter(|$event| $test)).collect().unwrap();
            assert_eq!(kept, Vec::from_iter(all.iter().filter(|$event| $test).cloned()));
            assert!(
                !kept.is_empty() && spark.last_job().rows_read <= $rows_read,
                "{:?}",
                spark.last_job()
            );
        };
    }
    let (name, day, noon) =
        (Some("it's \\1".to_owned()), Some(date!("2026-01-10")), timestamp!("2026-01-01 12:00:00"));
    check!(10, |e| e.id > 10 && e.id <= 20);
    check!(22, |e| e.key < Some(0));
    check!(22, |e| e.day <= day);
    check!(11, |e| e.at < noon);
    check!(34, |e| e.name == name);
    check!(100, |e| e.id != 3 && e.name > name);
}

#[test]
fn a_value_that_does_not_fit_its_field_follows_the_policy_for_bad_rows() {
    let (spark, url) = (session(), server("DATABASE_URL"));
    let query = "VALUES (1.0), (1.5), (NULL), (4)";
    assert_fails(
        spark.read().postgres::<i32>(&url, query).unwrap().collect(),
        ErrorKind::BadRow,
        "1.5",
    );
    let kept = spark.read().on_bad_row(BadRows::Skip).postgres::<i32>(&url, query).unwrap();
    assert_eq!((kept.collect().unwrap(), spark.last_job().bad_rows), (vec![1, 4], 2));
    assert_fails(
        spark.read().postgres::<Id>(&url, "SELECT 1 AS idd"),
        ErrorKind::Schema,
        "\"idd\"",
    );
    assert_fails(
        spark.read().postgres::<Id>(&url, "no_such_table"),
        ErrorKind::NotFound,
        "no_such_table",
    );
    let late = spark
        .read()
        .postgres::<i32>(&url, "SELECT 1 / (9999 - n) FROM generate_series(1, 9999) AS n");
    assert_fails(late.unwrap().collect(), ErrorKind::BadRow, "division by zero");
}

#[test]
fn names_stay_data() {
    #[derive(Debug, Clone, PartialEq, Encoder)]
    struct Odd {
        #[encoder(rename = "a\" int); DROP TABLE kept; --")]
        odd: i32,
    }
    let (spark, mut database) = (session(), Database::new("names", "CREATE TABLE kept ()"));
    let table = "x\"; DROP TABLE kept; --";
    spark.create_dataset([Odd { odd: 1 }]).write().postgres(&database.url, table).unwrap();
    assert_eq!(
        spark.read().postgres::<Odd>(&database.url, table).unwrap().collect().unwrap(),
        [Odd { odd: 1 }]
    );
    assert!(database.tables().starts_with("(kept) "));
    assert_fails(
        spark.range(0..1).write().postgres(&database.url, &"n".repeat(64)),
        ErrorKind::InvalidArgument,
        "63",
    );
}

#[test]
fn tls_is_used_and_checked_as_the_url_asks() {
    let (url, certificate) =
        (server("DATABASE_URL"), std::env::var("DATABASE_CERTIFICATE").unwrap());
    let is_encrypted = |url: String| {
        session()
            .read()
            .postgres::<bool>(&url, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")?
            .single()
    };
    assert!(!is_encrypted(format!("{url}?sslmode=disable")).unwrap());
    assert!(is_encrypted(format!("{url}?sslmode=require")).unwrap());
    assert_fails(is_encrypted(format!("{url}?sslmode=verify-full")), ErrorKind::Io, "certificate");
    let trusting =
        |url: &str, mode| is_encrypted(format!("{url}?sslrootcert={certificate}&sslmode={mode}"));
    assert!(trusting(&url, "verify-full").unwrap());
    let other_name = url.replace("127.0.0.1", "localhost");
    assert!(trusting(&other_name, "verify-ca").unwrap());
    assert_fails(trusting(&other_name, "verify-full"), ErrorKind::Io, "certificate");
}

#[test]
fn the_password_appears_in_no_error_or_plan() {
    let url = server("DATABASE_URL");
    let password = url.split([':', '@']).nth(2).unwrap();
    let plan = session().read().postgres::<i32>(&url, "SELECT 1").unwrap().explain_string();
    assert!(plan.contains("PostgreSQL at 127.0.0.1") && !plan.contains(password), "{plan}");
    let wrong = ["hunter2", "x@hunter2", "x?hunter2=/"].map(|wrong| url.replace(password, wrong));
    for url in
        wrong.into_iter().chain([format!("{url}?hunter2=1"), "password=x hunter2".to_owned()])
    {
        let read = session().read().postgres::<i32>(&url, "SELECT 1").unwrap_err();
        let write = session().range(0..1).write().postgres(&url, "t").unwrap_err();
        assert!(!format!("{read:?}{write:?}").contains("hunter2"), "{read}");
    }
}
