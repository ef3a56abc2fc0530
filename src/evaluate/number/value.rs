//! One scalar, and how far it can be trusted.

/// The place of an instruction in its module, counted from 0.
pub type InstructionNumber = u32;

/// The ways in which a run can have no defined result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UndefinedKind {
    OutOfBounds,
    /// A texel lies outside the image that was made up for the shader. A larger image would have it.
    OutsideOurImage,
    /// `OpUndef`, or memory that nothing has set.
    Unset,
    /// An operand outside the domain of its operation.
    Domain,
    Race,
    Barrier,
    Unreachable,
    Endless,
    /// The run has passed its limit of steps, but not through one loop. That says nothing against the shader.
    TooLong,
    /// A store to `NonWritable` memory, or a load from `NonReadable` memory.
    ForbiddenAccess,
    /// Memory is written and used through two variables that are not both `Aliased`.
    Alias,
    /// An operand differs between invocations, where it must not.
    NonUniform,
    Misaligned,
    /// `OpAssumeTrueKHR` on false.
    FalseAssumption,
}

/// Where undefined behaviour, or an undefined value, began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub kind: UndefinedKind,
    pub at: InstructionNumber,
    /// False if it took the guess for an unknown operand to get there.
    pub is_certain: bool,
}

impl Origin {
    pub fn new(kind: UndefinedKind, at: InstructionNumber) -> Self {
        Self { kind, at, is_certain: true }
    }
}

/// What is kept of a float's history. `Real` explains the fields.
#[derive(Clone, Copy, Debug, PartialEq)]
// This leaves room for the tag of `Doubt`, so that a register stays at 24 bytes.
#[repr(C, packed(2))]
pub struct Rounding {
    pub error: f32,
    pub bulk: f32,
    pub grain: i16,
    pub operations: u8,
    pub width: u8,
    pub factors: Factors,
}

/// The binary digits by which the factors above 1, and those below 1, move a product. `u8::MAX` stands for any number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Factors {
    pub up: u8,
    pub down: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    None,
    /// The bits are the nearest float. Any float within the error is right too, and a zero may have either sign.
    Rounded(Rounding),
    /// The bits are a guess.
    Unknown,
    /// Part of a buffer's address. The bits lead to the right place here, but a device has others.
    Address,
    /// Harmless, until it reaches an output, a branch or an address.
    Undefined(Origin),
}

impl Doubt {
    /// The graver of two doubts, for a result that depends on both.
    #[inline]
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, Self::None) => Self::None,
            (Self::Undefined(_), _) => self,
            (_, Self::Undefined(_)) => other,
            _ => Self::Unknown,
        }
    }

    #[inline]
    pub fn is_none(self) -> bool {
        matches!(self, Self::None)
    }

    #[inline]
    pub fn is_undefined(self) -> bool {
        matches!(self, Self::Undefined(_))
    }
}

/// A scalar of any type, with the bits above its width clear. A Boolean is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    pub bits: u64,
    pub doubt: Doubt,
}

impl Value {
    #[inline]
    pub fn known(bits: u64) -> Self {
        Self { bits, doubt: Doubt::None }
    }

    pub fn guess(bits: u64) -> Self {
        Self { bits, doubt: Doubt::Unknown }
    }

    #[inline]
    pub fn known_if(is_known: bool, bits: u64) -> Self {
        Self { bits, doubt: if is_known { Doubt::None } else { Doubt::Unknown } }
    }

    pub fn undefined(origin: Origin) -> Self {
        Self { bits: 0, doubt: Doubt::Undefined(origin) }
    }

    pub fn unset(at: InstructionNumber) -> Self {
        Self::undefined(Origin::new(UndefinedKind::Unset, at))
    }

    /// The doubt about the exact bits, which is what matters to all but float operations.
    #[inline]
    pub fn bit_doubt(self) -> Doubt {
        match self.doubt {
            Doubt::Rounded(rounding) => {
                let is_zero = self.bits & low_bits(u32::from(rounding.width) - 1) == 0;
                if rounding.error == 0.0 && !is_zero { Doubt::None } else { Doubt::Unknown }
            }
            other => other,
        }
    }

    /// Whether it is this number and no other, though a zero may have either sign.
    pub fn is_exact(self) -> bool {
        matches!(self.doubt, Doubt::None | Doubt::Rounded(Rounding { error: 0.0, .. }))
    }

    #[inline]
    pub fn cut_to(self, width: u32) -> Self {
        Self { bits: self.bits & low_bits(width), ..self }
    }

    /// This value, where a condition or an index with this doubt picked it among others.
    #[inline]
    pub fn chosen_by(self, doubt: Doubt) -> Self {
        match (self.doubt, doubt) {
            (Doubt::Undefined(origin), Doubt::Unknown) => Self::undefined(Origin { is_certain: false, ..origin }),
            _ => self.depending_on(doubt),
        }
    }

    /// This value, where one with this doubt went into it.
    #[inline]
    pub fn depending_on(self, doubt: Doubt) -> Self {
        if doubt.is_none() { self } else { Self { bits: self.bits, doubt: doubt.or(self.doubt) } }
    }
}

/// The doubt about a result that depends on every bit of `values`.
#[inline]
pub fn joint_doubt(values: &[Value]) -> Doubt {
    let mut doubt = Doubt::None;
    for value in values {
        if !value.doubt.is_none() {
            doubt = doubt.or(value.bit_doubt());
        }
    }
    doubt
}

/// The first of `values` that is undefined.
#[inline]
pub fn first_undefined(values: &[Value]) -> Option<Value> {
    values.iter().copied().find(|value| value.doubt.is_undefined())
}

/// A mask of the lowest `count` bits.
#[inline]
pub fn low_bits(count: u32) -> u64 {
    if count >= u64::BITS { u64::MAX } else { (1 << count) - 1 }
}

/// The bits of an integer, which only an operation reads as signed or not.
#[derive(Clone, Copy, Debug)]
pub struct Int {
    pub bits: u64,
    pub width: u32,
}

impl Int {
    #[inline]
    pub fn signed(self) -> i64 {
        let spare = u64::BITS - self.width;
        ((self.bits << spare) as i64) >> spare
    }
}
