//! The version of SPIR-V that a module declares.

use std::fmt;
use std::str::FromStr;

/// Where the two numbers lie in the little-endian bytes of a module.
const MINOR_BYTE: usize = 5;
const MAJOR_BYTE: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl Version {
    pub const OLDEST: Self = Self::new(1, 0);
    pub const NEWEST: Self = Self::new(1, 6);
    /// From here on an entry point lists every global variable that it uses, not only its inputs and outputs.
    pub const LISTS_ALL_VARIABLES: Self = Self::new(1, 4);

    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// Every released version, oldest first.
    pub fn all() -> impl Iterator<Item = Self> {
        (Self::OLDEST.minor..=Self::NEWEST.minor).map(|minor| Self::new(1, minor))
    }

    /// The version in the header of a little-endian module.
    pub fn of(module: &[u8]) -> Option<Self> {
        Some(Self::new(*module.get(MAJOR_BYTE)?, *module.get(MINOR_BYTE)?))
    }

    /// Writes this version into a little-endian module, which must have a whole header.
    pub fn stamp(self, module: &mut [u8]) {
        module[MAJOR_BYTE] = self.major;
        module[MINOR_BYTE] = self.minor;
    }

    pub fn from_word(word: u32) -> Self {
        let [_, minor, major, _] = word.to_le_bytes();
        Self { major, minor }
    }

    pub fn to_word(self) -> u32 {
        u32::from_le_bytes([0, self.minor, self.major, 0])
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a SPIR-V version is written like 1.3")]
pub struct NotAVersion;

impl FromStr for Version {
    type Err = NotAVersion;

    fn from_str(text: &str) -> Result<Self, NotAVersion> {
        let (major, minor) = text.split_once('.').ok_or(NotAVersion)?;
        Ok(Self::new(major.parse().or(Err(NotAVersion))?, minor.parse().or(Err(NotAVersion))?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_word_and_header_agree() {
        let version: Version = "1.4".parse().unwrap();
        let mut header = [0; 8];
        version.stamp(&mut header);
        assert_eq!(header[4..], 0x0001_0400_u32.to_le_bytes());
        assert_eq!((Version::of(&header), version.to_word()), (Some(version), 0x0001_0400));
        assert_eq!(Version::from_word(0x0001_0400).to_string(), "1.4");
        assert_eq!("14".parse::<Version>(), Err(NotAVersion));
    }
}
