//! Writing Parquet files.

mod bounds;
mod chunk;
mod dictionary;
mod join;
mod numbers;
mod pages;

use std::io::{BufWriter, Write};
use std::sync::Arc;

use arrow_schema::{Schema as ArrowSchema, SchemaRef};
use parquet::arrow::ArrowSchemaConverter;
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Compression as Codec;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::SchemaDescriptor;
use serde::{Deserialize, Serialize};

use self::chunk::ChunkWriter;
pub(crate) use self::join::join;
use self::pages::Compressor;
use crate::column::{BLOCK_ROWS, Block};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::arrow::{Audience, export, export_field};
use crate::formats::{Compression, FileWriter, WriteFormat};
use crate::schema::{Field, Schema};

/// A row group ends at this many rows, or sooner at [`GROUP_BYTES`].
const GROUP_ROWS: usize = 1 << 19;

/// The most rows that are added between two looks at the sizes of pages and dictionaries.
const STEP_ROWS: usize = BLOCK_ROWS;

/// The memory that a file holds for its current row group.
const GROUP_BYTES: usize = 32 << 20;

/// Spark takes dates and times to be in today's calendar only from a version of 3.1 or later.
const SPARK_VERSION: (&str, &str) = ("org.apache.spark.version", "3.5.3");

/// Writes Parquet files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ParquetWrite {
    compression: Compression,
}

impl ParquetWrite {
    /// Writes with `compression`, or else with Snappy.
    pub fn new(compression: Option<Compression>) -> Self {
        Self { compression: compression.unwrap_or(Compression::Snappy) }
    }
}

/// The columns as Arrow's types and as Parquet's.
fn describe(schema: &Schema) -> Result<(SchemaRef, SchemaDescriptor)> {
    if schema.fields().is_empty() {
        return Err(Error::new(ErrorKind::Schema, "a Parquet file needs at least one column"));
    }
    let fields = schema.fields().iter().map(|field| export_field(field, Audience::Spark));
    let arrow = ArrowSchema::new(fields.collect::<Result<Vec<_>>>()?);
    let parquet = ArrowSchemaConverter::new().schema_root("schema").convert(&arrow);
    let parquet = parquet.map_err(|error| Error::new(ErrorKind::Schema, error.to_string()))?;
    Ok((Arc::new(arrow), parquet))
}

impl WriteFormat for ParquetWrite {
    fn extension(&self) -> String {
        let codec = match self.compression {
            Compression::None => "",
            Compression::Snappy => ".snappy",
            Compression::Gzip => ".gz",
            Compression::Zstd => ".zstd",
            Compression::Lz4 => ".lz4raw",
        };
        format!("{codec}.parquet")
    }

    fn check(&self, schema: &Schema) -> Result<()> {
        describe(schema).map(drop)
    }

    fn create<'a>(
        &'a self,
        schema: &Schema,
        out: &'a mut (dyn Write + Send),
    ) -> Result<Box<dyn FileWriter + 'a>> {
        let (arrow, parquet) = describe(schema)?;
        let codec = match self.compression {
            Compression::None => Codec::UNCOMPRESSED,
            Compression::Snappy => Codec::SNAPPY,
            Compression::Gzip => Codec::GZIP(Default::default()),
            Compression::Zstd => Codec::ZSTD(Default::default()),
            Compression::Lz4 => Codec::LZ4_RAW,
        };
        let version = KeyValue::new(SPARK_VERSION.0.to_owned(), SPARK_VERSION.1.to_owned());
        let properties = WriterProperties::builder()
            .set_compression(codec)
            .set_created_by(concat!("sparkrs version ", env!("CARGO_PKG_VERSION")).to_owned())
            .set_key_value_metadata(Some(vec![version]))
            .build();
        let out = BufWriter::with_capacity(256 << 10, out);
        let file = SerializedFileWriter::new(out, parquet.root_schema_ptr(), Arc::new(properties));
        let (fields, compressor) = (schema.fields().to_vec(), Compressor::new(codec));
        let file = file.map_err(failed)?;
        Ok(Box::new(Writer { file, fields, arrow, compressor, columns: Vec::new(), rows: 0 }))
    }
}

