//! JSON inside the page, written as it is made.

use std::io::{self, Write};

/// The inside of a data element. With no `<` in it, the data cannot end the element or open a comment.
pub struct Block<'a> {
    out: &'a mut dyn Write,
    length: usize,
}

impl Block<'_> {
    /// Writes a whole element, and returns the length of its data.
    pub fn element(
        out: &mut dyn Write,
        id: &str,
        write_data: impl FnOnce(&mut Block<'_>) -> anyhow::Result<()>,
    ) -> anyhow::Result<usize> {
        write!(out, r#"<script type="application/json" id="{id}">"#)?;
        let mut block = Block { out, length: 0 };
        write_data(&mut block)?;
        writeln!(block.out, "</script>")?;
        Ok(block.length)
    }

    pub fn json(&mut self, value: &impl serde::Serialize) -> anyhow::Result<()> {
        Ok(serde_json::to_writer(self, value).map_err(io::Error::from)?)
    }
}

impl Write for Block<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut pieces = bytes.split(|&byte| byte == b'<');
        self.out.write_all(pieces.next().unwrap_or_default())?;
        for piece in pieces {
            self.out.write_all(br"\u003c")?;
            self.out.write_all(piece)?;
        }
        self.length += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
