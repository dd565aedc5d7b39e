//! Keys reach the workers, and nothing else can be reached.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use sparkrs::prelude::*;

use crate::setting::{
    PORTS, application_page, bridge_of, command_line, example, page, printed, processes, server,
    session, workers,
};

#[derive(Debug, Clone, Encoder)]
struct Order {
    order_id: i64,
    region: String,
    status: String,
    amount: f64,
}

/// The text of every log and other small file below `folder`.
fn texts(folder: &Path, found: &mut Vec<(String, String)>) {
    for path in fs::read_dir(folder).unwrap().flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            texts(&path, found);
        } else if path.metadata().is_ok_and(|file| file.len() < 20 << 20) {
            let text = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
            found.push((path.display().to_string(), text));
        }
    }
}

#[test]
fn the_revenue_report_runs_from_s3_to_s3_and_shows_its_keys_nowhere() -> sparkrs::Result<()> {
    server("AWS_ENDPOINT_URL");
    let (spark, _turn) = session();
    let at = |name: &str| format!("s3://lake/cluster-{}/{name}", std::process::id());
    let orders = pipeline!(spark.parallelize(0..50_000_i64, 5).map(|order_id| Order {
        order_id,
        region: format!("region {}", order_id % 7),
        status: if order_id % 4 == 0 { "open" } else { "paid" }.to_owned(),
        amount: (order_id * 37 % 2000) as f64,
    }));
    orders.write().parquet(at("orders"))?;

    // This driver logs all that Spark has to say, and keeps its events.
    let logs = tempfile::tempdir()?;
    let defaults = Path::new(&env::var("SPARK_CONF_DIR").unwrap()).join("spark-defaults.conf");
    let events = "spark.eventLog.enabled true\nspark.eventLog.compress false\nspark.eventLog.dir";
    let settings =
        format!("{}{events} {}\n", fs::read_to_string(&defaults)?, logs.path().display());
    fs::write(logs.path().join("spark-defaults.conf"), settings)?;
    let run = |master: &str, output: &str| {
        let mut command = example("revenue_report");
        command.env("SPARKRS_MASTER", master).args([at("orders"), at(output)]);
        command
            .env("SPARK_CONF_DIR", logs.path())
            .env("SPARKRS_SPARK_LOG", logs.path().join("log"));
        printed(command.output().unwrap());
        spark.read().parquet::<Row>(at(output))?.collect()
    };
    let report = run(&server("SPARKRS_MASTER"), "remote")?;
    assert_eq!((report.len(), &report), (7, &run("local[2]", "local")?));

    let mut shown = Vec::from_iter(processes().map(|id| (id.to_string(), command_line(id))));
    for path in ["environment/", "jobs/", "stages/", "executors/"] {
        shown.push((path.to_owned(), application_page(path)));
    }
    shown.push(("the master".to_owned(), page(&format!("{}/json/", server("SPARK_MASTER_PAGE")))));
    texts(logs.path(), &mut shown);
    texts(defaults.ancestors().nth(2).unwrap(), &mut shown);
    for wanted in ["SparkListenerTaskEnd", "INFO DAGScheduler", "Launch command", "spark.ui.port"] {
        assert!(shown.iter().any(|(_, text)| text.contains(wanted)), "{wanted} was not searched");
    }
    for name in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"] {
        let key = env::var(name).unwrap();
        let leak = shown.iter().find(|(_, text)| text.contains(&key)).map(|(place, _)| place);
        assert_eq!(leak, None, "{name}");
    }
    Ok(())
}

/// The TCP ports that `process` listens on, and all its UDP ports.
fn open_ports(process: u32) -> BTreeSet<u16> {
    let descriptors = fs::read_dir(format!("/proc/{process}/fd")).unwrap().flatten();
    let own = Vec::from_iter(descriptors.filter_map(|entry| fs::read_link(entry.path()).ok()));
    let mut ports = BTreeSet::new();
    for table in ["tcp", "tcp6", "udp", "udp6"] {
        let rows = fs::read_to_string(format!("/proc/{process}/net/{table}")).unwrap_or_default();
        for row in rows.lines().skip(1) {
            let cells = Vec::from_iter(row.split_whitespace());
            let open = cells[3] == "0A" || table.starts_with("udp");
            if open && own.contains(&format!("socket:[{}]", cells[9]).into()) {
                ports
                    .insert(u16::from_str_radix(cells[1].rsplit(':').next().unwrap(), 16).unwrap());
            }
        }
    }
    ports
}

#[test]
fn only_sparks_own_ports_are_open() {
    let (spark, _turn) = session();
    for worker in workers(&spark) {
        assert_eq!(open_ports(worker.process), BTreeSet::new());
        // The executor's is its block manager's.
        assert_eq!(open_ports(worker.executor).len(), 1);
    }
    let bridge = bridge_of(std::process::id(), "spark.driver.memory=900m");
    assert_eq!(open_ports(bridge), BTreeSet::from(*PORTS));
}
