//! The cluster, its processes and its pages.

use std::process::{Command, Output};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use sparkrs::prelude::*;

/// The address that `scripts/test-cluster` put in `variable`. No other is ever used.
pub fn server(variable: &str) -> String {
    let address = env::var(variable).unwrap_or_default();
    assert!(
        address.contains("127.0.0.1:"),
        "{variable} is not on loopback; run scripts/test-cluster"
    );
    address
}

/// The ports of Spark's own driver: for its messages, its blocks and its pages.
pub static PORTS: LazyLock<[u16; 3]> = LazyLock::new(|| {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/free-ports");
    let ports = printed(Command::new(script).arg("3").output().unwrap());
    Vec::from_iter(ports.split_whitespace().map(|port| port.parse().unwrap())).try_into().unwrap()
});

/// A session of the one application that these tests share, which they use in turn. Its executors
/// have one slot each, and it speculates once a task has run for 8 seconds.
pub fn session() -> (Session, MutexGuard<'static, ()>) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let spark = Session::builder()
        .master(server("SPARKRS_MASTER"))
        .app_name("cluster tests")
        .config("spark.driver.memory", "900m")
        .config("spark.executor.cores", 1)
        .config("spark.cores.max", 2)
        .config("spark.driver.port", PORTS[0])
        .config("spark.driver.blockManager.port", PORTS[1])
        .config("spark.ui.port", PORTS[2])
        .config("spark.shuffle.readHostLocalDisk", false)
        .config("spark.shuffle.io.retryWait", "1s")
        .config("spark.shuffle.io.maxRetries", 1)
        .config("spark.speculation", true)
        .config("spark.speculation.quantile", 0.5)
        .config("spark.speculation.minTaskRuntime", "8s")
        .config("spark.speculation.efficiency.enabled", false)
        .create()
        .unwrap();
    until("both executors are there", || api("executors").as_array().unwrap().len() == 3);
    (spark, turn)
}

pub fn page(url: &str) -> String {
    let mut curl = Command::new("curl");
    printed(
        curl.args(["--fail", "--silent", "--location", "--noproxy", "*", url]).output().unwrap(),
    )
}

/// A page of that application.
pub fn application_page(path: &str) -> String {
    page(&format!("http://127.0.0.1:{}/{path}", PORTS[2]))
}

/// What Spark's REST interface says of that application.
pub fn api(path: &str) -> serde_json::Value {
    let json = |path: &str| serde_json::from_str(&application_page(path)).unwrap();
    let all: serde_json::Value = json("api/v1/applications");
    json(&format!("api/v1/applications/{}/{path}", all[0]["id"].as_str().unwrap()))
}

/// What a command that must have succeeded printed.
#[track_caller]
pub fn printed(output: Output) -> String {
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{text}\n{}", String::from_utf8_lossy(&output.stderr));
    text
}

pub fn example(name: &str) -> Command {
    let tests = env::current_exe().unwrap();
    Command::new(tests.ancestors().nth(2).unwrap().join("examples").join(name))
}

/// Waits for something that must come about.
#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "waited in vain until {what}");
        thread::sleep(Duration::from_millis(100));
    }
}

/// The parent of a process that has not ended.
fn parent(process: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|&state| state != "Z").and(fields.next()?.parse().ok())
}

pub fn is_running(process: u32) -> bool {
    parent(process).is_some()
}

pub fn processes() -> impl Iterator<Item = u32> {
    fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

pub fn command_line(process: u32) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{process}/cmdline")).unwrap_or_default())
        .into()
}

/// The bridge's JVM that `driver` started.
pub fn bridge_of(driver: u32, marked: &str) -> u32 {
    let is_bridge =
        |&process: &u32| parent(process) == Some(driver) && command_line(process).contains(marked);
    processes().find(is_bridge).unwrap()
}

pub fn kill(process: u32) {
    // SAFETY: the call takes plain numbers.
    assert_eq!(unsafe { libc::kill(process as i32, libc::SIGKILL) }, 0);
}

/// A worker process.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Encoder)]
pub struct Place {
    pub host: String,
    pub executor: u32,
    pub process: u32,
}

impl Place {
    pub fn here() -> Self {
        let host = env::var("SPARK_LOCAL_IP").unwrap();
        Self { host, executor: std::os::unix::process::parent_id(), process: std::process::id() }
    }
}

/// The workers of a job that keeps every slot busy.
pub fn workers(spark: &Session) -> Vec<Place> {
    let slow = pipeline!(spark.parallelize(0..6, 6).map(|_| {
        thread::sleep(Duration::from_millis(200));
        Place::here()
    }));
    let mut places = slow.collect().unwrap();
    places.sort();
    places.dedup();
    places
}
