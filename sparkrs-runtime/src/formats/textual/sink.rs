//! Writing a text file, compressed or not, a block at a time.

use std::io::{self, Write};

use flate2::write::GzEncoder;

use super::TextWriteOptions;
use crate::column::Block;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::{Compression, FileWriter};

/// The text that is gathered for one write.
const WRITE_BYTES: usize = 128 << 10;

/// The rows that are turned into text before it is written, so that it stays in the cache.
const RENDERED_ROWS: usize = 1024;

type Out<'a> = &'a mut (dyn Write + Send);

enum Encoder<'a> {
    Plain(Out<'a>),
    Gzip(GzEncoder<Out<'a>>),
    Zstd(zstd::Encoder<'static, Out<'a>>),
}

impl TextWriteOptions {
    /// `plain`, followed by the codec's ending.
    pub(crate) fn extension(&self, plain: &str) -> String {
        match self.compression {
            Some(Compression::Gzip) => format!("{plain}.gz"),
            Some(Compression::Zstd) => format!("{plain}.zst"),
            _ => plain.to_owned(),
        }
    }

    /// Fails unless other engines could read text that is compressed so.
    pub(crate) fn check_compression(&self) -> Result<()> {
        let Some(codec @ (Compression::Snappy | Compression::Lz4)) = self.compression else {
            return Ok(());
        };
        let message = format!(
            "`Compression::{codec:?}` is for Parquet; compress text with `Compression::Zstd` or \
             `Compression::Gzip`"
        );
        Err(Error::new(ErrorKind::InvalidArgument, message))
    }

    /// A file that starts with `head`, and to which `render` adds the text of rows.
    pub(crate) fn writer<'a>(
        &self,
        out: Out<'a>,
        head: Vec<u8>,
        render: impl FnMut(&Block, &mut Vec<u8>) -> Result<()> + 'a,
    ) -> Result<Box<dyn FileWriter + 'a>> {
        self.check_compression()?;
        let encoder = match self.compression {
            Some(Compression::Gzip) => Encoder::Gzip(GzEncoder::new(out, Default::default())),
            Some(Compression::Zstd) => {
                let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Encoder::Zstd(encoder)
            }
            _ => Encoder::Plain(out),
        };
        Ok(Box::new(TextWriter { encoder, text: head, render }))
    }
}

struct TextWriter<'a, F> {
    encoder: Encoder<'a>,
    text: Vec<u8>,
    render: F,
}

impl<F> TextWriter<'_, F> {
    fn write_out(&mut self) -> io::Result<()> {
        match &mut self.encoder {
            Encoder::Plain(out) => out.write_all(&self.text),
            Encoder::Gzip(out) => out.write_all(&self.text),
            Encoder::Zstd(out) => out.write_all(&self.text),
        }?;
        self.text.clear();
        Ok(())
    }
}

impl<F: FnMut(&Block, &mut Vec<u8>) -> Result<()>> FileWriter for TextWriter<'_, F> {
    fn write(&mut self, rows: &Block) -> Result<()> {
        for rows in rows.clone().chunks(RENDERED_ROWS) {
            (self.render)(&rows, &mut self.text)?;
            if self.text.len() >= WRITE_BYTES {
                self.write_out()?;
            }
        }
        Ok(())
    }

    fn buffered_bytes(&self) -> usize {
        let codec = match self.encoder {
            Encoder::Plain(_) => 0,
            Encoder::Gzip(_) => 400 << 10,
            Encoder::Zstd(_) => 4 << 20,
        };
        self.text.capacity() + codec
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.write_out()?;
        let out = match self.encoder {
            Encoder::Plain(out) => out,
            Encoder::Gzip(encoder) => encoder.finish()?,
            Encoder::Zstd(encoder) => encoder.finish()?,
        };
        Ok(out.flush()?)
    }
}
