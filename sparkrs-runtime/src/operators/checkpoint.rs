//! Cutting a dataset's lineage by writing it out.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use crate::dataset::Dataset;
use crate::encoder::Encoder;
use crate::error::Result;

impl<T: Encoder> Dataset<T> {
    /// Writes the rows now as a Parquet table in a new folder under `path`, and gives the dataset that
    /// reads it: the same rows in the same order, with no lineage. The folder stays until you remove it.
    ///
    /// ```
    /// # use sparkrs::prelude::*;
    /// # let spark = Session::builder().get_or_create()?;
    /// # let folder = tempfile::tempdir()?;
    /// let squares = pipeline!(spark.range(1..4).map(|n| n * n)).checkpoint(folder.path())?;
    /// assert_eq!(squares.collect()?, [1, 4, 9]);
    /// assert_eq!(squares.to_debug_string().lines().count(), 1);
    /// # Ok::<(), sparkrs::Error>(())
    /// ```
    #[track_caller]
    pub fn checkpoint(&self, path: impl AsRef<Path>) -> Result<Self> {
        let table =
            path.as_ref().join(format!("checkpoint-{:016x}", RandomState::new().hash_one(())));
        self.write().parquet(&table)?;
        self.session().read().parquet(&table)
    }
}