/// An error of the parquet crate's writer as one of ours.
fn failed(error: ParquetError) -> Error {
    match error {
        ParquetError::External(source) => match source.downcast::<std::io::Error>() {
            Ok(io) => (*io).into(),
            Err(other) => Error::new(ErrorKind::Io, other.to_string()),
        },
        other => Error::new(ErrorKind::Unsupported, other.to_string()),
    }
}

struct Writer<'a> {
    file: SerializedFileWriter<BufWriter<&'a mut (dyn Write + Send)>>,
    fields: Vec<Field>,
    arrow: SchemaRef,
    compressor: Compressor,
    /// One for each field while a row group has rows.
    columns: Vec<ColumnWriter>,
    rows: usize,
}

enum ColumnWriter {
    Flat(Box<ChunkWriter>),
    /// The parquet crate's writers of each leaf.
    Other(Vec<ArrowColumnWriter>),
}

impl Writer<'_> {
    fn start_group(&mut self) -> ParquetResult<()> {
        let schema = self.file.schema_descr();
        let (mut first_leaf, mut others) = (0, Vec::new());
        for (field, arrow) in self.fields.iter().zip(self.arrow.fields()) {
            let leaves = first_leaf..first_leaf + super::nested::leaf_count(arrow.data_type());
            first_leaf = leaves.end;
            if let Some(flat) = ChunkWriter::new(schema.column(leaves.start), field) {
                self.columns.push(ColumnWriter::Flat(Box::new(flat)));
                continue;
            }
            if others.is_empty() {
                let factory =
                    ArrowRowGroupWriterFactory::try_new(&self.file, Arc::clone(&self.arrow))?;
                let group = self.file.flushed_row_groups().len();
                others.extend(factory.create_column_writers(group)?.into_iter().map(Some));
            }
            let writers = others[leaves].iter_mut().filter_map(Option::take);
            self.columns.push(ColumnWriter::Other(writers.collect()));
        }
        Ok(())
    }

    fn end_group(&mut self) -> Result<()> {
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let mut group = self.file.next_row_group().map_err(failed)?;
        for column in self.columns.drain(..) {
            let appended = match column {
                ColumnWriter::Flat(writer) => {
                    let (bytes, closed) = writer.finish(&mut self.compressor)?;
                    group.append_column(&bytes, closed)
                }
                ColumnWriter::Other(leaves) => leaves
                    .into_iter()
                    .try_for_each(|leaf| leaf.close()?.append_to_row_group(&mut group)),
            };
            appended.map_err(failed)?;
        }
        group.close().map(drop).map_err(failed)
    }
}

impl FileWriter for Writer<'_> {
    fn write(&mut self, rows: &Block) -> Result<()> {
        for rows in rows.clone().chunks(STEP_ROWS) {
            if self.columns.is_empty() {
                self.start_group().map_err(failed)?;
            }
            for (index, writer) in self.columns.iter_mut().enumerate() {
                let (column, field, arrow) =
                    (rows.at(&[index]), &self.fields[index], self.arrow.field(index));
                match writer {
                    ColumnWriter::Flat(writer) => {
                        writer.write(&column, field, &mut self.compressor)?
                    }
                    ColumnWriter::Other(writers) => {
                        let array = export(&column, field, arrow.data_type())?;
                        let leaves = compute_leaves(arrow, &array).map_err(failed)?;
                        let mut pairs = writers.iter_mut().zip(&leaves);
                        pairs.try_for_each(|(writer, leaf)| writer.write(leaf)).map_err(failed)?;
                    }
                }
            }
            self.rows += rows.len;
            if self.rows >= GROUP_ROWS || self.buffered_bytes() >= GROUP_BYTES {
                self.end_group()?;
            }
        }
        Ok(())
    }

    fn buffered_bytes(&self) -> usize {
        let bytes = |column: &ColumnWriter| match column {
            ColumnWriter::Flat(writer) => writer.bytes(),
            ColumnWriter::Other(leaves) => leaves.iter().map(ArrowColumnWriter::memory_size).sum(),
        };
        self.columns.iter().map(bytes).sum()
    }

    fn flush(&mut self) -> Result<()> {
        self.end_group()
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.end_group()?;
        self.file.finish().map_err(failed)?;
        Ok(self.file.inner_mut().flush()?)
    }
}
