//! The transcripts that Codex has compressed with zstd.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

/// Reads frame after frame, where the library's decoder ends with the first.
pub struct Decompressed {
    frame: Option<StreamingDecoder<BufReader<File>, FrameDecoder>>,
}

impl Decompressed {
    /// `offset` counts decompressed bytes.
    pub fn from_offset(file: File, offset: u64) -> io::Result<Self> {
        let mut this = Self { frame: next_frame(BufReader::new(file))? };
        io::copy(&mut this.by_ref().take(offset), &mut io::sink())?;
        Ok(this)
    }
}

impl Read for Decompressed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(frame) = &mut self.frame {
            let length = frame.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            self.frame = self.frame.take().map(|done| next_frame(done.into_inner())).transpose()?.flatten();
        }
        Ok(0)
    }
}

fn next_frame(mut file: BufReader<File>) -> io::Result<Option<StreamingDecoder<BufReader<File>, FrameDecoder>>> {
    if file.fill_buf()?.is_empty() {
        return Ok(None);
    }
    StreamingDecoder::new(file).map(Some).map_err(|error| io::Error::other(format!("it is not valid zstd: {error}")))
}

pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zst"))
        && super::is_transcript(&path.with_extension(""))
}
