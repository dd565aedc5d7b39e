//! A row group's least and greatest values, from its statistics alone.

use super::group::RowGroup;
use super::prune::Leaf;
use super::source::{Origin, Source};
use crate::column::{Block, Column};
use crate::schema::{DataType, Field};

/// Two rows of type `row` with the least and the greatest value of each of `sources`, if the
/// statistics of `group` are exact and reading it could not end in an error for a null.
pub(super) fn extremes(group: RowGroup<'_>, sources: &[Source], row: &Field) -> Option<Block> {
    let mut block = Column::absent(2);
    for source in sources {
        block.set(&source.path, row, ends(group, source, row)?);
    }
    Some(block)
}

fn ends(group: RowGroup<'_>, source: &Source, row: &Field) -> Option<Column> {
    let leaf = Leaf::new(source, row)?;
    let (chunk, field) = (group.metadata().column(source.leaves[0]), row.at(&source.path));
    let Origin::Flat { found, parents } = &source.origin else { return None };
    // Statistics leave out NaN, and another conversion may fail for a value between the two.
    let is_kept = match (&found.data_type, &field.data_type) {
        (DataType::Float | DataType::Double | DataType::Boolean, _) => false,
        (DataType::Integer, DataType::Long) => true,

        (stored, wanted) => stored == wanted,
    };
    let stored = chunk.statistics().filter(|_| is_kept && parents.is_empty())?;
    let is_sure = stored.min_is_exact()
        && stored.max_is_exact()
        && stored
            .null_count_opt()
            .is_some_and(|nulls| nulls == 0 || field.nullable && nulls < group.rows() as u64)
        && leaf.is_ordered(group.footer, stored.is_min_max_deprecated())
        && !group.footer.may_be_inexact(source.leaves[0], &group.file.file);
    leaf.fitted(
        group.footer,
        stored.min_bytes_opt().zip(stored.max_bytes_opt()).filter(|_| is_sure)?,
    )
}
