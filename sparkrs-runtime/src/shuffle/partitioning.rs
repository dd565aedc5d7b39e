//! Knowing when rows are already where a shuffle would put them.

use crate::closure::Run;
use crate::schema::{DataType, Field, Path};
use crate::stage::Partitioning;

impl Partitioning {
    /// By the hash of the key at `path`, whose type is `key`. A struct is listed by its parts, so
    /// that taking it apart and putting it together again loses nothing.
    pub fn by(path: &[usize], key: &Field) -> Self {
        if key.nullable || !matches!(key.data_type, DataType::Struct(_)) {
            return Self { keys: vec![path.to_vec()] };
        }
        let parts = key.children().iter().enumerate();
        let keys = parts.flat_map(|(index, part)| Self::by(&[path, &[index]].concat(), part).keys);
        Self { keys: keys.collect() }
    }

    /// How rows lie once they are placed by the hash of `key`, if it only copies their fields.
    pub fn by_closure(key: &Run) -> Option<Self> {
        Self::by(&[], key.output()).relocated(|path| key.source_of(path))
    }

    /// The same placement of rows that keep its fields elsewhere, if `locate` finds them all.
    pub fn relocated(&self, locate: impl FnMut(&Path) -> Option<Path>) -> Option<Self> {
        Some(Self { keys: self.keys.iter().map(locate).collect::<Option<_>>()? })
    }

    /// The same placement in terms of the results of `key`, if equal results share a partition.
    pub fn within(&self, key: &Run) -> Option<Self> {
        self.relocated(|path| key.copy_of(path))
    }
}
