use std::fmt;

/// The shape of an expression. A length converts to a vector's, and a pair to a matrix's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One number.
    Scalar,
    /// A vector of this length.
    Vector(usize),
    /// A matrix of these rows and columns, whose elements run row by row.
    Matrix(usize, usize),
}

impl Shape {
    pub(crate) fn rows(self) -> usize {
        match self {
            Self::Scalar => 1,
            Self::Vector(rows) | Self::Matrix(rows, _) => rows,
        }
    }

    pub(crate) fn columns(self) -> usize {
        if let Self::Matrix(_, columns) = self { columns } else { 1 }
    }

    pub(crate) fn len(self) -> usize {
        self.rows().saturating_mul(self.columns())
    }

    /// The name that users see for element `i`: `beta[2]` or `L[2,1]`, counted from 1.
    pub(crate) fn element_name(self, name: &str, i: usize) -> String {
        match self {
            Self::Scalar => name.into(),
            Self::Vector(_) => format!("{name}[{}]", i + 1),
            Self::Matrix(_, columns) => format!("{name}[{},{}]", i / columns + 1, i % columns + 1),
        }
    }
}

impl From<usize> for Shape {
    fn from(len: usize) -> Self {
        Self::Vector(len)
    }
}

impl From<(usize, usize)> for Shape {
    fn from((rows, columns): (usize, usize)) -> Self {
        Self::Matrix(rows, columns)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar => f.write_str("a scalar"),
            Self::Vector(len) => write!(f, "a vector of {len}"),
            Self::Matrix(rows, columns) => write!(f, "a {rows} × {columns} matrix"),
        }
    }
}
