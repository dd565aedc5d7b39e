//! Spark, DuckDB and Polars read the Parquet that we write, and we read theirs.

use sparkrs::prelude::*;

use crate::setting::python;

#[path = "../api/everything.rs"]
mod everything;
use everything::{Everything, everything};

#[derive(Clone, Encoder)]
struct Copied {
    #[encoder(flatten)]
    row: Everything,
    shown: String,
}

#[test]
fn rows_of_every_type_pass_through_each_peer_unchanged() -> sparkrs::Result<()> {
    use Compression::{Gzip, Lz4, Snappy, Zstd};
    let (spark, folder) = (Session::builder().create()?, tempfile::tempdir()?);
    let rows = everything(25_000);
    // The first part is large enough to outgrow its dictionaries.
    let parts = [0, 24_000, 24_100, 24_400, 24_999, 25_000];
    for (ends, codec) in parts.windows(2).zip([Snappy, Gzip, Zstd, Lz4, Compression::None]) {
        let part = spark.parallelize(&rows[ends[0]..ends[1]], 1);
        part.write()
            .mode(SaveMode::Append)
            .compression(codec)
            .parquet(folder.path().join("ours"))?;
    }
    let mut peers = python();
    peers.env("SPARK_LOCAL_IP", "127.0.0.1");
    assert!(peers.arg("tests/servers/parquet_peers.py").arg(folder.path()).status()?.success());
    for peer in ["duckdb", "polars", "spark"] {
        let mut copies = spark.read().parquet::<Copied>(folder.path().join(peer))?.collect()?;
        copies.sort_by_key(|copy| copy.row.day);
        assert_eq!(copies.len(), rows.len(), "{peer}");
        for (Copied { row, shown }, expected) in copies.iter().zip(&rows) {
            assert_eq!(row, expected, "{peer}");
            let Everything { day, at, price, hash, .. } = expected;
            assert_eq!(*shown, format!("{day} 1850 {} {price} {hash}", at.minute()), "{peer}");
        }
    }
    Ok(())
}
