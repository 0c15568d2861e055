use ndarray::{Array2, ArrayView2, s};
use posterity_core::{Error, Result, check};
use posterity_distributions::Domain;
use posterity_math::linalg::check_finite;
use posterity_math::qr::RunningQr;
use serde::{Deserialize, Serialize};

use crate::families::check_each;
use crate::posterior::VERSION;

/// The sufficient statistics of a linear regression, in memory that does not grow with the rows.
///
/// ```
/// use posterity_conjugate::LinearData;
///
/// let mut data = LinearData::with_intercept(["dose"]);
/// for (dose, growth) in [(0.0, 1.1), (1.0, 2.9), (2.0, 5.2), (3.0, 6.8)] {
///     data.add(&[dose], growth)?;
/// }
/// let (low, high) = data.reference()?.predictive(&[4.0])?.equal_tailed_interval(0.9)?;
/// assert!(low < 8.85 && 8.85 < high);
/// # Ok::<(), posterity_conjugate::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct LinearData {
    pub(super) columns: Vec<String>,
    pub(super) intercept: bool,
    pub(super) rows: f64,
    /// The first row and its response. Subtracting them keeps a large offset from costing digits.
    origin: Vec<f64>,
    /// Of a column of ones, then the columns and the response, less the origin.
    qr: RunningQr,
}

/// Changes rows `[1, x…, y]` into `[1, x… - by, y - by]`, whatever multiple of them they are.
pub(super) fn shift(rows: &mut Array2<f64>, by: impl Iterator<Item = f64> + Clone) {
    for mut row in rows.rows_mut() {
        let one = row[0];
        row.iter_mut().skip(1).zip(by.clone()).for_each(|(entry, by)| *entry -= one * by);
    }
}

impl LinearData {
    /// For these named columns and an intercept, which is the first coefficient.
    pub fn with_intercept(columns: impl IntoIterator<Item: Into<String>>) -> Self {
        let columns: Vec<String> = columns.into_iter().map(Into::into).collect();
        let (origin, qr) = (vec![0.0; columns.len() + 1], RunningQr::new(columns.len() + 2));
        Self { columns, intercept: true, rows: 0.0, origin, qr }
    }

    /// For these named columns alone.
    pub fn without_intercept(columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { intercept: false, ..Self::with_intercept(columns) }
    }

    /// The names of the coefficients.
    pub fn names(&self) -> Vec<&str> {
        self.intercept
            .then_some("Intercept")
            .into_iter()
            .chain(self.columns.iter().map(String::as_str))
            .collect()
    }

    /// The total weight of the rows.
    pub fn rows(&self) -> f64 {
        self.rows
    }

    /// Adds one row and its response.
    pub fn add(&mut self, x: &[f64], y: f64) -> Result<()> {
        self.add_weighted(x, y, 1.0)
    }

    /// Adds a row that counts `weight` times.
    pub fn add_weighted(&mut self, x: &[f64], y: f64, weight: f64) -> Result<()> {
        check_each(Domain::Finite, x, "x", self.columns.len())?;
        Domain::Finite.check(y, || "y".into())?;
        self.push(x, y, Domain::NonNegative.check(weight, || "the weight".into())?);
        Ok(())
    }

    /// Adds all of the rows, or on an error none.
    pub fn extend(&mut self, x: ArrayView2<f64>, y: &[f64]) -> Result<()> {
        check::length("a row of x", x.ncols(), self.columns.len())?;
        check_each(Domain::Finite, y, "y", x.nrows())?;
        let (mut next, mut copy) = (self.clone(), vec![0.0; x.ncols()]);
        for (row, &y) in x.rows().into_iter().zip(y) {
            let row = row.to_slice().unwrap_or_else(|| {
                copy.iter_mut().zip(row).for_each(|(to, &from)| *to = from);
                &copy
            });
            next.push(row, y, 1.0);
        }
        // Whatever is not finite spreads to the triangle, which saves a pass over the data.
        if next.triangle().iter().any(|entry| !entry.is_finite()) {
            check_finite(x, "x")?;
            return Err(Error::Numerical(
                "the data are so large that their lengths overflow".into(),
            ));
        }
        *self = next;
        Ok(())
    }

    #[inline]
    fn push(&mut self, x: &[f64], y: f64, weight: f64) {
        if self.rows == 0.0 {
            self.origin = x.iter().copied().chain([y]).collect();
        }
        self.rows += weight;
        let (root, origin) = (weight.sqrt(), &self.origin[..=x.len()]);
        self.qr.push_with(|j| match j.checked_sub(1) {
            None => root,
            Some(j) => root * (x.get(j).unwrap_or(&y) - origin[j]),
        });
    }

    /// Adds the rows of another shard with the same columns.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.names() != other.names() {
            return Err(Error::Shape(format!(
                "shards of {:?} and of {:?}",
                self.names(),
                other.names()
            )));
        }
        if self.rows == 0.0 {
            self.origin.clone_from(&other.origin);
        }
        let mut rows = other.triangle();
        shift(&mut rows, self.origin.iter().zip(&other.origin).map(|(ours, theirs)| ours - theirs));
        self.qr.extend(rows.view());
        self.rows += other.rows;
        Ok(())
    }

    fn triangle(&self) -> Array2<f64> {
        self.qr.clone().into_triangle()
    }

    /// The triangle of the design and the response, with the origin that they are measured from.
    pub(super) fn system(&self) -> (Array2<f64>, Vec<f64>) {
        let mut triangle = self.triangle();
        if self.intercept {
            return (triangle, self.origin.clone());
        }
        shift(&mut triangle, self.origin.iter().map(|at| -at));
        (RunningQr::of(triangle.slice(s![.., 1..])), vec![0.0; self.origin.len()])
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    columns: Vec<String>,
    intercept: bool,
    rows: f64,
    origin: Vec<f64>,
    triangle: Vec<f64>,
}

impl From<LinearData> for Stored {
    fn from(data: LinearData) -> Self {
        let triangle = data.triangle().into_iter().collect();
        let LinearData { columns, intercept, rows, origin, .. } = data;
        Self { version: VERSION, columns, intercept, rows, origin, triangle }
    }
}

impl TryFrom<Stored> for LinearData {
    type Error = Error;

    fn try_from(
        Stored { version, columns, intercept, rows, origin, triangle }: Stored,
    ) -> Result<Self> {
        check::version(version, VERSION)?;
        let size = columns.len() + 2;
        check_each(Domain::Finite, &origin, "origin", size - 1)?;
        check_each(Domain::Finite, &triangle, "triangle", size * size)?;
        let of_ones = triangle[0] * triangle[0];
        if (rows - of_ones).abs() > 1e-6 * of_ones || rows.is_nan() {
            return Err(Error::out_of_range(
                "`rows`",
                rows,
                format!("{of_ones}, as the triangle says"),
            ));
        }
        let mut qr = RunningQr::new(size);
        triangle.chunks(size).for_each(|row| qr.push_with(|j| row[j]));
        Ok(Self { columns, intercept, rows, origin, qr })
    }
}
