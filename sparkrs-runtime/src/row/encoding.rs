//! `Row`s as columns. Their block carries its own type, which the first row settles.

use std::any::Any;
use std::sync::Arc;

use super::value::ValueWriter;
use super::{Added, Row};
use crate::column::{Block, Column, ColumnBuilder, Data};
use crate::encoder::{Encoder, Outline, Reads, View};
use crate::schema::{DataType, Field, Fields, StructType, layout};

/// Writes rows that all have the same columns.
#[derive(Default)]
pub struct RowWriter {
    /// The first row, once there is one.
    model: Option<Row>,
    /// The nulls before it.
    leading_nulls: usize,
    stored: ColumnBuilder,
    /// Rows of one block that are not copied to `stored` yet.
    pending: Option<(Arc<Block>, Vec<u32>)>,
    added: Vec<(Field, Box<dyn ValueWriter>)>,
}

impl Row {
    /// Whether both rows' columns have the same names and types.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let alike = |(name, own): &Added, (other_name, others): &Added| {
            let rows = (&**own as &dyn Any)
                .downcast_ref::<Self>()
                .zip((&**others as &dyn Any).downcast_ref());
            name == other_name
                && own.owned_type() == others.owned_type()
                && rows.is_none_or(|(own, others)| own.is_like(others))
        };
        let (own, others) = (self.stored_fields(), other.stored_fields());
        (std::ptr::eq(own, others) || own == others)
            && self.added.len() == other.added.len()
            && self.added.iter().zip(&other.added).all(|(own, others)| alike(own, others))
    }
}

impl RowWriter {
    fn copy_pending(&mut self) {
        if let Some((block, rows)) = self.pending.take() {
            self.stored.append_taken(&block, &rows);
        }
    }

    fn start(&mut self, first: &Row) {
        for (name, value) in &first.added {
            let mut writer = value.new_writer();
            (0..self.leading_nulls).for_each(|_| writer.pad());
            self.added.push((value.described().named(name, name), writer));
        }
        self.model = Some(first.clone());
    }
}

#[diagnostic::do_not_recommend]
impl View for Row {
    type Owned = Self;

    fn put(&self, writer: &mut RowWriter) {
        match &writer.model {
            None => writer.start(self),
            Some(model) => assert!(
                model.is_like(self),
                "the rows of one dataset have different columns:\n{}and\n{}",
                model.schema(),
                self.schema()
            ),
        }
        if let Some((block, index)) = &self.stored {
            if !writer.pending.as_ref().is_some_and(|(known, _)| Arc::ptr_eq(known, block)) {
                writer.copy_pending();
            }
            writer
                .pending
                .get_or_insert_with(|| (Arc::clone(block), Vec::new()))
                .1
                .push(*index as u32);
        }
        for ((_, value), (_, column)) in self.added.iter().zip(&mut writer.added) {
            value.write(&mut **column);
        }
    }
}

#[diagnostic::do_not_recommend]
impl Encoder for Row {
    type Nullable = Option<Self>;
    type NonNull = Self;
    type Reader<'a> = Option<Arc<Block>>;
    type Writer = RowWriter;

    const OUTLINE: Outline = Outline::Struct(&[]);

    fn field() -> Field {
        Field::value(DataType::Dynamic)
    }

    fn blank() -> Self {
        Self::default()
    }

    fn reader(column: &Column) -> Option<Arc<Block>> {
        column.dynamic.is_some().then(|| Arc::new(column.clone().with_valid(None)))
    }

    #[inline]
    fn read<R: Reads>(reader: &Option<Arc<Block>>, index: usize) -> Self {
        Self { stored: reader.clone().map(|block| (block, index)), added: Vec::new() }
    }

    #[inline]
    fn reread<R: Reads>(&mut self, _: &Option<Arc<Block>>, index: usize) {
        if let Some((_, position)) = &mut self.stored {
            *position = index;
        }
    }

    fn writer(_: &Fields, _: usize) -> RowWriter {
        RowWriter::default()
    }

    fn pad(writer: &mut RowWriter) {
        writer.copy_pending();
        writer.stored.append(&Column::absent(1));
        writer.leading_nulls += usize::from(writer.model.is_none());
        writer.added.iter_mut().for_each(|(_, column)| column.pad());
    }

    fn variable_bytes(writer: &RowWriter) -> usize {
        writer.added.iter().map(|(_, column)| column.variable_bytes()).sum()
    }

    fn finish(mut writer: RowWriter, len: usize) -> Column {
        let stored = match writer.pending.take_if(|_| writer.stored.is_empty()) {
            Some((block, rows)) if rows.iter().copied().eq(0..block.len as u32) => {
                Block::clone(&block)
            }
            Some((block, rows)) => block.take(&rows),
            None => {
                writer.copy_pending();
                writer.stored.finish()
            }
        };
        let Some(model) = writer.model else { return Column::absent(len) };
        let (mut fields, mut columns) =
            (model.stored_fields().to_vec(), stored.children().to_vec());
        for (field, column) in writer.added {
            let column = column.finish(len);
            let field = layout::resolve(&field, &column);
            match fields.iter().position(|stored| stored.name == field.name) {
                Some(replaced) => (fields[replaced], columns[replaced]) = (field, column),
                None => {
                    fields.push(field);
                    columns.push(column);
                }
            }
        }
        let dynamic = Some(Arc::new(StructType { fields, opaque: false }));
        Column { dynamic, ..Column::new(len, Data::Struct(columns)) }
    }
}
