//! From bytes to text, a block at a time.

use std::io::Read;

use encoding_rs::{Decoder, Encoding};
use posterity_core::{Error, Result};

/// The text of a source that has been decoded and not yet used, with line feeds for all line ends.
pub(super) struct Text<R> {
    pub pending: String,
    /// The number of lines before it.
    pub lines_used: usize,
    pub is_at_end: bool,
    source: R,
    decoder: Decoder,
    bytes: Vec<u8>,
    ends_in_return: bool,
}

impl<R: Read> Text<R> {
    pub fn new(source: R, label: &str) -> Result<Self> {
        let encoding = Encoding::for_label(label.as_bytes()).ok_or_else(|| {
            Error::unknown("encoding", label, ["utf-8", "utf-16", "windows-1252", "shift_jis", "…"])
        })?;
        Ok(Self {
            pending: String::new(),
            lines_used: 0,
            is_at_end: false,
            source,
            decoder: encoding.new_decoder(),
            bytes: Vec::new(),
            ends_in_return: false,
        })
    }

    /// Decodes up to `count` more bytes.
    pub fn extend(&mut self, count: usize) -> Result<()> {
        if self.is_at_end {
            return Ok(());
        }
        self.bytes.clear();
        let read = self.source.by_ref().take(count as u64).read_to_end(&mut self.bytes);
        self.is_at_end = read.map_err(|error| Error::Invalid(error.to_string()))? < count;
        let start = self.pending.len();
        self.pending.reserve(self.decoder.max_utf8_buffer_length(self.bytes.len()).unwrap_or(0));
        let (_, _, is_malformed) =
            self.decoder.decode_to_string(&self.bytes, &mut self.pending, self.is_at_end);

        // A block may end between the two characters of a line end.
        let new = &self.pending[start..];
        if self.ends_in_return || new.contains('\r') {
            let new = new.strip_prefix('\n').filter(|_| self.ends_in_return).unwrap_or(new);
            self.ends_in_return = new.ends_with('\r');
            let new = new.replace("\r\n", "\n").replace('\r', "\n");
            self.pending.replace_range(start.., &new);
        }
        if is_malformed {
            let is_sound = |line: &&str| !line.contains(char::REPLACEMENT_CHARACTER);
            let line = self.lines_used + 1 + self.pending.lines().take_while(is_sound).count();
            return Err(Error::Invalid(format!(
                "line {line} is not {} text; save the file as CSV in UTF-8, or name its encoding, as in `--encoding windows-1252`",
                self.decoder.encoding().name()
            )));
        }
        Ok(())
    }
}
