//! Writing an object: in one request if it is small, and else in parts while it is made.

use std::collections::VecDeque;
use std::io::{self, Write};

use object_store::{MultipartUpload, ObjectStoreExt};

use super::client::{Object, Pending};
use crate::error::Result;
use crate::stores::Output;

/// S3 takes 10,000 parts, so this allows objects of 156 GiB.
const PART_BYTES: usize = 16 << 20;

/// The most parts on their way at once.
const PARTS_IN_FLIGHT: usize = 2;

pub(super) struct Upload {
    object: Object,
    buffer: Vec<u8>,
    upload: Option<Box<dyn MultipartUpload>>,
    sent: VecDeque<Pending<()>>,
}

impl Upload {
    pub(super) fn new(object: Object) -> Self {
        Self { object, buffer: Vec::new(), upload: None, sent: VecDeque::new() }
    }

    fn send_part(&mut self) -> object_store::Result<()> {
        self.wait_for_all_but(PARTS_IN_FLIGHT - 1)?;
        let upload = match &mut self.upload {
            Some(upload) => upload,
            unstarted => {
                let start =
                    |object: Object| async move { object.client.put_multipart(&object.key).await };
                unstarted.insert(self.object.run(start)?)
            }
        };
        let part = upload.put_part(std::mem::take(&mut self.buffer).into());
        self.sent.push_back(self.object.start(part));
        Ok(())
    }

    fn wait_for_all_but(&mut self, parts: usize) -> object_store::Result<()> {
        self.sent.drain(..self.sent.len().saturating_sub(parts)).try_for_each(Pending::wait)
    }

    fn complete(&mut self) -> object_store::Result<()> {
        if !self.buffer.is_empty() {
            self.send_part()?;
        }
        self.wait_for_all_but(0)?;
        let Some(mut upload) = self.upload.take() else { return Ok(()) };
        let complete = async move {
            let outcome = upload.complete().await;
            if outcome.is_err() {
                drop(upload.abort().await);
            }
            outcome.map(drop)
        };
        self.object.start(complete).wait()
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() == PART_BYTES {
            self.send_part().map_err(|error| self.object.failed(&error))?;
        }
        let taken = bytes.len().min(PART_BYTES - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output for Upload {
    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.upload.is_none() {
            return self.object.put(std::mem::take(&mut self.buffer));
        }
        self.complete().map_err(|error| self.object.failed(&error))
    }
}

/// The parts of an upload that is not finished are kept, and charged for, until it is aborted.
impl Drop for Upload {
    fn drop(&mut self) {
        self.sent.clear();
        if let Some(mut upload) = self.upload.take() {
            drop(self.object.start(async move { upload.abort().await }).wait());
        }
    }
}
